"""What a user can say about a file that does not say it itself."""

from collections.abc import Callable
from dataclasses import dataclass

from app.domain.formats import DateOrder

# Called with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`columns` goes by position, `("user", "-", "item", "rating")`, or name, `("user=buyer",)`."""

    columns: tuple[str, ...] | None = None
    skip_bad_rows: bool = False
    date_order: DateOrder | None = None

    @classmethod
    def of(cls, columns: str | None, skip: bool, order: DateOrder | None) -> "ReadOptions":
        """From the flags as they are typed."""
        return cls(tuple(columns.split(",")) if columns else None, skip, order)
