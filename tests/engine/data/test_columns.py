import random
import weakref

import numpy as np

from app.engine.data.columns import Columns

# Long enough for memory to be reused.
LENGTH = 40_000


def with_row(columns, key, value, length=LENGTH):
    after = columns.edited(np.array([key], np.int32), length)
    for array in after.arrays:
        array[key] = value
    return after


def test_whatever_a_reader_holds_of_a_version_never_changes():
    rng, held = random.Random(0), []
    columns = Columns.of(np.zeros(LENGTH, np.int64), np.zeros((LENGTH, 2), np.float32))
    plain = np.zeros(3 * LENGTH)
    for step in range(1, 1_000):
        length = len(columns.arrays[0]) + rng.choice([0, 0, 5])
        key = rng.choice([rng.randrange(20), length - 1])
        columns, plain[key] = with_row(columns, key, step, length), step
        assert np.array_equal(columns.arrays[0], plain[:length])
        assert np.array_equal(columns.arrays[1][:, 1], plain[:length])
        if rng.random() < 0.2:
            # Only a slice of a slice, of one of the arrays.
            view = rng.choice([columns.arrays[0], columns.arrays[1][:, 0]])[:30][:20]
            held.append((view, plain[:20].copy()))
        if held and rng.random() < 0.2:
            assert np.array_equal(*held.pop(rng.randrange(len(held))))


def test_two_versions_made_from_one_do_not_see_each_other():
    base = with_row(with_row(Columns.of(np.zeros(LENGTH)), 0, 1), 1, 1)
    left, right = with_row(base, 2, 1), with_row(base, 3, 1)
    for key in range(4, 8):
        left, right = with_row(left, key, 0), with_row(right, key, 0)
    assert [np.flatnonzero(c.arrays[0]).tolist() for c in (left, right)] == [[0, 1, 2], [0, 1, 3]]
    assert {2, 3} <= set(left.differences(right))


def test_differences_are_the_rows_edited_between_two_versions_either_way():
    first = with_row(Columns.of(np.zeros(LENGTH)), 1, 1)
    last = with_row(with_row(with_row(first, 9, 1), 4, 1), 9, 2)
    with_row(last, 7, 1)
    assert first.differences(last).tolist() == last.differences(first).tolist() == [4, 9]


def test_the_history_is_let_go_after_a_reader_has_left():
    readers = [Columns.of(np.zeros(LENGTH))]
    for key in range(3):
        readers.append(with_row(readers[-1], key, 1))
    keys = np.array([5], np.int32)
    columns, remembered = readers[-1].edited(keys, LENGTH), weakref.ref(keys)
    del readers, keys
    for _ in range(LENGTH // 100):
        columns = with_row(columns, 6, 1)
    assert remembered() is None
