"""Health, statistics, metrics and administration."""

from typing import Annotated, Literal

from fastapi import Query
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.responses import Response
from typing_extensions import TypedDict

from app.api.access import Access
from app.api.call import Call
from app.api.fields import Closed, Position, Read
from app.api.operation import Routes
from app.domain import times
from app.domain.errors import Conflict, Unavailable
from app.engine import browsing
from app.service.fingerprint import Fingerprint, fingerprint
from app.service.stats import Stats, stats

routes = Routes(tags=["operations"])


class Alive(TypedDict):
    status: Literal["ok"]


class Readiness(TypedDict):
    ready: bool
    degraded: bool
    failing: list[str]


class Refreshed(TypedDict):
    position: int
    refreshed_at: str | None


class AtPosition(Closed):
    position: Position | None = None


@routes.on("GET", "/health", Access.OPEN)
async def get_health(call: Call) -> Alive:
    """The process is alive."""
    return {"status": "ok"}


@routes.on("GET", "/ready", Access.OPEN, 503)
async def get_ready(call: Call) -> Readiness:
    """200 once the model is loaded; until then, `detail` says what it waits for.

    It stays 200 while the database is away: lists still work.
    """
    failing = sorted(call.service.health.problems)
    if call.service.worker.model is None:
        cause = f"; failing: {', '.join(failing)}" if failing else ""
        raise Unavailable(f"still loading: waiting for the ratings to be read{cause}")
    return {"ready": True, "degraded": bool(failing), "failing": failing}


@routes.on("GET", "/stats", Access.FULL)
async def get_stats(call: Call, query: Annotated[Read, Query()]) -> Stats:
    """Counts, the scale, and the state of the worker."""
    return stats(call.service, await call.service.model(query.min_position))


@routes.on("GET", "/stats/ratings", Access.FULL)
async def get_distribution(call: Call, query: Annotated[Read, Query()]) -> browsing.Distribution:
    """How the ratings spread over the scale and over time."""
    model = await call.service.model(query.min_position)
    return await call.service.slow_reads.run(browsing.distribution, model)


@routes.on("GET", "/metrics", Access.FULL, responses={"200": {"content": {"text/plain": {}}}})
async def get_metrics(call: Call) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(call.metrics.render(), media_type=CONTENT_TYPE_LATEST)


@routes.on("POST", "/admin/refresh", Access.FULL)
async def refresh(call: Call) -> Refreshed:
    """Refresh the similarity tables and `auto`'s tuning now. The worker also does this unasked."""
    await call.service.refresh()
    model = await call.service.model()
    return {"position": model.mark.position, "refreshed_at": times.format_time(model.refreshed_at)}


@routes.on("GET", "/admin/fingerprint", Access.FULL, 409)
async def get_fingerprint(call: Call, query: Annotated[AtPosition, Query()]) -> Fingerprint:
    """Digests of the model, for `slopeone verify`. 409 if it is not at `position`."""
    await call.service.model(query.position)
    model, user_ids, item_ids = call.service.worker.model_with_ids()
    if query.position not in (None, model.mark.position):
        raise Conflict(f"the service is at position {model.mark.position}")
    return await call.service.slow_reads.run(fingerprint, model, user_ids, item_ids)
