"""Predicted ratings: the factorisation, the baseline, and the named algorithms.

Those always equal their formulas, and docs/algorithms.md has the notation.
To add one, write a module with `terms` and `scores`, and give it a line in FORMULAS.
"""

from app.engine.rating import bipolar_slope_one, item_cosine, slope_one, weighted_slope_one
from app.engine.rating.formula import Formula

FORMULAS: dict[str, Formula] = {
    "slope_one": slope_one,
    "weighted_slope_one": weighted_slope_one,
    "bipolar_slope_one": bipolar_slope_one,
    "item_cosine": item_cosine,
}
# Those whose answers come from the deviation table, as far as it reaches.
FROM_TABLE = ("slope_one", "weighted_slope_one")
# Those that divide for each pair of items, and so are slow for whatever the table lacks.
PAIR_BY_PAIR = ("slope_one",)
