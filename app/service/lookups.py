"""Looking at what is stored. Each of these can take long, and so runs off the event loop."""

from app.domain.errors import Conflict
from app.engine import browsing
from app.engine.model import Model
from app.service.fingerprint import Fingerprint, fingerprint
from app.service.site import Site


async def ratings_of(
    site: Site, model: Model, user_id: str, after: str, limit: int
) -> list[browsing.StoredRating]:
    return await site.executors.large_requests.run(
        browsing.ratings_of, model, user_id, after, limit
    )


async def dismissed_by(site: Site, model: Model, user_id: str, after: str, limit: int) -> list[str]:
    return await site.executors.large_requests.run(
        browsing.dismissed_by, model, user_id, after, limit
    )


async def most_active(site: Site, model: Model, limit: int) -> list[browsing.User]:
    return await site.executors.large_requests.run(browsing.most_active, model, limit)


async def search(
    site: Site, model: Model, text: str, offset: int, limit: int
) -> list[browsing.Item]:
    return await site.executors.large_requests.run(browsing.search, model, text, offset, limit)


async def item_spread(site: Site, model: Model, item: int) -> list[browsing.Bar]:
    return await site.executors.large_requests.run(browsing.item_spread, model, item)


async def distribution(site: Site, model: Model) -> browsing.Distribution:
    return await site.executors.slow_reads.run(browsing.distribution, model)


async def fingerprint_at(site: Site, position: int | None) -> Fingerprint:
    await site.model(position)
    model, user_ids, item_ids = site.worker.model_with_ids()
    if position not in (None, model.mark.position):
        raise Conflict(f"the service is at position {model.mark.position}")
    return await site.executors.slow_reads.run(fingerprint, model, user_ids, item_ids)
