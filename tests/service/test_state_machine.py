"""Whatever happens to a service, the named algorithms equal their formulas."""

from contextlib import ExitStack
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support import reference
from tests.support.client import ids

USERS, ITEMS = "abcd", "VWXYZ"
users, items = st.sampled_from(USERS), st.sampled_from(ITEMS)
values = st.sampled_from([-2, 0, 1, 3, 3, 5, 0.5, 4.321]) | st.integers(0, 5)
rows = st.lists(st.tuples(users, items, values), min_size=1, max_size=12)
# From no table, through tables of two and three items, to all of them.
budgets = st.sampled_from([0, 16 / 2**20, 40 / 2**20, 80 / 2**20, 512])


class Lifetime(RuleBasedStateMachine):
    def __init__(self, serve, database_url):
        super().__init__()
        self.serve, self.database_url, self.stack = serve, database_url, ExitStack()
        self.ratings = {user: {} for user in USERS}

    def teardown(self):
        self.stack.close()

    @initialize(budget=budgets, first=rows)
    def begin(self, budget, first):
        self.restart(budget)
        self.rate(first)

    @rule(budget=budgets)
    def restart(self, budget):
        self.stack.close()
        running = self.serve(self.database_url, table_memory_mb=budget, rating_min=-2)
        self.api = self.stack.enter_context(running)

    @rule(batch=rows)
    def rate(self, batch):
        self.api.rate([{"user_id": u, "item_id": i, "rating": r} for u, i, r in batch])
        for user, item, value in batch:
            self.ratings[user][item] = Fraction(str(value))

    @rule(user=users, item=items, value=values)
    def rate_one(self, user, item, value):
        self.rate([(user, item, value)])

    @rule(user=users, item=items)
    def delete(self, user, item):
        self.api.ok("DELETE", f"/users/{user}/ratings/{item}")
        self.ratings[user].pop(item, None)

    @rule(user=users)
    def erase(self, user):
        self.api.ok("DELETE", f"/users/{user}")
        self.ratings[user] = {}

    @rule(item=items)
    def delete_item(self, item):
        self.api.ok("DELETE", f"/items/{item}", delete_ratings=True)
        for rated in self.ratings.values():
            rated.pop(item, None)

    @rule()
    def rebuild_tables(self):
        self.api.refresh()

    @invariant()
    def answers_equal_the_formulas(self):
        pairs = [{"user_id": user, "item_id": item} for user in USERS for item in ITEMS]
        for name, formula in reference.FORMULAS.items():
            answers = iter(
                self.api.ok("POST", "/predictions", {"pairs": pairs, "algorithm": name})["items"]
            )
            for user, own in self.ratings.items():
                values = {item: formula(self.ratings, own, item) for item in ITEMS}
                expected = {
                    item: float(value) for item, value in values.items() if value is not None
                }
                predicted = {
                    item: raw for item in ITEMS if (raw := next(answers)["raw"]) is not None
                }
                assert predicted == pytest.approx(expected, abs=1e-9, rel=0)
                listed = self.api.recommend(user, algorithm=name, include_rated=True, min_ratings=1)
                assert {e["item_id"]: e["score"] for e in listed} == pytest.approx(
                    expected, abs=1e-9, rel=0
                )
                assert ids(listed) == sorted(expected, key=lambda i: (-round(expected[i], 9), i))

    @invariant()
    def tables_equal_a_rebuild(self):
        model = self.api.service.worker.model
        with model.tables.at(model.ratings) as table:
            names = [model.catalogue.vocabulary.ids[item] for item in table.items]
            rebuilt = np.zeros(table.cells.shape, np.int64)
            for row, i in enumerate(names):
                for column, j in enumerate(names):
                    found = reference.differences(self.ratings, j, i) if i != j else []
                    rebuilt[row, 2 * column : 2 * column + 2] = (
                        int(sum(found) * 1_000 / table.unit),
                        len(found),
                    )
            assert np.array_equal(table.cells, rebuilt)
            assert table.cells.nbytes <= self.api.service.settings.table_budget


def test_named_algorithms_stay_exact_through_a_services_life(serve, new_database, soak):
    run_state_machine_as_test(
        lambda: Lifetime(serve, new_database()),
        settings=settings(max_examples=40 if soak else 3, stateful_step_count=20),
    )
