"""Tuning that cannot lose: a fitted ranker serves only if it beats every source alone."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools
from app.engine.data.item_statistics import MEASURES
from app.engine.fitted import HIT_RATE, NDCG, Quality, SingleSource
from app.engine.ranking.candidates import candidates, most_candidates
from app.engine.ranking.features import describe, layout
from app.engine.ranking.gain import TOP, normalised_gain
from app.engine.ranking.lineup import lineup
from app.engine.ranking.ranker import Ranker, logits
from app.engine.ranking.training import Cases, train
from app.engine.ranking.untuned import default_ranker, signal_alone
from app.engine.ranking.validation import MOST_CASES, ValidationSplit
from app.engine.rules.filters import Filter
from app.engine.sources.trending import POPULAR, TRENDING, USUAL_TREND

# Fewer cases than this can neither fit a ranker nor tell two apart.
FEWEST_CASES = 200


class Tuned(NamedTuple):
    ranker: Ranker | None
    trend: int
    quality: Quality | None


UNTUNED = Tuned(None, USUAL_TREND, None)


class Judged(NamedTuple):
    """A case kept from the fit: which of its candidates are right, and how many items are.

    `case` is its place among the cases, if it has one.
    """

    case: int | None
    right: Bools
    answers: int


def tune(split: ValidationSplit, previous: Ranker | None) -> Tuned:
    timed, signals = split.timed, lineup(split.timed).signals
    cases, judged = run(split)
    if not judged:
        return UNTUNED._replace(ranker=previous)
    rankers = [ranker for ranker in (previous, default_ranker(timed)) if ranker is not None]
    kept_out = [one.case for one in judged if one.case is not None]
    usable = np.setdiff1d(np.flatnonzero(cases.wanted.any(axis=1)), kept_out)
    if len(usable) >= FEWEST_CASES:
        rankers.insert(0, train(cases, usable))
    rankers += [signal_alone(signal, timed) for signal in signals]
    scores = _judge(rankers, cases, judged, timed)
    singles = dict(zip(signals, scores[-len(signals) :], strict=True))
    winner, best = rankers[int(np.argmax(scores))], max(singles, key=singles.__getitem__)

    (popular,) = POPULAR.shares
    trends = dict(zip(range(1, MEASURES), TRENDING.shares, strict=True))
    trend = max(trends, key=lambda at: (singles.get(trends[at], 0), at == USUAL_TREND))
    figures = max(scores), SingleSource(best, singles[best]), singles[popular], len(judged)
    return Tuned(winner, trend, Quality(HIT_RATE if timed else NDCG, *figures))


def run(split: ValidationSplit) -> tuple[Cases, list[Judged]]:
    """Put the split's questions to the steps that serve lists."""
    questions = split.questions()
    names, size = layout(split.timed), most_candidates(lineup(split.timed))
    cases = Cases(
        np.zeros((MOST_CASES, len(names.features), size), np.float16),
        np.zeros((MOST_CASES, len(names.context)), np.float32),
        np.zeros((MOST_CASES, size), np.bool_),
        np.zeros((MOST_CASES, size), np.bool_),
    )
    judged, unflagged = list[Judged](), np.zeros(split.ratings.n_items, np.bool_)
    is_answer = unflagged.copy()
    case = 0
    for request, answers, is_judged in questions:
        if not request.history.shows_interest:
            continue
        scored = candidates(
            request, Filter(request.means.counts, unflagged, unflagged, request.history.items)
        )
        if not scored.is_personal(request.lineup):
            continue
        is_answer[answers] = True
        wanted = is_answer[scored.items]
        is_answer[answers] = False
        if is_judged:
            right = scored.items == answers[0] if split.timed else wanted
            judged.append(Judged(case if wanted.any() else None, right, len(answers)))
        # A case with no answer among its candidates teaches nothing, so it takes no memory.
        if wanted.any():
            places = slice(len(wanted))
            cases.features[case, :, places], cases.contexts[case] = describe(request, scored)
            cases.listed[case, places], cases.wanted[case, places] = True, wanted
            case += 1
    return cases, judged


def _judge(rankers: list[Ranker], cases: Cases, judged: list[Judged], timed: bool) -> list[float]:
    """By hits in a replay, and by nDCG otherwise."""
    totals = [0.0] * len(rankers)
    for case, right, answers in judged:
        if case is not None and right.any():
            features = cases.features[case, :, : len(right)].astype(np.float32)
            for at, ranker in enumerate(rankers):
                scores = logits(ranker, features, cases.contexts[case])
                hits = right[np.argsort(-scores, kind="stable")[:TOP]]
                totals[at] += float(hits.any()) if timed else normalised_gain(hits, answers)
    return [total / len(judged) for total in totals]
