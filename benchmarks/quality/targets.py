"""Each quality target, measured."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from app.domain.progress import unwatched
from app.domain.scale import THOUSANDTHS
from app.engine.predictions import AUTO
from app.evaluation import errors, lists, splits
from app.evaluation.results import Estimate
from benchmarks.quality.asking import peer_lists, peer_predictions
from benchmarks.quality.data import load

# MAE / 4 for all three forms on MovieLens, in Lemire and Maclachlan, 2005.
PAPER = 0.188
FORMS = ("slope_one", "weighted_slope_one", "bipolar_slope_one")


class Row(NamedTuple):
    subject: str
    value: float
    beside: str
    other: float
    target: str
    met: bool


def replay(name: str) -> Iterator[Row]:
    split = splits.by_time(*load(name))
    assert split is not None
    ours, peers = _lists(lists.replay(split))
    trending = {peer: peers.pop(peer) for peer in list(peers) if peer.startswith("trending")}
    yield _at_least(1.5, ours, peers)
    yield _at_least(1.3, ours, trending)


def hold_out(name: str) -> Iterator[Row]:
    yield _at_least(1.05, *_lists(lists.hold_out(splits.random_fifth(*load(name)))))


def rmse(name: str) -> Iterator[Row]:
    split = splits.random_fifth(*load(name))
    missed = errors.misses(split, [AUTO], len(split.test), unwatched).errors[AUTO]
    ours = float(np.sqrt(np.mean(missed**2)))
    peers = {
        peer: float(np.sqrt(np.mean((guesses - split.test.values / THOUSANDTHS) ** 2)))
        for peer, guesses in peer_predictions(split).items()
    }
    peer = min(peers, key=peers.__getitem__)
    yield Row(AUTO, ours, peer, peers[peer], "at most 0.985×", ours <= 0.985 * peers[peer])


def all_but_one(name: str) -> Iterator[Row]:
    split = splits.by_user(*load(name), splits.PAPER_TRAIN, splits.PAPER_TEST)
    assert split is not None
    rows = errors.all_but_one(split, (AUTO, *FORMS), unwatched).algorithms
    found = {algorithm: _value(row["normalised_mae"]) for algorithm, row in rows.items()}
    for form in FORMS:
        close = abs(found[form] - PAPER) <= 0.004
        yield Row(form, found[form], "the paper", PAPER, "within 0.004", close)
    form = min(FORMS, key=found.__getitem__)
    yield Row(AUTO, found[AUTO], form, found[form], "below", found[AUTO] < found[form])


MEASURES: dict[str, tuple[Callable[[str], Iterator[Row]], tuple[str, ...]]] = {
    "replay": (replay, ("ml-100k", "ml-latest-small", "movietweetings")),
    "hold-out": (hold_out, ("ml-1m", "filmtrust", "epinions")),
    "rmse": (rmse, ("ml-100k", "ml-1m", "filmtrust")),
    "all-but-one": (all_but_one, ("ml-1m",)),
}


def _lists(exam: lists.Exam) -> tuple[float, dict[str, float]]:
    cases = exam.cases_for(AUTO)
    peers = {peer: _value(exam.score(listed, cases)) for peer, listed in peer_lists(exam).items()}
    return _value(exam.score(lists.sit(exam, [AUTO], unwatched)[AUTO], cases)), peers


def _at_least(ratio: float, ours: float, peers: dict[str, float]) -> Row:
    peer = max(peers, key=peers.__getitem__)
    return Row(AUTO, ours, peer, peers[peer], f"at least {ratio}×", ours >= ratio * peers[peer])


def _value(estimate: Estimate | None) -> float:
    assert estimate is not None
    return estimate.value
