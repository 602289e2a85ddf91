"""A log of the newest interactions and every item's statistics, which follow each commit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.domain.arrays import Int32s
from app.domain.journal import Journal
from app.domain.scale import Scale
from app.engine.data import replay
from app.engine.data.interaction_log import InteractionLog
from app.engine.data.interactions import GONE, InteractionRows, Strengths
from app.engine.data.item_statistics import LONG_AGO, MOVE_WIDTH, ItemStatistics, Totals

# The log holds this many interactions: nearly nine half-lives of the slowest trend.
WINDOW = 2**17
NO_MOVES: Int32s = np.empty((0, MOVE_WIDTH), np.int32)


class Start(NamedTuple):
    """`rows` are the newest timed interactions, oldest first. `rated` has their ratings' part."""

    rows: InteractionRows
    rated: Strengths
    totals: Totals

    @classmethod
    def of_ratings(cls, rows: InteractionRows, totals: Totals) -> Start:
        """Without what the ratings add to the `totals`, which here is everything."""
        rows = rows.take(slice(-WINDOW, None))
        return cls(rows, rows.strengths, totals.dated(rows.items)._replace(sums=0 * totals.sums))


@dataclass(slots=True)
class _Writer:
    """Beside the arrays that versions share. Only the version that has its `turn` may append."""

    notes: Int32s
    # How many items the start had.
    weight: int
    turn: int = 0


@dataclass(frozen=True, slots=True)
class Live:
    """`scale` gives strengths."""

    scale: Scale
    log: InteractionLog
    statistics: ItemStatistics
    n_items: int
    _writer: _Writer
    _turn: int = 0

    @classmethod
    def of(cls, scale: Scale, start: Start, n_items: int, weight: int | None = None) -> Live:
        rows, weight = start.rows, len(start.totals.items) if weight is None else weight
        # In proportion to the work of a rebuild, so that its cost for each write is constant. Every
        # instance must rebuild at the same entry, so nothing but the start and the log has a say.
        log = InteractionLog.of(rows, n_items, (rows.size + weight) // 2 + 2_048)
        notes = np.zeros((len(log.entries.links), replay.THAT_DAY + 1), np.int32)
        notes[: rows.size, replay.RATING] = start.rated
        replay.count_days(log.entries, log.length, notes)
        statistics = ItemStatistics.of(start.totals, log)
        return cls(scale, log, statistics, n_items, _Writer(notes, weight))

    def after(
        self,
        journal: Journal,
        rules: replay.Rules,
        only_type: int,
        n_items: int,
        moves: Int32s = NO_MOVES,
    ) -> tuple[Live, int, int]:
        """With these moves too. Also gives how much of the journal it took, and why it stopped."""
        live = self if self._writer.turn == self._turn else self.tidied()
        log, statistics, writer = live.log, live.statistics, live._writer
        if n_items > len(statistics.heads):
            log, statistics = log.widened(n_items), statistics.widened(n_items)
        state, writer.turn = log.state(), writer.turn + 1
        taken, stop, own = replay.replay(
            log.entries, log.last, state, writer.notes, journal, rules, only_type
        )
        if len(moves := np.concatenate((moves, own)) if len(moves) else own):
            statistics = statistics.after(moves)
        live = Live(self.scale, log.at(state), statistics, n_items, writer, writer.turn)
        return live.tidied() if stop == replay.FULL else live, taken, stop

    def through(self, journal: Journal, rules: replay.Rules, only_type: int, n_items: int) -> Live:
        """For a journal that only a lack of room can stop."""
        live, done, _ = self.after(journal, rules, only_type, n_items)
        while done < len(journal):
            live, taken, _ = live.after(journal[done:], rules, only_type, n_items)
            done += taken
        return live

    @property
    def is_quick_to_tidy(self) -> bool:
        """With a million items that takes most of a second, and a second copy of their records."""
        return self._writer.weight <= WINDOW

    def tidied(self) -> Live:
        """In order, with nothing that was deleted, and no more than the window."""
        return Live.of(self.scale, self.as_start(), self.n_items, self._writer.weight)

    def as_start(self) -> Start:
        rows, totals = self.log.rows(), self.statistics.totals()
        places = rows.size - 1 - np.unique(rows.pairs()[::-1], return_index=True)[1]
        places = places[rows.strengths[places] != GONE]
        kept = places[rows.take(places).newest_places(WINDOW)]
        left_out = rows.items[np.setdiff1d(places, kept, assume_unique=True)]
        totals.firsts[totals.items.searchsorted(left_out)] = LONG_AGO
        rated = self._writer.notes[kept, replay.RATING].astype(np.int8)
        return Start(rows.take(kept), rated, totals)
