"""SIGKILL at random moments, while eight clients write, change and delete."""

import itertools
import random
import signal
import time
from collections import Counter
from functools import partial

import httpx
import pytest

from app.store.schema import REVISION
from tests.production import variants
from tests.production.authors import (
    BrokenPromise,
    Importer,
    await_writes,
    check_all,
    repeating,
    team,
    writing,
)
from tests.support.client import eventually


class Crashes:
    """An occasion starts something beside the writes, kills all, and says if it cut that short."""

    def __init__(self, site, new_site, variant=None):
        self.site, self._new_site, self._variant = site.seed(), new_site, variant
        self.authors, self.importer = team(), Importer("importer")
        self.interrupted = Counter()
        self._chance = random.Random(5)
        self.server = site.serve(variant=variant)

    def survive(self, occasion):
        with writing(self.server.url, self.authors):
            await_writes(self.authors)
            self.interrupted[occasion.__name__] += bool(occasion())
        self.server.close()
        self.server = self.site.serve(variant=self._variant)
        check_all([*self.authors, self.importer], self.site)
        self.site.verify(self.server)

    def writes(self):
        self._kill(0.4)
        return True

    def upload(self):
        with writing(self.server.url, [self.importer]):
            self._kill(0.8)
        return self.importer.in_doubt

    def command_import(self):
        file = self.site.folder / "import.csv"
        file.write_bytes(self.importer.next_file())
        command = self.site.start("import", file)
        self._kill(0.8, command)
        return command.wait() == -signal.SIGKILL

    def refresh(self):
        def ask(api):
            try:
                return api.post("/admin/refresh").is_success
            except httpx.TransportError:
                return False

        with repeating(self.server.url, [ask]):
            eventually(lambda: self.server.api.stats()["worker"]["refreshing"], 60)
            self._kill(0.2)
        return True

    def backup(self):
        file = self.site.folder / "backup"
        file.unlink(missing_ok=True)
        before = set(self.site.folder.glob(".slopeone-backup-*"))
        command = self.site.start("backup", file)
        eventually(lambda: file.exists() or {*self.site.folder.glob(".slopeone-backup-*")} - before)
        self._kill(0.4, command)
        if file.exists():
            copy = self._new_site()
            copy.run("restore", file)
            self.importer.check(copy.facts())
        return not file.exists()

    def migration(self):
        later = self.site.launch(variant=partial(variants.next_release, 0.15))
        eventually(lambda: "migrating" in later.output, 60)
        self._kill(0.2, later)
        later.close()
        self.server = self.site.serve()
        added = self.site.tables() & variants.ADDED_TABLES
        [(revision,)] = self.site.sql("SELECT version_num FROM slopeone_version")
        assert (revision, added) in [(REVISION, set()), ("9000", variants.ADDED_TABLES)]
        self._kill(0)
        for table in added:
            self.site.sql(f"DROP TABLE {table}")
        self.site.sql(f"UPDATE slopeone_version SET version_num = '{REVISION}'")
        return not added

    def _kill(self, within, *others):
        time.sleep(self._chance.uniform(0, within))
        for child in (*others, self.server):
            child.send(signal.SIGKILL)
        for child in (*others, self.server):
            child.close()


def test_kills_lose_no_acknowledged_write_and_store_no_half_batch(site, new_site, soak):
    crashes = Crashes(site, new_site)
    occasions = [
        crashes.upload,
        crashes.command_import,
        crashes.migration,
        crashes.refresh,
        crashes.backup,
        crashes.writes,
    ]
    kills = 200 if soak else len(occasions)
    for occasion in itertools.islice(itertools.cycle(occasions), kills):
        crashes.survive(occasion)
    acknowledged = sum(author.acknowledged for author in crashes.authors)
    print(f"\n{kills} kills, {acknowledged:,} writes kept; cut short: {dict(crashes.interrupted)}")
    if soak:
        assert min(crashes.interrupted.values()) >= 5


def test_an_answer_sent_before_the_commit_is_caught(sqlite_site, new_site):
    crashes = Crashes(sqlite_site, new_site, variants.answer_before_the_commit)

    def crash_often():
        for _ in range(20):
            crashes.survive(crashes.writes)

    # A lost write looks like half of the next one, if that touches the same ratings.
    with pytest.raises(BrokenPromise, match=r"acknowledged changes are missing|half stored"):
        crash_often()


def test_a_first_migration_that_is_killed_leaves_nothing_in_the_way(site, soak):
    for number in range(1, 12) if soak else (2, 11):
        server = site.launch(variant=partial(variants.die_at_definition, number))
        assert server.wait() == -signal.SIGKILL
        assert site.tables() == set()
    server = site.serve()
    server.api.rate("a: X3")
    site.verify(server)
