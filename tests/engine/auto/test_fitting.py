import io
import sys

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from app.domain.rows import RatingRows
from app.domain.times import NO_TIME, SECOND
from app.engine import fitting
from app.engine.auto import Auto
from app.engine.data.interaction_log import newest
from app.engine.data.live import Live
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit
from app.engine.ranking.ranker import Blend
from app.engine.ranking.validation import Trial
from app.engine.warming import warm_up
from tests.engine.auto.sites import LOVE, SCALE, Site, guest, noise, serials, tastes, with_all


def through_a_file(fitted):
    file = io.BytesIO()
    np.savez(file, **fitted.arrays())
    file.seek(0)
    return Fitted.from_arrays(dict(np.load(file, allow_pickle=False)))


def test_fit_is_deterministic(taste_site):
    np.testing.assert_equal(Site.of(tastes()).auto.fitted.arrays(), taste_site.auto.fitted.arrays())


def test_snapshot_gives_the_same_answers(serial_site):
    ratings, fitted = serial_site.ratings, serial_site.auto.fitted
    restored = Site(ratings, Auto.start(ratings, SCALE, through_a_file(fitted)))
    assert restored.auto.fitted.quality == fitted.quality
    np.testing.assert_equal(restored.rank(ratings.profile(3)), serial_site.rank(ratings.profile(3)))
    assert through_a_file(Fitted.empty()).quality is None


def test_quality_sets_auto_beside_popular(serial_site, taste_site):
    replayed, hidden = serial_site.auto.fitted.quality, taste_site.auto.fitted.quality
    assert (replayed.measure, hidden.measure) == ("hit rate at 10", "nDCG at 10")
    assert replayed.auto > 0.95
    assert replayed.popular < 0.15
    assert hidden.auto > 3 * hidden.popular > 0


def test_quality_is_chance_where_there_is_nothing_to_learn():
    rows = with_all(noise(12_000, users=600, items=300), values=LOVE)
    assert Site.of(rows).auto.fitted.quality.auto < 2 * 10 / 280


def test_previous_blend_stays_when_the_new_one_scores_worse(serial_site, monkeypatch):
    previous = serial_site.auto.fitted
    backwards = previous.blend._replace(
        linear=-previous.blend.linear, output=-previous.blend.output
    )
    monkeypatch.setattr(fitting, "train", lambda *_: backwards)
    assert fit(serial_site.ratings, SCALE, previous).blend is previous.blend


def test_fit_without_tuning_keeps_the_blend_and_renews_the_tables(taste_site):
    site = taste_site.after((0, 200, LOVE, NO_TIME), (0, 201, LOVE, NO_TIME))
    fitted = fit(site.ratings, SCALE, taste_site.auto.fitted, tune=False)
    assert fitted.blend is taste_site.auto.fitted.blend
    assert 201 in Site(site.ratings, site.auto.refitted(fitted, site.ratings)).top(
        guest({200: LOVE}), 128
    )


def test_small_site_gets_the_default_blend(taste_site):
    fitted = fit(Ratings.build(noise(500)), SCALE, taste_site.auto.fitted)
    np.testing.assert_equal(fitted.blend, Blend.default())
    assert fitted.quality is None


def test_times_that_give_no_order_are_not_used():
    assert not Site.of(with_all(tastes(), times=SECOND), tune=False).auto.fitted.timed


@pytest.mark.parametrize("rows", [tastes(), serials()], ids=["hidden", "replayed"])
def test_trial_hides_each_answer_from_the_profile_the_tables_and_the_counts(rows):
    ratings = Ratings.build(rows)
    trial = Trial.choose(ratings, SCALE, newest(ratings, len(rows)))
    by_user, by_item, total = trial.remaining()
    kept = Ratings.build(rows[~np.isin(rows.pairs(), trial.aside.pairs())])
    for rest, expected in ((by_user, kept.by_user), (by_item, kept.by_item)):
        for owner in range(len(expected.size)):
            assert set(rest.keys[rest.span(owner)]) == set(expected.keys[expected.span(owner)])
    questions = list(trial.questions(Live.start(by_item, total, trial.history, SCALE), by_user))
    assert len(questions) > 300
    for question in questions:
        assert not np.isin(question.answers, question.profile.items).any()
        unseen = trial.aside[question.live.count - kept.count :]
        assert np.isin(question.answers, unseen.items[:1] if trial.timed else unseen.items).all()


def test_one_busy_user_gives_a_bounded_share_of_the_cases():
    steps = np.arange(9_000)
    ratings = Ratings.build(RatingRows.of(steps * 0, steps, steps * 0 + LOVE, steps * SECOND))
    trial = Trial.choose(ratings, SCALE, newest(ratings, len(steps)))
    by_user, by_item, total = trial.remaining()
    cases = sum(
        1 for _ in trial.questions(Live.start(by_item, total, trial.history, SCALE), by_user)
    )
    assert 400 < cases < 600 < len(trial.aside) / 2


def test_nothing_compiles_after_the_warm_up():
    kernels = [
        value
        for name, module in list(sys.modules.items())
        if name.startswith("app.engine.") and "rating." not in name and "rows" not in name
        for value in vars(module).values()
        if isinstance(value, Dispatcher) and value.__module__ == name
    ]
    warm_up()
    compiled = [list(kernel.signatures) for kernel in kernels]
    for rows in (serials(users=120), tastes(users=300), RatingRows.from_table([(0, 0, LOVE, 1)])):
        site = Site.of(rows).after((0, 0, LOVE, 5), (1, 0, LOVE, NO_TIME)).after((2, 1, LOVE, 9))
        for profile in (site.ratings.profile(0), guest({0: LOVE}), guest({})):
            site.rank(profile, 500)
            site.predict(profile, 0)
            site.auto.explainer(profile)(1)
    assert [kernel.signatures for kernel in kernels] == compiled
    assert sum(map(bool, compiled)) > 15
