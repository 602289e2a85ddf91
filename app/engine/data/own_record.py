"""What one user has done with each of their own items: how often, how lately, and of which type."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s, Singles
from app.domain.times import DAY, SECOND
from app.engine.compiled import kernel, wide
from app.engine.data.activity import settle
from app.engine.data.interactions import Strengths
from app.engine.data.user_events import TYPE_MASK
from app.engine.hashing import place_of

# Interactions further apart than this are of another session.
SESSION_GAP = 3_600 * SECOND
# A visit is one user's events with one time. These are kept with each later visit.
QUICK_FADE, SLOW_FADE, TYPE_FADE = 0.7, 0.95, 0.85
# In days: about a month of shopping.
HALF_LIFE = 30.0
# The columns of a record. Times are in seconds before the user's last event. Each tracked type then
# has two: its faded count, and QUICK_FADE for each visit since its last.
WORTH, VISITS, SESSIONS, QUICK, SLOW, BY_CLOCK, VISITS_SINCE, FIRST_VISIT, FIRST, LAST, BY_TYPE = (
    range(11)
)


class Weighing(NamedTuple):
    """By the type's key. `slots` numbers the `tracked` types, and has -1 for the others."""

    strengths: Strengths
    worths: Singles
    slots: Int32s
    tracked: int


@kernel
def own_records(
    items: Int32s,
    values: Int32s,
    times: Int64s,
    weighing: Weighing,
    rated: Int32s,
    opinions: Strengths,
    rated_at: Int64s,
) -> tuple[Int32s, Strengths, Int64s, Singles, Int32s, Int32s]:
    """What `settle` gives, with a record for each row. The events are oldest first."""
    keys, strengths, latest, table, rows = settle(
        items, values, times, weighing.strengths, rated, opinions, rated_at
    )
    records = np.zeros((len(keys), BY_TYPE + 2 * weighing.tracked), np.float32)
    # For each row: the time of the event after this one, and the types and worth of that visit.
    following, masks = np.empty(len(keys), np.int64), np.zeros(len(keys), np.int64)
    worths = np.zeros(len(keys), np.float32)
    visit, quick, slow, fade, by_clock = -1, 1.0, 1.0, 1.0, 1.0
    last = moment = times[-1] if len(times) else 0
    for at in range(len(times) - 1, -1, -1):
        kind = values[at] & TYPE_MASK
        if weighing.strengths[kind] < 0:
            continue
        if visit < 0 or times[at] != moment:
            visit, moment = visit + 1, times[at]
            if visit:
                # The floors keep denormals, which are slow, out of every later sum.
                quick, slow = max(quick * QUICK_FADE, 1e-9), max(slow * SLOW_FADE, 1e-9)
                fade = max(fade * TYPE_FADE, 1e-9)
            by_clock = np.exp2(max((moment - last) / (HALF_LIFE * DAY), -30.0))
        row = rows[place_of(table, wide(items[at]))]
        record = records[row]
        if not record[VISITS]:
            record[VISITS_SINCE], record[LAST] = visit, (last - moment) / SECOND
        if not record[VISITS] or following[row] != moment:
            record[SESSIONS] += not record[VISITS] or following[row] - moment > SESSION_GAP
            record[VISITS] += 1
            record[FIRST_VISIT], record[FIRST] = visit, (last - moment) / SECOND
            following[row], masks[row], worths[row] = moment, 0, 0
        # A visit counts once for an item, at the worth of its best event.
        more = max(weighing.worths[kind] - worths[row], np.float32(0))
        worths[row] += more
        record[WORTH] = max(record[WORTH], worths[row])
        record[QUICK] += more * quick
        record[SLOW] += more * slow
        record[BY_CLOCK] += more * by_clock
        if weighing.slots[kind] >= 0 and not masks[row] >> kind & 1:
            column = BY_TYPE + 2 * weighing.slots[kind]
            record[column] += fade
            record[column + 1] = max(record[column + 1], quick)
        masks[row] |= 1 << wide(kind)
    for item in rated:
        records[rows[place_of(table, wide(item))], WORTH] = 1
    return keys, strengths, latest, records, table, rows
