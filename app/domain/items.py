"""Catalogue entries."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ItemUpdate:
    """What to set on an item. None keeps the stored value, and an empty title removes it."""

    item_id: str
    title: str | None = None
    categories: tuple[str, ...] | None = None
    hidden: bool | None = None


@dataclass(frozen=True, slots=True)
class ItemRecord:
    """An item's stored row. `item_id` is None once it is deleted.

    `listed` says that the catalogue has it; an item that is not listed exists only while rated.
    """

    key: int
    item_id: str | None
    title: str | None = None
    categories: tuple[str, ...] = ()
    hidden: bool = False
    listed: bool = False

    def updated(self, update: ItemUpdate) -> "ItemRecord":
        categories = self.categories if update.categories is None else update.categories
        return ItemRecord(
            self.key,
            self.item_id,
            self.title if update.title is None else update.title or None,
            tuple(dict.fromkeys(categories)),
            self.hidden if update.hidden is None else update.hidden,
            listed=True,
        )
