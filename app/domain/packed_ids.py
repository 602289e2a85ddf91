"""Ids by key, without an object for each: millions take little more than their text."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from app.domain.arrays import Int32s


class IdPage(NamedTuple):
    """`keys` ascend, and `text` has a line for each. An id is never empty, so that is no id."""

    keys: Int32s
    text: bytes

    @classmethod
    def of(cls, pairs: Iterable[Sequence[Any]]) -> IdPage:
        """From at least one (key, id or None)."""
        keys, ids = zip(*sorted(pairs, key=itemgetter(0)), strict=True)
        return cls(np.array(keys, np.int32), "\n".join([name or "" for name in ids]).encode())

    def lines(self) -> list[str]:
        return self.text.decode().split("\n")

    def pairs(self) -> Iterator[tuple[int, str | None]]:
        return zip(self.keys.tolist(), [line or None for line in self.lines()], strict=True)


class PackedIds(Mapping[int, str | None]):
    """To be read through in order."""

    def __init__(self, pages: Iterable[IdPage]) -> None:
        self.pages = list(pages)

    def __len__(self) -> int:
        return sum(len(page.keys) for page in self.pages)

    def __iter__(self) -> Iterator[int]:
        return (key for page in self.pages for key in page.keys.tolist())

    def __getitem__(self, key: int) -> str | None:
        return self._unpacked[key]

    def values(self) -> ValuesView[str | None]:
        return _Ids(self)

    def items(self) -> ItemsView[int, str | None]:
        return _KeysAndIds(self)

    @cached_property
    def _unpacked(self) -> dict[int, str | None]:
        return dict(self.items())


class _Ids(ValuesView[str | None]):
    _mapping: PackedIds

    def __iter__(self) -> Iterator[str | None]:
        return (line or None for page in self._mapping.pages for line in page.lines())


class _KeysAndIds(ItemsView[int, str | None]):
    _mapping: PackedIds

    def __iter__(self) -> Iterator[tuple[int, str | None]]:
        return (pair for page in self._mapping.pages for pair in page.pairs())
