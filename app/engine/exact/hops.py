"""Slope One terms with no table: from items to their raters, and on to those raters' items.

Each function takes source items i with the values r_i, and answers for each target j a sum and
a count, leaving out i = j.
"""

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.engine.adjacency import Lists, entries_of
from app.engine.compiled import kernel, key_index, unsigned, wide
from app.engine.ratings import Ratings

# The cost of an entry when walking users' lists, over that for items'. Sides even it out. On ml-1m.
SCATTER_COST = 1.3


def differences(
    ratings: Ratings, item: int, others: Int32s, side: int | None = None
) -> tuple[Floats, Floats]:
    """Σ (r_item − r_other) over the co-raters of each other item, and their number."""
    sides = None if side is None else np.array([side], np.int32)
    source = np.array([item], np.int32)
    sums, counts = weighted(ratings, source, np.zeros(1, np.int32), others, sides)
    return -sums, counts


def weighted(
    ratings: Ratings, items: Int32s, values: Int32s, targets: Int32s, sides: Int32s | None = None
) -> tuple[Floats, Floats]:
    """Σ (dev_ji + r_i) c_ji and Σ c_ji. With `sides`, only ratings on i's side are counted.

    A rater v who shares n sources adds n r_vj + Σ (r_i − r_vi) to every j that they rated, so
    the first hop folds each rater into those two numbers.
    """
    pivots = None if sides is None else ratings.derived(_pivots)
    folded = np.zeros((2 if sides is None else 6) * ratings.n_users, np.int64)
    # The fold counts i = j like any other pair, so the totals start that much below zero.
    totals = np.zeros(2 * ratings.n_items, np.int64)
    _fold(ratings.by_item, items, values, sides, pivots, folded, totals)
    by_user = _rows_to_walk(ratings.by_user.size, folded) * (SCATTER_COST if sides is None else 1)
    if by_user <= ratings.by_item.size[targets].sum():
        _scatter(ratings.by_user, pivots, folded, np.empty_like(totals), totals)
    else:
        _gather(ratings.by_item, targets, pivots, folded, totals)
    return totals[::2][targets].astype(np.float64), totals[1::2][targets].astype(np.float64)


def plain(
    ratings: Ratings, items: Int32s, values: Int32s, targets: Int32s
) -> tuple[Floats, Floats]:
    """Σ dev_ji and the number of i with c_ji > 0. Each pair has its own divisor, so no fold."""
    shared = np.zeros(ratings.n_users + 1, np.int64)
    _count_shared(ratings.by_item, items, shared)
    bounds = np.cumsum(shared)
    entries = np.empty(2 * int(bounds[-1]), np.int32)
    _list_shared(ratings.by_item, items, bounds, entries)
    sums, counts = np.empty((2, len(targets)))
    scratch, touched = np.zeros(2 * len(items), np.int64), np.empty(len(items) + 1, np.int32)
    _divide(ratings.by_item, items, targets, bounds, entries, scratch, touched, sums, counts)
    return sums, counts


def _pivots(ratings: Ratings) -> Int32s:
    """Each user's mean rounded down plus rounded up: 2 r compares with it as r with the mean."""
    whole, rest = np.divmod(ratings.user_sums, np.maximum(ratings.by_user.size, 1))
    return np.asarray(2 * whole + (rest > 0), np.int32)


@kernel
def _place(user: int, value: int, pivots: Int32s | None) -> int:
    """Where a rater's two numbers lie: one place, or one each for below, on and above the mean."""
    rater = wide(key_index(user))
    if pivots is None:
        return 2 * rater
    distance = 2 * value - pivots[rater]
    return 6 * rater + 2 * wide(distance >= 0) + 2 * wide(distance > 0)


