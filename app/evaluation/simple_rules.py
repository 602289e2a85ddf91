"""What a shop could write in an afternoon, to set beside `auto`. Both read every event so far."""

import numpy as np
from scipy import sparse

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.times import DAY
from app.engine.ranking.gain import TOP
from app.evaluation.event_log import EventLog
from app.evaluation.measures import NO_ITEM
from app.evaluation.replay import Replay
from app.evaluation.splits import visit_starts


def own_history(
    log: EventLog, replay: Replay, goal: str | None, days: float = 30, goal_weight: float = 3
) -> Int32s:
    """The user's items, by their events' count with a half-life of so many days."""
    rows, lists = log.rows, np.full((len(replay.users), TOP), NO_ITEM, np.int32)
    weights = log.counts_for.astype(np.float64)
    if goal is not None:
        weights[rows.types == log.key_of(goal)] *= goal_weight
    order = np.argsort(rows.users, kind="stable")
    places = rows.users[order].astype(np.int64) << 32 | order
    users, known = replay.users.astype(np.int64) << 32, len(log.split.train) + replay.fed
    for case, span in enumerate(
        map(slice, *np.searchsorted(places, [users, users | known]), strict=True)
    ):
        own = order[span]
        faded = weights[own] * 0.5 ** ((rows.times[own[-1]] - rows.times[own]) / (days * DAY))
        items, which = np.unique(rows.items[own], return_inverse=True)
        _put_best(lists[case], items, np.bincount(which, faded))
    return lists


def co_occurrence(log: EventLog, replay: Replay) -> Int32s:
    """The items that shared most baskets with the given one."""
    rows, lists = log.rows, np.full((len(replay.users), TOP), NO_ITEM, np.int32)
    starts, lines = visit_starts(rows), np.flatnonzero(log.in_baskets)
    baskets = np.searchsorted(starts, lines, side="right") - 1
    shape = len(starts), log.split.shape[1]
    matrix = sparse.csr_array((np.ones(len(lines)), (baskets, rows.items[lines])), shape).sign()
    by_item, known = matrix.T.tocsr(), np.searchsorted(starts, len(log.split.train) + replay.fed)
    for case, item in enumerate(replay.given.items):
        shared = by_item.indices[by_item.indptr[item] : by_item.indptr[item + 1]]
        items, counts = np.unique(matrix[shared[shared < known[case]]].indices, return_counts=True)
        _put_best(lists[case], items, counts * (items != item))
    return lists


def filled(lists: Int32s, others: Int32s) -> Int32s:
    """Short lists go on with the items of the others."""
    lists = lists.copy()
    for case in np.flatnonzero(lists[:, -1] == NO_ITEM):
        own = lists[case][lists[case] != NO_ITEM]
        rest = others[case][~np.isin(others[case], own)][: TOP - len(own)]
        lists[case, len(own) : len(own) + len(rest)] = rest
    return lists


def _put_best(listed: Int32s, items: Int32s, scores: Floats | Int64s) -> None:
    best = np.argsort(-scores, kind="stable")[:TOP]
    best = best[scores[best] > 0]
    listed[: len(best)] = items[best]
