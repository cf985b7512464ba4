"""Each feed's age, and what an operator should be told of."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal

from sondecast.clock import utc_text
from sondecast.contract.propagation import Hour
from sondecast.feeds import FEEDS, AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.hrrr_native import HRRR_NATIVE
from sondecast.feeds.overrides import configured_map_feed
from sondecast.harvest.runs import OVERDUE_MAP_RUNS, OVERDUE_MODEL_RUNS, overdue_runs
from sondecast.jobs import causes, news
from sondecast.jobs.job import HOUR_PREFIX
from sondecast.jobs.settings import Settings
from sondecast.jobs.status.records import Records
from sondecast.jobs.status.report import FailureGroup, FeedStatus
from sondecast.jobs.status.sweep import overtaken_at
from sondecast.reader import AbsentError, Reader

_HOUR = timedelta(hours=1)
_CYCLES_TO_WARN = 3
# A spell of downtime alone cuts two sweeps short.
_OVERTAKEN_SWEEPS_TO_WARN = 3
# Sunshine is not measured at night, nor haze under cloud.
_SATELLITE_QUIET_HOURS = 24
_OUTAGE_SHOWN_FOR = timedelta(minutes=20)
_ADVICE = "`sondecast doctor` shows whether the provider has moved its files"


def feed_statuses(
    settings: Settings, records: Records, held: Mapping[datetime, Hour], now: datetime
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
            OVERDUE_MODEL_RUNS,
            now,
        )
        for slug, feed in FEEDS.items()
        if slug in slugs
    ]
    if held or (config.propagation.enabled and records.has_started):
        newest = max((hour.reference_time for hour in held.values()), default=None)
        feeds.append(_feed(configured_map_feed(config), newest, None, OVERDUE_MAP_RUNS, now))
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


def alerts_of(
    settings: Settings,
    records: Records,
    feeds: list[FeedStatus],
    failures: list[FailureGroup],
    now: datetime,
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
    failed = [event.data["subject"] for event in records.named(news.FAILED)]
    for feed in feeds:
        fruitless, what = sum(feed.slug in cycle.data for cycle in cycles), "cycles"
        if feed.slug == HRRR_NATIVE.slug:
            if not settings.config.propagation.enabled:
                continue
            fruitless, what = sum(it.startswith(("seed", HOUR_PREFIX)) for it in failed), "attempts"
        if feed.state == "overdue" and feed.reference_time:
            found = f"nothing newer than {utc_text(feed.reference_time)} has been published"
        elif feed.state == "unpublished" and fruitless >= _CYCLES_TO_WARN:
            found = f"nothing has been published in {fruitless} {what}"
        else:
            continue
        advice = "it covers no launch" if feed.last_cycle == "notCovering" else _ADVICE
        alerts.append(f"{feed.slug}: {found}; {advice}")
    overtaken = overtaken_at(records.chains, settings)
    if settings.config.propagation.enabled and len(overtaken) >= _OVERTAKEN_SWEEPS_TO_WARN:
        alerts.append(
            f"{HRRR_NATIVE.slug}: newer runs overtook the last {len(overtaken)} sweeps by hour "
            f"{max(overtaken)}, so the later hours are never made; raise every_hours or lower "
            "last_hour under [propagation]"
        )
    return alerts
