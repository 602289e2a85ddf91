"""Predicted ratings."""

from collections.abc import Sequence
from typing import Literal, TypedDict, cast

import numpy as np

from app.domain.arrays import Floats, Int32s, Int64s
from app.domain.scale import THOUSANDTHS
from app.engine.algorithms import ALGORITHM_TABLE
from app.engine.data.profile import Profile
from app.engine.model import Model
from app.engine.rating import pairs
from app.engine.rating.baseline import UNKNOWN_ITEM, baseline

AUTO = "auto"
ALGORITHMS = tuple(name for name, algorithm in ALGORITHM_TABLE.items() if algorithm.predict)
# The table and two hops add the same terms in different orders. This hides the last bits.
_SHOWN = 1e10


class Prediction(TypedDict):
    user_id: str
    item_id: str
    algorithm: str
    predicted_rating: float
    raw: float | None
    basis: Literal["model", "baseline"]
    support: int
    own_rating: float | None


def predict(model: Model, algorithm: str, wanted: Sequence[tuple[str, str]]) -> list[Prediction]:
    """For (user id, item id) pairs, in their order."""
    if len(wanted) == 1:
        return _predict_for(model, algorithm, wanted[0][0], [wanted[0][1]])
    by_user: dict[str, dict[str, None]] = {}
    for user_id, item_id in wanted:
        by_user.setdefault(user_id, {})[item_id] = None
    answers = {
        (user_id, answer["item_id"]): answer
        for user_id, item_ids in by_user.items()
        for answer in _predict_for(model, algorithm, user_id, list(item_ids))
    }
    return [answers[pair] for pair in wanted]


def raw_predictions(
    model: Model, algorithm: str, profile: Profile, items: Int32s
) -> tuple[Floats, Floats | Int64s]:
    """NaN with no evidence, and the support of each."""
    predictor = ALGORITHM_TABLE[algorithm].predict
    assert predictor is not None
    return predictor(model, profile, items)


def held_to_scale(
    model: Model, profile: Profile, items: list[int], raw: list[float | None]
) -> list[float]:
    """The ratings to show: `raw`, or the baseline where there is none, within the scale."""
    if None in raw:
        fallback = baseline(model.ratings, model.scale, profile, np.array(items, np.int32))
        pairs = zip(raw, shown(fallback.tolist()), strict=True)
        raw = [other if value is None else value for value, other in pairs]
    low, high, values = model.scale.minimum, model.scale.maximum, cast(list[float], raw)
    return [low if value < low else high if value > high else value for value in values]


def shown(raw: list[float]) -> list[float | None]:
    """Rounded, with None for NaN. `round` would take five times as long."""
    return [(value * _SHOWN + 0.5) // 1 / _SHOWN if value == value else None for value in raw]


def deviation(model: Model, a: str, b: str) -> tuple[float | None, int]:
    """dev_ab and c_ab."""
    first, second = model.item_key(a), model.item_key(b)
    if first is None or second is None:
        return None, 0
    if first == second:
        total, count = 0.0, int(model.ratings.by_item.size[first])
    else:
        other = np.array([second], np.int32)
        sums, counts = pairs.differences(model.ratings, model.tables, first, other)
        total, count = float(sums[0]), int(counts[0])
    return (total / (count * THOUSANDTHS) + 0.0 if count else None), count


def _predict_for(
    model: Model, algorithm: str, user_id: str, item_ids: list[str]
) -> list[Prediction]:
    profile = model.profile(user_id)
    keys = [UNKNOWN_ITEM if key is None else key for key in map(model.item_key, item_ids)]
    items = np.array(keys, np.int32)
    if UNKNOWN_ITEM in keys:
        known = items != UNKNOWN_ITEM
        raw, support = np.full(len(items), np.nan), np.zeros(len(items), np.int64)
        raw[known], support[known] = raw_predictions(model, algorithm, profile, items[known])
    else:
        raw, counts = raw_predictions(model, algorithm, profile, items)
        support = counts.astype(np.int64)
    rated = profile.items == keys[0] if len(keys) == 1 else np.isin(profile.items, items)
    own = dict(zip(profile.items[rated].tolist(), profile.values[rated].tolist(), strict=True))
    values = shown(raw.tolist())
    ratings = held_to_scale(model, profile, keys, values)
    return [
        {
            "user_id": user_id,
            "item_id": item_id,
            "algorithm": algorithm,
            "predicted_rating": rating,
            "raw": value,
            "basis": "baseline" if value is None else "model",
            "support": count,
            "own_rating": own[key] / THOUSANDTHS if key in own else None,
        }
        for item_id, key, rating, value, count in zip(
            item_ids, keys, ratings, values, support.tolist(), strict=True
        )
    ]
