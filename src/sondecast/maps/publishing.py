"""Publishes a model's steps on a map, from a provider or from files: one, or a whole run."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Literal

import msgspec

from sondecast.clock import HOUR, forecast_hour, utc_text
from sondecast.contract.maps import LOCAL_MODEL, Bounds, MapHour
from sondecast.errors import InputError
from sondecast.feeds.declaration import Feed
from sondecast.harvest import runs
from sondecast.harvest.files import LocalStep
from sondecast.harvest.ground_cache import GroundCache
from sondecast.harvest.readings import Area
from sondecast.harvest.step import HarvestedStep, harvest_step
from sondecast.maps.inventory import is_smaller
from sondecast.maps.plan import MapPlan
from sondecast.maps.resources import give_back_large_blocks
from sondecast.maps.store import WHOLE_EARTH, FormatError, MapStore, recipe_of
from sondecast.storage.bucket import BucketError
from sondecast.wire import Client, Meter, UnreachableError

log = logging.getLogger(__name__)

_LONGEST_STEP_HOURS = 6


@dataclass(frozen=True)
class HourOutcome:
    status: Literal["published", "present", "superseded", "outranked"]
    """Only "published" changed anything. Else it was there, or a newer run or a better layer is."""
    hour: MapHour
    """What the store now has for that valid time."""


@dataclass(frozen=True)
class SweptHour:
    run: datetime
    hour: int
    result: HourOutcome | Exception
    seconds: float


def publish_hour(
    store: MapStore,
    client: Client,
    plan: MapPlan,
    run: datetime,
    hour: int,
    meter: Meter | None = None,
    wanted: Bounds | None = None,
) -> HourOutcome:
    """Fetch, compute and publish an hour, unless the store has it, or a newer or better one.

    It may be repeated, killed, or run by several workers at once. ``NotPublishedError`` means
    that the provider does not have the hour; any other error is a failure. ``meter`` is given
    the requests, whatever comes of them. ``wanted`` is the map's own area, if the plan's is not.
    """
    # With all of its runs, as one that was begun before the schedule changed must be finished.
    feed, bounds = plan.feed, plan.settings.bounds
    cache = GroundCache(plan.config.state_folder, client.mirror)

    def harvest() -> HarvestedStep:
        with client.labelled(feed.slug).session(feed.bases) as session:
            session.meter = meter or session.meter
            return harvest_step(feed, run, hour, Area(bounds), session, cache)

    recipe = recipe_of(feed.slug, bounds)
    found = _winner_at(store, feed.slug, run + timedelta(hours=hour))
    # What is plain before the download spares it. Only the providers' own weather is surely real.
    if found and not (found.synthetic and client.mirror is None):
        if (found.reference_time, found.recipe) == (run, recipe) or found.reference_time > run:
            return HourOutcome("present" if found.reference_time == run else "superseded", found)
        if is_smaller(bounds or WHOLE_EARTH, found, wanted):
            return HourOutcome("outranked", found)
    return _publish(store, harvest, feed.slug, recipe, bounds, wanted, plan.step_hours(hour))


def newest_run(feed: Feed, client: Client, hour: int, now: datetime) -> datetime | None:
    """Return the newest run, of today and yesterday, that has published ``hour``."""
    reaching = tuple(h for h in feed.run_hours if hour <= feed.last_hour(now.replace(hour=h)))
    feed = replace(feed, run_hours=reaching)
    with client.labelled(feed.slug).session(feed.bases) as session:
        run = runs.newest_complete_run(feed, hour, session, now)
    if run and runs.overdue_runs(feed, run, now) >= runs.OVERDUE_MAP_RUNS:
        log.warning("%s: nothing newer than the run of %s was found", feed.slug, utc_text(run))
    return run


def sweep_run(
    store: MapStore,
    client: Client,
    plan: MapPlan,
    run: datetime,
    hours: Sequence[int],
    meter: Meter,
    wanted: Bounds | None = None,
) -> Iterator[SweptHour]:
    """Publish a run's hours one after another, and yield each as it ends.

    A bad hour costs only itself. An error that every hour would meet is raised: wrong settings,
    no network, no output.
    """
    for hour in hours:
        swept = _tried(
            run, hour, partial(publish_hour, store, client, plan, run, hour, meter, wanted)
        )
        match swept.result:
            case InputError():
                raise swept.result
            case UnreachableError() if not meter.read().accepted_bytes:
                raise swept.result
        yield swept


def sweep_files(
    store: MapStore, steps: Sequence[LocalStep], bounds: Bounds | None, wanted: Bounds
) -> Iterator[SweptHour]:
    """Publish the steps that ``survey_files`` found, and yield each as it ends.

    The newest run goes first, so that older ones are computed only for its gaps.
    """
    for step in sorted(steps, key=lambda it: (-it.reference_time.timestamp(), it.valid_at)):
        run = step.reference_time
        lasts_hours = _spacing_hours(it.valid_at for it in steps if it.reference_time == run)
        publish = partial(_publish_local, store, step, bounds, wanted, lasts_hours)
        yield _tried(run, forecast_hour(step.valid_at, run), publish)


def _spacing_hours(times: Iterable[datetime]) -> int:
    """Return how long each of a run's steps lasts. One with no other near it lasts an hour."""
    gaps = ((later - earlier) // HOUR for earlier, later in pairwise(sorted(times)))
    return min((gap for gap in gaps if gap <= _LONGEST_STEP_HOURS), default=1) or 1


def _publish_local(
    store: MapStore, step: LocalStep, bounds: Bounds | None, wanted: Bounds, lasts_hours: int
) -> HourOutcome:
    """Publish a step from local files. It is made again only if its fields have changed."""
    recipe = recipe_of(f"{LOCAL_MODEL} {step.checksum:08x}", bounds)
    found = _winner_at(store, LOCAL_MODEL, step.valid_at)
    if found and (found.reference_time, found.recipe) == (step.reference_time, recipe):
        return HourOutcome("present", found)
    read = partial(step.read, Area(bounds))
    return _publish(store, read, LOCAL_MODEL, recipe, bounds, wanted, lasts_hours, step.credit)


def _tried(run: datetime, hour: int, publish: Callable[[], HourOutcome]) -> SweptHour:
    started_at = time.monotonic()
    result: HourOutcome | Exception
    try:
        result = publish()
    except (BucketError, FormatError, OSError):
        raise
    except Exception as error:
        # The traceback would keep the hour's levels in memory for the rest of the sweep.
        error.__cause__ = error.__context__ = None
        result = error.with_traceback(None)
    return SweptHour(run, hour, result, time.monotonic() - started_at)


def _winner_at(store: MapStore, model: str, valid_at: datetime) -> MapHour | None:
    # This mends what a killed worker left, and finds an unusable output before the download does.
    store.rebuild_manifest()
    return store.inventory().winners(model).get(valid_at)


def _publish(
    store: MapStore,
    harvest: Callable[[], HarvestedStep],
    model: str,
    recipe: str,
    bounds: Bounds | None,
    wanted: Bounds | None,
    lasts_hours: int,
    credit: tuple[str, str] | None = None,
) -> HourOutcome:
    give_back_large_blocks()
    step = harvest()
    # These load a kernel, which an hour that is late or already there does not need.
    from sondecast.maps.layers import make_layer
    from sondecast.maps.pictures import cell_km, image_bounds
    from sondecast.maps.relief import add_relief

    lattice, valid_at = Area(bounds).cells_on(step.grid).lattice, step.valid_at
    hour = MapHour(
        generated_at=store.now(),
        folder="",
        store="",
        images={},
        size_bytes=0,
        synthetic=step.is_synthetic,
        valid_at=valid_at,
        reference_time=step.reference_time,
        forecast_hour=forecast_hour(valid_at, step.reference_time),
        model=model,
        levels="native" if step.is_on_native_levels else "pressure",
        cell_km=cell_km(lattice),
        rain_source=step.rain_source,
        image_bounds=image_bounds(lattice, bounds),
        recipe=recipe,
        step_hours=lasts_hours if lasts_hours > 1 else msgspec.UNSET,
        credit=(credit[0], credit[1]) if credit else msgspec.UNSET,
    )
    is_added, found = False, store.inventory().preferred_to(hour, wanted)
    if found is None:
        computed = store.kind.compute(step)
        del step  # The levels are most of the memory.
        stored = {variable: variable.stored(array) for variable, array in computed}
        values = {variable: stored.pop(variable) for variable in store.kind.variables}
        layer, files = make_layer(store, hour, lattice, values, store.kind.pictures)
        if ground := store.kind.ground:
            ground_m, extent = ground.physical(values[ground]), hour.image_bounds
            relief = add_relief(store, model, lattice, extent, ground_m, synthetic=hour.synthetic)
            hour = msgspec.structs.replace(hour, relief=relief)
        del computed, values
        hour = msgspec.structs.replace(hour, **msgspec.structs.asdict(layer))
        is_added = store.add_hour(hour, files, wanted)
        found = store.inventory().winners(model).get(valid_at, hour)
    if (found.reference_time, found.recipe) == (hour.reference_time, recipe):
        return HourOutcome("published" if is_added else "present", found)
    is_older = found.reference_time > hour.reference_time
    return HourOutcome("superseded" if is_older else "outranked", found)
