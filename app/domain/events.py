"""Events: what users do with items. Many at once travel as columns."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from app.domain import limits
from app.domain.arrays import Bools, Int32s, Int64s, pairs_of
from app.domain.errors import InvalidInput
from app.domain.rows import joined_columns

# User id, item id, type, a time or None for "on arrival", and an order id or None.
Event = tuple[str, str, str, int | None, str | None]
# These types count against an item. Every other counts for it.
AGAINST = frozenset({"return", "refund", "cancel", "dislike"})
NO_ORDER = 0
# As the item of a forgetting: the user's whole history.
EVERY_ITEM = -1
# No outside id has a control character, so no request can name a guest's order as a user.
_GUEST = "\x01"
_TYPE = re.compile(rf"\w[\w.:-]{{0,{limits.TYPE_LENGTH - 1}}}")
TYPE_RULE = (
    f"a type is a lower-case name such as view or add_to_cart, of at most {limits.TYPE_LENGTH} "
    "letters, digits and _ - . :"
)


class TooManyTypes(InvalidInput):
    def __init__(self, name: str, others: Iterable[str]) -> None:
        self.name = name
        super().__init__(
            f"{name!r} is one type too many, since a site may have {limits.EVENT_TYPES}; use one "
            f"of {', '.join(sorted(others))}"
        )


@lru_cache(maxsize=256)
def check_type(name: str) -> str:
    if not _TYPE.fullmatch(name) or name != name.lower():
        raise InvalidInput(TYPE_RULE)
    return name


def check_room_for_types(in_use: Collection[str], names: Iterable[str]) -> None:
    every = list(dict.fromkeys([*in_use, *names]))
    if len(every) > limits.EVENT_TYPES:
        raise TooManyTypes(every[limits.EVENT_TYPES], every[: limits.EVENT_TYPES])


def guest_of(order_id: str) -> str:
    """The id of the stand-in user who owns an order that came with none."""
    return _GUEST + order_id


def is_guest(user_id: str) -> bool:
    return user_id.startswith(_GUEST)


@dataclass(frozen=True, slots=True)
class EventRows:
    """Users, items and types are keys, and times microseconds or NO_TIME.

    An order is a positive number that tells one user's orders apart, or NO_ORDER.
    """

    users: Int32s
    items: Int32s
    types: Int32s
    times: Int64s
    orders: Int64s

    @classmethod
    def of(
        cls,
        users: ArrayLike,
        items: ArrayLike,
        types: ArrayLike,
        times: ArrayLike,
        orders: ArrayLike = NO_ORDER,
    ) -> EventRows:
        users, items, types, times, orders = np.broadcast_arrays(users, items, types, times, orders)
        return cls(
            np.array(users, np.int32),
            np.array(items, np.int32),
            np.array(types, np.int32),
            np.array(times, np.int64),
            np.array(orders, np.int64),
        )

    @classmethod
    def from_table(cls, table: Sequence[Sequence[int]] | Int64s) -> EventRows:
        """From rows of (user, item, type, time, order)."""
        users, items, types, times, orders = np.asarray(table, np.int64).reshape(-1, 5).T
        keys = users.astype(np.int32), items.astype(np.int32), types.astype(np.int32)
        return cls(*keys, times.copy(), orders.copy())

    @classmethod
    def joined(cls, parts: Iterable[EventRows]) -> EventRows:
        return cls(*joined_columns(parts, NO_EVENTS))

    @property
    def columns(self) -> tuple[Int32s, Int32s, Int32s, Int64s, Int64s]:
        return self.users, self.items, self.types, self.times, self.orders

    def pairs(self) -> Int64s:
        return pairs_of(self.users, self.items)

    def __getitem__(self, chosen: Bools | Int32s | Int64s | slice) -> EventRows:
        users, items, types, times, orders = self.columns
        return EventRows(users[chosen], items[chosen], types[chosen], times[chosen], orders[chosen])

    def __len__(self) -> int:
        return len(self.users)


NO_EVENTS = EventRows.from_table([])
