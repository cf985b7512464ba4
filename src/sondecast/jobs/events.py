"""What has happened lately, kept in the database so that it reaches every machine."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import sqlalchemy as sa

from sondecast.jobs.database import EVENTS, Database
from sondecast.jobs.news import UPDATES, News

KEPT_FOR = timedelta(hours=24)


class Event(msgspec.Struct, frozen=True):
    id: int
    at: datetime
    name: str
    data: dict[str, Any]


class EventLog:
    """Its methods raise ``DatabaseError``. Ask ``Database.exists()`` first, unless in a worker."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, news: News) -> None:
        with self._database.transaction() as connection:
            # Ids must become visible in order, or a reader would pass over a slower one.
            self._database.take_turn(connection)
            if news.key and connection.scalar(sa.select(EVENTS.c.id).filter_by(key=news.key)):
                return
            row = {"at_s": time.time(), "name": news.name, "key": news.key, "data": news.data}
            connection.execute(sa.insert(EVENTS), row)

    def latest_id(self) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(sa.select(sa.func.max(EVENTS.c.id))) or 0

    def after(self, event_id: int, names: Sequence[str] = UPDATES) -> list[Event]:
        """Oldest first."""
        query = sa.select(EVENTS).where(EVENTS.c.id > event_id, EVENTS.c.name.in_(names))
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(EVENTS.c.id)).all()
        return [Event(r.id, datetime.fromtimestamp(r.at_s, UTC), r.name, r.data) for r in rows]

    def forget_old(self) -> None:
        oldest_s = time.time() - KEPT_FOR.total_seconds()
        with self._database.transaction() as connection:
            connection.execute(sa.delete(EVENTS).where(EVENTS.c.at_s < oldest_s))