@kernel
def _fold(
    by_item: Lists,
    items: Int32s,
    own: Int32s,
    sides: Int32s | None,
    pivots: Int32s | None,
    folded: Int64s,
    totals: Int64s,
) -> None:
    for p in range(len(items)):
        item, rating, raters = items[p], own[p], 0
        if sides is not None and sides[p] == 0:
            continue
        users, values = entries_of(by_item, item)
        for e in range(len(users)):
            at = _place(users[e], values[e], pivots)
            counts = 1
            if sides is not None:
                counts = wide(at == 6 * users[e] + 2 + 2 * sides[p])
            folded[unsigned(at)] += counts
            folded[unsigned(at + 1)] += counts * (rating - values[e])
            raters += counts
        totals[2 * item] -= raters * rating
        totals[2 * item + 1] -= raters


@kernel
def _gather(
    by_item: Lists, targets: Int32s, pivots: Int32s | None, folded: Int64s, totals: Int64s
) -> None:
    for item in targets:
        users, values = entries_of(by_item, item)
        total = count = 0
        for e in range(len(users)):
            at = _place(users[e], values[e], pivots)
            shared = folded[unsigned(at)]
            total += shared * values[e] + folded[unsigned(at + 1)]
            count += shared
        totals[2 * item] += total
        totals[2 * item + 1] += count


@kernel
def _scatter(
    by_user: Lists, pivots: Int32s | None, folded: Int64s, terms: Int64s, totals: Int64s
) -> None:
    """A rater's terms are worked out in a loop of their own, which can then use SIMD."""
    width = 2 if pivots is None else 6
    for user in range(len(by_user.size)):
        if not _shares_any(folded, user, width):
            continue
        (items, values), at = entries_of(by_user, user), width * user
        below, above = (
            (folded[at], folded[at + 1]),
            (folded[at + width - 2], folded[at + width - 1]),
        )
        pivot = 0 if pivots is None else pivots[user]
        for e in range(len(items)):
            side = 1 if pivots is None else 2 * values[e] - pivot
            shared, offset = above if side > 0 else below if side < 0 else (0, 0)
            terms[2 * e], terms[2 * e + 1] = shared * values[e] + offset, shared
        for e in range(len(items)):
            at = 2 * wide(key_index(items[e]))
            totals[at], totals[at + 1] = (
                totals[at] + terms[2 * e],
                totals[at + 1] + terms[2 * e + 1],
            )


@kernel
def _shares_any(folded: Int64s, user: int, width: int) -> bool:
    return bool(folded[width * user] + folded[width * user + width - 2])


@kernel
def _rows_to_walk(sizes: Int32s, folded: Int64s) -> int:
    width, total = len(folded) // max(len(sizes), 1), 0
    for user in range(len(sizes)):
        total += sizes[user] * _shares_any(folded, user, width)
    return total


@kernel
def _count_shared(by_item: Lists, items: Int32s, shared: Int64s) -> None:
    for item in items:
        for e in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            shared[by_item.keys[e]] += 1


@kernel
def _list_shared(by_item: Lists, items: Int32s, bounds: Int64s, entries: Int32s) -> None:
    """List (source, value) by rater. Filling backwards turns the ends in `bounds` into starts."""
    for p in range(len(items)):
        item = items[p]
        for e in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            user = by_item.keys[e]
            bounds[user] -= 1
            entries[2 * bounds[user]] = p
            entries[2 * bounds[user] + 1] = by_item.values[e]


@kernel
def _divide(
    by_item: Lists,
    items: Int32s,
    targets: Int32s,
    bounds: Int64s,
    entries: Int32s,
    pairs: Int64s,
    touched: Int32s,
    sums: Floats,
    counts: Floats,
) -> None:
    for t in range(len(targets)):
        item, found = targets[t], 0
        for e in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            user, value = by_item.keys[e], by_item.values[e]
            shared = entries[2 * bounds[user] : 2 * bounds[user + 1]]
            for s in range(len(shared) // 2):
                at = 2 * wide(key_index(shared[2 * s]))
                touched[unsigned(found)] = shared[2 * s]
                found += pairs[at + 1] == 0
                pairs[at] += value - shared[2 * s + 1]
                pairs[at + 1] += 1
        total, relevant = 0.0, 0
        for p in touched[:found]:
            if items[p] != item:
                total += pairs[2 * p] / pairs[2 * p + 1]
                relevant += 1
            pairs[2 * p] = pairs[2 * p + 1] = 0
        sums[t], counts[t] = total, relevant
