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
    """A case kept from the fit: which of its candidates are right, and how many items are."""

    case: int
    right: Bools
    answers: int


def tune(split: ValidationSplit, previous: Ranker | None) -> Tuned:
    timed, signals = split.timed, lineup(split.timed).signals
    cases, judged = run(split)
    if not judged:
        return UNTUNED._replace(ranker=previous)
    alone = {signal: signal_alone(signal, timed) for signal in signals}
    singles = {name: _judge(ranker, cases, judged, timed) for name, ranker in alone.items()}
    best = max(singles, key=singles.__getitem__)

    rankers = [ranker for ranker in (previous, default_ranker(timed)) if ranker is not None]
    usable = np.setdiff1d(np.flatnonzero(cases.wanted.any(axis=1)), [one.case for one in judged])
    if len(usable) >= FEWEST_CASES:
        rankers.insert(0, train(cases, usable))
    scores = [_judge(ranker, cases, judged, timed) for ranker in rankers] + [singles[best]]
    winner = [*rankers, alone[best]][int(np.argmax(scores))]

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
        np.zeros((MOST_CASES, len(names.features), size), np.float32),
        np.zeros((MOST_CASES, len(names.context)), np.float32),
        np.zeros((MOST_CASES, size), np.bool_),
        np.zeros((MOST_CASES, size), np.bool_),
    )
    judged, unflagged = list[Judged](), np.zeros(split.ratings.n_items, np.bool_)
    is_answer = unflagged.copy()
    personal = (question for question in questions if question.request.history.shows_interest)
    for case, (request, answers, is_judged) in enumerate(personal):
        rules = Filter(request.means.counts, unflagged, unflagged, request.history.items)
        scored = candidates(request, rules)
        places = slice(len(scored.items))
        cases.features[case, :, places], cases.contexts[case] = describe(request, scored)
        is_answer[answers] = True
        cases.listed[case, places], cases.wanted[case, places] = True, is_answer[scored.items]
        is_answer[answers] = False
        if is_judged:
            right = scored.items == answers[0] if split.timed else cases.wanted[case, places]
            judged.append(Judged(case, right, len(answers)))
    return cases, judged


def _judge(ranker: Ranker, cases: Cases, judged: list[Judged], timed: bool) -> float:
    """By hits in a replay, and by nDCG otherwise."""
    total = 0.0
    for case, right, answers in judged:
        if right.any():
            scores = logits(ranker, cases.features[case], cases.contexts[case])[: len(right)]
            hits = right[np.argsort(-scores, kind="stable")[:TOP]]
            total += float(hits.any()) if timed else normalised_gain(hits, answers)
    return total / len(judged)
