"""How good the lists are: a report's section for each protocol, or None if it has no case."""

from dataclasses import replace

import numpy as np

from app.domain.progress import Progress
from app.engine.algorithms import POPULAR, TRENDING
from app.engine.predictions import ALGORITHMS
from app.evaluation import measures, protocols
from app.evaluation.measures import FEW_RATINGS
from app.evaluation.replay import Replay, run
from app.evaluation.results import Section
from app.evaluation.splits import Split

# A measure's heading and its gain, by its key in the report.
_MEASURES = {
    "hit_rate": ("hit rate at 10", measures.recall),
    "ndcg": ("nDCG at 10", measures.ndcg),
}


def replayed(split: Split, progress: Progress) -> Section | None:
    replay = protocols.by_visit(split)
    method = (
        f"The newest {len(split.test):,} ratings were fed in order, with {protocols.REFRESHES} "
        f"fits. A visit is one user's ratings with one time. Before each of {len(replay.users):,} "
        "visits, its user was given ten items, which score by the share that they hold of the "
        "visit's liked items, out of at most ten."
    )
    return _section(replay, "replay", "Lists, by replay", method, ["hit_rate"], progress)


def held_out(split: Split, progress: Progress) -> Section | None:
    replay = protocols.hold_out(split)
    method = (
        f"A random fifth of the ratings was hidden. Each of {len(replay.users):,} users was "
        "given ten items, which score by how near the top their hidden liked items are."
    )
    return _section(replay, "hold_out", "Lists, by hold-out", method, ["ndcg"], progress)


def last_left_out(split: Split, progress: Progress) -> Section | None:
    replay = protocols.leave_last_out(split)
    method = (
        f"Every rating counted as a like. Each of {len(replay.users):,} users was given ten items; "
        "a hit is their last item among them. The item before it came with the request, and "
        "neither was learned from."
    )
    title = "Lists, with each user's last item left out"
    return _section(replay, "leave_last_out", title, method, ["hit_rate", "ndcg"], progress)


def _section(
    replay: Replay, protocol: str, title: str, method: str, keys: list[str], progress: Progress
) -> Section | None:
    if not len(replay.users):
        return None
    split, common, few = replay.split, replay.common_cases, f"{keys[0]}_few_ratings"
    items = len(np.union1d(split.train.items, split.test.items))
    rows = {}
    for name, listed in run(replay, (*ALGORITHMS, POPULAR, TRENDING), progress).items():
        cases = replay.cases_for(name)
        rows[name] = {
            **{key: replace(replay, gain=_MEASURES[key][1]).score(listed, cases) for key in keys},
            few: replay.score(listed, cases[replay.sizes[cases] < FEW_RATINGS]),
            "coverage": measures.coverage(listed[common], items),
        }
    if len(replay.users) == protocols.MOST_CASES:
        method += " These requests are a random sample."
    if len(common) < len(replay.users):
        method += f" The named algorithms, and coverage, use {len(common):,} random requests."
    headings = {key: _MEASURES[key][0] for key in keys}
    headings |= {few: f"under {FEW_RATINGS} ratings", "coverage": "catalogue coverage"}
    return Section(protocol, title, method, True, headings, rows)
