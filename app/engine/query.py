"""What a list is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from app.domain.expressions import Expression
from app.domain.list_ids import Arm


class Seen(StrEnum):
    """What happens to the items that the user has an event for."""

    EXCLUDE = "exclude"
    INCLUDE = "include"
    ONLY = "only"


class Boost(NamedTuple):
    filter: Expression
    factor: float


@dataclass(slots=True)
class ListQuery:
    """`algorithm` is any name in the table of algorithms, `popular` and the like included."""

    algorithm: str = "auto"
    user_id: str | None = None
    k: int = 10
    offset: int = 0
    category: Sequence[str] = ()
    require_category: Sequence[str] = ()
    exclude: Sequence[str] = ()
    explain: bool = False
    include_rated: bool = False
    min_ratings: int | None = None
    candidates: Sequence[str] | None = None
    # Ratings that count for this list alone: item id to thousandths, oldest first.
    ratings: Mapping[str, int] | None = None
    # With an item's id, the list is of that item's neighbours.
    similar_to: str | None = None
    seen: Seen = Seen.EXCLUDE
    seen_type: Sequence[str] = ()
    goal: str | None = None
    # Events that count for this list alone: item id and type, oldest first.
    events: Sequence[tuple[str, str]] = ()
    # With items, the list is of what goes with them.
    cart: Sequence[str] = ()
    # The cart is the item whose page this is, and nobody has taken it yet.
    together: bool = False
    # An item must pass each.
    filters: Sequence[Expression] = ()
    boosts: Sequence[Boost] = ()
    pin: Sequence[str] = ()
    # By an attribute's name, how many items with one value a page may have.
    max_per: Mapping[str, int] | None = None
    new: int = 0
    # The attributes that entries show.
    fields: Sequence[str] = ()
    # With a placement: what the list counts under, and its variant's name. No stage reads them.
    arm: Arm | None = None
    variant: str | None = None

    @property
    def has_rules(self) -> bool:
        return bool(self.boosts or self.pin or self.max_per or self.new)

    @property
    def depth(self) -> int:
        return self.offset + self.k
