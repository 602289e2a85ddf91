"""A write allocates by its own size, not the site's. Memory stands in for time, and is exact."""

import tracemalloc

import numpy as np
import pytest

from app.domain.items import ItemRecord
from app.domain.rows import RatingRows
from app.engine.data.catalogue import Catalogue
from app.engine.data.dismissals import Dismissals
from app.engine.data.ratings import Ratings
from app.engine.rating import FORMULAS
from app.engine.rating.tables import Tables

MANY = 100_000


def most_allocated(state, step):
    """By any of twenty steps, after the first few have made their working copies."""
    for number in range(5):
        state = step(state, number)
    tracemalloc.start()
    for number in range(5, 25):
        state = step(state, number)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def test_a_rating_by_a_new_user_of_a_new_item_copies_no_column():
    keys = np.arange(MANY)
    ratings = Ratings.build(RatingRows.of(keys, keys, np.full(MANY, 1_000), keys))
    tables = Tables.built(ratings, 10_000)

    def rate(ratings, number):
        after = ratings.apply(RatingRows.from_table([(MANY + number, MANY + number, 1_000, 0)]))
        with tables.at(after.after):
            return after.after

    assert most_allocated(ratings, rate) < MANY


def test_a_new_item_and_an_edit_copy_nothing_as_long_as_the_catalogue():
    def listed(key, title):
        return {key: ItemRecord(key, str(key), title, ("all", f"tag {key % 5_000}"), listed=True)}

    catalogue = Catalogue().updated({key: listed(key, "")[key] for key in range(MANY)})
    assert most_allocated(catalogue, lambda c, n: c.updated(listed(MANY + n, "New"))) < MANY
    catalogue = Catalogue().updated({key: listed(key, "")[key] for key in range(MANY)})
    assert most_allocated(catalogue, lambda c, n: c.updated(listed(n, "Edited"))) < MANY


def test_a_dismissal_copies_no_other_users():
    dismissals = Dismissals().after({(user, user): True for user in range(MANY)})
    assert most_allocated(dismissals, lambda d, n: d.after({(n, 0): True}, (), [n + 1])) < MANY


@pytest.mark.parametrize("budget", [0, 2**20])
@pytest.mark.parametrize("name", FORMULAS)
def test_a_named_algorithm_allocates_nothing_for_deleted_items(name, budget):
    users, items = np.divmod(np.arange(100), 10)
    ratings = Ratings.build(RatingRows.of(users, items, (users + items) % 5, users), items=MANY)
    tables = Tables.built(ratings, budget)

    def rate_and_score(ratings, number):
        ratings = ratings.apply(RatingRows.from_table([(0, 0, number % 5, 0)])).after
        FORMULAS[name].scores(ratings, tables, ratings.profile(1), ratings.rated)
        return ratings

    assert most_allocated(ratings, rate_and_score) < MANY
