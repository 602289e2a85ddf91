"""How a kind of record is declared. Its feed, backup, restore, erasure and merge follow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Integer,
    Table,
    and_,
    bindparam,
    select,
    true,
    tuple_,
)

from app.domain.arrays import Int64s
from app.domain.changes import Changes
from app.domain.journal import Journal
from app.store.packing import (
    Lookup,
    Query,
    as_json,
    cell_of,
    paged,
    rows_of,
)
from app.store.schema import metadata
from app.store.session import Page, Session

if TYPE_CHECKING:
    from app.store.transaction import Transaction

# The columns by which a row belongs to a user or an item, and goes when they go.
USER, ITEM = "user_key", "item_key"
TIME = "microseconds"


def record_table(
    name: str, *columns: Column[Any], rowid: bool = True, followed: bool = True
) -> Table:
    """The primary key comes first, in whole numbers from zero.

    Each row is stamped with the position that last changed it, so "the rows after position N" is
    the change feed. A table that is not `followed` is spared the index for that.
    """
    position = Column("position", BigInteger, nullable=False, index=followed)
    return Table(name, metadata, *columns, position, sqlite_with_rowid=rowid)


@dataclass(frozen=True, eq=False)
class Kind:
    """Outside the database, a row is its table's columns without the position."""

    # In the plural, for messages.
    name: str
    table: Table
    # So many of the largest rows must stay under 250 MB, the most that Postgres takes as JSON.
    page_rows: int
    # Puts rows into the changes that the engine follows. None where only the store needs them.
    learn: Callable[[Changes, Iterable[Page]], None] | None
    # Stores a guest's rows, which already have the key of the user whom they join.
    merge: Callable[[Transaction, Page], object] | None = None
    # False of a row that only remembers a deletion.
    live: ColumnElement[bool] = field(default_factory=true)
    # Whether a user may have only RATINGS_PER_USER live rows, each for another item.
    limited: bool = False
    # Merely serving lists writes such rows, so a database with no others is still empty.
    incidental: bool = False
    # Does what `learn` would with all live rows, where there is a quicker way to read them.
    load: Callable[[Changes, Session], None] | None = None
    # The journal's entries for a page of new rows. None for a kind that is not in it.
    entries: Callable[[Int64s], Journal] | None = None

    @cached_property
    def columns(self) -> list[Column[Any]]:
        return list(self.table.c)[:-1]

    @cached_property
    def key_width(self) -> int:
        return len(self.table.primary_key)

    @cached_property
    def is_numeric(self) -> bool:
        return all(isinstance(column.type, Integer) for column in self.columns)

    def scan(self, session: Session, *, live: bool) -> Iterator[Page]:
        """All rows, or the live ones."""
        last = [-1] * self.key_width
        while True:
            bounds = {f"last_{place}": value for place, value in enumerate(last)}
            page = session.page(self._next_pages[live], numbers=self.is_numeric, **bounds)
            if len(page):
                last = self._highest_key(page)
                yield page
            if len(page) < self.page_rows:
                return

    def changed(self, session: Session, after: int, most: int) -> list[Page]:
        """Up to `most` of the rows after a position."""
        return list(
            session.pages(
                self._changed, self.page_rows, numbers=self.is_numeric, after=after, most=most
            )
        )

    def live_rows_of(self, session: Session, user: int) -> Iterator[Page]:
        return session.pages(self._of_user, self.page_rows, numbers=self.is_numeric, user=user)

    def by_key(self, session: Session, keys: Sequence[Sequence[int]]) -> Iterator[list[Any]]:
        """The rows with these primary keys."""
        for page in paged(keys, self.page_rows):
            yield from session.page(self._by_key, keys=as_json(page))

    @cached_property
    def _by_key(self) -> Query:
        wanted, key = rows_of("keys"), self.columns[: self.key_width]
        same = and_(*(column == cell_of(wanted, place) for place, column in enumerate(key)))
        return select(*self.columns).select_from(Lookup(wanted, self.table, same))

    @cached_property
    def _next_pages(self) -> dict[bool, Query]:
        key = self.columns[: self.key_width]
        last = (bindparam(f"last_{place}", type_=column.type) for place, column in enumerate(key))
        query = select(*self.columns).where(tuple_(*key) > tuple_(*last))
        query = query.order_by(*key).limit(self.page_rows)
        return {False: query, True: query.where(self.live)}

    @cached_property
    def _changed(self) -> Query:
        query = select(*self.columns).where(self.table.c.position > bindparam("after"))
        return query.limit(bindparam("most", type_=BigInteger))

    @cached_property
    def _of_user(self) -> Query:
        return select(*self.columns).where(self.table.c[USER] == bindparam("user"), self.live)

    def _highest_key(self, page: Page) -> list[int]:
        if self.is_numeric:
            for place in range(self.key_width):
                page = page[page[:, place] == page[:, place].max()]
            page = page.tolist()
        # Keys differ, so no comparison reaches the other columns.
        return list(max(page)[: self.key_width])
