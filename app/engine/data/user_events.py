"""One user's events, as memory holds them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.domain import limits
from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.errors import InvalidInput
from app.domain.events import NO_EVENTS, NO_ORDER

# An entry's value has its type in the low bits, and its order above them.
TYPE_BITS = (limits.EVENT_TYPES - 1).bit_length()
TYPE_MASK = 2**TYPE_BITS - 1
_ORDERS = 2 ** (31 - TYPE_BITS) - 1


class UserEvents(NamedTuple):
    """One person's, in no particular order."""

    items: Int32s
    values: Int32s
    times: Int64s
    type_names: tuple[str, ...]

    @property
    def types(self) -> Int32s:
        return np.asarray(self.values & TYPE_MASK)

    def of_types(self, names: Sequence[str]) -> Int32s:
        """The item of each such event. No name stands for every type."""
        if not names:
            return self.items
        named: Bools = np.array([name in names for name in self.type_names])[self.types]
        return self.items[named]

    def since(self, moment: int) -> UserEvents:
        return self._only(self.times >= moment)

    def before(self, moment: int) -> UserEvents:
        return self._only(self.times < moment)

    def _only(self, kept: Bools) -> UserEvents:
        return UserEvents(self.items[kept], self.values[kept], self.times[kept], self.type_names)

    def followed_by(self, items: Sequence[int], names: Sequence[str], start: int) -> UserEvents:
        """With events that are not stored. A type that the site lacks borrows a free key."""
        known = list(self.type_names)
        for name in dict.fromkeys(names).keys() - set(known):
            if "" not in known:
                raise InvalidInput(f"a site has at most {limits.EVENT_TYPES} types of event")
            known[known.index("")] = name
        return UserEvents(
            np.append(self.items, np.array(items, np.int32)),
            np.append(self.values, np.array(list(map(known.index, names)), np.int32)),
            np.append(self.times, start + np.arange(len(items))),
            tuple(known),
        )


UNNAMED = ("",) * limits.EVENT_TYPES
NO_USER_EVENTS = UserEvents(NO_EVENTS.items, NO_EVENTS.types, NO_EVENTS.times, UNNAMED)


def folded(orders: Int64s) -> Int64s:
    """In the bits that memory has for them. Only one user's orders need to differ."""
    return np.where(orders == NO_ORDER, NO_ORDER, (orders - 1) % _ORDERS + 1)
