"""Seeded ratings shaped like a real site's: `python -m benchmarks.speed.generate COUNT FILE`.

Users' activity and items' popularity follow power laws. Every user has two favourite genres,
which they rate more often and more highly, and every rating has a time.
"""

import sys
from pathlib import Path

import numpy as np

from app import files
from app.domain.rows import RatingRows
from app.domain.times import SECOND

SCALE = (0.5, 5)
GENRES = 24
USERS_AT_ONCE = 2_000
FEWEST = 20
DAY = 86_400
FIRST_DAY, DAYS = 1_400_000_000, 3_650


def shape(count):
    """160,000 users and 60,000 items at 25 million. Catalogues grow more slowly than audiences."""
    share = count / 25_000_000
    return round(160_000 * share), round(60_000 * share**0.5)


def generate(count, seed=0):
    rng = np.random.default_rng(seed)
    users, items = shape(count)
    activity = np.minimum(rng.pareto(2.0, users), 60)
    sizes = FEWEST + rng.multinomial(count - FEWEST * users, activity / activity.sum())
    popularity = rng.permutation((np.arange(items) + items / 150) ** -1.8)
    genre, quality = rng.integers(GENRES, size=items), rng.normal(0, 0.45, items)
    overall = _picker(rng, np.arange(items), popularity)
    within = [_picker(rng, np.flatnonzero(genre == g), popularity) for g in range(GENRES)]

    def ratings_of(user):
        size, tastes = min(sizes[user], items // 2), rng.integers(GENRES, size=2)
        chosen = np.empty(0, np.int64)
        while len(chosen) < size:
            more = np.concatenate([overall(size), *(within[g](size // 2) for g in tastes)])
            drawn = np.append(chosen, rng.permutation(more))
            chosen = drawn[np.sort(np.unique(drawn, return_index=True)[1])][:size]
        level = rng.normal(3.3, 0.4) + quality[chosen] + 0.7 * np.isin(genre[chosen], tastes)
        values = np.clip(np.rint(2 * rng.normal(level, 0.7)), 1, 10) * 500
        # Sittings: mostly a minute or so apart, now and then days.
        gaps = np.where(
            rng.random(size) < 0.9, rng.exponential(60, size), rng.exponential(5 * DAY, size)
        )
        moments = FIRST_DAY + (rng.uniform(0, DAYS * DAY) + gaps.cumsum()) % (DAYS * DAY)
        return RatingRows.of(np.full(size, user), chosen, values, moments.astype(np.int64) * SECOND)

    for first in range(0, users, USERS_AT_ONCE):
        yield RatingRows.joined(map(ratings_of, range(first, min(first + USERS_AT_ONCE, users))))


def write(count, path):
    user_ids, item_ids = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("ui", shape(count), strict=True)
    )
    with path.open("wb") as out:
        files.write_ratings(out, "csv", user_ids, item_ids, generate(count))


def _picker(rng, items, popularity):
    bounds = popularity[items].cumsum()
    return lambda count: items[bounds.searchsorted(rng.random(count) * bounds[-1])]


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
