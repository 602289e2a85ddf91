"""Looking at what is stored: a user's ratings, an item, and totals."""

from bisect import bisect_right
from collections import Counter
from typing import TypedDict

import numpy as np

from app.domain import times
from app.domain.arrays import Int32s
from app.domain.attributes import Value
from app.domain.scale import THOUSANDTHS
from app.engine.model import Model

# More distinct ratings than this, as on a slider, are grouped into this many equal bins.
MOST_BARS = 21
PERIODS = 60


class StoredRating(TypedDict):
    item_id: str
    rating: float
    timestamp: str | None


class Item(TypedDict):
    item_id: str
    title: str | None
    categories: list[str]
    hidden: bool
    description: str | None
    published_at: str | None
    attributes: dict[str, Value]
    count: int
    mean: float | None
    events: int


class Bar(TypedDict):
    rating: float
    count: int


class Period(TypedDict):
    start: str
    count: int


class Distribution(TypedDict):
    spread: list[Bar]
    over_time: list[Period]
    period_days: int
    untimed: int


def ratings_of(model: Model, user_id: str, after: str, limit: int) -> list[StoredRating]:
    """By item id, so that a rating that changes between two pages keeps its place."""
    items, values, moments, *_ = model.profile(user_id)
    page = _page_by_id(model, items, after, limit)
    ids = model.catalogue.ids
    return [
        {"item_id": ids[item], "rating": value / THOUSANDTHS, "timestamp": times.format_time(time)}
        for item, value, time in zip(
            items[page].tolist(), values[page].tolist(), moments[page].tolist(), strict=True
        )
    ]


def dismissed_by(model: Model, user_id: str, after: str, limit: int) -> list[str]:
    items = np.fromiter(model.dismissed_by(user_id), np.int32)
    return [model.catalogue.ids[item] for item in items[_page_by_id(model, items, after, limit)]]


def _page_by_id(model: Model, items: Int32s, after: str, limit: int) -> Int32s:
    ids, order = model.catalogue.ids, np.argsort(model.catalogue.id_rank[items]).astype(np.int32)
    return order[bisect_right(items[order].data, after, key=ids.__getitem__) :][:limit]


def describe(model: Model, item: int) -> Item:
    record, count = model.catalogue.record(item), int(model.ratings.by_item.size[item])
    return {
        "item_id": model.catalogue.ids[item],
        "title": record.title,
        "categories": list(record.categories),
        "hidden": record.hidden,
        "description": record.description,
        "published_at": times.format_time(record.published_at),
        "attributes": record.attributes,
        "count": count,
        "mean": int(model.ratings.item_sums[item]) / (count * THOUSANDTHS) if count else None,
        "events": int(model.events.item_counts[item]),
    }


def item_spread(model: Model, item: int) -> list[Bar]:
    by_item = model.ratings.by_item
    return _bars(model, _tally(by_item.values[by_item.span(item)]))


def distribution(model: Model) -> Distribution:
    values, days = Counter[int](), Counter[int]()
    for rows in model.ratings.chunks():
        values += _tally(rows.values)
        days += _tally((rows.times // times.DAY).astype(np.int32))
    untimed = days.pop(times.NO_TIME // times.DAY, 0)
    first, last = min(days, default=0), max(days, default=-1)
    width = max(1, -(-(last + 1 - first) // PERIODS))
    over_time: list[Period] = [
        {
            "start": str(times.format_time(start * times.DAY)),
            "count": sum(days[day] for day in range(start, start + width)),
        }
        for start in range(first, last + 1, width)
    ]
    spread = _bars(model, values)
    return {"spread": spread, "over_time": over_time, "period_days": width, "untimed": untimed}


def _tally(values: Int32s) -> Counter[int]:
    distinct, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def _bars(model: Model, counts: Counter[int]) -> list[Bar]:
    if len(counts) > MOST_BARS:
        low, width = model.scale.low, (model.scale.high - model.scale.low) / (MOST_BARS - 1)
        binned = Counter[int]()
        for value, count in counts.items():
            binned[round(low + round((value - low) / width) * width)] += count
        counts = binned
    return [{"rating": value / THOUSANDTHS, "count": counts[value]} for value in sorted(counts)]
