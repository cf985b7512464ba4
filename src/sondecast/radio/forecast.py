"""One forecast hour as one unit of work: from a provider, or from files, to a published hour."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sondecast.contract.propagation import Bounds, Hour
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.feeds.hrrr_native import HRRR_NATIVE
from sondecast.harvest.forecast import forecast_hour, is_synthetic
from sondecast.harvest.hour import HourOfAir, NotPublishedError, harvest_hour
from sondecast.harvest.local_hours import LocalHour
from sondecast.harvest.readings import Area
from sondecast.radio.allocator import give_back_large_blocks
from sondecast.radio.planes import ABSENT, LAPSE, VARIABLES
from sondecast.radio.store import HOURS, ScoreStore
from sondecast.wire import Client, Meter

__all__ = ["NotPublishedError", "Outcome", "publish_hour", "publish_local_hour"]

LOCAL_MODEL = "local"


@dataclass(frozen=True)
class Outcome:
    status: Literal["published", "present", "superseded"]
    """Only "published" changed anything. "superseded" means that a newer run has the hour."""
    hour: Hour
    """What the store now has for that valid time."""


def publish_hour(
    store: ScoreStore,
    client: Client,
    run: datetime,
    hour: int,
    bounds: Bounds | None = None,
    feed: Feed = HRRR_NATIVE,
    meter: Meter | None = None,
) -> Outcome:
    """Fetch, score and publish an hour, unless the store has it from this run or a newer one.

    It may be repeated, killed, or run by several workers at once. ``NotPublishedError`` means
    that the provider does not have the hour; any other error is a failure. ``meter`` is given
    the requests, whatever comes of them.
    """

    def harvest() -> HourOfAir:
        with client.session(feed.bases) as session:
            session.meter = meter or session.meter
            return harvest_hour(feed, run, hour, Area(bounds), session)

    valid_at, is_real = run + timedelta(hours=hour), client.mirror is None
    return _publish(store, run, valid_at, feed.slug, "", bounds, harvest, is_real)


def publish_local_hour(store: ScoreStore, step: LocalHour, bounds: Bounds | None = None) -> Outcome:
    """The same from a step of ``survey_files``. It is made again only if its fields change."""
    run, valid_at, fields = step.reference_time, step.valid_at, f"{step.checksum:08x}"
    return _publish(
        store, run, valid_at, LOCAL_MODEL, fields, bounds, lambda: step.read(Area(bounds))
    )


def _publish(
    store: ScoreStore,
    run: datetime,
    valid_at: datetime,
    model: str,
    fields: str,
    bounds: Bounds | None,
    harvest: Callable[[], HourOfAir],
    is_known_real: bool = False,
) -> Outcome:
    area = ",".join(str(float(edge)) for edge in bounds) if bounds else "all"
    recipe = " ".join(filter(None, (model, fields, area)))
    # This mends what a killed worker left, and finds an unusable output before the download does.
    store.rebuild_manifest()
    is_added, hour = False, store.inventory().settled(valid_at, run, recipe, is_known_real)
    if hour is None:
        hour, files = _made(store, harvest, model, recipe, bounds)
        is_added = store.add_hour(hour, files)
        hour = store.inventory().winners().get(valid_at, hour)
    if hour.reference_time > run:
        return Outcome("superseded", hour)
    return Outcome("published" if is_added else "present", hour)


def _made(
    store: ScoreStore,
    harvest: Callable[[], HourOfAir],
    model: str,
    recipe: str,
    bounds: Bounds | None,
) -> tuple[Hour, dict[str, bytes]]:
    give_back_large_blocks()
    air = harvest()
    # These load the kernels, which an hour that is late or already there does not need.
    from sondecast.radio.images import image_bounds
    from sondecast.radio.layers import draw_layer
    from sondecast.radio.scoring import score_grid, summarise_grid

    run, valid_at, rain = air.reference_time, air.valid_at, air.rain_source
    levels: Literal["native", "pressure"] = "native" if air.is_on_native_levels else "pressure"
    lattice, synthetic = Area(bounds).cells_on(air.grid).lattice, is_synthetic(air.readings)
    planes = summarise_grid(air)
    del air  # The levels are most of the memory.
    if (planes[LAPSE] == ABSENT).all():
        raise SondecastError("no cell has a column that reaches 1 km above its lowest level")

    step, extent = forecast_hour(valid_at, run), image_bounds(lattice, bounds)
    folder = store.new_folder(HOURS, f"{valid_at:%Y%m%dT%H}Z_f{step:02}")
    drawn = draw_layer(
        folder,
        lattice,
        extent,
        score_grid(planes),
        [(variable, planes[variable.planes]) for variable in VARIABLES],
        {"valid_time": valid_at, "reference_time": run},
        {"model": model, "levels": levels, "rain_source": rain},
        synthetic=synthetic,
    )
    hour = Hour(
        generated_at=store.now(),
        folder=folder,
        store=drawn.store,
        images=drawn.images,
        size_bytes=drawn.size_bytes,
        synthetic=synthetic,
        valid_at=valid_at,
        reference_time=run,
        forecast_hour=step,
        model=model,
        levels=levels,
        rain_source=rain,
        image_bounds=extent,
        recipe=recipe,
    )
    return hour, drawn.files
