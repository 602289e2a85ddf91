"""What a user can say about a file that does not say it itself."""

from dataclasses import dataclass

from app.domain.formats import DateOrder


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
