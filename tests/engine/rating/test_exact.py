"""The contract of every named algorithm, and the table that three of them may use."""

import random
from fractions import Fraction

import numpy as np
import pytest

from app.domain.rows import ABSENT, RatingRows
from app.engine.data.ratings import Ratings
from app.engine.rating import FORMULAS, hops
from app.engine.rating.formula import estimate
from app.engine.rating.tables import DeviationTable, Layout, Tables
from tests.support import reference

AMPLE = 2**30
every_formula = pytest.mark.parametrize("name", FORMULAS)


def rows_of(values):
    return RatingRows.from_table([(user, item, value, 0) for (user, item), value in values.items()])


def random_values(seed, count=90, users=12, items=14, choices=range(1_000, 5_001, 1_000)):
    rng = random.Random(seed)
    return {
        (rng.randrange(users), int(items * rng.random() ** 2)): rng.choice(choices)
        for _ in range(count)
    }


def all_scores(formula, ratings, tables, profile):
    every_item = np.arange(ratings.n_items, dtype=np.int32)
    return formula.scores(ratings, tables, profile, every_item).values


def assert_exact(name, ratings, tables, values):
    plain = {}
    for (user, item), value in values.items():
        plain.setdefault(user, {})[item] = Fraction(value, 1_000)
    for user, own in plain.items():
        known = [reference.FORMULAS[name](plain, own, item) for item in range(ratings.n_items)]
        expected = pytest.approx(
            [np.nan if v is None else float(v) for v in known], abs=1e-10, nan_ok=True
        )
        formula, profile = FORMULAS[name], ratings.profile(user)
        each = [formula.terms(ratings, tables, profile, j) for j in range(len(known))]
        assert [terms.value(profile) for terms in each] == expected
        assert all_scores(formula, ratings, tables, profile).tolist() == expected
        some = np.arange(user % 2, len(known), 2, dtype=np.int32)
        found = estimate(formula, ratings, tables, profile, some)
        assert found.values.tolist() == pytest.approx(
            [each[j].value(profile) for j in some], abs=1e-10, nan_ok=True
        )
        assert found.support().tolist() == [each[j].support for j in some]


@every_formula
@pytest.mark.parametrize("budget", [0, 150, AMPLE])
@pytest.mark.parametrize(
    "shape", [{}, {"count": 40, "users": 25, "items": 30, "choices": range(-9_999, 9_999)}]
)
def test_any_budget_gives_the_formulas_value(name, budget, shape):
    values = random_values(budget, **shape)
    ratings = Ratings.build(rows_of(values))
    assert_exact(name, ratings, Tables.built(ratings, budget), values)


@every_formula
def test_an_unknown_user_and_an_unrated_item_have_no_evidence(name):
    ratings = Ratings.build(rows_of(random_values(1)), items=20)
    formula, tables = FORMULAS[name], Tables.built(ratings, AMPLE)
    assert np.isnan(all_scores(formula, ratings, tables, ratings.profile(99))).all()
    assert formula.terms(ratings, tables, ratings.profile(99), 0).support == 0
    assert np.isnan(all_scores(formula, ratings, tables, ratings.profile(0))[19])
    assert len(all_scores(formula, Ratings.build(), Tables(AMPLE), ratings.profile(None))) == 0


@pytest.mark.parametrize("name", ["slope_one", "weighted_slope_one"])
def test_a_reader_of_an_older_version_gets_that_versions_answers(name):
    before, added = random_values(2), random_values(3, users=15, items=20)
    old = Ratings.build(rows_of(before))
    new, tables = old.apply(rows_of(added)).after, Tables.built(old, AMPLE)
    for ratings, values in ((new, before | added), (old, before), (new, before | added)):
        assert_exact(name, ratings, tables, values)
        assert tables.holds_everything


def test_thousands_of_updates_equal_a_rebuild_bit_for_bit():
    choices = [ABSENT, *range(500, 5_001, 500)]
    ratings = Ratings.build(rows_of(random_values(0, 500, 60, 40, choices[1:])))
    tables = Tables.built(ratings, 4_000)
    for seed in range(1, 2_000):
        ratings = ratings.apply(rows_of(random_values(seed, seed % 7, 70, 50, choices))).after
        with tables.at(ratings) as table:
            assert len(table.items) == 31
    assert np.array_equal(table.cells, DeviationTable(ratings, table.layout).cells)


def test_a_table_that_a_finer_rating_no_longer_fits_is_set_aside_and_rebuilt():
    values = random_values(4)
    old = Ratings.build(rows_of(values))
    new, tables = old.apply(rows_of({(0, 0): 3_333})).after, Tables.built(old, AMPLE)
    assert_exact("weighted_slope_one", new, tables, values | {(0, 0): 3_333})
    assert tables.is_outgrown(new)
    assert not tables.is_outgrown(old)


