"""A profile's signals: for each, one number an item. Their sum picks the shortlist."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s
from app.engine.compiled import kernel, vectorised
from app.engine.data import item_statistics as tallies
from app.engine.data.interaction_log import Events
from app.engine.data.interactions import LIKED, Singles, interest, level, select_largest
from app.engine.data.live import Live
from app.engine.data.profile import Profile
from app.engine.scatter import add_at
from app.engine.sources import neighbours
from app.engine.sources import transitions as sequels
from app.engine.sources.neighbours import Table

# Ways to weigh a profile's ratings. The last three fade with each newer rating of the user's.
INTEREST, LIKES, SITTING, RECENT, LAST = range(5)
WEIGHINGS = 5
FADES = (0.93, 0.75, 0.35)
# A rating that has faded to this share of the newest one is not followed.
NEGLIGIBLE = 0.03
# A long profile follows only its ratings' strongest links. It cost 0.2% of validation nDCG.
LINK_BUDGET = 12_000
FEWEST_LINKS = 24
NOT_A_TABLE = -1


class Signal(NamedTuple):
    """`share` is its weight in the sum that picks the shortlist."""

    name: str
    share: float
    table: int = NOT_A_TABLE
    weighing: int = INTEREST


# The shares are round values, within 2% of the best tried on validation splits.
SIGNALS = (
    Signal("popular", 0.15),
    Signal("taste", 0.7, neighbours.CO_RATED, INTEREST),
    Signal("liked taste", 1.0, neighbours.CO_LIKED, LIKES),
    Signal("long tail", 0.5, neighbours.WALK, INTEREST),
    Signal("current taste", 0.5, neighbours.CO_RATED, RECENT),
    Signal("this sitting", 0.7, neighbours.NEAR, SITTING),
    Signal("nearby", 0.7, neighbours.NEAR, RECENT),
    Signal("next", 0.7, neighbours.NEXT, LAST),
    Signal("people alike", 0.7),
    Signal("people lately", 0.4),
    Signal("fast trend", 0.3),
    Signal("trend", 0.7),
    Signal("slow trend", 0.3),
)
# Where the signals that come from no table are: one, two and three of them.
POPULAR = 0
TRENDS = len(SIGNALS) - len(tallies.HALF_LIVES)
ECHOES = TRENDS - 2
# The signals from here on need times.
TIMED = 4
SHARES = np.array([signal.share for signal in SIGNALS], np.float32)
SOURCES = np.array([(signal.table, signal.weighing) for signal in SIGNALS])
# Keeps the sum positive for every rated item, whatever its negative links.
_FLOOR = 4.0
_NO_ORDER = np.zeros(0, np.int64)


class Reading(NamedTuple):
    """`values` has a row for each signal, and `units` scales a row's best unrated item to 1.

    `order` lists the profile's entries, oldest first, and `weights` has a row for each weighing.
    """

    values: Singles
    units: Singles
    order: Int64s
    weights: Singles


def read(table: Table, live: Live, profile: Profile, *, timed: bool) -> Reading:
    items, values, times = profile[:3]
    order = times.argsort(kind="stable") if timed else _NO_ORDER
    weights = _weigh(values, times, order, live.scale.low, live.scale.high)
    rows = np.zeros((len(SIGNALS) if timed else TIMED, live.tallies.shape[1]), np.float32)
    if timed:
        listen(live, profile, weights, order[-sequels.ECHO_ITEMS :], rows[ECHOES:TRENDS])
    return Reading(
        rows, _spread(table, live.tallies, items, weights, SOURCES, rows), order, weights
    )


def listen(live: Live, profile: Profile, weights: Singles, entries: Int64s, rows: Singles) -> None:
    """Add the journal's echo of these entries of the profile to two rows."""
    journal, low, high = live.journal, live.scale.low, live.scale.high
    items, times = profile.items, profile.times
    _listen(journal.events, journal.length, low, high, items, times, weights, entries, rows)


