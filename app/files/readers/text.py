"""From a file's bytes to its text."""

import codecs
import io
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from app.domain.errors import BadFile, FileTooLarge
from app.files.table import shown

LINE_LENGTH = 2**20
# About half a millisecond of work: see `give_way`.
BLOCK = 2**14
FORMATS = "give CSV or other delimited text, JSON Lines, a JSON array, xlsx or Parquet"
# Those that can be told apart. Only a whole word beyond ASCII can show the others: a lone "café"
# fits any encoding. In East Asian ones, every second byte can be ASCII.
_WESTERN = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16": "UTF-16", "cp1252": "Windows-1252"}
_ENCODINGS = _WESTERN | {
    "cp1251": "Windows-1251",
    "koi8-r": "KOI8-R",
    "cp932": "Shift JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB18030",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
_WHOLE_WORD = re.compile(rb"[\x80-\xff]{3}|(?:[\x80-\xff].){4}")
_SAMPLE_LINES = 8
_WORDS_BEYOND_ASCII = re.compile(r"\w{0,20}[^\0-\x7f\ufeff][^\0-\x1f,;|\"]*")


@dataclass(frozen=True, slots=True)
class Text:
    path: Path
    encoding: str = "utf-8"
    # The first lines that are not ASCII, which can come after a million that are.
    sample: bytes = b""

    @classmethod
    def of(cls, path: Path, encoding: str | None = None) -> Text:
        with path.open("rb") as file:
            blocks = (
                block for block in iter(partial(file.read, BLOCK), b"") if not block.isascii()
            )
            lines = (line for one in blocks for line in one.splitlines(True) if not line.isascii())
            sample = b"".join(islice(lines, _SAMPLE_LINES))
        text = cls(path, encoding or (_detected(sample) if sample else "utf-8"), sample)
        try:
            start = text.start(1_024)
        except UnicodeError:
            raise not_text() from None
        except LookupError, ValueError:
            cause, cure = f"{shown(encoding)} is no encoding", "give one such as windows-1250"
            raise BadFile("bad_option", cause, cure, at="--encoding") from None
        if start.count("\0") > 0.2 * len(start):
            raise not_text()
        return text

    def described(self, form: str) -> str:
        """With a few of its words, by which a reader sees a wrong encoding at once."""
        wide = "\n".encode(self.encoding).endswith((b"\0", b"\0\n"))
        text = self.start(BLOCK) if wide else self.sample.decode(self.encoding, "replace")
        words = _WORDS_BEYOND_ASCII.search(text)
        name = _ENCODINGS.get(self.encoding, self.encoding)
        return form.format(name) + (f", with words such as {shown(words[0])}" if words else "")

    def start(self, size: int) -> str:
        with self.open(newline=None) as file:
            return file.read(size)

    def open(self, newline: str | None = "") -> TextIO:
        """A stray byte becomes a lone surrogate, which no cell accepts."""
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        return self.path.open(encoding=encoding, errors="surrogateescape", newline=newline)

    def share_read(self, file: TextIO) -> float:
        return file.buffer.tell() / max(1, self.path.stat().st_size)


def _detected(sample: bytes) -> str:
    import chardet

    # A first line in UTF-8 settles it, so that a stray byte further on spoils its own row alone.
    first = sample.splitlines()[0]
    if first.decode(errors="ignore").encode() == first:
        return "utf-8"
    among = _ENCODINGS if _WHOLE_WORD.search(sample) else _WESTERN
    encoding = chardet.detect(sample, include_encodings=among, compat_names=False)["encoding"]
    if encoding is None:
        raise not_text()
    return encoding


def read_lines(file: TextIO, line: int, size: int = 0) -> str:
    """So many characters from the start of that line, and on to the end of the last."""
    block, rest = file.read(size), file.readline(LINE_LENGTH + 1)
    if len(rest) > LINE_LENGTH:
        raise too_long(line + len(lines_of(block + rest)) - 1)
    return block + rest


def lines_of(block: str) -> list[str]:
    """Unlike `str.splitlines`, this does not end a line at a form feed or U+2028."""
    return io.StringIO(block, newline="").readlines()


def not_text() -> BadFile:
    cause = "the file is not text in a known encoding"
    return BadFile("unreadable", cause, FORMATS, "name its encoding with --encoding")


def too_long(line: int) -> FileTooLarge:
    cause = f"the row is longer than {LINE_LENGTH:,} characters"
    return FileTooLarge(cause, "check the file's line ends and quotes", at=line)
