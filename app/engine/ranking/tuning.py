"""Tuning on ratings: the cases of a validation split, put to the contest."""

import numpy as np

from app.engine.fitted import HIT_RATE, NDCG
from app.engine.ranking.candidates import candidates, most_candidates
from app.engine.ranking.contest import UNTUNED, Judged, Task, Tuned
from app.engine.ranking.features import describe, layout
from app.engine.ranking.gain import normalised_gain, recall
from app.engine.ranking.lineup import lineup
from app.engine.ranking.new_items import NewItemCases
from app.engine.ranking.ranker import Ranker
from app.engine.ranking.training import Cases
from app.engine.ranking.validation import MOST_CASES, ValidationSplit
from app.engine.rules.filters import Filter


def tune(split: ValidationSplit, previous: Ranker | None) -> Tuned:
    met, questions = split.ratings.by_item.size > 0, split.number_of_questions
    new_items = NewItemCases(split.texts, met, questions)
    tuned = run(split, new_items).contest(split.shape, previous, HIT_RATE if split.timed else NDCG)
    return (tuned or UNTUNED._replace(ranker=previous))._replace(new_item_ranker=new_items.fit())


def run(split: ValidationSplit, new_items: NewItemCases | None = None) -> Task:
    """Put the split's questions to the steps that serve lists."""
    questions, shape = split.questions(), split.shape
    cases = Cases.with_room(MOST_CASES, layout(shape), most_candidates(lineup(shape)))
    judged, unflagged = list[Judged](), np.zeros(split.ratings.n_items, np.bool_)
    is_answer, no_events = unflagged.copy(), np.zeros(len(unflagged), np.int32)
    case = 0
    for request, answers, is_judged in questions:
        if not request.history.shows_interest:
            continue
        if new_items:
            new_items.add(request, answers)
        counts, own = request.means.counts, request.history.items
        scored = candidates(request, Filter(counts, no_events, unflagged, unflagged, own))
        if not scored.is_personal(request.lineup):
            continue
        is_answer[answers] = True
        wanted = is_answer[scored.items]
        is_answer[answers] = False
        if is_judged:
            right = scored.items == answers[0] if split.timed else wanted
            count = 1 if split.timed else len(answers)
            judged.append(Judged(case if wanted.any() else None, right, count))
        # A case with no answer among its candidates teaches nothing, so it takes no memory.
        if wanted.any():
            cases.put(case, *describe(request, scored))
            cases.wanted[case, : len(wanted)] = wanted
            case += 1
    return Task(cases, judged, recall if split.timed else normalised_gain)
