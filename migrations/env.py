"""Runs migrations on the connection, and in the transaction, that app.store.opening hands over."""

from alembic import context

from app.store.schema import VERSION

given = context.config.attributes
context.configure(
    connection=given["connection"],
    version_table=VERSION.name,
    version_table_schema=given["schema"],
)
context.run_migrations()
