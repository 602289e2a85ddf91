"""SQLite keeps each statement that it has run, so writes must not keep making new ones."""

from sqlalchemy import event as hooks

from tests.support.client import event


def test_batches_of_every_size_share_a_few_statements(sqlite_api):
    statements = set()

    @hooks.listens_for(sqlite_api.service.database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *rest):
        if statement.startswith("INSERT OR ROLLBACK INTO slopeone_events "):
            statements.add(statement)

    sizes = [*range(100, 128), 2_345]
    for size in sizes:
        sqlite_api.record([event("ann", f"i{n}", timestamp=size) for n in range(size)])
    assert sqlite_api.stats()["events"] == sum(sizes)
    assert 0 < len(statements) <= 12
