"""What a harvest passes along: the fields that it wants, and what they read at the points."""

import logging
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.feeds.declaration import Row, Window
from sondecast.feeds.parameters import Parameter
from sondecast.grib import Field, Grid
from sondecast.grib.grid import Bounds, Cells, cells_within
from sondecast.physics.air import standard_height_m
from sondecast.sites import Site

log = logging.getLogger(__name__)

SYNTHETIC_MARK = b"sondecast synthetic"
_MARKER_TOLERANCE = 0.5
_HEIGHT_TOLERANCE_M = 1500


class Key(NamedTuple):
    """A parameter on a pressure level, on one of the model's own, or else at its own surface."""

    parameter: Parameter
    hpa: float | None = None
    hybrid: int | None = None

    @property
    def is_aloft(self) -> bool:
        return bool(self.hpa or self.hybrid)

    def __str__(self) -> str:
        label = self.parameter.label
        if self.hybrid:
            return f"{label} on hybrid level {self.hybrid}"
        return f"surface {label}" if self.hpa is None else f"{label} at {self.hpa:g} hPa"


TERRAIN, LAND = Key(Parameter.HEIGHT), Key(Parameter.LAND)


class Want(NamedTuple):
    row: Row
    hpa: int | None = None
    hybrid: int | None = None

    @property
    def key(self) -> Key:
        return Key(self.row.parameter, self.hpa, self.hybrid)

    @property
    def name(self) -> str:
        return self.row.name.format(hpa=self.hpa, hybrid=self.hybrid)


@dataclass(frozen=True)
class Points:
    latitudes: Floats
    longitudes: Floats

    @classmethod
    def of(cls, sites: Iterable[Site]) -> "Points":
        return cls(*np.array([(site.latitude, site.longitude) for site in sites]).T.copy())

    def values_of(self, field: Field) -> Floats:
        return field.sample(self.latitudes, self.longitudes)

    def bearings_rad(self, grid: Grid) -> Floats | None:
        return grid.locate(self.latitudes, self.longitudes).bearings_rad

    def is_same_on(self, grid: Grid, other: Grid) -> bool:
        """Headers of one model may differ in their last digit, so compare where the points fall."""
        ours, theirs = (it.locate(self.latitudes, self.longitudes).indexes for it in (grid, other))
        return grid.points == other.points and np.array_equal(ours, theirs)


@dataclass(frozen=True)
class Area:
    """Every cell of a grid, or those within ``bounds``: row by row, in single precision."""

    bounds: Bounds | None = None

    def cells_on(self, grid: Grid) -> Cells:
        return cells_within(grid, self.bounds)

    def values_of(self, field: Field) -> Floats:
        return self.cells_on(field.grid).cut(field.values(np.float32))

    def bearings_rad(self, grid: Grid) -> Floats | None:
        """No wind is read over an area."""
        return None

    def is_same_on(self, grid: Grid, other: Grid) -> bool:
        if grid.lattice == other.lattice:
            return True
        whole, other_whole = cells_within(grid, None), cells_within(other, None)
        return whole.coincides_with(other_whole) and self.cells_on(grid).coincides_with(
            self.cells_on(other)
        )


Where = Points | Area


@dataclass(frozen=True, slots=True)
class Reading:
    """A field at the points, in the provider's units. ``start`` is where its window begins."""

    values: Floats
    window: Window
    start: datetime
    grid_bearings_rad: Floats | None
    """Set when wind components in this message run along the grid's axes."""
    synthetic: bool


Readings = dict[Key, Reading]


def join_members(readings: list[Reading]) -> Reading:
    """One reading whose points are every site of member 0, then of member 1, and so on."""
    bearings = [r.grid_bearings_rad for r in readings if r.grid_bearings_rad is not None]
    return replace(
        readings[0],
        values=np.concatenate([reading.values for reading in readings]),
        grid_bearings_rad=np.concatenate(bearings) if bearings else None,
    )


class ImplausibleError(ValueError):
    """A value that the parameter cannot physically have."""


def take_reading(
    field: Field,
    key: Key,
    where: Where,
    window: Window,
    start: datetime,
    markers: tuple[float, ...],
    factor: float = 1.0,
) -> Reading:
    """Sample a field, mask its "no value" markers, and hold the rest to physical limits."""
    values = where.values_of(field)
    for marker in markers:
        values[np.abs(values - marker) <= _MARKER_TOLERANCE] = np.nan
    if factor != 1:
        values *= factor
    low, high = key.parameter.limits
    if key.parameter is Parameter.HEIGHT and key.hpa:
        usual_m = standard_height_m(100 * key.hpa)
        low, high = usual_m - _HEIGHT_TOLERANCE_M, usual_m + _HEIGHT_TOLERANCE_M
    judged = values
    if window is Window.TOTAL and key.parameter is not Parameter.RAIN_TOTAL:
        judged = values / (field.product.valid_at - start).total_seconds()
    if judged.size and (np.fmin.reduce(judged) < low or np.fmax.reduce(judged) > high):
        beyond = (judged < low) | (judged > high)
        raise ImplausibleError(
            f"{key} is {judged[beyond][0]:g}, beyond the physical limits of {low:.6g} to {high:.6g}"
        )
    bearings = where.bearings_rad(field.grid) if field.grid.winds_follow_grid else None
    return Reading(values, window, start, bearings, field.local_use.startswith(SYNTHETIC_MARK))


class Warnings:
    """Says each thing once, however many hours or levels it holds for."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._said: dict[Hashable, object] = {}

    def once(self, topic: Hashable, message: str) -> None:
        token = object()  # setdefault is atomic, so only one thread gets its own token back.
        if self._said.setdefault(topic, token) is token:
            log.warning("%s: %s", self._source, message)
