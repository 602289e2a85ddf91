"""One database and the processes around it, as an operator has them."""

import json
import random
import sqlite3
from contextlib import closing, contextmanager

import psycopg

from app.store.sqlite.lock import WriteLock
from tests.production.children import Child, Server
from tests.support.client import eventually, path
from tests.support.postgres import free_port

KEY = "full-key-7c1f0e9a5b"
ITEMS = [f"item-{number}" for number in range(300)]
_PAIR = "JOIN slopeone_users u ON u.key = user_key JOIN slopeone_items i ON i.key = item_key"
_FACTS = f"""
    SELECT 'rating', u.id, i.id, CAST(thousandths AS text) FROM slopeone_ratings {_PAIR}
        WHERE thousandths IS NOT NULL
    UNION ALL SELECT 'dismissal', u.id, i.id, '' FROM slopeone_dismissals {_PAIR} WHERE active
    UNION ALL SELECT 'event at ' || microseconds, u.id, i.id, t.id || ' ' || COALESCE(o.id, '')
        FROM slopeone_events LEFT JOIN slopeone_orders o USING (user_key, order_key) {_PAIR}
        JOIN slopeone_event_types t ON t.key = type_key
    UNION ALL SELECT 'title', id, '', title FROM slopeone_items WHERE title IS NOT NULL
    UNION ALL SELECT 'placement', id, '', document FROM slopeone_placements WHERE document <> ''
"""


def same_lists(servers, position, users):
    """Every instance's default lists, once all serve one refresh at this position. Gives that."""

    def with_one_refresh():
        wanted = {"min_position": position, "k": 20}
        answers = [
            [
                server.api.ok("GET", path("users", user, "recommendations"), **wanted)
                for user in users
            ]
            for server in servers
        ]
        stamps = {(one["position"], one["refreshed_at"]) for own in answers for one in own}
        return len(stamps) == 1 and answers

    first, *others = answers = eventually(with_one_refresh, 60)
    for own in others:
        assert [one["items"] for one in own] == [one["items"] for one in first]
    assert any(entry["source"] == "personal" for one in first for entry in one["items"])
    return answers[0][0]["refreshed_at"]


class Site:
    def __init__(self, database_url, folder):
        self.database_url, self.folder = database_url, folder
        self.temporary = folder / "tmp"
        self.temporary.mkdir(parents=True)
        self._children = []

    @property
    def is_sqlite(self):
        return self.database_url.startswith("sqlite")

    @property
    def key_file(self):
        return self.folder / "state" / "slopeone" / "api-key"

    def launch(self, port=None, variant=None, **settings):
        """A service that may not be ready yet."""
        key = settings.get("api_key", KEY).split(",")[0]
        server = Server(port or free_port(), key, *self._setting(settings), variant)
        server.settings = settings
        return self._adopt(server)

    def serve(self, port=None, variant=None, **settings):
        return self.launch(port, variant, **settings).ready()

    def start(self, *arguments, variant=None, **settings):
        return self._adopt(Child(arguments, *self._setting(settings), variant))

    def run(self, *arguments, code=0, **settings):
        """The output of a command, which must exit with `code`."""
        child = self.start(*arguments, **settings)
        assert child.wait() == code, child.output
        return child.output

    def verify(self, server):
        assert "equals a rebuild" in self.run("verify", "--url", server.url)

    def seed(self, users=200, each=20):
        """Ratings by `user-N`, enough of them for a refresh to have work."""
        chance, path = random.Random(0), self.folder / "seed.csv"
        rows = [
            f"user-{user},{item},{chance.randint(1, 5)},{1_700_000_000 + chance.randrange(10**7)}\n"
            for user in range(users)
            for item in chance.sample(ITEMS, each)
        ]
        path.write_text("user,item,rating,timestamp\n" + "".join(rows))
        self.run("import", path)
        return self

    def connect(self):
        """Through the bare driver, so that no fault of the store can hide itself."""
        if self.is_sqlite:
            path = self.database_url.removeprefix("sqlite:///")
            return closing(sqlite3.connect(path, isolation_level=None, timeout=60))
        return closing(psycopg.connect(self.database_url, autocommit=True))

    @contextmanager
    def long_write(self):
        """Holds SQLite's lock as a live process does, which others wait for."""
        with closing(WriteLock(self.folder / "slopeone.db.lock")) as lock, lock.held():
            yield

    def sql(self, statement):
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def tables(self):
        if self.is_sqlite:
            return {row[0] for row in self.sql("SELECT name FROM sqlite_master WHERE type='table'")}
        found = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {row[0] for row in found}

    def facts(self):
        """What is stored, as {(kind, user or item, item): value}."""
        return {
            row[:3]: json.loads(row[3])["parameters"]["k"] if row[0] == "placement" else row[3]
            for row in self.sql(_FACTS)
        }

    def close(self):
        for child in self._children:
            child.close()

    def _setting(self, settings):
        given = {
            "database_url": self.database_url,
            "api_key": KEY,
            "cache_dir": self.folder / "cache",
            **settings,
        }
        environment = {f"SLOPEONE_{name.upper()}": str(value) for name, value in given.items()}
        environment["TMPDIR"] = str(self.temporary)
        environment["XDG_STATE_HOME"] = str(self.folder / "state")
        return environment, self.folder / f"{len(self._children)}.log"

    def _adopt(self, child):
        self._children.append(child)
        return child
