"""An item's audience, mean strength and age, also beside those of the user's recent items."""

import numpy as np

from app.domain.arrays import Floats, Int32s, Singles
from app.engine.compiled import kernel, vectorised
from app.engine.data.history import EVERYTHING, RECENT
from app.engine.data.interactions import STRONGEST
from app.engine.data.item_statistics import COUNT, DAMPING, FIRST_STEP, LIKES, STRENGTHS, row_of
from app.engine.data.shape import Shape
from app.engine.inner_loops import borrowing
from app.engine.ranking.candidates import Scored
from app.engine.ranking.features.quick_log import log1p
from app.engine.ranking.request import Request


def names(shape: Shape) -> tuple[list[str], list[str]]:
    features = ["audience", "mean strength", "share of likes", "audience apart", "strength apart"]
    return features + ["age"] * shape.timed, ["usual audience", "usual strength"]


def describe(request: Request, scored: Scored, rows: Singles, context: Singles) -> None:
    history, live = request.history, request.live
    weights = history.weights[RECENT if len(history.order) else EVERYTHING]
    records, heads, length, _ = live.statistics
    # On any scale but the site's own, nearly every interaction has full strength.
    means = request.means
    site = 2 * means.overall - 1 if live.scale.high == means.high else 1.0
    own = history.items
    _describe(
        records, heads, length, live.log.step, site, own, weights, scored.items, rows, context
    )


@borrowing
@vectorised
@kernel
def _mean_strength(records: Floats, row: int, site: float) -> float:
    total = records[row, STRENGTHS] / STRONGEST + DAMPING * site
    return float(total / (records[row, COUNT] + DAMPING) - site)


@borrowing
@vectorised
@kernel
def _describe(
    records: Floats,
    heads: Int32s,
    length: int,
    step: int,
    site: float,
    own: Int32s,
    weights: Singles,
    items: Int32s,
    rows: Singles,
    context: Singles,
) -> None:
    total, audience, strength = 1e-9, 0.0, 0.0
    for entry in range(len(own)):
        if weights[entry] != 0:
            row = row_of(records, heads, length, own[entry])
            total += weights[entry]
            audience += weights[entry] * log1p(np.float32(records[row, COUNT]))
            strength += weights[entry] * _mean_strength(records, row, site)
    context[0], context[1] = audience / total, strength / total
    for at in range(len(items)):
        row = row_of(records, heads, length, items[at])
        rows[0, at] = log1p(np.float32(records[row, COUNT]))
        rows[1, at] = _mean_strength(records, row, site)
        rows[2, at] = (records[row, LIKES] + 1) / (records[row, COUNT] + 2)
        rows[3, at], rows[4, at] = abs(rows[0, at] - context[0]), abs(rows[1, at] - context[1])
        if len(rows) > 5:
            rows[5, at] = log1p(np.float32(max(step - records[row, FIRST_STEP], 0.0)))
