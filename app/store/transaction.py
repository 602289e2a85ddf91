"""A write transaction: it holds the position counter, and stamps the rows that it changes."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from app.domain.changes import Changes, LogPosition
from app.domain.items import ItemRecord
from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import Scale
from app.store.database import Database
from app.store.opening import check_format
from app.store.schema import DISMISSALS, ITEMS, MARKS, MARKS_KEPT, RATINGS, USERS, WATERMARK, Table
from app.store.session import Session, as_json

IDS_PER_LOOKUP = 50_000

Pair = tuple[int, int]
# Thousandths or ABSENT, and microseconds or NO_TIME.
Timed = tuple[int, int]


class NothingChanged(Exception):
    """Raised inside a transaction to end it quietly, giving its position back."""


@contextmanager
def transaction(database: Database) -> Iterator["Transaction"]:
    with suppress(NothingChanged), database.write() as session:
        current = Transaction(session)
        yield current
        session.upsert(MARKS, [(current.position % MARKS_KEPT, current.changes.mark.token)])


class Transaction:
    """Writes rows, and remembers them so that this process need not read them back."""

    def __init__(self, session: Session) -> None:
        self.session = session
        token = secrets.randbits(62)
        # The row lock makes positions commit in order, which a sequence's numbers do not.
        stored_format, position, previous_token, low, high = session.run(
            f"UPDATE {WATERMARK} SET position = position + 1, previous_token = token,"
            " token = :token RETURNING format, position, previous_token, scale_low, scale_high",
            token=token,
        ).one()
        check_format(stored_format)
        self.previous = LogPosition(position - 1, previous_token)
        self.changes = Changes(LogPosition(position, token), Scale(low, high))
        self.ratings: dict[Pair, Timed] = {}

    @property
    def position(self) -> int:
        return self.changes.mark.position

    def finished(self) -> Changes:
        rows = [(*pair, *timed) for pair, timed in self.ratings.items()]
        self.changes.ratings = RatingRows.from_table(rows)
        return self.changes

    def find(self, table: Table, ids: Iterable[str]) -> dict[str, int]:
        """The keys of those users or items that exist."""
        wanted, found = list(ids), dict[str, int]()
        source = (
            f"{self.session.WANTED} AS wanted CROSS JOIN {table} WHERE {table}.id = wanted.value"
        )
        for first in range(0, len(wanted), IDS_PER_LOOKUP):
            part = as_json(wanted[first : first + IDS_PER_LOOKUP])
            found.update(self.session.select(f"{table}.id, {table}.key", source, wanted=part))
        return found

    def ensure(self, table: Table, ids: Iterable[str]) -> dict[str, int]:
        """The keys of users or items, creating those that are missing."""
        wanted = dict.fromkeys(ids)
        keys = self.find(table, wanted)
        if len(keys) < len(wanted):
            missing = [name for name in wanted if name not in keys]
            new = dict(enumerate(missing, self.next_key(table)))
            if table is USERS:
                self.put_users(new)
            else:
                self.put_items([ItemRecord(key, name) for key, name in new.items()])
            keys.update(zip(missing, new, strict=True))
        return keys

    def next_key(self, table: Table) -> int:
        return int(self.session.run(f"SELECT COALESCE(MAX(key), -1) + 1 FROM {table}").scalar_one())

    def put_users(self, users: Mapping[int, str | None]) -> None:
        position = self.position
        self.session.upsert(USERS, [(key, name, position) for key, name in users.items()])
        self.changes.users.update(users)

    def put_items(self, items: list[ItemRecord]) -> None:
        position = self.position
        rows = [
            (i.key, i.item_id, i.title, as_json(i.categories), i.hidden, i.listed, position)
            for i in items
        ]
        self.session.upsert(ITEMS, rows)
        self.changes.items.update((item.key, item) for item in items)

    def put_dismissals(self, dismissals: Mapping[Pair, bool]) -> None:
        position = self.position
        self.session.upsert(DISMISSALS, [(*pair, on, position) for pair, on in dismissals.items()])
        self.changes.dismissals.update(dismissals)

    def put_ratings(self, ratings: Mapping[Pair, Timed]) -> None:
        # In key order, neighbouring rows share their pages.
        self.upsert_ratings(sorted((*pair, *timed) for pair, timed in ratings.items()))
        self.ratings.update(ratings)

    def upsert_ratings(self, rows: Iterable[tuple[int, ...]]) -> None:
        """Rows of (user, item, value, time), which `finished` will not know of."""
        position = self.position
        self.session.upsert(
            RATINGS, [(u, i, None if v == ABSENT else v, t, position) for u, i, v, t in rows]
        )

    def stored_ratings(self, pairs: list[int]) -> RatingRows:
        """The rows that exist for pairs in the form of `RatingRows.pairs`."""
        pair = "CAST(wanted.value AS bigint)"
        return self.session.select_ratings(
            f"{self.session.WANTED} AS wanted CROSS JOIN {RATINGS}"
            f" WHERE user_key = {pair} >> 32 AND item_key = {pair} & 4294967295",
            wanted=as_json(pairs),
        )

    def remove_rows_of(self, table: Table, key: int) -> None:
        """A user's or item's ratings and dismissals. Followers learn it from the blanked id."""
        side, column = (0, "user_key") if table is USERS else (1, "item_key")
        for rows in (RATINGS, DISMISSALS):
            self.session.run(f"DELETE FROM {rows} WHERE {column} = :key", key=key)
        for pending in (self.ratings, self.changes.dismissals):
            for pair in [pair for pair in pending if pair[side] == key]:
                del pending[pair]
        self.session.run(f"UPDATE {WATERMARK} SET erased_at = position")
