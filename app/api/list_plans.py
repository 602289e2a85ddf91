"""A placement's document, read once: the parameters of each variant, and who gets which."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from app.api.list_parameters import Parameters, StoredParameters
from app.domain import limits
from app.domain.experiments import Experiment
from app.domain.expressions import Expression
from app.domain.filter_syntax import any_category, parse_filter
from app.domain.list_ids import FIRST_PLACEMENT, Arm
from app.domain.placements import Placement

# A request adds to these, so giving one overrides no variant.
_NARROWING = frozenset({"filter", "category", "require_category", "exclude", "candidates"})


class Version(NamedTuple):
    """A variant, or a placement that has none."""

    arm: Arm
    name: str | None
    parameters: StoredParameters
    # From `filter` and `category`, which must not mix with a request's.
    conditions: list[Expression]


@dataclass(frozen=True, slots=True)
class Plan:
    # What a list counts under if it is in no experiment.
    outside: Arm
    versions: list[Version]
    experiment: Experiment | None = None
    # What any variant sets. Leaving a request out of only that variant would bias the comparison.
    varied: frozenset[str] = frozenset()
    # Those that the variants name or inherit, if any variant sets one.
    algorithms: frozenset[str] = frozenset()

    def version_for(self, user_id: str | None) -> Version:
        if self.experiment is None:
            return self.versions[0]
        if user_id is None:
            return self.versions[self.experiment.control]
        return self.versions[self.experiment.variant_of(user_id)]


@lru_cache(maxsize=limits.PLACEMENTS)
def plan_of(placement: Placement) -> Plan:
    return _plan(placement.name, placement.fields(), Arm(FIRST_PLACEMENT + placement.key))


def unsaved_plan(fields: dict[str, Any]) -> Plan:
    """For a preview, whose lists count under no arm."""
    return _plan("", {**fields, "experiment": 0}, Arm(FIRST_PLACEMENT))


def _plan(placement: str, fields: dict[str, Any], outside: Arm) -> Plan:
    common, conditions = _split(fields["parameters"])
    if "variants" not in fields:
        return Plan(outside, [Version(outside, None, common, conditions)])
    experiment, versions = Experiment(placement, fields["experiment"], fields), []
    for at, name in enumerate(experiment.names):
        own, further = _split(experiment.parameters[at])
        arm = Arm(outside.surface, experiment.number, at)
        versions.append(Version(arm, name, replaced(common, given_in(own)), conditions + further))
    varied = frozenset[str]().union(*experiment.parameters) - _NARROWING
    named = (one.parameters.algorithm for one in versions if "algorithm" in varied)
    return Plan(outside, versions, experiment, varied, frozenset(filter(None, named)))


def given_in(given: Parameters) -> dict[str, Any]:
    names = given.model_fields_set & StoredParameters.__pydantic_fields__.keys()
    return {name: value for name in names if (value := getattr(given, name)) is not None}


def replaced(stored: StoredParameters, given: dict[str, Any]) -> StoredParameters:
    """A request can narrow what a placement lets through, but never widen it."""
    if not given:
        return stored
    update = dict(given)
    for name in ("require_category", "exclude"):
        if name in update:
            update[name] = [*update[name], *getattr(stored, name)]
    if "candidates" in update and stored.candidates is not None:
        update["candidates"] = sorted({*update["candidates"]} & {*stored.candidates})
    return stored.model_copy(update=update)


def _split(parameters: dict[str, Any]) -> tuple[StoredParameters, list[Expression]]:
    stored = StoredParameters.model_validate(parameters)
    conditions = [parse_filter(stored.filter)] if stored.filter else []
    conditions += [any_category(stored.category)] if stored.category else []
    return stored.model_copy(update={"filter": None, "category": []}), conditions
