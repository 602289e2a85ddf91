"""Predicted ratings, and the deviations behind them."""

from functools import partial
from typing import Annotated, TypedDict

from fastapi import APIRouter, Query
from pydantic import Field, with_config

from app.api.access import Access
from app.api.call import Call
from app.api.fields import CLOSED, Algorithm, Id, Read, TextId, latest
from app.api.light import hot
from app.api.openapi import needs
from app.api.routing import KeyedRoute
from app.domain import limits
from app.engine import predictions
from app.engine.predictions import Prediction
from app.service import reads

router = APIRouter(tags=["predictions"], route_class=KeyedRoute)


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


@router.get("/users/{user_id}/predictions/{item_id}", **needs(Access.READ))
@hot
async def get_prediction(
    call: Call, user_id: TextId, item_id: TextId, query: Annotated[ByAlgorithm, Query()]
) -> Prediction:
    """The rating that a user would give. With no evidence, `basis` is `baseline`."""
    model = await call.site.model(query.min_position)
    return (await reads.predict(call.site, model, query.algorithm, [(user_id, item_id)]))[0]


@router.post("/predictions", **needs(Access.READ, 413))
@hot
async def post_predictions(
    call: Call, query: Annotated[Read, Query()], body: PredictionsRequest
) -> Predictions:
    """Up to 10,000 predictions, in the order of `pairs`."""
    model = await call.site.model(latest(query, body))
    pairs = [(pair["user_id"], pair["item_id"]) for pair in body.pairs]
    return {"items": await reads.predict(call.site, model, body.algorithm, pairs)}


@router.get("/items/{a}/deviations/{b}", **needs(Access.READ))
@hot
async def get_deviation(
    call: Call, a: TextId, b: TextId, query: Annotated[Read, Query()]
) -> Deviation:
    """How many users rated both items, and how much higher they rated `a` on average."""
    model = await call.site.model(query.min_position)
    deviation, count = await reads.from_table(
        call.site, model, partial(predictions.deviation, model, a, b)
    )
    return {"deviation": deviation, "count": count}
