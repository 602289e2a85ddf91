"""The journal, applied to an interaction log one entry after the other.

It reads nothing but the log, so the result does not depend on how the journal is cut into batches.
The price is that it takes a pair which is older than the log for a new one, until the next refresh.
"""

from typing import NamedTuple

import numpy as np

from app.domain import journal as book
from app.domain import limits
from app.domain.arrays import Int32s, Int64s
from app.domain.journal import BULK, RATED, RECORDED, REMOVED, Journal
from app.domain.times import DAY, NO_TIME
from app.engine.compiled import kernel, wide
from app.engine.data.activity import ANY_TYPE
from app.engine.data.event_types import LOOK_STRENGTH
from app.engine.data.floods import NO_LIMIT
from app.engine.data.interaction_log import (
    ANY_ITEM,
    EARLIER,
    LAST_STEP,
    LENGTH,
    NO_ENTRY,
    NO_STEP,
    REVISION,
    STEP,
    Entries,
    last_entry,
    put,
    renews,
    strength_at,
)
from app.engine.data.interactions import GONE, LIKED, STRONGEST, Strengths, strength_between
from app.engine.data.item_statistics import (
    LIKE_GAINED,
    LIKE_LOST,
    MOVE_WIDTH,
    MOVED_AT,
    count_in,
)
from app.engine.data.running_tops import KEY
from app.engine.inner_loops import borrowing

# Ratings, as a kind of interaction beside the keys of the types.
RATINGS = limits.EVENT_TYPES
ALL_KINDS = (2 << RATINGS) - 1
# Why a replay stopped: at the end, before an entry that it cannot take, or after one.
DONE, FULL, NEW_KIND, FLOOD, AFTER_BULK = range(5)
# The notes on an entry: its rating's strength, and how many items its user had met that day.
RATING, THAT_DAY = range(2)


class Rules(NamedTuple):
    """`kinds` has a bit for each that the site has had. `floods` are sorted `user_day`s."""

    type_strengths: Strengths
    low: int
    high: int
    kinds: int
    flood_limit: int
    floods: Int64s


