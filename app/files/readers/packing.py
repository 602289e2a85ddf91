"""Take a file out of gzip or zip, within the limits on size."""

import errno
import gzip
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from app.domain import limits
from app.domain.errors import BadFile, FileTooLarge
from app.files.header import Kind
from app.files.readers.converter import PACKING_RATIO, allowance
from app.files.table import listed

# RuntimeError: a password, or an unknown method.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
_NO_DATA = re.compile(r"(?i)/$|(^|/)(\.|__MACOSX|readme|licen[cs]e)")
_OF_A_WORKBOOK = re.compile(r"xl/|mimetype$")
# Twice what a full sheet of a million ratings takes.
_WORKBOOK_BYTES = 512 * 2**20


def unpacked(path: Path, folder: Path, kind: Kind) -> tuple[Path, str]:
    """The file itself or its content, and a few words on where in a zip that was."""
    try:
        with path.open("rb") as raw:
            if raw.peek(2).startswith(b"\x1f\x8b"):
                path = _copied(gzip.GzipFile(fileobj=raw), raw, folder / "gunzipped")
        with path.open("rb") as raw:
            if raw.read(4) not in (b"PK\3\4", b"PK\5\6"):
                return path, ""
            archive = zipfile.ZipFile(raw)
            if any(map(_OF_A_WORKBOOK.match, archive.namelist())):
                size = sum(member.file_size for member in archive.infolist())
                _check(size, path.stat().st_size, _WORKBOOK_BYTES)
                return path, ""
            member = archive.getinfo(_member(archive.namelist(), kind))
            _check(member.file_size, path.stat().st_size, limits.UNPACKED_BYTES)
            if member.filename.endswith(".gz"):
                cause = f"the zip holds {listed([member.filename])}, which is packed again"
                raise BadFile("unreadable", cause, "unpack the zip, and import that file")
            path = _copied(archive.open(member), raw, folder / "unzipped")
            return path, f"{member.filename!r} in a zip: "
    except (*_DAMAGE, OSError, ValueError) as error:
        if isinstance(error, BadFile) or getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise
        cause = "the archive or workbook is locked, damaged or cut short"
        raise BadFile("unreadable", cause, "copy it again", "save it with no password") from None


def _member(names: list[str], kind: Kind) -> str:
    names = [name for name in names if not _NO_DATA.search(name)]
    called = [name for name in names if re.search(rf"(?i)(^|/)({kind.members})(\.\w+)?$", name)]
    if len(chosen := called or names) != 1:
        cause = f"the zip holds {listed(chosen) or 'no data'}, not one file of {kind.name}"
        raise BadFile("several_tables", cause, "unpack it, and import each file on its own")
    return chosen[0]


def _copied(content: IO[bytes] | gzip.GzipFile, raw: IO[bytes], path: Path) -> Path:
    with content, path.open("wb") as out:
        while block := content.read(2**18):
            out.write(block)
            _check(out.tell(), raw.tell(), limits.UNPACKED_BYTES)
    return path


def _check(size: int, packed: int, most: int) -> None:
    if size > min(most, allowance(packed)):
        raise too_packed(most)


def too_packed(most: int) -> FileTooLarge:
    cause = f"the file unpacks to over {most // 2**20:,} MiB or {PACKING_RATIO} times its size"
    return FileTooLarge(cause, "split it", "import it as plain text")
