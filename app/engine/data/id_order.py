"""The order of the item ids, which breaks ties, kept up without renumbering for each new item."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from app.domain.arrays import Bools, Int32s, Int64s
from app.engine.data.columns import Columns

# Ranks stand this far apart, so all are renumbered once in so many new items.
WIDEST_GAP = 2_048


@dataclass(frozen=True, eq=False)
class IdOrder:
    """`_settled` and `_recent` are keys in the order of their ids. A recent one takes a rank in the
    gap before the settled one at its entry in `_places`.
    """

    _ranks: Columns = field(default_factory=lambda: Columns.of(np.empty(0, np.int32)))
    _settled: Int32s = field(default_factory=lambda: np.empty(0, np.int32))
    _recent: Int32s = field(default_factory=lambda: np.empty(0, np.int32))
    _places: Int64s = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def ranks(self) -> Int32s:
        """By key: numbers that compare as the ids do. Those of deleted items mean nothing."""
        return self._ranks.arrays[0]

    @cached_property
    def keys(self) -> Int32s:
        """In order. A deleted item stays until the next renumbering."""
        return np.insert(self._settled, self._places, self._recent)

    def extended(self, ids: list[str], deleted: Bools) -> IdOrder:
        """With the keys that are new, up to the length of `deleted`."""
        if len(deleted) == len(self.ranks):
            return self
        id_of = ids.__getitem__
        new = sorted((k for k in range(len(self.ranks), len(deleted)) if not deleted[k]), key=id_of)

        def places_among(keys: Int32s) -> list[int]:
            if not len(known := keys.data):
                return [0] * len(new)
            return [bisect_left(known, id_of(key), key=id_of) for key in new]

        among_recent = places_among(self._recent)
        recent = np.insert(self._recent, among_recent, new)
        places = np.insert(self._places, among_recent, places_among(self._settled))
        gap = _gap(self._settled)
        if len(recent) >= gap:
            keys = np.insert(self._settled, places, recent)
            return _renumbered(keys[~deleted[keys]], len(deleted))
        ranks = self._ranks.edited(recent, len(deleted))
        ranks.arrays[0][recent] = places * gap + np.arange(len(recent))
        return IdOrder(ranks, self._settled, recent, places)


def _gap(settled: Int32s) -> int:
    return min(WIDEST_GAP, (2**31 - 1) // (len(settled) + 1))


def _renumbered(keys: Int32s, length: int) -> IdOrder:
    ranks = np.zeros(length, np.int32)
    ranks[keys] = np.arange(1, len(keys) + 1) * _gap(keys) - 1
    return IdOrder(Columns.of(ranks), keys)
