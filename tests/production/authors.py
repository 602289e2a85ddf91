"""Clients that write at random, and know what the database must hold afterwards.

Each owns its users, titles and placement, and has one request open at a time. So whatever happens,
its part of the database has two right states: without and with the request that got no answer.
"""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

import httpx

from app.domain.times import since_epoch
from tests.production.sites import ITEMS, KEY
from tests.support.client import Client, event

USERS_EACH = 6
# Only guests rate these, so in a merge the guest's rating is always the later one.
GUEST_ITEMS, USER_ITEMS = ITEMS[:20], ITEMS[20:]


class BrokenPromise(AssertionError):
    pass


class Author:
    def __init__(self, name, seed=0):
        self.name, self.acknowledged, self.position = name, 0, 0
        self._chance = random.Random(f"{name} {seed}")
        self._facts = {}
        # The changes of the request with no answer, where None removes a fact.
        self.in_doubt = None

    def write(self, api):
        """False if the service is gone or asks to try later."""
        method, url, body, self.in_doubt = self._next_write()
        try:
            answer = api.request(method, url, **body)
        except httpx.TransportError:
            return False
        if answer.status_code == 503:
            return False
        assert answer.status_code == 200, answer.text
        self._facts, self.in_doubt = _changed(self._facts, self.in_doubt), None
        self.acknowledged += 1
        self.position = answer.json()["position"]
        return True

    def check(self, facts):
        stored = {k: v for k, v in facts.items() if k[1].startswith(f"{self.name}-")}
        if stored != self._facts and stored != _changed(self._facts, self.in_doubt or {}):
            wrong = {key for key, _ in stored.items() ^ self._facts.items()}
            if lost := sorted(wrong - set(self.in_doubt or ())):
                raise BrokenPromise(f"{len(lost)} acknowledged changes are missing: {lost[:3]}")
            raise BrokenPromise(f"a request of {self.name} is half stored")
        self._facts, self.in_doubt = stored, None

    def _next_write(self):
        weights = {
            self._rate_one: 40,
            self._rate_many: 20,
            self._delete: 15,
            self._record: 30,
            self._forget: 6,
            self._dismiss: 8,
            self._retitle: 5,
            self._place: 4,
            self._rate_as_guest: 6,
            self._merge: 3,
            self._erase: 3,
        }
        user = f"{self.name}-{self._chance.randrange(USERS_EACH)}"
        return self._chance.choices(list(weights), list(weights.values()))[0](user)

    def _rate(self, pairs):
        rows = [
            {"user_id": user, "item_id": item, "rating": self._chance.randint(1, 10) / 2}
            for user, item in pairs
        ]
        changes = {
            ("rating", row["user_id"], row["item_id"]): str(int(row["rating"] * 1_000))
            for row in rows
        }
        return "POST", "/ratings", {"json": rows if len(rows) > 1 else rows[0]}, changes

    def _rate_one(self, user):
        return self._rate([(user, self._chance.choice(USER_ITEMS))])

    def _rate_many(self, user):
        items = self._chance.sample(USER_ITEMS, self._chance.randint(2, 40))
        return self._rate([(u, item) for u in (user, f"{self.name}-0") for item in items])

    def _rate_as_guest(self, _):
        return self._rate([(f"{self.name}-guest", i) for i in self._chance.sample(GUEST_ITEMS, 3)])

    def _record(self, user):
        """Views or an order, by a user or their guest, all at a time after any forgetting."""
        user = self._chance.choice([user, user, f"{self.name}-guest"])
        moment = datetime.now(UTC)
        kind, order = self._chance.choice([("view", None), ("purchase", str(moment))])
        items = self._chance.sample(
            GUEST_ITEMS if "guest" in user else USER_ITEMS[:30], self._chance.choice([1, 12])
        )
        rows = [event(user, i, kind, timestamp=moment.isoformat(), order_id=order) for i in items]
        changes = {
            (f"event at {since_epoch(moment)}", user, i): f"{kind} {order or ''}" for i in items
        }
        return "POST", "/events", {"json": rows}, changes

    def _forget(self, user):
        """One item: a whole history would also keep the guest's older events out of a merge."""
        item = self._chance.choice(USER_ITEMS[:30])
        gone = {k: None for k in self._facts if k[0].startswith("event") and k[1:] == (user, item)}
        return "DELETE", f"/users/{user}/events", {"params": {"item_id": item}}, gone

    def _delete(self, user):
        rated = [item for item in USER_ITEMS if ("rating", user, item) in self._facts]
        item = self._chance.choice(rated or USER_ITEMS)
        return "DELETE", f"/users/{user}/ratings/{item}", {}, {("rating", user, item): None}

    def _dismiss(self, user):
        item = self._chance.choice(USER_ITEMS[:10])
        method, value = (
            ("DELETE", None) if ("dismissal", user, item) in self._facts else ("PUT", "")
        )
        return method, f"/users/{user}/dismissed/{item}", {}, {("dismissal", user, item): value}

    def _retitle(self, _):
        title, items = str(self._chance.random()), [f"{self.name}-item-{n}" for n in range(3)]
        rows = [{"item_id": item, "title": title} for item in items]
        return "POST", "/items", {"json": rows}, {("title", item, ""): title for item in items}

    def _place(self, _):
        """With an experiment, or none at all."""
        name, k = f"{self.name}-page", self._chance.randint(0, 20)
        if not k:
            return "DELETE", f"/placements/{name}", {}, {("placement", name, ""): None}
        variants = {
            "a": {"share": 0.5, "parameters": {}},
            "b": {"share": 0.5, "parameters": {"new": 1}},
        }
        body = {"parameters": {"k": k}, "variants": variants, "control": "a"}
        return "PUT", f"/placements/{name}", {"json": body}, {("placement", name, ""): k}

    def _merge(self, user):
        guest = f"{self.name}-guest"
        own = {key: value for key, value in self._facts.items() if key[1] == guest}
        moved = {(kind, user, item): value for (kind, _, item), value in own.items()}
        return "POST", f"/users/{user}/merge", {"json": {"from": guest}}, dict.fromkeys(own) | moved

    def _erase(self, user):
        return "DELETE", f"/users/{user}", {}, {k: None for k in self._facts if k[1] == user}


