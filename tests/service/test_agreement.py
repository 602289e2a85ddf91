"""Default lists follow from the database alone: not from how an instance came to its position."""

import random
from dataclasses import replace

import pytest

from app.domain.errors import Unavailable
from app.domain.items import ItemUpdate
from app.domain.times import DAY, SECOND
from app.engine.data import live, live_start
from app.engine.data.events import UNBOUNDED
from app.engine.fitting import refresh
from app.engine.pipeline import recommend
from app.engine.query import ListQuery, Seen
from app.engine.rating.tables import Tables
from app.service import loading
from app.service.fingerprint import fingerprint
from app.service.histories import histories_of
from app.service.release import release
from app.store import fits, journal, leases, removal
from app.store.expiry import expire
from app.store.feed import read_feed
from app.store.opening import open_database
from app.store.recording import record
from app.store.records.items import update_items
from app.store.records.ratings import delete_rating, rate
from app.store.transaction import transaction

USERS, ITEMS = [f"u{n}" for n in range(150)], [f"i{n}" for n in range(300)]
START = 1_700_000_000 * SECOND
WORDS = ["oak", "ash", "elm", "table", "chair", "lamp", "red", "blue"]


class Traffic:
    """Every kind of write, with the late, the repeated and the undone among them."""

    def __init__(self, database, seed):
        self.database, self.chance, self.now = database, random.Random(seed), START
        self.types, self.recent = ["view"], [("u0", "i0")]

    def pair(self):
        chance = self.chance
        if chance.random() < 0.3:
            return chance.choice(self.recent[-30:])
        user = chance.randrange(len(USERS))
        self.recent.append((USERS[user], ITEMS[(user % 5 * 60 + chance.randrange(70)) % 300]))
        return self.recent[-1]

    def moment(self):
        self.now += self.chance.choice([0, SECOND, 600 * SECOND])
        return self.now - self.chance.choice([0, 0, 0, 5 * SECOND, 3 * DAY])

    def events(self, current, count=None):
        count, pick = count or self.chance.choice([1, 1, 5, 60]), self.chance.choice
        record(
            current, [[(*self.pair(), pick(self.types), self.moment(), None) for _ in range(count)]]
        )

    def ratings(self, current):
        count, value = self.chance.choice([1, 1, 20]), self.chance.choice([1_000, 3_000, 5_000])
        rate(current, [[(*self.pair(), value, self.moment()) for _ in range(count)]])

    def crawl(self, current):
        user = self.chance.choice(["crawler", "other crawler"])
        record(
            current,
            [[(user, item, "view", self.now, None) for item in self.chance.sample(ITEMS, 90)]],
        )

    def title(self, current, item=None):
        title = " ".join(self.chance.sample(WORDS, 2))
        update_items(current, [ItemUpdate(item or self.chance.choice(ITEMS[:12]), title=title)])

    def write(self):
        """Gives the changes as the instance that wrote them has them."""
        pick = self.chance.choice
        common = [self.events] * 12 + [self.ratings] * 5 + [self.title] * 2
        others = [
            self.crawl,
            lambda current: self.events(current, 400),
            lambda current: delete_rating(current, *self.pair(), self.moment()),
            lambda current: removal.forget_events(current, *self.pair()),
            lambda current: removal.merge_users(current, *self.chance.sample(USERS, 2)),
            lambda current: removal.erase_user(current, f"u{self.chance.randrange(140, 150)}"),
            lambda current: removal.delete_item(
                current, pick(ITEMS), with_ratings=True, with_events=True
            ),
        ]
        with transaction(self.database, remember=True) as current:
            for _ in range(pick([1, 1, 3])):
                pick(common + others)(current)
        return current.changes()


def started(database, room):
    with read_feed(database) as feed:
        return loading.with_published_fit(loading.stored_model(feed, Tables(0), room), feed)


def followed(database, model):
    with read_feed(database) as feed:
        return model.after(feed.after(model.mark.position, 10**6)).within_room()


def answers(database, model):
    with read_feed(database) as feed:
        histories = histories_of(feed, model, range(len(model.users.ids)))
    found = fingerprint(model, model.users.ids, model.catalogue.vocabulary.ids, histories)
    lists = []
    for user_id in USERS[::5]:
        user = model.user_key(user_id)
        whole = replace(model, recalled=(user, histories[user])) if user in histories else model
        for asked in ({}, {"seen": Seen.INCLUDE, "goal": "purchase"}, {"algorithm": "trending"}):
            lists.append(recommend(whole, ListQuery(user_id=user_id, k=20, **asked)))
    return found["digests"], found["lists"], lists


