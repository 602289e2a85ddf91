"""Sites with a planted answer, and a handle that drives `auto` as the service does."""

from dataclasses import dataclass

import numpy as np

from app.domain.rows import RatingRows
from app.domain.scale import Scale
from app.domain.times import NO_TIME, SECOND
from app.engine.auto import Auto
from app.engine.data.profile import Profile
from app.engine.data.ratings import Ratings
from app.engine.fitted import Fitted
from app.engine.fitting import fit

SCALE = Scale.between(1, 5)
LOVE, HATE = SCALE.high, SCALE.low
RED, BLUE = (0, 1, 2), (3, 4, 5)
KIND = 40


@dataclass(frozen=True)
class Site:
    ratings: Ratings
    auto: Auto

    @classmethod
    def of(cls, rows, *, tune=True, scale=SCALE):
        ratings = Ratings.build(rows)
        return cls(
            ratings, Auto.start(ratings, scale, fit(ratings, scale, Fitted.empty(), tune=tune))
        )

    def after(self, *table):
        edit = self.ratings.apply(RatingRows.from_table(table))
        return Site(edit.after, self.auto.after(edit))

    @property
    def keys(self):
        return np.arange(self.ratings.n_items, dtype=np.int32)

    def rank(self, profile, count=10, allowed=None):
        allowed = np.ones(len(self.keys), bool) if allowed is None else allowed.copy()
        allowed[profile.items] = False
        return self.auto.rank(self.ratings, profile, allowed, self.keys, count)[:3]

    def top(self, profile, count=10):
        return self.rank(profile, count)[0].tolist()

    def predict(self, profile, *items):
        return self.auto.predict(self.ratings, profile, np.array(items, np.int32))[0]


def guest(ratings):
    """From item to value, oldest first, newer than anything stored."""
    items, values = np.array(list(ratings.items()), np.int32).reshape(-1, 2).T.copy()
    return Profile.of(items, values, 10**15 + np.arange(len(items)))


def red_and_blue(*, timed):
    """Thirty users love the red items and hate the blue ones, and thirty the other way round."""
    users, items = np.divmod(np.arange(360), 6)
    values = np.where((users < 30) == (items < 3), LOVE, HATE)
    return RatingRows.of(
        users, items, values, np.arange(360) * SECOND if timed else [NO_TIME] * 360
    )


def tastes(users=500, kinds=5):
    """Each user loves 14 items of one kind, of KIND items, and hates 4 others. No times."""
    random, table = np.random.default_rng(0), []
    for user in range(users):
        own = np.arange(kinds * KIND) // KIND == user % kinds
        for pool, count, value in ((own, 14, LOVE), (~own, 4, HATE)):
            items = random.choice(np.flatnonzero(pool), count, replace=False)
            table += [(user, item, value, NO_TIME) for item in items]
    return RatingRows.from_table(table)


def serials(users=300, items=300, length=15):
    """Each user starts anywhere and loves the items that follow, in order."""
    random = np.random.default_rng(0)
    owners, steps = np.divmod(np.arange(users * length), length)
    keys = (random.integers(items, size=users)[owners] + steps) % items
    times = (random.integers(10**5, size=users)[owners] + steps * 60) * SECOND
    return RatingRows.of(owners, keys, np.full(len(keys), LOVE), times)


def noise(count, users=40, items=30, seed=0):
    random = np.random.default_rng(seed)
    pairs = random.choice(users * items, count, replace=False)
    values = random.integers(1, 6, count) * 1_000
    return RatingRows.of(
        *np.divmod(pairs, items), values, random.integers(1, 10**6, count) * SECOND
    )


def with_all(rows, *, values=None, times=None):
    return RatingRows.of(
        rows.users,
        rows.items,
        rows.values if values is None else np.full(len(rows), values),
        rows.times if times is None else np.full(len(rows), times),
    )


ODD_SITES = {
    "20 ratings": noise(20),
    "500 ratings": noise(500),
    "one item": noise(30, items=1),
    "one user": noise(20, users=1),
    "no times": with_all(noise(500), times=NO_TIME),
    "one time": with_all(noise(500), times=SECOND),
    "all loved": with_all(noise(500), values=LOVE),
    "all hated": with_all(noise(500), values=HATE),
    "many items": noise(3_000, users=60, items=400),
}
