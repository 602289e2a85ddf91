"""The public sets, which lie beside the checkout because they may not be redistributed."""

from pathlib import Path

import numpy as np

from app.domain.arrays import Int32s
from app.domain.progress import unwatched
from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.files import ReadOptions, read_ratings

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
SETS = {
    "ml-100k": ("u.data", Scale.between(1, 5)),
    "ml-latest-small": ("ratings.csv", Scale.between(0.5, 5)),
    "movietweetings": ("ratings.dat", Scale.between(0, 10)),
    "ml-1m": ("ratings.csv.gz", Scale.between(1, 5)),
    "filmtrust": ("ratings.txt", Scale.between(0.5, 4)),
    "epinions": ("ratings.csv.gz", Scale.between(1, 5)),
}


def load(name: str) -> tuple[RatingRows, Scale]:
    """Keys follow the ids, so the splits do not depend on the order of the file."""
    file, scale = SETS[name]
    with read_ratings(DATA / name / file, scale, ReadOptions(), unwatched) as staged:
        rows = RatingRows.joined(staged.chunks())
        users, items = _ranks(staged.user_ids)[rows.users], _ranks(staged.item_ids)[rows.items]
    return RatingRows.of(users, items, rows.values, rows.times), scale


def _ranks(ids: list[str]) -> Int32s:
    return np.argsort(np.argsort([int(name) for name in ids])).astype(np.int32)
