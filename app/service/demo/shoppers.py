"""The demo's people and their ratings. Each has favourite shelves, for the service to find."""

from collections.abc import Iterator

import numpy as np

from app.domain import times
from app.domain.arrays import Floats
from app.domain.scale import THOUSANDTHS
from app.service.demo.products import ESTABLISHED
from app.store.records.ratings import Rating

LOWEST, HIGHEST = 1, 5
SHOPPERS = 1_500
DAYS = 178

# The figures below were chosen by eye, for lists that are plainly right and charts like a shop's.
# How much a shopper cares for a favourite shelf, and for the other one of its department.
FAVOURITE, NEXT_DOOR = 1.0, 0.45
# A favourite is e ** PULL times as likely to be chosen as anything else, and gets LIFT more stars.
PULL, LIFT = 4.2, 1.7
INDIFFERENT_RATING = 2.8

FAME = np.array([(2 + product.place) ** -0.8 for product in ESTABLISHED])
_SHELVES = np.array([product.shelf for product in ESTABLISHED])
_DEPARTMENTS = np.array([product.department for product in ESTABLISHED])


def tastes(random: np.random.Generator) -> dict[str, Floats]:
    """For each shopper, from 0 to 1 for each established product."""
    return {f"shopper-{number}": _taste(random) for number in range(1, SHOPPERS + 1)}


def chances(taste: Floats) -> Floats:
    """Of turning to each established product."""
    appeal: Floats = FAME * np.exp(PULL * taste)
    return appeal / float(appeal.sum())


def moments(random: np.random.Generator, count: int, now: int, days: int) -> list[int]:
    """In order, within so many days. The shop grows, so recent days have more."""
    ages = days * times.DAY * (1 - random.random(count) ** 0.7)
    return sorted(now - int(age) for age in ages)


def ratings(random: np.random.Generator, shoppers: dict[str, Floats], now: int) -> Iterator[Rating]:
    merit = random.normal(0, 0.25, len(ESTABLISHED))
    for shopper, taste in shoppers.items():
        count = 4 + random.negative_binomial(4, 0.27)
        chosen = random.choice(len(ESTABLISHED), count, replace=False, p=chances(taste))
        generosity, whims = random.normal(0, 0.3), random.normal(0, 0.55, count)
        opinions = INDIFFERENT_RATING + (LIFT * taste + merit)[chosen] + generosity + whims
        stars = np.clip(np.rint(opinions), LOWEST, HIGHEST)
        rated_at = moments(random, count, now, DAYS)
        for product, rating, time in zip(chosen, stars, rated_at, strict=True):
            yield shopper, ESTABLISHED[product].item_id, int(rating) * THOUSANDTHS, time


def _taste(random: np.random.Generator) -> Floats:
    picks = random.choice(len(ESTABLISHED), (random.integers(1, 4), 1))
    on_shelf = (_SHELVES[picks] == _SHELVES).any(axis=0)
    in_department = (_DEPARTMENTS[picks] == _DEPARTMENTS).any(axis=0)
    return np.where(on_shelf, FAVOURITE, NEXT_DOOR * in_department)
