"""A personal list: the sources' candidates, in the ranker's order."""

import numpy as np

from app.domain import limits
from app.engine.page import Page
from app.engine.ranking.candidates import candidates, nominees
from app.engine.ranking.features import describe
from app.engine.ranking.new_items import among_rivals, with_new_items
from app.engine.ranking.ranker import logits
from app.engine.ranking.untuned import default_ranker
from app.engine.sources.source import Origin
from app.engine.stages import returning
from app.engine.stages.scored import add_scored, softmax, with_boosted

# For the pages past the candidates, each signal nominates this many.
RUNNERS_UP = 400


def ranked(page: Page) -> None:
    """A score is the item's chance, among the candidates, of being what the user likes next."""
    request = page.request
    if request.history.shows_interest:
        own, leaders = returning.own_items(page), returning.goal_leaders(page)
        forced = np.concatenate((leaders, own)) if len(leaders) else own
        scored = candidates(
            request, page.filter, page.query.include_rated, with_boosted(page, request, forced)
        )
        if len(own) or scored.is_personal(request.lineup):
            field = among_rivals(request, page.filter, scored)
            described = describe(request, field)
            if len(own) or page.goal is not None:
                scores = returning.logits_for(page, field.items, *described)
            else:
                ranker = request.fitted.ranker or default_ranker(request.fitted.shape)
                scores = logits(ranker, *described)
            chances = with_new_items(request, field, scores, softmax(scores))
            if field is not scored:
                chances = chances[-len(scored.items) :]
                chances /= chances.sum()
            add_scored(page, request, scored, chances, request.lineup.personal, Origin.PERSONAL)


def runners_up(page: Page) -> None:
    """By the sum of the signals. The scores are negative, and only give the order."""
    request = page.request
    if request.history.shows_interest:
        own = page.query.include_rated or returning.may_return(page)
        scored = nominees(request, page.filter, RUNNERS_UP, limits.LIST_DEPTH, own)
        if scored.is_personal(request.lineup):
            scores = -np.exp(-scored.sums.astype(np.float64).clip(-5, 15))
            add_scored(page, request, scored, scores, request.lineup.personal, Origin.PERSONAL)
