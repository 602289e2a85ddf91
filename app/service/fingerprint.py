"""A short account of a model, which a rebuild from the database must match."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import batched
from typing import TypedDict

import numpy as np
import orjson

from app.domain.arrays import Bools, Int32s, Int64s
from app.domain.events import EventRows
from app.domain.rows import CHUNK_ROWS
from app.engine.data.activity import ANY_TYPE
from app.engine.data.events import Events
from app.engine.data.item_statistics import COUNT, FIRST_STEP
from app.engine.data.live import Live
from app.engine.data.sparse_rows import SparseRows, chunks
from app.engine.data.user_events import UserEvents, folded
from app.engine.directory import activity
from app.engine.hashing import scrambled
from app.engine.model import Model
from app.engine.pipeline import rank
from app.engine.query import ListQuery
from app.engine.rating import FORMULAS

SAMPLED_USERS, LISTED_USERS, HELD_USERS = 5, 50, 10_000
# A part can be an item with its description.
_PARTS_AT_A_TIME = 10_000
CHECKSUMS = 2**53


class TablePrint(TypedDict):
    items: list[int]
    slots: int
    unit: int
    cell_bytes: int
    checksum: int


class HeldPrint(TypedDict):
    """Of the events of `users`, whose whole histories are in memory. None stands for all users."""

    users: list[int] | None
    checksum: int


class DefaultLists(TypedDict):
    """Of a few users and a newcomer, one list after the other, with the live signals' digest."""

    refreshed_at: int
    signals: str
    items: list[int]
    scores: list[float]


class Fingerprint(TypedDict):
    position: int
    held: HeldPrint
    lists: DefaultLists
    digests: dict[str, str]
    table: TablePrint
    # By algorithm: the scores of a few users' top ten.
    scores: dict[str, list[float]]


def fingerprint(
    model: Model,
    user_ids: Iterable[str | None],
    item_ids: Iterable[str | None],
    histories: Mapping[int, UserEvents],
) -> Fingerprint:
    """The ids are copies taken at the model's position, because the model's own move on.

    `histories` are those that it lacks of the `listed_users`.
    """
    ratings, catalogue = model.ratings, model.catalogue
    with model.tables.at(ratings) as table:
        layout, checksum = table.layout, table.checksum()
    sample = _sampled(ratings.by_user.size, SAMPLED_USERS)
    listed = [catalogue.entries[key] for key in np.flatnonzero(catalogue.listed).tolist()]
    sums = (ratings.user_sums, ratings.item_sums, ratings.item_squares)
    counts = ratings.count, ratings.total, ratings.active_users, ratings.rated_items
    dismissed, columns = model.dismissed.by_user.items(), catalogue.attributes.counts.items()
    return {
        "position": model.mark.position,
        "held": _held(model.events),
        "lists": _default_lists(model, histories),
        "digests": {
            "history and scale": _digest([*model.mark, model.scale.low, model.scale.high]),
            "ratings by user": _digest_lists(ratings.by_user),
            "ratings by item": _digest_lists(ratings.by_item),
            "sums": _digest([*counts, *map(_digest_array, sums), _digest_array(ratings.rated)]),
            "events": _digest(_counts_of(model.events)),
            "user ids": _digest(user_ids),
            "item ids": _digest(item_ids),
            "catalogue": _digest([*listed, np.flatnonzero(catalogue.hidden).tolist()]),
            "placements": _digest(sorted(model.placements.items())),
            "attributes": _digest(sorted((n, t.__name__, c) for (n, t), c in columns)),
            "dates": _digest_array(catalogue.published_at),
            "categories": _digest(sorted((c, k.tolist()) for c, k in catalogue.members.items())),
            "dismissals": _digest(sorted((u, sorted(i)) for u, i in dismissed)),
        },
        "table": {
            "items": layout.items.tolist(),
            "slots": layout.slots,
            "unit": layout.unit,
            "cell_bytes": layout.cell_bytes,
            "checksum": checksum,
        },
        "scores": {
            name: [score for user in sample for score in _top_scores(model, name, user)]
            for name in FORMULAS
        },
    }


def listed_users(model: Model) -> list[int]:
    return _sampled(activity(model), LISTED_USERS)


def _sampled(counts: Int32s | Bools, most: int) -> list[int]:
    keys = np.flatnonzero(counts)
    sample: list[int] = keys[:: max(1, len(keys) // most)][:most].tolist()
    return sample


def _default_lists(model: Model, histories: Mapping[int, UserEvents]) -> DefaultLists:
    items, scores = list[int](), list[float]()
    for user in (*listed_users(model), model.ratings.n_users):
        events = histories.get(user) or model.events.of_user(user)
        page = rank(model, ListQuery(), model.ratings.profile(user), events)
        items, scores = items + page.items, scores + page.scores
    lives = sorted({ANY_TYPE: model.live, **model.signals.by_type}.items())
    signals = _digest([kind, _digest_live(live)] for kind, live in lives)
    return {
        "refreshed_at": model.refreshed_at,
        "signals": signals,
        "items": items,
        "scores": scores,
    }


def _digest_live(live: Live) -> str:
    """Trends follow from the log, and are left to the lists."""
    digest, statistics = hashlib.sha256(), live.statistics
    for column in live.log.rows():
        digest.update(column.tobytes())
    rows = statistics.rows(np.arange(live.n_items, dtype=np.int32))
    digest.update(statistics.records[rows, COUNT : FIRST_STEP + 1].astype(np.int64).data.tobytes())
    return digest.hexdigest()


def _held(events: Events) -> HeldPrint:
    users = None
    if events.held < events.count:
        sizes = events.by_user.size
        users = _sampled((sizes > 0) & (sizes == events.user_counts[: len(sizes)]), HELD_USERS)
    checksum = sum(events_checksum(rows, users) for rows in events.chunks()) % CHECKSUMS
    return {"users": users, "checksum": checksum}


def events_checksum(rows: EventRows, users: list[int] | None) -> int:
    """A sum, so that neither the order of the rows nor their chunks count."""
    rows = rows if users is None else rows[np.isin(rows.users, users)]
    mixed = np.zeros(len(rows), np.int64)
    for column in replace(rows, orders=folded(rows.orders)).columns:
        mixed = scrambled(mixed ^ column)
    return int(mixed.sum())


def _top_scores(model: Model, algorithm: str, user: int) -> list[float]:
    ratings, formula = model.ratings, FORMULAS[algorithm]
    scores = formula.scores(ratings, model.tables, ratings.profile(user), ratings.rated).values
    top: list[float] = np.sort(scores[~np.isnan(scores)])[-10:].tolist()
    return top


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for some in batched(parts, _PARTS_AT_A_TIME, strict=False):
        digest.update(orjson.dumps(some, default=bytes.decode))
    return digest.hexdigest()


def _digest_array(array: Int32s | Int64s) -> str:
    return hashlib.sha256(array.data).hexdigest()


def _digest_lists(lists: SparseRows) -> str:
    """Entries lie in order of arrival, so each list is sorted first."""
    digest = hashlib.sha256(lists.size.data)
    for owners, keys, values, times in chunks(lists, CHUNK_ROWS):
        order = np.argsort(owners.astype(np.int64) << 32 | keys)
        for column in (keys, values, times):
            if len(column):
                digest.update(column[order].data)
    return digest.hexdigest()


def _counts_of(events: Events) -> list[object]:
    """The users' counts end with the last who has had an event, or later."""
    users, items, types = events.counts
    users = users[: np.flatnonzero(users).max(initial=-1) + 1]
    return [events.type_names, _digest_array(users), _digest_array(items), _digest_array(types)]
