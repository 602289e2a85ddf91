"""Lists and predictions, each on the event loop or in the lane that its cost calls for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from app.engine import predictions
from app.engine.model import Model
from app.engine.page import Entry
from app.engine.predictions import AUTO, Prediction
from app.engine.rating import FROM_TABLE
from app.engine.rules.filters import ListQuery
from app.service.site import Site

T = TypeVar("T")

# Up to these sizes an answer takes a millisecond or two, less than a thread's detour under load.
QUICK_PROFILE = 3_000
QUICK_ITEMS = 100


async def make_list(
    site: Site,
    model: Model,
    query: ListQuery,
    make: Callable[[Model, ListQuery], list[Entry]],
) -> list[Entry]:
    given = len(query.ratings or ()) + len(query.candidates or ()) + len(query.exclude)
    size = model.profile_size(query.user_id) + len(model.dismissed_by(query.user_id)) + given
    small = size <= QUICK_PROFILE and query.depth <= QUICK_ITEMS and not query.explain
    if query.algorithm == AUTO:
        return (
            make(model, query)
            if small
            else await site.executors.large_requests.run(make, model, query)
        )
    if small and query.algorithm in FROM_TABLE:
        with model.tables.if_at_hand(model.ratings, size) as at_hand:
            if at_hand:
                return make(model, query)
    # Plain Slope One works pair by pair for whatever the table does not hold.
    pair_by_pair = query.algorithm == "slope_one" and not model.tables.holds_everything
    slow = pair_by_pair or (query.explain and query.k > QUICK_ITEMS)
    return await (site.executors.slow_reads if slow else site.executors.exact_reads).run(
        make, model, query
    )


async def predict(
    site: Site, model: Model, algorithm: str | None, pairs: Sequence[tuple[str, str]]
) -> list[Prediction]:
    algorithm = algorithm or site.settings.algorithm
    small = len(pairs) == 1 and model.profile_size(pairs[0][0]) <= QUICK_PROFILE
    work = partial(predictions.predict, model, algorithm, pairs)
    if algorithm == AUTO:
        return work() if small else await site.executors.large_requests.run(work)
    if small and algorithm in FROM_TABLE:
        return await from_table(site, model, work)
    return await (
        site.executors.exact_reads if len(pairs) <= QUICK_ITEMS else site.executors.slow_reads
    ).run(work)


async def from_table(site: Site, model: Model, work: Callable[[], T]) -> T:
    """For work that reads a few cells of the deviation table, if the table has them."""
    with model.tables.if_at_hand(model.ratings, 1) as at_hand:
        if at_hand:
            return work()
    return await site.executors.exact_reads.run(work)
