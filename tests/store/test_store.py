"""One suite for both databases."""

import threading

import numpy as np
import pytest

from app.domain import times
from app.domain.errors import Conflict, InvalidInput
from app.domain.items import ItemUpdate
from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import Scale
from app.store.bulk import Merged, merge_ratings
from app.store.feed import poll, read_feed
from app.store.records.items import update_items
from app.store.records.ratings import delete_rating, rate
from app.store.removal import erase_user
from app.store.scale import set_scale
from app.store.transaction import transaction


def write(database, *rows):
    with transaction(database) as current:
        return rate(current, [rows])[0]


def merge(database, *rows):
    users, items = (list(dict.fromkeys(row[side] for row in rows)) for side in (0, 1))
    keyed = [(users.index(user), items.index(item), *rest) for user, item, *rest in rows]
    with transaction(database) as current:
        return merge_ratings(current, users, items, [RatingRows.from_table(keyed)])


def stored(database):
    with read_feed(database) as feed:
        everything = feed.everything()
    rows = zip(*(column.tolist() for column in everything.ratings.columns), strict=True)
    return {(everything.users[u], everything.items[i].item_id): (v, t) for u, i, v, t in rows}


def test_the_later_time_wins_and_between_equal_times_the_later_write(database):
    assert write(database, ("a", "X", 1_000, 20), ("a", "X", 2_000, 10)) == (1, 1)
    assert write(database, ("a", "X", 3_000, 19)) == (0, 1)
    assert write(database, ("a", "X", 4_000, 20)) == (1, 0)
    assert stored(database) == {("a", "X"): (4_000, 20)}


def test_a_write_with_no_time_wins_and_is_never_stamped_earlier_than_what_it_replaces(database):
    ahead = times.now() + 200 * times.SECOND
    write(database, ("a", "X", 1_000, ahead))
    write(database, ("a", "X", 2_000, None))
    assert stored(database) == {("a", "X"): (2_000, ahead)}


def test_a_deletion_holds_against_older_writes_even_if_it_came_first(database):
    write(database, ("a", "X", 1_000, 10))
    with transaction(database) as current:
        delete_rating(current, "a", "X", 9)
        delete_rating(current, "a", "Y", 20)
        delete_rating(current, "stranger", "X", None)
    assert write(database, ("a", "Y", 1_000, 19)) == (0, 1)
    assert stored(database) == {("a", "X"): (1_000, 10)}
    with read_feed(database) as feed:
        assert list(feed.everything().users.values()) == ["a"]


def test_a_files_rows_follow_the_same_rule_and_lose_when_they_have_no_time(database):
    none = times.NO_TIME
    merge(database, ("a", "untimed", 1_000, none), ("a", "same", 1_000, none))
    write(database, *(("a", item, 1_000, 10) for item in ("timed", "older", "equal", "deleted")))
    with transaction(database) as current:
        delete_rating(current, "a", "deleted", 11)
    offered = {"untimed": none, "timed": none, "deleted": none, "older": 9, "equal": 10, "new": 1}
    rows = [("a", item, 2_000, time) for item, time in offered.items()]
    assert merge(database, *rows, ("a", "same", 1_000, none)) == Merged(
        stored=3, unchanged=1, stale=3
    )
    changed = {item for (_, item), (value, _) in stored(database).items() if value == 2_000}
    assert changed == {"untimed", "equal", "new"}


def test_a_failed_transaction_leaves_nothing_not_even_its_position(database):
    def fail():
        with transaction(database) as current:
            rate(current, [[("a", "X", 1_000, None)]])
            raise RuntimeError

    before = poll(database)[0]
    with pytest.raises(RuntimeError):
        fail()
    assert (poll(database)[0], stored(database)) == (before, {})


def test_the_feed_has_each_changed_row_once_in_its_latest_state(database):
    write(database, ("a", "X", 1_000, 1), ("a", "Y", 1_000, 1))
    mark = poll(database)[0]
    for value in (2_000, 3_000, ABSENT):
        write(database, ("a", "Y", value, 2))
    with read_feed(database) as feed:
        assert np.column_stack(feed.after(mark.position, 1).ratings.columns).tolist() == [
            [0, 1, ABSENT, 2]
        ]
        assert feed.after(0, 1) is None
        assert feed.has_passed(mark)
        assert not feed.has_passed(mark._replace(token=mark.token + 1))


