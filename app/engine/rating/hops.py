"""Slope One terms with no table: from items to their raters, and on to those raters' items.

Each function takes source items i with the values r_i, and answers for each target j a sum and
a count, leaving out i = j.
"""

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.engine.compiled import kernel, key_index, unsigned, wide
from app.engine.data.ratings import Ratings
from app.engine.data.sparse_rows import SparseRows, entries_of
from app.engine.hashing import holds, key_set
from app.engine.scatter import add_at

# The cost of an entry when walking users' lists, over that for items': without sides, and with.
# Measured at 25 million ratings, where a wrong choice costs most.
SCATTER_COST, SIDED_SCATTER_COST = 1.3, 0.3
# And that of clearing one item's sum beforehand.
CLEARING_COST = 0.2
# Folding with sides: the cost of a source's rating, and of a user, over that of an entry when
# walking every user's list. Measured at 25 million ratings.
SIDED_FOLD_COST, USER_COST = 3.5, 5
# A folded rater is one number: how many sources they share in so many low bits, a sum above them.
_SHARED_BITS = 24
_SHARED = 2**_SHARED_BITS - 1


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
    folded = np.zeros((1 if sides is None else 3, ratings.n_users), np.int64)
    raters = np.zeros(len(items), np.int64)
    if sides is not None and pivots is not None and _folds_by_user(ratings, items, targets):
        sources = np.zeros(ratings.n_items, np.int32)
        sources[items] = values << 2 | (sides > 0) << 1 | (sides < 0)
        pairs = _fold_by_user(ratings.by_user, sources, pivots, folded)
    else:
        work = np.empty(0 if sides is None else ratings.most_raters, np.int64)
        _fold(ratings.by_item, items, values, sides, pivots, folded, raters, work)
        pairs = int(raters.sum())  # No count can exceed it.
    # A scatter keeps each sum in the low bits of one number and its count above, if both fit.
    largest = max(ratings.highest - ratings.lowest, 0) + int(np.abs(values).max(initial=0))
    shift = (pairs * largest).bit_length() + 1
    cost = SCATTER_COST if sides is None else SIDED_SCATTER_COST
    by_user = cost * _rows_to_walk(ratings.by_user.size, folded) + CLEARING_COST * ratings.n_items
    if by_user <= ratings.by_item.size.take(targets).sum() and (pairs + 1) << shift < 2**63:
        packed, work = np.zeros(ratings.n_items, np.int64), np.empty(ratings.rated_items, np.int64)
        _scatter(ratings.by_user, pivots, folded, shift, work, packed)
        found = _unpacked(packed, targets, shift)
    else:
        found = _gather(ratings.by_item, targets, pivots, folded)
    return _without_itself(*found, targets, items, items.argsort(), values, raters)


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


def _folds_by_user(ratings: Ratings, items: Int32s, targets: Int32s) -> bool:
    """A long profile reaches so many ratings that one pass over all, in order, is quicker.

    That pass counts no source's raters, which it takes to leave out i = j.
    """
    by_item = SIDED_FOLD_COST * int(ratings.by_item.size.take(items).sum())
    return (
        by_item > ratings.count + USER_COST * ratings.n_users and not np.isin(items, targets).any()
    )


def _pivots(ratings: Ratings) -> Int32s:
    """Each user's mean rounded down plus rounded up: 2 r compares with it as r with the mean."""
    whole, rest = np.divmod(ratings.user_sums, np.maximum(ratings.by_user.size, 1))
    return np.asarray(2 * whole + (rest > 0), np.int32)


@kernel
def _row(user: int, value: int, pivots: Int32s | None) -> int:
    """The fold has one row, or one each for ratings below, on and above their rater's mean."""
    if pivots is None:
        return 0
    distance = 2 * value - pivots[key_index(user)]
    return wide(distance >= 0) + wide(distance > 0)


@kernel
def _fold(
    by_item: SparseRows,
    items: Int32s,
    own: Int32s,
    sides: Int32s | None,
    pivots: Int32s | None,
    folded: Int64s,
    counted: Int64s,
    terms: Int64s,
) -> None:
    """`counted` gets the number of each source's ratings that went in."""
    one = 1 << _SHARED_BITS
    for p in range(len(items)):
        item, rating, raters = items[p], wide(own[p]), 0
        users, values = entries_of(by_item, item)
        if sides is None:
            add_at(folded[0], users, values, wide(0), len(users), -one, rating * one + 1)
            raters = len(users)
        elif sides[p]:
            row = 1 + sides[p]
            for e in range(len(users)):
                counts = wide(_row(users[e], values[e], pivots) == row)
                terms[e] = -counts & ((rating - values[e]) * one + 1)
                raters += counts
            add_at(folded[row], users, terms, wide(0), len(users), wide(1), wide(0))
        counted[p] = raters


