"""Taking the position counter from an instance that froze in the middle of a statement.

Postgres itself ends a transaction that idles between statements, but it waits for the rest of a
COPY or of a long parameter for ever. So the other instances end that session.
"""

import time
from contextlib import suppress

from app.domain.errors import Unavailable
from app.store.postgres import FROZEN_MS, Postgres
from app.store.schema import WATERMARK

# Only the session that holds our counter, while it keeps another waiting and waits for its client.
_STALLED = f"""
    SELECT pid, query_start, bytes_processed
    FROM pg_stat_activity a LEFT JOIN pg_stat_progress_copy USING (pid)
    WHERE backend_xid = (SELECT xmax FROM {WATERMARK}) AND wait_event_type = 'Client'
    AND EXISTS (
        SELECT FROM pg_stat_activity waiter
        WHERE waiter.wait_event_type = 'Lock' AND a.pid = ANY(pg_blocking_pids(waiter.pid))
    )
"""


class Evictor:
    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._seen: tuple[object, ...] | None = None
        self._since = 0.0

    def look(self) -> None:
        """Ends the session once it has made no progress for as long as an idle one is given."""
        # That the database is away is for the poll to report.
        with suppress(Unavailable), self._database.connect() as session:
            row = session.run(_STALLED).first()
            seen = None if row is None else tuple(row)
            if seen is None or seen != self._seen:
                self._seen, self._since = seen, time.monotonic()
            elif time.monotonic() - self._since >= FROZEN_MS / 1_000:
                session.run("SELECT pg_terminate_backend(:pid)", pid=seen[0])
