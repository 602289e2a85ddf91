"""Posting, reading and forgetting events."""

import struct
from typing import Annotated, NotRequired, TypedDict

from fastapi import APIRouter, Body, Query
from pydantic import Field, with_config

from app.api.access import Access
from app.api.call import Call
from app.api.errors import InvalidFields
from app.api.fields import (
    CLOSED,
    Closed,
    Deleted,
    EventType,
    Id,
    ListId,
    OneOrMany,
    TextId,
    Time,
    Written,
)
from app.api.light import hot
from app.api.openapi import needs
from app.api.paging import Paged, bad_cursor
from app.api.routing import KeyedRoute
from app.domain import times
from app.domain.events import Event, TooManyTypes, guest_of
from app.service import lookups, writes

router = APIRouter(tags=["events"], route_class=KeyedRoute)
# A cursor is an event's place in its user's history.
_CURSOR = struct.Struct(">qiBq")


@with_config(CLOSED)
class NewEvent(TypedDict):
    user_id: NotRequired[Annotated[Id | None, Field(description="None for a guest's order.")]]
    item_id: Id
    type: EventType
    timestamp: NotRequired[Time | None]
    order_id: NotRequired[Id | None]
    list_id: NotRequired[ListId]


NewEvents = Annotated[
    OneOrMany[NewEvent],
    Body(examples=[{"user_id": "42", "item_id": "318", "type": "view"}]),
]


class EventsWritten(Written):
    accepted: int
    repeated: Annotated[int, Field(description="Stored already, or since forgotten or erased.")]


class StoredEvent(TypedDict):
    item_id: str
    type: str
    timestamp: str | None
    order_id: str | None


class EventsPage(TypedDict):
    items: list[StoredEvent]
    next_cursor: str | None


class History(Paged):
    type: EventType | None = Field(None, description="Only events of this type.")

    @property
    def before(self) -> tuple[int, ...] | None:
        try:
            return _CURSOR.unpack(bytes.fromhex(self.cursor)) if self.cursor else None
        except ValueError, struct.error:
            raise bad_cursor() from None


class Forgetting(Closed):
    item_id: TextId | None = Field(None, description="Without it, the whole history goes.")


@router.post("/events", **needs(Access.FULL, 413))
@hot
async def post_events(call: Call, body: NewEvents) -> EventsWritten:
    """Store one event, or up to 10,000 whole or not at all. The next read reflects them."""
    rows = body if isinstance(body, list) else [body]

    def refusal(row: int, field: str, message: str) -> InvalidFields:
        return InvalidFields.at(["body", row, field] if rows is body else ["body", field], message)

    events: list[Event] = []
    list_ids: dict[Event, object] = {}
    for row in rows:
        order_id = row.get("order_id")
        user_id = row.get("user_id") or (order_id and guest_of(order_id))
        if not user_id:
            raise refusal(len(events), "user_id", "give one, or an order_id for a guest's order")
        events.append((user_id, row["item_id"], row["type"], row.get("timestamp"), order_id))
        if (list_id := row.get("list_id")) is not None:
            list_ids.setdefault(events[-1], list_id)
    try:
        (accepted, repeated), position = await writes.record(call.site, events, list_ids)
    except TooManyTypes as error:
        raise refusal([row["type"] for row in rows].index(error.name), "type", str(error)) from None
    return {"accepted": accepted, "repeated": repeated, "position": position}


@router.get("/users/{user_id}/events", **needs(Access.FULL))
async def list_events(
    call: Call, user_id: TextId, query: Annotated[History, Query()]
) -> EventsPage:
    """A user's events, newest first."""
    await call.site.model(query.min_position)
    rows = await lookups.events_of(call.site, user_id, query.type, query.before, query.limit + 1)
    page, more = rows[: query.limit], len(rows) > query.limit
    return {
        "items": [
            {
                "item_id": row.item_id,
                "type": row.type,
                "timestamp": times.format_time(row.place[0]),
                "order_id": row.order_id,
            }
            for row in page
        ],
        "next_cursor": _CURSOR.pack(*page[-1].place).hex() if more else None,
    }


@router.delete("/users/{user_id}/events", **needs(Access.FULL))
async def forget_events(
    call: Call, user_id: TextId, query: Annotated[Forgetting, Query()]
) -> Deleted:
    """Forget an item in a user's history, or all of it. A late retry does not bring it back."""
    deleted, position = await writes.forget_events(call.site, user_id, query.item_id)
    return {"deleted": deleted, "position": position}
