"""SQLite and SQLAlchemy keep what they have run, so writes must not keep making new statements."""

from sqlalchemy import event as hooks

from app.store.sqlite.database import _rewrite_ids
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


def test_a_further_scrub_compiles_nothing(sqlite_api):
    database, compiled, sizes = sqlite_api.service.database, {}, []
    database.engine.update_execution_options(compiled_cache=compiled)
    for _ in range(3):
        with database.write() as session:
            _rewrite_ids(session)
        sizes.append(sum("kept" in str(statement) for statement in list(compiled.values())))
    assert sizes == [2, 2, 2]
