"""The web application, put together."""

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
from app.service.service import Service

_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def create_app(make_service: Callable[[], Service]) -> FastAPI:
    """Nothing is opened until the server starts the app."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service = make_service()
        app.state.running = State(service)
        async with service.running():
            yield

    app = FastAPIOffline(
        title="slopeone",
        summary="Ratings in, lists and predictions out.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        separate_input_output_schemas=False,
        lifespan=lifespan,
    )
    for router in ROUTERS:
        app.include_router(router)
    pages.mount(app)
    routes = [route for router in ROUTERS for route in router.routes if isinstance(route, APIRoute)]
    app.add_middleware(Gateway, routes=routes)
    plain_document = app.openapi

    def document() -> dict[str, Any]:
        schema = plain_document()
        schema["components"]["securitySchemes"] = _SECURITY_SCHEMES
        return schema

    app.openapi = document  # type: ignore[method-assign]
    return app
