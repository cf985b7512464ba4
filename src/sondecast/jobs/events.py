"""Keep recent events, and what is failing now, in the database that every machine reads."""

import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from sondecast.jobs.database import EVENTS, FAILING, JobsDatabase
from sondecast.jobs.notices import Notice, update_names

KEPT_FOR = timedelta(hours=24)


class StoredEvent(msgspec.Struct, frozen=True):
    id: int
    at: datetime
    name: str
    data: dict[str, Any]


class EventLog:
    """The events of the last day.

    Its methods raise ``DatabaseError``. Outside a worker, ask ``JobsDatabase.exists()`` first.
    """

    def __init__(self, database: JobsDatabase) -> None:
        self._database = database

    def add(self, notice: Notice) -> None:
        """Record a notice, unless one with its key is already there."""
        with self._database.transaction() as connection:
            # Ids must become visible in order, or a reader would pass over a slower one.
            self._database.take_write_lock(connection)
            if notice.key and connection.scalar(sa.select(EVENTS.c.id).filter_by(key=notice.key)):
                return
            row = {"at_s": time.time(), "name": notice.name, "key": notice.key, "data": notice.data}
            connection.execute(sa.insert(EVENTS), row)

    def latest_id(self) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(sa.select(sa.func.max(EVENTS.c.id))) or 0

    def after(self, event_id: int, names: Sequence[str] = ()) -> list[StoredEvent]:
        """Return later events with these names, oldest first. By default, those for the pages."""
        query = sa.select(EVENTS).where(
            EVENTS.c.id > event_id, EVENTS.c.name.in_(names or update_names())
        )
        with self._database.transaction() as connection:
            rows = connection.execute(query.order_by(EVENTS.c.id)).all()
        return [
            StoredEvent(r.id, datetime.fromtimestamp(r.at_s, UTC), r.name, r.data) for r in rows
        ]

    def forget_old(self) -> None:
        oldest_s = time.time() - KEPT_FOR.total_seconds()
        with self._database.transaction() as connection:
            connection.execute(sa.delete(EVENTS).where(EVENTS.c.at_s < oldest_s))


class FailingActivity(NamedTuple):
    """An activity that is failing now. An activity is a kind of job, or a model."""

    activity: str
    failures: int
    """How many in a row. The cause and the detail are the last one's."""
    cause: str
    detail: str


class FailingActivities:
    """The activities that are failing now. One success clears an activity.

    It holds no times, so a wrong clock cannot mislead it. Its methods raise ``DatabaseError``.
    """

    def __init__(self, database: JobsDatabase) -> None:
        self._database = database

    def note(self, activity: str, cause: str, detail: str) -> None:
        row = {"cause": cause, "detail": detail}
        again = sa.update(FAILING).filter_by(activity=activity)
        with self._database.transaction() as connection:
            self._database.take_write_lock(connection)
            if not connection.execute(again.values(failures=FAILING.c.failures + 1), row).rowcount:
                connection.execute(sa.insert(FAILING), row | {"activity": activity, "failures": 1})

    def clear(self, activities: Iterable[str]) -> None:
        with self._database.transaction() as connection:
            connection.execute(sa.delete(FAILING).where(FAILING.c.activity.in_([*activities])))

    def current(self) -> list[FailingActivity]:
        # The status may be asked for before a worker of this version has started.
        if not self._database.has_table(FAILING):
            return []
        with self._database.transaction() as connection:
            rows = connection.execute(sa.select(FAILING).order_by(FAILING.c.activity))
            return [FailingActivity(*row) for row in rows]
