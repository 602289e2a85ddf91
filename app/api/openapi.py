"""What routes have in common in the OpenAPI document."""

from typing import Any

from fastapi import FastAPI

from app.api.access import Access
from app.api.errors import Error

ACCESS = "x-access"
_MEANINGS = {
    401: "The key is missing or wrong.",
    403: "The key is read-only, or the service runs with no key and the caller is not local.",
    404: "There is no such item or placement.",
    409: "It would destroy or strand what is stored.",
    412: "What is stored no longer has the `ETag` that `If-Match` names.",
    413: "The body is too large.",
    422: "The input is wrong; `detail` says where, and what to do.",
    431: "The address or the headers are too long.",
    503: "Not now: try again after `Retry-After` seconds.",
}
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def needs(access: Access, *errors: int, **document: Any) -> dict[str, Any]:
    """Arguments for a route's decorator: its key, its own errors, and more for its entry."""
    keyed = access is not Access.OPEN
    codes = {422, 431, *errors, *((401, 403, 503) if keyed else ())}
    security: list[dict[str, list[str]]] = [{name: []} for name in _SECURITY_SCHEMES if keyed]
    return {
        "responses": {c: {"model": Error, "description": _MEANINGS[c]} for c in sorted(codes)},
        "openapi_extra": {ACCESS: access.value, "security": security, **document},
    }


def describe_keys(app: FastAPI) -> None:
    plain_document = app.openapi

    def document() -> dict[str, Any]:
        schema = plain_document()
        schema["components"]["securitySchemes"] = _SECURITY_SCHEMES
        return schema

    app.openapi = document  # type: ignore[method-assign]
