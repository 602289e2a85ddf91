"""What every command loads first. The fork server does it once, so a start takes no seconds."""

import alembic.command  # noqa: F401
import psycopg  # noqa: F401
import pytest  # noqa: F401

import app.api.server
import app.cli
import app.service.verify
import app.store.backup  # noqa: F401
from app.engine.warmup import warm_up

warm_up()
