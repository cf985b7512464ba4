"""How the service stands: for ``sondecast status``, the status page and the metrics."""

from contextlib import closing
from datetime import UTC, datetime

from sondecast.errors import SondecastError, describe
from sondecast.jobs import news
from sondecast.jobs.database import Database, DatabaseError
from sondecast.jobs.seeder import gaps
from sondecast.jobs.settings import Settings
from sondecast.jobs.status.health import alerts_of, feed_statuses
from sondecast.jobs.status.records import Records, failure_groups, read_records, transport_by_hour
from sondecast.jobs.status.report import (
    FailureGroup,
    FeedStatus,
    Gap,
    HourState,
    QueueStatus,
    Status,
    Sweep,
    SweepHour,
    Transport,
    WorkerStatus,
)
from sondecast.jobs.status.sweep import gap_of, newest_sweep
from sondecast.radio.store import ScoreStore

__all__ = [
    "FailureGroup",
    "FeedStatus",
    "Gap",
    "HourState",
    "QueueStatus",
    "Status",
    "Sweep",
    "SweepHour",
    "Transport",
    "WorkerStatus",
    "read_status",
]


def read_status(settings: Settings, database: Database | None = None) -> Status:
    """Nothing is created or changed. What cannot be read becomes an alert."""
    now, alerts = datetime.now(UTC), []
    try:
        if database:
            records = read_records(database, now)
        else:
            with closing(Database(settings)) as own:
                records = read_records(own, now)
    except DatabaseError as error:
        records = Records(has_started=None)
        alerts.append(str(error))
    try:
        manifest = ScoreStore(settings.output).manifest()
        held = {hour.valid_at: hour for hour in manifest.hours} if manifest else {}
        feeds = feed_statuses(settings, records, held, now)
    except (SondecastError, OSError) as error:
        held, feeds = {}, []
        alerts.append(f"the output cannot be read: {describe(error)}")

    failures = failure_groups(records.named(news.FAILED))
    found_gaps = [
        gap_of(run, hour, records.chains[run][hour], held)
        for run, hour in gaps(records.chains, held, settings, now)
    ]
    return Status(
        generated_at=now,
        service=records.service,
        alerts=alerts + alerts_of(settings, records, feeds, failures, now),
        workers=records.workers,
        feeds=feeds,
        sweep=newest_sweep(records.chains, held, found_gaps, settings),
        gaps=found_gaps,
        queues=records.queues,
        failures=failures,
        transport=transport_by_hour(records.named(news.TRANSPORT)),
    )
