"""What personal and cart lists share: boosted candidates, and the way from scores to a page."""

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s, Singles
from app.engine.compiled import kernel, wide
from app.engine.hashing import distinct, holds
from app.engine.page import Page
from app.engine.ranking.candidates import Scored, candidates
from app.engine.ranking.request import Request
from app.engine.rules.boost import JOINING
from app.engine.selection import top_places
from app.engine.sources.source import Origin
from app.engine.stages.fallbacks import is_trending


def with_boosted(page: Page, request: Request, forced: Int32s) -> Int32s:
    """Each boost gets candidates of its own: the sources' best of its items, and its newest."""
    if page.boosts is None:
        return forced
    parts = [forced]
    for raised in page.boosts.raising(page.filter):
        parts += candidates(request, raised).items, page.boosts.newest(raised)[-JOINING:]
    return distinct(np.concatenate(parts))


def add_scored(
    page: Page, request: Request, scored: Scored, scores: Floats, telling: Bools, origin: Origin
) -> None:
    """`origin` is for the request's own items, and those for which a `telling` signal speaks."""
    id_rank, own = page.model.catalogue.id_rank, request.history.seen
    if page.boosts:
        scores = page.boosts.applied(scored.items, scores)
    items, scores, shared = _cut(
        scored.items, scores, scored.scores, telling, own, id_rank, page.missing
    )
    origins = [origin] * len(items)
    if len(shared):
        for place, trends in zip(shared, is_trending(page, items[shared]), strict=True):
            origins[place] = Origin.TRENDING if trends else Origin.POPULAR
        for place in shared[page.boosts.factors(items[shared]) > 1] if page.boosts else ():
            origins[place] = Origin.BOOSTED
    page.add(items, scores, origins)


@kernel
def _cut(
    items: Int32s,
    scores: Floats,
    signals: Singles,
    personal: Bools,
    own: Int32s,
    id_rank: Int32s,
    count: int,
) -> tuple[Int32s, Floats, Int32s]:
    """The best items and their scores, and the places of those with no personal signal."""
    chosen = top_places(scores, items, id_rank, count)
    kept, shared, found = np.empty(len(chosen)), np.empty(len(chosen), np.int32), 0
    for place in range(len(chosen)):
        at, spoken = chosen[place], holds(own, wide(items[chosen[place]]))
        for signal in range(len(signals)):
            spoken |= personal[signal] and signals[signal, at] > 0
        chosen[place], kept[place], shared[found] = items[at], scores[at], place
        found += not spoken
    return chosen, kept, shared[:found]


@kernel
def softmax(scores: Singles) -> Floats:
    chances, top, total = np.empty(len(scores)), -np.inf, 0.0
    for at in range(len(scores)):
        top = max(top, scores[at])
    for at in range(len(scores)):
        chances[at] = np.exp(scores[at] - top)
        total += chances[at]
    for at in range(len(scores)):
        chances[at] /= total
    return chances
