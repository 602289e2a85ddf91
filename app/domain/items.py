"""Catalogue entries."""

from dataclasses import dataclass

from app.domain.attributes import AttributeChanges, Value, packed, unpacked
from app.domain.errors import InvalidInput
from app.domain.times import NO_TIME


@dataclass(frozen=True, slots=True)
class ItemUpdate:
    """What to set on an item. None keeps the stored value; empty text and NO_TIME remove it."""

    item_id: str
    title: str | None = None
    categories: tuple[str, ...] | None = None
    hidden: bool | None = None
    description: str | None = None
    published_at: int | None = None
    attributes: AttributeChanges | None = None

    def followed_by(self, later: ItemUpdate) -> ItemUpdate:
        """One update that does what both do."""
        return ItemUpdate(
            self.item_id,
            _newer(self.title, later.title),
            _newer(self.categories, later.categories),
            _newer(self.hidden, later.hidden),
            _newer(self.description, later.description),
            _newer(self.published_at, later.published_at),
            {**(self.attributes or {}), **(later.attributes or {})} or None,
        )


@dataclass(frozen=True, slots=True)
class ItemRecord:
    """An item's stored row. `item_id` is None once it is deleted.

    `listed` says that the catalogue has it. Any other exists while it has a rating or an event.
    Every record stays in memory, so the two long fields stay packed: as a dict, attributes take
    four times as much, and one curly quote doubles a str.
    """

    key: int
    item_id: str | None
    title: str | None = None
    categories: tuple[str, ...] = ()
    hidden: bool = False
    listed: bool = False
    published_at: int = NO_TIME
    description_utf8: bytes = b""
    attributes_json: str = ""

    @property
    def description(self) -> str | None:
        return self.description_utf8.decode() or None

    @property
    def attributes(self) -> dict[str, Value]:
        return unpacked(self.attributes_json)

    def updated(self, update: ItemUpdate) -> ItemRecord:
        return ItemRecord(
            self.key,
            self.item_id,
            _newer(self.title, update.title) or None,
            tuple(dict.fromkeys(_newer(self.categories, update.categories))),
            _newer(self.hidden, update.hidden),
            True,
            _newer(self.published_at, update.published_at),
            self.description_utf8 if update.description is None else update.description.encode(),
            self._with(update.attributes) if update.attributes else self.attributes_json,
        )

    def as_update(self) -> ItemUpdate:
        """What makes this entry from nothing."""
        assert self.item_id is not None
        return ItemUpdate(
            self.item_id,
            self.title or "",
            self.categories,
            self.hidden,
            self.description or "",
            self.published_at,
            self.attributes or None,
        )

    def _with(self, changes: AttributeChanges) -> str:
        merged = {**self.attributes, **changes}
        try:
            return packed({name: value for name, value in merged.items() if value is not None})
        except InvalidInput as error:
            raise InvalidInput(f"item {self.item_id!r}, with what it has: {error}") from None


def _newer[T](old: T, new: T | None) -> T:
    return old if new is None else new
