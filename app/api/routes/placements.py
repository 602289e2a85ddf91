"""Placements: a list's parameters, stored under a name."""

from typing import Annotated, Any, NotRequired, Self, TypedDict

from fastapi import APIRouter, Body, Query, Response
from pydantic import Field, model_validator

from app.api.access import Access
from app.api.call import Call
from app.api.conditions import if_match, tagged
from app.api.errors import InvalidFields
from app.api.fields import Closed, Deleted, Ids, Read, TextId, Written
from app.api.light import hot
from app.api.list_parameters import StoredParameters
from app.api.list_plans import given_in, replaced, unsaved_plan
from app.api.list_queries import check_depth, check_names, personal, query_under, similar, together
from app.api.openapi import needs
from app.api.routing import KeyedRoute
from app.api.scales import thousandths_on
from app.domain import limits
from app.domain.errors import NotFound
from app.domain.placements import Placement
from app.domain.tags import placement_tag
from app.engine.model import Model
from app.engine.names import did_you_mean
from app.engine.notes import notes_on
from app.engine.pipeline import Entry
from app.service import reads, writes

router = APIRouter(tags=["placements"], route_class=KeyedRoute)
_EXAMPLE = {"parameters": {"k": 6, "category": ["Children"], "max_per": ["category:3"], "new": 1}}


class Variant(Closed):
    share: float = Field(
        strict=True, ge=1e-6, le=1e6, description="Of the users, in proportion to the other shares."
    )
    parameters: StoredParameters = Field(
        StoredParameters(), description="They join the placement's as a request's would."
    )


class Definition(Closed):
    parameters: StoredParameters = StoredParameters()
    variants: dict[TextId, Variant] | None = Field(
        None,
        min_length=2,
        max_length=limits.VARIANTS,
        description="By name. Any change to them starts a new experiment.",
    )
    control: TextId | None = Field(
        None, description="The variant to compare with. By default `control`, or else the first."
    )

    @model_validator(mode="after")
    def _with_a_control(self) -> Self:
        names = list(self.variants or ())
        if self.control is None and names:
            self.control = "control" if "control" in names else names[0]
        elif self.control is not None and self.control not in names:
            choices = ", ".join(names) or "there are none"
            raise ValueError(f"control must be the name of one of the variants: {choices}")
        return self


class StoredVariant(TypedDict):
    share: float
    parameters: dict[str, Any]


class Named(TypedDict):
    name: str
    parameters: dict[str, Any]
    variants: NotRequired[dict[str, StoredVariant]]
    control: NotRequired[str]


class Placements(TypedDict):
    items: list[Named]


class Viewpoint(Read):
    user_id: TextId | None = None
    variant: TextId | None = Field(None, description="By default the control.")
    similar: TextId | None = Field(None, description="An item, for the list of its `/similar`.")
    together: TextId | None = Field(None, description="An item, for the list of its `/together`.")
    cart: Ids = Field(default_factory=list, description="Items, for the list that completes them.")

    @model_validator(mode="after")
    def _one_list(self) -> Self:
        if sum(map(bool, (self.similar, self.together, self.cart))) > 1:
            raise ValueError("give only one of similar, together and cart")
        return self


class ListPreview(TypedDict):
    algorithm: str
    items: list[Entry]
    notes: list[str]


@router.put("/placements/{name}", **needs(Access.FULL, 412, 413))
@hot
async def put_placement(
    call: Call, name: TextId, body: Annotated[Definition, Body(examples=[_EXAMPLE])]
) -> Written:
    """Store a list's parameters and variants, in place of any under this name.

    With `If-Match`, only if the stored placement still has that `ETag`.
    """
    fields = _document(await call.site.model(), body)
    return {"position": await writes.put_placement(call.site, name, fields, if_match(call))}


@router.post("/previews", **needs(Access.FULL, 413))
@hot
async def preview_placement(
    call: Call,
    query: Annotated[Viewpoint, Query()],
    body: Annotated[Definition, Body(examples=[_EXAMPLE])],
) -> ListPreview:
    """The list that a placement would give, with reasons. Nothing is stored or counted."""
    model = await call.model_for(query.user_id, query.min_position)
    default = call.site.settings.algorithm
    versions = {one.name: one for one in unsaved_plan(_document(model, body)).versions}
    if (version := versions.get(query.variant or body.control)) is None:
        raise InvalidFields.at(["query", "variant"], "the body has no such variant")
    named = {"explain": True, **({"cart": query.cart} if query.cart else {})}
    wanted = query_under(model, version, named, query.user_id, "body")
    if query.similar:
        wanted = similar(wanted, query.similar, default)
    else:
        wanted = together(wanted, query.together) if query.together else personal(wanted, default)
    items = await reads.make_list(call.site, model, wanted)
    return {"algorithm": wanted.algorithm, "items": items, "notes": notes_on(model, wanted)}


@router.get("/placements", **needs(Access.FULL))
async def list_placements(call: Call, query: Annotated[Read, Query()]) -> Placements:
    """All of them, by name."""
    model = await call.site.model(query.min_position)
    return {"items": [_named(model.placements[name]) for name in sorted(model.placements)]}


@router.get("/placements/{name}", response_model=Named, **needs(Access.FULL, 404))
async def get_placement(call: Call, name: TextId, query: Annotated[Read, Query()]) -> Response:
    """The parameters that were put, with an `ETag`."""
    placements = (await call.site.model(query.min_position)).placements
    if name not in placements:
        raise NotFound(f"there is no such placement{did_you_mean(name, placements)}")
    return tagged(_named(placements[name]), placement_tag(placements[name].document))


@router.delete("/placements/{name}", **needs(Access.FULL))
async def delete_placement(call: Call, name: TextId) -> Deleted:
    """Lists that name it are refused from then on."""
    deleted, position = await writes.delete_placement(call.site, name)
    return {"deleted": deleted, "position": position}


def _document(model: Model, body: Definition) -> dict[str, Any]:
    fields: dict[str, Any] = {"parameters": _checked(model, body.parameters, "body", "parameters")}
    if body.variants:
        fields |= {"variants": {}, "control": body.control}
        for label, variant in body.variants.items():
            place = "body", "variants", label, "parameters"
            check_depth(replaced(body.parameters, given_in(variant.parameters)), *place)
            parameters = _checked(model, variant.parameters, *place)
            fields["variants"][label] = {"share": variant.share, "parameters": parameters}
    return fields


def _checked(model: Model, given: StoredParameters, *place: str) -> dict[str, Any]:
    check_names(model.catalogue, given, *place)
    thousandths_on(model.scale, [row["rating"] for row in given.ratings], *place, "ratings", None)
    return given.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _named(placement: Placement) -> Named:
    fields = placement.fields()
    named: Named = {"name": placement.name, "parameters": fields["parameters"]}
    if "variants" in fields:
        named["variants"], named["control"] = fields["variants"], fields["control"]
    return named
