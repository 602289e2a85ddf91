import io
import sys
from dataclasses import replace

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from app.domain.rows import RatingRows
from app.domain.times import DAY, NO_TIME, SECOND
from app.engine.data.interactions import newest
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import refresh
from app.engine.pipeline import entries
from app.engine.ranking import contest
from app.engine.ranking.validation import ValidationSplit
from app.service.compiling import compile_everything
from tests.engine.sites import (
    LOVE,
    SCALE,
    Site,
    by_day,
    guest,
    id_of,
    news,
    noise,
    serials,
    tastes,
    with_all,
)


def split_of(rows):
    ratings = Ratings.build(rows)
    return ValidationSplit.choose(ratings, SCALE, newest(ratings, len(rows)))


def backwards(ranker):
    return ranker._replace(linear=-ranker.linear, output=-ranker.output)


def through_a_file(fitted):
    file = io.BytesIO()
    np.savez(file, **fitted.arrays())
    file.seek(0)
    return Fitted.from_arrays(dict(np.load(file, allow_pickle=False)))


def test_fit_is_deterministic(taste_site):
    np.testing.assert_equal(Site.of(tastes()).fitted.arrays(), taste_site.fitted.arrays())


def test_snapshot_gives_the_same_answers(serial_site):
    ratings, fitted = serial_site.ratings, serial_site.fitted
    restored = Site.loaded(ratings.rows(), through_a_file(fitted))
    assert restored.fitted.quality == fitted.quality
    np.testing.assert_equal(restored.rank(ratings.profile(3)), serial_site.rank(ratings.profile(3)))
    assert through_a_file(Fitted.empty()).quality is None


def test_quality_sets_auto_beside_popular(serial_site, taste_site):
    replayed, hidden = serial_site.fitted.quality, taste_site.fitted.quality
    assert (replayed.measure, hidden.measure) == ("hit rate at 10", "nDCG at 10")
    assert replayed.auto > 0.95
    assert replayed.popular < 0.15
    assert hidden.auto > 3 * hidden.popular > 0
    for quality in (replayed, hidden):
        assert quality.auto >= quality.best_source.score > 3 * quality.popular


def test_quality_is_chance_where_there_is_nothing_to_learn():
    rows = with_all(noise(12_000, users=600, items=300), values=LOVE)
    assert Site.of(rows).fitted.quality.auto < 2 * 10 / 280


def test_previous_ranker_stays_when_the_new_one_scores_worse(serial_site, monkeypatch):
    previous = serial_site.fitted
    monkeypatch.setattr(contest, "train", lambda *_: backwards(previous.ranker))
    assert serial_site.refreshed().fitted.ranker is previous.ranker


def test_the_best_source_serves_alone_when_no_ranker_beats_it(serial_site, monkeypatch):
    bad = backwards(serial_site.fitted.ranker)
    monkeypatch.setattr(contest, "train", lambda *_: bad)
    monkeypatch.setattr(contest, "default_ranker", lambda _: bad)
    site = Site.of(serials())
    assert site.fitted.quality.auto == site.fitted.quality.best_source.score > 0.95
    assert 12 in site.top(guest({10: LOVE, 11: LOVE}), 3)


@pytest.mark.parametrize("stamped", [lambda rows: rows, by_day], ids=["times", "dates"])
def test_a_news_site_offers_regulars_and_newcomers_the_articles_of_the_day(stamped):
    rows, today = stamped(news(days=61)), set(range(480, 488))
    site = Site.of(rows[rows.times < 60 * DAY])
    site = site.after(*np.column_stack(rows[rows.times >= 60 * DAY].columns))
    assert site.fitted.quality.best_source.name.startswith("trending")
    for profile in (guest({}), *map(site.ratings.profile, range(10))):
        assert today - set(profile.items) <= set(site.top(profile))


def test_fit_without_tuning_keeps_the_ranker_and_renews_the_tables(taste_site):
    site = taste_site.after((0, 200, LOVE, NO_TIME), (0, 201, LOVE, NO_TIME)).refreshed(tune=False)
    assert site.fitted.ranker is taste_site.fitted.ranker
    assert 201 in site.top(guest({200: LOVE}), 128)


def test_small_site_gets_the_default_ranker(taste_site):
    fitted = refresh(replace(Site.loaded(noise(500)).model, fitted=taste_site.fitted)).fitted
    assert fitted.ranker is None
    assert fitted.quality is None


def test_times_that_give_no_order_are_not_used():
    assert not Site.of(with_all(tastes(), times=SECOND), tune=False).fitted.timed


def test_dates_count_as_time_but_the_stamps_of_a_bulk_load_do_not():
    rows = news()
    assert split_of(by_day(rows)).timed
    assert not split_of(RatingRows.of(*rows.columns[:3], np.arange(len(rows)) // 100 + 1)).timed


@pytest.mark.parametrize(
    "rows", [tastes(), serials(), by_day(news())], ids=["hidden", "replayed", "dates"]
)
def test_validation_hides_each_answer_from_the_profile_the_tables_and_the_counts(rows):
    split = split_of(rows)
    kept = Ratings.build(
        rows[~np.isin(rows.pairs(), split.aside.pairs())], items=split.ratings.n_items
    )
    for rest, expected in zip(split.remaining(), (kept.by_user, kept.by_item), strict=True):
        for owner in range(len(expected.size)):
            assert set(rest.keys[rest.span(owner)]) == set(expected.keys[expected.span(owner)])
    asked = 0
    for request, answers, *_ in split.questions():
        assert not np.isin(answers, request.profile.items).any()
        known = request.live.statistics.totals().sums[:, 0].sum()
        assert known == request.means.counts.sum()
        unseen = split.aside[int(known) - kept.count :]
        assert np.isin(answers, unseen.items).all()
        assert answers[0] == unseen.items[0] or not split.timed
        asked += 1
    assert asked > 300


def test_one_busy_user_gives_a_bounded_share_of_the_cases():
    steps = np.arange(9_000)
    split = split_of(RatingRows.of(steps * 0, steps, steps * 0 + LOVE, steps * SECOND))
    assert 400 < sum(1 for _ in split.questions()) < 600 < len(split.aside) / 2


def test_nothing_compiles_after_the_warm_up():
    kernels = [
        value
        for name, module in list(sys.modules.items())
        if name.startswith(("app.engine.sources.", "app.engine.ranking.", "app.engine.stages."))
        for value in vars(module).values()
        if isinstance(value, Dispatcher) and value.__module__ == name
    ]
    compile_everything()
    compiled = [list(kernel.signatures) for kernel in kernels]
    for rows in (serials(users=120), tastes(users=300), RatingRows.from_table([(0, 0, LOVE, 1)])):
        site = Site.of(rows).after((0, 0, LOVE, 5), (1, 0, LOVE, NO_TIME)).after((2, 1, LOVE, 9))
        for profile in (site.ratings.profile(0), guest({0: LOVE}), guest({})):
            site.rank(profile, 500)
            site.predict(profile, 0)
            entries(site.page(profile, explain=True))
            site.page(profile, similar_to=id_of(0))
    assert [kernel.signatures for kernel in kernels] == compiled
    assert sum(map(bool, compiled)) > 15
