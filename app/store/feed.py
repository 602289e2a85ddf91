"""Reading: everything, or the rows after a position."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
from sqlalchemy import bindparam, func, select

from app.domain.changes import Changes, LogPosition, Totals
from app.domain.errors import Unavailable
from app.domain.events import EventRows
from app.domain.journal import NO_JOURNAL, Journal
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.store.database import Database
from app.store.journal import read_journal
from app.store.kind import Kind
from app.store.records.events import EVENTS, event_rows
from app.store.records.ratings import RATINGS
from app.store.registry import KINDS
from app.store.schema import MARKS, MARKS_KEPT, WATERMARK, check_format
from app.store.session import Session

_SITE = select(
    *WATERMARK.c["format", "position", "token", "scale_low", "scale_high"],
    *WATERMARK.c["erased_at", "journal_from", "removed_at", "fit_news"],
)
_LIST_KEY = select(WATERMARK.c.list_key)
_TOKEN = select(MARKS.c.token).where(MARKS.c.slot == bindparam("slot"))
_ALL = 2**62


def poll(database: Database) -> tuple[LogPosition, int]:
    """The position, and the count of news about fits."""
    database.check_in()
    with database.connect() as session:
        feed = Feed(session)
    return feed.mark, feed.fit_news


@contextmanager
def read_feed(database: Database) -> Iterator[Feed]:
    with database.read() as session:
        yield Feed(session)


class Feed:
    """The database at one position."""

    def __init__(self, session: Session) -> None:
        self.session = session
        stored_format, position, token, low, high, *rest = session.watermark(_SITE)
        self.erased_at, self.journal_from, self.removed_at, self.fit_news = rest
        check_format(stored_format)
        self.mark, self.scale = LogPosition(position, token), Scale(low, high)

    def has_passed(self, mark: LogPosition) -> bool:
        """Whether `mark` is in this database's recent past."""
        token = self.session.run(_TOKEN, slot=mark.position % MARKS_KEPT).scalar()
        return bool(token == mark.token)

    def may_follow(self, mark: LogPosition) -> bool:
        """The same, or it lies too far back to tell."""
        return self.mark.position - mark.position >= MARKS_KEPT or self.has_passed(mark)

    def after(
        self, position: int, most_rows: int, kinds: Collection[Kind] = KINDS
    ) -> Changes | None:
        """None if more ratings and events than that have changed."""
        counted = {}
        for kind in (RATINGS, EVENTS):
            counted[kind] = kind.changed(self.session, position, most_rows + 1)
            most_rows -= sum(map(len, counted[kind]))
            if most_rows < 0:
                return None
        journal = np.concatenate([NO_JOURNAL, *self.journal(position, self.mark.position)])
        changes = Changes(self.mark, self.scale, journal=journal)
        for kind in kinds:
            if kind.learn:
                read = kind in counted
                pages = counted[kind] if read else kind.changed(self.session, position, _ALL)
                kind.learn(changes, pages)
        return changes

    def everything(self, but: Collection[Kind] = ()) -> Changes:
        """The live rows."""
        changes = Changes(self.mark, self.scale)
        for kind in (kind for kind in KINDS if kind not in but):
            if kind.load:
                kind.load(changes, self.session)
            elif kind.learn:
                kind.learn(changes, kind.scan(self.session, live=True))
        _check_keys("ratings", changes.ratings, changes)
        _check_events(changes.events, changes)
        return changes

    def event_chunks(self, names: Changes) -> Iterator[EventRows]:
        """`names` has the users, the items and the types."""
        for rows in map(event_rows, EVENTS.scan(self.session, live=True)):
            _check_events(rows, names)
            yield rows

    def journal(self, after: int, until: int) -> Iterator[Journal]:
        """In pages of whole positions. It has gaps up to `journal_from`."""
        return read_journal(self.session, after, until)

    def list_key(self) -> str:
        return str(self.session.watermark(_LIST_KEY).list_key)

    def totals(self) -> Totals:
        counts = (
            select(func.count()).select_from(k.table).where(k.live) for k in (RATINGS, EVENTS)
        )
        return Totals(*(self.session.run(count).scalar_one() for count in counts))

    def rating_chunks(self) -> Iterator[RatingRows]:
        return map(RatingRows.from_table, RATINGS.scan(self.session, live=True))


def _check_keys(name: str, rows: RatingRows | EventRows, names: Changes) -> None:
    users, items = rows.users.max(initial=-1), rows.items.max(initial=-1)
    if users >= len(names.users) or items >= len(names.items):
        raise Unavailable(f"the database has {name} of unknown users or items")


def _check_events(rows: EventRows, names: Changes) -> None:
    _check_keys("events", rows, names)
    if len(rows) and not 0 <= rows.types.min() <= rows.types.max() < len(names.event_types):
        raise Unavailable("the database has events of unknown types")
