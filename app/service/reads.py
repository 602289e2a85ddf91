"""Lists and predictions, each on the event loop or in the lane that its cost calls for."""

from collections.abc import Callable, Sequence

from app.engine import predictions
from app.engine.filters import ListQuery
from app.engine.lists import Entry
from app.engine.model import Model
from app.engine.predictions import AUTO, Prediction
from app.service.service import Service

# Up to these sizes a default answer takes about a millisecond, little more than a thread's detour.
QUICK_PROFILE = 1_000
QUICK_ITEMS = 100


async def make_list(
    service: Service,
    model: Model,
    query: ListQuery,
    make: Callable[[Model, ListQuery], list[Entry]],
) -> list[Entry]:
    if query.algorithm == AUTO:
        given = len(query.ratings or ()) + len(query.candidates or ()) + len(query.exclude)
        size = model.profile(query.user_id).size + len(model.dismissed_by(query.user_id)) + given
        if size <= QUICK_PROFILE and query.depth <= QUICK_ITEMS and not query.explain:
            return make(model, query)
        return await service.large_requests.run(make, model, query)
    # Plain Slope One works pair by pair for whatever the table does not hold.
    pair_by_pair = query.algorithm == "slope_one" and not model.tables.holds_everything
    slow = pair_by_pair or (query.explain and query.k > QUICK_ITEMS)
    return await (service.slow_reads if slow else service.exact_reads).run(make, model, query)


async def predict(
    service: Service, model: Model, algorithm: str | None, pairs: Sequence[tuple[str, str]]
) -> list[Prediction]:
    algorithm = algorithm or service.settings.algorithm
    if algorithm != AUTO:
        lane = service.exact_reads if len(pairs) <= QUICK_ITEMS else service.slow_reads
    elif len(pairs) == 1 and model.profile(pairs[0][0]).size <= QUICK_PROFILE:
        return predictions.predict(model, algorithm, pairs)
    else:
        lane = service.large_requests
    return await lane.run(predictions.predict, model, algorithm, pairs)
