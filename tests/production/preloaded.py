"""What every command loads first. The fork server does it once, so a start takes no seconds."""

import gc

import alembic.command  # noqa: F401
import pytest  # noqa: F401
import sqlalchemy.dialects.postgresql
import sqlalchemy.dialects.sqlite  # noqa: F401
import uvloop  # noqa: F401

import app.api.application
import app.api.server
import app.cli
import app.service.verify
import app.store.backup
import app.store.postgres.database  # noqa: F401
import tests.production.children
import tests.production.variants  # noqa: F401
from app.service.compiling import compile_everything

compile_everything()
# A collection in a child would otherwise touch, and so copy, every page.
gc.freeze()
