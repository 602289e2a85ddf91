"""The rating scale. Ratings are whole thousandths everywhere inside, so sums are exact."""

import math
from dataclasses import dataclass

from app.domain import limits
from app.domain.errors import InvalidInput

THOUSANDTHS = 1_000
# The top quarter of the scale is "liked".
LIKED = 0.75


def to_thousandths(rating: float) -> int:
    return round(rating * THOUSANDTHS)


@dataclass(frozen=True, slots=True)
class Scale:
    """The lowest and highest rating, in thousandths."""

    low: int
    high: int

    @classmethod
    def between(cls, minimum: float, maximum: float) -> Scale:
        bound = limits.SCALE_BOUND
        if -bound <= minimum < maximum <= bound:
            scale = cls(to_thousandths(minimum), to_thousandths(maximum))
            if scale.low < scale.high:
                return scale
        raise InvalidInput(
            f"{minimum:g} to {maximum:g} is no rating scale: the minimum must be below the "
            f"maximum, and both between -{bound} and {bound}"
        )

    @property
    def minimum(self) -> float:
        return self.low / THOUSANDTHS

    @property
    def maximum(self) -> float:
        return self.high / THOUSANDTHS

    @property
    def liked_from(self) -> int:
        """The lowest rating that is liked, in thousandths."""
        return self.low + math.ceil(LIKED * (self.high - self.low))

    def thousandths(self, rating: float) -> int:
        """Refuses a rating that is off the scale."""
        if abs(rating) <= limits.SCALE_BOUND + 1:
            value = to_thousandths(rating)
            if self.low <= value <= self.high:
                return value
        raise InvalidInput(
            f"the rating {rating:.10g} is off the scale {self}; send one on it, or widen it with "
            "SLOPEONE_RATING_MIN and SLOPEONE_RATING_MAX"
        )

    def __str__(self) -> str:
        return f"{self.minimum:g} to {self.maximum:g}"


DEFAULT_SCALE = Scale(500, 5_000)