@kernel
def _weigh(values: Int32s, times: Int64s, order: Int64s, low: int, high: int) -> Singles:
    weights = np.zeros((WEIGHINGS, len(values)), np.float32)
    for entry in range(len(values)):
        place = level(values[entry], low, high)
        weights[INTEREST, entry], weights[LIKES, entry] = interest(place), place >= LIKED
    for kind in range(len(FADES)):
        end, remaining, newest = len(order), 1.0, 0.0
        while end > 0:
            # Ratings with one time have no order, so they share their places' weights equally.
            first, total = end, 0.0
            while first > 0 and times[order[first - 1]] == times[order[end - 1]]:
                first, total, remaining = first - 1, total + remaining, remaining * FADES[kind]
                remaining *= remaining > 1e-12
            weight = total / (end - first)
            newest = max(newest, weight)
            if weight < NEGLIGIBLE * newest:
                break
            for at in range(first, end):
                weights[SITTING + kind, order[at]] = weight * weights[INTEREST, order[at]]
            end = first
    return weights


@kernel
def _listen(
    events: Events,
    length: int,
    low: int,
    high: int,
    items: Int32s,
    times: Int64s,
    weights: Singles,
    entries: Int64s,
    rows: Singles,
) -> None:
    own = np.zeros(rows.shape[1], np.float32)
    for entry in range(len(items)):
        own[items[entry]] = weights[SITTING, entry]
    for entry in entries:
        weight = float(weights[RECENT, entry])
        item, moment = items[entry], times[entry]
        sequels.echo(events, length, low, high, item, moment, weight, own, rows[0], rows[1])


@kernel
def links_to_follow(weights: Singles) -> int:
    """How many of each rating's links a signal follows, given its weighing of the profile."""
    ratings = 0
    for entry in range(len(weights)):
        ratings += weights[entry] != 0
    return max(LINK_BUDGET // max(ratings, 1), FEWEST_LINKS)


@vectorised
@kernel
def _spread(
    table: Table, live: Singles, items: Int32s, weights: Singles, sources: Int64s, rows: Singles
) -> Singles:
    """Fill the rows that come from tables and tallies, and return every row's unit."""
    starts, others, strengths = table
    units, own = np.zeros(len(rows), np.float32), np.empty(len(items), np.float32)
    for signal in range(len(rows)):
        row, source, weighing = rows[signal], sources[signal, 0], sources[signal, 1]
        if source != NOT_A_TABLE:
            most = links_to_follow(weights[weighing])
            for entry in range(len(items)):
                item, weight = items[entry], weights[weighing, entry]
                if weight != 0 and item + 1 < starts.shape[1]:
                    first = starts[source, item]
                    end = min(starts[source, item + 1], first + most)
                    add_at(row, others, strengths, first, end, weight, np.float32(0))
        elif signal == POPULAR:
            for item in range(len(row)):
                row[item] = live[tallies.LIKES, item] + np.float32(0.1) * live[tallies.LEVELS, item]
        elif signal >= TRENDS:
            for item in range(len(row)):
                row[item] = live[tallies.TREND + signal - TRENDS, item]
        for entry in range(len(items)):
            own[entry], row[items[entry]] = row[items[entry]], 0
        # Positive floats order as their bits do, and only an integer maximum is vectorised.
        bits, peak = row.view(np.int32), np.int32(0)
        for item in range(len(bits)):
            peak = max(peak, bits[item])
        units.view(np.int32)[signal] = peak
        units[signal] = 1 / units[signal] if units[signal] > 1e-12 else 0
        for entry in range(len(items)):
            row[items[entry]] = own[entry]
    return units


@vectorised
@kernel
def shortlist(
    rows: Singles, units: Singles, shares: Singles, live: Singles, allowed: Bools, size: int
) -> tuple[Singles, Int32s]:
    """Each item's sum of signals, above zero where it may be listed, and the best `size` items."""
    sums = np.zeros(len(allowed), np.float32)
    for signal in range(len(rows)):
        row, weight = rows[signal], units[signal] * shares[signal]
        for item in range(len(sums)):
            sums[item] += weight * row[item]
    counts = live[tallies.COUNT]
    for item in range(len(sums)):
        lifted = max(sums[item] + np.float32(_FLOOR), np.float32(1))
        sums[item] = lifted if allowed[item] & (counts[item] > 0) else np.float32(0)
    chosen = np.empty(size, np.int32)
    return sums, chosen[: select_largest(sums, chosen)]


@kernel
def gather(rows: Singles, units: Singles, items: Int32s) -> Singles:
    """The scaled signals of these items, with zeros for the signals that are off."""
    scaled = np.zeros((len(SHARES), len(items)), np.float32)
    for signal in range(len(rows)):
        for at in range(len(items)):
            scaled[signal, at] = rows[signal, items[at]] * units[signal]
    return scaled
