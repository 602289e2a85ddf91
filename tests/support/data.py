"""Public rating data, which lies beside the checkout because it may not be redistributed."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared" / "data"
# File and scale.
SETS = {
    "ml-latest-small": ("ratings.csv", (0.5, 5)),
    "ml-100k": ("u.data", (1, 5)),
    "ml-1m": ("ratings.csv.gz", (1, 5)),
    "movietweetings": ("ratings.dat", (0, 10)),
    "filmtrust": ("ratings.txt", (0.5, 4)),
    "epinions": ("ratings.csv.gz", (1, 5)),
    "jester": ("ratings.csv.gz", (-10, 10)),
}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no public data in ../shared/data")


def ratings_file(name):
    return DATA / name / SETS[name][0]
