"""What each part of `auto` adds: `python -m benchmarks.quality.signals`.

The blend is fitted again without the part, on the same shortlists, and cross-validated. Only the
training ratings of the benchmark's splits are used.
"""

import sys
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from app.engine.data.interaction_log import newest
from app.engine.data.ratings import Ratings
from app.engine.fitting import HISTORY, sit
from app.engine.ranking import features
from app.engine.ranking.candidates import SIGNALS
from app.engine.ranking.ranker import logits
from app.engine.ranking.training import Cases, train
from app.engine.ranking.validation import Trial
from app.evaluation import splits
from benchmarks.quality.data import load
from benchmarks.quality.targets import MEASURES

FOLDS = 3
# A part's rows of the features, and its entries of the context.
PARTS = {signal.name: ([row], [row]) for row, signal in enumerate(SIGNALS)} | {
    "predicted rating": ([features.PREDICTED], []),
    "item's record": (list(range(features.RATERS, features.LIKENESS)), []),
    "traits": (list(range(features.LIKENESS, features.FEATURES)), []),
    "context": ([], list(range(features.CONTEXT))),
}


def likelihood(cases: Cases, rows: list[int], entries: list[int]) -> float:
    """The geometric mean of the chance given to a right answer. It is far steadier than hits."""
    cases = replace(cases, features=cases.features.copy(), contexts=cases.contexts.copy())
    # The sum of the signals would bring the part back in.
    cases.features[:, [features.SUM, *rows]] = cases.contexts[:, entries] = 0
    usable, logs = np.flatnonzero(cases.wanted.any(axis=1)), []
    for fold in np.array_split(usable, FOLDS):
        blend = train(cases, np.setdiff1d(usable, fold))
        for case in fold:
            scores = logits(blend, cases.features[case], cases.contexts[case])
            total = np.logaddexp.reduce(scores[cases.listed[case]])
            logs.append(scores[cases.wanted[case]].mean() - total)
    return float(np.exp(np.mean(logs)))


def gains(name: str) -> list[str]:
    rows, scale = load(name)
    ratings = Ratings.build((splits.by_time(rows, scale) or splits.random_fifth(rows, scale)).train)
    cases, _, _ = sit(Trial.choose(ratings, scale, newest(ratings, HISTORY)))
    whole = likelihood(cases, [], [])
    return [
        f"{whole / likelihood(cases, rows, entries) - 1:+.1%}"
        if not rows or cases.features[:, rows].any()
        else ""
        for rows, entries in PARTS.values()
    ]


if __name__ == "__main__":
    names = sys.argv[1:] or [*MEASURES["by-rating"][1], *MEASURES["hold-out"][1]]
    with threadpool_limits(1):
        columns = [gains(name) for name in names]
    print("| part |", *(f"`{name}` |" for name in names))
    print("|---" * (len(names) + 1) + "|")
    for row in zip(PARTS, *columns, strict=True):
        print("|", " | ".join(row), "|")
