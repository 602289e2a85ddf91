"""What lists know that follows every commit, between one refresh and the next."""

from dataclasses import dataclass

import numpy as np

from app.domain.scale import Scale
from app.domain.times import NO_TIME
from app.engine.data.interaction_log import InteractionLog
from app.engine.data.interactions import (
    GONE,
    LIKED,
    Adjacency,
    InteractionRows,
    Strengths,
    in_order,
    newest,
    scale_in_use,
    strengths_of,
)
from app.engine.data.item_statistics import ItemStatistics, Totals
from app.engine.data.ratings import Edit, Ratings

# The log holds this many interactions: nearly nine half-lives of the slowest trend.
WINDOW = 2**17


@dataclass(slots=True)
class _Arrays:
    """Of the arrays that versions share. Only the version that has `used` this much may append."""

    room: int
    used: int = 0


@dataclass(frozen=True, slots=True)
class Live:
    """`scale` gives strengths, and was chosen when the site had `started_with` interactions."""

    scale: Scale
    started_with: int
    log: InteractionLog
    statistics: ItemStatistics
    n_items: int
    _arrays: _Arrays
    _used: int = 0

    @classmethod
    def start(cls, ratings: Ratings, scale: Scale) -> "Live":
        """This reads every rating."""
        scale = scale_in_use(ratings, scale)
        totals = Totals.of(Adjacency.of(ratings.by_item, scale))
        rows = InteractionRows.of(newest(ratings, WINDOW), scale)
        return cls.of(scale, ratings.count, totals, rows, ratings.n_items)

    @classmethod
    def of(
        cls, scale: Scale, count: int, totals: Totals, rows: InteractionRows, n_items: int
    ) -> "Live":
        """`rows` are the newest of the interactions in `totals`, oldest first."""
        rows = rows.take(slice(-WINDOW, None))
        # In proportion to the work of a rebuild, so that its cost for each write is constant.
        room = (rows.size + n_items) // 4 + 1_024
        log = InteractionLog.of(rows, n_items, 2 * room)
        return cls(scale, count, log, ItemStatistics.of(totals, log, room), n_items, _Arrays(room))

    def after(self, edit: Edit, scale: Scale) -> "Live":
        """`scale` is the site's."""
        if edit.after.count > 2 * self.started_with:
            return Live.start(edit.after, scale)
        rows, old = edit.rows, strengths_of(edit.old_values, self.scale)
        return self.changed(InteractionRows.of(rows, self.scale), old, edit.after.n_items)

    def changed(self, rows: InteractionRows, old: Strengths, n_items: int) -> "Live":
        """With rows that replace the strengths in `old`. No pair twice; one thread at a time."""
        if not rows.size and n_items == self.n_items:
            return self
        arrays, used = self._arrays, self._used + rows.size
        if arrays.used != self._used or used > arrays.room or n_items > len(self.statistics.heads):
            return self._rebuilt(rows, old, n_items)
        if rows.size > 1:
            order = np.argsort(rows.times, kind="stable")
            rows, old = rows.take(order), old[order]
        arrays.used = used
        log, likes = self.log.after(rows)
        statistics, deep = self.statistics.after(rows.items, old, rows.strengths, likes, log.step)
        live = Live(self.scale, self.started_with, log, statistics, n_items, arrays, used)
        return live if deep else live.tidied()

    def tidied(self) -> "Live":
        """As a start would make it, from the log alone: in order, with nothing that was deleted."""
        nothing = self.log.rows().take(slice(0))
        return self._rebuilt(nothing, nothing.strengths, self.n_items)

    def _rebuilt(self, changes: InteractionRows, old: Strengths, n_items: int) -> "Live":
        totals = self.statistics.totals()
        if changes.size:
            sums = np.zeros((n_items, totals.sums.shape[1]))
            sums[totals.items] = totals.sums
            for sign, strengths in ((-1.0, old), (1.0, changes.strengths)):
                terms = np.column_stack([np.ones(len(old)), strengths, strengths >= LIKED])
                np.add.at(sums, changes.items, terms * (sign * (strengths != GONE))[:, None])
            items = np.flatnonzero(sums[:, 0]).astype(np.int32)
            totals = Totals(items, sums[items])
        rows = self.log.rows().followed_by(changes)
        rows = rows.take(rows.size - 1 - np.unique(rows.pairs()[::-1], return_index=True)[1])
        rows = rows.take((rows.strengths != GONE) & (rows.times != NO_TIME))
        rows = rows.take(in_order(rows.pairs(), rows.times))
        return Live.of(self.scale, self.started_with, totals, rows, n_items)
