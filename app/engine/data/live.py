"""The signals that follow every commit, between one refresh and the next."""

from dataclasses import dataclass
from functools import cached_property

from app.domain.rows import ABSENT, RatingRows
from app.domain.scale import Scale
from app.engine.data import item_statistics as tallies
from app.engine.data.interaction_log import Journal
from app.engine.data.interactions import Singles
from app.engine.data.sparse_rows import SparseRows


@dataclass(frozen=True)
class Live:
    """`count` and `total` are those of all ratings, in thousandths."""

    scale: Scale
    journal: Journal
    tallies: Singles
    count: int
    total: int

    @classmethod
    def start(cls, by_item: SparseRows, total: int, history: RatingRows, scale: Scale) -> "Live":
        """`history` holds the newest of the ratings in `by_item`, oldest first."""
        journal = Journal.of(history)
        table = tallies.start(by_item, journal, history, scale)
        return cls(scale, journal, table, int(by_item.size.sum()), total)

    def after(self, added: RatingRows, removed: RatingRows, n_items: int) -> "Live":
        """Rows whose value is ABSENT are passed over."""
        journal = self.journal.after(added)
        table = tallies.after(
            self.tallies, n_items, (self.journal, journal), added, removed, self.scale
        )
        come, gone = (
            [value for value in rows.values.tolist() if value != ABSENT]
            for rows in (added, removed)
        )
        count, total = self.count + len(come) - len(gone), self.total + sum(come) - sum(gone)
        return Live(self.scale, journal, table, count, total)

    @cached_property
    def mean(self) -> float:
        """The mean level of all ratings."""
        scale = self.scale
        return (
            (self.total / self.count - scale.low) / (scale.high - scale.low) if self.count else 0.5
        )
