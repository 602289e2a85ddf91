"""The benchmark's peers that need no library of their own. A broken peer would flatter `auto`."""

import numpy as np
import pytest
from scipy import sparse

from app.evaluation import protocols, splits
from benchmarks.quality.asking import questions
from benchmarks.quality.peers import ease, session_knn, trending
from benchmarks.quality.peers.stream import Stream
from tests.engine.sites import SCALE, serials


@pytest.fixture(scope="module")
def replay():
    return protocols.by_visit(splits.by_time(serials(), SCALE), 60)


def lists_of(family, given):
    stream = Stream(**given)
    return stream.lists(family.scores(stream))


@pytest.mark.parametrize("family", [ease, session_knn])
def test_a_personal_peer_finds_the_next_item_of_a_serial(replay, family):
    every = np.arange(len(replay.users))
    found = lists_of(family, questions(replay)).values()
    assert max(replay.score(lists, every).value for lists in found) > 0.9


@pytest.mark.parametrize("family", [ease, session_knn, trending])
def test_a_peer_sees_nothing_after_a_request(replay, family):
    given = questions(replay)
    known = given["known"][30]
    changed = given | {"items": np.append(given["items"][:known], given["items"][known:][::-1])}
    before, after = lists_of(family, given), lists_of(family, changed)
    assert all(np.array_equal(before[name][:31], after[name][:31]) for name in before)
    assert not any(np.array_equal(before[name], after[name]) for name in before)


@pytest.mark.parametrize("users", [10, 50])
def test_ease_has_its_published_weights_with_few_users_or_many(users):
    matrix = (np.random.default_rng(0).random((users, 30)) < 0.3).astype(np.float32)
    inverse = np.linalg.inv(matrix.T @ matrix + 5 * np.eye(30))
    expected = -inverse / inverse.diagonal()
    assert ease._weights(sparse.csr_matrix(matrix), 5) == pytest.approx(expected, abs=1e-5)
