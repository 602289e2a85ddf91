"""Erasing and merging users, and their dismissals."""

from typing import Annotated

from fastapi import Query
from pydantic import Field
from typing_extensions import TypedDict

from app.api.access import Access
from app.api.call import Call
from app.api.fields import Closed, Deleted, Id, Read, TextId, Written
from app.api.operation import Routes
from app.api.paging import Paged
from app.domain import limits
from app.engine import browsing
from app.service import writes

routes = Routes(tags=["users"])


class Merge(Closed):
    source: Id = Field(alias="from", examples=["guest-9"])


class Top(Read):
    limit: int = Field(20, ge=1, le=limits.LIST_DEPTH)


class Users(TypedDict):
    items: list[browsing.User]


class Dismissal(TypedDict):
    item_id: str


class DismissalsPage(TypedDict):
    items: list[Dismissal]
    next_cursor: str | None


class AllAtOnce(Paged):
    limit: int = Field(limits.BATCH_ROWS, ge=1, le=limits.BATCH_ROWS)


@routes.on("GET", "/users", Access.FULL)
async def list_users(call: Call, query: Annotated[Top, Query()]) -> Users:
    """The users with the most ratings."""
    model = await call.service.model(query.min_position)
    return {
        "items": await call.service.large_requests.run(browsing.most_active, model, query.limit)
    }


@routes.on("DELETE", "/users/{user_id}", Access.FULL)
async def erase_user(call: Call, user_id: TextId) -> Deleted:
    """Erase a user's ratings, dismissals and id. Older rows stay out; a new write is a new user."""
    deleted, position = await writes.erase_user(call.service, user_id)
    return {"deleted": deleted, "position": position}


@routes.on("POST", "/users/{user_id}/merge", Access.FULL)
async def merge_user(call: Call, user_id: TextId, body: Merge) -> Written:
    """Move a guest's ratings and dismissals here, the later time winning, and erase the guest."""
    return {"position": await writes.merge_users(call.service, body.source, user_id)}


@routes.on("PUT", "/users/{user_id}/dismissed/{item_id}", Access.FULL)
async def dismiss_item(call: Call, user_id: TextId, item_id: TextId) -> Written:
    """Not interested: keep an item out of this user's lists."""
    return {"position": await writes.dismiss(call.service, user_id, item_id)}


@routes.on("DELETE", "/users/{user_id}/dismissed/{item_id}", Access.FULL)
async def undo_dismissal(call: Call, user_id: TextId, item_id: TextId) -> Deleted:
    """Let a dismissed item into this user's lists again."""
    deleted, position = await writes.undo_dismissal(call.service, user_id, item_id)
    return {"deleted": deleted, "position": position}


@routes.on("GET", "/users/{user_id}/dismissed", Access.FULL)
async def list_dismissed(
    call: Call, user_id: TextId, query: Annotated[AllAtOnce, Query()]
) -> DismissalsPage:
    """What a user has dismissed, by item id."""
    model = await call.service.model(query.min_position)
    lane, limit = call.service.large_requests, query.limit + 1
    item_ids = await lane.run(browsing.dismissed_by, model, user_id, query.after, limit)
    rows: list[Dismissal] = [{"item_id": item_id} for item_id in item_ids]
    return {"items": rows[: query.limit], "next_cursor": query.next_cursor(rows)}
