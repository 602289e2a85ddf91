"""Compares a running service with a rebuild from the database, at one and the same position."""

import time
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import orjson

from app.domain.errors import Conflict, InvalidInput, Unavailable
from app.service.fingerprint import Fingerprint, differences
from app.store.database import Database
from app.store.feed import read_feed

PATIENCE_SECONDS = 30
ANSWER_SECONDS = 600


def verify(database: Database, url: str, key: str | None) -> tuple[int, int, list[str]]:
    """The position, the number of ratings, and the parts that differ."""
    if not url.startswith(("http://", "https://")):
        raise InvalidInput("--url must start with http:// or https://")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with read_feed(database) as feed:
            served = _ask(url, key, feed.mark.position)
            if not isinstance(served, str):
                everything = feed.everything()
                break
        # A write got in between, or the service is still loading.
        if time.monotonic() > deadline:
            raise Conflict(
                f"the service never met the database's position, {feed.mark.position} ({served}); "
                "check that SLOPEONE_DATABASE_URL names its database"
            )
        time.sleep(0.02)
    return feed.mark.position, len(everything.ratings), differences(served, everything)


def _ask(url: str, key: str | None, position: int) -> Fingerprint | str:
    """The fingerprint, or why there is none for now."""
    request = Request(f"{url.rstrip('/')}/admin/fingerprint?position={position}")
    if key:
        request.add_unredirected_header("X-API-Key", key)
    try:
        # No proxy: it would see the key.
        with build_opener(ProxyHandler({})).open(request, timeout=ANSWER_SECONDS) as answer:
            served: Fingerprint = orjson.loads(answer.read())
    except HTTPError as refusal:
        with refusal:
            if refusal.code in (HTTPStatus.CONFLICT, HTTPStatus.SERVICE_UNAVAILABLE):
                return refusal.read().decode()
        raise Unavailable(
            f"the service said {refusal.code} {refusal.reason}; check --url and SLOPEONE_API_KEY"
        ) from None
    except (OSError, ValueError) as error:
        raise Unavailable(f"no slopeone service answers at --url: {error}") from None
    return served
