"""How the service stands: for ``sondecast status``, the status page and the metrics."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
import sqlalchemy as sa

from sondecast.clock import utc_text
from sondecast.contract.propagation import Hour
from sondecast.errors import SondecastError, describe
from sondecast.feeds import FEEDS, AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_map_feed
from sondecast.harvest.runs import overdue_runs
from sondecast.jobs import causes, news
from sondecast.jobs.board import Board, Chain, Entry
from sondecast.jobs.database import WORKERS, Database, DatabaseError
from sondecast.jobs.events import Event, EventLog
from sondecast.jobs.job import HourId
from sondecast.jobs.plan import last_hour_of
from sondecast.jobs.seeder import OVERDUE_RUNS_TO_WARN, gaps
from sondecast.jobs.settings import Settings
from sondecast.radio.store import ScoreStore
from sondecast.reader import AbsentError, Reader
from sondecast.wire.meter import HostFigures

HourState = Literal["published", "running", "queued", "late", "retrying", "failed", "ahead"]

_HOUR = timedelta(hours=1)
_CYCLES_TO_WARN, _OVERDUE_RUNS_TO_WARN = 3, 2
# Sunshine is not measured at night, nor haze under cloud.
_SATELLITE_QUIET_HOURS = 24
_SUBJECTS_SHOWN = 8
_OUTAGE_SHOWN_FOR = timedelta(minutes=20)


class Part(msgspec.Struct, frozen=True, rename="camel"):
    pass


class WorkerStatus(Part, frozen=True):
    id: str
    queues: list[str]
    seen_at: datetime
    is_alive: bool


class FeedStatus(Part, frozen=True):
    slug: str
    label: str
    reference_time: datetime | None
    age_hours: float | None
    state: Literal["current", "overdue", "unpublished"]
    last_cycle: str | None = None
    """``published``, ``unchanged``, ``notCovering`` or ``failed``."""


class SweepHour(Part, frozen=True):
    """``ahead`` is one that the chain has not reached."""

    forecast_hour: int
    valid_at: datetime
    state: HourState
    attempts: int


class Sweep(Part, frozen=True):
    reference_time: datetime
    hours: list[SweepHour]


class Gap(Part, frozen=True):
    reference_time: datetime
    forecast_hour: int
    valid_at: datetime
    attempts: int
    reason: str
    filled_by: datetime | None
    """The older run that the map shows meanwhile."""


class QueueStatus(Part, frozen=True):
    name: str
    running: int
    waiting: int
    scheduled: int


class FailureGroup(Part, frozen=True):
    cause: str
    count: int
    last_at: datetime
    subjects: list[str]
    """The latest few jobs or models."""
    last_detail: str


class Transport(Part, frozen=True):
    """One feed's requests to one host, in the clock hour that begins ``at``."""

    at: datetime
    feed: str
    host: str
    requests: int
    failures: int
    bytes: int
    request_s: float
    waiting_s: float


class Status(Part, frozen=True):
    """Failures and transport are of the last 24 hours."""

    generated_at: datetime
    service: Literal["running", "stopped", "neverStarted", "unknown"]
    alerts: list[str]
    workers: list[WorkerStatus]
    feeds: list[FeedStatus]
    sweep: Sweep | None
    gaps: list[Gap]
    queues: list[QueueStatus]
    failures: list[FailureGroup]
    transport: list[Transport]


class _Records(msgspec.Struct):
    has_started: bool | None = False
    workers: list[WorkerStatus] = []
    chains: dict[datetime, Chain] = {}
    queues: list[QueueStatus] = []
    events: list[Event] = []

    def named(self, name: str) -> list[Event]:
        return [event for event in self.events if event.name == name]


