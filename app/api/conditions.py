"""Conditional writes: a read gives an `ETag`, and a PUT can ask for it with `If-Match`."""

import orjson
from fastapi import Request, Response


def tagged(answer: object, tag: str) -> Response:
    return Response(orjson.dumps(answer), headers={"etag": tag}, media_type="application/json")


def if_match(request: Request) -> list[str] | None:
    lines = request.headers.getlist("if-match")
    return [tag.strip() for line in lines for tag in line.split(",")] if lines else None
