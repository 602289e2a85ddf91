"""The middleware around every request: it waits for the start, and keeps count of the answers."""

import asyncio
import logging
import time

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import Access
from app.api.errors import answer_for
from app.api.metrics import Metrics
from app.api.paths import keep_slashes_encoded
from app.api.running import Running
from app.api.starting import Start
from app.domain.errors import Refusal, Unavailable
from app.service.logs import event, log

# First steps of the static pages. No route class stands before them.
PAGES = frozenset({"", "console", "docs", "openapi.json", "static-offline-docs"})
STALE_HEADER = (b"x-slopeone-stale", b"true")
# A route puts this key into the scope for an answer that is stale by itself.
STALE = "slopeone.stale"


class Gateway:
    def __init__(self, app: ASGIApp, start: Start) -> None:
        self._app, self._start = app, start

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if not self._start.finished.is_set() and await self._start.answer(scope, receive, send):
            return None
        started, status = time.perf_counter(), 0
        running: Running = scope["app"].state.running

        async def send_noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if running.site.health.is_stale or STALE in scope:
                    message["headers"] = [*message["headers"], STALE_HEADER]
            await send(message)

        keep_slashes_encoded(scope)
        steps = scope["path"].removeprefix(scope.get("root_path", "")).split("/", 2)
        is_page = len(steps) > 1 and steps[1] in PAGES
        failure: Response | None = None
        try:
            if is_page:
                running.guard.check(Access.PAGE, scope, dict(scope["headers"]))
            await self._app(scope, receive, send_noting)
        except Refusal as refusal:
            failure = answer_for(refusal)
        except ClientDisconnect:
            return None
        except asyncio.CancelledError:  # The server is stopping, and can wait no longer.
            failure = answer_for(Unavailable("it is stopping; send it again"))
        except Exception as error:  # The server's own log would quote its message.
            event(logging.ERROR, "crashed", error, route=_route(scope)[1])
            failure = JSONResponse(
                {"detail": "this is a fault in slopeone; its log says where"}, 500
            )
        if failure and not status:
            await failure(scope, receive, send_noting)
        if not is_page or status >= 400:
            _record(running.metrics, *_route(scope), status, time.perf_counter() - started)
        return None


def _route(scope: Scope) -> tuple[str, str]:
    """The method and the template, both from fixed sets."""
    route, method = scope.get("route"), "GET" if scope["method"] == "HEAD" else scope["method"]
    if method in (getattr(route, "methods", None) or ()):
        return method, scope["route"].path
    return "other", "other"


def _record(metrics: Metrics, method: str, route: str, status: int, seconds: float) -> None:
    metrics.observe_request(method, route, status, seconds)
    level = logging.DEBUG if status < 400 else logging.INFO
    if log.isEnabledFor(level):
        milliseconds = round(seconds * 1_000, 2)
        event(level, "request", method=method, route=route, status=status, ms=milliseconds)
