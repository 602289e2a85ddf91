"""Each source against a plain twin."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from app.domain.rows import RatingRows
from app.domain.times import SECOND
from app.engine.data import history as weighings
from app.engine.data.history import History
from app.engine.data.interactions import LIKED, Adjacency, InteractionRows, Interactions, newest
from app.engine.data.ratings import Ratings
from app.engine.sources import ease, item_to_item, neighbours, rp3beta, session_knn, transitions
from app.engine.sources.neighbours import NO_NEIGHBOURS, Links, Neighbours
from app.engine.text.index import NO_TEXTS
from tests.engine.sites import HATE, LOVE, SCALE, Site, guest, noise

ROWS = noise(700, users=40, items=30)
SITE = Site.loaded(ROWS)
RATINGS = SITE.ratings
NEWEST = newest(RATINGS, 1_000)
INTERACTIONS = Interactions(
    Adjacency.of(RATINGS.by_user, SCALE),
    Adjacency.of(RATINGS.by_item, SCALE),
    InteractionRows.of(NEWEST, SCALE),
)
STRENGTHS = np.full((40, 30), -1_000.0)
STRENGTHS[ROWS.users, ROWS.items] = (ROWS.values - 3_000) / 20
INTEREST = np.clip(1 + STRENGTHS / 80, 0, 1)
COUNTS = RATINGS.by_item.size


def assert_table(table, expected):
    found = np.zeros_like(expected)
    for item, row in enumerate(found):
        others, weights = table.of_item(item)
        row[others] = weights
        assert (np.diff(np.abs(weights)) <= 0).all()
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


def scores_of(reading, signals, n_items):
    scores = np.empty((signals, n_items), np.float32)
    reading.score(np.arange(n_items, dtype=np.int32), scores)
    return scores


def closeness(gap, backwards):
    far = abs(gap) >= transitions.SESSION_GAP
    return (backwards if gap < 0 else 1) * (transitions.OTHER_SESSION if far else 1)


def sessions():
    by_user = defaultdict(list)
    for user, item, _, time in zip(*NEWEST.columns, strict=True):
        by_user[user].append((item, time))
    return by_user


def test_blocked_inverse_equals_lapacks():
    sample = np.random.default_rng(0).normal(size=(400, 301))
    matrix = sample.T @ sample + 50 * np.eye(301)
    inverse = matrix.astype(np.float32)
    ease.invert(inverse)
    np.testing.assert_allclose(inverse, np.linalg.inv(matrix), atol=1e-7)


@pytest.mark.parametrize(
    ("source", "weakest"), [(ease.ON_EVERYTHING, -100), (ease.ON_LIKES, LIKED)]
)
@pytest.mark.parametrize("at_once", [50, 10_000], ids=["users in blocks", "all users at once"])
def test_ease_table_equals_the_formula(source, weakest, at_once, monkeypatch):
    monkeypatch.setattr(ease, "_AT_ONCE", at_once)
    rated = (weakest <= STRENGTHS).astype(float)
    sizes = rated.sum(axis=1)
    weights = np.maximum(sizes, 1) ** -ease.USER_DISCOUNT
    gram = rated.T * (weights * sizes.sum() / (weights @ sizes)) @ rated
    inverse = np.linalg.inv(gram + np.diag(gram.diagonal() * ease.PENALTY_PER_RATER + ease.PENALTY))
    assert_table(source.fit(replace(INTERACTIONS)), -inverse / inverse.diagonal())


@pytest.mark.parametrize("others", [0, 1], ids=["only likes", "one dislike"])
def test_ease_is_built_once_where_every_interaction_is_a_like(others):
    values = np.where(np.arange(len(ROWS)) < others, HATE, LOVE).astype(np.int32)
    ratings = Ratings.build(replace(ROWS, values=values))
    sides = Adjacency.of(ratings.by_user, SCALE), Adjacency.of(ratings.by_item, SCALE)
    interactions = Interactions(*sides, INTERACTIONS.newest)
    everything, likes = ease.ON_EVERYTHING.build(interactions), ease.ON_LIKES.build(interactions)
    assert (everything is likes) == (not others)


@pytest.mark.parametrize("n_items", [30, 1_000], ids=["walks outnumber the items", "few walks"])
def test_rp3beta_table_equals_the_formula(n_items):
    by_item = Adjacency.of(Ratings.build(ROWS, 0, n_items).by_item, SCALE)
    discounts = COUNTS**-rp3beta.POPULARITY_DISCOUNT
    expected = INTEREST.T / RATINGS.by_user.size @ INTEREST * np.outer(discounts, discounts)
    assert_table(rp3beta.SOURCE.fit(replace(INTERACTIONS, by_item=by_item)), expected)


@pytest.mark.parametrize("source", [rp3beta.SOURCE, transitions.NEAR], ids=["rp3beta", "near"])
def test_a_table_past_its_budget_keeps_the_strongest_links_and_favours_known_items(
    source, monkeypatch
):
    whole = source.fit(INTERACTIONS)
    monkeypatch.setattr(neighbours, "MOST_LINKS", 200)
    table = source.fit(INTERACTIONS)
    sizes = np.diff(table.starts)
    assert 150 < sizes.sum() <= 200 < whole.starts[-1]
    assert 0 < sizes[COUNTS.argmin()] < sizes[COUNTS.argmax()]
    for item, size in enumerate(sizes):
        assert table.of_item(item)[1].tolist() == whole.of_item(item)[1][:size].tolist()


def test_a_prompt_repeat_adds_no_transition():
    rows = INTERACTIONS.newest
    again = rows.take(slice(-100, None))
    repeated = replace(INTERACTIONS, newest=rows.followed_by(again))
    found, expected = transitions.NEAR.fit(repeated), transitions.NEAR.fit(INTERACTIONS)
    assert all(map(np.array_equal, found, expected, strict=True))


def test_transition_table_equals_a_count_over_each_history():
    (steps, decay, backwards), expected = transitions.NEXT_REACH, np.zeros((30, 30))
    for user, session in sessions().items():
        for at, (item, time) in enumerate(session):
            for to, (other, then) in enumerate(session):
                if 0 < abs(to - at) <= steps:
                    weight = decay ** (abs(to - at) - 1) * closeness(then - time, backwards)
                    expected[item, other] += weight * INTEREST[user, item] * INTEREST[user, other]
    discounts = COUNTS**-transitions.POPULARITY_DISCOUNT
    assert_table(transitions.NEXT.fit(INTERACTIONS), expected * np.outer(discounts, discounts))


@pytest.mark.parametrize("n_items", [300, 3 * item_to_item.DIRECT_SLOTS], ids=["direct", "hashed"])
def test_votes_are_the_weighted_history_times_the_table(n_items):
    random, links = np.random.default_rng(0), 50
    targets = (np.arange(n_items)[:, None] + random.choice(n_items, links, replace=False)) % n_items
    strengths = random.normal(size=targets.shape).astype(np.float32)
    starts = np.arange(n_items + 1) * links
    table = Neighbours.of(Links(starts, targets.ravel().astype(np.uint32), strengths.ravel()))
    own = [*random.choice(n_items, 20, replace=False), n_items + 1]
    history = History.of(guest(dict.fromkeys(own, LOVE)), SCALE, timed=True)
    found = scores_of(
        ease.ON_EVERYTHING.read(table, SITE.model.live, history, 5, NO_TEXTS.index), 2, n_items + 2
    )
    for row, weighing in zip(found, (weighings.EVERYTHING, weighings.RECENT), strict=True):
        votes = history.weights[weighing, :-1, None] * strengths[own[:-1]]
        expected = np.bincount(targets[own[:-1]].ravel(), votes.ravel(), n_items + 2)
        np.testing.assert_allclose(row, expected, atol=1e-5)


def test_session_knn_equals_a_walk_over_the_neighbours_sessions():
    knn, by_user = session_knn, sessions()
    history = History.of(guest({3: LOVE, 9: LOVE, 4: HATE, 7: LOVE}), SCALE, timed=True)
    own, expected = np.zeros(30), np.zeros((2, 30))
    own[history.items] = history.weights[weighings.SESSION]
    for item, weight in zip(history.items, history.weights[weighings.RECENT], strict=True):
        for place, user in enumerate(NEWEST.users[NEWEST.items == item][::-1][: knn.NEIGHBOURS]):
            session, votes, overlap = by_user[user], np.zeros(30), 0
            at = [other for other, _ in session].index(item)
            for to, (other, then) in enumerate(session):
                if 0 < abs(to - at) <= knn.STEPS:
                    near = closeness(then - session[at][1], knn.BACKWARDS)
                    votes[other] = knn.STEP_DECAY ** (abs(to - at) - 1) * near
                    overlap += own[other]
            votes *= weight * INTEREST[user] * INTEREST[user, item]
            expected += np.outer([(0.1 + overlap) ** 3, knn.NEIGHBOUR_DECAY**place], votes)
    found = scores_of(
        knn.SOURCE.read(NO_NEIGHBOURS, SITE.model.live, history, 5, NO_TEXTS.index), 2, 30
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_session_knn_leaves_out_the_user_but_not_others_of_the_same_day():
    table = [(user, item, LOVE, SECOND) for user, item in ((0, 0), (0, 1), (1, 0), (1, 2))]
    site = Site.loaded(RatingRows.from_table(table))
    history = site.request(site.ratings.profile(0)).history
    reading = session_knn.SOURCE.read(NO_NEIGHBOURS, site.model.live, history, 5, NO_TEXTS.index)
    assert np.flatnonzero(scores_of(reading, 2, 3)[0]).tolist() == [2]
