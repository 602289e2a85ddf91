"""The start, which runs behind an open port. Nothing slow to import is imported here."""

import asyncio
import logging
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from app.service import memory
from app.service.logs import event

# Most starts are over by then, so a request that comes just too early still gets its answer.
PATIENCE_SECONDS = 5
# How long a busy thread may keep the event loop from the interpreter. Python's default is 5 ms.
SWITCH_SECONDS = 0.0005


class Start:
    def __init__(self, give_up: Callable[[Exception], object]) -> None:
        """`give_up` ends the process: by then, the server can no longer be told to."""
        self.waiting_for = "its code to load"
        self.finished = asyncio.Event()
        self._give_up = give_up

    @asynccontextmanager
    async def in_background(self, part: AbstractAsyncContextManager[object]) -> AsyncIterator[None]:
        """Like `async with part`, without waiting for it to be entered."""

        async def enter() -> None:
            try:
                await stack.enter_async_context(part)
            except Exception as error:
                self._give_up(error)

        memory.share_one_heap()
        memory.map_large_arrays()
        sys.setswitchinterval(SWITCH_SECONDS)
        async with AsyncExitStack() as stack:
            entering = asyncio.create_task(enter())
            try:
                yield
            finally:
                entering.cancel()
                await asyncio.wait([entering])

    async def step[T](self, waiting_for: str, work: Callable[[], T]) -> T:
        """In a thread that a stop need not wait for, as it must for one of a pool."""

        def run() -> None:
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

        event(logging.INFO, "starting", waiting_for=waiting_for)
        self.waiting_for, result = waiting_for, Future[T]()
        result.set_running_or_notify_cancel()
        threading.Thread(target=run, name="start", daemon=True).start()
        return await asyncio.wrap_future(result)

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> bool:
        """False if the start has finished meanwhile, and the request is still to be answered."""
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if path not in ("/health", "/ready"):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.finished.wait(), PATIENCE_SECONDS)
                return False
        detail = f"still starting: waiting for {self.waiting_for}"
        response = (
            JSONResponse({"status": "ok"})
            if path == "/health"
            else JSONResponse({"detail": detail}, 503, {"retry-after": "1"})
        )
        await response(scope, receive, send)
        return True
