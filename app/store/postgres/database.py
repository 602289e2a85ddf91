"""Connecting to Postgres, and its transactions."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from psycopg import Cursor
from psycopg.pq import Format
from sqlalchemy import URL, event, func, inspect, select
from sqlalchemy.engine import ExceptionContext, ExecutionContext
from sqlalchemy.schema import CreateSchema

from app.domain.errors import InvalidInput, Unavailable
from app.store.database import Database
from app.store.postgres import privileges, sites
from app.store.postgres.eviction import FROZEN_MS, Evictor
from app.store.postgres.session import PostgresSession
from app.store.session import Session

MIGRATION_LOCK = int.from_bytes(b"slopeone")
CONNECTION_DEFAULTS = {
    "application_name": "slopeone",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
_READ_ONLY, _NOT_PERMITTED = "25006", "42501"
# Every statement has an index to use, and statistics are wrong right after an import.
_PLANS = "".join(
    f"; SET LOCAL {name} = off"
    for name in ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit")
)


class Postgres(Database):
    SESSION = PostgresSession
    LOCK_WATCH = "eviction"
    NOW = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS bigint)"
    BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" + _PLANS
    BEGIN_WRITE = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED{_PLANS}"
        f"; SET LOCAL idle_in_transaction_session_timeout = {FROZEN_MS}"
        f"; SET LOCAL tcp_user_timeout = {FROZEN_MS}"
        "; SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') = 'off'"
    )

    def __init__(self, url: URL, schema: str | None) -> None:
        defaults = dict(CONNECTION_DEFAULTS)
        if "," in ",".join(url.normalized_query.get("host", ())):
            # Of several hosts, libpq would otherwise settle for a standby.
            defaults["target_session_attrs"] = "primary"
        defaults = {name: value for name, value in defaults.items() if name not in url.query}
        super().__init__(
            url.set(drivername="postgresql+psycopg"), {"prepare_threshold": None, **defaults}
        )
        event.listen(self.engine, "handle_error", _reconnect_if_read_only)
        event.listen(self.engine, "do_execute", _choose_format)
        self._evictor = Evictor()
        if schema:
            self.schema = sites.check_name(schema)
            self.name += f" (schema {schema})"

    def locate(self) -> None:
        with self.connect() as session:
            session.schema = self.schema = self.schema or sites.schema_on_the_path(session)
            privileges.refuse_if_shut_out(session, as_owner=False)
        self.engine.update_execution_options(schema_translate_map={None: self.schema})

    def protect(self) -> None:
        """Grants can come back, as with a restored dump."""
        with self.connect() as session:
            exposed = privileges.repairs(session)
        if exposed:
            with self.migrating():
                pass

    @contextmanager
    def migrating(self) -> Iterator[Session]:
        with self.write() as session:
            if session.command("SHOW server_encoding").scalar() != "UTF8":
                raise InvalidInput("the database must be created with ENCODING 'UTF8'")
            session.run(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            privileges.refuse_if_shut_out(session, as_owner=True)
            schema = str(self.schema)
            # IF NOT EXISTS would need the right to create schemas even where this one exists.
            if not inspect(session.connection).has_schema(schema):
                session.run(CreateSchema(schema))
            # Migrations name no schema, and Alembic does not translate them.
            session.run(select(func.set_config("search_path", func.quote_ident(schema), True)))
            yield session
            for statement in privileges.repairs(session):
                session.command(statement)

    def watch_lock(self) -> None:
        # That the database is away is for the poll to report.
        with suppress(Unavailable), self.connect() as session:
            self._evictor.look(session)

    def _describe(self, error: BaseException) -> str:
        cause = super()._describe(error)
        if getattr(error, "sqlstate", None) == _NOT_PERMITTED and "table slopeone_" in cause:
            return f"{cause}; connect as the role that owns it, or grant that role to this one"
        return cause


def _choose_format(cursor: Cursor, _sql: str, _values: object, context: ExecutionContext) -> None:
    """With the option `binary`, bytes come as they are. As text, they would be spelled in hex."""
    if context.execution_options.get("binary"):
        cursor.format = Format.BINARY


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    """A session can stay read-only after its database no longer is, as after a failover."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True
