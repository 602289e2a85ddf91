"""Many users' lists as a file, a row for each user and item."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import orjson

from app.domain.formats import ListForm
from app.files.guard import guarded
from app.files.layouts import categories

COLUMNS = {
    "user_id": str,
    "rank": int,
    "item_id": str,
    "score": float,
    "predicted_rating": float,
    "source": str,
    "title": str,
}
# One user's id, and the entries of their list.
UserList = tuple[str, Sequence[Mapping[str, Any]]]
# Some lists, ready to be written: text, or for Parquet the columns.
Part = bytes | list[list[Any]]


def encoded(form: ListForm, fields: Sequence[str], lists: Iterable[UserList]) -> Part:
    """`fields` are the attributes that the entries hold. Only JSON Lines has room for reasons."""
    rows = [
        {"user_id": user_id, "rank": rank, **entry}
        for user_id, entries in lists
        for rank, entry in enumerate(entries, 1)
    ]
    if form == "jsonl":
        return b"".join([orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows])
    columns = [[row[name] for row in rows] for name in COLUMNS]
    columns += [[_as_text(row["attributes"].get(name)) for row in rows] for name in _extra(fields)]
    if form == "parquet":
        return columns
    return _as_csv(zip(*map(_guarded, columns), strict=True))


def write_lists(out: BinaryIO, form: ListForm, fields: Sequence[str], parts: Iterable[Any]) -> None:
    columns = COLUMNS | dict.fromkeys(_extra(fields), str)
    if form == "parquet":
        _write_parquet(out, columns, parts)
        return
    if form == "csv":
        out.write(_as_csv([map(guarded, columns)]))
    out.writelines(parts)


def _extra(fields: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(fields) if name not in COLUMNS]


def _as_text(value: object) -> str | None:
    """An attribute's type can differ from item to item, so its column is text."""
    if value is None or isinstance(value, str):
        return value
    return categories.joined(value) if isinstance(value, list) else orjson.dumps(value).decode()


def _guarded(column: list[Any]) -> list[Any]:
    """Most of a column's text comes again and again."""
    texts = {text: guarded(text) for text in set(column) if isinstance(text, str)}
    return [texts.get(cell, cell) for cell in column] if texts else column


def _as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    # With all text in quotes, a spreadsheet that splits at semicolons finds no formula either.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def _write_parquet(out: BinaryIO, columns: Mapping[str, type], parts: Iterable[Any]) -> None:
    from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
    from arro3.io import write_parquet

    types = {str: DataType.string(), int: DataType.int32(), float: DataType.float64()}
    kinds = [types[kind] for kind in columns.values()]
    schema = Schema([Field(name, kind) for name, kind in zip(columns, kinds, strict=True)])
    batches = (
        RecordBatch(list(map(Array, part, kinds, strict=True)), schema=schema) for part in parts
    )
    write_parquet(RecordBatchReader.from_batches(schema, batches), out, compression="snappy")
