"""A file of events, such as a click log or a shop's order lines."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.domain import limits
from app.domain.errors import BadFile, InvalidInput
from app.domain.events import AGAINST, NO_EVENTS, TYPE_RULE, EventRows, check_type, guest_of
from app.domain.times import format_time
from app.files.guard import NO_ID
from app.files.header import Kind, not_plainly
from app.files.layouts.cells import IdReader, read_text, unmarked_sku
from app.files.layouts.layout import NOTHING, Numbering, ReadOptions
from app.files.layouts.names import EMAILS, ITEM, KEYS, PEOPLE, names, ranked, times_of
from app.files.layouts.pairs import Pairs
from app.files.layouts.sorting import Sorter
from app.files.report import BadCell
from app.files.table import Batch, Cell, Row, Table, plain, shown, spelling

# Accountants write a negative number in brackets, or with its sign behind it.
_NEGATIVE = re.compile(r"(?=.*[1-9])\s*(?:[-−(]|[\d.,]+\s*-\s*$)")
_USUAL_TYPE = re.compile(r"(?i)\s*(view|click|(add.?to.?)?cart|purchase|buy)\s*")
_BUYERS = f"{PEOPLE} buyer shopper"
_ORDERS = "order invoice transaction receipt basket bill"
_SALES = f"{_ORDERS} purchase purchased ordered sale orderpurchase"
_TRACKED = "userpseudoid anonymousid distinctid"
_BILLED = ranked("billingemail emailbilling")


def _by_position(rows: Sequence[Row], width: int, _separator: str) -> dict[str, int]:
    thirds = (cell.strip() for row in rows for cell in row.cells[2:3])
    if not 2 <= width <= 4 or any(cell[:1].isdigit() for cell in thirds):
        raise not_plainly(rows[0], "a user, an item, a type and a time", "user,item,-,timestamp")
    return dict(zip(EVENTS.roles, range(width), strict=False))


EVENTS: Kind = Kind(
    "events",
    "with --events",
    {
        "user": (
            names(_BUYERS, KEYS) | names("customeruserid"),
            names("user uid"),
            names(_BUYERS),
            *EMAILS,
            *_BILLED,
            names(_BUYERS, "name"),
            *ranked(f"{_TRACKED} sessionid session"),
        ),
        "item": (
            *ranked("itemproductid"),
            *ITEM,
            names("stockcode lineitemsku variantsku itemsku"),
            names("item product lineitem", "name title description"),
        ),
        "type": (
            names("eventtype eventname"),
            names("event"),
            names("action behavior behaviour interaction activity", "- type"),
            names("type"),
        ),
        "timestamp": times_of(_SALES),
        "order": (
            names("order", "id uuid key") | names("amazonorderid"),
            names("order", f"{KEYS} reference"),
            names(_ORDERS, KEYS) | names("incrementid purchaseid"),
            *ranked("ecommercetransactionid order"),
            names(_ORDERS),
        ),
        "quantity": ranked("quantity qty lineitemquantity itemquantity productqty quantityrefund"),
        # Who it was, where the user is not signed in.
        "visitor": (*ranked(_TRACKED), *_BILLED),
    },
    required=(("user", "order"), ("item",)),
    telling=({"user", "item", "type"}, {"user", "item", "order"}, {"order", "item", "quantity"}),
    resembles=lambda cells: any(map(_USUAL_TYPE.fullmatch, cells[2:3])),
    by_position=_by_position,
    members="events|orders|clicks|interactions|transactions",
    example="user,item,type,timestamp,order",
)


class Events(Pairs[EventRows]):
    """A row's order is one more than its place in `order_ids`. `user_ids` has guests' too."""

    def __init__(self, table: Table, options: ReadOptions, folder: Path) -> None:
        super().__init__(table, options)
        self._sorter = Sorter(folder, NO_EVENTS, _distinct)
        self._order, self._given_type = IdReader(table, "order"), self._checked(options.event_type)
        self._users.name_in = self._user.optional
        self._types, self._orders = Numbering(self._type_in), Numbering(self._order.optional)
        self._numberings += self._types, self._orders
        self._is_tracked = not names(_TRACKED).isdisjoint(map(plain, table.columns.header))
        self._guests = self._returns = self._itemless = 0

    def _prepared(self, batch: Batch) -> Batch:
        cells, columns = batch.columns, self._table.columns
        # No cell of a header that comes again need be a bad one.
        if columns.name("item") in cells.get("item", ()):
            batch = batch.only(self._table.filled(batch))
        if self._is_tracked:  # A tracker logs pages and scrolls as well.
            rows = [row for row, item in enumerate(batch.columns["item"]) if not _is_unset(item)]
            self._itemless += len(batch.lines) - len(rows)
            batch = batch.only(rows)
            orders = batch.columns.get("order", [None] * len(rows))
            batch.columns["order"] = [None if _is_unset(cell) else cell for cell in orders]
        cells = batch.columns
        if plain(columns.name("item")) == "lineitemsku":
            cells["item"] = list(map(unmarked_sku, cells["item"]))
        if "visitor" in cells and "user" in cells:
            both = zip(cells["user"], cells["visitor"], strict=True)
            cells["user"] = [it if user == "0" or _is_unset(user) else user for user, it in both]
        # A quantity can only turn what --type says into a return.
        if "quantity" in cells and self._given_type not in (None, *AGAINST):
            negative = {cell for cell in set(cells["quantity"]) if _NEGATIVE.match(spelling(cell))}
            cells["type"] = ["return" if cell in negative else None for cell in cells["quantity"]]
            self._returns += cells["type"].count("return")
        return super()._prepared(batch)

    def _add(self, batch: Batch) -> int:
        cells, blank = batch.columns, [None] * len(batch.lines)
        items, times = self._items.many(cells["item"]), self._times_of(batch)
        users = self._users.many(cells.get("user", blank))
        orders = self._orders.many(cells.get("order", blank))
        types = self._types.many(cells.get("type", blank))
        guests = np.flatnonzero(users == NOTHING).tolist()
        for row in guests:
            order = self._order_of_guest(cells.get("order", blank)[row])
            users[row] = self._users.number(guest_of(order))
        self._guests += len(guests)
        if len(self._types.names) > limits.EVENT_TYPES:
            last = shown(next(reversed(self._types.names)))
            cause = f"the file has more than {limits.EVENT_TYPES} types, such as {last}"
            cures = "merge some", "choose another column with --columns type=NAME"
            raise BadFile("too_many_types", cause, *cures)
        self._sorter.add(EventRows(users, items, types, times, orders.astype(np.int64) - NOTHING))
        return len(users)

    def _record(self, row: dict[str, Cell]) -> dict[str, Any]:
        user = self._user.optional(row.get("user"))
        return {
            "user_id": user,
            "item_id": self._item.read(row["item"]),
            "type": self._type_in(row.get("type")),
            "timestamp": format_time(self._times.one(row.get("timestamp"))),
            "order_id": (self._order.optional if user else self._order_of_guest)(row.get("order")),
        }

    def _finish(self) -> list[str]:
        self.type_names, self.order_ids = list(self._types.names), list(self._orders.names)
        if self._given_type in (None, *AGAINST):
            self._table.columns.places.pop("quantity", None)
        counts = {
            "rows with a negative quantity as returns": self._returns,
            "rows with no user as guests' orders": self._guests,
            "leaving out rows with no item": self._itemless,
        }
        notes = [f"types {', '.join(self.type_names)}"] if self.type_names else []
        notes += (f"{what} ({count:,})" for what, count in counts.items() if count)
        return [*super()._finish(), *self._order.notes, *notes]

    def _order_of_guest(self, cell: Cell) -> str:
        if (order := self._order.optional(cell)) is None:
            raise BadCell("the user is missing", "fill it in", "give a guest's row its order")
        return order

    def _type_in(self, cell: Cell) -> str:
        """`Add To Cart` is add_to_cart."""
        text = unicodedata.normalize("NFKC", read_text(cell, "type", self._table.exact))
        if not (name := "_".join(text.lower().split()) or self._given_type or ""):
            raise BadCell("the type is missing", "fill it in or remove the row")
        try:
            return check_type(name)
        except InvalidInput:
            raise BadCell(f"type {shown(cell)} is not a name", TYPE_RULE) from None

    def _checked(self, name: str | None) -> str | None:
        """Every row's type comes from either a column or --type."""
        places = self._table.columns.places
        if name is None and places and "type" not in places:
            cures = "give them one, as in --type purchase", "name it with --columns type=NAME"
            raise BadFile("no_type", "no column gives the events' type", *cures)
        if name is not None and "type" in places:
            cause = f"the file has types of its own, in column {places['type'] + 1}"
            cures = "leave --type out", "pass over that column with --columns type=-"
            raise BadFile("bad_option", cause, *cures, at="--type")
        try:
            return None if name is None else check_type(name)
        except InvalidInput:
            raise BadFile("bad_option", f"{name!r} is no name", TYPE_RULE, at="--type") from None


def _is_unset(cell: Cell) -> bool:
    return not (text := spelling(cell).strip()) or bool(NO_ID.fullmatch(text))


def _distinct(rows: EventRows) -> EventRows:
    """In order of pair. Only the rows that share theirs need the slower sort by all columns."""
    pairs = rows.pairs()
    order = np.argsort(pairs)
    same = np.diff(pairs[order]) == 0
    shared = np.flatnonzero(np.append(same, False) | np.append(False, same))
    some = rows[order[shared]]
    order[shared] = order[shared][np.lexsort((some.orders, some.types, some.times, some.pairs()))]
    rows = rows[order]
    for column in (rows.times, rows.types, rows.orders):
        same &= column[1:] == column[:-1]
    return rows[~np.append(False, same)[: len(rows)]]
