import sqlite3
import threading
import time
from contextlib import closing

import pytest

from app.domain.errors import InvalidInput
from app.store.opening import open_database
from app.store.sqlite import lock
from app.store.transaction import transaction


def test_a_sqlite_that_is_too_old_is_refused_by_name(sqlite_url, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(InvalidInput, match=r"3\.34\.1.*3\.35 or later"):
        open_database(sqlite_url)


def test_commits_reach_the_drive_on_macos_too(sqlite_url):
    with closing(open_database(sqlite_url)) as database, database.read() as session:
        for pragma, value in {"synchronous": 2, "fullfsync": 1}.items():
            assert session.connection.exec_driver_sql(f"PRAGMA {pragma}").scalar() == value


def test_a_schema_is_refused_since_it_would_not_keep_sites_apart(sqlite_url):
    with pytest.raises(InvalidInput, match="its own file"):
        open_database(sqlite_url, "staging")


def test_a_long_write_that_is_alive_is_waited_for(sqlite_url, monkeypatch):
    monkeypatch.setattr(lock, "FROZEN_SECONDS", 1)
    monkeypatch.setattr(lock, "PULSE_SECONDS", 0.02)
    holding = threading.Event()

    def long_write():
        with transaction(slow):
            holding.set()
            time.sleep(2)

    with closing(open_database(sqlite_url)) as slow, closing(open_database(sqlite_url)) as other:
        writer = threading.Thread(target=long_write)
        writer.start()
        holding.wait()
        with transaction(other) as current:
            assert current.position == 2
        writer.join()
