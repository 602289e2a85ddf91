"""A generated shop in a temporary database, for `slopeone demo`."""

import csv
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from pydantic import SecretStr

from app import files
from app.domain import times
from app.domain.progress import unwatched
from app.service.demo.products import PRODUCTS
from app.service.demo.shoppers import HIGHEST, LOWEST, ratings
from app.service.startup import connect
from app.service.transfers import ScaleRequest, import_files
from app.settings import Settings


def stock_shop(folder: Path, settings: Settings) -> Settings:
    """Fills a database in `folder`, and gives settings that keep everything of the shop there."""
    settings = settings.model_copy(
        update={
            "database_url": SecretStr(f"sqlite:///{folder / 'shop.db'}"),
            "cache_dir": folder,
            "rating_min": LOWEST,
            "rating_max": HIGHEST,
        }
    )
    catalogue = _write(
        folder / "products.csv",
        ("item_id", "title", "categories"),
        ((one.item_id, one.title, f"{one.department}|{one.shelf}") for one in PRODUCTS),
    )
    history = _write(
        folder / "ratings.csv",
        ("user_id", "item_id", "rating", "timestamp"),
        ratings(times.now() // times.SECOND),
    )
    with closing(connect(settings)) as database:
        options = files.ReadOptions()
        import_files(database, settings, history, catalogue, ScaleRequest(), options, unwatched)
    return settings


def _write(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows([header, *rows])
    return path
