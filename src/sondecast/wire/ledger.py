"""Requests counted against a provider's limits, across builds and processes."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from sondecast.wire.errors import BudgetError

log = logging.getLogger(__name__)

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA user_version = 1;
CREATE TABLE IF NOT EXISTS requests (
    account TEXT, hour INT, count INT, PRIMARY KEY (account, hour)
);
CREATE TABLE IF NOT EXISTS turns (account TEXT PRIMARY KEY, next_at REAL);
"""


class Quota(Protocol):
    """A provider's limits, which several of its hosts may share."""

    @property
    def account(self) -> str: ...
    @property
    def per_day(self) -> int | None: ...
    @property
    def per_minute(self) -> int | None: ...
    @property
    def throttle_statuses(self) -> tuple[int, ...]:
        """What the host answers when it means "slow down"."""


class Ledger:
    """Kept in a SQLite file, which is made when first needed. With no path, in memory."""

    def __init__(self, path: Path | None = None, clock: Callable[[], float] = time.time) -> None:
        self._path, self._clock = path, clock
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def remaining_today(self, quota: Quota) -> int | None:
        """Of any 24 hours, so that it holds wherever the provider begins its day."""
        if quota.per_day is None:
            return None
        with self._transaction() as database:
            return max(0, quota.per_day - self._spent(database, quota))

    def take(self, quota: Quota, longest_wait_s: float) -> float:
        """Count one request, and give the seconds until its turn. Raises ``BudgetError``."""
        with self._transaction() as database:
            now, account = self._clock(), quota.account
            if quota.per_day and self._spent(database, quota) >= quota.per_day:
                raise BudgetError(
                    f"{account}'s budget of {quota.per_day:,} requests a day is used up; "
                    "try again later, or build fewer of its models"
                )
            turn_at = max(now, self._next_turn(database, quota))
            if turn_at - now > longest_wait_s:
                raise BudgetError(f"{account} is left alone for {turn_at - now:.0f} s more")
            if quota.per_minute:
                self._set_next_turn(database, quota, turn_at + 60 / quota.per_minute)
            database.execute(
                "INSERT INTO requests VALUES (?, ?, 1) "
                "ON CONFLICT (account, hour) DO UPDATE SET count = count + 1",
                (account, now // 3600),
            )
            return turn_at - now

    def back_off(self, quota: Quota, seconds: float) -> None:
        with self._transaction() as database:
            self._set_next_turn(database, quota, self._clock() + seconds)

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _spent(self, database: sqlite3.Connection, quota: Quota) -> int:
        database.execute("DELETE FROM requests WHERE hour < ?", (self._clock() // 3600 - 24,))
        query = "SELECT total(count) FROM requests WHERE account = ?"
        return int(database.execute(query, (quota.account,)).fetchone()[0])

    def _next_turn(self, database: sqlite3.Connection, quota: Quota) -> float:
        query = "SELECT total(next_at) FROM turns WHERE account = ?"
        return float(database.execute(query, (quota.account,)).fetchone()[0])

    def _set_next_turn(self, database: sqlite3.Connection, quota: Quota, at: float) -> None:
        database.execute("REPLACE INTO turns VALUES (?, ?)", (quota.account, at))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            database = self._database = self._database or self._open()
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def _open(self) -> sqlite3.Connection:
        if self._path:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                return _connect(self._path)
            except (OSError, sqlite3.Error) as error:
                log.warning(
                    "requests are counted for this build only, as %s cannot be used: %s",
                    self._path,
                    error,
                )
        return _connect(":memory:")


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False, isolation_level=None)
    database.executescript(_SCHEMA)
    return database
