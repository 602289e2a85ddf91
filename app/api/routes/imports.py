"""Uploading a file."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field, ValidationInfo, field_validator

from app import files
from app.api.access import Access
from app.api.call import Call
from app.api.fields import Closed
from app.api.openapi import needs
from app.api.routing import KeyedRoute
from app.domain import limits
from app.domain.errors import InvalidInput
from app.domain.formats import DateOrder
from app.domain.scale import Scale
from app.service.imports import ScaleRequest, Summary
from app.service.uploads import import_upload

router = APIRouter(tags=["imports"], route_class=KeyedRoute)
_ANY_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class ImportFlags(Closed):
    items: bool = Field(False, description="The file is a catalogue, not ratings.")
    events: bool = Field(False, description="The file holds events or order lines, not ratings.")
    type: str | None = Field(
        None, description="Of every event, where no column gives it.", examples=["purchase"]
    )
    scale: list[float] = Field(
        default_factory=list, max_length=2, description="The lowest and the highest rating."
    )
    force: bool = Field(False, description="Set `scale` although that alters what is liked.")
    columns: str | None = Field(None, examples=["user,item,rating,timestamp"])
    attributes: str | None = Field(
        None, description="A catalogue's columns to keep.", examples=["price,brand"]
    )
    date_order: DateOrder | None = None
    skip_bad_rows: bool = False
    from_scale: list[float] = Field(
        default_factory=list, max_length=2, description="The file's scale, to convert it from."
    )
    encoding: str | None = Field(None, max_length=64, examples=["windows-1250"])
    sync: bool = Field(False, description="Hide the items that the catalogue lacks.")
    dry_run: bool = Field(False, description="Store nothing, and answer with a `preview`.")

    @field_validator("scale", "from_scale", mode="before")
    @classmethod
    def _two_numbers(cls, given: Any, info: ValidationInfo) -> list[str]:
        numbers = " ".join(given).replace(",", " ").split()
        if given and len(numbers) != 2:
            example = f"{info.field_name}=0&{info.field_name}=10"
            raise ValueError(f"give the lowest and the highest rating, as in {example}")
        return numbers


@router.post(
    "/imports", **needs(Access.FULL, 409, 413, requestBody={"required": True, "content": _ANY_FILE})
)
async def import_file(call: Call, query: Annotated[ImportFlags, Query()]) -> Summary:
    """Load a file that `slopeone import` reads. The body is the file itself, not a form."""
    if call.header_values.get(b"content-type", b"").startswith(b"multipart/"):
        raise InvalidInput("the body must be the file itself, as from `curl --data-binary @FILE`")
    if query.items and query.events:
        raise InvalidInput("an upload is one file; send the items and the events one at a time")
    return await import_upload(
        call.site,
        call.parts(limits.UPLOAD_BYTES),
        ScaleRequest(Scale.between(*query.scale) if query.scale else None, query.force),
        files.ReadOptions(
            columns=query.columns,
            skip_bad_rows=query.skip_bad_rows,
            date_order=query.date_order,
            encoding=query.encoding,
            from_scale=Scale.between(*query.from_scale) if query.from_scale else None,
            attributes=query.attributes,
            event_type=query.type,
        ),
        kind="items" if query.items else "events" if query.events else "ratings",
        sync=query.sync,
        dry_run=query.dry_run,
    )
