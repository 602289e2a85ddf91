"""Serving the application until a signal ends it."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.access import HOW_TO_MAKE_A_KEY, is_loopback
from app.api.process import give_up, leave
from app.api.protocol import BoundedProtocol, raise_descriptor_limit
from app.api.starting import Start
from app.domain.errors import InvalidInput
from app.domain.scratch import server_folder
from app.service import logs
from app.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

# With the service's own two seconds, this stays inside the ten that container runtimes allow.
DRAIN_SECONDS = 6


def serve(
    settings: Settings, host: str, port: int, cleanup: Callable[[], None] = lambda: None
) -> NoReturn:
    if not (is_loopback(host) or settings.has_keys):
        raise InvalidInput(f"serving on {host} needs a key; {HOW_TO_MAKE_A_KEY}")
    check_address(host, port)
    logs.configure(settings.log_level)
    leaving = ExitStack()
    leaving.callback(cleanup)
    # The first process of a container ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: leave(leaving))
    server_folder.use(leaving)
    raise_descriptor_limit()
    config = uvicorn.Config(
        _LazyApp(settings, Start(partial(give_up, leaving))),
        host=host,
        port=port,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        log_level=settings.log_level,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_keep_alive=settings.keep_alive_seconds,
    )
    try:
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run()
    finally:
        logs.release()
    leave(leaving)


def check_address(host: str, port: int) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InvalidInput(
            f"cannot listen on {host}:{port} ({reason}); choose another --host or --port"
        ) from None


@asynccontextmanager
async def _lifespan_of(app: ASGIApp) -> AsyncIterator[None]:
    """As a server runs it: FastAPI sets up and flushes its telemetry around the app's own."""
    asked, answered = asyncio.Queue[Message](), asyncio.Queue[Message]()
    task = asyncio.ensure_future(app({"type": "lifespan", "state": {}}, asked.get, answered.put))
    asked.put_nowait({"type": "lifespan.startup"})
    await answered.get()
    try:
        yield
    finally:
        asked.put_nowait({"type": "lifespan.shutdown"})
        await task


class _LazyApp:
    """Imports the application once the port is open. That takes seconds on a small machine."""

    def __init__(self, settings: Settings, start: Start) -> None:
        self._settings, self._start = settings, start
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await receive()
            async with self._start.in_background(self._running()):
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})
        elif self._app or not await self._start.answer(scope, receive, send):
            assert self._app
            await self._app(scope, receive, send)

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        app = await self._start.step("its code to load", self._load)
        async with _lifespan_of(app):
            self._app = app
            yield

    def _load(self) -> FastAPI:
        from app.service import compiling

        compiling.begin()
        from app.api.application import create_app
        from app.service.site import Site

        return create_app(partial(Site, self._settings), self._start)
