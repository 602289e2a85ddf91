"""Reading: everything, or the rows after a position."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam, func, select

from app.domain.changes import Changes, LogPosition, Totals
from app.domain.errors import Unavailable
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.store.database import Database
from app.store.kind import Kind
from app.store.records.events import EVENTS
from app.store.records.ratings import RATINGS
from app.store.registry import KINDS
from app.store.schema import MARKS, MARKS_KEPT, WATERMARK, check_format
from app.store.session import Session

_SITE = select(*WATERMARK.c["format", "position", "token", "scale_low", "scale_high", "erased_at"])
_LIST_KEY = select(WATERMARK.c.list_key)
_TOKEN = select(MARKS.c.token).where(MARKS.c.slot == bindparam("slot"))
_ALL = 2**62


def current_mark(database: Database) -> LogPosition:
    database.check_in()
    with database.connect() as session:
        return Feed(session).mark


@contextmanager
def read_feed(database: Database) -> Iterator["Feed"]:
    with database.read() as session:
        yield Feed(session)


class Feed:
    """The database at one position."""

    def __init__(self, session: Session) -> None:
        self.session = session
        stored_format, position, token, low, high, self.erased_at = session.watermark(_SITE)
        check_format(stored_format)
        self.mark, self.scale = LogPosition(position, token), Scale(low, high)

    def has_passed(self, mark: LogPosition) -> bool:
        """Whether `mark` is in this database's recent past."""
        token = self.session.run(_TOKEN, slot=mark.position % MARKS_KEPT).scalar()
        return bool(token == mark.token)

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
        changes = Changes(self.mark, self.scale)
        for kind in kinds:
            if kind.learn:
                read = kind in counted
                pages = counted[kind] if read else kind.changed(self.session, position, _ALL)
                kind.learn(changes, pages)
        return changes

    def everything(self, but: Collection[Kind] = ()) -> Changes:
        """The live rows."""
        changes = Changes(self.mark, self.scale)
        for kind in KINDS:
            if kind.load and kind not in but:
                kind.load(changes, self.session)
            elif kind.learn and kind not in but:
                kind.learn(changes, kind.scan(self.session, live=True))
        for name, rows in (("ratings", changes.ratings), ("events", changes.events)):
            users, items = rows.users.max(initial=-1), rows.items.max(initial=-1)
            if users >= len(changes.users) or items >= len(changes.items):
                raise Unavailable(f"the database has {name} of unknown users or items")
        types = changes.events.types
        if len(types) and not 0 <= types.min() <= types.max() < len(changes.event_types):
            raise Unavailable("the database has events of unknown types")
        return changes

    def list_key(self) -> str:
        return str(self.session.watermark(_LIST_KEY).list_key)

    def totals(self) -> Totals:
        counts = (
            select(func.count()).select_from(k.table).where(k.live) for k in (RATINGS, EVENTS)
        )
        return Totals(*(self.session.run(count).scalar_one() for count in counts))

    def rating_chunks(self) -> Iterator[RatingRows]:
        return map(RatingRows.from_table, RATINGS.scan(self.session, live=True))
