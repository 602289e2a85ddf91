"""A request, as a route sees it."""

from collections.abc import AsyncIterator, Mapping

from starlette.requests import Request

from app.api.metrics import Metrics
from app.domain.errors import TooLarge
from app.service.service import Service


class Call(Request):
    service: Service
    metrics: Metrics
    header_values: Mapping[bytes, bytes]

    async def parts(self, limit: int) -> AsyncIterator[bytes]:
        """The body, refused as soon as it is announced or seen to be past `limit` bytes."""
        size = int(self.header_values.get(b"content-length", 0))
        if size <= limit:
            size = 0
            async for part in self.stream():
                size += len(part)
                if size > limit:
                    break
                yield part
        if size > limit:
            raise TooLarge(f"the body is larger than {limit // 2**20:,} MiB; send it in parts")
