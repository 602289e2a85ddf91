"""Looking at what is stored. Whatever can take long runs off the event loop."""

from collections.abc import Callable
from functools import partial

from app.domain.errors import Conflict
from app.engine import browsing, directory
from app.engine.directory import Rows, Window
from app.engine.model import Model
from app.service.fingerprint import Fingerprint, fingerprint, listed_users
from app.service.histories import histories_of
from app.service.site import Site
from app.store.feed import read_feed
from app.store.histories import NEWEST, NamedEvent, Place, history

# Sorting so many rows, and writing out so many, takes about as long as a list does.
QUICK_SORTED, QUICK_SHOWN = 4_000, 200


async def _by_size[T](site: Site, rows: int, shown: int, work: Callable[[], T]) -> T:
    """A thread's detour costs more than a small answer."""
    if rows <= QUICK_SORTED and min(rows, shown) <= QUICK_SHOWN:
        return work()
    return await site.executors.large_requests.run(work)


async def ratings_of(
    site: Site, model: Model, user_id: str, after: str, limit: int
) -> list[browsing.StoredRating]:
    work = partial(browsing.ratings_of, model, user_id, after, limit)
    return await _by_size(site, model.profile_size(user_id), limit, work)


async def events_of(
    site: Site, user_id: str, type_name: str | None, before: Place | None, limit: int
) -> list[NamedEvent]:
    """From the database, which alone has the orders' ids."""
    site.health.require_database()
    return await site.executors.database_reads.run(
        history, site.database, user_id, type_name, before or NEWEST, limit
    )


async def dismissed_by(site: Site, model: Model, user_id: str, after: str, limit: int) -> list[str]:
    work = partial(browsing.dismissed_by, model, user_id, after, limit)
    return await _by_size(site, len(model.dismissed_by(user_id)), limit, work)


async def users(site: Site, model: Model, window: Window[int]) -> Rows[directory.User, int]:
    return await site.executors.large_requests.run(directory.users, model, window)


async def search(
    site: Site, model: Model, text: str, hidden: bool | None, window: Window[str]
) -> tuple[Rows[browsing.Item, str], int]:
    return await site.executors.large_requests.run(directory.items, model, text, hidden, window)


async def categories(
    site: Site, model: Model, window: Window[str]
) -> Rows[directory.Category, str]:
    return await site.executors.large_requests.run(directory.categories, model, window)


async def item_spread(site: Site, model: Model, item: int) -> list[browsing.Bar]:
    work = partial(browsing.item_spread, model, item)
    return await _by_size(site, model.ratings.by_item.size.item(item), browsing.MOST_BARS, work)


async def distribution(site: Site, model: Model) -> browsing.Distribution:
    return await site.executors.slow_reads.run(browsing.distribution, model)


async def fingerprint_at(site: Site, position: int | None) -> Fingerprint:
    await site.model(position)
    model, user_ids, item_ids = site.worker.model_with_ids()
    if position not in (None, model.mark.position):
        raise Conflict(f"the service is at position {model.mark.position}")

    if lacks_events := model.events.held < model.events.count:
        site.health.require_database()

    def work() -> Fingerprint:
        histories = {}
        if lacks_events:
            with read_feed(site.database) as feed:
                histories = histories_of(feed, model, listed_users(model))
        if any(len(own.items) != model.events.stored_for(user) for user, own in histories.items()):
            raise Conflict("events have been removed since that position")
        return fingerprint(model, user_ids, item_ids, histories)

    return await site.executors.slow_reads.run(work)
