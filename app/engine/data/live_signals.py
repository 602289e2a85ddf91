"""The live signals of all interactions, and of each type of event by itself.

They are a function of a refresh's start, of the journal since then, and of the present ratings.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.domain import journal as book
from app.domain.arrays import Int32s
from app.domain.journal import NO_JOURNAL, Journal
from app.domain.rows import NO_ROWS
from app.domain.scale import Scale
from app.domain.times import DAY
from app.engine.data import replay
from app.engine.data.activity import ANY_TYPE
from app.engine.data.event_types import priors
from app.engine.data.interaction_log import ANY_ITEM, EARLIER, ITEM, NO_ENTRY, last_entry
from app.engine.data.item_statistics import Totals
from app.engine.data.live import NO_MOVES, Live
from app.engine.data.live_start import EMPTY, LiveStart, unrated


class Step(NamedTuple):
    """From one version to the next: the journal, and the ratings that differ between the two."""

    journal: Journal = NO_JOURNAL
    items: Int32s = NO_ROWS.items
    old_values: Int32s = NO_ROWS.values
    values: Int32s = NO_ROWS.values

    @classmethod
    def joined(cls, steps: Iterable[Step]) -> Step:
        return cls._make(map(np.concatenate, zip(cls(), *steps, strict=True)))


@dataclass(frozen=True, slots=True)
class LiveSignals:
    """`by_type` is empty while the site has ratings alone, or one type that counts for items.

    `edits` counts the changes since the start.
    """

    overall: Live
    by_type: Mapping[int, Live]
    rules: replay.Rules
    edits: int = 0

    @classmethod
    def of(cls, start: LiveStart, rated: Totals, n_items: int) -> LiveSignals:
        """`rated` are the totals of the ratings, which may be of a later position."""
        starts, scale = dict(start.starts), start.scale
        starts[ANY_TYPE] = starts[ANY_TYPE]._replace(totals=starts[ANY_TYPE].totals.plus(rated))
        lives = {
            kind: Live.of(scale, one, n_items, len(start.starts[kind].totals.items))
            for kind, one in starts.items()
        }
        facts = scale.low, scale.high, start.kinds, start.flood_limit, start.floods
        return cls(lives.pop(ANY_TYPE), lives, replay.Rules(priors(()).strengths, *facts))

    @classmethod
    def empty(cls, scale: Scale, n_items: int) -> LiveSignals:
        return cls.of(LiveStart(scale, {ANY_TYPE: EMPTY}), EMPTY.totals, n_items)

    def after(self, step: Step, type_names: tuple[str, ...], n_items: int) -> LiveSignals:
        """One thread at a time."""
        signals, journal, rules = self, step.journal, self.rules
        if not len(journal) and not len(step.items) and n_items == self.overall.n_items:
            return self
        if rules.type_strengths is not (strengths := priors(type_names).strengths):
            signals = replace(self, rules=rules._replace(type_strengths=strengths))
        moves = NO_MOVES
        if len(step.items):
            moves = replay.rating_moves(*step[1:], rules.low, rules.high)
        done, tidy_at = 0, None
        while True:
            signals, taken, stop = signals._as_far_as(journal[done:tidy_at], n_items, moves)
            done, moves = done + taken, NO_MOVES
            if stop == replay.NEW_KIND:
                is_rating = journal[done, book.ACTION] == book.RATED
                kind = replay.RATINGS if is_rating else journal.item(done, book.VALUE)
                signals = signals._with_kind(kind)
            elif stop == replay.AFTER_BULK:
                left_out, tidy_at = journal.item(done - 1, book.VALUE), done
                signals = replace(signals, edits=signals.edits + left_out - 1)
            elif stop == replay.FLOOD:
                # Its start has moved the trends' clock on, and only a rebuild turns that back.
                signals, positions = (
                    signals._without_flood(journal[done - 1]),
                    journal[:, book.POSITION],
                )
                if tidy_at is None and signals.overall.is_quick_to_tidy:
                    tidy_at = int(positions.searchsorted(positions[done - 1], "right"))
            if done == tidy_at:
                signals, tidy_at = signals._tidied(), None
            if done == len(journal):
                return signals

    def _as_far_as(
        self, journal: Journal, n_items: int, moves: Int32s
    ) -> tuple[LiveSignals, int, int]:
        rules = self.rules
        overall, taken, stop = self.overall.after(journal, rules, ANY_TYPE, n_items, moves)
        by_type, journal = self.by_type, journal[:taken]
        if by_type:
            # Most writes are one view, which is nothing to the other types.
            only = _only_type(journal, rules) if n_items == self.overall.n_items else None
            by_type = {
                kind: live.through(journal, rules, kind, n_items) if only in (None, kind) else live
                for kind, live in by_type.items()
            }
        return LiveSignals(overall, by_type, rules, self.edits + taken), taken, stop

    def _with_kind(self, new: int) -> LiveSignals:
        overall, by_type, kinds = self.overall, dict(self.by_type), self.rules.kinds
        if kinds.bit_count() == 1 and (first := kinds.bit_length() - 1) != replay.RATINGS:
            rows = overall.as_start().rows
            start = unrated(rows, Totals.of_rows(rows))
            by_type[first] = Live.of(overall.scale, start, overall.n_items)
        if kinds and new != replay.RATINGS:
            by_type[new] = Live.of(overall.scale, EMPTY, overall.n_items)
        return replace(self, by_type=by_type, rules=self.rules._replace(kinds=kinds | 1 << new))

    def _without_flood(self, last: Journal) -> LiveSignals:
        """Without that user's events of that day and of those beside it, also those to come."""
        user, moment, log = last.item(book.USER), last.item(book.TIME), self.overall.log
        (links, times, _, _), items = log.entries, []
        entry = last_entry(log.last, links, user, ANY_ITEM)
        while entry != NO_ENTRY and abs(times[entry] // DAY - moment // DAY) <= 1:
            items.append(links[entry, ITEM])
            entry = links[entry, EARLIER]
        gone = book.entries(book.REMOVED, [user] * len(items), items, 0, book.ALL_TIMES)
        rules, n_items = self.rules, self.overall.n_items
        rules = rules._replace(floods=np.union1d(rules.floods, [replay.user_day(user, moment)]))
        lives = {ANY_TYPE: self.overall, **self.by_type}
        lives = {kind: live.through(gone, rules, kind, n_items) for kind, live in lives.items()}
        return LiveSignals(lives.pop(ANY_TYPE), lives, rules, self.edits)

    def _tidied(self) -> LiveSignals:
        by_type = {kind: live.tidied() for kind, live in self.by_type.items()}
        return replace(self, overall=self.overall.tidied(), by_type=by_type)


def _only_type(journal: Journal, rules: replay.Rules) -> int | None:
    """The kind of a lone entry, if it is of no concern to the others."""
    if len(journal) == 1:
        action, _, _, value, *_ = journal[0].tolist()
        if action == book.RATED:
            return replay.RATINGS
        if action == book.RECORDED and rules.type_strengths[value] >= 0:
            return int(value)
    return None
