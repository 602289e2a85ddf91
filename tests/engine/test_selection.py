"""Picking the best, and hash sets, against plain Python."""

import numpy as np
import pytest

from app.engine.hashing import distinct, holds, key_set
from app.engine.selection import select_largest, top_places


@pytest.mark.parametrize("wanted", [0, 1, 7, 100, 600])
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_selection_equals_a_sort_even_with_ties(wanted, decimals):
    values = np.random.default_rng(0).normal(size=500).round(decimals).astype(np.float32)
    chosen = np.empty(wanted, np.int32)
    chosen = chosen[: select_largest(values, chosen)]
    assert len(set(chosen)) == len(chosen)
    assert sorted(values[chosen], reverse=True) == sorted(values[values > 0], reverse=True)[:wanted]


@pytest.mark.parametrize("count", [0, 1, 10, 600])
def test_the_top_equals_a_sort_by_score_and_then_by_id(count):
    random = np.random.default_rng(0)
    scores = np.where(random.random(500) < 0.1, np.nan, random.normal(size=500).round(1))
    items, ranks = (random.permutation(900).astype(np.int32) for _ in range(2))
    expected = sorted(
        np.flatnonzero(scores == scores), key=lambda at: (-scores[at], ranks[items[at]])
    )
    assert top_places(scores, items[:500], ranks, count).tolist() == expected[:count]


@pytest.mark.parametrize("size", [0, 1, 2, 300])
def test_a_hash_set_equals_pythons(size):
    keys = np.random.default_rng(0).integers(400, size=size, dtype=np.int32) * 1_024
    table, asked = key_set(keys), range(0, 500 * 1_024, 1_024)
    assert {key for key in asked if holds(table, key)} == set(keys.tolist())
    assert distinct(keys).tolist() == list(dict.fromkeys(keys.tolist()))
