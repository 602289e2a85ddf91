"""The web application, put together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline

from app import __version__
from app.api import pages
from app.api.gateway import Gateway, State
from app.api.routes import ROUTERS
from app.api.starting import Start
from app.engine.kernel_cache import KernelCache
from app.engine.warmup import warm_up
from app.service import logs
from app.service.service import Service

# Longer than a wrong address takes to fail. A wait for a lock has to show in the log.
SILENT_SECONDS = 5
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def create_app(make_service: Callable[[], Service], start: Start) -> FastAPI:
    """Nothing is opened until the server starts the app, and its port opens first."""

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().call_later(SILENT_SECONDS, logs.release)
        state = await start.step("the database to open and migrate", lambda: State(make_service()))
        logs.release()
        await start.step("the kernels to compile, which can take a minute", warm_up)
        if KernelCache.problem:
            logs.event(logging.WARNING, "kernels not saved", problem=KernelCache.problem)
        async with state.service.running():
            app.state.running = state
            start.finished.set()
            try:
                yield
            finally:
                start.finished = asyncio.Event()  # A test client can start one app many times.

    app = FastAPIOffline(
        title="slopeone",
        summary="Ratings in, lists and predictions out.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        separate_input_output_schemas=False,
        lifespan=lambda app: start.in_background(running(app)),
    )
    for router in ROUTERS:
        app.include_router(router)
    pages.mount(app)
    routes = [route for router in ROUTERS for route in router.routes if isinstance(route, APIRoute)]
    app.add_middleware(Gateway, routes=routes, start=start)
    plain_document = app.openapi

    def document() -> dict[str, Any]:
        schema = plain_document()
        schema["components"]["securitySchemes"] = _SECURITY_SCHEMES
        return schema

    app.openapi = document  # type: ignore[method-assign]
    return app
