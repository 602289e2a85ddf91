"""Arrays with a row for each user or item, in versions that cost only what they change.

A reader gets plain arrays that never change. The writer keeps a few copies: it takes one that no
reader holds any more, repeats there the changes that it has missed, and makes the next version in
it. Only when every copy is held, or too far behind, are the arrays copied whole.
"""

import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s

Array = NDArray[Any]

# The newest version, the one before it, the deviation table's, and a refresh's.
MOST_COPIES = 4
# Catching up on one version takes as long as copying so many rows, and on one row as so many.
_VERSION_COST, _ROW_COST = 256, 4
# Up to this size, a plain copy is quicker than looking for one to reuse.
SMALL_BYTES = 2**18
_NO_KEYS = np.empty(0, np.int32)


@dataclass(slots=True)
class _Step:
    """A link in the history. Links point forward, so the past is freed when nobody is there."""

    changed: Int32s
    cost_so_far: int = 0
    following: _Step | None = None

    def changes_until(self, later: _Step) -> Int32s | None:
        parts, step = [_NO_KEYS], self
        while step is not later:
            if step.following is None:
                return None
            step = step.following
            parts.append(step.changed)
        return np.concatenate(parts)


class _Copy(NamedTuple):
    """Memory as it stands at `step`. A loan lives as long as any view of that version's array."""

    step: _Step
    memory: list[Array]
    loans: list[weakref.ref[Array]]


@dataclass(frozen=True, slots=True)
class Columns:
    arrays: tuple[Array, ...]
    _step: _Step
    _copies: list[_Copy]

    @classmethod
    def of(cls, *arrays: Array) -> Columns:
        """The arrays are of one length."""
        return cls(arrays, _Step(_NO_KEYS), [])

    def edited(self, keys: Int32s, length: int) -> Columns:
        """The next version, padded with zeros. One thread at a time.

        The caller may write to the rows `keys`, and to no others, before any reader gets it.
        """
        step = _Step(keys, self._step.cost_so_far + _VERSION_COST + _ROW_COST * len(keys))
        # A second version after this one starts a history of its own.
        copies = self._copies if self._step.following is None else []
        self._step.following = self._step.following or step
        if sum([array.nbytes for array in self.arrays]) <= SMALL_BYTES:
            return Columns(tuple([padded(array, length) for array in self.arrays]), step, copies)
        memory = self._caught_up(copies, length) or self._copied(length)
        # Numpy does not look through a memoryview, so every slice of a loan keeps the loan alive.
        arrays = tuple(np.asarray(whole[:length].data) for whole in memory)
        copies.append(_Copy(step, memory, list(map(weakref.ref, arrays))))
        del copies[:-MOST_COPIES]
        return Columns(arrays, step, copies)

    def differences(self, other: Columns) -> Int32s:
        """The rows that may differ from those of an earlier or a later version, in order."""
        first, last = sorted((self._step, other._step), key=lambda step: step.cost_so_far)
        changed = first.changes_until(last)
        if changed is None:
            return np.arange(max(len(self.arrays[0]), len(other.arrays[0])), dtype=np.int32)
        return np.unique(changed)

    def _caught_up(self, copies: list[_Copy], length: int) -> list[Array] | None:
        oldest = self._step.cost_so_far - length
        copies[:] = [
            copy
            for copy in copies
            if copy.step.cost_so_far >= oldest and len(copy.memory[0]) >= length
        ]
        for at in reversed(range(len(copies))):
            step, memory, loans = copies[at]
            if all(loan() is None for loan in loans):
                del copies[at]
                missed = step.changes_until(self._step)
                for stale, array in zip(memory, self.arrays, strict=True):
                    stale[missed] = array[missed]
                return memory
        return None

    def _copied(self, length: int) -> list[Array]:
        return [padded(array, with_room(length)) for array in self.arrays]


def padded(array: Array, length: int) -> Array:
    """A copy, extended with zeros."""
    if length == len(array):
        return array.copy()
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    # Zeros take no memory until they are written to, and on a site of events most users' are zeros.
    if array.nbytes <= SMALL_BYTES or array.any():
        longer[: len(array)] = array
    return longer


def with_room(length: int) -> int:
    """A capacity at which growing row by row copies each row a few times in all."""
    return length + length // 8 + 16


def holding(array: Array, length: int) -> Array:
    """The array itself if it is long enough, and otherwise a copy with room to grow."""
    return array if len(array) >= length else padded(array, with_room(length))
