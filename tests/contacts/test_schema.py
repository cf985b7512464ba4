from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from sondecast.contacts import migrations
from sondecast.contacts.contact import Contact, FindingRow
from sondecast.contacts.database import (
    CONTACTS,
    FINDINGS,
    METADATA,
    SCHEMA_VERSION,
    VERSION_TABLE,
    ContactsDatabase,
)
from sondecast.sql import DatabaseError


def test_the_migrations_make_the_tables_that_the_code_expects(database):
    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, METADATA) == []


def test_the_schema_version_is_the_last_migration():
    assert ScriptDirectory(Path(migrations.__file__).parent).get_heads() == [SCHEMA_VERSION]


def test_the_typed_rows_have_every_column():
    assert set(Contact.__struct_fields__) == set(CONTACTS.c.keys())
    assert set(FindingRow.__struct_fields__) == set(FINDINGS.c.keys())


def test_several_may_migrate_an_empty_database_at_once(config):
    together = Barrier(4)

    def migrate(_):
        with closing(ContactsDatabase(config)) as database:
            together.wait()
            database.migrate()
            return database.exists()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(migrate, range(4)))


def test_asking_whether_it_exists_creates_nothing(config):
    with closing(ContactsDatabase(config)) as database:
        assert not database.exists()
        assert not database.exists()
    assert not Path(config.state).exists()


def test_a_newer_schema_is_refused_by_readers_and_writers(database):
    with database.transaction() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    for use in (database.exists, database.migrate):
        with pytest.raises(DatabaseError, match=r"newer Sondecast \(schema 9999.*upgrade"):
            use()
