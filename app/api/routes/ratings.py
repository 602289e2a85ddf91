"""Posting, reading and deleting ratings."""

from typing import Annotated, NotRequired, TypedDict

from fastapi import APIRouter, Body, Query
from pydantic import Field, with_config

from app.api.access import Access
from app.api.call import Call
from app.api.fields import (
    CLOSED,
    Closed,
    Deleted,
    Id,
    ListId,
    OneOrMany,
    RatingValue,
    Read,
    TextId,
    Time,
    Written,
)
from app.api.light import hot
from app.api.openapi import needs
from app.api.paging import Paged
from app.api.routing import KeyedRoute
from app.api.scales import thousandths_on
from app.engine import browsing
from app.service import lookups, writes

router = APIRouter(tags=["ratings"], route_class=KeyedRoute)


@with_config(CLOSED)
class NewRating(TypedDict):
    user_id: Id
    item_id: Id
    rating: RatingValue
    timestamp: NotRequired[Time | None]
    list_id: NotRequired[ListId]


NewRatings = Annotated[
    OneOrMany[NewRating],
    Body(examples=[{"user_id": "42", "item_id": "318", "rating": 4.5}]),
]


class RatingsWritten(Written):
    accepted: int
    stale: Annotated[int, Field(description="Rows behind a later rating, deletion or erasure.")]


class RatingDeleted(Deleted):
    stale: Annotated[bool, Field(description="The rating is later than `timestamp`, and stays.")]


class RatingsPage(TypedDict):
    items: list[browsing.StoredRating]
    next_cursor: str | None


class RatingScale(TypedDict):
    minimum: float
    maximum: float


class Deletion(Closed):
    timestamp: Time | None = Field(None, description="With it, a later rating stays.")


@router.get("/scale", **needs(Access.READ))
@hot
async def get_scale(call: Call, query: Annotated[Read, Query()]) -> RatingScale:
    """The lowest and the highest rating."""
    scale = (await call.site.model(query.min_position)).scale
    return {"minimum": scale.minimum, "maximum": scale.maximum}


@router.post("/ratings", **needs(Access.FULL, 413))
@hot
async def post_ratings(call: Call, body: NewRatings) -> RatingsWritten:
    """Store one rating, or up to 10,000 whole or not at all. The next read reflects them."""
    rows, place = (body, [None]) if isinstance(body, list) else ([body], [])
    scale = (await call.site.model()).scale
    values = thousandths_on(scale, [row["rating"] for row in rows], "body", *place)
    ratings = [
        (row["user_id"], row["item_id"], value, row.get("timestamp"))
        for row, value in zip(rows, values, strict=True)
    ]
    given = zip(ratings, rows, strict=True)
    list_ids = {rating: row["list_id"] for rating, row in given if "list_id" in row}
    (accepted, stale), position = await writes.rate(call.site, ratings, list_ids)
    return {"accepted": accepted, "stale": stale, "position": position}


@router.get("/users/{user_id}/ratings", **needs(Access.FULL))
@hot
async def list_ratings(
    call: Call, user_id: TextId, query: Annotated[Paged, Query()]
) -> RatingsPage:
    """A user's ratings, by item id."""
    model = await call.site.model(query.min_position)
    rows = await lookups.ratings_of(call.site, model, user_id, query.after, query.limit + 1)
    return {"items": rows[: query.limit], "next_cursor": query.next_cursor(rows)}


@router.delete("/users/{user_id}/ratings/{item_id}", **needs(Access.FULL))
@hot
async def delete_rating(
    call: Call, user_id: TextId, item_id: TextId, query: Annotated[Deletion, Query()]
) -> RatingDeleted:
    """Delete a rating. Repeating it is harmless."""
    outcome, position = await writes.delete_rating(call.site, user_id, item_id, query.timestamp)
    return {"deleted": outcome.deleted, "stale": outcome.stale, "position": position}