def read_status(settings: Settings, database: Database | None = None) -> Status:
    """Nothing is created or changed. What cannot be read becomes an alert."""
    now, alerts = datetime.now(UTC), []
    try:
        if database:
            records = _read_records(database, now)
        else:
            with closing(Database(settings)) as own:
                records = _read_records(own, now)
    except DatabaseError as error:
        records = _Records(has_started=None)
        alerts.append(str(error))
    try:
        manifest = ScoreStore(settings.output).manifest()
        held = {hour.valid_at: hour for hour in manifest.hours} if manifest else {}
        feeds = _feeds(settings, records, held, now)
    except (SondecastError, OSError) as error:
        held, feeds = {}, []
        alerts.append(f"the output cannot be read: {describe(error)}")

    is_running = any(worker.is_alive for worker in records.workers)
    failures = _failures(records.named(news.FAILED))
    found_gaps = [
        _gap(run, hour, records.chains[run][hour], held)
        for run, hour in gaps(records.chains, held, settings, now)
    ]
    return Status(
        generated_at=now,
        service="running"
        if is_running
        else {True: "stopped", False: "neverStarted", None: "unknown"}[records.has_started],  # type: ignore[arg-type]
        alerts=alerts + _alerts(records, feeds, failures, now),
        workers=records.workers,
        feeds=feeds,
        sweep=_sweep(records.chains, held, settings),
        gaps=found_gaps,
        queues=records.queues,
        failures=failures,
        transport=_transport(records.named(news.TRANSPORT)),
    )


def _read_records(database: Database, now: datetime) -> _Records:
    if not database.exists():
        return _Records()
    with database.transaction() as connection:
        rows = connection.execute(sa.select(WORKERS).order_by(WORKERS.c.id)).all()
    workers = [
        WorkerStatus(
            row.id,
            row.queues,
            datetime.fromtimestamp(row.seen_at_s, UTC),
            not row.has_stopped and now.timestamp() - row.seen_at_s < row.rescue_s,
        )
        for row in rows
    ]
    board = Board(database)
    queues = [
        QueueStatus(name, depth["running"], depth["waiting"], depth["scheduled"])
        for name, depth in board.depths().items()
    ]
    events = EventLog(database).after(0, (news.FAILED, news.TRANSPORT, news.CYCLE))
    return _Records(True, workers, board.chains(), queues, events)


def _feeds(
    settings: Settings, records: _Records, held: Mapping[datetime, Hour], now: datetime
) -> list[FeedStatus]:
    config, cycles = settings.config, records.named(news.CYCLE)
    last_cycle = cycles[-1].data if cycles else {}
    try:
        with Reader(settings.output) as reader:
            stamps = reader.runs().runs
    except AbsentError:
        stamps = {}
    models = config.soaring.models
    slugs = [slug.lower() for slug in models] if models is not None else [*stamps, *last_cycle]
    feeds = [
        _feed(
            feed,
            datetime.fromisoformat(stamps[slug].reference_time) if slug in stamps else None,
            last_cycle.get(slug),
            _OVERDUE_RUNS_TO_WARN,
            now,
        )
        for slug, feed in FEEDS.items()
        if slug in slugs
    ]
    if held or (config.propagation.enabled and records.has_started):
        newest = max((hour.reference_time for hour in held.values()), default=None)
        feeds.append(_feed(configured_map_feed(config), newest, None, OVERDUE_RUNS_TO_WARN, now))
    return feeds


def _feed(
    feed: AnyFeed, run: datetime | None, last_cycle: str | None, overdue_limit: int, now: datetime
) -> FeedStatus:
    if run is None:
        return FeedStatus(feed.slug, feed.label, None, None, "unpublished", last_cycle)
    age_hours = round((now - run) / _HOUR, 2)
    if isinstance(feed, Feed):
        is_overdue = overdue_runs(feed, run, now) >= overdue_limit
    else:
        is_overdue = age_hours > _SATELLITE_QUIET_HOURS
    state: Literal["overdue", "current"] = "overdue" if is_overdue else "current"
    return FeedStatus(feed.slug, feed.label, run, age_hours, state, last_cycle)


def _sweep(
    chains: Mapping[datetime, Chain], held: Mapping[datetime, Hour], settings: Settings
) -> Sweep | None:
    run = max([*chains, *(hour.reference_time for hour in held.values())], default=None)
    if run is None:
        return None
    hours = []
    for hour in range(last_hour_of(settings, run) + 1):
        valid_at, attempts = run + hour * _HOUR, chains.get(run, {}).get(hour, [])
        is_held = valid_at in held and held[valid_at].reference_time == run
        state = "published" if is_held else _hour_state(attempts)
        used = HourId.of(attempts[-1].id).attempt if attempts else 0
        hours.append(SweepHour(hour, valid_at, state, used))
    return Sweep(run, hours)


