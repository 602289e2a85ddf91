"""Counting a JSON body's values as it arrives. Parsed, 8 MiB of `[0],` would take 400 MiB."""

import numpy as np

from app.domain.errors import TooLarge

# Four times what a full batch of ratings has.
MOST_VALUES = 200_000
_QUOTE = ord('"')
_IS_BEFORE_A_VALUE = np.isin(np.arange(256), list(b",[{"))


class ValueCounter:
    def __init__(self) -> None:
        self._count, self._in_string, self._open_escape = 0, False, b""

    def add(self, part: bytes) -> None:
        plain = (self._open_escape + part).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if plain.endswith(b"\\") else b""
        if not plain:
            return
        codes = np.frombuffer(plain, np.uint8)
        in_string = np.logical_xor.accumulate(codes == _QUOTE) ^ self._in_string
        self._in_string = bool(in_string[-1])
        self._count += int(np.count_nonzero(_IS_BEFORE_A_VALUE[codes] & ~in_string))
        if self._count > MOST_VALUES:
            raise TooLarge(f"the body holds more than {MOST_VALUES:,} values; send it in parts")
