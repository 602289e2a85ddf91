"""Going through all users, items or categories: the largest count first."""

from bisect import bisect_right
from typing import NamedTuple, TypedDict

import numpy as np

from app.domain.arrays import Bools, Int32s
from app.engine.browsing import Item, describe
from app.engine.data.columns import padded
from app.engine.data.search_texts import matching
from app.engine.model import Model
from app.engine.selection import best


class User(TypedDict):
    user_id: str
    count: int
    events: int


class Category(TypedDict):
    name: str
    count: int
    hidden: int


class Window[Tie: (int, str)](NamedTuple):
    """`after` is the count of the last row before, and what orders it among equals."""

    limit: int
    offset: int = 0
    after: tuple[int, Tie] | None = None


class Rows[Row, Tie: (int, str)](NamedTuple):
    """`last` is the next window's `after`, if there are more."""

    rows: list[Row]
    last: tuple[int, Tie] | None


def user_count(model: Model) -> int:
    if not model.events.count:
        return model.ratings.active_users
    return int(np.count_nonzero(activity(model)))


def users(model: Model, window: Window[int]) -> Rows[User, int]:
    """By their number of ratings and events, and then by arrival."""
    counts, ratings, ids = activity(model), model.ratings.by_user.size, model.users.ids
    arrival, end = np.arange(len(counts), dtype=np.int32), window.offset + window.limit
    wanted = counts > 0
    if window.after:
        wanted &= _behind(counts, arrival, *window.after)
    keys = best(counts.astype(np.float64), wanted, arrival, end + 1).tolist()
    rows: list[User] = [
        {"user_id": name, "count": ratings.item(key), "events": int(counts[key] - ratings[key])}
        for key in keys[window.offset : end]
        if (name := ids[key])
    ]
    return Rows(rows, (counts.item(keys[end - 1]), keys[end - 1]) if keys[end:] else None)


def items(
    model: Model, text: str, hidden: bool | None, window: Window[str]
) -> tuple[Rows[Item, str], int]:
    """Those with every word, and how many: an exact id first, then by their counts, then by id."""
    catalogue, wanted = model.catalogue, model.existing.copy()
    counts = model.ratings.by_item.size + model.events.item_counts
    end = window.offset + window.limit
    if (exact := catalogue.key(text)) is not None:
        counts[exact] = np.iinfo(np.int32).max
    if hidden is not None:
        wanted &= catalogue.hidden == hidden
    if text.strip():
        keys = matching(catalogue, np.flatnonzero(wanted).tolist(), text)
        wanted[:], wanted[keys] = False, True
    total = int(np.count_nonzero(wanted))
    if window.after:
        count, item_id = window.after
        before = bisect_right(catalogue.by_id.data, item_id, key=catalogue.ids.__getitem__)
        places = np.zeros(len(catalogue), np.int32)
        places[catalogue.by_id] = np.arange(len(catalogue.by_id))
        wanted &= _behind(counts, places, count, before - 1)
    keys = best(counts.astype(np.float64), wanted, catalogue.id_rank, end + 1).tolist()
    last = (counts.item(keys[end - 1]), catalogue.ids[keys[end - 1]]) if keys[end:] else None
    return Rows([describe(model, key) for key in keys[window.offset : end]], last), total


def categories(model: Model, window: Window[str]) -> Rows[Category, str]:
    """By their number of items that are not hidden, and then by name."""
    hidden, members = model.catalogue.hidden, model.catalogue.members
    order = sorted((int(hidden[keys].sum()) - len(keys), name) for name, keys in members.items())
    start = window.offset
    if window.after:
        start += bisect_right(order, (-window.after[0], window.after[1]))
    rows: list[Category] = [
        {"name": name, "count": -count, "hidden": len(members[name]) + count}
        for count, name in order[start : start + window.limit]
    ]
    more = len(order) > start + window.limit
    return Rows(rows, (rows[-1]["count"], rows[-1]["name"]) if more else None)


def _behind(counts: Int32s, ties: Int32s, count: int, tie: int) -> Bools:
    return np.asarray((counts < count) | ((counts == count) & (ties > tie)))


def activity(model: Model) -> Int32s:
    """Each user's ratings and events. The stand-in for a guest is nobody, and has none."""
    ratings = model.ratings.by_user.size
    counts: Int32s = ratings + padded(model.events.user_counts, len(ratings))
    counts[model.users.guests(len(counts))] = 0
    return counts
