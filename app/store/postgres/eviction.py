"""Taking the position counter from an instance that froze in the middle of a statement.

Postgres itself ends a transaction that idles between statements, but it waits for the rest of a
COPY or of a long parameter for ever. So the other instances end that session.
"""

import time

from sqlalchemy import any_, column, func, select, table

from app.store.schema import WATERMARK
from app.store.session import Session

# A frozen instance loses the position counter after this long, and the others go on.
FROZEN_MS = 3_000

_activity = table(
    "pg_stat_activity",
    *map(column, ("pid", "query_start", "backend_xid", "wait_event_type")),
    schema="pg_catalog",
)
_copy = table(
    "pg_stat_progress_copy", *map(column, ("pid", "bytes_processed")), schema="pg_catalog"
)
_holder, _waiter = _activity.alias("holder"), _activity.alias("waiter")
# Only the session that holds our counter, while it keeps another waiting and waits for its client.
_STALLED = (
    select(_holder.c.pid, _holder.c.query_start, _copy.c.bytes_processed)
    .outerjoin_from(_holder, _copy, _holder.c.pid == _copy.c.pid)
    .where(
        _holder.c.backend_xid == select(column("xmax")).select_from(WATERMARK).scalar_subquery(),
        _holder.c.wait_event_type == "Client",
        select(_waiter.c.pid)
        .where(
            _waiter.c.wait_event_type == "Lock",
            _holder.c.pid == any_(func.pg_blocking_pids(_waiter.c.pid)),
        )
        .exists(),
    )
)


class Evictor:
    def __init__(self) -> None:
        self._seen: tuple[object, ...] | None = None
        self._since = 0.0

    def look(self, session: Session) -> None:
        """Ends the session once it has made no progress for as long as an idle one is given."""
        row = session.run(_STALLED).first()
        seen = None if row is None else tuple(row)
        if seen is None or seen != self._seen:
            self._seen, self._since = seen, time.monotonic()
        elif time.monotonic() - self._since >= FROZEN_MS / 1_000:
            session.run(select(func.pg_terminate_backend(seen[0])))
