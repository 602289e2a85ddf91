"""Failures as answers, in FastAPI's shape."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from app.api.access import Forbidden, Unauthorized
from app.domain.errors import Conflict, InvalidInput, NotFound, Refusal, TooLarge, Unavailable

MOST_PROBLEMS = 20
# They can only be had all at once, and a million take seconds and a gigabyte.
MOST_PROBLEMS_READ = 1_000
LONGEST_NAME = 100
Location = Sequence[str | int]


class Problem(BaseModel):
    loc: list[str | int] = Field(description="Where: the part of the request, the row, the field.")
    msg: str
    type: str


class Error(BaseModel):
    detail: str | list[Problem] = Field(examples=["the key is missing or wrong"])


class InvalidFields(InvalidInput):
    """The input itself is never echoed: it can be huge, or not even valid text."""

    def __init__(self, problems: list[dict[str, Any]]) -> None:
        self.problems = problems

    @classmethod
    def at(cls, location: Location, message: str) -> "InvalidFields":
        return cls([{"loc": list(location), "msg": message, "type": "value_error"}])

    @classmethod
    def of(cls, error: ValidationError, *part: str) -> "InvalidFields":
        if (count := error.error_count()) > MOST_PROBLEMS_READ:
            return cls.at(part, f"{count:,} fields are wrong or unknown; check it against /docs")
        found = error.errors(include_url=False, include_input=False, include_context=False)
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
_CURES = {"extra_forbidden": "there is no such field; check its spelling against /docs"}
_STATUSES = {
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    NotAllowed: 405,
    Conflict: 409,
    TooLarge: 413,
    InvalidInput: 422,
    Unavailable: 503,
}


def answer_for(refusal: Refusal) -> tuple[int, dict[str, Any], list[tuple[bytes, bytes]]]:
    status = next(code for kind, code in _STATUSES.items() if isinstance(refusal, kind))
    detail = refusal.problems if isinstance(refusal, InvalidFields) else str(refusal)
    headers = []
    if isinstance(refusal, Unavailable):
        headers.append((b"retry-after", b"1"))
    elif isinstance(refusal, Unauthorized):
        headers.append((b"www-authenticate", b"Bearer"))
    elif isinstance(refusal, NotAllowed):
        headers.append((b"allow", refusal.allow.encode()))
    return status, {"detail": detail}, headers


def _shortened(step: str | int) -> str | int:
    return step[:LONGEST_NAME] if isinstance(step, str) else step
