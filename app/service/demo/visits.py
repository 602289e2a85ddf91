"""What people do in the demo shop: the pages that they open, and the events that follow."""

from itertools import count
from typing import NamedTuple

import numpy as np

from app.domain import times
from app.domain.arrays import Floats
from app.domain.events import Event
from app.service.demo.placements import BUY_AGAIN, CART, EXPERIMENT, EXPERIMENT_DAYS, HOME, PRODUCT
from app.service.demo.products import ESTABLISHED, GOES_WITH, NEW_ARRIVALS, Product
from app.service.demo.shoppers import FAME, chances, moments

DAYS = 90
# The first shoppers, whom people look up first, are regulars.
REGULARS, VISITS_A_REGULAR, VISITS_A_SHOPPER = 100, 30, 4
# They come once, and never rate.
VISITORS = 9_000

# The chances below were chosen by eye. The first is the lift that the experiment is there to find.
CLICKS_ON_HOME = {"popular": 0.22, "personal": 0.35}
SEARCHES, BROWSES_ON, FOLLOWS_THE_LIST, NOTICES_WHAT_IS_NEW = 0.25, 0.6, 0.3, 0.08
CARTS, ADDS_A_COMPANION, CHECKS_OUT, RETURNS, REORDERS = 0.2, 0.4, 0.6, 0.04, 0.7

# A new arrival every other day. The newer half have not been looked at yet.
DAYS_ON_SALE = {product: 1 + 2 * (5 * at % 16) for at, product in enumerate(NEW_ARRIVALS)}
_NOTICED = {product.shelf: product for product, days in DAYS_ON_SALE.items() if days > 16}
_SHELF_MATES = {
    one: [other for other in ESTABLISHED if other.shelf == one.shelf and other != one]
    for one in (*ESTABLISHED, *NEW_ARRIVALS)
}


class Served(NamedTuple):
    placement: str
    user_id: str
    time: int


class Traffic:
    """Only its times depend on `now`, where they end."""

    def __init__(self, random: np.random.Generator, shoppers: dict[str, Floats], now: int) -> None:
        self.lists: list[Served] = []
        # Each with the list that led to it, if one did.
        self.events: dict[Event, Served | None] = {}
        self.experiment_start = now - EXPERIMENT_DAYS * times.DAY
        self._random, self._now, self._orders = random, now, count(10_001)
        self._user, self._time = "", 0
        for number, (shopper, taste) in enumerate(shoppers.items()):
            visits = random.poisson(VISITS_A_REGULAR if number < REGULARS else VISITS_A_SHOPPER)
            self._visits(shopper, chances(taste), visits, has_account=True)
        for number in range(1, VISITORS + 1):
            self._visits(f"visitor-{number}", FAME / FAME.sum(), 1, has_account=False)

    def _visits(self, user: str, interest: Floats, visits: int, *, has_account: bool) -> None:
        for start in moments(self._random, visits, self._now, DAYS):
            self._user, self._time = user, start
            home = self._serve(HOME)
            if has_account:
                self._serve(BUY_AGAIN)
            variant = EXPERIMENT.names[EXPERIMENT.variant_of(user)] if home else "popular"
            clicked = self._happens(CLICKS_ON_HOME[variant])
            if clicked or self._happens(SEARCHES):
                first = ESTABLISHED[self._random.choice(len(ESTABLISHED), p=interest)]
                cart = self._browse(first, home if clicked else None)
                if cart and self._happens(CHECKS_OUT):
                    self._buy(cart, reorders=has_account)

    def _browse(self, product: Product, through: Served | None) -> list[Product]:
        """Along one shelf. Gives the cart."""
        cart: list[Product] = []
        while True:
            self._do("view", product, through)
            similar = self._serve(PRODUCT)
            if product not in cart and self._happens(CARTS):
                self._fill(cart, product)
            if not self._happens(BROWSES_ON):
                return cart
            product = self._beside(product)
            through = similar if self._happens(FOLLOWS_THE_LIST) else None

    def _beside(self, product: Product) -> Product:
        new = _NOTICED.get(product.shelf)
        is_out = new and self._time > self._now - DAYS_ON_SALE[new] * times.DAY
        if new and is_out and self._happens(NOTICES_WHAT_IS_NEW):
            return new
        mates = _SHELF_MATES[product]
        return mates[int(len(mates) * self._random.random() ** 1.5)]

    def _fill(self, cart: list[Product], product: Product) -> None:
        self._do("add_to_cart", product)
        cart.append(product)
        offered = self._serve(CART)
        for companion in GOES_WITH.get(product, ()):
            if companion not in cart and self._happens(ADDS_A_COMPANION):
                through = offered if self._happens(FOLLOWS_THE_LIST) else None
                self._do("add_to_cart", companion, through)
                cart.append(companion)

    def _buy(self, cart: list[Product], *, reorders: bool) -> None:
        order = self._order(cart)
        bought_at = self._time
        for product in cart:
            self._time = bought_at
            if not product.is_refill and self._happens(RETURNS):
                self._wait(3, 12)
                self._note("return", product, order)
            while product.is_refill and reorders and self._happens(REORDERS):
                self._wait(12, 24)
                self._do("add_to_cart", product, self._serve(BUY_AGAIN))
                self._order([product])

    def _order(self, cart: list[Product]) -> str:
        order = str(next(self._orders))
        self._time += 120 * times.SECOND
        for product in cart:
            self._note("purchase", product, order)
        return order

    def _do(self, kind: str, product: Product, through: Served | None = None) -> None:
        self._time += int(self._random.uniform(10, 90) * times.SECOND)
        self._note(kind, product, None, through)

    def _note(
        self, kind: str, product: Product, order: str | None, through: Served | None = None
    ) -> None:
        if self._time <= self._now:
            self.events[self._user, product.item_id, kind, self._time, order] = through

    def _serve(self, placement: str) -> Served | None:
        """The shop has had its placements since the experiment began."""
        if not self.experiment_start < self._time <= self._now:
            return None
        self.lists.append(Served(placement, self._user, self._time))
        return self.lists[-1]

    def _wait(self, fewest_days: int, most_days: int) -> None:
        self._time += int(self._random.uniform(fewest_days, most_days) * times.DAY)

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance
