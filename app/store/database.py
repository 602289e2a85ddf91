"""Connections and transactions, and what their failures mean to a caller."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import URL, create_engine
from sqlalchemy.exc import SQLAlchemyError

from app.domain.errors import Unavailable
from app.store.session import Session


class Database(ABC):
    SESSION: ClassVar[type[Session]]
    # The part that `watch_lock` is reported as.
    LOCK_WATCH: ClassVar[str]
    BEGIN_READ: ClassVar[str]
    BEGIN_WRITE: ClassVar[str]
    # SQL for the Unix time in whole seconds.
    NOW: ClassVar[str]

    def __init__(self, url: URL, connect_args: dict[str, Any]) -> None:
        hidden = [name for name in url.query if "password" in name]
        self._secrets = [str(s) for s in (url.password, *map(url.query.get, hidden)) if s]
        self.name = url.difference_update_query(hidden).render_as_string()
        # Where the site's tables are. None until `locate` has run, and on SQLite.
        self.schema: str | None = None
        # Transactions are begun by hand below, because the drivers' own ones are of the wrong kind.
        self.engine = create_engine(
            url,
            connect_args=connect_args,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_use_lifo=True,
            pool_timeout=5,
        )

    @contextmanager
    def connect(self) -> Iterator[Session]:
        try:
            with self.engine.connect() as connection:
                yield self.SESSION(connection, self.schema)
        except (SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = self._describe(getattr(error, "orig", error))
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            raise Unavailable(f"the database failed: {cause}") from None

    def read(self) -> AbstractContextManager[Session]:
        """All statements see one snapshot."""
        return self._transaction(self.BEGIN_READ)

    def write(self) -> AbstractContextManager[Session]:
        """Durable when the block ends, and undone if it raises."""
        return self._transaction(self.BEGIN_WRITE)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        with self.connect() as session:
            session.command(begin)
            yield session
            session.command("COMMIT")

    def _describe(self, error: BaseException) -> str:
        """Only the first line: the others can quote rows, and with them users' ids."""
        return str(error).partition("\n")[0]

    def locate(self) -> None:  # noqa: B027
        """Called first, to find the site's tables and to see that they may be used."""

    def protect(self) -> None:  # noqa: B027
        """Called last when opening, to keep the database's other users out."""

    @abstractmethod
    def watch_lock(self) -> None:
        """Called often, to deal with a process that has frozen while it holds up all writes."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Session]:
        """A write transaction that no other process's migration runs beside."""

    def refuse_own_file(self, path: Path) -> None:  # noqa: B027
        """Called before `path` is overwritten."""

    def check_in(self) -> None:  # noqa: B027
        """Called at every poll, to notice what a statement would not."""

    def scrub(self) -> None:  # noqa: B027
        """Remove what is left of erased ids from the files, where that is the service's job."""

    def close(self) -> None:
        self.engine.dispose()
