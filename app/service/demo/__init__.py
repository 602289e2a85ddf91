"""A generated shop in a temporary database, for `slopeone demo`."""

from contextlib import closing
from pathlib import Path

import numpy as np
from pydantic import SecretStr

from app.domain import list_ids, times
from app.domain.counts import LISTS, Counts
from app.domain.experiments import Exposure
from app.domain.items import ItemUpdate
from app.domain.list_ids import FIRST_PLACEMENT, Arm
from app.service.demo import shoppers
from app.service.demo.placements import EXPERIMENT, HOME, PLACEMENTS
from app.service.demo.products import PRODUCTS, Product
from app.service.demo.visits import DAYS_ON_SALE, Served, Traffic
from app.service.startup import connect
from app.settings import Settings
from app.store.exposures import store_exposures
from app.store.names import find
from app.store.recording import record
from app.store.records import experiments, placements
from app.store.records.counts import add_counts
from app.store.records.items import update_items
from app.store.records.ratings import rate
from app.store.scale import set_scale
from app.store.transaction import Transaction, transaction

SEED = 2005


class _DemoSettings(Settings):
    generated = True


def stock_shop(folder: Path, settings: Settings) -> Settings:
    """Fills a database in `folder`, and gives settings that keep everything of the shop there."""
    own = {
        "database_url": SecretStr(f"sqlite:///{folder / 'shop.db'}"),
        "database_schema": None,
        "cache_dir": folder,
        "rating_min": shoppers.LOWEST,
        "rating_max": shoppers.HIGHEST,
    }
    settings = _DemoSettings.model_validate(dict(settings) | own)
    random, now = np.random.default_rng(SEED), times.now()
    tastes = shoppers.tastes(random)
    with closing(connect(settings)) as database, transaction(database) as current:
        set_scale(current, settings.scale(current.scale), force=True)
        update_items(current, [_item(random, product, now) for product in PRODUCTS])
        rate(current, [list(shoppers.ratings(random, tastes, now))])
        _store_traffic(current, Traffic(random, tastes, now))
    return settings


def _item(random: np.random.Generator, product: Product, now: int) -> ItemUpdate:
    days_on_sale = DAYS_ON_SALE.get(product) or int(random.integers(shoppers.DAYS, 700))
    is_sold_out = product.place in range(8, 12) and random.random() < 0.15
    return ItemUpdate(
        product.item_id,
        product.title,
        (product.department, product.shelf),
        published_at=now - days_on_sale * times.DAY,
        attributes={
            "price": product.price,
            "brand": product.brand,
            "stock": 0 if is_sold_out else int(random.integers(3, 120)),
            "refill": product.is_refill,
        },
    )


def _store_traffic(current: Transaction, traffic: Traffic) -> None:
    """Lists, exposures and events, as a service would have stored them at the time."""
    for name, fields in PLACEMENTS.items():
        placements.put_placement(current, name, fields)
    keys = find(current, placements.PLACEMENTS, list(PLACEMENTS))
    _backdate_experiment(current, FIRST_PLACEMENT + keys[HOME], traffic.experiment_start)

    def arm(served: Served) -> Arm:
        surface = FIRST_PLACEMENT + keys[served.placement]
        if served.placement != HOME:
            return Arm(surface)
        return Arm(surface, EXPERIMENT.number, EXPERIMENT.variant_of(served.user_id))

    add_counts(current, Counts((arm(one), one.time // times.DAY, LISTS) for one in traffic.lists))
    exposures: dict[Exposure, int] = {}
    for one in traffic.lists:
        if one.placement == HOME:
            exposures.setdefault(Exposure(one.user_id, arm(one), current.position), one.time)
    store_exposures(current, exposures)
    clicked = {
        event: list_ids.issue(current.list_key, arm(served), served.time // times.DAY)
        for event, served in traffic.events.items()
        if served
    }
    record(current, [list(traffic.events)], list_ids=[clicked])


def _backdate_experiment(current: Transaction, surface: int, start: int) -> None:
    stored = experiments.stored_experiment(current.session, surface)
    assert stored is not None
    current.put(experiments.EXPERIMENTS, [stored._replace(started=start)])
    current.set_experiments({(surface, stored.number): start})