@kernel
def _fold_by_user(by_user: SparseRows, sources: Int32s, pivots: Int32s, folded: Int64s) -> int:
    """`sources` has r_i above two bits: the lower for below ū, the higher for above it.

    Gives the number of ratings that went in.
    """
    pairs = 0
    for user in range(len(by_user.size)):
        items, values = entries_of(by_user, user)
        pivot, below, above = pivots[user], 0, 0
        for e in range(len(items)):
            source, side = sources[key_index(items[e])], 2 * values[e] - pivot
            term = (wide(source >> 2) - values[e] << _SHARED_BITS) + 1
            below += term if (side < 0) & (source & 1 != 0) else 0
            above += term if (side > 0) & (source & 2 != 0) else 0
        folded[0, user], folded[2, user] = below, above
        pairs += (below & _SHARED) + (above & _SHARED)
    return pairs


@kernel
def _gather(
    by_item: SparseRows, targets: Int32s, pivots: Int32s | None, folded: Int64s
) -> tuple[Int64s, Int64s]:
    sums, counts = np.empty(len(targets), np.int64), np.empty(len(targets), np.int64)
    for t in range(len(targets)):
        users, values = entries_of(by_item, targets[t])
        total = count = 0
        for e in range(len(users)):
            rater = folded[unsigned(_row(users[e], values[e], pivots)), key_index(users[e])]
            total += (rater & _SHARED) * values[e] + (rater >> _SHARED_BITS)
            count += rater & _SHARED
        sums[t], counts[t] = total, count
    return sums, counts


@kernel
def _scatter(
    by_user: SparseRows,
    pivots: Int32s | None,
    folded: Int64s,
    shift: int,
    terms: Int64s,
    packed: Int64s,
) -> None:
    for user in range(len(by_user.size)):
        if not _shares_any(folded, user):
            continue
        items, values = entries_of(by_user, user)
        below = _line(folded[0, user], shift)
        if pivots is None:
            add_at(packed, items, values, wide(0), len(items), *below)
        else:
            above, pivot = _line(folded[2, user], shift), pivots[user]
            for e in range(len(items)):
                side = 2 * values[e] - pivot
                factor, offset = above if side > 0 else below
                terms[e] = np.int32(factor) * values[e] + offset if side else 0
            add_at(packed, items, terms, wide(0), len(items), wide(1), wide(0))


@kernel
def _unpacked(packed: Int64s, targets: Int32s, shift: int) -> tuple[Int64s, Int64s]:
    sums, counts = np.empty(len(targets), np.int64), np.empty(len(targets), np.int64)
    for t, item in enumerate(targets):
        counts[t] = (packed[item] + (1 << (shift - 1))) >> shift
        sums[t] = packed[item] - (counts[t] << shift)
    return sums, counts


@kernel
def _without_itself(
    sums: Int64s,
    counts: Int64s,
    targets: Int32s,
    items: Int32s,
    order: Int64s,
    values: Int32s,
    raters: Int64s,
) -> tuple[Floats, Floats]:
    """The fold counts i = j like any other pair. `order` sorts the items."""
    sources, ordered = key_set(items), items[order]
    for t, item in enumerate(targets):
        if holds(sources, wide(item)):
            p = order[np.searchsorted(ordered, item)]
            sums[t] -= raters[p] * values[p]
            counts[t] -= raters[p]
    return sums.astype(np.float64), counts.astype(np.float64)


@kernel
def _line(rater: int, shift: int) -> tuple[int, int]:
    """What a rater's rating is multiplied by, and what is added to it, in a packed sum."""
    shared = rater & _SHARED
    return shared, (rater >> _SHARED_BITS) + (shared << shift)


@kernel
def _shares_any(folded: Int64s, user: int) -> bool:
    return bool(folded[0, user] | folded[-1, user])


@kernel
def _rows_to_walk(sizes: Int32s, folded: Int64s) -> int:
    total = 0
    for user in range(len(sizes)):
        total += sizes[user] * _shares_any(folded, user)
    return total


@kernel
def _count_shared(by_item: SparseRows, items: Int32s, shared: Int64s) -> None:
    for item in items:
        for e in range(by_item.start[item], by_item.start[item] + by_item.size[item]):
            shared[by_item.keys[e]] += 1


@kernel
def _list_shared(by_item: SparseRows, items: Int32s, bounds: Int64s, entries: Int32s) -> None:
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
    by_item: SparseRows,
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
