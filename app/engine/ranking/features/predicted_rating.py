"""How well the user would rate the item, from 0 at the bottom of the scale to 1 at the top."""

from app.domain.arrays import Singles
from app.engine.ranking.candidates import Scored
from app.engine.ranking.request import Request

PREDICTED = "predicted rating"


def names(timed: bool) -> tuple[list[str], list[str]]:
    return [PREDICTED], []


def describe(request: Request, scored: Scored, rows: Singles, context: Singles) -> None:
    rows[0] = request.predict(scored.items, 0.0, 1.0)
