"""The lists on the demo shop's pages, as `PUT /placements/{name}` would store them."""

from typing import Any

from app.domain.experiments import Experiment

HOME, PRODUCT, CART, BUY_AGAIN = "home", "product", "cart", "buy-again"
EXPERIMENT_DAYS = 14

_ON_SALE = {"filter": "stock > 0", "fields": ["price", "brand"]}
PLACEMENTS: dict[str, dict[str, Any]] = {
    HOME: {
        "parameters": {**_ON_SALE, "k": 8, "seen_type": ["purchase"], "new": 1},
        "variants": {
            "popular": {"share": 1, "parameters": {"algorithm": "popular"}},
            "personal": {"share": 1, "parameters": {"algorithm": "auto"}},
        },
        "control": "popular",
    },
    PRODUCT: {"parameters": {**_ON_SALE, "k": 6}},
    CART: {"parameters": {**_ON_SALE, "k": 4, "filter": "stock > 0 AND price < 80"}},
    BUY_AGAIN: {
        "parameters": {
            **_ON_SALE,
            "k": 4,
            "filter": "stock > 0 AND refill = true",
            "seen": "only",
            "seen_type": ["purchase"],
        }
    },
    "new-in": {"parameters": {**_ON_SALE, "k": 8, "algorithm": "latest"}},
    "gifts": {
        "parameters": {
            **_ON_SALE,
            "k": 8,
            "filter": "stock > 0 AND price <= 30 AND refill = false",
            "max_per": ["category:3"],
            "boost": [{"filter": 'category = "Games"', "factor": 2}],
            "pin": ["travel-mug"],
        }
    },
}
EXPERIMENT = Experiment(HOME, 1, PLACEMENTS[HOME])
