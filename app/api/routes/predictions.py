"""Predicted ratings, and the deviations behind them."""

from functools import partial
from typing import Annotated

from fastapi import Query
from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.api.access import Access
from app.api.call import Call
from app.api.fields import CLOSED, Algorithm, Id, Read, TextId, latest
from app.api.operation import Routes
from app.domain import limits
from app.engine import predictions
from app.engine.predictions import Prediction
from app.service import reads

routes = Routes(tags=["predictions"])


class ByAlgorithm(Read):
    algorithm: Algorithm | None = None


@with_config(CLOSED)
class Pair(TypedDict):
    user_id: Id
    item_id: Id


class PredictionsRequest(ByAlgorithm):
    pairs: list[Pair] = Field(
        max_length=limits.BATCH_ROWS,
        fail_fast=True,
        examples=[[{"user_id": "42", "item_id": "50"}]],
    )


class Predictions(TypedDict):
    items: list[Prediction]


class Deviation(TypedDict):
    deviation: float | None
    count: int


@routes.on("GET", "/users/{user_id}/predictions/{item_id}", Access.READ)
async def get_prediction(
    call: Call, user_id: TextId, item_id: TextId, query: Annotated[ByAlgorithm, Query()]
) -> Prediction:
    """The rating that a user would give. With no evidence, `basis` is `baseline`."""
    model = await call.service.model(query.min_position)
    return (await reads.predict(call.service, model, query.algorithm, [(user_id, item_id)]))[0]


@routes.on("POST", "/predictions", Access.READ)
async def post_predictions(
    call: Call, query: Annotated[Read, Query()], body: PredictionsRequest
) -> Predictions:
    """Up to 10,000 predictions, in the order of `pairs`."""
    model = await call.service.model(latest(query, body))
    pairs = [(pair["user_id"], pair["item_id"]) for pair in body.pairs]
    return {"items": await reads.predict(call.service, model, body.algorithm, pairs)}


@routes.on("GET", "/items/{a}/deviations/{b}", Access.READ)
async def get_deviation(
    call: Call, a: TextId, b: TextId, query: Annotated[Read, Query()]
) -> Deviation:
    """How many users rated both items, and how much higher they rated `a` on average."""
    model = await call.service.model(query.min_position)
    deviation, count = await reads.from_table(
        call.service, model, partial(predictions.deviation, model, a, b)
    )
    return {"deviation": deviation, "count": count}
