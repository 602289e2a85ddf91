"""The route class: what every route does before FastAPI's handler, or a lighter one, takes over."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute, iter_route_contexts

from app.api import light, paths
from app.api.access import Access
from app.api.call import Call
from app.api.openapi import ACCESS
from app.api.queries import QueryReader

Handler = Callable[[Call], Coroutine[Any, Any, Response]]


class KeyedRoute(APIRoute):
    """Checks the key here, since a dependency would run only after the body has been read.

    A route that names no access is somebody else's. It needs the full key, and is otherwise stock.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        stock = super().get_route_handler()
        named = (self.openapi_extra or {}).get(ACCESS)
        access = Access(named or Access.FULL)
        chosen: Handler | None = None if named else stock

        async def handler(request: Request) -> Response:
            nonlocal chosen
            call = Call(request.scope, request.receive)
            call.running.guard.check(access, call.scope, call.header_values)
            paths.decode_parameters(call.scope)
            if named:
                paths.check_ids(call.scope)
            chosen = chosen or self._choose(stock, call.app)
            return await chosen(call)

        return handler

    def _choose(self, stock: Handler, app: FastAPI) -> Handler:
        """Only the app knows all dependencies: they can also come from it, or with a router."""
        uses = [use for use in iter_route_contexts(app.routes) if use.original_route is self]
        dependencies = [one for use in uses for one in use.dependant.dependencies]
        queries = QueryReader(self.endpoint, _query_names(dependencies))
        if light.is_hot(self.endpoint) and uses and not dependencies:
            return light.handler(self.endpoint, queries)
        # FastAPI ignores unknown parameters, unless a model is there to refuse them.
        check_query = queries.parse if self.dependant.query_params else queries.read

        async def checked(call: Call) -> Response:
            check_query(call.scope["query_string"])
            if self.body_field:
                await call.read_as_json()
            return await stock(call)

        return checked


def _query_names(dependencies: list[Dependant]) -> set[str]:
    return {
        name
        for one in dependencies
        for name in (*(field.alias for field in one.query_params), *_query_names(one.dependencies))
    }
