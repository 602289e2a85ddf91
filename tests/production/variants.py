"""Releases that do not exist: later ones, and faulty ones. Each is applied inside a child."""

import asyncio
import itertools
import os
import shutil
import signal
import tempfile
from pathlib import Path

from sqlalchemy import Engine, event

from app.service.writer import Writer
from app.store import opening
from app.store.ratings import Outcome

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

    async def hasty(self, ratings):
        pending.append(asyncio.ensure_future(rate(self, ratings)))
        await asyncio.sleep(0)
        return Outcome(len(ratings), 0), 0

    Writer.rate = hasty
