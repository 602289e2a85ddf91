"""A write transaction: it holds the position counter, and stamps the rows that it changes."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Delete, Row, Table, bindparam, delete, func, select, update

from app.domain.changes import Changes, LogPosition
from app.domain.counts import Counts
from app.domain.journal import NO_JOURNAL
from app.domain.participants import ExperimentKey
from app.domain.scale import Scale
from app.store.database import Database
from app.store.journal import Recorder, row_for
from app.store.kind import Kind
from app.store.packing import NULL_NUMBER, as_json, paged
from app.store.schema import JOURNAL, MARKS, MARKS_KEPT, WATERMARK, check_format
from app.store.session import Page, Session

_site = WATERMARK.c
_STATE = (
    *_site["format", "position", "token", "previous_token", "scale_low", "scale_high"],
    *_site["erasure_key", "list_key", "experiments"],
)
# The row lock makes positions commit in order, which a sequence's numbers do not.
_NEXT_POSITION = (
    update(WATERMARK)
    .values(position=_site.position + 1, previous_token=_site.token, token=bindparam("new_token"))
    .returning(*_STATE)
)
_SAME_POSITION = select(*_STATE).with_for_update()


class NothingChanged(Exception):
    """Raised inside a transaction to end it quietly, giving its position back."""


@contextmanager
def transaction(database: Database, *, remember: bool = False) -> Iterator[Transaction]:
    """With `remember` it keeps what it writes, so that this process need not read that back."""
    with suppress(NothingChanged), database.write() as session:
        site = session.watermark(_NEXT_POSITION, new_token=secrets.randbits(62))
        current = Transaction(session, site, remember)
        yield current
        current.journal = current.recorder.finished(current.position)
        rows: dict[Table, Sequence[object]] = {
            MARKS: (current.position % MARKS_KEPT, current.token)
        }
        if len(current.journal):
            rows[JOURNAL] = row_for(current.journal, current.position)
        session.upsert_each(rows)


@contextmanager
def unannounced(database: Database) -> Iterator[Transaction]:
    """For rows that nobody follows. It holds the counter but leaves it, so no instance wakes."""
    with database.write() as session:
        yield Transaction(session, session.watermark(_SAME_POSITION), remember=False)


class Transaction:
    def __init__(self, session: Session, site: Row[*tuple[Any, ...]], remember: bool) -> None:
        self.session, self.token = session, site.token
        check_format(site.format)
        self.position: int = site.position
        self.previous = LogPosition(site.position - 1, site.previous_token)
        self.scale = Scale(site.scale_low, site.scale_high)
        self.erasure_key: str | None = site.erasure_key
        self.list_key: str = site.list_key
        self._experiments: str | None = site.experiments
        # What its events and ratings have added to the counts, for the metrics.
        self.clicks = Counts()
        # For each kind, the rows by their key.
        self.written: dict[Kind, dict[tuple[int, ...], Sequence[Any]]] = defaultdict(dict)
        self.has_removed_ids = False
        # `journal` is what the recorder has at the end.
        self.recorder, self.journal = Recorder(), NO_JOURNAL
        self._remember = remember

    @property
    def mark(self) -> LogPosition:
        return LogPosition(self.position, self.token)

    @cached_property
    def experiments(self) -> dict[ExperimentKey, int]:
        """When each running one started."""
        return {(row[0], row[1]): row[2] for row in orjson.loads(self._experiments or "[]")}

    def set_experiments(self, running: dict[ExperimentKey, int]) -> None:
        self.experiments = running
        self.set_site(experiments=as_json([(*key, start) for key, start in running.items()]))

    def put(self, kind: Kind, rows: Page, *, new: bool = False) -> None:
        """Insert or replace rows, in which no key stands twice. `new` says that none exists."""
        write = self.session.append if new else self.session.upsert
        for page in paged(rows, kind.page_rows):
            write(kind.table, page, self.position)
        if kind.entries and len(rows):
            self.recorder.add(kind.entries(np.asarray(rows, np.int64)))
        if self._remember:
            listed, width = rows if isinstance(rows, list) else rows.tolist(), kind.key_width
            self.written[kind].update((tuple(row[:width]), row) for row in listed)

    def remove(self, kind: Kind, keys: Mapping[str, int]) -> int:
        """Deletes the rows with these values in their columns, and counts them."""
        places = {kind.table.c.keys().index(column): key for column, key in keys.items()}
        self.written[kind] = {
            primary_key: row
            for primary_key, row in self.written[kind].items()
            if any(row[place] != key for place, key in places.items())
        }
        return self.delete(kind, delete(kind.table).filter_by(**keys))

    def delete(self, kind: Kind, statement: Delete, *, expired: bool = False) -> int:
        """They leave no trace in the feed. Followers learn it from a blank id or the journal."""
        if kind.entries is None:
            return self.session.run(statement).rowcount
        columns = (func.coalesce(column, NULL_NUMBER) for column in kind.table.c)
        cells = chain.from_iterable(self.session.run(statement.returning(*columns)))
        rows = np.fromiter(cells, np.int64).reshape(-1, len(kind.table.c))
        if self.recorder.remove(kind.entries(rows[:, :-1]), rows[:, -1], expired=expired):
            self.set_site(removed_at=self.position)
        return len(rows)

    def set_site(self, **values: object) -> None:
        self.session.run(update(WATERMARK).values(values))

    def changes(self) -> Changes:
        changes = Changes(self.mark, self.scale, journal=self.journal)
        for kind, rows in self.written.items():
            if kind.learn and rows:
                kind.learn(changes, [list(rows.values())])
        return changes
