"""Compares a running service with a rebuild from the database, at one and the same position."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import orjson

from app.domain.changes import Totals
from app.domain.errors import Conflict, InvalidInput, Refusal, Unavailable
from app.domain.times import NO_TIME
from app.service.fingerprint import Fingerprint
from app.service.rebuild import differences
from app.service.release import release
from app.store.database import Database
from app.store.feed import read_feed
from app.store.fits import published
from app.store.transaction import NothingChanged, transaction

PATIENCE_SECONDS = 30
# So long it waits for a new fit to be published, or loaded.
SHARING_SECONDS = 10
ANSWER_SECONDS = 600
# A busy service has always moved on by the time it is asked. So later tries hold writes up, for
# just as long as the question may take to arrive.
HOLD_SECONDS = (0, 0, 0, 0, 0, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


def verify(database: Database, url: str, key: str | None) -> tuple[int, Totals, list[str], bool]:
    """The position, what it holds, the parts that differ, and whether lists were among them."""
    if not url.startswith(("http://", "https://")):
        raise InvalidInput("--url must start with http:// or https://")
    deadline, holds = time.monotonic() + PATIENCE_SECONDS, list(HOLD_SECONDS)
    shared_by = time.monotonic() + SHARING_SECONDS
    while True:
        with ThreadPoolExecutor(1) as asker, ExitStack() as reading:
            with _writes_held(database) if holds[0] else nullcontext():
                feed = reading.enter_context(read_feed(database))
                asking = asker.submit(_ask, url, key, feed.mark.position)
                wait([asking], holds[0])
            served = asking.result()
            if not isinstance(served, Refusal):
                fit, serves = published(feed, release()), served["lists"]["refreshed_at"]
                is_shared = serves == (fit.refreshed_at if fit else NO_TIME)
                if is_shared or time.monotonic() > shared_by:
                    return feed.mark.position, *differences(served, feed)
                deadline = time.monotonic() + PATIENCE_SECONDS
        if isinstance(served, Conflict):
            del holds[0]
        if not holds or time.monotonic() > deadline:
            raise Conflict(
                f"the service never met the database's position, {feed.mark.position} ({served}); "
                "check that SLOPEONE_DATABASE_URL names its database"
            )
        time.sleep(0.02)


@contextmanager
def _writes_held(database: Database) -> Iterator[None]:
    with transaction(database):
        yield
        raise NothingChanged


def _ask(url: str, key: str | None, position: int) -> Fingerprint | Refusal:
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
            if refusal.code == HTTPStatus.CONFLICT:
                return Conflict(refusal.read().decode())
            if refusal.code == HTTPStatus.SERVICE_UNAVAILABLE:
                return Unavailable(refusal.read().decode())
        raise Unavailable(
            f"the service said {refusal.code} {refusal.reason}; check --url and SLOPEONE_API_KEY"
        ) from None
    except (OSError, ValueError) as error:
        raise Unavailable(f"no slopeone service answers at --url: {error}") from None
    return served
