"""The demo's ratings. Each shopper has a few favourite shelves, for the service to discover."""

from collections.abc import Iterator

import numpy as np

from app.domain.arrays import Floats
from app.service.demo.products import PRODUCTS

LOWEST, HIGHEST = 1, 5
SHOPPERS = 1_500
DAYS = 178
SEED = 2005
_DAY = 86_400

# The figures below were chosen by eye, for lists that are plainly right and charts like a shop's.
# How much a shopper cares for a favourite shelf, and for the other one of its department.
FAVOURITE, NEXT_DOOR = 1.0, 0.45
# A favourite is e ** PULL times as likely to be rated as anything else, and gets LIFT more stars.
PULL, LIFT = 4.2, 1.7
INDIFFERENT_RATING = 2.8


def ratings(now: int) -> Iterator[tuple[str, str, int, int]]:
    """User, item, rating and Unix time. Only the times depend on `now`, where they end."""
    random = np.random.default_rng(SEED)
    fame = np.array([(2 + product.place) ** -0.8 for product in PRODUCTS])
    merit = random.normal(0, 0.25, len(PRODUCTS))
    for shopper in range(1, SHOPPERS + 1):
        taste = _taste(random)
        appeal = fame * np.exp(PULL * taste)
        count = 4 + random.negative_binomial(4, 0.27)
        chosen = random.choice(len(PRODUCTS), count, replace=False, p=appeal / appeal.sum())
        generosity, whims = random.normal(0, 0.3), random.normal(0, 0.55, count)
        opinions = INDIFFERENT_RATING + (LIFT * taste + merit)[chosen] + generosity + whims
        stars = np.clip(np.rint(opinions), LOWEST, HIGHEST)
        for product, rating, age in zip(chosen, stars, _ages(random, count), strict=True):
            yield f"shopper-{shopper}", PRODUCTS[product].item_id, int(rating), now - int(age)


def _taste(random: np.random.Generator) -> Floats:
    """From 0 to 1 for each product."""
    picks = random.choice(len(PRODUCTS), random.integers(1, 4))
    shelves = {PRODUCTS[pick].shelf for pick in picks}
    departments = {PRODUCTS[pick].department for pick in picks}
    return np.array(
        [
            FAVOURITE
            if product.shelf in shelves
            else NEXT_DOOR * (product.department in departments)
            for product in PRODUCTS
        ]
    )


def _ages(random: np.random.Generator, count: int) -> Floats:
    """In seconds. The shop grows, so recent days have more ratings."""
    return DAYS * _DAY * (1 - random.random(count) ** 0.7)
