"""Work out the published run of each feed and map, and whether it is overdue."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Literal

from sondecast.clock import HOUR
from sondecast.feeds import AnyFeed
from sondecast.feeds.declaration import Feed
from sondecast.feeds.overrides import configured_feeds
from sondecast.harvest.runs import OVERDUE_MAP_RUNS, OVERDUE_MODEL_RUNS, overdue_runs
from sondecast.jobs import notices
from sondecast.jobs.job import Settings
from sondecast.jobs.status.job_state import JobState, MapState
from sondecast.jobs.status.report import FeedStatus
from sondecast.language import tr
from sondecast.maps.store import MapStore
from sondecast.reader import AbsentError, Reader, ReadError
from sondecast.soaring.map.kind import THERMALS

# Sunshine is not measured at night, nor haze under cloud.
_SATELLITE_QUIET_HOURS = 24


def feed_statuses(
    settings: Settings, jobs: JobState, maps: Mapping[str, MapState], now: datetime
) -> list[FeedStatus]:
    """Return the published run and the state of each feed and map in use."""
    cycles = jobs.named(notices.CYCLE)
    last_cycle = cycles[-1].data if cycles else {}
    try:
        with Reader(settings.output) as reader:
            stamps = reader.runs().runs
    except AbsentError:
        stamps = {}
    models = settings.config.soaring.models
    slugs = [slug.lower() for slug in models] if models is not None else [*stamps, *last_cycle]
    scheduled = {slug: it for slug, it in _scheduled_feeds(settings).items() if slug in slugs}
    mapped = _map_statuses(settings, scheduled, last_cycle, now)
    feeds = [
        _feed(
            feed,
            datetime.fromisoformat(stamps[slug].reference_time) if slug in stamps else None,
            last_cycle.get(slug),
            OVERDUE_MODEL_RUNS,
            now,
        )
        for slug, feed in scheduled.items()
        if not (slug in mapped and last_cycle.get(slug) == "notCovering")  # It is for the map.
    ]
    feeds += mapped.values()
    for each in maps.values():
        if each.published or (each.plan.settings.enabled and jobs.has_started):
            newest = max((hour.reference_time for hour in each.published.values()), default=None)
            feed = replace(each.plan.scheduled_feed, slug=each.name)
            feeds.append(_feed(feed, newest, None, OVERDUE_MAP_RUNS, now))
    return feeds


def _map_statuses(
    settings: Settings, feeds: Mapping[str, AnyFeed], last_cycle: Mapping[str, str], now: datetime
) -> dict[str, FeedStatus]:
    """Return, by model, the state of each soaring map that is published or is being made."""
    if not settings.config.soaring.map:
        return {}
    manifest = MapStore(THERMALS, settings.output).manifest()
    runs = {run.model: run.reference_time for run in (manifest and manifest.runs) or ()}
    return {
        slug: _feed(
            replace(feed, slug=name, label=tr("{model} soaring map", model=feed.label)),
            *(runs.get(slug), last_cycle.get(name), OVERDUE_MODEL_RUNS, now),
        )
        for slug, feed in feeds.items()
        if (name := notices.map_activity(slug)) in last_cycle or slug in runs
    }


def _scheduled_feeds(settings: Settings) -> dict[str, AnyFeed]:
    """Return the feeds with the runs that are built.

    Settings that say nothing of windgrams may be those of a server, with the builds elsewhere.
    """
    feeds, soaring = configured_feeds(settings.config), settings.config.soaring
    if soaring.models is None and not soaring.schedule:
        with suppress(ReadError), Reader(settings.output) as reader:
            for slug, entry in reader.catalogue().by_slug().items():
                runs = getattr(entry, "run_hours", None)
                if runs and isinstance(feed := feeds.get(slug), Feed):
                    feeds[slug] = replace(feed, run_hours=tuple(runs))
    return feeds


def _feed(
    feed: AnyFeed, run: datetime | None, last_cycle: str | None, overdue_limit: int, now: datetime
) -> FeedStatus:
    if run is None:
        return FeedStatus(feed.slug, feed.label, None, None, "unpublished", last_cycle)
    age_hours = round((now - run) / HOUR, 2)
    if isinstance(feed, Feed):
        is_overdue = overdue_runs(feed, run, now) >= overdue_limit
    else:
        is_overdue = age_hours > _SATELLITE_QUIET_HOURS
    state: Literal["overdue", "current"] = "overdue" if is_overdue else "current"
    return FeedStatus(feed.slug, feed.label, run, age_hours, state, last_cycle)