@pytest.mark.parametrize(("users", "cell_bytes"), [(10, 4), (50_000, 8)])
def test_cells_are_wide_enough_for_their_sums(users, cell_bytes):
    everyone = np.arange(users).repeat(2)
    ratings = Ratings.build(RatingRows.of(everyone, [0, 1] * users, [1, 100_000] * users, everyone))
    layout = Layout.choose(ratings, AMPLE)
    assert layout.cell_bytes == cell_bytes
    assert DeviationTable(ratings, layout).cells[0, 2:4].tolist() == [99_999 * users, users]


def test_visitors_and_items_with_one_rating_do_not_enlarge_the_table():
    regulars = {(user, item): 1_000 for user in range(3) for item in range(2_000)}
    visitors = {(3 + item, item): 1_000 for item in range(2_000)}
    rarities = {(0, 2_000 + item): 1_000 for item in range(2_000)}
    sites = regulars, regulars | visitors, regulars | rarities
    slots = {Layout.choose(Ratings.build(rows_of(site)), AMPLE).slots for site in sites}
    assert len(slots) == 1
    assert 0 < min(slots) < 2_000


@every_formula
def test_hops_that_skip_lone_users_stay_exact_as_users_come_and_go(name):
    values = random_values(5, 50, users=8) | {(user, user % 14): 2_000 for user in range(8, 30)}
    ratings = Ratings.build(rows_of(values))
    layout = Layout(np.arange(3, dtype=np.int32), 3, 1_000, 2, skips_lone_users=True)
    tables, versions = Tables(0, DeviationTable(ratings, layout)), [(ratings, values)]
    for seed in range(3):
        changes = random_values(seed, 25, 36, 17, [ABSENT, 1_000, 4_000])
        changes |= dict.fromkeys(random.Random(seed).sample(sorted(values), 12), ABSENT)
        values = {pair: value for pair, value in (values | changes).items() if value != ABSENT}
        ratings = ratings.apply(rows_of(changes)).after
        versions.append((ratings, values))
    for ratings, values in (*versions, versions[0], versions[2]):
        assert_exact(name, ratings, tables, values)
        with tables.at(ratings) as table:
            assert table.for_hops.count < ratings.count


def test_hops_leave_out_visitors_with_one_rating_once_they_are_many():
    regulars = Ratings.build(rows_of({(u, item): 1_000 for u in range(3) for item in range(2_000)}))
    visited = regulars.apply(rows_of({(3 + item, item): 1_000 for item in range(2_000)})).after
    tables = Tables.built(regulars, AMPLE)
    assert tables.is_outgrown(visited)
    tables.rebuild(visited)
    assert not tables.is_outgrown(visited)
    with tables.at(visited) as table:
        assert table.for_hops.count == regulars.count


def test_the_table_follows_the_items_that_become_popular():
    old = Ratings.build(
        rows_of({(user, item): 1_000 for user in range(5) for item in (0, 1)}), items=4
    )
    tables = Tables.built(old, 16)
    new = old.apply(rows_of({(user, item): 1_000 for user in range(9) for item in (2, 3)})).after
    assert tables.is_outgrown(new)
    tables.rebuild(new)
    with tables.at(new) as table:
        assert table.items.tolist() == [2, 3]


@pytest.mark.parametrize("fold_cost", [0, 10**6], ids=["by item", "by user"])
@pytest.mark.parametrize("choices", [range(1_000, 5_001, 1_000), [-(10**6), -1, 0, 7, 10**6]])
def test_bipolar_scores_of_unrated_items_are_exact_by_either_fold(fold_cost, choices, monkeypatch):
    monkeypatch.setattr(hops, "SIDED_FOLD_COST", fold_cost)
    values, plain = random_values(3, count=120, choices=choices), {}
    ratings = Ratings.build(rows_of(values))
    for (user, item), value in values.items():
        plain.setdefault(user, {})[item] = Fraction(value, 1_000)
    for user, own in plain.items():
        unrated = np.setdiff1d(ratings.rated, list(own)).astype(np.int32)
        known = [reference.FORMULAS["bipolar_slope_one"](plain, own, item) for item in unrated]
        found = FORMULAS["bipolar_slope_one"].scores(
            ratings, Tables(0), ratings.profile(user), unrated
        )
        assert found.values.tolist() == pytest.approx(
            [np.nan if v is None else float(v) for v in known], abs=1e-10, nan_ok=True
        )


@pytest.mark.parametrize("users", [3, 1_200_000])
def test_two_hops_stay_exact_whether_or_not_a_count_and_a_sum_fit_one_number(users):
    everyone = np.arange(users).repeat(2)
    rows = RatingRows.of(everyone, [0, 1] * users, [-(10**6), 10**6] * users, everyone)
    ratings, own = Ratings.build(rows), np.array([10**6], np.int32)
    targets = np.array([1, 1, 1], np.int32)  # Thrice, so that walking by user looks cheaper.
    sums, counts = hops.weighted(ratings, np.array([0], np.int32), own, targets)
    assert (sums[0], counts[0]) == (3 * 10**6 * users, users)