def test_a_reader_sees_one_position_whatever_is_written_meanwhile(database):
    write(database, ("a", "X", 1_000, 1))
    with read_feed(database) as feed:
        write(database, ("b", "Y", 1_000, 1))
        assert (len(feed.everything().ratings), feed.everything().users) == (1, {0: "a"})


def test_a_follower_misses_nothing_of_concurrent_writers(database):
    def work(name):
        for number in range(25):
            write(database, (f"{name}{number}", "X", 1_000, None))

    writers = [threading.Thread(target=work, args=(name,)) for name in "abcd"]
    for writer in writers:
        writer.start()
    seen, position = [], 0
    while any(writer.is_alive() for writer in writers) or position < poll(database)[0].position:
        with read_feed(database) as feed:
            seen += feed.after(position, 1_000).ratings.users.tolist()
            position = feed.mark.position
    assert (sorted(seen), position) == (list(range(100)), 100)


def test_more_rows_than_one_statement_holds_come_back_whole(database):
    rows = [(f"u{n % 97}", f"i{n}", n - 5_000, n) for n in range(10_000)]
    write(database, *rows)
    assert stored(database) == {(user, item): (value, time) for user, item, value, time in rows}


@pytest.mark.parametrize("erased", [["a"], ["b"], ["é"], ["a", "b", "é"]])
def test_erased_users_are_read_with_no_id_in_their_places(database, erased):
    user_ids = ["a", "b", "é"]
    write(database, *((user_id, "x", 1_000, 1) for user_id in user_ids))
    with transaction(database) as current:
        for user_id in erased:
            erase_user(current, user_id)
    with read_feed(database) as feed:
        found = list(feed.everything().users.items())
    assert found == [(key, None if name in erased else name) for key, name in enumerate(user_ids)]


def test_a_scale_that_would_strand_ratings_is_refused(database):
    write(database, ("a", "X", 4_500, None))
    with pytest.raises(Conflict, match=r"4\.5"), transaction(database) as current:
        set_scale(current, Scale.between(0, 1), force=True)
    with transaction(database) as current:
        set_scale(current, Scale.between(1, 4.5), force=False)
    with read_feed(database) as feed:
        assert feed.scale == Scale(1_000, 4_500)


def test_an_item_update_changes_only_the_fields_that_it_has(database):
    with transaction(database) as current:
        assert (
            update_items(
                current, [ItemUpdate("X", "Title", ("a", "b", "a")), ItemUpdate("X", hidden=True)]
            )
            == 1
        )
        assert update_items(current, [ItemUpdate("X", "Title")]) == 0
    with read_feed(database) as feed:
        record = feed.everything().items[0]
    assert (record.title, record.categories, record.hidden) == ("Title", ("a", "b"), True)


def test_a_file_may_not_take_a_user_past_the_limit(database, monkeypatch):
    monkeypatch.setattr("app.domain.limits.RATINGS_PER_USER", 2)
    merge(database, ("a", "X", 1_000, 1), ("a", "Y", 1_000, 1), ("b", "Z", 1_000, 1))
    with pytest.raises(InvalidInput, match="'a' would have more than 2"):
        merge(database, ("a", "Z", 1_000, 1))
    assert len(stored(database)) == 3


def test_a_file_counts_a_rating_that_was_deleted_towards_the_limit(database, monkeypatch):
    monkeypatch.setattr("app.domain.limits.RATINGS_PER_USER", 2)
    write(database, ("a", "X", 1_000, 1), ("a", "Y", 1_000, 1), ("a", "Z", ABSENT, 1))
    with pytest.raises(InvalidInput, match="'a' would have more than 2"):
        merge(database, ("a", "Z", 1_000, 2))


def test_a_user_who_is_past_the_limit_fails_no_file_that_adds_nothing_to_them(
    database, monkeypatch
):
    write(database, *(("long", item, 1_000, 1) for item in "XYZ"))
    monkeypatch.setattr("app.domain.limits.RATINGS_PER_USER", 2)
    assert merge(database, ("other", "X", 1_000, 1), ("long", "X", 2_000, 2)).stored == 2
