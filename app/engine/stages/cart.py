"""What goes with a cart, or with one item: the cart's own list, which the user only tilts."""

import numpy as np

from app.domain.arrays import Int32s, Singles
from app.engine.fitted import CART
from app.engine.page import Page
from app.engine.ranking.candidates import Scored, candidates
from app.engine.ranking.features import describe
from app.engine.ranking.ranker import logits
from app.engine.ranking.request import Request
from app.engine.ranking.untuned import CART_WEIGHTS, cart_ranker
from app.engine.sources import SOURCES, baskets
from app.engine.sources.source import Origin
from app.engine.sources.trending import USUAL_SIGNAL
from app.engine.stages.scored import add_scored, softmax, with_boosted
from app.engine.text.search import likeness
from app.engine.text.terms import WORD

# The user's taste multiplies an item's chance by at most this.
MOST_TILT = 1.5
_TILTING = "rp3beta", "ease_on_likes"
# An item that is in this share of all baskets keeps only what its chance has above the usual, and
# at least so much. A rarer one loses less.
EVERYWHERE = 0.2
LEAST_KEPT = 0.02
# A fitted ranker would put the hit of the moment on every page, so that keeps this share of its
# chance. On a validation split of a shop's orders, it halved its pages for 3% of the hits.
HIT_KEPT = 0.5
# An item whose words are this like a cart item's is a variant of it. The best few variants may be
# the rest of a set. Each further one keeps this share of what the one before it kept: less in a
# cart, whose owner has already chosen.
VARIANT, FREE_VARIANTS, KEPT_TOGETHER, KEPT_IN_CART = 0.35, 3, 0.6, 0.25
# Of a larger cart, only so many items are looked at for that.
MOST_COMPARED = 64


def completed(page: Page) -> None:
    """A score is the item's chance, among the candidates, of being the next line of the order."""
    model = page.model
    items = np.unique(model.catalogue.keys(page.query.cart))
    if not len(items):
        # An empty history lacks the timed weighings, which the sources' kernels would read.
        return
    request = Request.for_cart(model.fitted, model.signals, model.means, items, model.texts)
    boosted = with_boosted(page, request, items[:0])
    scored, fitted = candidates(request, page.filter, forced=boosted), model.fitted
    telling = request.lineup.personal
    if fitted.shape.events:
        telling = np.array([signal in CART_WEIGHTS for signal in request.lineup.signals])
    if not scored.peaks.dot(telling):
        return
    ranker = fitted.ranker_for(CART) or cart_ranker(fitted.shape)
    if not np.delete(scored.peaks * telling, request.lineup.text).any():
        # Only their text speaks for these items. The fitted ranker has hardly met such a cart.
        ranker = cart_ranker(fitted.shape)
    scores = logits(ranker, *describe(request, scored))
    if ranker.trained and fitted.timed:
        trends = scored.scores[request.lineup.signals.index(USUAL_SIGNAL)].clip(0, 1)
        scores += trends**2 * np.log(HIT_KEPT)
    scores += _for_best_sellers(request, scored) + _tilts(page.request, scored.items)
    kept = KEPT_TOGETHER if page.query.together else KEPT_IN_CART
    scores += _for_variants(request, items, scored.items, scores, kept)
    add_scored(page, request, scored, softmax(scores), telling, Origin.TOGETHER)


def _for_best_sellers(request: Request, scored: Scored) -> Singles | float:
    """What goes with everything says nothing about this cart."""
    tables, signals = request.fitted.event_tables, request.lineup.signals
    if tables is None or baskets.SIGNAL not in signals:
        return 0.0
    row, usual = signals.index(baskets.SIGNAL), tables.usual_chances
    usual = np.where(scored.items < len(usual), usual.take(scored.items, mode="clip"), 0)
    here = scored.scores[row] * scored.peaks[row] / len(request.history.items)
    lost = np.minimum(usual / EVERYWHERE, 1) ** 2 * usual / np.maximum(here, usual + 1e-9)
    # The nearer an item is to being in every basket, the more of that excess is chance.
    return np.asarray(np.log(np.maximum((1 - lost) ** (1 + usual), LEAST_KEPT)), np.float32)


def _for_variants(
    request: Request, cart: Int32s, items: Int32s, scores: Singles, kept: float
) -> Singles | float:
    """Six more lunch bags do not complete a cart that has one."""
    if not request.fitted.shape.text:
        return 0.0
    order = np.argsort(-scores, kind="stable")
    variants = likeness(request.texts, cart[:MOST_COMPARED], items[order])[:, WORD] >= VARIANT
    excess = ((variants.cumsum(axis=0) - FREE_VARIANTS) * variants).max(axis=1, initial=0)
    losses = np.empty(len(items), np.float32)
    losses[order] = excess * np.log(kept) * request.fitted.text_trust[WORD]
    return losses


def _tilts(request: Request, items: Int32s) -> Singles | float:
    if not request.history.shows_interest:
        return 0.0
    tilts, votes = np.zeros(len(items), np.float32), np.empty((1, len(items)), np.float32)
    for name in _TILTING:
        table, history = request.fitted.tables[name], request.history
        SOURCES[name].read(table, request.live, history, 1, request.texts).score(items, votes)
        tilts += votes[0].clip(0) / votes.max(initial=1e-12)
    return np.asarray(tilts * np.log(MOST_TILT) / len(_TILTING), np.float32)
