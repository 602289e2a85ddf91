"""The candidates and each feature against a plain twin."""

import numpy as np
import pytest

from app.domain.times import SECOND
from app.engine.data import history as weighings
from app.engine.data.shape import Shape
from app.engine.ranking.candidates import candidates, most_candidates
from app.engine.ranking.features import describe, layout, signals
from app.engine.ranking.ranker import logits
from app.engine.rating.embeddings import unit_rows
from tests.engine.sites import Site, noise

ROWS = noise(6_000, users=150, items=400)


def log1p(values):
    root = (1 + values) ** (1 / 8)
    return 4 * (root - 1 / root)


@pytest.fixture(scope="module")
def page():
    site = Site.of(ROWS, tune=False)
    page = site.page(site.ratings.profile(7))
    page.start_again()
    return page


@pytest.fixture(scope="module")
def scored(page):
    return candidates(page.request, page.filter)


@pytest.fixture(scope="module")
def named(page, scored):
    names, (features, context) = layout(Shape(True)), describe(page.request, scored)
    return dict(zip([*names.features, *names.context], [*features, *context], strict=True))


def test_candidates_hold_the_top_ten_of_every_signal_scaled_by_its_peak(page, scored):
    request, everything = page.request, page.filter.keep(np.arange(400, dtype=np.int32))
    scores = np.empty((len(request.lineup.signals), 400), np.float32)
    for name, source, rows in request.lineup.sources:
        reading = source.read(
            request.fitted.tables[name], request.live, request.history, 1, request.texts
        )
        reading.score(np.arange(400, dtype=np.int32), scores[rows])
    peaks = np.delete(scores, request.profile.items, axis=1).max(axis=1)
    assert len(set(scored.items)) == most_candidates(request.lineup)
    np.testing.assert_allclose(scored.scores, scores[:, scored.items] / peaks[:, None], rtol=1e-5)
    np.testing.assert_allclose(scored.sums, request.lineup.shares @ scored.scores, atol=1e-5)
    for row in scores:
        assert np.sort(row[scored.items])[-10:].tolist() == np.sort(row[everything])[-10:].tolist()


def test_signals_enter_by_their_logarithms(page, scored, named):
    for name, row, peak in zip(
        page.request.lineup.signals, scored.scores, scored.peaks, strict=True
    ):
        assert named[name] == pytest.approx(np.sign(row) * log1p(abs(row) / signals.KNEE), abs=1e-4)
        assert named[f"peak of {name}"] == pytest.approx(np.log(1e-3 + peak), abs=1e-5)


def test_an_items_record_is_counted_from_its_ratings(page, scored, named):
    history, counts = page.request.history, np.bincount(ROWS.items)
    strengths = (ROWS.values - 3_000) / 2_000
    means = np.bincount(ROWS.items, strengths - strengths.mean()) / (counts + 8)
    for name, usual, values in (
        ("audience", "audience", log1p(counts)),
        ("mean strength", "strength", means),
    ):
        own = np.average(values[history.items], weights=history.weights[weighings.RECENT])
        assert named[name] == pytest.approx(values[scored.items], abs=1e-4)
        assert named[f"usual {usual}"] == pytest.approx(own, abs=1e-4)
        assert named[f"{usual} apart"] == pytest.approx(abs(values[scored.items] - own), abs=1e-4)
    shares = (np.bincount(ROWS.items, strengths >= 0.5) + 1) / (counts + 2)
    assert named["share of likes"] == pytest.approx(shares[scored.items])
    firsts = np.array([ROWS.times[ROWS.items == item].min() for item in scored.items])
    ages = len(ROWS) - 1 - np.searchsorted(np.sort(ROWS.times), firsts)
    assert named["age"] == pytest.approx(log1p(ages), abs=1e-3)


def test_likeness_is_the_cosine_of_the_embeddings(page, scored, named):
    factors, history = page.request.fitted.factors, page.request.history
    embeddings = factors.embeddings[factors.slots]
    expected = unit_rows(history.weights @ embeddings[history.items]) @ unit_rows(embeddings).T
    found = [row for name, row in named.items() if name.startswith("likeness")]
    np.testing.assert_allclose(found, expected[:, scored.items], atol=1e-5)


def test_activity_describes_the_users_history(page, named):
    profile, times = page.request.profile, np.sort(page.profile.times) / SECOND
    liked, recent = profile.values >= 4_000, page.request.history.weights[weighings.RECENT]
    expected = {
        "size": np.log1p(len(times)),
        "liked share": (liked.sum() + 1) / (len(times) + 2),
        "liked lately": np.average(liked, weights=recent),
        "absence": np.log1p(ROWS.times.max() / SECOND - times[-1]),
        "pace": np.log1p(times[-1] - times[-4]),
        "session's length": np.log((times > times[-1] - 3_600).sum()),
        "last set's size": 0,
    }
    assert {name: named[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_scores_are_the_softmax_of_the_rankers(taste_site):
    page = taste_site.page(taste_site.ratings.profile(7), 128)
    scores = page.scores
    page.start_again()
    features = describe(page.request, candidates(page.request, page.filter))
    odds = np.exp(logits(taste_site.fitted.ranker, *features).astype(float))
    assert scores == pytest.approx(sorted(odds / odds.sum(), reverse=True), rel=1e-4, abs=1e-9)
