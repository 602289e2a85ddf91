"""Uvicorn's HTTP protocol, with limits on what a caller can hold before any key is checked.

By itself it keeps a head however long it grows, and waits for a request for ever.
"""

import asyncio
import resource
from collections import OrderedDict, deque
from contextlib import suppress
from http import HTTPStatus
from typing import ClassVar

import orjson
from httptools import HttpParserError
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

# The parser takes no longer address.
ADDRESS_BYTES = 2**16 - 1
HEAD_BYTES = 2**17
# The server buffers this much for any connection, so a smaller body needs no accounting.
SMALL_BYTES = 2**16
# For a head, and again for a small body. Callers are servers, and send either in one go.
REQUEST_SECONDS = 10
MOST_CONNECTIONS = 10_000
# For the database, snapshots, uploads and the log.
SPARE_DESCRIPTORS = 128


def _refusal(status: HTTPStatus, detail: str, headers: str = "") -> bytes:
    body = orjson.dumps({"detail": detail})
    return (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\n{headers}"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    ).encode() + body


_TOO_LONG = _refusal(
    HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
    "the address and headers are too long; send the data in a POST",
)
_TOO_SLOW = _refusal(
    HTTPStatus.REQUEST_TIMEOUT,
    f"the request was not whole after {REQUEST_SECONDS} s; send it again",
)
_TOO_MANY = _refusal(
    HTTPStatus.SERVICE_UNAVAILABLE,
    "too many requests are under way; slow down and send it again",
    "retry-after: 1\r\n",
)
_NO_UPGRADE = _refusal(
    HTTPStatus.BAD_REQUEST,
    "a request with a body cannot ask for an upgrade; set the client to HTTP/1.1",
)


def raise_descriptor_limit() -> None:
    """Shells start with 256 or 1,024, for the sake of programs that still use `select`."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MOST_CONNECTIONS + SPARE_DESCRIPTORS
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    # Older macOS refuses more than 10,240, whatever the hard limit says.
    for limit in (wanted, min(wanted, 10_240)):
        with suppress(ValueError, OSError):
            if 0 <= soft < limit:
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return


def _most_connections() -> int:
    """Each may take a second descriptor, for a file of the console."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return MOST_CONNECTIONS
    return min(MOST_CONNECTIONS, max(soft - SPARE_DESCRIPTORS, soft // 2) // 2)


class BoundedProtocol(HttpToolsProtocol):
    # All connections of the process. First is the one that has made no progress for longest.
    _open: ClassVar[OrderedDict[BoundedProtocol, None]] = OrderedDict()
    # Received since the parser last handed something on. No key has been checked for these.
    _held = 0
    # Of the body, since the deadline was set.
    _arrived = 0
    _is_owed_more = True
    _deadline: asyncio.TimerHandle | None = None
    url = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        HttpToolsProtocol.connection_made(self, transport)
        # Pipelined requests before the last, which uvicorn does not tell of a lost connection.
        self._earlier = deque[RequestResponseCycle]()
        if len(self._open) >= _most_connections() and not self._make_room():
            self._refuse(_TOO_MANY)
        else:
            self._open[self] = None
            self._set_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        self._open.pop(self, None)
        self._clear_deadline()
        for cycle in self._earlier:
            cycle.disconnected = True
        HttpToolsProtocol.connection_lost(self, exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._held += len(data)
        # Even a blank line, which starts no request, stops uvicorn's timer for idle connections.
        self._is_owed_more = True
        HttpToolsProtocol.data_received(self, data)
        if self._held > HEAD_BYTES and not self.transport.is_closing():
            self._refuse(_TOO_LONG)
        elif self._is_owed_more:
            if self._deadline is None:
                self._set_deadline()
        elif self.cycle and self.cycle.response_complete:
            self._rest()

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > ADDRESS_BYTES:
            self._refuse(_TOO_LONG)
        elif self._would_lose_body():
            self._refuse(_NO_UPGRADE)
        else:
            HttpToolsProtocol.send_400_response(self, msg)

    def on_message_begin(self) -> None:
        self._is_owed_more = True
        HttpToolsProtocol.on_message_begin(self)

    def on_headers_complete(self) -> None:
        if self._would_lose_body():
            raise HttpParserError  # Uvicorn answers with `send_400_response`.
        self._progressed()
        self._clear_deadline()
        while self._earlier and self._earlier[0].response_complete:
            self._earlier.popleft()
        if self.cycle and not self.cycle.response_complete:
            self._earlier.append(self.cycle)
        HttpToolsProtocol.on_headers_complete(self)

    def on_body(self, body: bytes) -> None:
        self._progressed()
        self._arrived += len(body)
        HttpToolsProtocol.on_body(self, body)

    def on_message_complete(self) -> None:
        self._is_owed_more, self.url = False, b""
        self._clear_deadline()
        HttpToolsProtocol.on_message_complete(self)

    def _would_lose_body(self) -> bool:
        """The parser skips the body of a request for an upgrade, such as Java's for HTTP/2."""
        if not self.parser.should_upgrade():
            return False
        headers = dict(self.headers)
        return b"transfer-encoding" in headers or int(headers.get(b"content-length", 0)) > 0

    def _progressed(self) -> None:
        self._held = 0
        if self in self._open:
            self._open.move_to_end(self)

    def _rest(self) -> None:
        """The end of a request that was answered early has stopped the timer for idle ones."""
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )

    def _set_deadline(self) -> None:
        self._arrived = 0
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._check_deadline)

    def _clear_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _check_deadline(self) -> None:
        unanswered = self.cycle is not None and not self.cycle.response_complete
        if (
            self._is_being_served()
            # The route that reads a large body has a longer limit for its pauses.
            or (unanswered and self._has_large_body())
            # A caller may send all of a refused upload before it reads the refusal.
            or self._arrived > SMALL_BYTES
        ):
            self._set_deadline()
            return
        in_a_head = self.url and (self.cycle is None or self.cycle.scope is not self.scope)
        if self.transport.get_write_buffer_size():
            self.transport.abort()  # A close would wait for the caller to read.
        elif in_a_head or (unanswered and not self.cycle.response_started):
            self._refuse(_TOO_SLOW)
        else:
            self.transport.close()

    def _has_large_body(self) -> bool:
        headers = dict(self.cycle.scope["headers"])
        announced = int(headers.get(b"content-length", 0))
        return self.cycle.more_body and (b"transfer-encoding" in headers or announced > SMALL_BYTES)

    def _is_being_served(self) -> bool:
        """False while it is the caller's turn, to send or to read."""
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            return False
        return bool(self.pipeline) or not self.cycle.more_body

    def _make_room(self) -> bool:
        for other in self._open:
            if not other._is_being_served():
                del self._open[other]
                other.transport.abort()
                return True
        return False

    def _refuse(self, answer: bytes) -> None:
        self.transport.write(answer)
        self.transport.close()
