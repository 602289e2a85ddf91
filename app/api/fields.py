"""The types of request fields, with messages that name the cure."""

from collections.abc import Collection
from functools import partial
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    PlainValidator,
    Tag,
    TypeAdapter,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

from app.api.errors import MANY, ONE
from app.domain import limits
from app.domain.attributes import Value, check_attributes
from app.domain.events import check_type
from app.domain.ids import CONTROL_CHARACTERS, ID_RULE
from app.domain.times import parse_date, parse_time
from app.engine.algorithms import ALGORITHM_TABLE
from app.engine.predictions import ALGORITHMS

CLOSED = ConfigDict(extra="forbid")
_PRINTABLE = f"^[^{CONTROL_CHARACTERS}]*$"
_ID_TEXT = {"type": "string", "minLength": 1, "maxLength": limits.ID_LENGTH, "pattern": _PRINTABLE}


class Closed(BaseModel):
    model_config = CLOSED


def _id_schema(*_: Any) -> CoreSchema:
    """Built from the validator's own parts, so that ten thousand ids cost no Python calls."""
    text = core_schema.str_schema(
        min_length=1, max_length=limits.ID_LENGTH, pattern=_PRINTABLE, strict=True
    )
    digits = 10 ** (limits.ID_LENGTH - 1)
    whole = core_schema.int_schema(gt=-digits, lt=10 * digits, strict=True)
    return core_schema.union_schema(
        [text, core_schema.no_info_after_validator_function(str, whole)],
        mode="left_to_right",
        custom_error_type="id",
        custom_error_message=f"{ID_RULE}, or a whole number",
    )


TextId = Annotated[str, GetPydanticSchema(_id_schema), WithJsonSchema(_ID_TEXT)]
Id = Annotated[
    str, GetPydanticSchema(_id_schema), WithJsonSchema({"anyOf": [_ID_TEXT, {"type": "integer"}]})
]
RatingValue = Annotated[
    float, Field(strict=True, allow_inf_nan=False, description="On the scale; kept to 3 decimals.")
]
Time = Annotated[
    int,
    PlainValidator(parse_time),
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]}),
]
Date = Annotated[
    int,
    PlainValidator(parse_date),
    WithJsonSchema(
        {
            "anyOf": [
                *({"type": "string", "format": form} for form in ("date-time", "date")),
                {"type": "number"},
            ]
        }
    ),
]
EventType = Annotated[
    str,
    Field(strict=True, description="A lower-case name, such as view, cart or purchase."),
    AfterValidator(check_type),
]
# Anything passes, because a damaged id must not cost the event or rating that it came with.
ListId = Annotated[
    Any,
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "null"}]}),
    Field(description="Of the list that led to this. One that this site did not issue is ignored."),
]
Position = Annotated[int, Field(ge=0, lt=2**63)]
Title = Annotated[str, Field(max_length=limits.TITLE_LENGTH, pattern=r"^[^\x00]*$")]
Description = Annotated[str, Field(max_length=limits.DESCRIPTION_LENGTH, pattern=r"^[^\x00]*$")]
Attributes = Annotated[
    dict[str, Any],
    AfterValidator(check_attributes),
    WithJsonSchema(TypeAdapter(dict[str, Value | None]).json_schema()),
]
Category = Annotated[
    str, Field(min_length=1, max_length=limits.CATEGORY_LENGTH, pattern=_PRINTABLE)
]
Categories = Annotated[list[Category], Field(max_length=limits.CATEGORIES_PER_ITEM)]
Ids = Annotated[list[Id], Field(max_length=limits.BATCH_ROWS, fail_fast=True)]
# With a `type` statement, this would become a schema of its own in generated clients.
Row = TypeVar("Row")
OneOrMany = Annotated[
    Annotated[Row, Tag(ONE)]
    | Annotated[list[Row], Field(max_length=limits.BATCH_ROWS, fail_fast=True), Tag(MANY)],
    Discriminator(lambda body: MANY if isinstance(body, list) else ONE),
]


def _among(names: Collection[str], name: str) -> str:
    if name not in names:
        raise ValueError(f"choose one of {', '.join(names)}")
    return name


# An alias with a name becomes one shared type in generated clients.
type Algorithm = Annotated[
    str,
    AfterValidator(partial(_among, ALGORITHMS)),
    WithJsonSchema({"type": "string", "enum": list(ALGORITHMS)}),
]
# A placement may also name one of the lists that are the same for everyone.
AnyAlgorithm = Annotated[
    str,
    AfterValidator(partial(_among, ALGORITHM_TABLE)),
    WithJsonSchema({"type": "string", "enum": list(ALGORITHM_TABLE)}),
]
SimilarityAlgorithm = Literal["auto", "item_cosine"]


class Read(Closed):
    min_position: Position | None = Field(
        None, description="Wait, at most five seconds, until this position is applied here."
    )


class Written(TypedDict):
    position: Annotated[int, Field(description="As `min_position`, it reads this write anywhere.")]


class Deleted(Written):
    deleted: Annotated[bool, Field(description="False if there was nothing to delete.")]


def latest(*reads: Read) -> int:
    return max(read.min_position or 0 for read in reads)
