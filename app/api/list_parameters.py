"""The parameters of a list, as a query, a body or a placement gives them."""

import re
from typing import Annotated, Any, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator, with_config

from app.api.fields import (
    CLOSED,
    Algorithm,
    AnyAlgorithm,
    Categories,
    Closed,
    EventType,
    Id,
    Ids,
    RatingValue,
    Read,
    SimilarityAlgorithm,
    TextId,
)
from app.domain import limits
from app.domain.events import AGAINST
from app.domain.filter_syntax import parse_filter
from app.engine.query import Seen

TOO_DEEP = f"k + offset may be at most {limits.LIST_DEPTH:,}; lower one of them"
_CAP = re.compile(r".+:0*[1-9][0-9]{0,3}")


def _counts_for(name: str) -> str:
    if name in AGAINST:
        raise ValueError(f"{name} counts against an item, so it cannot be a goal")
    return name


def _parsed(text: str) -> str:
    parse_filter(text)
    return text


def _a_cap(text: str) -> str:
    if not _CAP.fullmatch(text):
        raise ValueError("give a name and a number from 1, as in brand:2 or category:3")
    return text


def _split_at_commas(given: Any) -> Any:
    parts = [given] if isinstance(given, str) else given
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        return given
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


Goal = Annotated[EventType, AfterValidator(_counts_for)]
FilterText = Annotated[str, Field(max_length=limits.FILTER_LENGTH), AfterValidator(_parsed)]
Name = Annotated[str, Field(max_length=2 * limits.ATTRIBUTE_NAME_LENGTH)]
Names = Annotated[
    list[Name], Field(max_length=limits.ATTRIBUTES_PER_ITEM), BeforeValidator(_split_at_commas)
]
Caps = Annotated[
    list[Annotated[Name, AfterValidator(_a_cap)]],
    Field(max_length=limits.RULES_PER_LIST),
    BeforeValidator(_split_at_commas),
]


class Parameters(Closed):
    """Of every list."""

    k: int = Field(10, ge=1, le=limits.LIST_DEPTH, description="The size of the page.")
    offset: int = Field(0, ge=0, lt=limits.LIST_DEPTH, description="With `k`, at most 1,000.")
    category: Categories = Field(default_factory=list, description="An item needs one of these.")
    require_category: Categories = Field(default_factory=list, description="And all of these.")
    exclude: Ids = Field(default_factory=list, description="Item ids to leave out.")
    filter: FilterText | None = Field(
        None, description='As in `price < 50 AND brand IN ("Acme", "Bolt")`.'
    )
    max_per: Caps = Field(
        default_factory=list, description="As `brand:2`: at most so many with one value on a page."
    )
    new: int = Field(
        0,
        ge=0,
        le=limits.LIST_DEPTH,
        description="Places on a page for items with fewer than five interactions.",
    )
    fields: Names = Field(default_factory=list, description="Attributes to show, as `price,brand`.")
    explain: bool = Field(False, description="Add the user's own items that led to each one.")
    include_rated: bool | None = Field(None, description="By default, unless `seen` is `exclude`.")
    seen: Seen | None = Field(
        None,
        description="For items that the user has an event for. By default `exclude`, or `include` "
        "with `cart` or `candidates`.",
    )
    seen_type: list[EventType] = Field(
        default_factory=list,
        max_length=limits.EVENT_TYPES,
        description="Only events of these types make an item seen.",
    )
    goal: Goal | None = Field(None, description="Rank by the chance of an event of this type.")
    min_ratings: int | None = Field(
        None, ge=0, lt=2**31, description="Named algorithms: items with fewer raters rank last."
    )

    @model_validator(mode="after")
    def _within_depth(self) -> Self:
        if self.k + self.offset > limits.LIST_DEPTH:
            raise ValueError(TOO_DEEP)
        return self


@with_config(CLOSED)
class GuestRating(TypedDict):
    item_id: Id
    rating: RatingValue


@with_config(CLOSED)
class GuestEvent(TypedDict):
    item_id: Id
    type: EventType


@with_config(CLOSED)
class Boost(TypedDict):
    filter: FilterText
    factor: Annotated[float, Field(strict=True, ge=0, le=limits.BOOST_FACTOR)]


class BodyParameters(Parameters):
    ratings: list[GuestRating] = Field(
        default_factory=list,
        max_length=limits.BATCH_ROWS,
        fail_fast=True,
        description="Oldest first. They join the user's for this list alone, and are not stored.",
        examples=[[{"item_id": "318", "rating": 5}]],
    )
    candidates: Ids | None = Field(None, description="Rank only these.")
    events: list[GuestEvent] = Field(
        default_factory=list,
        max_length=limits.BATCH_ROWS,
        fail_fast=True,
        description="Oldest first: a visit that counts for this list alone, and is not stored.",
        examples=[[{"item_id": "318", "type": "view"}]],
    )
    cart: Ids = Field(default_factory=list, description="List what completes these items.")
    boost: list[Boost] = Field(
        default_factory=list,
        max_length=limits.RULES_PER_LIST,
        description="Each factor multiplies the chance of the items that pass its filter.",
    )
    pin: list[Id] = Field(
        default_factory=list,
        max_length=limits.LIST_DEPTH,
        fail_fast=True,
        description="Item ids that lead the list, if they pass the filters.",
    )


class StoredParameters(BodyParameters):
    algorithm: AnyAlgorithm | None = None


class Filters(Parameters, Read):
    placement: TextId | None = Field(None, description="The name of stored parameters.")


class PersonalFilters(Filters):
    algorithm: Algorithm | None = None


class SharedFilters(Filters):
    user_id: TextId | None = Field(None, description="Leave out what they have met or dismissed.")


class SimilarFilters(SharedFilters):
    algorithm: SimilarityAlgorithm | None = None


class ListRequest(BodyParameters, PersonalFilters):
    user_id: Id | None = None
