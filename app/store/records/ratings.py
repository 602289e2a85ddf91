"""Ratings. A deleted one keeps its row, with no value, so that an older write cannot return."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Column, Integer, and_, cast, literal_column, select

from app.domain import journal, times
from app.domain.arrays import Bools
from app.domain.changes import Changes
from app.domain.experiments import RATING
from app.domain.precedence import contest, is_last_of_run
from app.domain.rows import ABSENT, CHUNK_ROWS, NO_ROWS, RatingRows
from app.store.kind import ITEM, USER, Kind, record_table
from app.store.names import ensure, ensure_each, find_each
from app.store.outcomes import count_clicks, reach_goals
from app.store.packing import Lookup, as_json, values_of
from app.store.records.erasures import erased_until
from app.store.records.items import ITEMS
from app.store.records.users import USERS
from app.store.session import Page
from app.store.transaction import Transaction

# User id, item id, thousandths, and a time or None for "on arrival".
Rating = tuple[str, str, int, int | None]

_table = record_table(
    "slopeone_ratings",
    Column(USER, Integer, primary_key=True),
    Column(ITEM, Integer, primary_key=True),
    Column("thousandths", Integer),
    Column("microseconds", BigInteger, nullable=False),
    rowid=False,
)


def _learn(changes: Changes, pages: Iterable[Page]) -> None:
    changes.ratings = RatingRows.joined(map(RatingRows.from_table, pages))


def _merge(transaction: Transaction, rows: Page) -> None:
    _settle(transaction, RatingRows.from_table(rows))


RATINGS = Kind(
    "ratings",
    _table,
    CHUNK_ROWS,
    _learn,
    _merge,
    _table.c.thousandths.is_not(None),
    limited=True,
    entries=lambda rows: journal.entries(journal.RATED, *rows.T),
)
_wanted = values_of("pairs")
_pair = cast(_wanted.c.value, BigInteger)
_is_pair = and_(
    _table.c[USER] == _pair.bitwise_rshift(literal_column("32")),
    _table.c[ITEM] == _pair.bitwise_and(literal_column(str(2**32 - 1))),
)
_BY_PAIR = select(*RATINGS.columns).select_from(Lookup(_wanted, _table, _is_pair))


class Outcome(NamedTuple):
    accepted: int
    stale: int


class Deletion(NamedTuple):
    deleted: bool
    stale: bool


def rate(
    transaction: Transaction,
    batches: Sequence[Sequence[Rating]],
    list_ids: Sequence[Mapping[Rating, object]] = (),
) -> list[Outcome]:
    """Several requests in one go, as if one after the other, each with its ratings' list ids."""
    sizes, rows = list(map(len, batches)), [row for batch in batches for row in batch]
    request = np.arange(len(batches)).repeat(np.array(sizes, np.int64))
    if erased := _from_before_an_erasure(transaction, rows):
        rows = [row for place, row in enumerate(rows) if place not in erased]
        request = np.delete(request, list(erased))
    ids = {USERS: [row[0] for row in rows], ITEMS: [row[1] for row in rows]}
    users, items = ensure_each(transaction, ids)
    keyed = RatingRows.from_table(
        [(users[u], items[i], v, times.NO_TIME if t is None else t) for u, i, v, t in rows]
    )
    untimed = keyed.times == times.NO_TIME
    keyed.times[untimed] = times.now() + 1 + request[untimed]
    stale, stored = _settle(transaction, keyed, untimed)
    if transaction.experiments or any(list_ids):
        news = _changing(keyed, stale, stored)
        reach_goals(transaction, ((rows[at][0], RATING, keyed.times.item(at)) for at in news))
        if any(list_ids):
            count_clicks(
                transaction, ((list_ids[request[at]].get(rows[at]), RATING) for at in news)
            )
    accepted = np.bincount(request[~stale], minlength=len(batches)).tolist()
    return [Outcome(count, size - count) for count, size in zip(accepted, sizes, strict=True)]


def delete_rating(
    transaction: Transaction, user_id: str, item_id: str, time: int | None
) -> Deletion:
    users, items = find_each(transaction, {USERS: [user_id], ITEMS: [item_id]})
    if not users:
        return Deletion(deleted=False, stale=False)
    user, item = users[user_id], (items or ensure(transaction, ITEMS, [item_id]))[item_id]
    row = RatingRows.from_table([(user, item, ABSENT, times.now() if time is None else time)])
    stale, stored = _settle(transaction, row, time is None)
    rated, lost = bool((stored.values != ABSENT).any()), bool(stale[0])
    return Deletion(deleted=rated and not lost, stale=rated and lost)


def stored_ratings(transaction: Transaction, rows: RatingRows) -> RatingRows:
    """What is stored for the same pairs, deletions included. At most a page of them."""
    if not len(rows):
        return NO_ROWS
    pairs = rows.pairs()
    pairs.sort()
    wanted = as_json(pairs[is_last_of_run(pairs)].tolist())
    return RatingRows.from_table(transaction.session.page(_BY_PAIR, numbers=True, pairs=wanted))


def _settle(
    transaction: Transaction, rows: RatingRows, on_arrival: Bools | bool = False
) -> tuple[Bools, RatingRows]:
    """Stores those that stand. Gives which are stale, and what was stored before."""
    stored = stored_ratings(transaction, rows)
    standing, stale = contest(rows, stored, on_arrival)
    transaction.put(RATINGS, standing.table())
    return stale, stored


def _changing(rows: RatingRows, stale: Bools, stored: RatingRows) -> list[int]:
    """The places of those that give another value than the one before, which no retry does."""
    values, places = dict(zip(stored.pairs().tolist(), stored.values.tolist(), strict=True)), []
    for place, (pair, value) in enumerate(
        zip(rows.pairs().tolist(), rows.values.tolist(), strict=True)
    ):
        if not stale[place] and values.get(pair) != value:
            values[pair] = value
            places.append(place)
    return places


def _from_before_an_erasure(transaction: Transaction, rows: Sequence[Rating]) -> set[int]:
    """The places of such rows."""
    if transaction.erasure_key is None:
        return set()
    user_ids = list({user_id for user_id, _, _, time in rows if time is not None})
    until = dict(zip(user_ids, erased_until(transaction, user_ids).tolist(), strict=True))
    return {
        place
        for place, (user_id, _, _, time) in enumerate(rows)
        if time is not None and time <= until[user_id]
    }
