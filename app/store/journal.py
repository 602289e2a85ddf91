"""Writing and reading the journal: a row for each position, kept from the last fit on."""

from collections.abc import Iterator

import numpy as np
import orjson
from sqlalchemy import BigInteger, bindparam, delete, func, select

from app.domain import journal as book
from app.domain import limits
from app.domain.arrays import Int64s
from app.domain.journal import NO_JOURNAL, Journal
from app.domain.rows import ABSENT, CHUNK_ROWS
from app.store.schema import JOURNAL
from app.store.session import Session

# Of an import, the live signals need no more than their log holds: the newest so many rows.
MOST_ADDED = 2**17
# More than a group of requests can bring.
_BULK_FROM = 2 * limits.BATCH_ROWS
# A row takes as long to read or to delete as about so many entries.
_ROW_COST = 20

_rows = JOURNAL.c
_in_range = _rows.position.between(
    bindparam("first", type_=BigInteger), bindparam("last", type_=BigInteger)
)
_SIZES = select(_rows.position, _rows.size).where(_in_range).order_by(_rows.position)
_SIZES = _SIZES.limit(CHUNK_ROWS // _ROW_COST)
_ENTRIES = select(func.aggregate_strings(_rows.entries, ",")).where(_in_range)


class Recorder:
    """One transaction's entries. Rows that are added together go in the order of their times."""

    def __init__(self) -> None:
        self._done, self._added = list[Journal](), list[Journal]()
        self._size = self._waiting = 0

    def add(self, entries: Journal) -> None:
        self._added.append(entries)
        self._size, self._waiting = self._size + len(entries), self._waiting + len(entries)
        if self._waiting > MOST_ADDED:
            times = np.concatenate([part[:, book.TIME] for part in self._added])
            bar = np.partition(times, -MOST_ADDED)[-MOST_ADDED]
            newest = np.concatenate([part[part[:, book.TIME] >= bar] for part in self._added])
            if len(newest) > MOST_ADDED:
                newest = book.in_time_order([newest])[-MOST_ADDED:]
            self._added, self._waiting = [newest], len(newest)

    def remove(self, entries: Journal, stored_at: Int64s, *, expired: bool) -> bool:
        """From the entries that added those rows. Tells whether they are events."""
        self._settle()
        if is_event := book.RECORDED in entries[:, book.ACTION]:
            entries[:, book.ACTION], entries[:, book.STORED_AT] = book.REMOVED, stored_at
        else:
            entries = entries[entries[:, book.VALUE] != ABSENT]
            entries[:, book.VALUE] = ABSENT
        if not expired:
            entries[:, book.TIME] = book.ALL_TIMES
        self._done.append(entries)
        self._size += len(entries)
        return is_event

    def finished(self, position: int) -> Journal:
        self._settle()
        if self._size > _BULK_FROM:
            left_out = self._size - sum(map(len, self._done))
            self._done.append(book.entries(book.BULK, [0], 0, left_out, 0))
        entries = (
            self._done[0] if len(self._done) == 1 else np.concatenate([NO_JOURNAL, *self._done])
        )
        entries[:, book.POSITION] = position
        return entries

    def _settle(self) -> None:
        if self._added:
            self._done.append(
                self._added[0] if self._waiting == 1 else book.in_time_order(self._added)
            )
            self._added, self._waiting = [], 0


def row_for(entries: Journal, position: int) -> tuple[int, int, str]:
    text = orjson.dumps(entries.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
    return position, len(entries), text


def read_journal(session: Session, after: int, until: int) -> Iterator[Journal]:
    while after < until and (last := _end_of_page(session, after, until, CHUNK_ROWS)):
        text = session.run(_ENTRIES, first=after + 1, last=last).scalar_one()
        entries = np.fromstring(text, np.int64, sep=",").reshape(-1, NO_JOURNAL.shape[1])
        yield entries[entries[:, book.POSITION].argsort(kind="stable")]
        after = last


def trim_journal(session: Session, until: int) -> bool:
    """Deletes a few of the rows up to a position. Tells whether there were any."""
    if last := _end_of_page(session, 0, until, CHUNK_ROWS // 4):
        session.run(delete(JOURNAL).where(_rows.position <= last))
    return last is not None


def _end_of_page(session: Session, after: int, until: int, entries: int) -> int | None:
    """The last position of about so many entries, or None if there is none up to `until`."""
    rows = session.page(_SIZES, numbers=True, first=after + 1, last=until)
    if not len(rows):
        return None
    positions, sizes = rows[rows[:, 0].argsort()].T
    return int(positions[max((sizes + _ROW_COST).cumsum().searchsorted(entries), 1) - 1])
