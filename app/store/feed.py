"""Reading: everything, or the rows after a position."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam, select

from app.domain.changes import Changes, LogPosition
from app.domain.errors import Unavailable
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.store.database import Database
from app.store.kind import Kind
from app.store.records.ratings import RATINGS
from app.store.registry import KINDS
from app.store.schema import MARKS, MARKS_KEPT, WATERMARK, check_format
from app.store.session import Session

_SITE = select(*WATERMARK.c["format", "position", "token", "scale_low", "scale_high", "erased_at"])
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
        self, position: int, most_ratings: int, kinds: Collection[Kind] = KINDS
    ) -> Changes | None:
        """None if more ratings than that have changed."""
        ratings = RATINGS.changed(self.session, position, most_ratings + 1)
        if sum(map(len, ratings)) > most_ratings:
            return None
        changes = Changes(self.mark, self.scale)
        for kind in kinds:
            if kind.learn:
                pages = ratings if kind is RATINGS else kind.changed(self.session, position, _ALL)
                kind.learn(changes, pages)
        return changes

    def everything(self, but: Collection[Kind] = ()) -> Changes:
        """The live rows."""
        changes = Changes(self.mark, self.scale)
        for kind in KINDS:
            if kind.learn and kind not in but:
                kind.learn(changes, kind.scan(self.session, live=True))
        ratings = changes.ratings
        users, items = ratings.users.max(initial=-1), ratings.items.max(initial=-1)
        if users >= len(changes.users) or items >= len(changes.items):
            raise Unavailable("the database has ratings of unknown users or items")
        return changes

    def rating_chunks(self) -> Iterator[RatingRows]:
        return map(RatingRows.from_table, RATINGS.scan(self.session, live=True))
