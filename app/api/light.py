"""A lighter handler for the routes that an app calls on every page, or with a body.

FastAPI's own costs about as much as a list does, and validates a body on the event loop. A hot
route's function takes `call`, its path ids, and optionally `query` and `body`.
"""

from collections.abc import Callable, Coroutine
from functools import lru_cache
from typing import Any, get_type_hints

import orjson
from fastapi import Response
from pydantic import TypeAdapter

from app.api.call import Call
from app.api.queries import QueryReader

USUAL_QUERY_BYTES = 256
_HOT: set[Callable[..., Any]] = set()


def hot[Endpoint: Callable[..., Any]](endpoint: Endpoint) -> Endpoint:
    """With a dependency from anywhere, the route gets FastAPI's handler all the same."""
    _HOT.add(endpoint)
    return endpoint


def is_hot(endpoint: Callable[..., Any]) -> bool:
    return endpoint in _HOT


def handler(
    endpoint: Callable[..., Any], queries: QueryReader
) -> Callable[[Call], Coroutine[Any, Any, Response]]:
    declared = get_type_hints(endpoint, include_extras=True)
    body = TypeAdapter[Any](declared["body"]) if "body" in declared else None
    # An app sends the same few queries over and over, and no route changes its query.
    read_usual = lru_cache(maxsize=64)(queries.read)

    async def handle(call: Call) -> Response:
        arguments, raw = dict(call.path_params), call.scope["query_string"]
        query = (read_usual if len(raw) <= USUAL_QUERY_BYTES else queries.read)(raw)
        if "query" in declared:
            arguments["query"] = query
        if body:
            arguments["body"] = await call.parse_body(body)
        answer = await endpoint(call, **arguments)
        if isinstance(answer, Response):
            return answer
        return Response(orjson.dumps(answer), media_type="application/json")

    return handle
