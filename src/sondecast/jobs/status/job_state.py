"""Read the job database for the status, and group its failures and transport figures."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sondecast.jobs import notices
from sondecast.jobs.database import WORKERS, JobsDatabase
from sondecast.jobs.events import EventLog, StoredEvent, Trouble, Troubles
from sondecast.jobs.heartbeat import has_worked_here, is_working_here
from sondecast.jobs.status import report
from sondecast.jobs.store import Chain, JobStore
from sondecast.wire.meter import HostFigures

_SUBJECTS_SHOWN = 8


class JobState(msgspec.Struct):
    has_started: bool | None = False
    workers: list[report.WorkerStatus] = []
    chains: dict[datetime, Chain] = {}
    queues: list[report.QueueStatus] = []
    events: list[StoredEvent] = []
    troubles: list[Trouble] = []
    retries: dict[str, datetime] = {}
    """When the next scheduled job of each kind is due."""
    is_lost: bool = False
    """A worker has run here, and the database knows nothing of it."""
    is_unheard: bool = False
    """A worker's process is here, and its heartbeats are not."""

    @property
    def service(self) -> report.ServiceState:
        if any(worker.is_alive for worker in self.workers):
            return "running"
        if self.has_started is None or self.is_lost or self.is_unheard:
            return "unknown"
        return "stopped" if self.has_started else "neverStarted"

    def named(self, name: str) -> list[StoredEvent]:
        return [event for event in self.events if event.name == name]


def read_job_state(database: JobsDatabase, state: Path, now: datetime) -> JobState:
    """Read the job database. Jobs of a worker that has stopped count as waiting."""
    if not database.exists():
        return JobState(is_lost=has_worked_here(state) and not database.has_our_tables())
    with database.transaction() as connection:
        rows = connection.execute(sa.select(WORKERS).order_by(WORKERS.c.id)).all()
    workers = [
        report.WorkerStatus(
            row.id,
            row.queues,
            datetime.fromtimestamp(row.seen_at_s, UTC),
            not row.has_stopped and abs(now.timestamp() - row.seen_at_s) < row.rescue_s,
        )
        for row in rows
    ]
    job_store, alive = JobStore(database), {worker.id for worker in workers if worker.is_alive}
    chains, depths = job_store.chains(), job_store.depths()
    # What a stopped worker was running now waits for another.
    stranded = {it.id: it for it in job_store.attempts(["running"]) if it.worker not in alive}
    for entry in stranded.values():
        if (depth := depths.get(entry.queue)) and depth["running"]:
            depth["running"], depth["waiting"] = depth["running"] - 1, depth["waiting"] + 1
    for attempts in (attempts for chain in chains.values() for attempts in chain.values()):
        if attempts[-1].id in stranded:
            attempts[-1] = replace(attempts[-1], state="waiting")
    queues = [
        report.QueueStatus(name, depth["running"], depth["waiting"], depth["scheduled"])
        for name, depth in depths.items()
    ]
    events = EventLog(database).after(0, (notices.FAILED, notices.TRANSPORT, notices.CYCLE))
    scheduled = sorted(
        ((it.due_at or now, it.id) for it in job_store.attempts(["scheduled"])), reverse=True
    )
    retries = {job_id.partition("-")[0]: max(due_at, now) for due_at, job_id in scheduled}
    is_unheard = not alive and any(not row.has_stopped for row in rows) and is_working_here(state)
    troubles = Troubles(database).current()
    return JobState(True, workers, chains, queues, events, troubles, retries, is_unheard=is_unheard)


def failure_groups(events: list[StoredEvent]) -> list[report.FailureGroup]:
    by_cause: dict[str, list[StoredEvent]] = defaultdict(list)
    for event in reversed(events):
        by_cause[event.data["cause"]].append(event)
    return [
        report.FailureGroup(
            cause,
            len(its),
            its[0].at,
            [*dict.fromkeys(event.data["subject"] for event in its)][:_SUBJECTS_SHOWN],
            its[0].data["detail"],
        )
        for cause, its in by_cause.items()
    ]


def transport_by_hour(events: list[StoredEvent]) -> list[report.Transport]:
    """Sum the transport figures for each clock hour, feed and host."""
    groups: dict[tuple[datetime, str, str], list[HostFigures]] = defaultdict(list)
    for event in events:
        at = event.at.replace(minute=0, second=0, microsecond=0)
        for host, figures in event.data["hosts"].items():
            groups[at, event.data["feed"], host].append(msgspec.convert(figures, HostFigures))
    return [
        report.Transport(
            *key,
            requests=sum(each.requests for each in its),
            failures=sum(each.failures for each in its),
            bytes=sum(each.bytes for each in its),
            request_s=round(sum(each.request_s for each in its), 3),
            waiting_s=round(sum(each.waiting_s for each in its), 3),
        )
        for key, its in sorted(groups.items())
    ]
