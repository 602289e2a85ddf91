"""One person's ratings: a stored user's, a guest's, or one on top of the other."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s, Int64s


class Profile(NamedTuple):
    """`size` and `total` also count a guest's ratings of items that the service does not know."""

    items: Int32s
    values: Int32s
    times: Int64s
    size: int
    total: int

    @classmethod
    def of(cls, items: Int32s, values: Int32s, times: Int64s) -> Profile:
        return cls(items, values, times, len(items), int(values.sum()))

    @property
    def mean(self) -> float:
        """In thousandths."""
        return self.total / max(self.size, 1)

    def in_order(self) -> Profile:
        """By item. They lie in order of arrival, and no list may depend on that."""
        items, values, times, size, total = self
        order = items.argsort()
        return Profile(items[order], values[order], times[order], size, total)

    def overlaid(self, other: Profile) -> Profile:
        kept = ~np.isin(self.items, other.items)
        return Profile(
            np.concatenate((self.items[kept], other.items)),
            np.concatenate((self.values[kept], other.values)),
            np.concatenate((self.times[kept], other.times)),
            int(kept.sum()) + other.size,
            int(self.values[kept].sum()) + other.total,
        )


NO_PROFILE = Profile.of(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int64))
