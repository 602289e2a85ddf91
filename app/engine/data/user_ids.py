"""Between user ids and keys, without an object for each: a site can have many millions.

Every version of the model shares them, which is safe because a key is never reused. One thread
writes. It stores an id before the slot that leads to it, so readers need no lock.
"""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import overload

import numpy as np
from numpy.typing import NDArray

from app.domain.arrays import Int32s, Int64s
from app.domain.events import is_guest
from app.domain.packed_ids import IdPage, PackedIds
from app.engine.compiled import kernel
from app.engine.data.columns import holding

Bytes = NDArray[np.uint8]

_PAGE = 2**16
# A span is the start of an id's bytes, with their number in so many low bits. Zero is no id.
_LENGTH_BITS = 16
_UUID_LENGTH = 36
# Marks a UUID in its 16 bytes. UTF-8 never has this byte.
_PACKED = 0xFF
_LINE_BREAK, _HYPHEN = b"\n-"
# The value of each byte as a digit of a UUID, or -1.
_DIGITS = np.array([b"0123456789abcdef".find(byte) for byte in range(256)], np.int8)
_HASH_BITS = 0x7FFF_FFFF
_EMPTY = -1


class IdList(Sequence[str | None]):
    """The ids by key; None for an erased user."""

    def __init__(self) -> None:
        self._text, self.spans, self._length = bytearray(), np.empty(0, np.int64), 0

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, key: int) -> str | None: ...
    @overload
    def __getitem__(self, key: slice) -> list[str | None]: ...
    def __getitem__(self, key: int | slice) -> str | list[str | None] | None:
        keys = range(self._length)[key]
        return _decoded(self.stored(keys)) if isinstance(keys, int) else [self[k] for k in keys]

    def __iter__(self) -> Iterator[str | None]:
        return map(_decoded, map(self.stored, range(self._length)))

    def stored(self, key: int) -> bytearray:
        return self._text[self._place(key)]

    def copy(self) -> IdList:
        copied = IdList()
        copied._text, copied.spans = self._text.copy(), self.spans.copy()
        copied._length = self._length
        return copied

    def put(self, page: IdPage) -> None:
        """What they replace is wiped from memory."""
        keys, text = page.keys, np.frombuffer(page.text, np.uint8)
        replaced = [self._place(key) for key in keys[keys < self._length].tolist()]
        packed, spans = np.empty(len(text), np.uint8), np.empty(len(keys), np.int64)
        used = _pack(text, len(self._text), packed, spans)
        length = max(self._length, keys.item(-1) + 1)
        self._text += packed[:used].data
        self.spans = holding(self.spans, length)
        self.spans[keys], self._length = spans, length
        for place in replaced:
            self._text[place] = bytes(place.stop - place.start)

    def _place(self, key: int) -> slice:
        start, length = divmod(self.spans.item(key), 1 << _LENGTH_BITS)
        return slice(start, start + length)


class IdIndex:
    """The keys by id: a hash table with linear probing, at most two thirds full.

    Python's hash is seeded, so nobody can choose collisions.
    """

    def __init__(self, ids: IdList) -> None:
        self._ids, self._hashes = ids, np.empty(0, np.int32)
        self._slots, self._filled = np.full(8, _EMPTY, np.int32), 0

    def get(self, user_id: str) -> int | None:
        slots, hashed = self._slots, hash(user_id) & _HASH_BITS
        at = hashed % len(slots)
        while (key := slots.item(at)) != _EMPTY:
            if self._hashes.item(key) == hashed and _decoded(self._ids.stored(key)) == user_id:
                return int(key)
            at = (at + 1) % len(slots)
        return None

    def put(self, keys: Int32s, ids: list[str]) -> None:
        """An erased user's slot stays until the table grows, and matches no id."""
        self._hashes = holding(self._hashes, len(self._ids))
        self._hashes[keys] = np.fromiter(map(hash, ids), np.int64) & _HASH_BITS
        self._filled += len(keys)
        slots = self._slots
        if 3 * self._filled > 2 * len(slots):
            keys, self._filled = np.arange(len(self._ids), dtype=np.int32), len(self._ids)
            slots = np.full(2 ** (2 * len(keys)).bit_length(), _EMPTY, np.int32)
        _enter(slots, self._hashes, self._ids.spans, keys)
        self._slots = slots


class UserIds:
    def __init__(self) -> None:
        self.ids = IdList()
        self.keys = IdIndex(self.ids)
        self._guests = array("i")

    def guests(self, count: int) -> Int32s:
        """Of the first so many keys, those that only stand in for a guest's order."""
        keys = np.array(self._guests[:], np.int32)
        return keys[keys < count]

    def learn(self, ids: Mapping[int, str | None]) -> None:
        """Add ids; None forgets the id of that key."""
        for page in ids.pages if isinstance(ids, PackedIds) else _paged(ids):
            if page.keys[0] >= len(self.ids):
                self._put(page)
            elif news := [pair for pair in page.pairs() if self._differs(*pair)]:
                self._put(IdPage.of(news))

    def _differs(self, key: int, name: str | None) -> bool:
        return key >= len(self.ids) or self.ids[key] != name

    def _put(self, page: IdPage) -> None:
        names = page.lines()
        self._guests.extend(compress(page.keys.data, map(is_guest, names)))
        self.ids.put(page)
        self.keys.put(page.keys, names)


def _paged(ids: Mapping[int, str | None]) -> Iterator[IdPage]:
    """`batched` would allocate a whole page for every write."""
    pairs = iter(ids.items())
    while page := list(islice(pairs, _PAGE)):
        yield IdPage.of(page)


def _decoded(text: bytearray) -> str | None:
    if text and text[0] == _PACKED:
        digits = text.hex()
        return f"{digits[2:10]}-{digits[10:14]}-{digits[14:18]}-{digits[18:22]}-{digits[22:]}"
    # Zeros are an id that was wiped while it was being read.
    return text.decode().strip("\0") or None


@kernel
def _pack(text: Bytes, offset: int, packed: Bytes, spans: Int64s) -> int:
    """Write the lines one after the other, and their spans past `offset`. Gives the bytes used."""
    first = used = 0
    for line in range(len(spans)):
        end = first
        while end < len(text) and text[end] != _LINE_BREAK:
            end += 1
        length = end - first
        if length == _UUID_LENGTH and _pack_uuid(text[first:end], packed[used:]):
            length = 17
        else:
            for at in range(length):
                packed[used + at] = text[first + at]
        spans[line] = (offset + used) << _LENGTH_BITS | length
        first, used = end + 1, used + length
    return used


@kernel
def _pack_uuid(text: Bytes, packed: Bytes) -> bool:
    """False, with rubbish in `packed`, unless the text is a UUID in its usual form."""
    packed[0], at = _PACKED, 0
    for byte in range(16):
        if byte in (4, 6, 8, 10):
            if text[at] != _HYPHEN:
                return False
            at += 1
        high, low = _DIGITS[text[at]], _DIGITS[text[at + 1]]
        if high < 0 or low < 0:
            return False
        packed[1 + byte], at = high << 4 | low, at + 2
    return True


@kernel
def _enter(slots: Int32s, hashes: Int32s, spans: Int64s, keys: Int32s) -> None:
    """Those that have an id. The number of slots is a power of two."""
    last = len(slots) - 1
    for key in keys:
        if spans[key] % (1 << _LENGTH_BITS):
            at = hashes[key] & last
            while slots[at] != _EMPTY:
                at = (at + 1) & last
            slots[at] = key
