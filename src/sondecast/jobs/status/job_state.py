"""Read the job database for the status: workers, each map's sweep, failures and transport."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sondecast.clock import HOUR
from sondecast.contract.maps import MapHour, MapManifest
from sondecast.jobs import notices, seeder
from sondecast.jobs.causes import cause_text
from sondecast.jobs.database import WORKERS, JobsDatabase
from sondecast.jobs.events import EventLog, FailingActivities, FailingActivity, StoredEvent
from sondecast.jobs.heartbeat import has_worked_here, is_working_here
from sondecast.jobs.job import FIRST_PLAN, HourId, stored_cause
from sondecast.jobs.status import report
from sondecast.jobs.store import Chain, JobAttempt, JobStore
from sondecast.language import tr, trc
from sondecast.maps.plan import MapPlan
from sondecast.wire.meter import HostFigures

_SUBJECTS_SHOWN = 8


class JobState(msgspec.Struct):
    has_started: bool | None = False
    workers: list[report.WorkerStatus] = []
    chains: dict[str, dict[datetime, Chain]] = {}
    """By ``MapPlan.name``, and then by run."""
    queues: list[report.QueueStatus] = []
    events: list[StoredEvent] = []
    failing: list[FailingActivity] = []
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


class MapState(NamedTuple):
    """The plan for one model of a map, its jobs by run, and its published hours by valid time."""

    plan: MapPlan
    chains: seeder.Chains
    published: dict[datetime, MapHour]

    @property
    def name(self) -> str:
        """Its name in the status: the plan's, but the first plan goes by its model, as released."""
        return self.plan.model if self.plan.name == FIRST_PLAN else self.plan.name

    def with_hours_of(self, manifest: MapManifest | None) -> "MapState":
        layers = (layer for hour in (manifest.hours if manifest else ()) for layer in hour.layers)
        own = (it for it in layers if it.model == self.plan.model)
        return self._replace(published={it.step_at or it.valid_at: it for it in own})

    def newest_sweep(self, now: datetime) -> report.Sweep | None:
        """Return the state of each hour of the newest run, or ``None`` if no run is known."""
        chains = self.chains if self.plan.settings.enabled else {}
        run = max([*chains, *(it.reference_time for it in self.published.values())], default=None)
        if run is None:
            return None
        hours, missing = [], {it.forecast_hour for it in self.gaps(now) if it.reference_time == run}
        for hour in self.plan.hours(run):
            valid_at, attempts = run + hour * HOUR, chains.get(run, {}).get(hour, [])
            is_published = self._run_at(valid_at) == run
            state = "published" if is_published else _hour_state(attempts, hour in missing)
            used = HourId.of(attempts[-1].id).attempt if attempts else 0
            hours.append(report.SweepHour(hour, valid_at, state, used))
        return report.Sweep(
            self.plan.kind.folder, self.plan.model, self.plan.feed.label, run, hours
        )

    def overtaken_at(self) -> list[int]:
        """Return the hour at which each recent sweep was cancelled, back to a finished one."""
        hours = []
        for run, chain in sorted(self.chains.items(), reverse=True):
            if chain[furthest := max(chain)][-1].state == "cancelled":
                hours.append(furthest)
            elif furthest >= self.plan.hours(run)[-1]:
                break
        return hours

    def gaps(self, now: datetime) -> list[report.Gap]:
        """Describe each missing hour: why it is missing, and which older run stands in for it."""
        return [self._gap(*it) for it in seeder.gaps(self.chains, self.published, self.plan, now)]

    def _gap(self, run: datetime, hour: int) -> report.Gap:
        valid_at, attempts = run + hour * HOUR, self.chains[run][hour]
        last, errors = attempts[-1], [entry.error for entry in attempts if entry.error]
        if (job := HourId.of(last.id)).waits and last.is_active:
            reason = tr("not published yet, though later hours are")
        elif last.state == "cancelled":
            reason = trc("a job", "cancelled")
        elif errors:
            cause = stored_cause(errors[-1])
            reason = cause_text(cause) + errors[-1].removeprefix(cause)
        else:
            reason = tr("it is no longer in the output")
        whose = self.plan.kind.folder, self.plan.model
        return report.Gap(*whose, run, hour, valid_at, job.attempt, reason, self._run_at(valid_at))

    def _run_at(self, valid_at: datetime) -> datetime | None:
        return self.published[valid_at].reference_time if valid_at in self.published else None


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
    for attempts in (it for runs in chains.values() for run in runs for it in runs[run].values()):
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
    failing = FailingActivities(database).current()
    return JobState(True, workers, chains, queues, events, failing, retries, is_unheard=is_unheard)


def failure_groups(events: list[StoredEvent]) -> list[report.FailureGroup]:
    by_cause: dict[str, list[StoredEvent]] = defaultdict(list)
    for event in reversed(events):
        by_cause[event.data["cause"]].append(event)
    return [
        report.FailureGroup(
            cause_text(cause),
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


def _hour_state(attempts: list[JobAttempt], is_gap: bool) -> report.HourState:
    if not attempts:
        return "ahead"
    last, job = attempts[-1], HourId.of(attempts[-1].id)
    if not last.is_active:
        is_pruned = last.state == "done" and not is_gap
        return "published" if is_pruned else "failed"
    if job.waits:
        return "late"
    if last.state == "running":
        return "running"
    return "retrying" if job.attempt > 1 else "queued"
