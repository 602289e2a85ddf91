"""Recommendations, similar items, what goes together, popular, trending and latest."""

from functools import lru_cache
from typing import Annotated, NotRequired, TypedDict

from fastapi import APIRouter, Query

from app.api.access import Access
from app.api.call import Call
from app.api.fields import Read, TextId, latest
from app.api.light import hot
from app.api.list_parameters import ListRequest, PersonalFilters, SharedFilters, SimilarFilters
from app.api.list_queries import FOR_SIMILAR, FOR_TOGETHER, personal, query_for, similar, together
from app.api.openapi import needs
from app.api.routing import KeyedRoute
from app.domain import times
from app.domain.list_ids import Arm, Route
from app.engine.algorithms import LATEST, POPULAR, TRENDING
from app.engine.model import Model
from app.engine.notes import notes_on
from app.engine.pipeline import Entry
from app.engine.query import ListQuery
from app.service import reads

router = APIRouter(tags=["lists"], route_class=KeyedRoute)
_format_time = lru_cache(maxsize=1)(times.format_time)
_ARMS = {route: Arm(route.value) for route in Route}


class ItemList(TypedDict):
    user_id: str | None
    item_id: NotRequired[str]
    algorithm: str
    position: int
    refreshed_at: str | None
    items: list[Entry]
    list_id: str
    variant: NotRequired[str]
    notes: NotRequired[list[str]]


@router.get("/users/{user_id}/recommendations", **needs(Access.READ))
@hot
async def get_recommendations(
    call: Call, user_id: TextId, query: Annotated[PersonalFilters, Query()]
) -> ItemList:
    """A page of a user's list. An unknown user gets one too."""
    model = await call.model_for(user_id, query.min_position)
    return await _recommend(call, model, query_for(model, query, user_id, query.algorithm))


@router.post("/recommendations", **needs(Access.READ, 413))
@hot
async def post_recommendations(
    call: Call, query: Annotated[Read, Query()], body: ListRequest
) -> ItemList:
    """A list for a guest's ratings, a visit or a cart, or a ranking of given candidates."""
    model = await call.model_for(body.user_id, latest(query, body))
    wanted = query_for(model, body, body.user_id, body.algorithm, "body")
    return await _recommend(call, model, wanted)


@router.get("/items/{item_id}/similar", **needs(Access.READ))
@hot
async def get_similar(
    call: Call, item_id: TextId, query: Annotated[SimilarFilters, Query()]
) -> ItemList:
    """An item's neighbours. For an unknown item, `auto` gives popular ones."""
    model = await call.model_for(query.user_id, query.min_position)
    wanted = query_for(model, query, query.user_id, query.algorithm, usable=FOR_SIMILAR)
    wanted = similar(wanted, item_id, call.site.settings.algorithm)
    answer = await _answer(call, model, wanted, Route.SIMILAR)
    answer["item_id"] = item_id
    return answer


@router.get("/items/{item_id}/together", **needs(Access.READ))
@hot
async def get_together(
    call: Call, item_id: TextId, query: Annotated[SharedFilters, Query()]
) -> ItemList:
    """What goes in the same order as an item or, on a site with no orders, the same visit."""
    model = await call.model_for(query.user_id, query.min_position)
    wanted = together(query_for(model, query, query.user_id, None, usable=FOR_TOGETHER), item_id)
    answer = await _answer(call, model, wanted, Route.TOGETHER)
    answer["item_id"] = item_id
    return answer


@router.get("/popular", **needs(Access.READ))
@hot
async def get_popular(call: Call, query: Annotated[SharedFilters, Query()]) -> ItemList:
    """The best loved items of all time."""
    return await _for_anyone(call, query, POPULAR, Route.POPULAR)


@router.get("/trending", **needs(Access.READ))
@hot
async def get_trending(call: Call, query: Annotated[SharedFilters, Query()]) -> ItemList:
    """The best loved items of late."""
    return await _for_anyone(call, query, TRENDING, Route.TRENDING)


@router.get("/latest", **needs(Access.READ))
@hot
async def get_latest(call: Call, query: Annotated[SharedFilters, Query()]) -> ItemList:
    """By `published_at`, the newest first."""
    return await _for_anyone(call, query, LATEST, Route.LATEST)


async def _recommend(call: Call, model: Model, query: ListQuery) -> ItemList:
    query = personal(query, call.site.settings.algorithm)
    answer = await _answer(call, model, query, Route.RECOMMENDATIONS)
    call.running.metrics.lists[answer["items"][0]["source"] if answer["items"] else "empty"] += 1
    return answer


async def _for_anyone(call: Call, filters: SharedFilters, algorithm: str, route: Route) -> ItemList:
    model = await call.model_for(filters.user_id, filters.min_position)
    return await _answer(call, model, query_for(model, filters, filters.user_id, algorithm), route)


async def _answer(call: Call, model: Model, query: ListQuery, route: Route) -> ItemList:
    items, arm = await reads.make_list(call.site, model, query), query.arm or _ARMS[route]
    counts = call.header_values.get(b"x-slopeone-preview") != b"true"
    answer: ItemList = {
        "user_id": query.user_id,
        "algorithm": query.algorithm,
        "position": model.mark.position,
        "refreshed_at": _format_time(model.refreshed_at),
        "items": items,
        "list_id": call.site.tally.serve(arm, query.user_id, model.mark.position) if counts else "",
    }
    if query.variant:
        answer["variant"] = query.variant
    names = query.category or query.require_category or query.seen_type or query.goal
    if (names or query.filters or query.fields) and (notes := notes_on(model, query)):
        answer["notes"] = notes
    return answer
