"""From a URL to a database in this release's format."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import inspect, make_url
from sqlalchemy.exc import ArgumentError

from app import __version__
from app.domain.errors import Conflict, InvalidInput
from app.store.database import Database
from app.store.postgres import Postgres
from app.store.schema import FORMAT, REVISION, VERSION_TABLE, WATERMARK
from app.store.session import Session
from app.store.sqlite import Sqlite

_POSTGRES = ("postgres", "postgresql")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package, and a checkout beside it.
MIGRATIONS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"


def database_at(address: str) -> Database:
    """Not yet connected. Errors never quote the address, which may hold a password."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Sqlite(Path(str(url.database)))
    # An unencoded @ in a password spills its rest into the host, which errors do quote.
    if url and url.get_backend_name() in _POSTGRES and "@" not in f"{url.host}{url.database}":
        with suppress(ArgumentError):
            return Postgres(url)
    raise InvalidInput(
        "SLOPEONE_DATABASE_URL must look like sqlite:///path/to/file.db or "
        "postgresql://user:password@host/database, with special characters percent-encoded"
    )


def open_database(address: str, *, create: bool = True) -> Database:
    database = database_at(address)
    try:
        if not create and not _exists(database):
            raise InvalidInput(
                f"there is no slopeone database at {database.name}; set SLOPEONE_DATABASE_URL"
            )
        migrate(database)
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
            config = Config(attributes={"connection": session.connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, REVISION)


def stored_revision(session: Session) -> str | None:
    if not inspect(session.connection).has_table(VERSION_TABLE):
        return None
    return session.run(f"SELECT version_num FROM {VERSION_TABLE}").scalar()


def check_format(stored: int) -> None:
    if stored > FORMAT:
        raise Conflict(
            f"the database is in format {stored}, and slopeone {__version__} reads formats up to "
            f"{FORMAT}; run the newer release that wrote it"
        )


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
    check_format(session.run(f"SELECT format FROM {WATERMARK}").scalar_one())
    return revision >= REVISION
