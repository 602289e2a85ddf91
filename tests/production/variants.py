"""Releases that do not exist: later ones, and faulty ones. Each is applied inside a child."""

import asyncio
import inspect
import itertools
import logging
import os
import shutil
import signal
import tempfile
import time
import warnings
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import psycopg
from sqlalchemy import Engine, event

import app
from app.api import protocol
from app.engine.data.live_signals import LiveSignals
from app.engine.fitted import Fitted
from app.engine.model import Model
from app.engine.rating import dense
from app.service import lease, upkeep, uploads
from app.service.snapshot import Snapshots
from app.service.writer import Writer
from app.store import leases, opening
from app.store.records.ratings import Outcome

_ADDING_MIGRATION = """
import time

from alembic import op

revision, down_revision = "9000", "{previous}"


def upgrade():
    print("migrating", flush=True)
    op.execute("CREATE TABLE slopeone_added AS SELECT * FROM slopeone_ratings")
    time.sleep({seconds})
    op.execute("CREATE TABLE slopeone_added_too (key integer)")
    op.execute("CREATE INDEX slopeone_added_index ON slopeone_added (position)")
"""
ADDED_TABLES = {"slopeone_added", "slopeone_added_too"}


def next_release(seconds=0.0):
    """Its migration only adds, and takes this long."""
    folder = shutil.copytree(opening.MIGRATIONS, Path(tempfile.mkdtemp(), "migrations"))
    source = _ADDING_MIGRATION.format(previous=opening.REVISION, seconds=seconds)
    (folder / "versions" / "9000_add.py").write_text(source)
    opening.MIGRATIONS, opening.REVISION = folder, "9000"


def die_at_definition(number):
    """SIGKILL right after that many CREATE statements."""
    count = itertools.count(1)

    @event.listens_for(Engine, "after_cursor_execute")
    def _(connection, cursor, statement, *rest):
        if statement.lstrip().startswith("CREATE") and next(count) == number:
            os.kill(os.getpid(), signal.SIGKILL)


def answer_before_the_commit():
    rate, pending = Writer.rate, []

    async def hasty(self, ratings, *more):
        pending.append(asyncio.ensure_future(rate(self, ratings, *more)))
        await asyncio.sleep(0)
        return Outcome(len(ratings), 0), 0

    Writer.rate = hasty


def freeze_after(marker):
    """SIGSTOP after the first statement that holds `marker`."""
    count = itertools.count()

    @event.listens_for(Engine, "after_cursor_execute")
    def _(connection, cursor, statement, *rest):
        if marker in statement and not next(count):
            signal.raise_signal(signal.SIGSTOP)


def freeze_inside_a_copy():
    """Postgres is then waiting in the middle of a statement, where none of its timeouts apply."""
    write, count = psycopg.Copy.write, itertools.count()

    def freezing(self, data):
        if not next(count):
            signal.raise_signal(signal.SIGSTOP)
        write(self, data)

    psycopg.Copy.write = freezing


def another_release():
    app.__version__ = "0.0.1"


def fail_while(flag, owner, name):
    """`owner.name` raises while the file `flag` exists, with a message that must stay private."""
    sound = getattr(owner, name)

    def failing(*arguments, **named):
        if flag.exists():
            raise RuntimeError("private-user-id")
        return sound(*arguments, **named)

    setattr(owner, name, failing)


def fail_to_apply_while(flag):
    for name in ("after", "load"):
        fail_while(flag, Model, name)


def fail_to_refresh_while(flag):
    fail_while(flag, upkeep, "refresh")


def save_without_rest():
    save = Snapshots.save

    def again_and_again(self, model):
        while True:
            save(self, model)

    Snapshots.save = again_and_again


def noisy_libraries():
    start = Writer.start

    def noisy(self):
        warnings.warn("private-user-id", stacklevel=1)
        error = RuntimeError("private-user-id")
        logging.getLogger("sqlalchemy.pool").error("Exception during reset", exc_info=error)
        start(self)

    Writer.start = noisy


def miss_table_updates():
    dense.update = lambda *_: None


def miss_the_journal():
    sound = LiveSignals.after

    def deaf(self, step, *rest):
        return sound(self, step._replace(journal=step.journal[:0]), *rest)

    LiveSignals.after = deaf


def serve_other_tables_than_it_publishes():
    sound = Model.refitted

    def without_neighbours(self, refresh, *rest):
        fitted = replace(refresh.fitted, tables=Fitted.empty().tables)
        return sound(self, replace(refresh, fitted=fitted), *rest)

    Model.refitted = without_neighbours


def far_away():
    """The service is 50 ms from the command, so a busy one has moved on when it is asked."""
    send = HTTPConnection.send

    def late(self, data):
        time.sleep(0.05)
        send(self, data)

    HTTPConnection.send = late


def impatient():
    """A request has one second to arrive."""
    protocol.REQUEST_SECONDS = 1


def pause_imports_while(flag):
    """An upload's import stands at 40% while the file `flag` exists."""
    sound = uploads.import_files

    def pausing(*arguments, **named):
        [progress] = filter(inspect.isfunction, (*arguments, *named.values()))
        progress(0.4)
        while flag.exists():
            time.sleep(0.02)
        return sound(*arguments, **named)

    uploads.import_files = pausing


def freezing_fitter(flag):
    """While the file `flag` exists: SIGSTOP with the fit done, and not yet served."""
    short_lease()
    sound = upkeep.refresh

    def freezing(*arguments):
        made = sound(*arguments)
        if flag.exists():
            signal.raise_signal(signal.SIGSTOP)
        return made

    upkeep.refresh = freezing


def failing_fitter(flag):
    short_lease()
    fail_to_refresh_while(flag)


def short_lease():
    leases.LEASE_SECONDS, lease.RENEW_WITH_SECONDS_LEFT, lease.LOOK_SECONDS = 3, 3, 0.2
