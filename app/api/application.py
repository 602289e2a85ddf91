"""The web application, put together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import __version__
from app.api import pages
from app.api.errors import handle_errors
from app.api.gateway import Gateway
from app.api.openapi import describe_keys
from app.api.routes import ROUTERS
from app.api.routing import add_routes
from app.api.running import Running
from app.api.starting import Start
from app.api.tracing import redact_addresses
from app.engine.kernel_cache import KernelCache
from app.service import compiling, logs, runtime
from app.service.site import Site

# Longer than a wrong address takes to fail. A wait for a lock has to show in the log.
SILENT_SECONDS = 5


def create_app(make_site: Callable[[], Site], start: Start, **options: Any) -> FastAPI:
    """Nothing is opened until the server starts the app, and its port opens first."""

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().call_later(SILENT_SECONDS, logs.release)
        state = await start.step("the database to open and migrate", lambda: Running(make_site()))
        logs.release()
        compiling.never_wait()
        await start.step(
            "the kernels to compile, which can take a minute", compiling.compile_first_step
        )
        async with runtime.running(state.site):
            await start.step("more kernels to compile, for lists", compiling.compile_first_stage)
            if KernelCache.problem:
                logs.event(logging.WARNING, "kernels not saved", problem=KernelCache.problem)
            app.state.running = state
            start.finished.set()
            try:
                yield
            finally:
                state.large_bodies.close()
                start.finished = asyncio.Event()  # A test client can start one app many times.

    app = FastAPIOffline(
        title="slopeone",
        summary="Ratings and events in, lists and predictions out.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        separate_input_output_schemas=False,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lambda app: start.in_background(running(app)),
        **options,
    )
    add_routes(app, ROUTERS)
    pages.mount(app)
    app.add_middleware(Gateway, start=start)
    handle_errors(app)
    redact_addresses(app)
    describe_keys(app)
    return app
