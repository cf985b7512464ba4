"""The service's database: SQLite in the state folder, or PostgreSQL. DBOS keeps its jobs there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from sondecast.config import FILE_NAME
from sondecast.errors import InputError, SondecastError
from sondecast.jobs.settings import Settings

_SQLITE_NAME = "jobs.sqlite"
_SCHEMA_LOCK = 0x534F4E44
_METADATA = sa.MetaData()

EVENTS = sa.Table(
    "sondecast_events",
    _METADATA,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("at_s", sa.Double, nullable=False),
    sa.Column("name", sa.Text, nullable=False, index=True),
    sa.Column("key", sa.Text, unique=True),
    sa.Column("data", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)
WORKERS = sa.Table(
    "sondecast_workers",
    _METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("queues", sa.JSON, nullable=False),
    sa.Column("seen_at_s", sa.Double, nullable=False),
    sa.Column("rescue_s", sa.Double, nullable=False),
    sa.Column("has_stopped", sa.Boolean, nullable=False),
)


class DatabaseError(SondecastError):
    """The database cannot be reached or used."""


class Database:
    """Nothing is opened or created until it is asked for."""

    def __init__(self, settings: Settings) -> None:
        self._file = None if settings.config.database else settings.state / _SQLITE_NAME
        if self._file:
            self.url = sa.URL.create("sqlite", database=str(self._file.absolute()))
            self.engine = sa.create_engine(self.url, connect_args={"timeout": 30})
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            self.url = _postgresql_url(settings.config.database or "")
            # Without the last two, a server that vanishes holds a query for a quarter of an hour.
            limits = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
            self.engine = sa.create_engine(self.url, pool_pre_ping=True, connect_args=limits)

    def __str__(self) -> str:
        return str(self._file or self.url.set(drivername="postgresql", query={}))

    def exists(self) -> bool:
        """Whether a service has ever started on it."""
        if self._file and not self._file.exists():
            return False
        with self.transaction() as connection:
            inspector = sa.inspect(connection)
            jobs = inspector.has_table("workflow_status", None if self._file else "dbos")
            return jobs and inspector.has_table(WORKERS.name)

    def create(self) -> None:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
        with self.transaction() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            self.take_turn(connection)
            _METADATA.create_all(connection)

    def take_turn(self, connection: sa.Connection) -> None:
        """Others who do so wait until this transaction ends."""
        if self._file:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))

    def dbos_table(self, name: str, *columns: str) -> sa.TableClause:
        return sa.table(name, *map(sa.column, columns), schema=None if self._file else "dbos")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            reason = str(error.orig).strip().splitlines()[0].rpartition("failed: ")[2]
            raise DatabaseError(f"cannot use the database {self}: {reason}") from error

    def close(self) -> None:
        self.engine.dispose()


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")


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
