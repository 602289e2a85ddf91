"""From a file's bytes to its text, within the limits on size."""

import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from app.domain import limits
from app.domain.errors import InvalidInput, TooLarge

LINE_LENGTH = 2**20
# Ratings pack about 5 to 1 and indented JSON 40 to 1; a file made to explode reaches 1,000.
PACKING_RATIO = 200
_ALWAYS_UNPACKED = 32 * 2**20
_BLOCK = 2**18
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
# UTF-16's mark and its first character, or the rest of a line without a character cut in two.
_BEYOND_ASCII = re.compile(
    rb"\A(?:\xff\xfe|\xfe\xff)..|[\x80-\xff][^\r\n]{0,1000}[\x80-\xbf]{0,3}", re.DOTALL
)
FORMATS = "give CSV or other delimited text, JSON Lines, a JSON array or xlsx, plain or in gzip"


def starts_with(path: Path, *marks: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(marks)


def check_unpacked(size: int, packed: int, most: int) -> None:
    if size > most:
        raise TooLarge(f"the file unpacks to more than {most // 2**20:,} MiB; split it")
    if size > max(_ALWAYS_UNPACKED, PACKING_RATIO * packed):
        raise TooLarge(
            f"the file unpacks to more than {PACKING_RATIO} times its size; "
            "if it really holds data, import it as plain text"
        )


def unpacked(path: Path, folder: Path) -> Path:
    """The file itself, or its content if it is gzip."""
    if not starts_with(path, b"\x1f\x8b"):
        return path
    plain = folder / "unpacked"
    try:
        with path.open("rb") as raw, gzip.open(raw) as packed, plain.open("wb") as out:
            while block := packed.read(_BLOCK):
                out.write(block)
                check_unpacked(out.tell(), raw.tell(), limits.UNPACKED_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InvalidInput("the gzip file is damaged or cut short; copy it again") from None
    return plain


@dataclass(frozen=True, slots=True)
class Text:
    path: Path
    encoding: str

    @classmethod
    def of(cls, path: Path) -> "Text":
        sample = _first_beyond_ascii(path)
        if not sample:
            return cls(path, "utf_8")
        from charset_normalizer import from_bytes

        # Its ranking would call odd but valid UTF-8 Windows-1252, so take the first that fits.
        matches = from_bytes(
            sample, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False
        )
        for encoding in _ENCODINGS:
            if any(encoding in match.could_be_from_charset for match in matches):
                return cls(path, encoding)
        raise not_text()

    @property
    def encoding_name(self) -> str:
        return _ENCODINGS[self.encoding]

    def open(self, newline: str | None = "") -> TextIO:
        """A stray byte becomes a lone surrogate, which no cell accepts."""
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        return self.path.open(encoding=encoding, errors="surrogateescape", newline=newline)

    def share_read(self, file: TextIO) -> float:
        return file.buffer.tell() / max(1, self.path.stat().st_size)


def not_text() -> InvalidInput:
    return InvalidInput(f"the file is not text in UTF-8, UTF-16 or Windows-1252; {FORMATS}")


def too_long(line: int) -> TooLarge:
    return TooLarge(
        f"line {line}: the row is longer than {LINE_LENGTH:,} characters; "
        "check the file's line ends and quotes"
    )


def _first_beyond_ascii(path: Path) -> bytes:
    """The bytes that show a file's encoding, which can come after a million plain lines."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            if not block.isascii() and (found := _BEYOND_ASCII.search(block + file.read(_BLOCK))):
                return found[0]
    return b""
