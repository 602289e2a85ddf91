"""A request, as a route sees it."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope

from app.api.errors import InvalidFields
from app.api.gateway import STALE
from app.api.protocol import SMALL_BYTES
from app.api.running import Running
from app.api.values import MOST_VALUES, ValueCounter
from app.domain import limits
from app.domain.errors import TooLarge, Unavailable
from app.engine.model import Model

# What all larger bodies may take together, from their first byte until they are answered.
BODIES_BYTES = 8 * limits.BODY_BYTES
STALL_SECONDS = 60
# Checking a longer body takes milliseconds, which other requests should not wait for.
INLINE_BODY_BYTES = 32_768
_ANY_JSON = TypeAdapter[Any](Any)


class Call(Request):
    _charged = 0

    def __init__(self, scope: Scope, receive: Receive) -> None:
        super().__init__(scope, receive)
        self.running: Running = scope["app"].state.running
        self.site = self.running.site
        self.header_values: dict[bytes, bytes] = dict(scope["headers"])

    async def model_for(self, user_id: str | None, min_position: int | None) -> Model:
        """For a user's list. Without their whole history, the answer is marked stale."""
        model, is_whole = await self.running.site.model_for(user_id, min_position)
        if not is_whole:
            self.scope[STALE] = True
        return model

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._body = b"".join([part async for part in self.parts(limits.BODY_BYTES)])
        return self._body

    async def parse_body[T](self, model: TypeAdapter[T]) -> T:
        """As JSON, whatever its content type."""
        body = await self.body()
        try:
            if len(body) <= INLINE_BODY_BYTES:
                return model.validate_json(body)
            return await self.running.large_bodies.run(model.validate_json, body)
        except ValidationError as error:
            raise InvalidFields.of(error, "body") from None

    async def read_as_json(self) -> None:
        """For FastAPI's handler, which would hide a refusal, and heed the content type."""
        self._json = await self.parse_body(_ANY_JSON)
        MutableHeaders(scope=self.scope)["content-type"] = "application/json"

    async def parts(self, limit: int) -> AsyncIterator[bytes]:
        """The body, refused as soon as it is announced or seen to be past `limit` bytes."""
        announced = int(self.header_values.get(b"content-length", -1))
        # Anything that may be larger than a JSON body goes to a file as it comes.
        in_memory = limit <= limits.BODY_BYTES
        receive = self.receive if in_memory and 0 <= announced <= SMALL_BYTES else self._next_part
        values = ValueCounter() if in_memory and not 0 <= announced <= 2 * MOST_VALUES else None
        size, more = 0, True
        while more:
            if announced <= limit:
                message = await receive()
                if message["type"] != "http.request":
                    raise ClientDisconnect
                part, more = message.get("body", b""), message.get("more_body", False)
                size += len(part)
            if announced > limit or size > limit:
                raise TooLarge(f"the body is larger than {limit // 2**20:,} MiB; send it in parts")
            if in_memory and size > SMALL_BYTES:
                self._charge(size)
            if values:
                values.add(part)
            yield part

    async def _next_part(self) -> Message:
        """A caller that falls silent must not keep its share of the memory, or an upload's turn."""
        try:
            async with asyncio.timeout(STALL_SECONDS):
                return await self.receive()
        except TimeoutError:
            raise Unavailable(f"the body paused for {STALL_SECONDS} s; send it again") from None

    def _charge(self, size: int) -> None:
        if self.running.body_bytes + size - self._charged > BODIES_BYTES:
            raise Unavailable("too many large requests are under way; slow down and send it again")
        if not self._charged and (task := asyncio.current_task()):
            task.add_done_callback(self._refund)
        self.running.body_bytes += size - self._charged
        self._charged = size

    def _refund(self, _: object) -> None:
        self.running.body_bytes -= self._charged