def _hour_state(attempts: list[Entry]) -> HourState:
    if not attempts:
        return "ahead"
    last, job = attempts[-1], HourId.of(attempts[-1].id)
    if not last.is_active:
        return "published" if last.state == "done" else "failed"  # It has been pruned since.
    if job.waits:
        return "late"
    if last.state == "running":
        return "running"
    return "retrying" if job.attempt > 1 else "queued"


def _gap(run: datetime, hour: int, attempts: list[Entry], held: Mapping[datetime, Hour]) -> Gap:
    valid_at, last = run + hour * _HOUR, attempts[-1]
    reasons = [entry.error for entry in attempts if entry.error]
    if HourId.of(last.id).waits and last.is_active:
        reason = "not published yet, though later hours are"
    elif last.state == "cancelled":
        reason = "cancelled"
    else:
        reason = reasons[-1] if reasons else "it is no longer in the output"
    older = held[valid_at].reference_time if valid_at in held else None
    return Gap(run, hour, valid_at, HourId.of(last.id).attempt, reason, older)


def _failures(events: list[Event]) -> list[FailureGroup]:
    by_cause: dict[str, list[Event]] = defaultdict(list)
    for event in reversed(events):
        by_cause[event.data["cause"]].append(event)
    return [
        FailureGroup(
            cause,
            len(its),
            its[0].at,
            [*dict.fromkeys(event.data["subject"] for event in its)][:_SUBJECTS_SHOWN],
            its[0].data["detail"],
        )
        for cause, its in by_cause.items()
    ]


def _transport(events: list[Event]) -> list[Transport]:
    groups: dict[tuple[datetime, str, str], list[HostFigures]] = defaultdict(list)
    for event in events:
        at = event.at.replace(minute=0, second=0, microsecond=0)
        for host, figures in event.data["hosts"].items():
            groups[at, event.data["feed"], host].append(msgspec.convert(figures, HostFigures))
    return [
        Transport(
            *key,
            requests=sum(each.requests for each in its),
            failures=sum(each.failures for each in its),
            bytes=sum(each.bytes for each in its),
            request_s=round(sum(each.request_s for each in its), 3),
            waiting_s=round(sum(each.waiting_s for each in its), 3),
        )
        for key, its in sorted(groups.items())
    ]


def _alerts(
    records: _Records, feeds: list[FeedStatus], failures: list[FailureGroup], now: datetime
) -> list[str]:
    alerts = []
    served = {queue for worker in records.workers if worker.is_alive for queue in worker.queues}
    if records.has_started and not served:
        alerts.append("no worker is running, so nothing is being updated")
    elif unserved := [q.name for q in records.queues if q.waiting and q.name not in served]:
        alerts.append(f"no worker takes the jobs that wait in {', '.join(unserved)}")
    answers = (
        event.at
        for event in records.named(news.TRANSPORT)
        if any(figures["bytes"] for figures in event.data["hosts"].values())
    )
    since = max([now - _OUTAGE_SHOWN_FOR, *answers])
    alerts += [
        f"{group.cause}: {group.last_detail}"
        for group in failures
        if group.cause == causes.NO_NETWORK and group.last_at > since
    ]
    cycles = records.named(news.CYCLE)
    for feed in feeds:
        fruitless = sum(feed.slug in cycle.data for cycle in cycles)
        if feed.state == "overdue" and feed.reference_time:
            found = f"nothing newer than {utc_text(feed.reference_time)} has been published"
        elif feed.state == "unpublished" and fruitless >= _CYCLES_TO_WARN:
            found = f"nothing has been published in {fruitless} cycles"
        else:
            continue
        advice = "it covers no launch" if feed.last_cycle == "notCovering" else _ADVICE
        alerts.append(f"{feed.slug}: {found}; {advice}")
    return alerts


_ADVICE = "`sondecast doctor` shows whether the provider has moved its files"
