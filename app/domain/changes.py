"""What the store hands to the engine: the rows that differ between two positions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from app.domain.events import NO_EVENTS, EventRows
from app.domain.items import ItemRecord
from app.domain.journal import Journal
from app.domain.placements import Placement
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import Scale


class LogPosition(NamedTuple):
    """A position and its random token. A restored database repeats positions, never tokens."""

    position: int
    token: int


class Totals(NamedTuple):
    ratings: int
    events: int

    def __str__(self) -> str:
        return f"{self.ratings:,} ratings" + (f", {self.events:,} events" if self.events else "")


@dataclass(slots=True)
class Changes:
    """The latest state of every row that changed, up to `mark`.

    An erased user and a deleted item have no id, and take their ratings with them. `events` are
    new ones, in any order, and the `journal` names those that are gone. Rows that come from no
    database have no journal.
    """

    mark: LogPosition
    scale: Scale
    users: Mapping[int, str | None] = field(default_factory=dict)
    items: dict[int, ItemRecord] = field(default_factory=dict)
    dismissals: dict[tuple[int, int], bool] = field(default_factory=dict)
    ratings: RatingRows = NO_ROWS
    event_types: dict[int, str] = field(default_factory=dict)
    events: EventRows = NO_EVENTS
    journal: Journal | None = None
    # By name. None is a deleted one.
    placements: dict[str, Placement | None] = field(default_factory=dict)
