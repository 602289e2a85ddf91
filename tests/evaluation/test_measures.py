import numpy as np
import pytest

from app.evaluation import measures


def test_ndcg_weighs_each_hit_by_its_place():
    expected = (1 / np.log2(3) + 1 / np.log2(5)) / (1 + 1 / np.log2(3) + 1 / np.log2(4))
    assert measures.ndcg(np.arange(10), np.array([1, 3, 50])) == pytest.approx(expected)


def test_full_list_of_answers_scores_one_however_many_more_there_are():
    assert measures.ndcg(np.arange(10), np.arange(30)) == pytest.approx(1)


def test_recall_is_out_of_as_many_answers_as_fit_in_the_list():
    assert measures.recall(np.arange(10), np.array([1, 3, 50, 51])) == 0.5
    assert measures.recall(np.arange(10), np.arange(5, 40)) == 0.5


def test_a_small_steady_loss_is_outside_the_interval_of_the_lead():
    theirs = np.random.default_rng(0).random(100)
    assert measures.lead(theirs * 0.99, theirs, np.arange(100)).high < 0


def test_coverage_counts_each_item_once_and_no_empty_place():
    assert measures.coverage(np.array([[1, 2], [2, measures.NO_ITEM]]), 8).value == 0.25


def test_interval_holds_the_truth_95_times_in_100_though_a_users_cases_go_together():
    random, users = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    samples = [10 + random.normal(size=30)[users] + random.normal(size=600) for _ in range(600)]
    estimates = [measures.mean(values, users) for values in samples]
    assert 0.93 < np.mean([found.low < 10 < found.high for found in estimates]) < 0.97


def test_one_user_gives_no_interval_and_no_case_no_figure():
    found = measures.root_mean_square(np.array([1.0, -7.0]), [4, 4])
    assert (found.value, found.low, found.high) == (5, None, None)
    assert measures.mean(np.zeros(0), []) is None


def test_no_hit_among_a_few_users_claims_no_certainty():
    assert measures.mean(np.zeros(3), [1, 2, 3], ceiling=1.0).high == pytest.approx(0.708, abs=1e-3)
