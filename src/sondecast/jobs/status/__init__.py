"""How the service stands: for ``sondecast status``, the status page and the metrics."""

from contextlib import closing, nullcontext
from datetime import UTC, datetime

from sondecast.errors import SondecastError, describe
from sondecast.jobs import notices
from sondecast.jobs.database import JobsDatabase
from sondecast.jobs.job import Settings
from sondecast.jobs.seeder import gaps
from sondecast.jobs.status import job_state
from sondecast.jobs.status.alerts import (
    database_alert,
    disk_alerts,
    feed_statuses,
    forecast_alerts,
    logbook_alerts,
    worker_alerts,
)
from sondecast.jobs.status.report import Alert, Status
from sondecast.jobs.status.sweep import gap_of, newest_sweep
from sondecast.maps.store import MapStore
from sondecast.radio.map_kind import PROPAGATION
from sondecast.sql import DatabaseError


def read_status(settings: Settings, database: JobsDatabase | None = None) -> Status:
    """Read the service's status, changing nothing. What cannot be read becomes an alert."""
    now, alerts = datetime.now(UTC), [*disk_alerts(settings)]
    try:
        with nullcontext(database) if database else closing(JobsDatabase(settings)) as opened:
            jobs = job_state.read_job_state(opened, settings.state, now)
    except DatabaseError as error:
        jobs = job_state.JobState(has_started=None)
        alerts.append(database_alert(settings, error))
    alerts += worker_alerts(settings, jobs, now)
    try:
        manifest = MapStore(PROPAGATION, settings.output).manifest()
        held = {hour.valid_at: hour for hour in manifest.hours} if manifest else {}
        feeds = feed_statuses(settings, jobs, held, now)
    except (SondecastError, OSError) as error:
        held, feeds = {}, []
        advice = "check that it is there; a damaged file is written anew"
        alerts.append(
            Alert("the output cannot be read", describe(error), advice, "with the next job")
        )
    alerts += forecast_alerts(settings, jobs, feeds, now)
    if jobs.has_started is not None or not settings.config.database:  # Or it is the same outage.
        alerts += logbook_alerts(settings)

    plan = PROPAGATION.plan(settings.config)
    found_gaps = [
        gap_of(run, hour, jobs.chains[run][hour], held)
        for run, hour in gaps(jobs.chains, held, plan, now)
    ]
    return Status(
        generated_at=now,
        service=jobs.service,
        alerts=[*map(str, alerts)],
        headlines=[alert.headline for alert in alerts],
        alert_topics=[alert.topic for alert in alerts],
        workers=jobs.workers,
        feeds=feeds,
        sweep=newest_sweep(jobs.chains, held, found_gaps, plan),
        gaps=found_gaps,
        queues=jobs.queues,
        failures=job_state.failure_groups(jobs.named(notices.FAILED)),
        transport=job_state.transport_by_hour(jobs.named(notices.TRANSPORT)),
    )
