"""The rows in the order fed, and the requests among them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
# A peer with its setting, a request, and a score for every item.
Scores = Iterator[tuple[str, int, Array]]

TOP = 10
# Rarer items would not reach a top ten, and scoring them takes many minutes.
MOST_ITEMS = 20_000


class Stream:
    """A request sees the first `known` rows. `own` has those of its user, oldest first."""

    def __init__(
        self, users: Array, items: Array, liked: Array, asking: Array, known: Array, fits: Array
    ) -> None:
        counts = np.bincount(items[: fits[0]], minlength=items.max() + 1)
        self._common = np.sort(np.argsort(-counts, kind="stable")[:MOST_ITEMS])
        kept = np.isin(items, self._common)
        before = np.append(0, np.cumsum(kept))
        self.users, self.liked = users[kept], liked[kept]
        self.items = np.searchsorted(self._common, items[kept])
        self.asking, self.known, self.fits = asking, before[known], before[fits]
        self.shape = users.max() + 1, len(self._common)
        by_user = Index(self.users)
        self.own = [by_user.rows(user, seen) for user, seen in zip(asking, self.known, strict=True)]

    @property
    def kinds(self) -> dict[str, Array]:
        """The rows that a peer may count: all of them, or the liked ones if that differs."""
        everything = {"rated": np.ones_like(self.liked)}
        return everything if self.liked.all() else everything | {"liked": self.liked}

    def profile(self, case: int, counted: Array) -> Array:
        """The items of the counted rows, each once, the newest first."""
        own = self.own[case]
        items = self.items[own[counted[own]]][::-1]
        return items[np.sort(np.unique(items, return_index=True)[1])]

    def matrices(self, counted: Array) -> Iterator[tuple[sparse.csr_matrix, Array]]:
        """For each fit: the matrix of the counted rows so far, and the requests that it serves."""
        for start, end in zip(self.fits, [*self.fits[1:], np.inf], strict=True):
            rows = np.flatnonzero(counted[:start])
            ones = np.ones(len(rows), np.float32)
            matrix = sparse.csr_matrix((ones, (self.users[rows], self.items[rows])), self.shape)
            yield matrix.sign(), np.flatnonzero((self.known >= start) & (self.known < end))

    def lists(self, scored: Scores) -> dict[str, Array]:
        """Each peer's best items that the user has not rated."""
        lists: dict[str, Array] = defaultdict(lambda: np.zeros((len(self.known), TOP), np.int32))
        for name, case, scores in scored:
            scores[self.items[self.own[case]]] = -np.inf
            chosen = np.flatnonzero(scores >= np.partition(scores, -TOP)[-TOP])
            best = chosen[np.argsort(-scores[chosen], kind="stable")[:TOP]]
            lists[name][case] = self._common[best]
        return lists


class Index:
    """The rows of each user, or of each item, in order."""

    def __init__(self, keys: Array) -> None:
        self.order = np.argsort(keys, kind="stable")
        self._sorted = keys[self.order].astype(np.int64) << 32 | self.order

    def place(self, keys: Any, row: Any) -> Any:
        """Where in `order` the rows of these keys reach that row."""
        return np.searchsorted(self._sorted, np.int64(keys) << 32 | row)

    def rows(self, key: int, before: int) -> Array:
        return self.order[self.place(key, 0) : self.place(key, before)]
