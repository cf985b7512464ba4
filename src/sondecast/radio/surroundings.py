"""The rain and the skylines around a pair of stations, as far out as both could see a storm."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.maps import Layer, ListedHour, RadarLayer
from sondecast.errors import SondecastError, describe
from sondecast.grib.grid import Indexes, Lattice
from sondecast.language import marked
from sondecast.maps.reading import read_cells
from sondecast.maps.store import MapStore, StoreError
from sondecast.maps.variables import Variable
from sondecast.physics.path.link import radius_km
from sondecast.physics.path.scatter import SEARCHED_KM
from sondecast.radio.summary_table import GROUND_VARIABLE, RADAR_VARIABLE, RAIN_VARIABLE
from sondecast.sphere import GreatCircle, along
from sondecast.terrain.fan import Fan, FanGround

STEP_KM = 3.0
"""HRRR's own spacing."""
NEAR_KM = 40.0
"""A skyline is of elevation tiles this far out, and of the model's ground beyond."""

# As far apart as the beams are wide.
_RADIALS = 180

_log = logging.getLogger(__name__)


class Surroundings:
    """A plane of even steps around a path, on which the map's layers are read.

    Its coordinates are km along the path from the first station, and km to the right of it.
    """

    def __init__(
        self, store: MapStore, circle: GreatCircle, ground_of: Callable[[Fan], FanGround]
    ) -> None:
        self._store, self.circle, self._ground_of = store, circle, ground_of
        self.length_km = length_km = circle.length_km
        self.ends = (0.0, 0.0), (length_km, 0.0)
        self.notes: list[str] = []
        """Marked sentences on what had to be assumed so far."""
        half_km = length_km / 2
        reaches_km = (
            max(half_km, SEARCHED_KM - half_km),
            math.sqrt(max(0, SEARCHED_KM**2 - half_km**2)),
        )
        self._counts = [math.ceil(km / STEP_KM) for km in reaches_km]
        self._cells_on = lru_cache(maxsize=4)(self._nearest_cells)
        self._skylines: list[tuple[Floats, Floats]] = []

    def coordinates(self, points: Indexes) -> tuple[Floats, Floats]:
        """Return where some of the plane's points lie."""
        along_steps, aside_steps = np.divmod(points, 2 * self._counts[1] + 1)
        along_km = self.length_km / 2 + STEP_KM * (along_steps - self._counts[0])
        return along_km, STEP_KM * (aside_steps - self._counts[1])

    def points_at(self, along_km: Floats, aside_km: Floats) -> Indexes:
        """Return the nearest of the plane's points."""
        along_steps, aside_steps = (
            np.rint(km / STEP_KM).astype(int).clip(-count, count) + count
            for km, count in zip(
                (along_km - self.length_km / 2, aside_km), self._counts, strict=True
            )
        )
        return np.asarray(along_steps * (2 * self._counts[1] + 1) + aside_steps)

    def places_at(self, along_km: Floats, aside_km: Floats) -> tuple[Floats, Floats]:
        """Return latitudes and longitudes. Distances on the plane are true to 0.1%."""
        latitude, longitude = self.circle.at(self.length_km / 2)
        onwards = GreatCircle((float(latitude), float(longitude)), self.circle.end)
        ahead_km = along_km - self.length_km / 2
        bearings_deg = onwards.bearings_deg[0] + np.degrees(np.arctan2(aside_km, ahead_km))
        return along(onwards.start, bearings_deg, np.hypot(ahead_km, aside_km))

    def rain_mm_h(
        self, hour: ListedHour, radar: RadarLayer | None
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the rain at each point, and where radar measured it. It is NaN where unknown."""
        measured_mm_h = self._finest([radar] if radar else [], RADAR_VARIABLE)
        is_measured = ~np.isnan(measured_mm_h)
        modelled_mm_h = self._finest([*hour.layers], RAIN_VARIABLE)
        return np.where(is_measured, measured_mm_h, modelled_mm_h), is_measured

    def horizons_mrad(
        self,
        hour: ListedHour,
        altitudes_m: tuple[float, float],
        places: tuple[Floats, Floats],
        lapse_n_per_km: float,
    ) -> Floats:
        """Return the angle of the highest ground short of each place, ``[end, place]``."""
        self._skylines = self._skylines or [self._skyline(hour, side) for side in (0, 1)]
        horizons = []
        for side, (km, ground_m) in enumerate(self._skylines):
            ahead_km, right_km = places[0] - self.ends[side][0], places[1]
            bearings_deg = self._ahead_deg(side) + np.degrees(np.arctan2(right_km, ahead_km))
            radials = np.rint(bearings_deg * _RADIALS / 360).astype(int) % _RADIALS
            used, rows = np.unique(radials, return_inverse=True)
            slopes = (ground_m[used] - altitudes_m[side]) / (1000 * km)
            slopes -= km / (2 * radius_km(lapse_n_per_km))
            short = (np.searchsorted(km, np.hypot(ahead_km, right_km)) - 1).clip(0)
            horizons.append(np.maximum.accumulate(slopes, axis=1)[rows, short])
        return np.asarray(1000 * np.arctan(horizons))

    def _ahead_deg(self, side: int) -> float:
        """Return the bearing, at one end, of the direction in which the path runs."""
        return self.circle.bearings_deg[side] + 180 * side

    def _skyline(self, hour: ListedHour, side: int) -> tuple[Floats, Floats]:
        """Return distances from one end, and the ground there, ``[radial, distance]``."""
        fan = Fan((self.circle.start, self.circle.end)[side], NEAR_KM, _RADIALS)
        km = np.append(
            fan.steps_km(fan.points_per_range)[1:], np.arange(NEAR_KM, SEARCHED_KM, STEP_KM)[1:]
        )
        turns = np.radians(fan.bearings_deg - self._ahead_deg(side))[:, np.newaxis]
        points = self.points_at(self.ends[side][0] + km * np.cos(turns), km * np.sin(turns))
        ground_m = np.nan_to_num(self._finest([*hour.layers], GROUND_VARIABLE))[points]
        try:
            near_m = self._ground_of(fan).ground_m[:, 1:]
        except (SondecastError, OSError) as error:
            _log.warning("no skyline for rain scatter: %s", describe(error))
            near_m = np.full((_RADIALS, np.count_nonzero(km <= NEAR_KM)), np.nan)
        if (is_gap := np.isnan(near_m)).any():
            self.notes = [
                marked(
                    "Some elevation tiles around the stations could not be had, so a hill may hide "
                    "a storm that is listed."
                )
            ]
        # The model's ground can lie above a station in a valley, so a gap hides nothing.
        ground_m[:, : near_m.shape[1]] = np.where(is_gap, 0, near_m)
        return km, ground_m.astype(np.float32)

    def _finest(self, layers: list[Layer], variable: Variable) -> Floats:
        """Return a variable at each point, from the first of the layers that has it there."""
        values = np.full(self._size, np.nan)
        for layer in layers:
            if not (is_lacking := np.isnan(values)).any():
                break
            with suppress(StoreError):  # It has been pruned since the manifest was read.
                stored = read_cells(self._store, layer, [variable], self._cells_on)[1]
                values = np.where(is_lacking, variable.physical(stored[variable.name]), values)
        return values

    @cached_property
    def _size(self) -> int:
        return math.prod(2 * count + 1 for count in self._counts)

    def _nearest_cells(self, lattice: Lattice) -> Indexes:
        return lattice.nearest_cells(*self.places_at(*self.coordinates(np.arange(self._size))))
