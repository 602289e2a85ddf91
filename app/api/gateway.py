"""The front door: finds the route, checks the key, answers, and keeps count."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.access import Access, Guard
from app.api.call import Call
from app.api.errors import NotAllowed, answer_for
from app.api.metrics import Metrics
from app.api.operation import Operation
from app.api.starting import Start
from app.domain.errors import NotFound, Refusal, Unavailable
from app.service.logs import event, log
from app.service.service import Service

# First steps of the paths that FastAPI serves itself. Nothing else may reach it, because it
# matches decoded paths and checks no key.
PAGES = (b"", b"console", b"docs", b"openapi.json", b"static-offline-docs")
STALE_HEADER = (b"x-slopeone-stale", b"true")
Headers = list[tuple[bytes, bytes]]


class State:
    """What exists only while the app runs."""

    def __init__(self, service: Service) -> None:
        self.service, self.guard, self.metrics = service, Guard(service.settings), Metrics(service)


class Gateway:
    def __init__(self, app: ASGIApp, routes: Iterable[APIRoute], start: Start) -> None:
        self._pages, self._start = app, start
        self._operations: dict[tuple[int, bytes], list[Operation]] = defaultdict(list)
        for operation in map(Operation, routes):
            self._operations[len(operation.steps), operation.steps[1]].append(operation)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._pages(scope, receive, send)
        if not self._start.finished.is_set() and await self._start.answer(scope, receive, send):
            return None
        started = time.perf_counter()
        state: State = scope["app"].state.running
        call = Call(scope, receive)
        call.service, call.metrics = state.service, state.metrics
        call.header_values = dict(scope["headers"])
        # The raw path, because an id may hold an encoded slash.
        steps = scope["raw_path"].removeprefix(scope.get("root_path", "").encode()).split(b"/")
        operation, status, headers = None, 200, Headers()
        try:
            if len(steps) > 1 and steps[1] in PAGES and not scope["path"].startswith("//"):
                state.guard.check(Access.PAGE, scope, call.header_values)
                return await self._pages(scope, receive, send)
            operation = self._find(scope["method"], steps)
            state.guard.check(operation.access, scope, call.header_values)
            answer = await operation.run(call, steps)
        except Refusal as refusal:
            status, answer, headers = answer_for(refusal)
        except ClientDisconnect:
            return None
        except asyncio.CancelledError:  # The server is stopping, and can wait no longer.
            status, answer, headers = answer_for(Unavailable("it is stopping; send it again"))
        except Exception as error:
            event(logging.ERROR, "crashed", error, route=operation and operation.template)
            status, answer = 500, {"detail": "this is a fault in slopeone; its log says where"}
        if isinstance(answer, Response):
            status = answer.status_code
            await answer(scope, receive, send)
        else:
            if state.service.health.is_stale:
                headers.append(STALE_HEADER)
            await _send_json(send, status, headers, answer)
        return _record(state.metrics, operation, status, time.perf_counter() - started)

    def _find(self, method: str, steps: list[bytes]) -> Operation:
        method, others = "GET" if method == "HEAD" else method, []
        for operation in self._operations.get((len(steps), b"".join(steps[1:2])), ()):
            if operation.matches(steps):
                if operation.method == method:
                    return operation
                others.append(operation.method)
        if others:
            raise NotAllowed(others)
        raise NotFound("there is no such route; /docs lists them, and ids must be percent-encoded")


async def _send_json(send: Send, status: int, headers: Headers, answer: Any) -> None:
    body = orjson.dumps(answer)
    headers += (b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _record(metrics: Metrics, operation: Operation | None, status: int, seconds: float) -> None:
    method, route = (operation.method, operation.template) if operation else ("other", "other")
    metrics.observe_request(method, route, status, seconds)
    level = logging.DEBUG if status < 400 else logging.INFO
    if log.isEnabledFor(level):
        milliseconds = round(seconds * 1_000, 2)
        event(level, "request", method=method, route=route, status=status, ms=milliseconds)
