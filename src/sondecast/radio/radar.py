"""Scores the current hour again, with the rain that radar measures."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from sondecast.contract.maps import MapHour, RadarLayer
from sondecast.feeds.observations import MRMS, RadarFeed
from sondecast.grib.grid import Lattice, cell_centres
from sondecast.maps.inventory import MadeUpWeatherError
from sondecast.maps.pruning import prune
from sondecast.maps.resources import give_back_large_blocks
from sondecast.maps.store import MapStore
from sondecast.maps.variables import ABSENT, Variable
from sondecast.observed.radar import RadarPicture, newest_picture
from sondecast.physics.radio.rain import ABSORBS_FROM_GHZ
from sondecast.radio.map_kind import (
    BAND_PICTURES,
    HILL_PICTURES,
    RAIN_PICTURE,
    is_first_release,
    score_grid,
)
from sondecast.radio.reading import read_summary_table
from sondecast.radio.summary_table import RADAR_VARIABLE, RAIN
from sondecast.sphere import shared_deg2
from sondecast.wire import Client, Meter

FRESH_FOR = timedelta(minutes=15)

RadarStatus = Literal["updated", "unchanged", "noHour", "noPicture", "noCoverage", "madeUpHour"]


@dataclass(frozen=True)
class RadarOutcome:
    """What came of looking for a new radar picture."""

    status: RadarStatus
    """Only "updated" changed the scores. After the last four, the model's rain stands."""
    radar: RadarLayer | None = None


def update_radar(
    store: MapStore,
    client: Client,
    now: datetime | None = None,
    feed: RadarFeed = MRMS,
    meter: Meter | None = None,
) -> RadarOutcome:
    """Lay the newest picture over the finest layer that holds ``now``, and drop the stale ones.

    It may be repeated, killed, or run by several workers at once. It raises when the hosts fail.
    """
    now = now or store.clock()
    # First, so that an outage of the radar hosts does not leave an old layer listed.
    prune(store, None, now)
    found = store.inventory()
    current = next((it for it in found.timeline() if it.is_current(now)), None)
    if current is None:
        return RadarOutcome("noHour")
    layer = next((it for it in current.layers if shared_deg2(it.image_bounds, feed.bounds)), None)
    if layer is None:
        return RadarOutcome("noCoverage")
    hour = found.winners(layer.model)[layer.step_at or layer.valid_at]
    last_at = hour.radar.observed_at if hour.radar else None
    give_back_large_blocks()
    with client.labelled("mrms").session() as session:
        session.meter = meter or session.meter
        picture = newest_picture(feed, session, now, now - FRESH_FOR, last_at)
    if picture is None:
        return RadarOutcome("unchanged" if hour.radar else "noPicture", hour.radar)
    return _lay_over(store, hour, picture)


def _lay_over(store: MapStore, hour: MapHour, picture: RadarPicture) -> RadarOutcome:
    """Add a layer to an hour with the picture's rain, and the scores that follow from it.

    The hour's own files are left alone, so its scores count again when the picture expires.
    """
    if picture.synthetic and not hour.synthetic:
        raise MadeUpWeatherError(store.kind.folder)
    if hour.synthetic and not picture.synthetic:
        return RadarOutcome("madeUpHour")
    # This loads a kernel, which an update that finds nothing new does not need.
    from sondecast.maps.layers import make_layer

    lattice, table = read_summary_table(store, hour)
    measured = _on_cells(picture, lattice)
    if (measured == ABSENT).all():
        return RadarOutcome("noCoverage")
    np.copyto(table[RAIN], measured, where=measured != ABSENT)

    values: dict[Variable, NDArray[Any]]
    values = score_grid(table) | {RADAR_VARIABLE: measured}
    del table
    # The first release's pictures would disagree with these scores on every band.
    from_ghz = 0 if is_first_release(hour) else ABSORBS_FROM_GHZ
    pictures = (*BAND_PICTURES.items(), *HILL_PICTURES.items())
    absorbed = [it for band, it in pictures if band.frequency_ghz >= from_ghz]
    observed_at = picture.observed_at
    layer, files = make_layer(store, hour, lattice, values, [*absorbed, RAIN_PICTURE], observed_at)
    rain_image = layer.images.pop(RAIN_PICTURE.name)
    radar = RadarLayer(
        **asdict(replace(layer, images=hour.images | layer.images)),
        observed_at=observed_at,
        expires_at=min(observed_at + FRESH_FOR, hour.ends_at),
        over=hour.folder,
        rain_image=rain_image,
    )
    if store.add_radar(radar, files):
        return RadarOutcome("updated", radar)
    winners = store.inventory().winners(hour.model)
    return RadarOutcome("unchanged", winners.get(hour.valid_at, hour).radar)


def _on_cells(picture: RadarPicture, lattice: Lattice) -> NDArray[np.int16]:
    """Return each cell's mean rain, as it is stored. One pixel of nine would make it flicker."""
    from sondecast.maps.pictures import cell_size_deg
    from sondecast.radio.kernels.rain import average_rain

    sizes = zip(cell_size_deg(lattice), cell_size_deg(picture.lattice), strict=True)
    reach_rows, reach_columns = (int(cell / pixel / 2) for cell, pixel in sizes)
    pixels = _pixels_under(lattice, picture.lattice)
    measured = np.empty(len(pixels), np.int16)
    per_step = 1 / RADAR_VARIABLE.step
    average_rain(picture.rain_mm_h, pixels, reach_rows, reach_columns, per_step, measured)
    return measured


@lru_cache(maxsize=1)
def _pixels_under(cells: Lattice, pixels: Lattice) -> NDArray[np.int32]:
    rows = zip(*cell_centres(cells), strict=True)
    return np.concatenate([pixels.nearest_cells(*row) for row in rows], dtype=np.int32)
