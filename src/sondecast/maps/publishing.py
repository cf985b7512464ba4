"""One forecast hour as one unit of work: from a provider, or from files, to a published hour."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

import msgspec

from sondecast.clock import utc_text
from sondecast.contract.maps import LOCAL_MODEL, Bounds, MapHour
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.feeds.noaa import HRRR_NATIVE
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import ConformalCone
from sondecast.harvest import runs
from sondecast.harvest.files import LocalStep
from sondecast.harvest.forecast import forecast_hour, is_synthetic
from sondecast.harvest.readings import Area
from sondecast.harvest.step import HarvestedStep, harvest_step
from sondecast.maps.resources import give_back_large_blocks
from sondecast.maps.store import HOURS, WHOLE_EARTH, FormatError, MapStore, is_smaller
from sondecast.radio.summary_table import ABSENT, LAPSE, VARIABLES, SummaryTable
from sondecast.storage.bucket import BucketError
from sondecast.wire import Client, Meter, UnreachableError

_KM_PER_DEGREE = 111.2


@dataclass(frozen=True)
class HourOutcome:
    status: Literal["published", "present", "superseded", "outranked"]
    """Only "published" changed anything. Else it was there, or a newer run or a better layer is."""
    hour: MapHour
    """What the store now has for that valid time."""


def publish_hour(
    store: MapStore,
    client: Client,
    run: datetime,
    hour: int,
    bounds: Bounds | None = None,
    feed: Feed = HRRR_NATIVE,
    meter: Meter | None = None,
    wanted: Bounds | None = None,
) -> HourOutcome:
    """Fetch, score and publish an hour, unless the store has it, or a newer or better one.

    It may be repeated, killed, or run by several workers at once. ``NotPublishedError`` means
    that the provider does not have the hour; any other error is a failure. ``meter`` is given
    the requests, whatever comes of them. ``wanted`` is the map's own area, if ``bounds`` is not.
    """

    def harvest() -> HarvestedStep:
        with client.session(feed.bases) as session:
            session.meter = meter or session.meter
            return harvest_step(feed, run, hour, Area(bounds), session)

    recipe, held = _recipe(feed.slug, bounds), _held(store, run + timedelta(hours=hour))
    # What is plain before the download spares it. Only the providers' own weather is surely real.
    if held and held.model == feed.slug and not (held.synthetic and client.mirror is None):
        if (held.reference_time, held.recipe) == (run, recipe) or held.reference_time > run:
            return HourOutcome("present" if held.reference_time == run else "superseded", held)
        if is_smaller(bounds or WHOLE_EARTH, held, wanted):
            return HourOutcome("outranked", held)
    return _publish(store, harvest, feed.slug, recipe, bounds, wanted)


def publish_local_hour(
    store: MapStore, step: LocalStep, bounds: Bounds | None = None, wanted: Bounds = WHOLE_EARTH
) -> HourOutcome:
    """The same from a step of ``survey_files``. It is made again only if its fields change."""
    recipe, held = (
        _recipe(f"{LOCAL_MODEL} {step.checksum:08x}", bounds),
        _held(store, step.valid_at),
    )
    if held and (held.reference_time, held.recipe) == (step.reference_time, recipe):
        return HourOutcome("present", held)
    return _publish(store, lambda: step.read(Area(bounds)), LOCAL_MODEL, recipe, bounds, wanted)


def _recipe(source: str, bounds: Bounds | None) -> str:
    return f"{source} {','.join(str(float(edge)) for edge in bounds) if bounds else 'all'}"


def _held(store: MapStore, valid_at: datetime) -> MapHour | None:
    # This mends what a killed worker left, and finds an unusable output before the download does.
    store.rebuild_manifest()
    return store.inventory().winners().get(valid_at)


def _publish(
    store: MapStore,
    harvest: Callable[[], HarvestedStep],
    model: str,
    recipe: str,
    bounds: Bounds | None,
    wanted: Bounds | None,
) -> HourOutcome:
    give_back_large_blocks()
    air = harvest()
    # These load the kernels, which an hour that is late or already there does not need.
    from sondecast.maps.pictures import image_bounds
    from sondecast.radio.scoring import summarise_grid

    lattice, valid_at = Area(bounds).cells_on(air.grid).lattice, air.valid_at
    hour = MapHour(
        generated_at=store.now(),
        folder="",
        store="",
        images={},
        size_bytes=0,
        synthetic=is_synthetic(air.readings),
        valid_at=valid_at,
        reference_time=air.reference_time,
        forecast_hour=forecast_hour(valid_at, air.reference_time),
        model=model,
        levels="native" if air.is_on_native_levels else "pressure",
        cell_km=_cell_km(lattice),
        rain_source=air.rain_source,
        image_bounds=image_bounds(lattice, bounds),
        recipe=recipe,
    )
    is_added, held = False, store.inventory().settled(hour, wanted)
    if held is None:
        planes = summarise_grid(air)
        del air  # The levels are most of the memory.
        hour, files = _drawn(store, hour, lattice, planes)
        del planes
        is_added = store.add_hour(hour, files, wanted)
        held = store.inventory().winners().get(valid_at, hour)
    if (held.reference_time, held.recipe) == (hour.reference_time, recipe):
        return HourOutcome("published" if is_added else "present", held)
    return HourOutcome(
        "superseded" if held.reference_time > hour.reference_time else "outranked", held
    )


def _cell_km(lattice: Lattice) -> float:
    """A cone's steps are in metres, and the others' in degrees."""
    is_cone = isinstance(lattice.projection, ConformalCone)
    return round(abs(float(lattice.step_y)) * (0.001 if is_cone else _KM_PER_DEGREE), 1)


def _drawn(
    store: MapStore, hour: MapHour, lattice: Lattice, planes: SummaryTable
) -> tuple[MapHour, dict[str, bytes]]:
    from sondecast.maps.layers import draw_layer
    from sondecast.radio.scoring import score_grid

    if (planes[LAPSE] == ABSENT).all():
        raise SondecastError("no cell has a column that reaches 1 km above its lowest level")
    folder = store.new_folder(HOURS, f"{hour.valid_at:%Y%m%dT%H}Z_f{hour.forecast_hour:02}")
    drawn = draw_layer(
        folder,
        lattice,
        hour.image_bounds,
        score_grid(planes),
        [(variable, planes[variable.planes]) for variable in VARIABLES],
        {"valid_time": hour.valid_at, "reference_time": hour.reference_time},
        {"model": hour.model, "levels": hour.levels, "rain_source": hour.rain_source},
        synthetic=hour.synthetic,
    )
    whole = msgspec.structs.replace(
        hour, folder=folder, store=drawn.store, images=drawn.images, size_bytes=drawn.size_bytes
    )
    return whole, drawn.files


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swept:
    run: datetime
    hour: int
    result: HourOutcome | Exception
    seconds: float


def newest_run(feed: Feed, client: Client, hour: int, now: datetime) -> datetime | None:
    """The newest run, of today and yesterday, that has published ``hour``."""
    reaching = tuple(h for h in feed.run_hours if hour <= feed.last_hour(now.replace(hour=h)))
    feed = replace(feed, run_hours=reaching)
    with client.session(feed.bases) as session:
        run = runs.newest_complete_run(feed, hour, session, now)
    if run and runs.overdue_runs(feed, run, now) >= runs.OVERDUE_MAP_RUNS:
        log.warning("%s: nothing newer than the run of %s was found", feed.slug, utc_text(run))
    return run


def sweep_run(
    store: MapStore,
    client: Client,
    feed: Feed,
    run: datetime,
    hours: Sequence[int],
    bounds: Bounds | None,
    meter: Meter,
    wanted: Bounds | None = None,
) -> Iterator[Swept]:
    """What would befall every hour alike is raised: wrong settings, no network, no output."""
    for hour in hours:
        swept = _tried(
            run, hour, partial(publish_hour, store, client, run, hour, bounds, feed, meter, wanted)
        )
        is_offline = isinstance(swept.result, UnreachableError) and not meter.read().accepted_bytes
        if isinstance(swept.result, Exception) and (
            is_offline or isinstance(swept.result, InputError)
        ):
            raise swept.result
        yield swept


def sweep_files(
    store: MapStore, steps: Sequence[LocalStep], bounds: Bounds | None, wanted: Bounds
) -> Iterator[Swept]:
    """The newest run goes first, so that older ones are scored only for its gaps."""
    for step in sorted(steps, key=lambda it: (-it.reference_time.timestamp(), it.valid_at)):
        hour = forecast_hour(step.valid_at, step.reference_time)
        yield _tried(
            step.reference_time, hour, partial(publish_local_hour, store, step, bounds, wanted)
        )


def _tried(run: datetime, hour: int, publish: Callable[[], HourOutcome]) -> Swept:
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
    return Swept(run, hour, result, time.monotonic() - started_at)
