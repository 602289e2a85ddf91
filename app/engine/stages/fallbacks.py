"""What is the same for everyone: trending, popular and new items, and leftover candidates."""

import math
from collections.abc import Iterator

import numpy as np

from app.domain.arrays import Bools, Floats, Int32s, keys_of
from app.engine.data.item_statistics import COUNT, HALF_LIVES, POPULARITY
from app.engine.data.live import Live
from app.engine.data.running_tops import DEPTH
from app.engine.page import Page
from app.engine.rating.baseline import UNKNOWN_ITEM
from app.engine.rules.filters import unknown_candidates
from app.engine.sources.source import Origin
from app.engine.sources.trending import ONE_LIKE, USUAL_TREND

# An item is trending while its likes have not faded below this many fresh ones.
LEAST_TREND = 0.1
# The most that popularity adds to a trend: enough to order equals on a page.
_TIE_BREAK = 1e-7
# Each further look for allowed items goes this many times as far.
_DEEPER = 8


def popular(page: Page) -> None:
    """By likes, plus a fraction that orders equals."""
    for live in _lives(page):
        for items in _leaders(page, live, 0):
            page.add_below(items, popularity(live, items), Origin.POPULAR)


def trending(page: Page, measure: int = USUAL_TREND) -> None:
    least = ONE_LIKE + LEAST_TREND if measure < USUAL_TREND else LEAST_TREND
    live = next(_lives(page))
    for items in _leaders(page, live, measure):
        trends, likes = _trends(live, items, measure), popularity(live, items)
        scores = trends + _TIE_BREAK * likes / (likes + 10)
        fresh = trends >= least
        page.add_below(items[fresh], scores[fresh], Origin.TRENDING)
        if not fresh.all():
            break


def trending_here(page: Page) -> None:
    """At the pace that suits the site, unless trends rest on a few timed ratings among many."""
    fitted = page.model.fitted
    for measure in range(fitted.trend, max(fitted.trend, USUAL_TREND) + 1):
        if fitted.timed and page.missing:
            trending(page, measure)


def new(page: Page) -> None:
    """Items that nobody has met, by id. Given candidates are left to `leftover_candidates`."""
    if page.query.candidates is not None:
        return
    rules = page.filter
    if rules.is_narrow():
        items = rules.keep(rules.members())
    else:
        by_id, reach = page.model.catalogue.by_id, page.missing + len(rules.excluded)
        while len(items := rules.keep(by_id[:reach])) < page.missing and reach < len(by_id):
            reach *= _DEEPER
    page.add_below(items, np.zeros(len(items)), Origin.NEW)


def leftover_candidates(page: Page) -> None:
    """Those with no evidence, and unknown ones, come last: by id, and with no score."""
    if page.query.candidates is None:
        return
    model, rules = page.model, page.filter
    ids, counts, events = model.catalogue.ids, rules.counts, rules.events
    remaining = [(ids[key], key) for key in rules.keep(rules.members()).tolist()]
    remaining += [(name, UNKNOWN_ITEM) for name in unknown_candidates(model, page.query)]
    for item_id, key in sorted(remaining)[: page.missing]:
        page.strangers[len(page.items)] = item_id
        page.items.append(key)
        page.scores.append(math.nan)
        page.origins.append(
            Origin.POPULAR if key >= 0 and counts[key] + events[key] else Origin.NEW
        )


def popularity(live: Live, items: Int32s) -> Floats:
    statistics = live.statistics
    return np.asarray(np.maximum(statistics.records[statistics.rows(items), POPULARITY], 0))


def is_trending(page: Page, items: Int32s) -> Bools:
    return page.model.fitted.timed & (_trends(page.model.live, items, USUAL_TREND) >= LEAST_TREND)


def _lives(page: Page) -> Iterator[Live]:
    """The goal's signals, and while the page is short, those of every interaction."""
    if page.goal is not None:
        yield page.model.signals.by_type[page.goal]
    if page.goal is None or page.missing:
        yield page.model.live


def _trends(live: Live, items: Int32s, measure: int) -> Floats:
    powers = live.statistics.records[live.statistics.rows(items), POPULARITY + measure]
    return np.asarray(np.exp2(powers - live.log.step / HALF_LIVES[measure - 1]))


def _leaders(page: Page, live: Live, measure: int) -> Iterator[Int32s]:
    """Allowed items among which the best by a measure are, and more while the page is short.

    Only a filter or a history that stops nearly all of a running top leads to a scan.
    """
    rules, statistics = page.filter, live.statistics
    if not rules.is_narrow():
        count, measures = page.missing, range(measure, measure + 1)
        while True:
            leaders = statistics.leaders(measures, count, rules.excluded_set, ties=True)
            items = rules.keep(leaders)
            if len(items) >= page.missing or len(leaders) < count or count >= DEPTH:
                break
            count *= _DEEPER
        yield items
        if not page.missing or statistics.tops.shows_all(measure):
            return
    rules = page.filter
    items = rules.keep(
        rules.members() if rules.groups else keys_of(statistics.heads[: live.n_items] > 0)
    )
    yield items[statistics.records[statistics.rows(items), COUNT] > 0]
