"""Building every source's table, the embeddings and the factors."""

import numpy as np

from app.domain.arrays import Int32s, Singles
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.engine.data.activity import Activity
from app.engine.data.interactions import (
    NO_INTERACTIONS,
    Adjacency,
    InteractionRows,
    Interactions,
    newest,
)
from app.engine.data.own_record import SESSION_GAP
from app.engine.data.ratings import Ratings
from app.engine.data.shape import Shape
from app.engine.data.sparse_rows import SparseRows
from app.engine.data.timeline import Timeline
from app.engine.fitted import EventTables, Fitted
from app.engine.grouping import grouped
from app.engine.ranking import next_item
from app.engine.rating import embeddings, factor_fitting
from app.engine.rating.factorisation import ItemMeans
from app.engine.selection import most_rated
from app.engine.sources import SOURCES, baskets
from app.engine.sources.neighbours import NO_NEIGHBOURS, Neighbours

# The tables of what comes next, and of baskets, rest on this many of the newest ratings and events.
# A refresh with events holds more beside them, and takes about 200 MB for each million.
HISTORY, EVENT_HISTORY = 2_000_000, 1_000_000
# An item's repeat rate starts from the site's, with the weight of this many people.
REPEAT_DAMPING = 10


def build_tables(
    by_user: SparseRows,
    by_item: SparseRows,
    history: RatingRows,
    means: ItemMeans,
    scale_in_use: Scale,
    *,
    timed: bool,
) -> Fitted:
    """From ratings alone, with no ranker yet."""
    sides = Adjacency.of(by_user, scale_in_use), Adjacency.of(by_item, scale_in_use)
    interactions = Interactions(*sides, InteractionRows.of(history, scale_in_use))
    tables, sequences = _of_sources(interactions, Shape(timed))
    del sides, interactions
    factors, scale = factor_fitting.build(by_user, by_item, means), Scale(means.low, means.high)
    return Fitted(tables, factors, sequences, timed=timed, scale=scale)


def build_event_tables(
    ratings: Ratings, timeline: Timeline, reading: Activity, scale: Scale, *, timed: bool
) -> Fitted:
    """From ratings and events, which are read as `reading` would read its own."""
    (n_users, n_items), strengths = ratings.shape, reading.type_strengths
    sides = _both_sides(
        reading._replace(ratings=ratings.by_user, events=timeline.by_user(n_users)), n_items
    )
    recent, history = timeline.take(slice(-EVENT_HISTORY, None)), NO_INTERACTIONS
    if timed:
        rated = InteractionRows.of(newest(ratings, HISTORY), Scale(reading.low, reading.high))
        history = rated.followed_by(recent.rows(strengths)).newest(HISTORY)
    recent = recent.take(strengths[recent.types] >= 0)
    in_orders = np.bincount(recent.types[recent.orders > 0], minlength=1)
    lines = recent.baskets(by_order=bool(in_orders.any()))
    tables, sequences = _of_sources(Interactions(*sides, history, lines), Shape(timed, events=True))
    event_tables = EventTables(
        *_embeddings(sides[0], sides[1].size),
        np.array([in_orders.argmax() if in_orders.any() else -1], np.int32),
        _repeat_rates(recent, n_items),
        baskets.usual_chances(lines, n_items),
    )
    factors = factor_fitting.build(ratings.by_user, ratings.by_item, ItemMeans.of(ratings, scale))
    return Fitted(tables, factors, sequences, event_tables, timed=timed, scale=scale)


def _both_sides(reading: Activity, n_items: int) -> tuple[Adjacency, Adjacency]:
    """By user and by item, at five bytes an interaction each."""
    users, items, strengths = reading.interactions()[:3]
    sizes = np.bincount(users, minlength=len(reading.events.size)).astype(np.int32)
    by_user = Adjacency(np.cumsum(sizes, dtype=np.int64) - sizes, sizes, items, strengths)
    order, starts = grouped(items, n_items)
    sizes = np.diff(starts).astype(np.int32)
    return by_user, Adjacency(starts[:-1], sizes, users[order], strengths[order])


def _of_sources(
    interactions: Interactions, shape: Shape
) -> tuple[dict[str, Neighbours], next_item.NextItem]:
    tables = {
        name: source.fit(interactions) if source.signals(shape) else NO_NEIGHBOURS
        for name, source in SOURCES.items()
    }
    return tables, next_item.build(interactions.newest, len(interactions.by_item.size))


def _embeddings(by_user: Adjacency, counts: Int32s) -> tuple[Int32s, Singles]:
    core = most_rated(counts, factor_fitting.MOST_ITEMS, factor_fitting.FEWEST_RATERS)
    owners, slots = factor_fitting.rows_for(core, len(counts))
    users = most_rated(by_user.size, factor_fitting.MOST_USERS, 2)
    lists = SparseRows(by_user.start, by_user.size, by_user.keys, NO_ROWS.values, NO_ROWS.times)
    return slots, embeddings.build(lists, users, slots, np.append(0, counts[owners[1:]]))[0]


def _repeat_rates(rows: Timeline, n_items: int) -> Singles:
    """For each item, the share of its people who had it in another session too."""
    pairs = rows.pairs()
    order = pairs.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    lasts = np.append(firsts[1:], len(order))[: len(firsts)] - 1
    came_back = rows.times[order[lasts]] - rows.times[order[firsts]] > SESSION_GAP
    items, usual = rows.items[order[firsts]], came_back.sum() / max(len(firsts), 1)
    returns = np.bincount(items, came_back, n_items) + REPEAT_DAMPING * usual
    return np.asarray(
        returns / (np.bincount(items, minlength=n_items) + REPEAT_DAMPING), np.float32
    )