class Importer(Author):
    """Each write is a file that changes all of its 3,000 ratings, or adds 1,000 events."""

    def next_log(self):
        now = time.time_ns() // 10**6
        pairs = [(f"{self.name}-{user}", item) for user in range(100) for item in ITEMS[:10]]
        self.in_doubt = {(f"event at {now}000", *pair): f"purchase {now}" for pair in pairs}
        rows = "".join(f"{user},{item},purchase,{now},{now}\n" for user, item in pairs)
        return f"user,item,type,timestamp,order\n{rows}".encode()

    def next_file(self):
        now, shift = time.time(), self._chance.randrange(4_000)
        changes = {
            ("rating", f"{self.name}-{user}", item): str(1_000 + (shift + 97 * user * n) % 4_000)
            for user in range(100)
            for n, item in enumerate(ITEMS[user : user + 30])
        }
        rows = [f"{u},{i},{int(value) / 1_000},{now:.3f}\n" for (_, u, i), value in changes.items()]
        self.in_doubt = changes
        return ("user,item,rating,timestamp\n" + "".join(rows)).encode()

    def _next_write(self):
        if self.acknowledged % 2 == 0:
            content = self.next_log()
            return "POST", "/imports?events=true", {"content": content}, self.in_doubt
        content = self.next_file()
        return "POST", "/imports", {"content": content}, self.in_doubt


def _changed(facts, changes):
    return {key: value for key, value in (facts | changes).items() if value is not None}


def team(size=8):
    return [Author(f"author{number}") for number in range(size)]


def check_all(authors, site):
    facts = site.facts()
    for author in authors:
        author.check(facts)


@contextmanager
def repeating(url, steps, pause=0.0):
    """Each step runs on a connection of its own until it gives False, or the block ends."""
    done = threading.Event()

    def repeat(step):
        with Client(url, KEY) as api:
            while step(api) is not False and not done.wait(pause):
                pass

    with ThreadPoolExecutor(max(1, len(steps))) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield loops
        finally:
            done.set()
    for loop in loops:
        loop.result()


def without_fail(author):
    def write(api):
        assert author.write(api), "a write was refused or got no answer"

    return write


def writing(url, authors, pause=0.0):
    return repeating(url, [author.write for author in authors], pause)


def await_writes(authors, more=1, loops=()):
    """Until each has had `more` further writes acknowledged."""
    goals = [author.acknowledged + more for author in authors]
    deadline = time.monotonic() + 60
    while any(author.acknowledged < goal for author, goal in zip(authors, goals, strict=True)):
        for loop in loops:
            if loop.done():
                loop.result()
        assert time.monotonic() < deadline, "the writes have stopped"
        time.sleep(0.005)
