"""Where a harvest reads (points or an area), and the values that it reads there."""

import logging
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.feeds.declaration import DeclaredField, Window
from sondecast.feeds.parameters import FieldKey
from sondecast.grib import Field, GribError, Grid
from sondecast.grib.grid import Cells, Lattice, cell_centres, cells_within
from sondecast.grib.mesh import Resampled
from sondecast.sites import Site
from sondecast.sphere import Bounds

log = logging.getLogger(__name__)

SYNTHETIC_MARK = b"sondecast synthetic"
"""The stand-in writes this into every file that it makes up."""


@dataclass(frozen=True)
class Points:
    """Places, each of which takes the value of its nearest gridpoint."""

    latitudes: Floats
    longitudes: Floats

    @classmethod
    def of(cls, sites: Iterable[Site]) -> "Points":
        return cls(
            *np.array([(site.latitude, site.longitude) for site in sites]).reshape(-1, 2).T.copy()
        )

    def points_on(self, grid: Grid) -> "Points":
        """Return the place that each value read from this grid stands for."""
        return self

    def values_of(self, field: Field) -> Floats:
        points = self.points_on(field.grid)
        return field.sample(points.latitudes, points.longitudes).ravel()

    def bearings_rad(self, grid: Grid) -> Floats:
        """Return how far the grid's y axis points clockwise of true north at each place."""
        points = self.points_on(grid)
        return grid.locate(points.latitudes, points.longitudes).bearings_rad

    def is_same_on(self, grid: Grid, other: Grid) -> bool:
        """Return whether the places fall on the same gridpoints of both grids.

        The headers themselves cannot be compared: one model's may differ in their last digit.
        """
        ours, theirs = (it.locate(self.latitudes, self.longitudes).indexes for it in (grid, other))
        return grid.points == other.points and np.array_equal(ours, theirs)


class PointsOrMiddle(Points):
    """The places or, on a grid that has none of them, the grid's middle."""

    def points_on(self, grid: Grid) -> Points:
        if grid.locate(self.latitudes, self.longitudes).wanted.size:
            return self
        return Points(*grid.located().middle())

    def is_same_on(self, grid: Grid, other: Grid) -> bool:
        return Points.is_same_on(self.points_on(other), grid, other)


@dataclass(frozen=True)
class Area:
    """Every cell of a grid, or those within ``bounds``: row by row, in single precision.

    A mesh is resampled to a regular grid. Its methods do what those of ``Points`` do.
    """

    bounds: Bounds | None = None
    loses_none: bool = False
    """Whether that grid must hold every cell of a mesh, so that any place has a launch's values."""

    def cells_on(self, grid: Grid) -> Cells | Resampled:
        return cells_within(grid, self.bounds, loses_none=self.loses_none)

    def points_on(self, grid: Grid) -> Points:
        return Points(*(axis.ravel() for axis in cell_centres(self.cells_on(grid).lattice)))

    def values_of(self, field: Field) -> Floats:
        return field.cut(self.cells_on(field.grid))[0]

    def bearings_rad(self, grid: Grid) -> Floats:
        return _cell_bearings_rad(self.cells_on(grid).lattice)

    def is_same_on(self, grid: Grid, other: Grid) -> bool:
        return grid.has_points_of(other) or all(
            isinstance(cells := cells_within(grid, bounds), Cells)
            and cells.coincides_with(cells_within(other, bounds))
            for bounds in (None, self.bounds)
        )


@dataclass(frozen=True)
class PointsAndArea(Points):
    """The ``points``, read just as they would be alone, and some fields over an area besides."""

    points: Points
    area: Area
    fields: Sequence[DeclaredField]
    """Those that the area is wanted of, in this read or a later one of the same step."""

    @classmethod
    def joining(
        cls, points: Points, area: Area, fields: Sequence[DeclaredField] = ()
    ) -> "PointsAndArea":
        return cls(points.latitudes, points.longitudes, points, area, fields)

    @cached_property
    def keys(self) -> set[FieldKey]:
        return {it.key for it in self.fields}

    def points_on(self, grid: Grid) -> Points:
        return self.points.points_on(grid)

    def both_of(self, field: Field) -> tuple[Floats, Floats | None]:
        """Return the values at the points, and over the area if they can be had."""
        points = self.points_on(field.grid)
        try:
            cells = self.area.cells_on(field.grid)
            over_area, values = field.cut(cells, points.latitudes, points.longitudes)
        except (GribError, InputError):
            return self.values_of(field), None
        return values.ravel(), over_area


Where = Points | Area


@dataclass(frozen=True, slots=True)
class Reading:
    """One field's values at the points or cells, in the provider's units."""

    values: Floats
    window: Window
    start: datetime
    """When the window of an average or a total begins."""
    grid_bearings_rad: Floats | None
    """Set for a u wind that runs along the grid's x axis, and not to the east."""
    synthetic: bool
    doubts: Mapping[Hashable, str] = field(default_factory=dict)
    """What was unexpected in the message but not provably wrong, by topic."""
    over_area: Floats | None = None
    """The area's values, where ``PointsAndArea`` wants them and they are plausible."""

    def began_before(self, instant: datetime) -> bool:
        """Return whether it is an average or a total that includes time before ``instant``."""
        return self.window.is_running and self.start < instant


Readings = dict[FieldKey, Reading]


class StepReader(Protocol):
    """The fields of one step of a run, at a provider or in files."""

    @property
    def grid(self) -> Grid | None:
        """The grid of the first message that was accepted."""

    def read(self, fields: Sequence[DeclaredField], where: Where) -> Readings:
        """Return the fields, verified. An optional one that cannot be had is left out."""


class Warnings:
    """Logs each topic once, however many hours or levels it holds for."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._said: dict[Hashable, object] = {}

    def once(self, topic: Hashable, message: str) -> None:
        token = object()  # setdefault is atomic, so only one thread gets its own token back.
        if self._said.setdefault(topic, token) is token:
            log.warning("%s: %s", self._source, message)

    def note_doubts(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            for topic, message in reading.doubts.items():
                self.once(topic, message)


def any_synthetic(readings: Readings) -> bool:
    return any(reading.synthetic for reading in readings.values())


@lru_cache(maxsize=2)
def _cell_bearings_rad(lattice: Lattice) -> Floats:
    lats, lons = (axis.ravel() for axis in cell_centres(lattice))
    return lattice.projection.bearing_rad(lats, lons, lons).astype(np.float32)
