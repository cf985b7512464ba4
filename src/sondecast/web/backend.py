"""What the routes and the export read from."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request

from sondecast.config import FILE_NAME, Config
from sondecast.jobs.database import Database
from sondecast.jobs.settings import Settings
from sondecast.sql import SqlDatabase
from sondecast.web.files import PublicFiles

Part = TypeVar("Part")


def _system_time() -> datetime:
    return datetime.now(UTC)


class Backend:
    def __init__(
        self,
        config: Config,
        output: str,
        *,
        now: Callable[[], datetime] = _system_time,
        mirror: str | None = None,
        key: str | None = None,
    ) -> None:
        self.key = key or secrets.token_hex(24)
        """Opens the private pages and routes."""
        self.config, self.output, self.now = config, output, now
        self.settings = Settings.of(config, output, mirror=mirror)
        self.files = PublicFiles(output, private=[Path(output, FILE_NAME)])
        self.is_stopping = False
        self.changes_seen = 0
        """Rises before each change is announced, so that a cache can drop what it holds."""
        self._parts: dict[Callable[[Backend], Any], Any] = {}
        self._lock = RLock()

    def part(self, make: Callable[["Backend"], Part]) -> Part:
        """The one ``make(self)`` of this backend: a place for a section's caches and readers."""
        with self._lock:
            if make not in self._parts:
                self._parts[make] = make(self)
            return cast(Part, self._parts[make])

    def database(self) -> Database:
        return self.part(_database)

    def close(self) -> None:
        for part in [*self._parts.values()]:
            if isinstance(part, SqlDatabase):
                part.close()


def _database(backend: Backend) -> Database:
    return Database(backend.settings)


async def _backend(request: Request) -> Backend:
    return cast(Backend, request.app.state.backend)


Served = Annotated[Backend, Depends(_backend)]
