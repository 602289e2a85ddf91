"""A personal list: the sources' candidates, in the ranker's order."""

import numpy as np

from app.domain import limits
from app.domain.arrays import Bools, Floats, Int32s, Singles
from app.engine.compiled import kernel
from app.engine.page import Page
from app.engine.ranking.candidates import Scored, candidates, nominees
from app.engine.ranking.features import describe
from app.engine.ranking.ranker import logits
from app.engine.ranking.untuned import default_ranker
from app.engine.selection import top_places
from app.engine.sources.source import Origin
from app.engine.stages.fallbacks import is_trending

# For the pages past the candidates, each signal nominates this many.
RUNNERS_UP = 400


def ranked(page: Page) -> None:
    """A score is the item's chance, among the candidates, of being what the user likes next."""
    request = page.request
    if request.history.shows_interest:
        scored = candidates(request, page.filter, page.query.include_rated)
        if scored.is_personal(request.lineup):
            ranker = request.fitted.ranker or default_ranker(request.fitted.timed)
            _add(page, scored, _softmax(logits(ranker, *describe(request, scored))))


def runners_up(page: Page) -> None:
    """By the sum of the signals. The scores are negative, and only give the order."""
    request = page.request
    if request.history.shows_interest:
        own = page.query.include_rated
        scored = nominees(request, page.filter, RUNNERS_UP, limits.LIST_DEPTH, own)
        if scored.is_personal(request.lineup):
            _add(page, scored, -np.exp(-scored.sums.astype(np.float64).clip(-5, 15)))


def _add(page: Page, scored: Scored, scores: Floats) -> None:
    personal, id_rank = page.request.lineup.personal, page.model.catalogue.id_rank
    items, scores, shared = _cut(
        scored.items, scores, scored.scores, personal, id_rank, page.missing
    )
    origins = [Origin.PERSONAL] * len(items)
    if len(shared):
        for place, trends in zip(shared, is_trending(page, items[shared]), strict=True):
            origins[place] = Origin.TRENDING if trends else Origin.POPULAR
    page.add(items, scores, origins)


@kernel
def _cut(
    items: Int32s, scores: Floats, signals: Singles, personal: Bools, id_rank: Int32s, count: int
) -> tuple[Int32s, Floats, Int32s]:
    """The best items and their scores, and the places of those with no personal signal."""
    chosen = top_places(scores, items, id_rank, count)
    kept, shared, found = np.empty(len(chosen)), np.empty(len(chosen), np.int32), 0
    for place in range(len(chosen)):
        at, spoken = chosen[place], False
        for signal in range(len(signals)):
            spoken |= personal[signal] and signals[signal, at] > 0
        chosen[place], kept[place], shared[found] = items[at], scores[at], place
        found += not spoken
    return chosen, kept, shared[:found]


@kernel
def _softmax(scores: Singles) -> Floats:
    chances, top, total = np.empty(len(scores)), -np.inf, 0.0
    for at in range(len(scores)):
        top = max(top, scores[at])
    for at in range(len(scores)):
        chances[at] = np.exp(scores[at] - top)
        total += chances[at]
    for at in range(len(scores)):
        chances[at] /= total
    return chances
