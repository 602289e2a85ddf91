"""Every table is declared, and a declaration is all that a kind of record needs."""

from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Column, Integer, Text, inspect, select

from app.store import backup, feed, removal, schema
from app.store.kind import ITEM, USER, Kind, record_table
from app.store.names import ensure
from app.store.opening import MIGRATIONS, open_database
from app.store.records.items import ITEMS
from app.store.records.users import USERS
from app.store.registry import KINDS
from app.store.transaction import transaction
from tests.released.files import FORMATS

LOG_TABLES = {
    table.name for table in (schema.VERSION, schema.MARKS, schema.WATERMARK, *schema.DERIVED)
}


def test_every_table_that_the_migrations_make_is_declared(database):
    with database.read() as session:
        made = set(inspect(session.connection).get_table_names())
    assert made == LOG_TABLES | {kind.table.name for kind in KINDS}


def test_the_migrations_end_at_the_tables_that_the_code_uses(database):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with database.read() as session:
        context = MigrationContext.configure(session.connection)
        assert compare_metadata(context, schema.metadata) == []
        assert session.run(select(schema.WATERMARK.c.format)).scalar() == schema.FORMAT


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_kind_that_the_last_release_lacks_comes_with_a_later_format(kind):
    """That release would leave it out of backups and erasures, so it must refuse it."""
    known = kind.table.name in (FORMATS[-1] / "postgres.sql").read_text(encoding="utf-8")
    assert known or len(FORMATS) < schema.FORMAT


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_declaration_is_complete(kind):
    assert list(kind.table.primary_key) == kind.columns[: kind.key_width]
    assert all(isinstance(column.type, Integer) for column in kind.table.primary_key)
    assert (kind.merge is not None) == (USER in kind.table.c)


@pytest.fixture
def notes(monkeypatch):
    """A new kind, with pages so short that every path meets several."""
    table = record_table(
        "slopeone_notes",
        Column(USER, Integer, primary_key=True),
        Column(ITEM, Integer, primary_key=True),
        Column("text", Text),
    )
    learned = []
    kind = Kind(
        "notes",
        table,
        2,
        lambda _, pages: learned.extend(tuple(row) for page in pages for row in page),
        lambda current, rows: current.put(kind, rows),
    )
    for module in (backup, feed, removal):
        monkeypatch.setattr(module, "KINDS", (*KINDS, kind))
    migrate = backup.migrate

    def migrate_with_notes(database):
        migrate(database)
        with database.write() as session:
            table.create(session.connection, checkfirst=True)

    monkeypatch.setattr(backup, "migrate", migrate_with_notes)
    yield kind, learned
    schema.metadata.remove(table)


def test_a_new_kind_gets_its_feed_merge_erasure_and_backup(database, new_database, notes, tmp_path):
    kind, learned = notes

    def read(source, after=None):
        learned.clear()
        with feed.read_feed(source) as reading:
            reading.everything() if after is None else reading.after(after, 0, [kind])
        return sorted(learned)

    backup.migrate(database)
    with transaction(database) as current:
        users = ensure(current, USERS, ["kept", "guest", "erased"])
        items = ensure(current, ITEMS, "ABCDEF")
        current.put(kind, [(users[u], i, u) for u in ("guest", "erased") for i in items.values()])
    assert len(read(database, after=0)) == 12
    with transaction(database) as current:
        removal.merge_users(current, "guest", "kept")
        removal.erase_user(current, "erased")
        removal.delete_item(current, "F", with_ratings=False)
    expected = [(users["kept"], items[item], "guest") for item in "ABCDE"]
    assert read(database) == read(database, after=1) == expected
    backup.back_up(database, tmp_path / "backup")
    with closing(open_database(new_database())) as target:
        backup.migrate(target)
        backup.restore(target, tmp_path / "backup", overwrite=False)
        assert read(target) == expected