@kernel
def user_day(user: int, moment: int) -> int:
    return user << 32 | (moment // DAY + 1)


@kernel
def replay(
    entries: Entries,
    last: Int32s,
    state: Int64s,
    notes: Int32s,
    journal: Journal,
    rules: Rules,
    only_type: int,
) -> tuple[int, int, Int32s]:
    """Gives how many entries it took, why it stopped, and the moves of the items' records.

    The moves leave out what ratings add to the totals, which the matrix knows exactly.
    """
    links, times = entries.links, entries.times
    most = min(len(journal), len(links))
    moves, used = np.zeros((most, MOVE_WIDTH), np.int32), 0
    for at in range(len(journal)):
        action, value = journal[at, book.ACTION], journal[at, book.VALUE]
        user, item, moment = journal[at, book.USER], journal[at, book.ITEM], journal[at, book.TIME]
        if action == BULK:
            if only_type == ANY_TYPE:
                return at + 1, AFTER_BULK, moves[:used]
            continue
        if action == RATED:
            kind, given = wide(RATINGS), strength_between(value, rules.low, rules.high)
        else:
            kind, given = value, wide(rules.type_strengths[value])
        is_against = action == RECORDED and given < 0
        if action != REMOVED and not is_against:
            if not rules.kinds >> kind & 1:
                return at, NEW_KIND, moves[:used]
            if only_type not in (ANY_TYPE, kind):
                continue
        if action == RECORDED and _is_flooded(rules.floods, user, moment):
            continue
        if state[LENGTH] + 2 > len(links):
            return at, FULL, moves[:used]
        if used == most:
            return at, DONE, moves
        entry, old, old_rating, then = last_entry(last, links, user, item), GONE, GONE, NO_TIME
        if entry != NO_ENTRY:
            old, old_rating = strength_at(links, entry, state[LENGTH]), wide(notes[entry, RATING])
            then = times[max(entry, wide(links[entry, REVISION]))]
        new, rating = _settled(action, given, moment, old, old_rating, then)
        if action == REMOVED or (action == RECORDED and old != GONE):
            moment = max(moment, then) if action == RECORDED else then
        moved = new != GONE and moment != NO_TIME and renews(entries, state, entry, moment)
        if (new, rating) == (old, old_rating) and not moved:
            continue
        move, that_day = moves[used], 0
        move[KEY], move[LIKE_LOST], move[LIKE_GAINED] = item, NO_STEP, NO_STEP
        move[MOVED_AT], used = state[LAST_STEP] if new != GONE else NO_STEP, used + 1
        for strength, sign in ((new, 1), (rating, -1), (old, -1), (old_rating, 1)):
            count_in(move, strength, sign)
        if old >= LIKED:
            move[LIKE_LOST] = links[entry, STEP]
        if moved:
            before = last_entry(last, links, user, wide(ANY_ITEM))
            if before != NO_ENTRY and times[before] // DAY == moment // DAY:
                that_day = wide(notes[before, THAT_DAY])
            that_day += action == RECORDED and then // DAY != moment // DAY
        entry = put(entries, last, state, user, item, new, moment)
        if entry != NO_ENTRY:
            notes[entry, RATING] = notes[state[LENGTH] - 1, RATING] = rating
            if moved:
                notes[entry, THAT_DAY], move[MOVED_AT] = that_day, links[entry, STEP]
            if new >= LIKED:
                move[LIKE_GAINED] = links[entry, STEP]
        if action == RECORDED and that_day > (
            rules.flood_limit if only_type == ANY_TYPE else NO_LIMIT
        ):
            return at + 1, FLOOD, moves[:used]
    return len(journal), DONE, moves[:used]


@borrowing
@kernel
def _settled(
    action: int, given: int, moment: int, old: int, rating: int, then: int
) -> tuple[int, int]:
    """A pair's strength and its rating's, after one more entry. activity.py has the exact rule."""
    if action == RATED:
        return (given, given) if given != GONE or rating != GONE else (old, rating)
    if action == REMOVED:
        return rating if then <= moment else old, rating
    if given < 0:
        is_undone = moment < then and (rating != GONE or old > LOOK_STRENGTH)
        return old if is_undone else -STRONGEST, rating
    if old == -STRONGEST and (given <= LOOK_STRENGTH or moment <= then):
        return old, rating
    return rating if rating != GONE else max(old, given), rating


@borrowing
@kernel
def _is_flooded(floods: Int64s, user: int, moment: int) -> bool:
    """On that day, or on one next to it."""
    wanted, first, end = user_day(user, moment), 0, len(floods)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if floods[middle] < wanted - 1 else (first, middle)
    return moment != NO_TIME and first < len(floods) and bool(floods[first] <= wanted + 1)


@kernel
def rating_moves(items: Int32s, old: Int32s, new: Int32s, low: int, high: int) -> Int32s:
    """What changes of these ratings add to the totals."""
    moves = np.zeros((len(items), MOVE_WIDTH), np.int32)
    for at in range(len(items)):
        move = moves[at]
        move[KEY] = items[at]
        move[LIKE_LOST] = move[LIKE_GAINED] = move[MOVED_AT] = NO_STEP
        count_in(move, strength_between(wide(old[at]), low, high), -1)
        count_in(move, strength_between(wide(new[at]), low, high), 1)
    return moves


@borrowing
@kernel
def count_days(entries: Entries, length: int, notes: Int32s) -> None:
    """Note THAT_DAY for a log that has no revisions."""
    for entry in range(length):
        before = entries.links[entry, EARLIER]
        same_day = (
            before != NO_ENTRY and entries.times[before] // DAY == entries.times[entry] // DAY
        )
        notes[entry, THAT_DAY] = notes[before, THAT_DAY] if same_day else 0
        notes[entry, THAT_DAY] += notes[entry, RATING] == GONE
