"""Declaring routes, and running one: from the raw request to its function's arguments.

FastAPI documents the routes, but its own way of running them costs more than making a list does.
A route's function takes `call`, its path ids, and optionally models named `query` and `body`.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, get_args
from urllib.parse import parse_qsl, unquote_to_bytes

from fastapi import APIRouter
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError

from app.api.access import Access
from app.api.call import Call
from app.api.errors import Error, InvalidFields
from app.api.fields import Closed
from app.domain import limits
from app.domain.ids import ID_RULE, check_id

Function = TypeVar("Function", bound=Callable[..., Any])

# Checking a longer body takes milliseconds, which other requests should not wait for.
INLINE_BODY_BYTES = 32_768
USUAL_QUERY_BYTES = 256
_MEANINGS = {
    401: "The key is missing or wrong.",
    403: "The key is read-only, or the service runs with no key and the caller is not local.",
    404: "There is no such item.",
    409: "It would destroy or strand what is stored.",
    413: "The body is too large.",
    422: "The input is wrong; `detail` says where, and what to do.",
    431: "The address or the headers are too long.",
    503: "Not now: try again after `Retry-After` seconds.",
}


class Routes(APIRouter):
    def on(
        self, method: str, path: str, access: Access, *errors: int, **document: Any
    ) -> Callable[[Function], Function]:
        """The function's name is the operation's, and its docstring the description.

        `document` adds to the operation's entry in the OpenAPI document.
        """
        keyed = access is not Access.OPEN
        codes = {422, 431, *errors, *((401, 403, 503) if keyed else ())}
        if method in ("POST", "PUT"):
            codes.add(413)
        security: list[dict[str, list[str]]] = [{"bearer": []}, {"header": []}] if keyed else []
        return self.api_route(
            path,
            methods=[method],
            responses={
                code: {"model": Error, "description": _MEANINGS[code]} for code in sorted(codes)
            },
            openapi_extra={"x-access": access.value, "security": security, **document},
            generate_unique_id_function=lambda route: route.name,
        )


class Operation:
    def __init__(self, route: APIRoute) -> None:
        self.template, self._function = route.path, route.endpoint
        self.method = min(route.methods or ())
        self.access = Access((route.openapi_extra or {})["x-access"])
        self.steps = route.path.encode().split(b"/")
        self._ids = [(n, s[1:-1].decode()) for n, s in enumerate(self.steps) if s.startswith(b"{")]
        self._words = [(n, s) for n, s in enumerate(self.steps) if not s.startswith(b"{")]
        declared = {
            n: p.annotation for n, p in inspect.signature(route.endpoint).parameters.items()
        }
        self._takes_query = "query" in declared
        self._query: type[BaseModel] = (
            get_args(declared["query"])[0] if self._takes_query else Closed
        )
        self._repeatable = {
            name
            for name, field in self._query.model_fields.items()
            if field.default_factory is list
        }
        self._body = TypeAdapter[Any](declared["body"]) if "body" in declared else None
        # An app sends the same few queries over and over, and no route changes its query.
        self._read_usual_query = lru_cache(maxsize=64)(self._read_query)

    def matches(self, steps: list[bytes]) -> bool:
        return all(steps[place] == word for place, word in self._words)

    async def run(self, call: Call, steps: list[bytes]) -> Any:
        arguments: dict[str, Any] = {name: _path_id(name, steps[n]) for n, name in self._ids}
        raw = call.scope["query_string"]
        query = (self._read_usual_query if len(raw) <= USUAL_QUERY_BYTES else self._read_query)(raw)
        if self._takes_query:
            arguments["query"] = query
        if self._body:
            body = b"".join([part async for part in call.parts(limits.BODY_BYTES)])
            try:
                if len(body) <= INLINE_BODY_BYTES:
                    arguments["body"] = self._body.validate_json(body)
                else:
                    arguments["body"] = await call.service.large_bodies.run(
                        self._body.validate_json, body
                    )
            except ValidationError as error:
                raise InvalidFields.of(error, "body") from None
        return await self._function(call, **arguments)

    def _read_query(self, raw: bytes) -> BaseModel:
        given: dict[str, Any] = {}
        try:
            pairs = parse_qsl(raw.decode(), keep_blank_values=True, errors="strict") if raw else ()
        except UnicodeDecodeError:
            raise InvalidFields.at(["query"], "percent-encode it from UTF-8") from None
        for name, value in pairs:
            if name in self._repeatable:
                given.setdefault(name, []).append(value)
            elif given.setdefault(name, value) != value:
                raise InvalidFields.at(["query", name], "it is given twice; give it once")
        try:
            return self._query.model_validate(given)
        except ValidationError as error:
            raise InvalidFields.of(error, "query") from None


def _path_id(name: str, raw: bytes) -> str:
    try:
        return check_id(unquote_to_bytes(raw).decode())
    except ValueError:
        raise InvalidFields.at(["path", name], f"{ID_RULE}, percent-encoded from UTF-8") from None
