"""From ratings and events to interactions, and the live signals that follow them."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from app.domain.events import EventRows
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.times import DAY, SECOND
from app.engine.data import own_record
from app.engine.data.activity import Activity
from app.engine.data.floods import NO_LIMIT, flooded
from app.engine.data.timeline import MOST_RELOADS, Timeline
from tests.engine.sites import HATE, LOVE, SCALE, TYPES, Site, guest, log, noise

STRENGTHS = {"view": 62, "cart": 75, "ping": 75, "purchase": 100}


def random_events(count, seed, users=12, items=15):
    random = np.random.default_rng(seed)
    columns = (random.integers(size, size=count) for size in (users, items, len(TYPES)))
    return EventRows.of(*columns, random.integers(1, 40, count) * DAY // 4)


def interactions(model):
    rows = Activity.of(model.ratings, model.events, SCALE, NO_LIMIT).interactions()
    return {(u, i): (strength, time) for u, i, strength, time in zip(*rows, strict=True)}


def plain_interactions(ratings, events):
    stories = defaultdict(list)
    for user, item, kind, time, _ in zip(*events.columns, strict=True):
        stories[user, item].append((time, TYPES[kind], STRENGTHS.get(TYPES[kind])))
    for user, item, value, time in ratings.table():
        stories[user, item].append((time, "rating", (value - 3_000) // 20))
    found = {}
    for pair, story in stories.items():
        returned = max((time for time, kind, _ in story if kind == "return"), default=None)
        kept = [entry for entry in story if entry[1] != "return"]
        if returned and all(time <= returned or kind == "view" for time, kind, _ in kept):
            found[pair] = -100, max(time for time, *_ in story)
        else:
            rated = [strength for _, kind, strength in kept if kind == "rating"]
            found[pair] = max(rated or [entry[2] for entry in kept]), max(kept)[0]
    return found


@pytest.mark.parametrize("seed", range(3))
def test_interactions_equal_their_plain_definition(seed):
    ratings, events = noise(60, 12, 15, seed), random_events(400, seed)
    found = interactions(Site.loaded(ratings, events=events).model)
    assert found == plain_interactions(ratings, events)


def likes(signals):
    lives = {None: signals.overall, **signals.by_type}
    found = {kind: live.statistics.totals() for kind, live in lives.items()}
    return {
        kind: {item: sums[2] for item, sums, _ in zip(*one, strict=True) if sums[2]}
        for kind, one in found.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_live_signals_count_as_a_fresh_start_does_after_any_changes_in_order(seed):
    random, events = np.random.default_rng(seed), random_events(240, seed)
    events = replace(events, times=np.arange(2, 242) * DAY // 8)
    site = Site.loaded(NO_ROWS, events=log((11, 14, "view", 1), (11, 14, "cart", 1)))
    for step in range(60):
        site = site.after_events(events[4 * step : 4 * step + 4])
        user, item = int(random.integers(12)), int(random.integers(15))
        if step % 5 == 4:
            now = events.times[4 * step + 3] + 1
            site = site.after((user, item, random.choice([LOVE, HATE]), now))
        if step % 7 == 6:
            site = site.forgetting(user, None if step % 2 else item)
    fresh = site.model.restarted().signals
    assert len(fresh.by_type) == 4
    assert likes(site.model.signals) == likes(fresh)


def test_a_flood_is_a_day_with_too_many_items_and_the_days_beside_it():
    random = np.random.default_rng(0)
    days = random.choice([3, 4, 5, 6, 9], 120, p=[0.05, 0.6, 0.05, 0.15, 0.15])
    items = random.integers(50, size=120).astype(np.int32)
    sizes = Counter(day for day, _ in set(zip(days, items, strict=True)))
    expected = [max(sizes[day - 1], sizes[day], sizes[day + 1]) > 25 for day in days]
    assert 0 < sum(expected) < 120
    assert flooded(items, days * DAY + 5, 25).tolist() == expected
    assert not flooded(items, np.full(120, -1), 25).any()


def test_a_refresh_sees_no_stuck_page_and_baskets_by_order_or_by_visit():
    reloads = [(0, 1, "view", at) for at in range(MOST_RELOADS + 1)]
    orders = [(1, 2, "purchase", 200, 7), (1, 3, "purchase", 200, 7), (1, 4, "purchase", 200, 8)]
    events = log(*reloads, *orders, (0, 2, "view", 250), (0, 5, "view", 300), (0, 6, "view", 9_000))
    timeline = Timeline.of(Site.loaded(NO_ROWS, events=events).model.events, NO_LIMIT)
    assert timeline.items.tolist() == [2, 3, 4, 2, 5, 6]
    assert np.transpose(timeline.baskets(by_order=True)).tolist() == [[0, 2], [0, 3], [1, 4]]
    visits = timeline.take(timeline.users == 0).baskets(by_order=False)
    assert np.transpose(visits).tolist() == [[0, 2], [0, 5], [1, 6]]


def test_an_own_record_counts_each_visit_once_at_its_best_event():
    day = DAY // SECOND
    events = log(
        (0, 1, "view", 0),
        (0, 1, "purchase", 0),
        (0, 2, "view", 30 * day),
        (0, 1, "view", 30 * day + 60),
        (0, 1, "cart", 30 * day + 120),
    )
    history = Site.loaded(NO_ROWS, events=events).request(guest({}), 0).history
    record = history.records[history.items.tolist().index(1)]
    quick, slow = own_record.QUICK_FADE, own_record.SLOW_FADE
    expected = {
        own_record.WORTH: 1,
        own_record.VISITS: 3,
        own_record.SESSIONS: 2,
        own_record.QUICK: 0.5 + 0.25 * quick + quick**3,
        own_record.SLOW: 0.5 + 0.25 * slow + slow**3,
        own_record.BY_CLOCK: 0.5 + 0.25 + 0.5,
        own_record.FIRST_VISIT: 3,
        own_record.FIRST: 30 * day + 120,
    }
    assert {at: record[at] for at in expected} == pytest.approx(expected, rel=1e-3)


def test_a_rating_stands_beside_events_for_its_item():
    ratings = RatingRows.from_table([(0, 1, HATE, SECOND)])
    site = Site.loaded(ratings, events=log((0, 1, "purchase", 5)))
    assert interactions(site.model) == {(0, 1): (-100, 5 * SECOND)}
    assert site.ratings.profile(0).values.tolist() == [HATE]
