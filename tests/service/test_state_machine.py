"""Whatever happens to a service, it holds its events and the named algorithms are exact."""

from collections import Counter
from contextlib import ExitStack
from fractions import Fraction
from itertools import count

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

from app.service.rebuild import differences
from app.store.feed import read_feed
from tests.support import reference
from tests.support.client import event, ids
from tests.support.histories import Histories

USERS, ITEMS = "abcd", "VWXYZ"
users, items = st.sampled_from(USERS), st.sampled_from(ITEMS)
values = st.sampled_from([-2, 0, 1, 3, 3, 5, 0.5, 4.321]) | st.integers(0, 5)
rows = st.lists(st.tuples(users, items, values), min_size=1, max_size=12)
# With a time long past or none, and with an order or none.
events = st.lists(
    st.tuples(
        users,
        items,
        st.sampled_from(["view", "purchase"]),
        st.sampled_from([None, 1, 2]),
        st.sampled_from([None, "o1", "o2"]),
    ),
    min_size=1,
    max_size=8,
)
# From no table, through tables of two and three items, to all of them.
budgets = st.sampled_from([0, 16 / 2**20, 40 / 2**20, 80 / 2**20, 512])


class Lifetime(RuleBasedStateMachine):
    def __init__(self, serve, database_url):
        super().__init__()
        self.serve, self.database_url, self.stack = serve, database_url, ExitStack()
        self.ratings = {user: {} for user in USERS}
        self.dismissed = {user: set() for user in USERS}
        # When each pair was last rated or deleted, in steps.
        self.written = {user: {} for user in USERS}
        self.clock, self.known = count(), set()
        self.histories, self.sent = Histories(), []

    def teardown(self):
        self.stack.close()

    @initialize(budget=budgets, first=rows, first_events=events)
    def begin(self, budget, first, first_events):
        self.restart(budget)
        self.rate(first)
        self.record(first_events)

    @rule(budget=budgets)
    def restart(self, budget):
        self.stack.close()
        running = self.serve(self.database_url, table_memory_mb=budget, rating_min=-2)
        self.api = self.stack.enter_context(running)

    @rule(batch=rows)
    def rate(self, batch):
        self.api.rate([{"user_id": u, "item_id": i, "rating": r} for u, i, r in batch])
        now = next(self.clock)
        for user, item, value in batch:
            self.ratings[user][item], self.written[user][item] = Fraction(str(value)), now
            self.known.add(user)

    @rule(user=users, item=items, value=values)
    def rate_one(self, user, item, value):
        self.rate([(user, item, value)])

    @rule(user=users, item=items)
    def delete(self, user, item):
        deleted = self.api.ok("DELETE", f"/users/{user}/ratings/{item}")["deleted"]
        assert deleted == (self.ratings[user].pop(item, None) is not None)
        if user in self.known:
            self.written[user][item] = next(self.clock)

    @rule(batch=events)
    def record(self, batch):
        rows = [event(u, i, kind, timestamp=time, order_id=o) for u, i, kind, time, o in batch]
        answer, new = self.api.record(rows), self.histories.record(batch)
        assert (answer["accepted"], answer["repeated"]) == (len(new), len(batch) - len(new))
        self.known.update(new)
        self.sent += batch

    @rule()
    def send_all_events_again(self):
        self.record(list(dict.fromkeys(self.sent)))

    @rule(user=users, item=st.none() | items)
    def forget_events(self, user, item):
        answer = self.api.ok("DELETE", f"/users/{user}/events", **{"item_id": item} if item else {})
        assert answer["deleted"] == (user in self.known and self.histories.forget(user, item))

    @rule(user=users)
    def erase(self, user):
        self.histories.erase(user)
        assert self.api.ok("DELETE", f"/users/{user}")["deleted"] == (user in self.known)
        self.forget(user)

    def forget(self, user):
        self.ratings[user], self.written[user], self.dismissed[user] = {}, {}, set()
        self.known.discard(user)

    @rule(pair=st.permutations(USERS))
    def merge(self, pair):
        guest, user = pair[:2]
        self.api.ok("POST", f"/users/{user}/merge", {"from": guest})
        for item, value in self.ratings[guest].items():
            if (time := self.written[guest][item]) >= self.written[user].get(item, time):
                self.ratings[user][item], self.written[user][item] = value, time
        self.dismissed[user] |= self.dismissed[guest]
        if self.histories.merge(guest, user) or self.ratings[guest] or self.dismissed[guest]:
            self.known.add(user)
        self.forget(guest)

    @rule(user=users, item=items)
    def dismiss(self, user, item):
        self.api.ok("PUT", f"/users/{user}/dismissed/{item}")
        self.dismissed[user].add(item)
        self.known.add(user)

    @rule(user=users, item=items)
    def undo_dismissal(self, user, item):
        item = min(self.dismissed[user], default=item)
        deleted = self.api.ok("DELETE", f"/users/{user}/dismissed/{item}")["deleted"]
        assert deleted == (item in self.dismissed[user])
        self.dismissed[user].discard(item)

    @rule(item=items)
    def delete_item(self, item):
        self.api.ok("DELETE", f"/items/{item}", delete_ratings=True, delete_events=True)
        self.histories.delete_item(item)
        for user in USERS:
            self.ratings[user].pop(item, None)
            self.written[user].pop(item, None)
            self.dismissed[user].discard(item)

    @rule()
    def rebuild_tables_and_verify(self):
        self.api.refresh()
        with read_feed(self.api.service.database) as feed:
            assert differences(self.api.ok("GET", "/admin/fingerprint"), feed)[1] == []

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
                expected = {i: v for i, v in expected.items() if i not in self.dismissed[user]}
                listed = self.api.recommend(user, algorithm=name, seen="include", min_ratings=1)
                assert {e["item_id"]: e["score"] for e in listed} == pytest.approx(
                    expected, abs=1e-9, rel=0
                )
                assert ids(listed) == sorted(expected, key=lambda i: (-round(expected[i], 9), i))

    @invariant()
    def each_user_has_what_they_stored(self):
        for user, own in self.ratings.items():
            assert self.api.ratings_of(user) == {item: float(v) for item, v in own.items()}
            dismissed = ids(self.api.ok("GET", f"/users/{user}/dismissed")["items"])
            assert dismissed == sorted(self.dismissed[user])
            assert self.dismissed[user].isdisjoint(self.api.top(user, seen="include"))

    @invariant()
    def events_are_those_that_stand_in_the_database_and_in_memory(self):
        for user in USERS:
            stored = [(e["item_id"], e["type"], e["order_id"]) for e in self.api.events_of(user)]
            assert Counter(stored) == self.histories.of(user)
        counts = {row["user_id"]: row["events"] for row in self.api.ok("GET", "/users")["items"]}
        assert Counter(counts) == Counter({user: self.histories.of(user).total() for user in USERS})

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
        settings=settings(max_examples=40 if soak else 8, stateful_step_count=30),
    )
