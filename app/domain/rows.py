"""Many ratings at once, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.domain.arrays import Bools, Int32s, Int64s, pairs_of

# The value of a rating that is not there: deleted, or not yet given.
ABSENT = -(2**31)
# A few megabytes: how many rows are handled at once where there may be millions.
CHUNK_ROWS = 250_000


class Columnar(Protocol):
    """What RatingRows and EventRows have in common."""

    @classmethod
    def of(cls, *args: Any, **kwargs: Any) -> Self: ...
    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self: ...
    @property
    def columns(self) -> tuple[NDArray[Any], ...]: ...
    def pairs(self) -> Int64s: ...
    def __getitem__(self, chosen: Bools | Int32s | Int64s | slice) -> Self: ...
    def __len__(self) -> int: ...


def joined_columns(parts: Iterable[Columnar], empty: Columnar) -> list[NDArray[Any]]:
    """In half the memory of `np.concatenate`: buffers grow in place, and no part is kept."""
    kinds = [column.dtype for column in empty.columns]
    buffers = [bytearray() for _ in kinds]
    for part in parts:
        for buffer, column, kind in zip(buffers, part.columns, kinds, strict=True):
            buffer.extend(np.ascontiguousarray(column, kind).data)
    return list(map(np.frombuffer, buffers, kinds, strict=True))


@dataclass(frozen=True, slots=True)
class RatingRows:
    """Users and items are keys, values thousandths or ABSENT, times microseconds or NO_TIME."""

    users: Int32s
    items: Int32s
    values: Int32s
    times: Int64s

    @classmethod
    def of(
        cls, users: ArrayLike, items: ArrayLike, values: ArrayLike, times: ArrayLike
    ) -> RatingRows:
        return cls(
            np.ascontiguousarray(users, np.int32),
            np.ascontiguousarray(items, np.int32),
            np.ascontiguousarray(values, np.int32),
            np.ascontiguousarray(times, np.int64),
        )

    @classmethod
    def from_table(cls, table: Sequence[Sequence[int]] | Int64s) -> RatingRows:
        """From rows of (user, item, value, time)."""
        wide = np.asarray(table, np.int64).reshape(-1, 4)
        return cls.of(wide[:, 0], wide[:, 1], wide[:, 2], wide[:, 3])

    @classmethod
    def joined(cls, parts: Iterable[RatingRows]) -> RatingRows:
        return cls(*joined_columns(parts, NO_ROWS))

    @property
    def columns(self) -> tuple[Int32s, Int32s, Int32s, Int64s]:
        return self.users, self.items, self.values, self.times

    def table(self) -> Int64s:
        table = np.empty((len(self), 4), np.int64)
        table[:, 0], table[:, 1], table[:, 2], table[:, 3] = self.columns
        return table

    def pairs(self) -> Int64s:
        return pairs_of(self.users, self.items)

    def __getitem__(self, chosen: Bools | Int32s | Int64s | slice) -> RatingRows:
        users, items, values, times = self.columns
        return RatingRows.of(users[chosen], items[chosen], values[chosen], times[chosen])

    def __len__(self) -> int:
        return len(self.users)


NO_ROWS = RatingRows.from_table([])
