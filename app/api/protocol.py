"""Uvicorn's HTTP protocol, which by itself keeps a request's head however long it grows."""

import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# The parser takes no longer address.
ADDRESS_BYTES = 2**16 - 1
HEAD_BYTES = 2**17
_BODY = orjson.dumps({"detail": "the address and headers are too long; send the data in a POST"})
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(_BODY), _BODY)
)


class BoundedProtocol(HttpToolsProtocol):
    # Received since the parser last handed something on. No key has been checked for these.
    _held = 0
    url = b""

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        HttpToolsProtocol.data_received(self, data)
        if self._held > HEAD_BYTES and not self.transport.is_closing():
            self._refuse()

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > ADDRESS_BYTES:
            self._refuse()
        else:
            HttpToolsProtocol.send_400_response(self, msg)

    def _refuse(self) -> None:
        self.transport.write(_REFUSAL)
        self.transport.close()

    def on_headers_complete(self) -> None:
        self._held = 0
        HttpToolsProtocol.on_headers_complete(self)

    def on_body(self, body: bytes) -> None:
        self._held = 0
        HttpToolsProtocol.on_body(self, body)
