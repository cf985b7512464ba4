"""Connect to the configured PostgreSQL server, or else to a SQLite file."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError

from sondecast.config import FILE_NAME
from sondecast.errors import InputError, SondecastError
from sondecast.storage.files import locked

Item = TypeVar("Item")


class DatabaseError(SondecastError):
    """The database cannot be reached or used."""


class SqlDatabase:
    """A PostgreSQL or SQLite database. Nothing is opened or created until it is first used.

    ``lock_number`` names PostgreSQL's advisory lock for ``take_write_lock``.
    """

    def __init__(self, address: str | None, sqlite_file: Path, lock_number: int) -> None:
        self.file = None if address else sqlite_file
        """The SQLite file, or ``None`` for PostgreSQL."""
        self._lock_number = lock_number
        if self.file:
            self.url = sa.URL.create("sqlite", database=str(self.file.absolute()))
            self.engine = sa.create_engine(self.url, connect_args={"timeout": 30})
            sa.event.listen(self.engine, "connect", self._prepare_sqlite)
            sa.event.listen(self.engine, "checkout", self._drop_if_replaced)
        else:
            self.url = _postgresql_url(address or "")
            # Without the last two, a server that vanishes holds a query for a quarter of an hour.
            limits = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
            self.engine = sa.create_engine(self.url, pool_pre_ping=True, connect_args=limits)

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))

    @contextmanager
    def creating(self) -> Iterator[sa.Connection]:
        """Yield a transaction in which to make or change tables, while no other process does."""
        if self.file:
            # SQLite fails, and does not wait, when two processes set the journal at once.
            with locked(self.file.parent):
                if not (self.file.exists() and self.file.stat().st_size):
                    # Those of a deleted database, which another process may still have open.
                    for ending in ("-wal", "-shm"):
                        Path(f"{self.file}{ending}").unlink(missing_ok=True)
                with self.transaction() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            self.take_write_lock(connection)
            yield connection

    def has_table(self, table: sa.TableClause) -> bool:
        """Return whether a table exists. A missing SQLite file is not created."""
        if self.file and not self.file.exists():
            return False
        with self.transaction() as connection:
            return sa.inspect(connection).has_table(table.name, table.schema)

    def take_write_lock(self, connection: sa.Connection) -> None:
        """Take a lock until this transaction ends. Others who ask for it wait."""
        if self.file:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(self._lock_number)))

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Yield a connection that commits at the end. Its failures are ``DatabaseError``."""
        with self.explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into a ``DatabaseError`` that names the database."""
        try:
            yield
        except DBAPIError as error:
            reason = str(error.orig).strip().splitlines()[0].rpartition("failed: ")[2]
            raise DatabaseError(f"cannot use the database {self}: {reason}") from error
        except sa.exc.TimeoutError as error:
            raise DatabaseError(f"the database {self} is too busy to answer") from error

    def close(self) -> None:
        self.engine.dispose()

    def file_identity(self) -> int | None:
        """Return the SQLite file's inode number, or ``None`` if there is no file.

        It changes when the file is deleted or replaced, for as long as the old one is open.
        """
        try:
            return self.file.stat().st_ino if self.file else None
        except FileNotFoundError:
            return None

    def check_pages(self) -> None:
        """Read a whole SQLite file, and raise if it is damaged. PostgreSQL checks itself."""
        if self.file:
            # A connection that is kept would answer from its cache.
            with closing(SqlDatabase(None, self.file, 0)) as fresh, fresh.transaction() as it:
                found = it.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
            if found != "ok":
                raise DatabaseError(f"the database {self} is damaged: {found.splitlines()[-1]}")

    def _prepare_sqlite(self, connection: Any, record: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        record.info["file"] = self.file_identity()

    def _drop_if_replaced(self, _connection: object, record: Any, _proxy: object) -> None:
        """Drop a pooled connection whose file was deleted, so that a new file is seen."""
        if record.info["file"] != self.file_identity():
            raise DisconnectionError


def _postgresql_url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
        if url.get_backend_name() in ("postgresql", "postgres") and url.database:
            return url.set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        pass
    raise InputError(
        f"{FILE_NAME}: database must be like postgresql://user:password@host/name; "
        "leave it out for SQLite"
    )


def batches(items: Sequence[Item], size: int = 1000) -> Iterator[Sequence[Item]]:
    """Split items into as many as one statement can name, or one short transaction can take."""
    return (items[start : start + size] for start in range(0, len(items), size))
