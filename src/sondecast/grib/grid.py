"""Find places on a field's grid, and cut rectangles of cells out of it."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.grib.framing import GribError, UnsupportedGridError
from sondecast.grib.projections import ConformalCone, Projection
from sondecast.sphere import Bounds, great_circle_km, unwrapped

if TYPE_CHECKING:
    from sondecast.grib.mesh import Mesh, Resampled

Indexes = NDArray[np.int64]

_MAX_CACHED_PLACES = 20_000
_searching_a_mesh = threading.Lock()
# Headers round their corners, which can leave a global grid's last cells just short of the pole.
_POLE_LAT = 89.999

MOST_POINTS = 30_000_000
"""A map holds whole fields in memory, which sampling never does. MRMS has 24,500,000."""

_PROBES_ACROSS = 65


def distinct(*indexes: Indexes) -> Indexes:
    """Return each of these indexes once, ascending.

    ``np.unique`` and ``np.union1d`` hash them, which for a map's cells takes 50 times as long.
    """
    ordered = np.sort(np.concatenate(indexes, axis=None))
    return np.asarray(ordered[np.diff(ordered, prepend=ordered[:1] - 1) > 0])


def wanted_and_slots(indexes: Indexes) -> tuple[Indexes, Indexes]:
    """Return the two arrays that ``Placement`` has under these names."""
    wanted = distinct(indexes[indexes >= 0])
    return wanted, np.where(indexes < 0, len(wanted), np.searchsorted(wanted, indexes))


@dataclass(frozen=True)
class Placement:
    """Where some places fall on a grid. Off the grid the index is −1, and the rest NaN."""

    indexes: Indexes
    latitudes: Floats
    longitudes: Floats
    distances_km: Floats
    bearings_rad: Floats
    """How far the grid's y axis points clockwise of true north, for turning its winds."""
    wanted: Indexes
    """The distinct indexes on the grid, ascending: what a kernel is asked for."""
    slots: Indexes
    """Each place's position in ``wanted``; one past the end when it is off the grid."""

    @classmethod
    def of(cls, indexes: Indexes, *columns: Floats) -> "Placement":
        """Return the placement at these indexes, given the four arrays that follow them."""
        on_grid = indexes >= 0
        lats, lons, distances_km, bearings_rad = (np.where(on_grid, it, np.nan) for it in columns)
        return cls(indexes, lats, lons, distances_km, bearings_rad, *wanted_and_slots(indexes))


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced points in a projection's plane. The steps' signs give the scan directions."""

    projection: Projection
    columns: int
    rows: int
    first_x: float
    first_y: float
    step_x: float
    step_y: float
    column_major: bool = False
    zigzag: bool = False

    def place(self, lats: Floats, lons: Floats) -> Placement:
        """Return the nearest, by great circle, of the four gridpoints around each place."""
        columns, rows, on_grid = self._around(lats, lons)
        with np.errstate(all="ignore"):
            grid_lats, grid_lons = self.places_at(columns, rows)
            distances_km = great_circle_km(lats, lons, grid_lats, grid_lons)
            best = distances_km.argmin(axis=0), np.arange(len(lats))
            bearings_rad = self.projection.bearing_rad(lats, lons, grid_lons[best])
        indexes = self._flat(columns[best].astype(np.int64), rows[best].astype(np.int64))
        nearest = grid_lats[best], grid_lons[best], distances_km[best]
        return Placement.of(np.where(on_grid, indexes, -1), *nearest, bearings_rad)

    def corners(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of the four gridpoints around each place.

        Each array is ``[corner, place]``, with NaN off the grid.
        """
        columns, rows, on_grid = self._around(lats, lons)
        grid_lats, grid_lons = self.places_at(columns, rows)
        return np.where(on_grid, grid_lats, np.nan), np.where(on_grid, grid_lons, np.nan)

    def _around(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        with np.errstate(all="ignore"):
            column, row, on_grid = self.position(lats, lons)
        # Off-grid places are worked like any other, from the first point, and masked last.
        columns = np.floor(np.where(on_grid, column, 0)) + np.array([[0], [1], [0], [1]])
        rows = np.floor(np.where(on_grid, row, 0)) + np.array([[0], [0], [1], [1]])
        columns = columns % self.columns if self.wraps else columns.clip(0, self.columns - 1)
        return columns, rows.clip(0, self.rows - 1), on_grid

    def places_at(self, columns: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of columns and rows, which need not be whole."""
        return self.projection.inverse(
            self.first_x + columns * self.step_x, self.first_y + rows * self.step_y
        )

    def middle(self) -> tuple[Floats, Floats]:
        """Return the latitude and longitude of the middle gridpoint."""
        return self.places_at(np.array([self.columns // 2]), np.array([self.rows // 2]))

    def nearest_cells(self, lats: Floats, lons: Floats) -> Indexes:
        """Return each place's index, found in the plane alone, or −1 off the grid.

        The arrays are broadcast together. This is far cheaper than ``place``, from which it differs
        only on the very edge of a cell.
        """
        with np.errstate(all="ignore"):
            column, row, on_grid = self.position(lats, lons)
            columns = np.rint(column).astype(np.int64).clip(0, self.columns - 1)
            rows = np.rint(row).astype(np.int64).clip(0, self.rows - 1)
        return np.where(on_grid, self._flat(columns, rows), -1)

    @property
    def _in_degrees(self) -> bool:
        return not isinstance(self.projection, ConformalCone)

    @property
    def wraps(self) -> bool:
        """Whether the columns go all the way round the earth."""
        return (
            self._in_degrees and abs(abs(self.step_x) * self.columns - 360) < abs(self.step_x) / 2
        )

    def position(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return the fractional column and row, and whether each place is on the grid.

        A grid covers half a cell beyond its outer points.
        """
        x, y = self.projection.forward(lats, lons)
        column, row = (x - self.first_x) / self.step_x, (y - self.first_y) / self.step_y
        covered_row = row
        if self._in_degrees:
            column = (column + 0.5) % (360 / abs(self.step_x)) - 0.5
            covered_row = (y.clip(-_POLE_LAT, _POLE_LAT) - self.first_y) / self.step_y
            # A meridian comes closest poleward of the place: by rows, where cells are wide.
            lat, aside = np.radians(y), np.radians((column - column.round()) * self.step_x)
            closest_lat = np.degrees(np.arctan2(np.sin(lat), np.cos(lat) * np.cos(aside)))
            row = (closest_lat - self.first_y) / self.step_y
        across = np.isfinite(column) if self.wraps else _within(column, self.columns)
        return column, row, across & _within(covered_row, self.rows) & (np.abs(lats) <= 90)

    def _flat(self, columns: Indexes, rows: Indexes) -> Indexes:
        along, line, length = (
            (rows, columns, self.rows) if self.column_major else (columns, rows, self.columns)
        )
        if self.zigzag:
            along = np.where(line % 2 == 1, length - 1 - along, along)
        return line * length + along


@dataclass(frozen=True)
class MeshId:
    """What a message says of its mesh. The number is only the centre's name for it."""

    uuid: str
    cells: int
    number: int = field(compare=False)

    def __str__(self) -> str:
        return f"mesh {self.number} ({self.cells:,} cells, UUID {self.uuid})"


@dataclass(frozen=True)
class Grid:
    """A field's grid. Places can be found on it if it has a ``lattice`` or a ``mesh``."""

    kind: str
    points: int
    lattice: Lattice | None = None
    winds_follow_grid: bool = False
    mesh_id: MeshId | None = None
    mesh: "Mesh | None" = None
    """The coordinates of that mesh, once ``Field.on`` has given them."""

    def __str__(self) -> str:
        if self.mesh_id:
            return f"{self.kind} mesh {self.mesh_id.number}, UUID {self.mesh_id.uuid[:8]}"
        if self.lattice is None:
            return self.kind
        return f"{self.kind} {self.lattice.columns}×{self.lattice.rows}"

    def has_points_of(self, other: "Grid") -> bool:
        """Return whether the two headers give the very same points."""
        return (self.lattice, self.mesh_id) == (other.lattice, other.mesh_id)

    def located(self) -> "Lattice | Mesh":
        """Return what finds places, or raise ``UnsupportedGridError`` if there is nothing."""
        if self.mesh_id and not self.mesh:
            raise UnsupportedGridError(
                f"the field is on the {self.kind} {self.mesh_id}, whose coordinates are in its "
                "model's CLAT and CLON files"
            )
        return self.mesh or self.located_lattice()

    def located_lattice(self) -> Lattice:
        """Return the lattice, or raise ``UnsupportedGridError`` if there is none."""
        if self.lattice is None:
            raise UnsupportedGridError(
                f"unsupported grid: {self.kind}. Places can be found on lat-lon, rotated lat-lon, "
                "Lambert and polar stereographic grids, and on meshes"
            )
        return self.lattice

    def locate(self, lats: ArrayLike, lons: ArrayLike) -> Placement:
        """Return the gridpoint nearest to each place. Longitudes may run −180…180 or 0…360."""
        located = self.located()
        lats, lons = np.asarray(lats, np.float64).ravel(), np.asarray(lons, np.float64).ravel()
        if len(lats) != len(lons):
            raise ValueError(f"{len(lats)} latitudes do not pair with {len(lons)} longitudes")
        if len(lats) > _MAX_CACHED_PLACES:
            return located.place(lats, lons)
        # Threads that ask at once would each search the mesh, before the first had its answer.
        with _searching_a_mesh if self.mesh else nullcontext():
            return _remembered_placement(located, lats.tobytes(), lons.tobytes())


@dataclass(frozen=True)
class Cells:
    """A rectangle of a grid's cells, in rows and columns, whatever the message's scan order."""

    whole: Lattice
    rows: range
    columns: range
    """On a grid that circles the earth, they may run on past the last, to the first."""

    @property
    def lattice(self) -> Lattice:
        """The rectangle as a grid of its own, scanned row by row."""
        whole = self.whole
        return Lattice(
            whole.projection,
            len(self.columns),
            len(self.rows),
            whole.first_x + self.columns.start * whole.step_x,
            whole.first_y + self.rows.start * whole.step_y,
            whole.step_x,
            whole.step_y,
        )

    @property
    def reach(self) -> int:
        """How many of a message's values, from the first, hold all of the rectangle's."""
        whole = self.whole
        if whole.column_major:
            return min(self.columns.stop, whole.columns) * whole.rows
        return self.rows.stop * whole.columns

    @property
    def indexes(self) -> Indexes:
        """Where each of the rectangle's values lies among the message's, row by row."""
        columns, rows = np.meshgrid(np.array(self.columns) % self.whole.columns, self.rows)
        return self.whole._flat(columns, rows).ravel()

    def cut(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the rectangle's values, flat and row by row, from those of the whole field."""
        whole, rows, columns = self.whole, self.rows, self.columns
        lines = values.reshape(whole.columns if whole.column_major else whole.rows, -1)
        if whole.zigzag:
            lines = lines.copy()
            lines[1::2] = lines[1::2, ::-1]
        table = (lines.T if whole.column_major else lines)[rows.start : rows.stop]
        if len(rows) == whole.rows and columns == range(whole.columns):
            return table.ravel()
        return table.take(columns, axis=1, mode="wrap").ravel()

    def coincides_with(self, other: "Cells | Resampled") -> bool:
        """Return whether the two rectangles have the same cells.

        Headers of one model may differ in their last digit, so this compares where the cells lie.
        """
        ours, theirs = self.lattice, other.lattice
        if (ours.columns, ours.rows) != (theirs.columns, theirs.rows):
            return False
        corners = ours.places_at(*np.meshgrid([0, ours.columns - 1], [0, ours.rows - 1]))
        return np.array_equal(ours.nearest_cells(*corners), theirs.nearest_cells(*corners))


def cells_within(
    grid: Grid, bounds: Bounds | None, *, loses_none: bool = False
) -> "Cells | Resampled":
    """Return the smallest rectangle that covers the part of ``bounds`` that is on the grid.

    On a mesh, it is a regular grid of about the same spacing, which ``loses_none`` of its cells
    if asked.
    """
    if grid.points > MOST_POINTS:
        raise GribError(
            f"the grid has {grid.points:,} points; the limit for a map is {MOST_POINTS:,}"
        )
    lattice = grid.located()
    if not isinstance(lattice, Lattice):
        return lattice.cells_within(bounds, loses_none=loses_none)
    if bounds is None:
        return Cells(lattice, range(lattice.rows), range(lattice.columns))
    return _cells_within(lattice, bounds)


def outside_error(bounds: Bounds) -> InputError:
    return InputError(
        f"the bounds {list(bounds)} lie outside the model's area; "
        "they are west, south, east, north, and longitudes in America are negative"
    )


def cell_centres(lattice: Lattice) -> tuple[Floats, Floats]:
    """Return the latitudes and longitudes of all cells, each as ``[row, column]``."""
    rows, columns = np.indices((lattice.rows, lattice.columns), float, sparse=True)
    lats, lons = np.broadcast_arrays(*lattice.places_at(columns, rows))
    return lats, lons


@lru_cache(maxsize=32)
def _remembered_placement(located: "Lattice | Mesh", lats: bytes, lons: bytes) -> Placement:
    """Return a cached, read-only placement, as thousands of messages share a grid and sites."""
    placement = located.place(np.frombuffer(lats), np.frombuffer(lons))
    for array in vars(placement).values():
        array.flags.writeable = False
    return placement


def _within(position: Floats, count: int) -> NDArray[np.bool_]:
    return (position >= -0.5) & (position <= count - 0.5)


def _round_probes(lattice: Lattice, probes: Indexes) -> Cells:
    """Return a rectangle that surely holds the probed area, so that few cells need be placed."""
    spans = [range(lattice.rows), range(lattice.columns)]
    if (probes >= 0).all():
        rows, columns = np.divmod(probes, lattice.columns)
        margin = 2 + int(max(np.ptp(rows), np.ptp(columns))) // 8
        spans[0] = spans[0][max(0, rows.min() - margin) : rows.max() + margin]
        if not lattice.wraps:
            spans[1] = spans[1][max(0, columns.min() - margin) : columns.max() + margin]
    return Cells(lattice, *spans)


@lru_cache(maxsize=16)
def _cells_within(lattice: Lattice, bounds: Bounds) -> Cells:
    west, south, east, north = unwrapped(bounds)
    # A place near the edge, or in bounds smaller than a cell, is nearest to a centre outside them.
    probes = replace(lattice, column_major=False, zigzag=False).nearest_cells(
        np.linspace(south, north, _PROBES_ACROSS)[:, None], np.linspace(west, east, _PROBES_ACROSS)
    )
    near = _round_probes(lattice, probes)
    lats, lons = cell_centres(near.lattice)
    wanted = np.zeros((lattice.rows, lattice.columns), bool)
    wanted[near.rows.start : near.rows.stop, near.columns.start : near.columns.stop] = (
        (south <= lats) & (lats <= north) & ((lons - west) % 360 <= east - west)
    )
    wanted.flat[probes[probes >= 0]] = True
    rows, columns = (np.flatnonzero(wanted.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        raise outside_error(bounds)
    first, last, gaps = columns[0], columns[-1], np.diff(columns)
    if lattice.wraps and (gaps > 1).any():
        first, last = columns[gaps.argmax() + 1], columns[gaps.argmax()] + lattice.columns
    return Cells(lattice, range(rows[0], rows[-1] + 1), range(first, last + 1))
