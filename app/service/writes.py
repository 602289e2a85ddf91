"""Every write that a request can make. Each returns what it did, and its position."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress

import orjson

from app.domain import limits
from app.domain.errors import InvalidInput, TooLarge
from app.domain.events import Event, check_room_for_types
from app.domain.items import ItemUpdate
from app.domain.tags import check_match, item_tag, placement_tag
from app.engine.data.events import Events
from app.service.site import Site
from app.store import removal
from app.store.recording import Recorded
from app.store.records import dismissals, items, placements, ratings
from app.store.records.ratings import Deletion, Outcome, Rating
from app.store.transaction import Transaction


async def rate(
    site: Site, rows: Sequence[Rating], list_ids: Mapping[Rating, object] | None = None
) -> tuple[Outcome, int]:
    await site.model()
    return await site.writer.rate(rows, list_ids)


async def delete_rating(
    site: Site, user_id: str, item_id: str, time: int | None
) -> tuple[Deletion, int]:
    return await _run(site, lambda t: ratings.delete_rating(t, user_id, item_id, time))


async def record(
    site: Site, events: Sequence[Event], list_ids: Mapping[Event, object] | None = None
) -> tuple[Recorded, int]:
    # No model is held while it waits: the writer would have to copy what that version shares.
    _check_types((await site.model()).events, events)
    return await site.writer.record(events, list_ids)


def _check_types(known: Events, events: Sequence[Event]) -> None:
    """To say no, the store would have to read every event while other writes wait."""
    if not set(known.type_names).issuperset(event[2] for event in events):
        in_use = list(compress(known.type_names, known.type_counts))
        check_room_for_types(in_use, (event[2] for event in events))


async def forget_events(site: Site, user_id: str, item_id: str | None) -> tuple[bool, int]:
    return await _run(site, lambda t: removal.forget_events(t, user_id, item_id))


async def dismiss(site: Site, user_id: str, item_id: str) -> int:
    return (await _run(site, lambda t: dismissals.dismiss(t, user_id, item_id)))[1]


async def undo_dismissal(site: Site, user_id: str, item_id: str) -> tuple[bool, int]:
    return await _run(site, lambda t: dismissals.undo_dismissal(t, user_id, item_id))


async def erase_user(site: Site, user_id: str) -> tuple[bool, int]:
    return await _run(site, lambda t: removal.erase_user(t, user_id))


async def merge_users(site: Site, source_id: str, target_id: str) -> int:
    if source_id == target_id:
        raise InvalidInput("from: a user cannot be merged into itself; name the guest's id")
    return (await _run(site, lambda t: removal.merge_users(t, source_id, target_id)))[1]


async def update_items(site: Site, updates: Sequence[ItemUpdate]) -> int:
    return (await _run(site, lambda t: items.update_items(t, updates), len(updates)))[1]


async def put_item(site: Site, update: ItemUpdate, tags: Collection[str] | None) -> int:
    """With `tags`, only if the stored item has one of them."""

    def put(current: Transaction) -> None:
        if tags is not None:
            stored = items.stored_item(current, update.item_id)
            check_match(tags, item_tag(stored) if stored else None, "item")
        items.update_items(current, [update])

    return (await _run(site, put))[1]


async def delete_item(
    site: Site, item_id: str, *, with_ratings: bool, with_events: bool
) -> tuple[bool, int]:
    asked = {"with_ratings": with_ratings, "with_events": with_events}
    return await _run(site, lambda t: removal.delete_item(t, item_id, **asked))


async def put_placement(
    site: Site, name: str, fields: Mapping[str, object], tags: Collection[str] | None = None
) -> int:
    """With `tags`, only if the stored placement has one of them."""

    def put(current: Transaction) -> None:
        if tags is not None:
            stored = placements.stored_document(current, name)
            check_match(tags, placement_tag(stored) if stored else None, "placement")
        placements.put_placement(current, name, fields)

    if len(orjson.dumps(fields)) > limits.PLACEMENT_BYTES:
        raise TooLarge(
            f"a placement may take at most {limits.PLACEMENT_BYTES:,} bytes as JSON; mark its "
            "items with an attribute, and filter on that"
        )
    return (await _run(site, put))[1]


async def delete_placement(site: Site, name: str) -> tuple[bool, int]:
    return await _run(site, lambda t: placements.delete_placement(t, name))


async def _run[T](site: Site, action: Callable[[Transaction], T], rows: int = 1) -> tuple[T, int]:
    await site.model()
    return await site.writer.run(action, rows)
