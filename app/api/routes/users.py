"""Erasing and merging users, and their dismissals."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Query
from pydantic import Field

from app.api.access import Access
from app.api.call import Call
from app.api.fields import Closed, Deleted, Id, TextId, Written
from app.api.light import hot
from app.api.openapi import needs
from app.api.paging import Paged, Ranked, cursor_after
from app.api.routing import KeyedRoute
from app.domain import limits
from app.engine import directory
from app.service import lookups, writes

router = APIRouter(tags=["users"], route_class=KeyedRoute)


class Merge(Closed):
    source: Id = Field(alias="from", examples=["guest-9"])


class Users(TypedDict):
    items: list[directory.User]
    next_cursor: str | None


class Dismissal(TypedDict):
    item_id: str


class DismissalsPage(TypedDict):
    items: list[Dismissal]
    next_cursor: str | None


class AllAtOnce(Paged):
    limit: int = Field(limits.BATCH_ROWS, ge=1, le=limits.BATCH_ROWS)


@router.get("/users", **needs(Access.FULL))
async def list_users(call: Call, query: Annotated[Ranked, Query()]) -> Users:
    """Everyone with a rating or an event, those with the most first."""
    model = await call.site.model(query.min_position)
    rows, last = await lookups.users(call.site, model, query.window(int))
    return {"items": rows, "next_cursor": cursor_after(last)}


@router.delete("/users/{user_id}", **needs(Access.FULL))
async def erase_user(call: Call, user_id: TextId) -> Deleted:
    """Erase all of a user, id included. Older rows stay out; a new write is a new user."""
    deleted, position = await writes.erase_user(call.site, user_id)
    return {"deleted": deleted, "position": position}


@router.post("/users/{user_id}/merge", **needs(Access.FULL, 413))
@hot
async def merge_user(call: Call, user_id: TextId, body: Merge) -> Written:
    """Move a guest's ratings, events and dismissals here, and remove the guest."""
    return {"position": await writes.merge_users(call.site, body.source, user_id)}


@router.put("/users/{user_id}/dismissed/{item_id}", **needs(Access.FULL, 413))
@hot
async def dismiss_item(call: Call, user_id: TextId, item_id: TextId) -> Written:
    """Not interested: keep an item out of this user's lists."""
    return {"position": await writes.dismiss(call.site, user_id, item_id)}


@router.delete("/users/{user_id}/dismissed/{item_id}", **needs(Access.FULL))
@hot
async def undo_dismissal(call: Call, user_id: TextId, item_id: TextId) -> Deleted:
    """Let a dismissed item into this user's lists again."""
    deleted, position = await writes.undo_dismissal(call.site, user_id, item_id)
    return {"deleted": deleted, "position": position}


@router.get("/users/{user_id}/dismissed", **needs(Access.FULL))
@hot
async def list_dismissed(
    call: Call, user_id: TextId, query: Annotated[AllAtOnce, Query()]
) -> DismissalsPage:
    """What a user has dismissed, by item id."""
    model = await call.site.model(query.min_position)
    item_ids = await lookups.dismissed_by(call.site, model, user_id, query.after, query.limit + 1)
    rows: list[Dismissal] = [{"item_id": item_id} for item_id in item_ids]
    return {"items": rows[: query.limit], "next_cursor": query.next_cursor(rows)}
