"""One person's part in all experiments.

Exposures reach the database late and from several instances, so what counts must not depend on the
order in which exposures and events are learned. Every change keeps `counts` in step.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from app.domain import times
from app.domain.counts import CONVERTED, USERS, Counts
from app.domain.list_ids import Arm

# A surface, and the number of one of its experiments.
ExperimentKey = tuple[int, int]


def converts_until(arrival: int, dated: int) -> int:
    """An event converts the exposures before this: it came later, and is not dated well before."""
    return arrival if dated == times.NO_TIME else min(arrival, dated + times.CLOCK_SLACK)


class FirstExposure(NamedTuple):
    time: int
    variant: int
    goals: list[str]


@dataclass(slots=True)
class Participant:
    exposures: dict[ExperimentKey, FirstExposure] = field(default_factory=dict)
    # For each goal, the latest `converts_until`.
    reached: dict[str, int] = field(default_factory=dict)
    # Of a merged guest: the position of the merge, and whom they joined.
    merged: tuple[int, int] | None = None

    @classmethod
    def parse(cls, document: str) -> Participant:
        exposures, reached, merged = orjson.loads(document)
        by_key = {(row[0], row[1]): FirstExposure(*row[2:]) for row in exposures}
        return cls(by_key, reached, merged and tuple(merged))

    def document(self) -> str:
        exposures = [(*key, *first) for key, first in self.exposures.items()]
        return orjson.dumps((exposures, self.reached, self.merged)).decode()

    def expose(self, arm: Arm, time: int, counts: Counts) -> bool:
        """Whether it is their first."""
        key = arm.surface, arm.experiment
        if key in self.exposures and self.exposures[key].time <= time:
            return False
        self._take(key, FirstExposure(time, arm.variant, []), counts)
        self._convert(key, counts)
        return True

    def reach(
        self, goals: dict[str, int], running: Container[ExperimentKey], counts: Counts
    ) -> None:
        for goal, until in goals.items():
            self.reached[goal] = max(until, self.reached.get(goal, until))
        for key in self.exposures:
            if key in running:
                self._convert(key, counts)

    def absorb(self, guest: Participant, running: Container[ExperimentKey], counts: Counts) -> None:
        """The two count once, in the variant that either was served first."""
        for key, first in guest.exposures.items():
            _count(key, first, -1, counts)
            self._take(key, first, counts)
        self.reach(guest.reached, running, counts)

    def withdraw(self, counts: Counts) -> None:
        for key, first in self.exposures.items():
            _count(key, first, -1, counts)

    def _take(self, key: ExperimentKey, new: FirstExposure, counts: Counts) -> None:
        if old := self.exposures.get(key):
            _count(key, old, -1, counts)
            new = min(old, new)._replace(goals=sorted({*old.goals, *new.goals}))
        self.exposures[key] = new
        _count(key, new, 1, counts)

    def _convert(self, key: ExperimentKey, counts: Counts) -> None:
        first = self.exposures[key]
        for goal, until in self.reached.items():
            if until > first.time and goal not in first.goals:
                first.goals.append(goal)
                _add(key, first, [CONVERTED + goal], 1, counts)


def _count(key: ExperimentKey, first: FirstExposure, sign: int, counts: Counts) -> None:
    _add(key, first, [USERS, *[CONVERTED + goal for goal in first.goals]], sign, counts)


def _add(
    key: ExperimentKey, first: FirstExposure, measures: Iterable[str], sign: int, counts: Counts
) -> None:
    arm, day = Arm(*key, first.variant), first.time // times.DAY
    for measure in measures:
        counts[arm, day, measure] += sign