def test_instances_agree_to_the_last_bit_whenever_they_started(database_url, monkeypatch, soak):
    # So that the log is cut, and a few writes count as imports.
    for module in (live, live_start):
        monkeypatch.setattr(module, "WINDOW", 1_500)
    monkeypatch.setattr(journal, "MOST_ADDED", 300)
    monkeypatch.setattr(journal, "_BULK_FROM", 300)
    database = open_database(database_url)
    traffic = Traffic(database, database_url[0])
    with transaction(database) as current:
        traffic.events(current, 2_500)
        for item in ITEMS:
            traffic.title(current, item)
    with read_feed(database) as feed:
        made = refresh(loading.stored_model(feed, Tables(0), UNBOUNDED))
    token = leases.take(database, release(), "test", None)
    assert fits.publish(database, release(), token, made.arrays(), made.mark, made.moment)
    writer, follower = started(database, UNBOUNDED), started(database, 500)
    traffic.types += ["view", "view", "cart", "purchase", "return"]
    for turn in range(40 if soak else 4):
        for _ in range(70):
            writer = writer.after(traffic.write())
            if traffic.chance.random() < 0.1:
                follower = followed(database, follower)
        assert expire(database, 0, START + turn * DAY) is not None
        writer, follower = followed(database, writer), followed(database, follower)
        expected = answers(database, started(database, 0))
        assert answers(database, writer) == expected
        assert answers(database, follower) == expected
    assert len(writer.signals.rules.floods)
    assert len(writer.signals.by_type) == 3
    assert follower.events.held <= 500 < writer.events.held == writer.events.count
    database.close()


@pytest.mark.parametrize("fault", ["another's lease", "an older fit", "a restore"])
def test_a_late_fit_is_refused(database_url, fault):
    database = open_database(database_url)
    traffic, marks = Traffic(database, 0), []
    for _ in range(2):
        marks.append(traffic.write().mark)
    token, arrays = leases.take(database, "1", "first", None), {"a": live.NO_MOVES}
    assert leases.take(database, "1", "second", None) is None
    assert fits.publish(database, "1", token, arrays, marks[1], 1)
    if fault == "another's lease":
        leases.give_back(database, token)
        assert leases.take(database, "1", "second", None)
        with pytest.raises(leases.LeaseLost):
            fits.publish(database, "1", token, arrays, marks[1], 2)
    else:
        mark = marks[0] if fault == "an older fit" else marks[1]._replace(token=1)
        assert not fits.publish(database, "1", token, arrays, mark, 2)
    with read_feed(database) as feed:
        assert fits.published(feed, "1").refreshed_at == 1
    database.close()


def test_no_instance_replays_events_whose_type_has_given_its_key_to_another(sqlite_url):
    database = open_database(sqlite_url)
    with transaction(database) as current:
        record(current, [[("ann", "A", f"type-{n}", START, None) for n in range(31)]])
    with read_feed(database) as feed:
        made = refresh(loading.stored_model(feed, Tables(0), UNBOUNDED), tune=False)
    token = leases.take(database, release(), "test", None)
    assert fits.publish(database, release(), token, made.arrays(), made.mark, made.moment)
    with transaction(database) as current:
        record(current, [[("bob", "A", "view", START, None)]])
        removal.erase_user(current, "bob")
    assert started(database, UNBOUNDED)
    with transaction(database) as current:
        record(current, [[("ann", "A", "return", START, None)]])
    assert started(database, UNBOUNDED) is None
    database.close()


def test_histories_are_not_read_from_a_database_with_another_past(sqlite_url):
    database = open_database(sqlite_url)
    with transaction(database) as current:
        Traffic(database, 0).events(current)
    with read_feed(database) as feed:
        model = loading.stored_model(feed, Tables(0), 0)
        assert histories_of(feed, model, [0])
        with pytest.raises(Unavailable, match="restored"):
            histories_of(feed, replace(model, mark=model.mark._replace(token=1)), [0])
    database.close()


def test_a_fit_is_not_read_until_the_instance_has_reached_its_position(serve, sqlite_url):
    with serve(sqlite_url, fit=False) as api:
        database = api.service.database
        token = leases.take(database, release(), "test", None)
        with database.write() as session:
            leases.renew(database, session, token, fitted_at=9, refreshed_at=1, manifest="unread")
        api.service.sharing.sharer.request().result(30)
        assert not api.stats()["problems"]


def test_tidying_keeps_the_journal_that_any_release_needs_and_drops_a_retired_fit(database_url):
    database = open_database(database_url)
    traffic, tokens = Traffic(database, 0), {}
    for name in ("old", "new"):
        with transaction(database) as current:
            traffic.events(current)
        tokens[name], arrays = leases.take(database, name, name, None), {"a": current.journal}
        assert fits.publish(database, name, tokens[name], arrays, current.mark, 1)

    def left_after_tidying():
        fits.tidy(database, tokens["new"], 99)
        with read_feed(database) as feed:
            parts = feed.session.command("SELECT release FROM slopeone_fit_parts").scalars().all()
            return feed.journal_from, len(list(feed.journal(0, 99))), sorted(parts)

    assert left_after_tidying() == (1, 1, ["new", "old"])
    with database.write() as session:
        session.command("UPDATE slopeone_fits SET expires = 0 WHERE release = 'old'")
    assert left_after_tidying() == (2, 0, ["new"])
    database.close()
