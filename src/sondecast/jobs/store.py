"""Add, find, cancel and clear the jobs in the database, from any process."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import msgspec
import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus

from sondecast.errors import InputError
from sondecast.jobs.database import JobsDatabase
from sondecast.jobs.job import CHAIN_PRIORITY, HOUR_PREFIX, QUEUES, HourId, Job
from sondecast.sql import batches

# DBOS runs only the jobs of its own version, so this must never change.
APPLICATION, VERSION, WORKFLOW = "sondecast", "1", "job"

State = Literal["scheduled", "waiting", "running", "done", "failed", "cancelled"]
_STATES: dict[str, State] = {
    "DELAYED": "scheduled",
    "ENQUEUED": "waiting",
    "PENDING": "running",
    "SUCCESS": "done",
    "ERROR": "failed",
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": "failed",
    "CANCELLED": "cancelled",
}
ACTIVE: tuple[State, ...] = ("scheduled", "waiting", "running")
_KEPT_FOR: dict[State, timedelta] = {
    "done": timedelta(hours=1),
    "failed": timedelta(hours=24),
    "cancelled": timedelta(hours=24),
}
# The seeder goes by these rows, so they are kept by run and not by age.
_RUNS_KEPT = 6
# How far two workers' clocks may fairly differ.
_SKEW_S = 30
_ATTEMPT = re.compile(r"-a\d+(-w\d+)?$")


class JobAttempt(msgspec.Struct, frozen=True, rename="camel"):
    """The state of one attempt at a job, as ``sondecast jobs list`` shows it."""

    id: str
    queue: str
    state: State
    priority: int
    changed_at: datetime
    due_at: datetime | None
    worker: str | None
    error: str | None

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_link(self) -> bool:
        return self.id.startswith(HOUR_PREFIX) and self.priority <= CHAIN_PRIORITY


Chain = dict[int, list[JobAttempt]]
"""A run's attempts by forecast hour, each hour's in order."""


def enqueue_options(job: Job) -> EnqueueOptions:
    if job.queue not in QUEUES:
        raise InputError(f"there is no queue {job.queue!r}; they are {', '.join(QUEUES)}")
    options: EnqueueOptions = {
        "workflow_name": WORKFLOW,
        "queue_name": job.queue,
        "workflow_id": job.id,
        "app_version": VERSION,
    }
    if job.priority:
        options["priority"] = job.priority
    if job.delay_s:
        options["delay_seconds"] = job.delay_s
    if job.is_single:
        # A running attempt still holds its key, so the next needs another.
        options["deduplication_id"] = f"{job.kind}-{job.attempt}"
        options["duplication_policy"] = "return-existing"
    return options


class JobStore:
    """The jobs in a database.

    Its methods raise ``DatabaseError`` at once, and never wait for an outage to end.
    """

    def __init__(self, database: JobsDatabase) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def enqueue(self, job: Job) -> str:
        """Add a job, and return its id, or the id of the job that made it unnecessary."""
        with self._database.explained():
            return self._client.enqueue(enqueue_options(job), msgspec.to_builtins(job)).workflow_id

    def enqueue_all(self, jobs: Iterable[Job]) -> None:
        """Add jobs in one transaction."""
        with self._database.transaction() as connection:
            for job in jobs:
                options, payload = enqueue_options(job), msgspec.to_builtins(job)
                self._client.enqueue_in_transaction(connection, options, payload)

    def attempts(
        self,
        states: Iterable[State] = (),
        queues: Iterable[str] = (),
        prefix: str | None = None,
        limit: int | None = None,
    ) -> list[JobAttempt]:
        """Return the attempts that fit every filter given, newest first."""
        rows = self._rows(
            name=WORKFLOW,
            status=_statuses(states) or None,
            queue_name=[*queues] or None,
            workflow_id_prefix=prefix,
            limit=limit,
            sort_desc=True,
            load_output=True,
        )
        return [*map(_attempt, rows)]

    def last_attempt(self, name: str) -> JobAttempt | None:
        """Return a job's last attempt. ``name`` is the job's, or the id of any attempt."""
        name = _ATTEMPT.sub("", name)

        def order(attempt: JobAttempt) -> list[int]:
            return [int(number) for number in re.findall(r"\d+", attempt.id.removeprefix(name))]

        found = self.attempts(prefix=f"{name}-a")
        return max((e for e in found if _ATTEMPT.sub("", e.id) == name), key=order, default=None)

    def job(self, job_id: str) -> Job | None:
        rows = self._rows(workflow_ids=[job_id], name=WORKFLOW, load_input=True)
        return msgspec.convert(rows[0].input["args"][0], Job) if rows and rows[0].input else None

    def chains(self) -> dict[str, dict[datetime, Chain]]:
        """Return the attempts at the maps' hours by ``MapPlan.name``, and by run, oldest first."""
        chains: dict[str, dict[datetime, Chain]] = {}
        for attempt in sorted(self.attempts(prefix=HOUR_PREFIX), key=lambda it: HourId.of(it.id)):
            job = HourId.of(attempt.id)
            chain = chains.setdefault(job.plan_name, {}).setdefault(job.run, {})
            chain.setdefault(job.hour, []).append(attempt)
        return chains

    def depths(self) -> dict[str, dict[State, int]]:
        """Count each queue's active jobs, in the database, as there may be a hundred thousand."""
        table = self._database.dbos_table("workflow_status", "queue_name", "status")
        query = sa.select(table.c.queue_name, table.c.status, sa.func.count()).group_by(*table.c)
        depths = {queue: dict.fromkeys(ACTIVE, 0) for queue in QUEUES}
        with self._database.transaction() as connection:
            for queue, status, count in connection.execute(
                query.where(table.c.status.in_(_statuses(ACTIVE)), table.c.queue_name.in_(QUEUES))
            ):
                depths[queue][_STATES[status]] = count
        return depths

    def busy_workers(self) -> set[str]:
        return {row.executor_id for row in self._rows(status="PENDING") if row.executor_id}

    def cancel(self, job_ids: list[str]) -> None:
        self._in_batches(self._client.cancel_workflows, job_ids)

    def hurry(self, job_id: str) -> None:
        """Make a scheduled job due now."""
        with self._database.explained():
            self._client.set_workflow_delay(job_id, delay_seconds=0)

    def hurry_misdated(self) -> list[str]:
        """Make due the jobs that a fast clock put off too far, and return their ids."""
        now, misdated = datetime.now(UTC), []
        for attempt in self.attempts(["scheduled"]):
            job, ahead_s = self.job(attempt.id), ((attempt.due_at or now) - now).total_seconds()
            if job and ahead_s > job.delay_s + _SKEW_S:
                self.hurry(attempt.id)
                misdated.append(attempt.id)
        return misdated

    def drop_schedules(self) -> None:
        """Delete the schedules that 0.1 stored in DBOS, and their ticks, which nothing runs."""
        table = self._database.dbos_table("workflow_schedules", "schedule_name")
        # Without DBOS's client, as another worker may be half way through making its tables.
        if not self._database.has_table(table):
            return
        with self._database.transaction() as connection:
            names = connection.scalars(sa.select(table)).all()
        if names:
            ticks = [row.workflow_id for row in self._rows(name="tick")]
            self._in_batches(self._client.delete_workflows, ticks)
        with self._database.explained():
            for name in names:
                self._client.delete_schedule(name)

    def put_back(self, attempt: JobAttempt) -> None:
        """Return a job to its queue, as the same attempt."""
        with self._database.explained():
            self._client.resume_workflow(attempt.id, queue_name=attempt.queue)

    def clear_old(self) -> None:
        """Delete the ended jobs that are no longer needed."""
        now = datetime.now(UTC)
        old = [
            attempt.id
            for chains in self.chains().values()
            for run in [*chains][:-_RUNS_KEPT]
            for attempts in chains[run].values()
            for attempt in attempts
            if not attempt.is_active
        ]
        for state, kept_for in _KEPT_FOR.items():
            rows = self._rows(
                status=_statuses([state]), completed_before=(now - kept_for).isoformat()
            )
            old += [row.workflow_id for row in rows if not row.workflow_id.startswith(HOUR_PREFIX)]
        self._in_batches(self._client.delete_workflows, old)

    def _in_batches(self, action: Callable[[list[str]], object], ids: list[str]) -> None:
        with self._database.explained():
            for some in batches(ids, 500):
                action([*some])

    def _rows(self, **filters: Any) -> list[WorkflowStatus]:
        with self._database.explained():
            loading: dict[str, Any] = {"load_input": False, "load_output": False}
            return self._client.list_workflows(**loading | filters)


def _statuses(states: Iterable[State]) -> list[str]:
    return [status for status, state in _STATES.items() if state in states]


def _attempt(row: WorkflowStatus) -> JobAttempt:
    state = _STATES[row.status]
    error = getattr(row.error, "message", None) or (row.error and str(row.error))
    if state == "failed" and not error:
        error = "its worker died each time that it ran"
    due_ms = row.delay_until_epoch_ms if state == "scheduled" else None
    return JobAttempt(
        id=row.workflow_id,
        queue=row.queue_name or "",
        state=state,
        priority=row.priority or 0,
        changed_at=datetime.fromtimestamp((row.updated_at or 0) / 1000, UTC),
        due_at=datetime.fromtimestamp(due_ms / 1000, UTC) if due_ms else None,
        worker=row.executor_id if state not in ("scheduled", "waiting") else None,
        error=error or None,
    )
