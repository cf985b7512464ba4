"""Decide when the periodic chores are due, even on a clock that is wrong or jumps.

A chore's tick is the number of whole periods since 1970, and it is due when that number changes. A
jump of the clock, either way and however far, is then one tick. DBOS's own schedules replay every
tick of a jump forward, and after a jump back they wait for the clock to catch up.
"""

import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

import sqlalchemy as sa

from sondecast.config import Jobs
from sondecast.jobs.database import CHORES, JobsDatabase


def periods_s(limits: Jobs) -> dict[str, int]:
    often = dict.fromkeys(("seed", "backfill", "tidy"), limits.seed_seconds)
    return often | {"radar": 120, "prune": 900, "soaring": 900}


def next_tick_at(period_s: int, now: datetime) -> datetime:
    return datetime.fromtimestamp((now.timestamp() // period_s + 1) * period_s, UTC)


class Timetable:
    def __init__(
        self,
        database: JobsDatabase,
        periods: Mapping[str, int],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._database, self._periods_s, self._clock = database, periods, clock
        self._ticks = {kind: self._tick(kind) for kind in periods}

    def is_due(self, kind: str) -> bool:
        """Return ``True`` to just one worker in each period. May raise ``DatabaseError``."""
        if (tick := self._tick(kind)) == self._ticks[kind]:
            return False
        with self._database.transaction() as connection:
            self._database.take_write_lock(connection)
            last = connection.scalar(sa.select(CHORES.c.tick).filter_by(kind=kind))
            if last is None:
                connection.execute(sa.insert(CHORES), {"kind": kind, "tick": tick})
            elif last != tick:
                connection.execute(sa.update(CHORES).filter_by(kind=kind), {"tick": tick})
        self._ticks[kind] = tick
        return bool(last != tick)

    def _tick(self, kind: str) -> int:
        return int(self._clock() // self._periods_s[kind])
