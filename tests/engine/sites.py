"""Sites with a planted answer, and a handle that drives the model as the service does."""

from dataclasses import dataclass

import numpy as np

from app.domain import journal
from app.domain.changes import Changes, LogPosition
from app.domain.events import NO_EVENTS, EventRows
from app.domain.items import ItemRecord
from app.domain.rows import NO_ROWS, RatingRows
from app.domain.scale import Scale
from app.domain.times import DAY, NO_TIME, SECOND
from app.engine import pipeline
from app.engine.data.live_start import LiveStart, Statistics
from app.engine.data.profile import Profile
from app.engine.fitting import refresh
from app.engine.model import Model
from app.engine.predictions import raw_predictions
from app.engine.query import ListQuery
from app.engine.ranking.request import Request
from app.engine.rating.tables import Tables
from app.engine.refresh import Refresh

MARK = LogPosition(0, 0)
SCALE = Scale.between(1, 5)
LOVE, HATE = SCALE.high, SCALE.low
RED, BLUE = (0, 1, 2), (3, 4, 5)
KIND = 40
TYPES = ("view", "cart", "purchase", "return", "ping")


def id_of(key):
    """Ids sort as keys do."""
    return f"{key:07}"


def records(first, rows):
    keys = range(first, int(rows.items.max(initial=-1)) + 1)
    return {key: ItemRecord(key, id_of(key)) for key in keys}


def changes(known_items, scale, rows, events):
    items = records(known_items, rows) | records(known_items, events)
    users = {key: id_of(key) for key in np.unique(events.users).tolist()}
    types = dict(enumerate(TYPES)) if len(events) else {}
    return Changes(MARK, scale, users, items, ratings=rows, event_types=types, events=events)


def events_of(rows, kind):
    return EventRows.of(rows.users, rows.items, TYPES.index(kind), rows.times)


def log(*table):
    """From rows of (user, item, type, seconds), and perhaps an order."""
    return EventRows.from_table(
        [
            (u, i, TYPES.index(kind), at * SECOND, *(order or [0]))
            for u, i, kind, at, *order in table
        ]
    )


@dataclass(frozen=True)
class Site:
    model: Model

    @classmethod
    def loaded(cls, rows, fitted=None, scale=SCALE, events=NO_EVENTS):
        everything = changes(0, scale, rows, events)
        model = Model.load(everything, Tables(0))
        if fitted:
            data = model.ratings, model.events
            start = LiveStart.of(*data, Statistics.of(*data, scale))
            model = model.refitted(Refresh(fitted, start, MARK, 0))
        return cls(model)

    @classmethod
    def of(cls, rows, *, tune=True, scale=SCALE, events=NO_EVENTS):
        return cls.loaded(rows, scale=scale, events=events).refreshed(tune=tune)

    def refreshed(self, *, tune=True):
        return Site(self.model.refitted(refresh(self.model, tune=tune)))

    def after(self, *table):
        rows, model = RatingRows.from_table(table), self.model
        return Site(model.after(changes(len(model.catalogue), model.scale, rows, NO_EVENTS)))

    def with_items(self, entries):
        """From keys to titles, or to the fields of a record."""
        fields = {k: {"title": v} if isinstance(v, str) else v for k, v in entries.items()}
        known = len(self.model.catalogue)
        items = {key: ItemRecord(key, id_of(key)) for key in range(known, max(entries))}
        items |= {key: ItemRecord(key, id_of(key), listed=True, **fields[key]) for key in fields}
        return Site(self.model.after(Changes(MARK, self.model.scale, items=items)))

    def after_events(self, events):
        model = self.model
        return Site(model.after(changes(len(model.catalogue), model.scale, NO_ROWS, events)))

    def forgetting(self, user, item=None):
        own = self.model.events.of_user(user)
        gone = slice(None) if item is None else own.items == item
        users = [user] * len(own.items[gone])
        entries = journal.entries(
            journal.REMOVED, users, own.items[gone], own.types[gone], journal.ALL_TIMES
        )
        return Site(self.model.after(Changes(MARK, self.model.scale, journal=entries)))

    def listed(self, user=None, count=10, **query):
        """The keys in a stored user's list."""
        wanted = ListQuery(user_id=None if user is None else id_of(user), k=count, **query)
        return [int(entry["item_id"]) for entry in pipeline.recommend(self.model, wanted)]

    @property
    def ratings(self):
        return self.model.ratings

    @property
    def fitted(self):
        return self.model.fitted

    @property
    def keys(self):
        return np.arange(self.ratings.n_items, dtype=np.int32)

    def request(self, profile, user=None):
        model = self.model
        return Request(
            self.fitted,
            model.signals,
            model.means,
            profile,
            model.events.of_user(user),
            model.texts,
        )

    def page(self, profile=None, count=10, **query):
        profile = guest({}) if profile is None else profile
        return pipeline.rank(self.model, ListQuery(k=count, **query), profile)

    def rank(self, profile, count=10, allowed=None, **query):
        exclude = [] if allowed is None else list(map(id_of, np.flatnonzero(~allowed)))
        page = self.page(profile, count, exclude=exclude, **query)
        return np.array(page.items, np.int32), np.array(page.scores), np.array(page.origins, str)

    def top(self, profile=None, count=10, **query):
        return self.page(profile, count, **query).items

    def predict(self, profile, *items):
        return raw_predictions(self.model, "auto", profile, np.array(items, np.int32))[0]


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


def news(days=60, readers=150, articles=8):
    """Regulars read three of each day's few articles, which nobody has read before."""
    random, table = np.random.default_rng(0), []
    for day in range(days):
        for reader in np.flatnonzero(random.random(readers) < 0.3):
            moment = day * DAY + random.integers(80_000) * SECOND
            for step, article in enumerate(random.choice(articles, 3, replace=False)):
                table.append((reader, day * articles + article, LOVE, moment + step * SECOND))
    return RatingRows.from_table(table)


def by_day(rows):
    return RatingRows.of(rows.users, rows.items, rows.values, rows.times // DAY * DAY)


def noise(count, users=40, items=30, seed=0):
    random = np.random.default_rng(seed)
    pairs = random.choice(users * items, count, replace=False)
    values = random.integers(1, 6, count) * 1_000
    return RatingRows.of(
        *np.divmod(pairs, items), values, random.integers(1, 10**6, count) * SECOND
    )


def random_titles(count, words=150, seed=0):
    """And a category each. They say nothing about who likes an item."""
    drawn = np.random.default_rng(seed).integers(words, size=(count, 4)).tolist()
    return {
        key: {"title": f"w{a} w{b} w{c}", "categories": (f"kind {d % 40}",)}
        for key, (a, b, c, d) in enumerate(drawn)
    }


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
