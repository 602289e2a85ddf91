"""Items: their entries, hiding, search and deletion."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Body, Query, Response
from pydantic import Field, StrictBool, with_config

from app.api.access import Access
from app.api.call import Call
from app.api.conditions import if_match, tagged
from app.api.fields import (
    CLOSED,
    Attributes,
    Categories,
    Closed,
    Date,
    Deleted,
    Description,
    Id,
    Read,
    TextId,
    Title,
    Written,
)
from app.api.light import hot
from app.api.openapi import needs
from app.api.paging import Ranked, cursor_after
from app.api.routing import KeyedRoute
from app.domain import limits
from app.domain.errors import NotFound
from app.domain.items import ItemUpdate
from app.domain.tags import item_tag
from app.domain.times import NO_TIME
from app.engine import browsing, directory
from app.engine.browsing import Item
from app.engine.model import Model
from app.service import lookups, writes

router = APIRouter(tags=["catalogue"], route_class=KeyedRoute)
_EXAMPLE = {
    "title": "Toy Story",
    "categories": ["Animation", "Comedy"],
    "hidden": False,
    "description": "A cowboy doll meets a space ranger.",
    "published_at": "1995-11-22",
    "attributes": {"price": 9.5, "regions": ["EU", "US"]},
}


@with_config(CLOSED)
class ItemFields(TypedDict, total=False):
    """A field or an attribute that is left out keeps its value, and null removes it."""

    title: Title | None
    categories: Categories
    hidden: StrictBool
    description: Description | None
    published_at: Date | None
    attributes: Attributes


@with_config(CLOSED)
class NewItem(ItemFields):
    item_id: Id


NewItems = Annotated[
    list[NewItem],
    Field(max_length=limits.BATCH_ROWS, fail_fast=True),
    Body(examples=[[{"item_id": "1", **_EXAMPLE}]]),
]


class Search(Ranked):
    q: str = Field(
        "", max_length=limits.TITLE_LENGTH, description="Words in the id, title or categories."
    )
    hidden: bool | None = Field(None, description="Only hidden items, or only the others.")


class ManyAtOnce(Ranked):
    limit: int = Field(1_000, ge=1, le=limits.BATCH_ROWS)


class ItemDeletion(Closed):
    delete_ratings: bool = False
    delete_events: bool = False


class Items(TypedDict):
    items: list[Item]
    total: Annotated[int, Field(description="How many items match, on all pages together.")]
    next_cursor: str | None


class CategoryCounts(TypedDict):
    items: list[directory.Category]
    next_cursor: str | None


class Spread(TypedDict):
    spread: list[browsing.Bar]


@router.put("/items/{item_id}", **needs(Access.FULL, 412, 413))
@hot
async def put_item(
    call: Call, item_id: TextId, body: Annotated[ItemFields, Body(examples=[_EXAMPLE])]
) -> Written:
    """Create or change an item. With `If-Match`, only if it still has that `ETag`."""
    return {"position": await writes.put_item(call.site, _update(item_id, body), if_match(call))}


@router.post("/items", **needs(Access.FULL, 413))
@hot
async def post_items(call: Call, body: NewItems) -> Written:
    """Create or change up to 10,000 items, all or none."""
    updates = [_update(item["item_id"], item) for item in body]
    return {"position": await writes.update_items(call.site, updates)}


@router.get("/items", **needs(Access.READ))
@hot
async def search_items(call: Call, query: Annotated[Search, Query()]) -> Items:
    """Search, hidden items too: an exact id first, then those with most ratings and events."""
    model = await call.site.model(query.min_position)
    found, total = await lookups.search(call.site, model, query.q, query.hidden, query.window(str))
    return {"items": found.rows, "total": total, "next_cursor": cursor_after(found.last)}


@router.get("/categories", **needs(Access.READ))
async def list_categories(call: Call, query: Annotated[ManyAtOnce, Query()]) -> CategoryCounts:
    """Every category, the largest first. `count` leaves out the hidden items."""
    model = await call.site.model(query.min_position)
    rows, last = await lookups.categories(call.site, model, query.window(str))
    return {"items": rows, "next_cursor": cursor_after(last)}


@router.get("/items/{item_id}", response_model=Item, **needs(Access.READ, 404))
@hot
async def get_item(call: Call, item_id: TextId, query: Annotated[Read, Query()]) -> Response:
    """An item, with the number and the mean of its ratings. The `ETag` is of its entry."""
    model = await call.site.model(query.min_position)
    key = _key(model, item_id)
    return tagged(browsing.describe(model, key), item_tag(model.catalogue.record(key)))


@router.get("/items/{item_id}/spread", **needs(Access.READ, 404))
@hot
async def get_item_spread(call: Call, item_id: TextId, query: Annotated[Read, Query()]) -> Spread:
    """How often an item got each rating."""
    model = await call.site.model(query.min_position)
    return {"spread": await lookups.item_spread(call.site, model, _key(model, item_id))}


@router.delete("/items/{item_id}", **needs(Access.FULL, 409))
async def delete_item(
    call: Call, item_id: TextId, query: Annotated[ItemDeletion, Query()]
) -> Deleted:
    """Remove an item. One that has ratings needs `delete_ratings`, and events `delete_events`."""
    deleted, position = await writes.delete_item(
        call.site, item_id, with_ratings=query.delete_ratings, with_events=query.delete_events
    )
    return {"deleted": deleted, "position": position}


def _key(model: Model, item_id: str) -> int:
    key = model.item_key(item_id)
    if key is None:
        raise NotFound(
            "there is no such item; one exists once it is in a rating, an event or the catalogue"
        )
    return key


def _update(item_id: str, fields: ItemFields) -> ItemUpdate:
    return ItemUpdate(
        item_id,
        fields["title"] or "" if "title" in fields else None,
        tuple(fields["categories"]) if "categories" in fields else None,
        fields.get("hidden"),
        fields["description"] or "" if "description" in fields else None,
        NO_TIME if fields.get("published_at", 0) is None else fields.get("published_at"),
        fields.get("attributes"),
    )
