"""Define the contacts' tables, keep a database's schema current, and read and change rows.

A change to a table or to ``Contact`` needs a migration, and a new ``SCHEMA_VERSION``.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import msgspec
import sqlalchemy as sa

from sondecast.config import Config
from sondecast.contacts.contact import Contact, FindingRow
from sondecast.sql import DatabaseError, SqlDatabase

SCHEMA_VERSION = "0002"
"""To change the tables, add the next numbered Alembic script to the migrations, and raise this."""
VERSION_TABLE = "sondecast_contacts_version"
METADATA = sa.MetaData()

Condition = sa.ColumnElement[bool]
Row = dict[str, Any]


def _column_for(field: msgspec.structs.FieldInfo) -> sa.Column[Any]:
    types = get_args(field.type) or (field.type,)
    kind = sa.Double if float in types else sa.Integer if int in types else sa.Text
    is_indexed = field.name in ("distance_km", "mechanism", "confidence")
    return sa.Column(field.name, kind, nullable=field.default is None, index=is_indexed)


CONTACTS = sa.Table(
    "sondecast_contacts",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("at_s", sa.BigInteger, nullable=False, index=True),
    *(_column_for(it) for it in msgspec.structs.fields(Contact) if it.name not in ("id", "at_s")),
    sa.Index("ix_sondecast_contacts_call_at_s", "call", "at_s"),
    sqlite_autoincrement=True,
)
FINDINGS = sa.Table(
    "sondecast_findings",
    METADATA,
    sa.Column("contact_id", sa.ForeignKey(CONTACTS.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("data", sa.JSON(none_as_null=True)),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Column("phrases", sa.Text),
    sa.Column("at_s", sa.Double, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False, server_default="1"),
    sa.Column("due_at_s", sa.Double, index=True),
    sa.Index("ix_sondecast_findings_source_state", "source", "state"),
)
LOGS = sa.Table(
    "sondecast_logs",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("path", sa.Text, unique=True),
    sqlite_autoincrement=True,
)
ENTRIES = sa.Table(
    "sondecast_log_entries",
    METADATA,
    sa.Column("log_id", sa.ForeignKey(LOGS.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column(
        "contact_id", sa.ForeignKey(CONTACTS.c.id, ondelete="CASCADE"), primary_key=True, index=True
    ),
    sa.Column("line", sa.Integer, nullable=False),
    sa.Column("logged", sa.Text),
    sa.Column("inherited", sa.Text),
)
LOGBOOK = sa.Table(
    "sondecast_logbook",
    METADATA,
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("is_rehearsal", sa.Boolean, nullable=False),
)

_SQLITE_NAME = "contacts.sqlite"
_WRITERS_LOCK = 0x51534F53


class ContactsDatabase(SqlDatabase):
    """The jobs' PostgreSQL database, or else ``contacts.sqlite`` in the state folder."""

    def __init__(self, config: Config) -> None:
        file = Path(config.state).expanduser() / _SQLITE_NAME
        super().__init__(config.database, file, _WRITERS_LOCK)

    def exists(self) -> bool:
        """Return whether the tables have been made. Write nothing, and refuse another schema."""
        version = self.stored_version()
        if version not in (None, SCHEMA_VERSION):
            raise DatabaseError(
                f"the contacts in {self} were kept by an older Sondecast; "
                "`sondecast contacts logs`, or starting the service again, brings them up to date"
            )
        return version is not None

    def migrate(self) -> None:
        """Make the tables or bring them up to date, in one transaction. Any number may at once."""
        if self.stored_version() == SCHEMA_VERSION:
            return
        from alembic import command
        from alembic.config import Config as AlembicConfig

        with self.creating() as connection:
            self._version(connection)
            alembic = AlembicConfig(attributes={"connection": connection})
            alembic.set_main_option("script_location", "sondecast.contacts:migrations")
            command.upgrade(alembic, SCHEMA_VERSION)

    def upgrade(self) -> bool:
        """Bring its tables up to date, and say whether there are any. None are made."""
        if is_there := self.stored_version() is not None:
            self.migrate()
        return is_there

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Open a transaction in which nobody else writes, and give the logbook a new revision."""
        with self.transaction() as connection:
            self.take_write_lock(connection)
            connection.execute(LOGBOOK.update().values(revision=time.time_ns()))
            yield connection

    def stored_version(self) -> str | None:
        """Return the schema's version, or ``None`` if there are no tables."""
        if self.file and not self.file.exists():
            return None
        with self.transaction() as connection:
            return self._version(connection)

    def _version(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table(VERSION_TABLE):
            return None
        versions = sa.table(VERSION_TABLE, sa.column("version_num"))
        version: str | None = connection.scalar(sa.select(versions))
        if version and version > SCHEMA_VERSION:
            raise DatabaseError(
                f"the contacts in {self} were kept by a newer Sondecast (schema {version}; this "
                f"one knows {SCHEMA_VERSION}); upgrade Sondecast"
            )
        return version


def contacts_where(connection: sa.Connection, *conditions: Condition) -> Iterator[Contact]:
    """Yield the contacts that meet every condition, in order of time."""
    query = CONTACTS.select().where(*conditions).order_by(CONTACTS.c.at_s, CONTACTS.c.id)
    return (Contact(**row._mapping) for row in connection.execute(query))


def findings_of(
    connection: sa.Connection, ids: Collection[int], has_data: bool = True
) -> dict[int, list[FindingRow]]:
    columns = (column for column in FINDINGS.c if has_data or column.name != "data")
    found = defaultdict(list)
    for row in connection.execute(sa.select(*columns).where(FINDINGS.c.contact_id.in_(ids))):
        found[row.contact_id].append(FindingRow(**row._mapping))
    return found


def update_rows(
    connection: sa.Connection, key: sa.Column[int], changes: Mapping[int, Row], *only: Condition
) -> None:
    """Set columns of many rows in one statement. ``changes`` are by the value of ``key``."""
    if changes:
        update = key.table.update().where(key == sa.bindparam("key"), *only)
        connection.execute(update, [row | {"key": number} for number, row in changes.items()])
