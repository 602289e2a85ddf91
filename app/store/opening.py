"""From a URL to a database in this release's format."""

import re
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, inspect, make_url, select
from sqlalchemy.exc import ArgumentError

from app.domain.errors import InvalidInput
from app.store.database import Database
from app.store.schema import REVISION, VERSION, WATERMARK, refuse_newer_format
from app.store.session import Session
from app.store.sqlite.database import Sqlite

_POSTGRES = ("postgres", "postgresql")
_SEVERAL_HOSTS = re.compile(r"postgres(ql)?(\+\w+)?://([^@/]*@)?[^@/?]*,[^@]*$")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package, and a checkout beside it.
MIGRATIONS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"


def database_at(address: str, schema: str | None = None) -> Database:
    """Not yet connected. Errors never quote the address, which may hold a password."""
    try:
        url = _with_several_hosts(address) if _SEVERAL_HOSTS.match(address) else make_url(address)
    except ArgumentError, ValueError:
        url = None
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        if schema:
            raise InvalidInput(
                "SLOPEONE_DATABASE_SCHEMA is for Postgres; on SQLite, give each site its own file"
            )
        return Sqlite(Path(str(url.database)))
    # An unencoded @ in a password spills its rest into the host, which errors do quote.
    if url and url.get_backend_name() in _POSTGRES and "@" not in f"{url.host}{url.database}":
        # Its driver takes a tenth of a second to import.
        from app.store.postgres.database import Postgres

        with suppress(ArgumentError):
            return Postgres(url, schema)
    raise InvalidInput(
        "SLOPEONE_DATABASE_URL must look like sqlite:///path/to/file.db or "
        "postgresql://user:password@host/database, with special characters percent-encoded"
    )


def _with_several_hosts(address: str) -> URL:
    """SQLAlchemy takes libpq's `host:port,host:port` only as parameters, so libpq reads it."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        given = conninfo_to_dict(f"postgresql://{address.partition('://')[2]}")
    except ProgrammingError:
        raise ValueError from None
    parts = {name: str(value) for name, value in given.items()}
    user, password, name = (parts.pop(part, None) for part in ("user", "password", "dbname"))
    return URL.create("postgresql", user, password, database=name, query=parts)


def open_database(address: str, schema: str | None = None, *, create: bool = True) -> Database:
    database = database_at(address, schema)
    try:
        database.locate()
        if not create and not _exists(database):
            raise InvalidInput(
                f"there is no slopeone database at {database.name}; set SLOPEONE_DATABASE_URL"
            )
        migrate(database)
        database.protect()
    except BaseException:
        database.close()
        raise
    return database


def migrate(database: Database) -> None:
    with database.read() as session:
        if _is_current(session):
            return
    # Alembic takes longer to import than most commands take to run.
    from alembic import command
    from alembic.config import Config

    with database.migrating() as session:
        if not _is_current(session):
            config = Config(attributes={"connection": session.connection, "schema": session.schema})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, REVISION)


def stored_revision(session: Session) -> str | None:
    if not inspect(session.connection).has_table(VERSION.name, session.schema):
        return None
    return session.run(select(VERSION)).scalar()


def _exists(database: Database) -> bool:
    if isinstance(database, Sqlite) and not database.path.exists():
        return False
    with database.read() as session:
        return stored_revision(session) is not None


def _is_current(session: Session) -> bool:
    """A later revision is fine as long as it left the format alone."""
    revision = stored_revision(session)
    if revision is None:
        return False
    refuse_newer_format(session.watermark(select(WATERMARK.c.format)).format)
    return revision >= REVISION
