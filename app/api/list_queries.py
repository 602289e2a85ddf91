"""From a request's parameters, and its placement's, to what the engine is asked."""

from collections.abc import Callable
from typing import Any

from app.api.errors import InvalidFields
from app.api.list_parameters import TOO_DEEP, BodyParameters, Filters, Parameters
from app.api.list_plans import Version, given_in, plan_of, replaced
from app.api.scales import thousandths_on
from app.domain import limits
from app.domain.errors import InvalidInput
from app.domain.filter_syntax import parse_filter
from app.engine.algorithms import ALGORITHM_TABLE
from app.engine.data.catalogue import Catalogue
from app.engine.model import Model
from app.engine.names import check_attribute, check_filter, did_you_mean
from app.engine.predictions import AUTO
from app.engine.query import Boost, ListQuery, Seen

# The algorithms that can serve each kind of list.
FOR_ANY = frozenset(ALGORITHM_TABLE)
FOR_SIMILAR = frozenset(name for name, one in ALGORITHM_TABLE.items() if one.for_item)
FOR_TOGETHER = frozenset(
    name for name, one in ALGORITHM_TABLE.items() if one.for_cart or not one.is_personal
)


def query_for(
    model: Model,
    given: Filters,
    user_id: str | None,
    algorithm: str | None,
    part: str = "query",
    usable: frozenset[str] = FOR_ANY,
) -> ListQuery:
    """Its algorithm is empty if neither names one. `part` of the request gave the parameters.

    A route passes over an algorithm that is not `usable`, which overrides a variant too.
    """
    if given.filter or given.max_per or part == "body":
        check_names(model.catalogue, given, part)
    if given.placement is None:
        return _query(model, given, user_id, algorithm, with_body=part == "body")
    if (placement := model.placements.get(given.placement)) is None:
        hint = did_you_mean(given.placement, model.placements) or "; GET /placements lists them"
        raise InvalidFields.at([part, "placement"], f"there is no such placement{hint}")
    plan, named = plan_of(placement), given_in(given)
    overrides_algorithm = "algorithm" in plan.varied if algorithm else not plan.algorithms <= usable
    overridden = overrides_algorithm or not plan.varied.isdisjoint(named)
    chosen = plan.version_for(user_id)
    query = query_under(model, chosen, named, user_id, part)
    query.algorithm = algorithm or query.algorithm
    query.arm = plan.outside if overridden or user_id is None else chosen.arm
    query.variant = None if overridden else chosen.name
    return query


def query_under(
    model: Model, version: Version, named: dict[str, Any], user_id: str | None, part: str
) -> ListQuery:
    """`named` are the request's own parameters, which join the stored ones."""
    merged = replaced(version.parameters, named)
    check_depth(merged, part)
    query = _query(model, merged, user_id, version.parameters.algorithm, with_body=True)
    query.filters = (*version.conditions, *query.filters)
    return query


def personal(query: ListQuery, default: str) -> ListQuery:
    query.algorithm = query.algorithm or (AUTO if query.cart else default)
    return query


def similar(query: ListQuery, item_id: str, default: str) -> ListQuery:
    choices = query.algorithm, default, AUTO
    query.algorithm = next(name for name in choices if name in FOR_SIMILAR)
    query.similar_to = item_id
    return query


def together(query: ListQuery, item_id: str) -> ListQuery:
    if query.algorithm not in FOR_TOGETHER:
        query.algorithm = AUTO
    query.cart, query.together = [item_id], True
    return query


def check_depth(merged: Parameters, *place: str) -> None:
    """A placement's `k` and another's `offset` can each be within the limit."""
    if merged.k + merged.offset > limits.LIST_DEPTH:
        raise InvalidFields.at(place, f"with the placement's, {TOO_DEEP}")


def check_names(catalogue: Catalogue, given: Parameters, *part: str) -> None:
    """Of what a caller has just typed. What is stored must not fail when an attribute goes."""

    def check(test: Callable[[Catalogue, Any], None], subject: object, *place: str | int) -> None:
        try:
            test(catalogue, subject)
        except InvalidInput as error:
            raise InvalidFields.at([*part, *place], str(error)) from None

    if given.filter:
        check(check_filter, parse_filter(given.filter), "filter")
    for at, cap in enumerate(given.max_per):
        check(check_attribute, cap.rpartition(":")[0], "max_per", at)
    for at, boost in enumerate(getattr(given, "boost", ())):
        check(check_filter, parse_filter(boost["filter"]), "boost", at, "filter")


def _query(
    model: Model, given: Any, user_id: str | None, algorithm: str | None, *, with_body: bool
) -> ListQuery:
    chooses = with_body and (given.cart or given.candidates is not None)
    seen = given.seen or (Seen.INCLUDE if chooses else Seen.EXCLUDE)
    query = ListQuery(
        algorithm or "",
        user_id,
        given.k,
        given.offset,
        given.category,
        given.require_category,
        given.exclude,
        given.explain,
        seen is not Seen.EXCLUDE if given.include_rated is None else given.include_rated,
        given.min_ratings,
        seen=seen,
        seen_type=given.seen_type,
        goal=given.goal,
        fields=given.fields,
        new=given.new,
    )
    if given.filter:
        query.filters = (parse_filter(given.filter),)
    if given.max_per:
        caps = [cap.rpartition(":") for cap in given.max_per]
        # Of two for one name, the lower comes last.
        query.max_per = dict(sorted(((name, int(most)) for name, _, most in caps), reverse=True))
    if with_body:
        _add_body(model, given, query)
    return query


def _add_body(model: Model, body: BodyParameters, query: ListQuery) -> None:
    if body.ratings:
        ratings = [row["rating"] for row in body.ratings]
        values = thousandths_on(model.scale, ratings, "body", "ratings", None)
        newest_first: dict[str, int] = {}
        for row, value in zip(reversed(body.ratings), reversed(values), strict=True):
            newest_first.setdefault(row["item_id"], value)
        query.ratings = dict(reversed(newest_first.items()))
    query.candidates, query.cart, query.pin = body.candidates, body.cart, body.pin
    query.events = [(row["item_id"], row["type"]) for row in body.events]
    query.boosts = [
        Boost(parse_filter(one["filter"]), one["factor"])
        for one in body.boost
        if one["factor"] != 1
    ]
