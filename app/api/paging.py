"""Cursors over lists that are ordered by item id, or by a count."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import orjson
from pydantic import Field

from app.api.errors import InvalidFields
from app.api.fields import Read
from app.domain import limits
from app.engine.directory import Window


def bad_cursor() -> InvalidFields:
    return InvalidFields.at(["query", "cursor"], "pass a `next_cursor` unchanged")


class Paged(Read):
    limit: int = Field(1_000, ge=1, le=limits.BATCH_ROWS)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    @property
    def after(self) -> str:
        try:
            return bytes.fromhex(self.cursor or "").decode()
        except ValueError:
            raise bad_cursor() from None

    def next_cursor(self, rows: Sequence[Mapping[str, object]]) -> str | None:
        """From up to `limit` + 1 rows, of which the last only shows that there are more."""
        more = len(rows) > self.limit
        return str(rows[self.limit - 1]["item_id"]).encode().hex() if more else None


class Ranked(Read):
    limit: int = Field(20, ge=1, le=limits.LIST_DEPTH)
    offset: int = Field(0, ge=0, lt=2**31)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def window[Tie: (int, str)](self, kind: type[Tie]) -> Window[Tie]:
        if not self.cursor:
            return Window(self.limit, self.offset)
        with suppress(ValueError, TypeError):
            count, tie = orjson.loads(bytes.fromhex(self.cursor))
            if type(count) is int and type(tie) is kind:
                return Window(self.limit, self.offset, (count, tie))
        raise bad_cursor()


def cursor_after(last: tuple[int, int | str] | None) -> str | None:
    return orjson.dumps(last).hex() if last else None
