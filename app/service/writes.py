"""Every write that a request can make. Each returns its position."""

from collections.abc import Callable, Sequence

from app.domain.errors import InvalidInput
from app.domain.items import ItemUpdate
from app.service import quotas
from app.service.service import Service
from app.store import items, ratings, users
from app.store.ratings import Outcome, Rating
from app.store.transaction import Transaction


async def rate(service: Service, rows: Sequence[Rating]) -> tuple[Outcome, int]:
    writer = service.writer
    if near := quotas.near_the_limit(await service.model(), rows, writer.queued_rows):
        return await writer.run(lambda t: quotas.rate_counting(t, rows, near), len(rows))
    return await writer.rate(rows)


async def delete_rating(service: Service, user_id: str, item_id: str, time: int | None) -> int:
    return await _run(service, lambda t: ratings.delete_rating(t, user_id, item_id, time))


async def dismiss(service: Service, user_id: str, item_id: str, *, active: bool) -> int:
    if active:
        quotas.check_dismissal(await service.model(), user_id, item_id)
    return await _run(service, lambda t: users.dismiss(t, user_id, item_id, active=active))


async def erase_user(service: Service, user_id: str) -> int:
    return await _run(service, lambda t: users.erase(t, user_id))


async def merge_users(service: Service, source_id: str, target_id: str) -> int:
    if source_id == target_id:
        raise InvalidInput("from: a user cannot be merged into itself; name the guest's id")
    quotas.check_merge(await service.model(), source_id, target_id)
    return await _run(service, lambda t: users.merge(t, source_id, target_id))


async def update_items(service: Service, updates: Sequence[ItemUpdate]) -> int:
    return await _run(service, lambda t: items.update_items(t, updates), len(updates))


async def delete_item(service: Service, item_id: str, *, with_ratings: bool) -> int:
    return await _run(service, lambda t: items.delete_item(t, item_id, with_ratings=with_ratings))


async def _run(service: Service, action: Callable[[Transaction], object], rows: int = 1) -> int:
    await service.model()
    return (await service.writer.run(action, rows))[1]
