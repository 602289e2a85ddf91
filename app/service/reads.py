"""Lists and predictions, each on the event loop or in the executor that its cost calls for."""

from collections.abc import Callable, Sequence
from functools import partial

from app.engine import predictions
from app.engine.algorithms import ALGORITHM_TABLE, LATEST, Cost
from app.engine.data import newest
from app.engine.data.catalogue import Catalogue
from app.engine.data.matches import rows_to_read
from app.engine.model import Model
from app.engine.pipeline import Entry, recommend
from app.engine.predictions import Prediction
from app.engine.query import ListQuery
from app.service.site import Site

# Up to these sizes an answer takes a millisecond or two, less than a thread's detour under load.
QUICK_PROFILE = 3_000
QUICK_ITEMS = 100
# A filter's tests, times the items that it has not yet seen as they are.
QUICK_TESTS = 100_000


async def make_list(site: Site, model: Model, query: ListQuery) -> list[Entry]:
    given = len(query.ratings or ()) + len(query.candidates or ()) + len(query.exclude)
    given += len(query.events) + len(query.cart)
    size = model.profile_size(query.user_id) + len(model.dismissed_by(query.user_id)) + given
    small = size <= QUICK_PROFILE and query.depth <= QUICK_ITEMS and not query.explain
    if small and (query.filters or query.has_rules or query.algorithm == LATEST):
        # Under a tight cap, each page before this one can pass over thousands of items.
        small = not (query.max_per and query.offset) and _is_prepared(model.catalogue, query)
    cost, work = ALGORITHM_TABLE[query.algorithm].cost, partial(recommend, model, query)
    if cost is Cost.PROFILE:
        return work() if small else await site.executors.large_requests.run(work)
    if small and cost is not Cost.RATINGS:
        with model.tables.if_at_hand(model.ratings, size) as at_hand:
            if at_hand:
                return work()
    pair_by_pair = cost is Cost.TABLE_OR_PAIRS and not model.tables.holds_everything
    slow = pair_by_pair or (query.explain and query.k > QUICK_ITEMS)
    return await (site.executors.slow_reads if slow else site.executors.exact_reads).run(work)


def _is_prepared(catalogue: Catalogue, query: ListQuery) -> bool:
    """The first use of a filter, or of the order by date, reads the whole catalogue."""
    expressions = [*query.filters, *(boost.filter for boost in query.boosts)]
    if sum([rows_to_read(catalogue, one) for one in expressions]) > QUICK_TESTS:
        return False
    by_date = query.new or query.boosts or query.algorithm == LATEST
    return not by_date or newest.is_at_hand(catalogue)


async def predict(
    site: Site, model: Model, algorithm: str | None, pairs: Sequence[tuple[str, str]]
) -> list[Prediction]:
    algorithm = algorithm or site.settings.algorithm
    small = len(pairs) == 1 and model.profile_size(pairs[0][0]) <= QUICK_PROFILE
    cost = ALGORITHM_TABLE[algorithm].cost
    work = partial(predictions.predict, model, algorithm, pairs)
    if cost is Cost.PROFILE:
        return work() if small else await site.executors.large_requests.run(work)
    if small and cost is not Cost.RATINGS:
        return await from_table(site, model, work)
    return await (
        site.executors.exact_reads if len(pairs) <= QUICK_ITEMS else site.executors.slow_reads
    ).run(work)


async def from_table[T](site: Site, model: Model, work: Callable[[], T]) -> T:
    """For work that reads a few cells of the deviation table, if the table has them."""
    with model.tables.if_at_hand(model.ratings, 1) as at_hand:
        if at_hand:
            return work()
    return await site.executors.exact_reads.run(work)
