"""The route class: what every route does before FastAPI's handler, or a lighter one, takes over."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute, iter_route_contexts

from app.api import light
from app.api.access import Access
from app.api.call import Call
from app.api.errors import InvalidFields
from app.api.openapi import ACCESS
from app.api.queries import QueryReader
from app.domain.ids import ID_RULE, check_id

Handler = Callable[[Call], Coroutine[Any, Any, Response]]


class KeyedRoute(APIRoute):
    """Checks the key here, since a dependency would run only after the body has been read.

    A route that names no access needs the full key.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        stock = super().get_route_handler()
        access = Access((self.openapi_extra or {}).get(ACCESS, Access.FULL))
        chosen: Handler | None = None

        async def handler(request: Request) -> Response:
            nonlocal chosen
            call = Call(request.scope, request.receive)
            call.running.guard.check(access, call.scope, call.header_values)
            for name, raw in call.path_params.items():
                call.path_params[name] = _path_id(name, raw)
            chosen = chosen or self._choose(stock, call.app)
            return await chosen(call)

        return handler

    def _choose(self, stock: Handler, app: FastAPI) -> Handler:
        """Only the app knows all dependencies: they can also come from it, or with a router."""
        uses = [use for use in iter_route_contexts(app.routes) if use.original_route is self]
        has_dependencies = not uses or any(use.dependant.dependencies for use in uses)
        queries = QueryReader(self.endpoint)
        if light.is_hot(self.endpoint) and not has_dependencies:
            return light.handler(self.endpoint, queries)
        # FastAPI ignores unknown parameters, unless a model is there to refuse them.
        takes_none = not (has_dependencies or self.dependant.query_params)

        async def checked(call: Call) -> Response:
            (queries.read if takes_none else queries.parse)(call.scope["query_string"])
            if self.body_field:
                await call.read_as_json()
            return await stock(call)

        return checked


def _path_id(name: str, raw: object) -> object:
    """The gateway left it encoded, so that its slashes did not part the path."""
    try:
        return check_id(unquote(raw, errors="strict")) if isinstance(raw, str) else raw
    except ValueError:
        raise InvalidFields.at(["path", name], f"{ID_RULE}, percent-encoded from UTF-8") from None
