"""Read the service's status, for ``sondecast status``, the status page and the metrics."""

from contextlib import closing, nullcontext
from datetime import UTC, datetime

from sondecast.errors import SondecastError
from sondecast.jobs import notices
from sondecast.jobs.database import JobsDatabase
from sondecast.jobs.job import Settings
from sondecast.jobs.status import job_state
from sondecast.jobs.status import problems as checks
from sondecast.jobs.status.downloads import read_downloads
from sondecast.jobs.status.feeds import feed_statuses
from sondecast.jobs.status.report import Status
from sondecast.maps.plan import map_plans
from sondecast.maps.store import MapStore
from sondecast.sql import DatabaseError


def read_status(settings: Settings, database: JobsDatabase | None = None) -> Status:
    """Read the service's status, changing nothing. What cannot be read becomes a problem."""
    now, problems = datetime.now(UTC), [*checks.disk_problems(settings)]
    try:
        with nullcontext(database) if database else closing(JobsDatabase(settings)) as opened:
            jobs = job_state.read_job_state(opened, settings.state, now)
    except DatabaseError as error:
        jobs = job_state.JobState(has_started=None)
        problems.append(checks.database_problem(settings, error))
    problems += checks.worker_problems(settings, jobs, now)
    plans = map_plans(settings.config)
    maps = {it: job_state.MapState(plans[it], jobs.chains.get(it, {}), {}) for it in plans}
    try:
        kinds = {plan.kind for plan in plans.values()}
        manifests = {kind: MapStore(kind, settings.output).manifest() for kind in kinds}
        maps = {name: it.with_hours_of(manifests[it.plan.kind]) for name, it in maps.items()}
        feeds = feed_statuses(settings, jobs, maps, now)
    except (SondecastError, OSError) as error:
        maps, feeds = {name: it._replace(published={}) for name, it in maps.items()}, []
        problems.append(checks.output_problem(error))
    problems += checks.forecast_problems(settings, jobs, maps, feeds, now)
    if jobs.has_started is not None or not settings.config.database:  # Or it is the same outage.
        problems += checks.logbook_problems(settings)
        problems += checks.delivery_problems(settings, jobs, now)
    sweeps = [sweep for each in maps.values() if (sweep := each.newest_sweep(now))]

    return Status(
        generated_at=now,
        service=jobs.service,
        problems=[*map(str, problems)],
        headlines=[it.headline for it in problems],
        problem_topics=[it.topic for it in problems],
        workers=jobs.workers,
        feeds=feeds,
        sweep=next(iter(sweeps), None),
        sweeps=sweeps,
        gaps=[gap for each in maps.values() for gap in each.gaps(now)],
        queues=jobs.queues,
        failures=job_state.failure_groups(jobs.named(notices.FAILED)),
        transport=job_state.transport_by_hour(jobs.named(notices.TRANSPORT)),
        downloads=read_downloads(settings, now, asks_server=jobs.has_started is not None),
    )
