"""Outside ids: opaque text that is compared character by character."""

import re
from array import array
from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from operator import itemgetter
from typing import Any

from app.domain import limits
from app.domain.errors import InvalidInput

# A character class that Python, Rust, RE2 and JavaScript all read alike.
CONTROL_CHARACTERS = r"\x00-\x1f\x7f-\x9f"
ID_RULE = f"an id is text of 1 to {limits.ID_LENGTH} characters without control characters"

_ID = re.compile(rf"[^{CONTROL_CHARACTERS}\ud800-\udfff]{{1,{limits.ID_LENGTH}}}")


def check_id(text: str) -> str:
    if not _ID.fullmatch(text):
        raise InvalidInput(ID_RULE)
    return text


class PackedIds(Mapping[int, str | None]):
    """Ids by key, to be read through in order. Millions take little more than their text."""

    def __init__(self, pages: Iterable[Sequence[Sequence[Any]]]) -> None:
        """From pages of (key, id or None)."""
        self._keys, self._texts = array("i"), list[bytes]()
        for page in pages:
            keys, ids = zip(*sorted(page, key=itemgetter(0)), strict=True)
            self._keys.extend(keys)
            # An id is never empty, and holds no line break.
            self._texts.append("\n".join([name or "" for name in ids]).encode())

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[int]:
        return iter(self._keys)

    def __getitem__(self, key: int) -> str | None:
        return self._unpacked[key]

    def values(self) -> ValuesView[str | None]:
        return _Ids(self)

    def items(self) -> ItemsView[int, str | None]:
        return _KeysAndIds(self)

    def stream(self) -> Iterator[str | None]:
        return (name or None for text in self._texts for name in text.decode().split("\n"))

    @cached_property
    def _unpacked(self) -> dict[int, str | None]:
        return dict(self.items())


class _Ids(ValuesView[str | None]):
    _mapping: PackedIds

    def __iter__(self) -> Iterator[str | None]:
        return self._mapping.stream()


class _KeysAndIds(ItemsView[int, str | None]):
    _mapping: PackedIds

    def __iter__(self) -> Iterator[tuple[int, str | None]]:
        return zip(self._mapping, self._mapping.stream(), strict=True)
