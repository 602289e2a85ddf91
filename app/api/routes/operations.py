"""Health, statistics, metrics and administration."""

from typing import Annotated, Literal, TypedDict

from fastapi import APIRouter, Query
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import Response

from app.api.access import Access
from app.api.call import Call
from app.api.fields import Closed, Position, Read
from app.api.light import hot
from app.api.openapi import needs
from app.api.routing import KeyedRoute
from app.domain import times
from app.domain.errors import Unavailable
from app.engine import browsing
from app.service import compiling, lookups, refreshing
from app.service.fingerprint import Fingerprint
from app.service.stats import Stats, stats

router = APIRouter(tags=["operations"], route_class=KeyedRoute)


class Alive(TypedDict):
    status: Literal["ok"]


class Readiness(TypedDict):
    ready: bool
    degraded: bool
    failing: list[str]
    compiling: bool


class Refreshed(TypedDict):
    position: int
    refreshed_at: str | None


class AtPosition(Closed):
    position: Position | None = None


@router.get("/health", **needs(Access.OPEN))
@hot
async def get_health(call: Call) -> Alive:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready", **needs(Access.OPEN, 503))
@hot
async def get_ready(call: Call) -> Readiness:
    """200 once the model is loaded; until then, `detail` says what it waits for.

    It stays 200 while the database is away: lists still work. While `compiling`, reasons,
    similar items and the named algorithms can get a 503.
    """
    failing = sorted(call.site.health.problems)
    if call.site.loaded is None:
        cause = f"; failing: {', '.join(failing)}" if failing else ""
        raise Unavailable(f"still loading: waiting for the ratings to be read{cause}")
    if not compiling.can_list(call.site.loaded):
        raise Unavailable("still starting: waiting for the kernels to compile for text and events")
    return {
        "ready": True,
        "degraded": bool(failing),
        "failing": failing,
        "compiling": compiling.is_compiling(),
    }


@router.get("/stats", **needs(Access.FULL))
@hot
async def get_stats(call: Call, query: Annotated[Read, Query()]) -> Stats:
    """Counts, the scale, and the state of the worker."""
    return stats(call.site, await call.site.model(query.min_position))


@router.get("/stats/ratings", **needs(Access.FULL))
async def get_distribution(call: Call, query: Annotated[Read, Query()]) -> browsing.Distribution:
    """How the ratings spread over the scale and over time."""
    model = await call.site.model(query.min_position)
    return await lookups.distribution(call.site, model)


@router.get("/metrics", **needs(Access.FULL, responses={"200": {"content": {"text/plain": {}}}}))
async def get_metrics(call: Call) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(call.running.metrics.render(), media_type=CONTENT_TYPE_LATEST)


@router.post("/admin/refresh", **needs(Access.FULL, 413))
async def refresh(call: Call) -> Refreshed:
    """Refresh the similarity tables and `auto`'s tuning now. The worker also does this unasked."""
    await refreshing.refresh(call.site)
    model = await call.site.model()
    return {"position": model.mark.position, "refreshed_at": times.format_time(model.refreshed_at)}


@router.get("/admin/fingerprint", **needs(Access.FULL, 409))
async def get_fingerprint(call: Call, query: Annotated[AtPosition, Query()]) -> Fingerprint:
    """Digests of the model, for `slopeone verify`. 409 if it is not at `position`."""
    return await lookups.fingerprint_at(call.site, query.position)
