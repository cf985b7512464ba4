"""Give each worker a name, show that it is alive, and rescue the jobs of one that is not.

A worker holds a lock on a file under ``state/workers``, and renews its row in the database.
"""

import fcntl
import itertools
import logging
import secrets
import socket
import time
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from sondecast.config import Jobs
from sondecast.jobs.database import WORKERS, JobsDatabase
from sondecast.jobs.store import JobStore
from sondecast.sql import DatabaseError

log = logging.getLogger(__name__)

WORKERS_FOLDER = "workers"
LOSS_MARK = "lost-jobs"
"""The file that is touched by a worker that found its database deleted."""

_FORGOTTEN_AFTER_S = 24 * 3600

_held_until_exit: list[object] = []


def claim_identity(state: Path) -> str:
    """Return a worker name that no live process has, and hold it until this process ends.

    A restart gets its old name back, and so resumes its jobs at once.
    """
    folder = state / WORKERS_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        file = (folder / str(number)).open("a+")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            continue
        _held_until_exit.append(file)
        file.seek(0)
        if not (token := file.read()):
            print(token := secrets.token_hex(3), end="", file=file, flush=True)
        return f"{socket.gethostname()}-{token}"
    raise AssertionError


def has_worked_here(state: Path) -> bool:
    """Return whether a worker has ever run with this state folder."""
    return any((state / WORKERS_FOLDER).glob("[0-9]*"))


def is_working_here(state: Path) -> bool:
    """Return whether a worker's process is alive, whatever the database says."""
    for path in (state / WORKERS_FOLDER).glob("[0-9]*"):
        with suppress(OSError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False


class Heartbeat:
    """Records that one worker is alive, and watches the others.

    Silence is timed on this machine's monotonic clock, so machines' clocks need not agree.
    """

    def __init__(
        self,
        database: JobsDatabase,
        worker: str,
        queues: Sequence[str],
        limits: Jobs,
        rescue: Callable[[str], int],
        running_ids: Container[str],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """``rescue`` puts a worker's running jobs back in their queues, and counts them.

        ``running_ids`` always holds the ids of the jobs that this worker is really running.
        """
        self._database, self._job_store, self._worker = database, JobStore(database), worker
        self._queues, self._limits, self._rescue = queues, limits, rescue
        self._unchanged_since: dict[str, tuple[float | None, float]] = {}
        self._running_ids, self._clock = running_ids, clock
        self._dropped_since: dict[str, float] = {}
        self._looked_at, self._is_cut_off = clock(), False

    def beat(self, has_stopped: bool = False) -> None:
        """Record in the database that this worker is alive, or that it has stopped."""
        row = {
            "queues": [*self._queues],
            "seen_at_s": time.time(),
            "rescue_s": self._limits.rescue_seconds,
            "has_stopped": has_stopped,
        }
        with self._database.transaction() as connection:
            if not connection.execute(sa.update(WORKERS).filter_by(id=self._worker), row).rowcount:
                connection.execute(sa.insert(WORKERS), row | {"id": self._worker})
                forgotten = WORKERS.c.seen_at_s < time.time() - _FORGOTTEN_AFTER_S
                connection.execute(sa.delete(WORKERS).where(forgotten))

    def beat_and_watch(self) -> None:
        """Record a heartbeat, and queue lost jobs again. A database outage is logged once."""
        try:
            self.beat()
            self._rescue_silent()
            self._requeue_dropped()
        except DatabaseError as error:
            self._unchanged_since.clear()
            self._dropped_since.clear()
            if not self._is_cut_off:
                log.error("%s; the jobs wait for it", error)
            self._is_cut_off = True
        else:
            if self._is_cut_off:
                log.info("the database is back")
            self._is_cut_off = False

    def _requeue_dropped(self) -> None:
        """Queue again this worker's jobs that are marked as running, and are not.

        DBOS abandons a job whose end it cannot write, as on a full disk. Its row would read
        "running" for as long as this worker lives, and block all other jobs of its kind.
        """
        earlier, self._dropped_since, now = self._dropped_since, {}, self._clock()
        for attempt in self._job_store.attempts(["running"]):
            if attempt.worker != self._worker or attempt.id in self._running_ids:
                continue
            since = earlier.get(attempt.id, now)
            if now - since < self._limits.rescue_seconds:
                self._dropped_since[attempt.id] = since
            else:
                self._job_store.put_back(attempt)
                log.warning(
                    "%s is queued again, as the database did not record its end", attempt.id
                )

    def _rescue_silent(self) -> None:
        """Rescue the jobs of each worker that has stopped, or been silent for too long."""
        others = self._job_store.busy_workers() - {self._worker}
        with self._database.transaction() as connection:
            rows = {row.id: row for row in connection.execute(sa.select(WORKERS))}
        now = self._clock()
        # Whatever held us up, such as the database, may have held the others too.
        was_held_up = now - self._looked_at > 2 * self._limits.heartbeat_seconds
        earlier, self._looked_at = {} if was_held_up else self._unchanged_since, now
        self._unchanged_since = {}
        for worker in others:
            row = rows.get(worker)
            seen_at_s = row.seen_at_s if row else None
            last_seen_at_s, since = earlier.get(worker, (seen_at_s, now))
            since = since if seen_at_s == last_seen_at_s else now
            self._unchanged_since[worker] = seen_at_s, since
            # Its own limit too, as it may beat more slowly than we do.
            limit_s = max(self._limits.rescue_seconds, row.rescue_s if row else 0)
            has_stopped = row and row.has_stopped
            if (has_stopped or now - since >= limit_s) and (count := self._rescue(worker)):
                state = "has stopped" if has_stopped else f"has been silent for {now - since:.0f} s"
                log.warning("rescued %d job(s) of the worker %s, which %s", count, worker, state)
