"""Counts by day for each placement and route, and what an experiment has shown."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NotRequired, TypedDict

import orjson

from app.domain import times
from app.domain.counts import CLICKS, CONVERTED, IGNORED, LISTS, USERS, Counts
from app.domain.errors import NotFound
from app.domain.events import AGAINST
from app.domain.experiments import ANY_GOAL, RATING, Experiment
from app.domain.list_ids import Arm, Route
from app.engine.names import did_you_mean
from app.evaluation import sequential
from app.service.site import Site
from app.store.records.experiments import StoredExperiment
from app.store.results import all_traffic, placement_counts

# For each day, each measure's count.
Days = dict[int, Counter[str]]

# An answer includes this instance's latest lists, unless a long write holds up their flush.
FLUSH_WAIT_SECONDS = 0.5


class Clicks(TypedDict):
    lists: int
    clicks: int
    click_rate: float | None
    events: dict[str, int]


class TrafficDay(Clicks):
    day: str


class Traffic(Clicks):
    days: list[TrafficDay]


class SiteTraffic(TypedDict):
    placements: dict[str, Traffic]
    routes: dict[str, Traffic]
    ignored_list_ids: int


class VariantDay(TrafficDay):
    users: int
    converted: int


class VariantResults(Clicks):
    share: float
    users: int
    converted: int
    rate: float | None
    lift: float | None
    interval: list[float] | None
    days: list[VariantDay]


class Results(TypedDict):
    experiment: int | None
    started_at: str | None
    ended_at: str | None
    goal: str | None
    control: str | None
    variants: dict[str, VariantResults]
    winner: str | None
    verdict: str
    users_needed: int | None
    warnings: list[str]
    traffic: Traffic
    notes: NotRequired[list[str]]


async def site_traffic(site: Site, days: int) -> SiteTraffic:
    counts, names = await _read(site, lambda: all_traffic(site.database, _first_of(days)))
    surfaces = _grouped(counts, lambda arm: arm.surface)
    return {
        "placements": {
            names[surface]: _traffic(surfaces[surface])
            for surface in sorted(surfaces.keys() & names.keys(), key=names.__getitem__)
        },
        "routes": {one.name.lower(): _traffic(surfaces[one]) for one in Route if one in surfaces},
        "ignored_list_ids": sum(count for key, count in counts.items() if key[2] == IGNORED),
    }


async def placement_results(
    site: Site, name: str, number: int | None, goal: str | None, days: int
) -> Results:
    counted = goal or ANY_GOAL
    found = await _read(
        site, lambda: placement_counts(site.database, name, number, counted, _first_of(days))
    )
    model = await site.model()
    if found is None:
        raise NotFound(f"there is no such placement{did_you_mean(name, model.placements)}")
    results: Results = {
        "experiment": None,
        "started_at": None,
        "ended_at": None,
        "goal": goal,
        "control": None,
        "variants": {},
        "winner": None,
        "verdict": "There is no experiment. Give the placement variants to start one.",
        "users_needed": None,
        "warnings": [],
        "traffic": _traffic(_grouped(found.traffic, lambda _: 0)[0]),
    }
    if found.experiment:
        _add_experiment(results, name, found.experiment, found.of_experiment, counted)
    if goal and goal not in (goals := [*model.events.type_names, RATING]):
        results["notes"] = [f"no event has the type {goal}{did_you_mean(goal, goals)}"]
    return results


async def _read[T](site: Site, work: Callable[[], T]) -> T:
    site.health.require_database()
    await asyncio.wait([site.tally.flusher.completion()], timeout=FLUSH_WAIT_SECONDS)
    return await site.executors.database_reads.run(work)


def _add_experiment(
    results: Results, placement: str, stored: StoredExperiment, counts: Counts, goal: str
) -> None:
    experiment = Experiment(placement, stored.number, orjson.loads(stored.document))
    names, control, by_variant = experiment.names, experiment.control, _grouped(counts, _variant)
    totals = [_total(by_variant[at]) for at in range(len(names))]
    users, converted = ([total[one] for total in totals] for one in (USERS, CONVERTED + goal))
    found = sequential.compare(users, converted, control, lower_wins=goal in AGAINST)
    for at, name in enumerate(names):
        lift, *interval = (values.item(at) for values in (found.lift, found.low, found.high))
        if at == control:
            interval = [0.0, 0.0]
        known = all(map(math.isfinite, (lift, *interval)))
        results["variants"][name] = {
            "share": experiment.shares[at],
            "users": users[at],
            **_clicks(totals[at]),
            "converted": converted[at],
            "rate": converted[at] / users[at] if users[at] else None,
            "lift": lift if known else None,
            "interval": interval if known else None,
            "days": [
                {**_day(day, some), "users": some[USERS], "converted": some[CONVERTED + goal]}
                for day, some in sorted(by_variant[at].items())
            ],
        }
    results["experiment"], results["control"] = stored.number, names[control]
    results["started_at"] = times.format_time(stored.started)
    results["ended_at"] = times.format_time(stored.ended) if stored.ended else None
    if found.winner != sequential.NO_WINNER:
        results["winner"] = names[found.winner.item()]
    elif not stored.ended and (more := sequential.users_needed(users, converted, control)):
        results["users_needed"] = math.ceil(float(f"{more:.2g}"))
    results["verdict"] = _verdict(results)
    if sequential.is_split_off(users, experiment.shares):
        split = (
            f"{name} has {count / sum(users):.1%} for a share of {share:.1%}"
            for name, count, share in zip(names, users, experiment.shares, strict=True)
        )
        results["warnings"].append(
            f"The users are not split as the shares say: {', '.join(split)}. Look for a variant "
            "whose requests fail, or whose users are more often merged or erased."
        )
        results["verdict"] += " Do not rely on this until the warning is explained."


def _verdict(results: Results) -> str:
    winner, control = results["winner"], results["control"]
    if winner is None:
        if results["ended_at"]:
            return "It ended undecided."
        if more := results["users_needed"]:
            return f"Not decided yet. At these rates it needs roughly {more:,} more users."
        return "Not decided yet. There are too few users or conversions to say how long it needs."
    if winner == control:
        return f"The control, {control}, beats every other variant."
    lift, interval = results["variants"][winner]["lift"], results["variants"][winner]["interval"]
    if lift is None or interval is None:
        return f"{winner} beats {control}, which has no conversions."
    return (
        f"{winner} beats {control}: {lift:+.1%}, between {interval[0]:+.1%} and {interval[1]:+.1%}."
    )


def _first_of(days: int) -> int:
    return times.now() // times.DAY - days + 1


def _variant(arm: Arm) -> int:
    return arm.variant


def _grouped(counts: Counts, group: Callable[[Arm], int]) -> dict[int, Days]:
    groups = defaultdict[int, Days](lambda: defaultdict(Counter))
    for (arm, day, measure), count in counts.items():
        groups[group(arm)][day][measure] += count
    return groups


def _total(days: Days) -> Counter[str]:
    return sum(days.values(), Counter())


def _traffic(days: Days) -> Traffic:
    return {**_clicks(_total(days)), "days": [_day(*one) for one in sorted(days.items())]}


def _day(day: int, measures: Counter[str]) -> TrafficDay:
    return {"day": str(times.format_time(day * times.DAY))[:10], **_clicks(measures)}


def _clicks(measures: Counter[str]) -> Clicks:
    events = {
        name.removeprefix(CLICKS): count
        for name, count in sorted(measures.items())
        if name.startswith(CLICKS)
    }
    lists, clicks = measures[LISTS], sum(events.values())
    rate = clicks / lists if lists else None
    return {"lists": lists, "clicks": clicks, "click_rate": rate, "events": events}
