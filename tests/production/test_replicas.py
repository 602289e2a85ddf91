"""Three instances on one Postgres, behind nginx."""

import itertools
import random
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import psutil
import pytest

from app.engine.rating import FORMULAS
from app.store.postgres.session import COPY_FROM_ROWS
from tests.production import variants
from tests.production.authors import (
    Importer,
    await_writes,
    check_all,
    repeating,
    team,
    without_fail,
)
from tests.production.proxies import nginx, pgbouncer
from tests.production.sites import ITEMS, KEY, Site, same_lists
from tests.support.client import Client, event, eventually, path

SHARED_USERS = [f"user-{number}" for number in range(4)]


class Fleet:
    def __init__(self, site):
        self.site = site
        # Tables of all, some and none of the items: the budget may change no answer.
        # Nor may that for events.
        budgets = (512, 256), (0.05, 0.002), (0, 0)
        starting = [site.launch(table_memory_mb=t, event_memory_mb=e) for t, e in budgets]
        self.servers = [server.ready() for server in starting]
        site.seed()

    def assert_agreement(self):
        position = self.site.sql("SELECT position FROM slopeone_watermark")[0][0]
        for name, user in itertools.product(FORMULAS, SHARED_USERS):
            wanted = {"algorithm": name, "min_position": position}
            answers = []
            for api in (server.api for server in self.servers):
                page = api.ok("GET", path("users", user, "recommendations"), k=50, **wanted)
                assert (page["position"], len(page["items"])) == (position, 50)
                one = api.ok("GET", path("users", user, "predictions", ITEMS[0]), **wanted)
                answers.append((page["items"], one))
            assert answers[0] == answers[1] == answers[2], name
        same_lists(self.servers, position, [*SHARED_USERS, *(f"user-{n}" for n in range(4, 20))])
        for server in self.servers:
            self.site.verify(server)


@pytest.fixture(scope="module", params=["direct", "pgbouncer"])
def fleet(request, cluster, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("fleet"), cluster.new_database()
    with ExitStack() as stack:
        if request.param == "pgbouncer":
            port = stack.enter_context(pgbouncer(folder, cluster))
            url = url.replace(f":{cluster.port}/", f":{port}/")
        fleet = Fleet(stack.enter_context(closing(Site(url, folder))))
        fleet.url = stack.enter_context(nginx(folder, [server.port for server in fleet.servers]))
        fleet.api = stack.enter_context(Client(fleet.url, KEY))
        yield fleet


class Rival:
    """Contests the same ratings as all others, and reads its own writes from every instance."""

    def __init__(self, number, fleet):
        self._own, self._fleet, self.acknowledged = f"own-{number}", fleet, 0
        self._chance = random.Random(number)

    def write(self, api):
        user, item = self._chance.choice(SHARED_USERS), self._chance.choice(ITEMS[:5])
        if self._chance.random() < 0.2:
            api.ok("DELETE", path("users", user, "ratings", item))
        elif self._chance.random() < 0.1:
            api.ok("DELETE", path("users", user, "events"), item_id=item)
        kind, moment = (
            self._chance.choice(["view", "purchase"]),
            time.time() - self._chance.random(),
        )
        api.record([event(user, self._chance.choice(ITEMS[:20]), kind, timestamp=moment)])
        value = (1_000 + self.acknowledged % 4_000) / 1_000
        rows = [{"user_id": user, "item_id": i, "rating": value} for i in (item, self._own)]
        position = api.rate(rows)["position"]
        reader = self._chance.choice([api, *(server.api for server in self._fleet.servers)])
        assert reader.ratings_of(user, min_position=position)[self._own] == value
        self.acknowledged += 1


def test_min_position_holds_and_all_instances_give_the_same_answers(fleet, soak):
    rivals = [Rival(number, fleet) for number in range(8)]
    commits = [server.metric("slopeone_commits_total") for server in fleet.servers]
    for _ in range(10 if soak else 1):
        with repeating(fleet.url, [rival.write for rival in rivals]) as loops:
            await_writes(rivals, 50 if soak else 10, loops)
        fleet.assert_agreement()
    for server, before in zip(fleet.servers, commits, strict=True):
        assert server.metric("slopeone_commits_total") > before


def test_a_rolling_restart_fails_no_request(fleet, soak):
    authors = team(4)
    steps = [*map(without_fail, authors), *[lambda api: api.ok("GET", "/popular")] * 2]
    with repeating(fleet.url, steps, 0.01) as loops:
        for number in [0, 1, 2] * (5 if soak else 1):
            await_writes(authors, 3, loops)
            old = fleet.servers[number]
            old.stop()
            fleet.servers[number] = fleet.site.serve(old.port, **old.settings)
        await_writes(authors, 3, loops)
    check_all(authors, fleet.site)
    print(f"\n{sum(author.acknowledged for author in authors):,} writes, none failed")


def test_nginx_passes_odd_ids_large_batches_and_uploads(fleet):
    rows = [{"user_id": "org/7", "item_id": f"a/{n}%", "rating": 3} for n in range(2_000)]
    position = fleet.api.rate(rows)["position"]
    assert len(fleet.api.ratings_of("org/7", min_position=position)) == 2_000
    position = fleet.api.ok("DELETE", path("users", "org/7"))["position"]
    assert fleet.api.ratings_of("org/7", min_position=position) == {}
    importer = Importer("importer")
    assert importer.write(fleet.api)
    check_all([importer], fleet.site)


@pytest.mark.parametrize(
    "freeze",
    [partial(variants.freeze_after, "INTO public.slopeone_users"), variants.freeze_inside_a_copy],
    ids=["between statements", "inside a statement"],
)
def test_a_frozen_instance_stalls_the_others_for_at_most_five_seconds(fleet, freeze, slack):
    user, frozen = uuid.uuid4().hex, fleet.site.serve(variant=freeze)
    file = "user,item,rating\n" + "".join(f"{user},X{n},3\n" for n in range(COPY_FROM_ROWS))
    with ThreadPoolExecutor() as pool, closing(frozen):
        upload = pool.submit(frozen.api.post, "/imports", content=file)
        try:
            eventually(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED)
            started = time.monotonic()
            fleet.servers[0].api.rate("other: X3")
            stalled = time.monotonic() - started
        finally:
            frozen.send(signal.SIGCONT)
        print(f"\nstalled for {stalled:.1f} s")
        assert stalled <= 5 + slack
        assert upload.result().status_code == 503
        assert not any(user in key for key in fleet.site.facts())
        eventually(lambda: frozen.api.post("/imports", content=file).is_success)
        fleet.site.verify(frozen)


def test_instances_that_start_together_migrate_once(site):
    starting = [site.launch(variant=partial(variants.next_release, 0.3)) for _ in range(3)]
    servers = [server.ready() for server in starting]
    assert sum(server.output.count("migrating") for server in servers) == 1
    position = servers[0].api.rate("a: X3")["position"]
    assert [s.api.ratings_of("a", min_position=position) for s in servers] == [{"X": 3}] * 3


@pytest.mark.usefixtures("only_in_soak")
def test_nginx_answers_every_list_while_an_instance_is_frozen(fleet):
    frozen = fleet.servers[1]
    frozen.send(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(fleet.api.get, ["/popular"] * 30))
    finally:
        frozen.send(signal.SIGCONT)
    assert {answer.status_code for answer in answers} == {200}
