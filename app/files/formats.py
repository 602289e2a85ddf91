"""Tell a file's format from its content, since uploads and standard input have no name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from app.files.delimited import open_delimited
from app.files.layout import Layout
from app.files.names import ColumnMapping, Kind
from app.files.options import ReadOptions
from app.files.records import is_json, open_records
from app.files.source import LINE_LENGTH, Text, not_text, starts_with, too_long, unpacked
from app.files.table import Table

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# xz, bzip2, Zstandard, Parquet, PDF and SQLite, whose first bytes could pass for text.
_OTHER_FORMATS = (b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd", b"PAR1\x15", b"%PDF-", b"SQLite f")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="slopeone-import-") as name:
        yield Path(name)


@contextmanager
def opened(path: Path, folder: Path, kind: Kind, options: ReadOptions) -> Iterator[Table]:
    mapping = ColumnMapping.of(options.columns, kind)
    try:
        yield _open(unpacked(path, folder), folder, kind, mapping)
    except UnicodeError:  # UTF-16 that is cut short or damaged, wherever the reading meets it
        raise not_text() from None


def _open(path: Path, folder: Path, kind: Kind, mapping: ColumnMapping) -> Table:
    if starts_with(path, _ZIP, _OLD_EXCEL):
        from app.files.workbook import open_workbook

        return open_workbook(path, folder, kind, mapping)
    if starts_with(path, *_OTHER_FORMATS):
        raise not_text()
    text = Text.of(path)
    with text.open() as file:
        head = file.read(LINE_LENGTH + 1)
    if head == "\n":
        # JSON Lines has no header, so this is how an export of nothing looks.
        return Table("JSON Lines with no rows", Layout({}), lambda _: iter(()), exact=True)
    if is_json(head):
        return open_records(text, head, kind, mapping)
    if len(head) > LINE_LENGTH and "\n" not in head and "\r" not in head:
        raise too_long(1)
    if head.count("\0", 0, 1_024) > 0.2 * len(head[:1_024]):
        raise not_text()
    return open_delimited(text, kind, mapping)
