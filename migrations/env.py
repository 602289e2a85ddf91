"""Runs migrations on the connection, and in the transaction, that app.store.migrate hands over."""

from alembic import context

from app.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
