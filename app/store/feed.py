"""Reading: everything, or the rows after a position."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from app.domain.changes import Changes, LogPosition
from app.domain.errors import Unavailable
from app.domain.items import ItemRecord
from app.domain.rows import ABSENT, CHUNK_ROWS, RatingRows
from app.domain.scale import Scale
from app.store.database import Database
from app.store.opening import check_format
from app.store.schema import DISMISSALS, ITEMS, MARKS, MARKS_KEPT, RATINGS, USERS, WATERMARK
from app.store.session import Session

ITEM_COLUMNS = "key, id, title, categories, hidden, listed"


def item_record(row: list[Any]) -> ItemRecord:
    key, item_id, title, categories, hidden, listed = row
    if not listed:
        return ItemRecord(key, item_id)
    return ItemRecord(key, item_id, title, tuple(orjson.loads(categories)), bool(hidden), True)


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
        self._session = session
        stored_format, position, token, low, high, self.erased_at = session.run(
            f"SELECT format, position, token, scale_low, scale_high, erased_at FROM {WATERMARK}"
        ).one()
        check_format(stored_format)
        self.mark, self.scale = LogPosition(position, token), Scale(low, high)

    def has_passed(self, mark: LogPosition) -> bool:
        """Whether `mark` is in this database's recent past."""
        token = self._session.run(
            f"SELECT token FROM {MARKS} WHERE slot = :slot", slot=mark.position % MARKS_KEPT
        ).scalar()
        return bool(token == mark.token)

    def ratings_after(self, position: int, most: int) -> RatingRows | None:
        """None if more than `most` have changed."""
        rows = self._session.select_ratings(
            f"{RATINGS} WHERE position > :after LIMIT :limit", after=position, limit=most + 1
        )
        return rows if len(rows) <= most else None

    def everything(self) -> Changes:
        changes = self.names()
        ratings = RatingRows.joined(self.rating_chunks())
        users, items = ratings.users.max(initial=-1), ratings.items.max(initial=-1)
        if users >= len(changes.users) or items >= len(changes.items):
            raise Unavailable("the database has ratings of unknown users or items")
        changes.ratings = ratings
        return changes

    def names(self, after: int = -1) -> Changes:
        """All but the ratings."""

        def changed(columns: str, table: object) -> list[Any]:
            return self._session.select(columns, f"{table} WHERE position > :after", after=after)

        dismissals = changed("user_key, item_key, active", DISMISSALS)
        return Changes(
            self.mark,
            self.scale,
            users=dict(changed("key, id", USERS)),
            items={row[0]: item_record(row) for row in changed(ITEM_COLUMNS, ITEMS)},
            dismissals={(user, item): bool(active) for user, item, active in dismissals},
        )

    def rating_chunks(self, *, deleted: bool = False) -> Iterator[RatingRows]:
        user = item = -1
        while rows := self._session.select_ratings(
            f"{RATINGS} WHERE (user_key, item_key) > (:user, :item)"
            f" ORDER BY user_key, item_key LIMIT {CHUNK_ROWS}",
            user=user,
            item=item,
        ):
            user, item = divmod(int(rows.pairs().max()), 2**32)
            yield rows if deleted else rows[rows.values != ABSENT]
