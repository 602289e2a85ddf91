"""Write ratings, events and the catalogue so that import reads them back unchanged."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import orjson

from app.domain.arrays import Int64s
from app.domain.events import EventRows, is_guest
from app.domain.formats import Form
from app.domain.items import ItemUpdate
from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import THOUSANDTHS
from app.domain.times import NO_TIME, SECOND, format_time
from app.files.guard import guarded, guarded_id
from app.files.layouts import categories

# Every separator is quoted, since a spreadsheet may be set to split at another than the comma.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_ROWS_AT_A_TIME = 10_000
Ids = Sequence[str | None]


def write_ratings(
    out: BinaryIO, form: Form, user_ids: Ids, item_ids: Ids, chunks: Iterable[RatingRows]
) -> None:
    """Rows that are deleted, or whose user or item has no id, are left out."""
    users, items = ([id_ and _cell(form, id_) for id_ in ids] for ids in (user_ids, item_ids))
    number = cache(lambda value: f"{value / THOUSANDTHS:.10g}")
    header, line = _shape(form, "user_id,item_id,rating,timestamp")
    lines = (
        line.format(users[user], items[item], number(value), time)
        for rows in chunks
        for user, item, value, time in _timed(form, rows)
        if users[user] and items[item] and value != ABSENT
    )
    _write(out, header, lines)


def write_events(
    out: BinaryIO,
    form: Form,
    user_ids: Ids,
    item_ids: Ids,
    type_names: Mapping[int, str],
    chunks: Iterable[tuple[EventRows, Ids]],
) -> None:
    """Each chunk comes with its rows' order ids. A guest's row has no user."""

    def optional(id_: str | None) -> str:
        if id_ is None or is_guest(id_):
            return _cell(form, None)
        return _cell(form, guarded_id(id_) if form == "csv" else id_)

    users, items = list(map(optional, user_ids)), [_cell(form, id_) for id_ in item_ids]
    types = {key: _cell(form, name) for key, name in type_names.items()}
    header, line = _shape(form, "user_id,item_id,type,timestamp,order_id")
    lines = (
        line.format(users[user], items[item], types[type_], time, order)
        for rows, order_ids in chunks
        for user, item, type_, time, order in _timed(form, rows, map(cache(optional), order_ids))
    )
    _write(out, header, lines)


def write_catalogue(out: BinaryIO, form: Form, items: Iterable[ItemUpdate]) -> None:
    header, _ = _shape(form, ",".join(field.name for field in fields(ItemUpdate)))
    _write(out, header, map(_csv_item if form == "csv" else _json_item, items))


def _shape(form: Form, names: str) -> tuple[str, str]:
    """The header, and the pattern of a line."""
    if form == "csv":
        return names + "\n", re.sub(r"\w+", "{}", names) + "\n"
    return "", "{{" + re.sub(r"(\w+)", r'"\1":{}', names) + "}}\n"


def _write(out: BinaryIO, header: str, lines: Iterator[str]) -> None:
    # Import refuses a file of no bytes, which is what a failed export leaves.
    text = header + next(lines, "") or "\n"
    while text:
        out.write(text.encode())
        text = "".join(islice(lines, _ROWS_AT_A_TIME))


def _timed(form: Form, rows: RatingRows | EventRows, *more: Iterable[str]) -> Iterator[Any]:
    """Each row's three numbers, its time as a cell, and any further cells."""
    numbers = (column.tolist() for column in rows.columns[:3])
    return zip(*numbers, _times(form, rows.times), *more, strict=True)


def _times(form: Form, times: Int64s) -> Iterator[str]:
    """In RFC 3339, since a spreadsheet would round a long number."""
    quote, empty = '"' * (form != "csv"), _cell(form, None)
    for start in range(0, len(times), _ROWS_AT_A_TIME):
        part = times[start : start + _ROWS_AT_A_TIME]
        dates = np.full(len(part), "", "U26")
        whole = part % SECOND == 0
        exact = ~whole & (part != NO_TIME)
        dates[whole] = np.datetime_as_string(part[whole].view("M8[us]"), "s")
        dates[exact] = np.datetime_as_string(part[exact].view("M8[us]"), "us")
        yield from (f"{quote}{date}Z{quote}" if date else empty for date in dates.tolist())


def _csv_item(item: ItemUpdate) -> str:
    hidden = "" if item.hidden is None else str(item.hidden).lower()
    cells = [item.item_id, item.title, categories.joined(item.categories or ()), hidden]
    cells += item.description, _published_at(item)
    cells.append(orjson.dumps(item.attributes).decode() if item.attributes else "")
    return ",".join(_cell("csv", cell) for cell in cells) + "\n"


def _json_item(item: ItemUpdate) -> str:
    record = orjson.loads(orjson.dumps(item)) | {"published_at": _published_at(item)}
    return orjson.dumps({k: v for k, v in record.items() if v is not None}).decode() + "\n"


def _published_at(item: ItemUpdate) -> str | None:
    return None if item.published_at is None else format_time(item.published_at) or ""


def _cell(form: Form, text: str | None) -> str:
    if form != "csv":
        return orjson.dumps(text).decode()
    text = guarded(text or "")
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
