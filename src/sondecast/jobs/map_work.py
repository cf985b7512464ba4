"""The jobs of the propagation map, in a job process."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sondecast.clock import utc_text
from sondecast.contract.maps import MapHour
from sondecast.feeds.declaration import Feed
from sondecast.feeds.noaa import HRRR_NATIVE
from sondecast.feeds.overrides import configured_map_feed
from sondecast.harvest.runs import first_absent
from sondecast.harvest.step import NotPublishedError
from sondecast.jobs import causes
from sondecast.jobs.job import Job, Result, Settings
from sondecast.jobs.notices import PROPAGATION_UPDATED, Notice, Notify, job_client
from sondecast.jobs.plan import last_hour_of
from sondecast.maps.pruning import prune
from sondecast.maps.publishing import publish_hour
from sondecast.maps.store import MapStore
from sondecast.radio.radar import update_radar
from sondecast.wire import Client, FetchError


def run_hour(job: Job, settings: Settings, tell: Notify) -> Result:
    run, hour = datetime.fromisoformat(job.arguments["run"]), job.arguments["hour"]
    # Any run, as one that was begun before every_hours changed must still be finished.
    feed = replace(configured_map_feed(settings.config), run_hours=HRRR_NATIVE.run_hours)
    store = MapStore(settings.output)
    if not settings.config.propagation.enabled:
        return Result("done", "skipped, as the map is turned off")
    with job_client(settings, [feed], feed.slug, tell) as client:
        try:
            bounds = settings.config.propagation.bounds
            outcome = publish_hour(store, client, run, hour, bounds, feed)
        except NotPublishedError as error:
            if store.clock() >= error.deadline:
                return Result("failed", str(error), causes.NEVER_PUBLISHED)
            is_overtaken = _has_later_hour(feed, client, run, hour, last_hour_of(settings, run))
            return Result("overtaken" if is_overtaken else "late")
    if outcome.status == "superseded":
        return Result("done", "a newer run has this hour")
    if outcome.status == "outranked":
        return Result("done", "a finer layer has this hour")
    # Also when it was already there: a worker may have died between publishing and telling.
    tell(_updated(outcome.hour, outcome.hour.folder, "hour"))
    if outcome.status == "present":
        return Result("done", "already there")
    label = "; synthetic weather" * outcome.hour.synthetic
    return Result("done", f"published {utc_text(outcome.hour.valid_at)}{label}")


def run_radar(job: Job, settings: Settings, tell: Notify) -> Result:
    store = MapStore(settings.output)
    with job_client(settings, [configured_map_feed(settings.config)], "mrms", tell) as client:
        outcome = update_radar(store, client)
    manifest, radar = store.manifest(), outcome.radar
    if radar and manifest and (hour := manifest.current(store.clock())):
        tell(_updated(hour, radar.folder, "radar"))
    is_new = radar and outcome.status == "updated"
    return Result(
        "done", f"laid the rain of {radar.observed_at:%H:%M}Z" if radar and is_new else ""
    )


def run_prune(job: Job, settings: Settings, tell: Notify) -> Result:
    pruned = prune(MapStore(settings.output), settings.config.propagation.keep_hours)
    if pruned.expired_hours:
        tell(Notice(PROPAGATION_UPDATED, {"change": "pruned"}))
    return Result("done", f"freed {pruned.freed_bytes / 1e6:.1f} MB" if pruned else "")


def _has_later_hour(feed: Feed, client: Client, run: datetime, hour: int, last: int) -> bool:
    with client.session(feed.bases) as session, suppress(FetchError):
        later = {hour + 1, last} if hour < last else ()
        return any(not first_absent(feed, run, each, session) for each in later)
    return False


def _updated(hour: MapHour, key: str, change: str) -> Notice:
    data = {
        "change": change,
        "validAt": utc_text(hour.valid_at),
        "referenceTime": utc_text(hour.reference_time),
        "forecastHour": hour.forecast_hour,
    }
    return Notice(PROPAGATION_UPDATED, data, key)
