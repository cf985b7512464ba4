"""A published hour's scores and summaries, at some places or whole. It loads no kernel."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from zarr.api.asynchronous import open_group
from zarr.core.sync import sync

from sondecast.columns import Floats
from sondecast.contract.maps import Layer, MapHour, RadarLayer
from sondecast.grib.grid import Lattice
from sondecast.maps.reading import cells_of, lattice_of
from sondecast.maps.store import MapStore, StoreError
from sondecast.physics.radio import BANDS, Summary
from sondecast.physics.radio.summary import VAPOUR_RISES_M
from sondecast.radio.summary_table import (
    ABSENT,
    ALOFT_VARIABLE,
    NO_SCORE,
    RADAR_VARIABLE,
    RAIN_VARIABLE,
    SCORED_VARIABLES,
    VAPOUR_ALOFT,
    VARIABLES,
    SummaryTable,
    Variable,
    summary_of,
)
from sondecast.storage import is_bucket
from sondecast.storage.bucket import explained

Stored = dict[str, NDArray[Any]]
RadarChoice = Callable[[MapHour, datetime], RadarLayer | None]

_log = logging.getLogger(__name__)

_HOURS_AT_ONCE = 24
_SUMMARY_NAMES = [variable.name for variable in VARIABLES]


@dataclass(frozen=True)
class Sampled:
    """One hour at some places. Arrays are ``[place]``, and NaN off the grid."""

    hour: MapHour
    is_covered: NDArray[np.bool_]
    summary: Summary
    scores: dict[str, Floats]
    """By band: the very numbers that the images show."""
    radar: RadarLayer | None
    """The layer that was used, if one was."""
    has_radar_rain: NDArray[np.bool_]


def sample_hours(
    store: MapStore,
    hours: Sequence[MapHour],
    lats: ArrayLike,
    lons: ArrayLike,
    now: datetime,
    radar_of: RadarChoice = MapHour.radar_at,
) -> list[Sampled]:
    """The nearest cell to each place. By default, radar counts while it is fresh at ``now``.

    An hour that cannot be read is left out, with a warning.
    """
    places = np.atleast_1d(np.asarray(lats, float)), np.atleast_1d(np.asarray(lons, float))

    def sample(hour: MapHour) -> Sampled | None:
        try:
            return _sample(store, hour, places, radar_of(hour, now))
        except StoreError as error:
            _log.warning("%s", error)
            return None

    if not is_bucket(store.storage.location):
        return [*filter(None, map(sample, hours))]
    with ThreadPoolExecutor(_HOURS_AT_ONCE) as pool:
        return [*filter(None, pool.map(sample, hours))]


def read_summary_table(store: MapStore, hour: MapHour) -> tuple[Lattice, SummaryTable]:
    """What every cell's scores are made from, as it is stored."""
    lattice, stored = sync(_read(store, hour, [it.name for it in SCORED_VARIABLES]))
    planes = np.empty((VAPOUR_ALOFT, lattice.rows * lattice.columns), np.int16)
    for variable in SCORED_VARIABLES:
        integers = stored.pop(variable.name)
        planes[variable.planes] = integers.reshape(*integers.shape[:-2], -1)
    return lattice, planes


def read_model_rain(store: MapStore, hour: MapHour) -> tuple[Lattice, Floats]:
    """The forecast rain in mm/h, ``[row, column]``, NaN where the model gave none."""
    return _read_whole(store, hour, RAIN_VARIABLE)


def read_radar_rain(store: MapStore, radar: RadarLayer) -> tuple[Lattice, Floats]:
    """The measured rain in mm/h, ``[row, column]``, NaN where the radars cannot tell."""
    return _read_whole(store, radar, RADAR_VARIABLE)


def _read_whole(store: MapStore, layer: Layer, variable: Variable) -> tuple[Lattice, Floats]:
    lattice, stored = sync(_read(store, layer, [variable.name]))
    integers = stored[variable.name]
    return lattice, np.where(integers == ABSENT, np.nan, integers * variable.step)


def _sample(
    store: MapStore, hour: MapHour, places: tuple[Floats, Floats], radar: RadarLayer | None
) -> Sampled:
    lattice, stored = _read_at(store, hour, [*_SUMMARY_NAMES, "score"], places)
    stored.setdefault(ALOFT_VARIABLE.name, np.full((len(VAPOUR_RISES_M), len(places[0])), ABSENT))
    if radar:
        try:
            stored |= _read_at(store, radar, [RADAR_VARIABLE.name, "score"], places)[1]
        except StoreError:
            radar = None  # It has been pruned since the manifest was read.
    scores = np.where(stored["score"] == NO_SCORE, np.nan, stored["score"])
    is_covered = lattice.place(*places).indexes >= 0
    measured = stored.get(RADAR_VARIABLE.name, np.full(len(is_covered), ABSENT)) != ABSENT
    by_band = {band.name: row for band, row in zip(BANDS, scores, strict=True)}
    return Sampled(hour, is_covered, summary_of(stored), by_band, radar, measured)


def _read_at(
    store: MapStore, layer: Layer, names: list[str], places: tuple[Floats, Floats]
) -> tuple[Lattice, Stored]:
    with _told_as_unreadable(store, layer):
        if (content := store.storage.read(f"{layer.store}/zarr.json")) is None:
            raise FileNotFoundError("zarr.json is missing")
        group = msgspec.json.decode(content)
        lattice = lattice_of(group["attributes"]["grid"])
        cells, arrays = lattice.place(*places).indexes, group["consolidated_metadata"]["metadata"]
        return lattice, {
            name: cells_of(store.storage, f"{layer.store}/{name}", arrays[name], cells)
            for name in names
            if name in arrays or name != ALOFT_VARIABLE.name
        }


async def _read(store: MapStore, layer: Layer, names: list[str]) -> tuple[Lattice, Stored]:
    with _told_as_unreadable(store, layer):
        zarr_store = store.storage.zarr_store()
        group = await open_group(zarr_store, path=layer.store, mode="r", zarr_format=3)
        lattice = lattice_of(group.attrs["grid"])

        async def values(name: str) -> NDArray[Any]:
            array: Any = await group.getitem(name)
            # Zarr takes a lost file for an array with no values in it.
            if not await zarr_store.exists(f"{layer.store}/{name}/c{'.0' * array.ndim}"):
                raise FileNotFoundError(f"{name} is missing")
            return np.asarray(await array.getitem(...))

        return lattice, dict(zip(names, await asyncio.gather(*map(values, names)), strict=True))


@contextmanager
def _told_as_unreadable(store: MapStore, layer: Layer) -> Iterator[None]:
    with explained(store.storage.location):
        try:
            yield
        except (OSError, ValueError, LookupError, RuntimeError, msgspec.DecodeError) as error:
            raise StoreError(
                f"{store.storage.location}/{layer.folder} cannot be read ({error}); if it has not "
                "just been pruned, delete that folder and run `sondecast propagation` again"
            ) from error
