"""Each quality target, measured."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from app.domain.arrays import Floats
from app.domain.progress import unwatched
from app.domain.scale import THOUSANDTHS
from app.engine.predictions import AUTO
from app.evaluation import errors, measures
from app.evaluation.replay import Replay, run
from app.evaluation.results import Estimate
from benchmarks.quality import cases, events, text
from benchmarks.quality.asking import FITTED, LIVE, peer_lists, peer_predictions
from benchmarks.quality.data import load
from benchmarks.quality.dislikes import shared_with_a_fan
from benchmarks.quality.rows import Options, Row

# MAE / 4 for all three forms on MovieLens, in Lemire and Maclachlan, 2005.
PAPER = 0.188
FORMS = ("slope_one", "weighted_slope_one", "bipolar_slope_one")
# Hit rate and nDCG at 10 to reach. docs/evaluation.md gives their sources.
SEQUENTIAL = {
    "ml-1m-order": ("SASRec+, as published", 0.316, 0.186),
    "amazon-beauty": ("the first release", 0.098, 0.061),
}


class Contest:
    """The gain of each request, for `auto` and for each peer at each setting."""

    def __init__(self, replay: Replay, families: tuple[str, ...], options: Options) -> None:
        self._users, every = replay.users, replay.cases_for(AUTO)
        self._ours = replay.gains(run(replay, [AUTO], unwatched)[AUTO], every)
        self._peers: dict[str, Floats] = {}
        self._missing = []
        for family in families:
            lists = peer_lists(replay, family, compute=options.compute_peers)
            self._peers |= {peer: replay.gains(listed, every) for peer, listed in lists.items()}
            self._missing += [] if lists else [family]

    def at_least(self, ratio: float, *prefixes: str) -> Row:
        """Beside the best of the peers whose names begin so."""
        row = self._beside(prefixes)
        if row.other is None:
            return row
        return row._replace(target=f"at least {ratio}×", met=row.value >= ratio * row.other)

    def never_below(self) -> Row:
        row = self._beside(("",))
        if row.other is None:
            return row
        lead = measures.lead(self._ours, self._peers[row.beside], self._users)
        assert lead is not None
        assert lead.high is not None
        target = f"not below: {lead.value:+.4f} ± {lead.high - lead.value:.4f}"
        if self._missing:
            return row._replace(target=f"{target}, without {', '.join(self._missing)}")
        return row._replace(target=target, met=lead.high >= 0)

    def _beside(self, prefixes: tuple[str, ...]) -> Row:
        means = {peer: g.mean() for peer, g in self._peers.items() if peer.startswith(prefixes)}
        best = max(means, key=means.__getitem__, default="")
        return Row(AUTO, self._ours.mean(), best, means.get(best))


def by_rating(name: str, options: Options) -> Iterator[Row]:
    contest = Contest(cases.by_rating(name, options.validation), FITTED + LIVE, options)
    yield contest.at_least(1.5, "EASE on rated", "EASE on liked", "ALS")
    yield contest.at_least(1.3, "trending")
    yield contest.never_below()


def never_below(case: Callable[[str, bool], Replay], name: str, options: Options) -> Iterator[Row]:
    yield Contest(case(name, options.validation), FITTED + LIVE, options).never_below()


def hold_out(name: str, options: Options) -> Iterator[Row]:
    yield Contest(cases.hold_out(name, options.validation), FITTED, options).at_least(1.05, "")


def leave_last_out(name: str, options: Options) -> Iterator[Row]:
    replay = cases.leave_last_out(name, options.validation)
    lists, (source, *bars) = run(replay, [AUTO], unwatched)[AUTO], SEQUENTIAL[name]
    gains = {"hit rate": measures.recall, "nDCG": measures.ndcg}
    for (measure, gain), bar in zip(gains.items(), bars, strict=True):
        ours = _value(replace(replay, gain=gain).score(lists, replay.cases_for(AUTO)))
        row = Row(f"{AUTO}, {measure}", ours)
        # The figures to reach are of the test items, and have three decimals.
        judged = Row(row.subject, ours, source, bar, "at least", round(ours, 3) >= bar)
        yield row if options.validation else judged


def dislike(name: str, _: Options) -> Iterator[Row]:
    newcomer, *guests = shared_with_a_fan(*load(name), [THOUSANDTHS, 2 * THOUSANDTHS])
    for rating, shared in zip(("one star", "two stars"), guests, strict=True):
        met = shared <= newcomer + 0.5
        yield Row(f"{AUTO}, {rating}", shared, "a newcomer", newcomer, "at most 0.5 more", met)


def rmse(name: str, options: Options) -> Iterator[Row]:
    split = cases.random_fifth(name, options.validation)
    missed = errors.misses(split, [AUTO], len(split.test), unwatched).errors[AUTO]
    ours = float(np.sqrt(np.mean(missed**2)))
    peers = {
        peer: float(np.sqrt(np.mean((guesses - split.test.values / THOUSANDTHS) ** 2)))
        for peer, guesses in peer_predictions(split, compute=options.compute_peers).items()
    }
    if peer := min(peers, key=peers.__getitem__, default=None):
        yield Row(AUTO, ours, peer, peers[peer], "at most 0.985×", ours <= 0.985 * peers[peer])
    else:
        yield Row(AUTO, ours)


def all_but_one(name: str, options: Options) -> Iterator[Row]:
    split = cases.other_users(name, options.validation)
    rows = errors.all_but_one(split, (AUTO, *FORMS), unwatched).algorithms
    found = {algorithm: _value(row["normalised_mae"]) for algorithm, row in rows.items()}
    for form in FORMS:
        close = abs(found[form] - PAPER) <= 0.004
        yield Row(form, found[form], "the paper", PAPER, "within 0.004", close)
    form = min(FORMS, key=found.__getitem__)
    yield Row(AUTO, found[AUTO], form, found[form], "below", found[AUTO] < found[form])


TIMED = ("ml-100k", "ml-latest-small", "movietweetings")
LOGS = ("amazon-beauty", "online-retail", "tmall-brands", "globo", "yoochoose-sample", "news")
MEASURES: dict[str, tuple[Callable[[str, Options], Iterator[Row]], tuple[str, ...]]] = {
    "by-visit": (partial(never_below, cases.by_visit), TIMED + LOGS),
    "events": (events.on_events, tuple(events.TARGETS)),
    "memory": (events.with_a_tenth_of_the_memory, ("globo",)),
    "by-day": (partial(never_below, cases.by_day), TIMED),
    "by-rating": (by_rating, TIMED),
    "hold-out": (hold_out, ("ml-1m", "filmtrust", "epinions")),
    "leave-last-out": (leave_last_out, tuple(SEQUENTIAL)),
    "new-items": (text.with_no_history, ("amazon-beauty",)),
    "text-last-out": (text.last_left_out, ("amazon-beauty",)),
    "text-by-visit": (partial(never_below, cases.by_visit_with_text), ("ml-latest-small",)),
    "text-events": (partial(events.on_events, text=True), ("online-retail",)),
    "children": (text.childrens_pages, ("ml-latest-small",)),
    "dislike": (dislike, ("ml-latest-small", "ml-100k")),
    "rmse": (rmse, ("ml-100k", "ml-1m", "filmtrust")),
    "all-but-one": (all_but_one, ("ml-1m",)),
}


def _value(estimate: Estimate | None) -> float:
    assert estimate is not None
    return estimate.value
