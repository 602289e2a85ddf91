"""Failures as answers, in FastAPI's shape."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from app.api.access import Forbidden, Unauthorized
from app.domain.errors import (
    Changed,
    Conflict,
    Explained,
    InvalidInput,
    NotFound,
    Refusal,
    TooLarge,
    Unavailable,
)

MOST_PROBLEMS = 20
# They can only be had all at once, and a million take seconds and a gigabyte.
MOST_PROBLEMS_READ = 1_000
LONGEST_NAME = 100
Location = Sequence[str | int]


class Problem(BaseModel):
    loc: list[str | int] = Field(description="Where: the part of the request, the row, the field.")
    msg: str
    type: str


class ImportProblem(BaseModel):
    """`detail` in parts. Only `options` names any option."""

    code: str = Field(examples=["off_scale"])
    line: int | None
    cause: str
    cure: str | None = Field(description="What helps without an option.")
    options: list[str] = Field(description="The query parameters that could help.")
    seems: str | None = Field(None, description="The kind of file that it looks like.")
    span: list[float] | None = Field(None, description="Its lowest and highest rating.")
    role: str | None = Field(None, description="The role whose column is in doubt.")
    header: list[str] | None = Field(None, description="The columns to choose from.")


class Error(BaseModel):
    detail: str | list[Problem] = Field(examples=["the key is missing or wrong"])
    problem: ImportProblem | None = Field(None, description="Only from an import.")


class InvalidFields(InvalidInput):
    """The input itself is never echoed: it can be huge, or not even valid text."""

    def __init__(self, problems: list[dict[str, Any]]) -> None:
        self.problems = problems

    @classmethod
    def at(cls, location: Location, message: str) -> InvalidFields:
        return cls([{"loc": list(location), "msg": message, "type": "value_error"}])

    @classmethod
    def of(cls, error: ValidationError, *part: str) -> InvalidFields:
        if (count := error.error_count()) > MOST_PROBLEMS_READ:
            return cls.at(part, f"{count:,} fields are wrong or unknown; check it against /docs")
        found = error.errors(include_url=False, include_input=False, include_context=False)
        return cls.among(found, *part)

    @classmethod
    def among(cls, found: Sequence[Mapping[str, Any]], *part: str) -> InvalidFields:
        return cls(
            [
                {
                    "loc": [
                        *part,
                        *(_shortened(step) for step in one["loc"] if step not in _SHAPES),
                    ],
                    "msg": _CURES.get(one["type"]) or one["msg"].removeprefix("Value error, "),
                    "type": one["type"],
                }
                for one in found[:MOST_PROBLEMS]
            ]
        )


class NotAllowed(Refusal):
    def __init__(self, methods: Sequence[str]) -> None:
        self.allow = ", ".join(sorted(methods))
        super().__init__(f"this path takes only {self.allow}")


# The tags of a body that may be one object or many; they are no part of a field's place.
ONE, MANY = _SHAPES = ("<one>", "<many>")
_CURES = {
    "extra_forbidden": "there is no such field; check its spelling against /docs",
    # Control characters are all that any field's pattern keeps out.
    "string_pattern_mismatch": "it holds a control character, such as a tab or a NUL; remove that",
}
_STATUSES = {
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    NotAllowed: 405,
    Changed: 412,
    Conflict: 409,
    TooLarge: 413,
    InvalidInput: 422,
    Unavailable: 503,
}


def answer_for(refusal: Refusal) -> Response:
    status = next(code for kind, code in _STATUSES.items() if isinstance(refusal, kind))
    detail = refusal.problems if isinstance(refusal, InvalidFields) else str(refusal)
    headers = {}
    if isinstance(refusal, Unavailable):
        headers["retry-after"] = "1"
    elif isinstance(refusal, Unauthorized):
        headers["www-authenticate"] = "Bearer"
    elif isinstance(refusal, NotAllowed):
        headers["allow"] = refusal.allow
    body: dict[str, object] = {"detail": detail}
    if isinstance(refusal, Explained):
        parts = {name: getattr(refusal, name) for name in ("code", "cause", "cure", "options")}
        line = refusal.at if isinstance(refusal.at, int) else None
        body["problem"] = {**parts, "line": line, **refusal.facts}
    return JSONResponse(body, status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> Response:
        return answer_for(refusal)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return answer_for(InvalidFields.among(error.errors()))

    @app.exception_handler(HTTPException)
    async def unmatched(request: Request, error: HTTPException) -> Response:
        route = request.scope.get("route")
        if error.status_code == 404 and route is None:
            cure = "/docs lists them, and ids must be percent-encoded"
            return answer_for(NotFound(f"there is no such route; {cure}"))
        if error.status_code == 405 and route and request.method not in route.methods:
            # FastAPI would name only the methods of the first route with this path.
            same_path = (use for use in iter_route_contexts(app.routes) if use.path == route.path)
            return answer_for(NotAllowed([m for use in same_path for m in use.methods or ()]))
        return await http_exception_handler(request, error)


def _shortened(step: str | int) -> str | int:
    return step[:LONGEST_NAME] if isinstance(step, str) else step
