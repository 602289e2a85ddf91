"""Postgres. Nothing outlives a transaction, so it also works through PgBouncer."""
