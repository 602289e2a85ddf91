"""Tuning on events: a ranker for each thing that a list can be asked for, on one set of cases."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Bools, Int32s
from app.engine.data.shape import Shape
from app.engine.fitted import CART, HIT_RATE, RETURNING, EventRanking, Fitted
from app.engine.ranking.candidates import MOST_OWN, candidates, most_candidates
from app.engine.ranking.contest import UNTUNED, Judged, Task, Tuned
from app.engine.ranking.event_validation import CART_SIZES, MOST_CARTS, EventSplit, Visit
from app.engine.ranking.features import describe, layout
from app.engine.ranking.features.own_history import FADED
from app.engine.ranking.gain import TOP, recall
from app.engine.ranking.lineup import lineup
from app.engine.ranking.new_items import NewItemCases
from app.engine.ranking.ranker import Ranker
from app.engine.ranking.training import Cases
from app.engine.ranking.untuned import cart_ranker, signal_alone
from app.engine.rules.filters import Filter
from app.engine.sources import history as own_history


class _Asked(NamedTuple):
    """For each task, as a bit: the candidates that are right, and the number of right items."""

    right: Int32s
    answers: list[int]
    judged: bool


# Two fits on nearly the same cases differ by chance, and a change of ranker moves everyone's lists.
LOYALTY = 2.0
# Twice as many gained nothing on validation splits.
PASSES = 5
# Where fewer people than this come back to an item, cases keep fewer own items, to save memory.
RARE_RETURNS = 0.05
# The bits of the tasks. A goal's follow, one for each tracked type.
_NEW, _ANY, _GOALS = range(3)


def tune(split: EventSplit, previous: Fitted) -> Tuned:
    fitted, means = split.tables()
    shape, learned = fitted.shape, fitted.event_ranking
    assert learned is not None
    if (previous.shape, previous.types) != (shape, fitted.types):
        previous = fitted
    assert fitted.event_tables is not None
    own = MOST_OWN if fitted.event_tables.repeat_rates.mean() > RARE_RETURNS else TOP
    visits = _Collection(shape, len(split.asked), own)
    carts = _Collection(shape, MOST_CARTS + 100 * len(CART_SIZES), 0)
    unflagged = np.zeros(split.ratings.n_items, np.bool_)
    # The sources nominate only items that exist.
    met = np.ones(len(unflagged), np.int32)
    counts = split.ratings.by_item.size + np.bincount(split.timeline.items, minlength=len(met))
    new_items = NewItemCases(split.texts, counts > 0, len(split.asked))
    for visit in split.questions(fitted, means):
        if not visit.is_cart:
            new_items.add(visit.request, visit.answers)
        rules = Filter(met, met, unflagged, unflagged, visit.answers[:0])
        (carts if visit.is_cart else visits).add(visit, rules)

    tuned = visits.task(_NEW, own=False).contest(shape, previous.ranker, HIT_RATE) or UNTUNED
    rankers: dict[str, Ranker | None] = {}
    if shape.timed:
        returning, rival = visits.task(_ANY), signal_alone(FADED, shape)
        general = rankers[RETURNING] = returning.winner(previous.ranker_for(RETURNING), [rival])
        for slot, kind in enumerate(fitted.types if general else ()):
            task = replace(visits.task(_GOALS + slot), start=general)
            rankers[str(kind)] = task.winner(previous.ranker_for(str(kind)), [general, rival])
    rankers[CART] = carts.task(_NEW).winner(previous.ranker_for(CART), [cart_ranker(shape)])
    kept = {task: ranker for task, ranker in rankers.items() if ranker is not None}
    tuned = tuned._replace(new_item_ranker=new_items.fit())
    return tuned._replace(event_ranking=EventRanking(learned.types, learned.worths, kept))


class _Collection:
    """Cases whose candidates are the unseen ones, and after them the user's own."""

    def __init__(self, shape: Shape, most: int, most_own: int) -> None:
        self._most_own, width = most_own, most_candidates(lineup(shape)) + most_own
        self._cases = Cases.with_room(most, layout(shape), width)
        self._own, self._asked = np.zeros((most, width), np.bool_), list[_Asked]()
        self._missed = list[_Asked]()

    def add(self, visit: Visit, rules: Filter) -> None:
        request, history, case = visit.request, visit.request.history, len(self._asked)
        if not history.shows_interest or case == len(self._own):
            return
        own = history.items[:0]
        if len(history.records):
            own = own_history.best(history, np.ones(len(history.items), np.bool_), self._most_own)
        scored = candidates(request, rules, forced=own)
        if not (len(own) or scored.is_personal(request.lineup)):
            return
        seen, answers = set(history.items.tolist()), set(visit.answers.tolist())
        wanted = [answers - seen, answers]
        wanted += [set(items.tolist()) for items in visit.goals]
        bits = Counter[int]()
        for bit, items in enumerate(wanted):
            for item in items:
                bits[item] |= 1 << bit
        right = np.array([bits.get(item, 0) for item in scored.items.tolist()], np.int32)
        asked = _Asked(right, list(map(len, wanted)), visit.judged)
        # A case with no answer among its candidates teaches nothing, so it takes no memory.
        if not right.any():
            self._missed.append(asked)
            return
        self._cases.put(case, *describe(request, scored))
        self._own[case, len(right) - len(own) : len(right)] = True
        self._asked.append(asked)

    def task(self, bit: int, *, own: bool = True) -> Task:
        wanted: Bools = np.zeros_like(self._own)
        for case, asked in enumerate(self._asked):
            wanted[case, : len(asked.right)] = asked.right >> bit & 1
        listed = self._cases.listed if own else self._cases.listed & ~self._own
        places = [*range(len(self._asked)), *[None] * len(self._missed)]
        judged = [
            Judged(case, wanted[case or 0], asked.answers[bit])
            for case, asked in zip(places, self._asked + self._missed, strict=True)
            if asked.judged and asked.answers[bit]
        ]
        return Task(
            replace(self._cases, listed=listed, wanted=wanted), judged, recall, LOYALTY, PASSES
        )
