from dataclasses import replace

import numpy as np
import pytest

from app.domain.rows import RatingRows
from app.domain.times import NO_TIME, SECOND
from app.engine.predictions import ALGORITHMS, AUTO
from app.evaluation import errors, lists, splits
from app.evaluation.splits import Split
from tests.engine.auto.sites import HATE, LOVE, SCALE, noise, serials, tastes, with_all


def quietly(share):
    pass


def score(exam):
    return exam.score(lists.sit(exam, [AUTO], quietly)[AUTO], exam.cases_for(AUTO))


def with_shuffled_items(split):
    test = split.test
    test = replace(test, items=np.random.default_rng(0).permutation(test.items))
    test = test[np.sort(np.unique(test.pairs(), return_index=True)[1])]
    return replace(split, test=test[~np.isin(test.pairs(), split.train.pairs())])


def test_shuffled_test_items_bring_the_replay_down_to_chance():
    split = splits.by_time(serials(), SCALE)
    assert score(lists.replay(split)).value > 0.95
    # A little above 10 in 300, since the test ratings that were fed show which items are left.
    assert score(lists.replay(with_shuffled_items(split))).value < 0.07


def test_shuffled_test_items_bring_the_hold_out_down_to_chance():
    split = splits.random_fifth(tastes(), SCALE)
    shuffled = lists.hold_out(with_shuffled_items(split))
    # Each place of a blind list has the same chance of being an answer, among the unrated items.
    discounts = 1 / np.log2(np.arange(2, 12))
    chance = np.mean(
        [
            len(answers) / (200 - size) * discounts.sum() / discounts[: len(answers)].sum()
            for answers, size in zip(shuffled.answers, shuffled.sizes, strict=True)
        ]
    )
    found = score(shuffled)
    assert found.low < chance < found.high
    assert score(lists.hold_out(split)).low > 4 * chance


def test_predictions_do_not_depend_on_the_test_values():
    split = splits.random_fifth(noise(600), SCALE)
    loved, hated = (
        errors.misses(
            replace(split, test=with_all(split.test, values=value)), ALGORITHMS, 99, quietly
        )
        for value in (LOVE, HATE)
    )
    for name in ALGORITHMS:
        assert hated.errors[name] - loved.errors[name] == pytest.approx(4)


def test_each_algorithm_is_charged_its_own_error():
    train = [(0, 0, 3_000, NO_TIME), (0, 1, 4_000, NO_TIME), (1, 0, 2_000, NO_TIME)]
    split = Split(
        RatingRows.from_table(train), RatingRows.from_table([(1, 1, LOVE, NO_TIME)]), SCALE
    )
    found = errors.misses(split, ["slope_one", "item_cosine"], 99, quietly).errors
    assert (found["slope_one"].tolist(), found["item_cosine"].tolist()) == ([-2], [-3])


def test_all_but_one_averages_by_user_and_divides_by_the_range():
    train = [(0, item, 3_000, NO_TIME) for item in range(3)]
    test = [(1, 0, 2_000, NO_TIME), (1, 1, 4_000, NO_TIME)]
    test += [(2, item, LOVE, NO_TIME) for item in range(3)]
    split = Split(RatingRows.from_table(train), RatingRows.from_table(test), SCALE)
    found = errors.all_but_one(split, ["weighted_slope_one"], quietly).algorithms
    assert found["weighted_slope_one"]["normalised_mae"].value == pytest.approx((2 + 0) / 2 / 4)


def test_replay_asks_before_liked_ratings_of_users_who_have_rated():
    test = [(1, 0, LOVE, 2), (0, 1, HATE, 3), (1, 1, LOVE, 4), (0, 2, 4_000, 5)]
    split = Split(RatingRows.from_table([(0, 0, LOVE, 1)]), RatingRows.from_table(test), SCALE)
    exam = lists.replay(split)
    assert (exam.fed.tolist(), exam.users.tolist(), exam.sizes.tolist()) == ([2, 3], [1, 0], [1, 2])


def test_replay_tests_the_newest_tenth_in_order():
    split = splits.by_time(noise(500), SCALE)
    assert len(split.test) == 50
    assert split.train.times.max() <= split.test.times[0]
    assert (np.diff(split.test.times) >= 0).all()


@pytest.mark.parametrize("moment", [NO_TIME, SECOND])
def test_there_is_no_replay_without_an_order(moment):
    assert splits.by_time(with_all(noise(500), times=moment), SCALE) is None


def test_folds_test_every_rating_once_whatever_the_order_of_the_rows():
    rows = noise(503)
    folds = list(splits.folds(rows, SCALE))
    assert sorted(np.concatenate([fold.test.pairs() for fold in folds])) == sorted(rows.pairs())
    for fold, again in zip(folds, splits.folds(rows[::-1], SCALE), strict=True):
        assert sorted([*fold.train.pairs(), *fold.test.pairs()]) == sorted(rows.pairs())
        assert (fold.test.pairs() == again.test.pairs()).all()


def test_all_but_one_splits_whole_users_and_needs_enough_of_them():
    rows = noise(1_000)
    split = splits.by_user(rows, SCALE, 200, 400)
    assert 200 <= len(split.train) < 230
    assert 400 <= len(split.test) < 430
    assert not set(split.train.users) & set(split.test.users)
    assert splits.by_user(rows, SCALE, 200, 900) is None
