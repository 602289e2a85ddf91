"""Events in one transaction, in the feed, and in SQLite's files."""

from contextlib import closing

from app.domain.events import TooManyTypes
from app.domain.journal import ACTION, ITEM, RECORDED, REMOVED, STORED_AT, USER
from app.store import removal
from app.store.feed import read_feed
from app.store.opening import open_database
from app.store.recording import KnownKeys, record
from app.store.transaction import transaction


def views(user, items, kind="view", time=None, order=None):
    return [(user, item, kind, time, order) for item in items]


def test_the_writers_changes_and_the_feed_agree_when_one_transaction_adds_and_forgets(database):
    with transaction(database) as current:
        record(current, [views("ann", "AB", time=5), views("bob", "A", time=5)])
    with transaction(database, remember=True) as current:
        record(current, [views("ann", "AC")])
        removal.forget_events(current, "ann", "A")
        removal.forget_events(current, "bob", None)
        assert record(current, [views("ann", "A", time=5), views("bob", "B")]) == [(0, 1), (1, 0)]
    with read_feed(database) as feed:
        for changes in (current.changes(), feed.after(1, 2)):
            story = changes.journal[:, [ACTION, USER, ITEM, STORED_AT]].tolist()
            assert story[:2] + sorted(story[2:5]) + story[5:] == [
                [RECORDED, 0, 0, 0],
                [RECORDED, 0, 2, 0],
                [REMOVED, 0, 0, 1],
                [REMOVED, 0, 0, 2],
                [REMOVED, 1, 0, 1],
                [RECORDED, 1, 1, 0],
            ]
            assert sorted(zip(changes.events.users, changes.events.items, strict=True)) == [
                (0, 2),
                (1, 1),
            ]
        assert feed.after(1, 1) is None
        assert feed.totals().events == 3


def test_of_requests_that_want_the_last_type_the_first_gets_it_and_the_other_fails_alone(database):
    with transaction(database) as current:
        record(current, [views("ann", "A", f"t{n}") for n in range(31)])
        first, second, third = record(current, [views(u, "A", u) for u in ("x", "y", "t0")])
    assert (first, type(second), third) == ((1, 0), TooManyTypes, (1, 0))
    with read_feed(database) as feed:
        assert list(feed.everything().users.values()) == ["ann", "x", "t0"]


def test_a_key_from_before_the_transaction_is_not_used_for_a_user_whom_it_erased(database):
    with transaction(database) as current:
        record(current, [views("ann", "A")])
    with transaction(database, remember=True) as current:
        removal.erase_user(current, "ann")
        record(current, [views("ann", "A")], KnownKeys(*[lambda _: 0] * 3))
    assert current.changes().events.users.tolist() == [1]


def test_an_erased_users_order_ids_leave_the_files(sqlite_url, tmp_path):
    with closing(open_database(sqlite_url)) as database:
        for number in range(30):
            with transaction(database) as current:
                users = [f"user-{n}" for n in range(60)]
                record(current, [views(u, "A", order=f"order-of-{u}-{number}") for u in users])
        with transaction(database) as current:
            for number in range(0, 60, 2):
                removal.erase_user(current, f"user-{number}")
        database.scrub()
        files = b"".join(path.read_bytes() for path in tmp_path.glob("slopeone.db*"))
    assert [n for n in range(60) if f"order-of-user-{n}-".encode() in files] == [*range(1, 60, 2)]
