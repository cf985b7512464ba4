"""A rectangle of a grid's cells, in rows and columns whatever order the message scans them in."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.grib.errors import GribError
from sondecast.grib.grid import Grid, Lattice

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""

MOST_POINTS = 30_000_000
"""A map holds whole fields in memory, which sampling never does. MRMS has 24,500,000."""

_PROBES_ACROSS = 65


@dataclass(frozen=True)
class Cells:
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

    def cut(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a field's values, flat, to the rectangle's."""
        whole, rows, columns = self.whole, self.rows, self.columns
        lines = values.reshape(whole.columns if whole.column_major else whole.rows, -1)
        if whole.zigzag:
            lines = lines.copy()
            lines[1::2] = lines[1::2, ::-1]
        table = (lines.T if whole.column_major else lines)[rows.start : rows.stop]
        if len(rows) == whole.rows and columns == range(whole.columns):
            return table.ravel()
        return table.take(columns, axis=1, mode="wrap").ravel()

    def coincides_with(self, other: "Cells") -> bool:
        """Headers of one model may differ in their last digit, so compare where the cells lie."""
        ours, theirs = self.lattice, other.lattice
        if (ours.columns, ours.rows) != (theirs.columns, theirs.rows):
            return False
        columns, rows = np.array([[0, 1, 0, 1], [0, 0, 1, 1]]) * [
            [ours.columns - 1],
            [ours.rows - 1],
        ]
        corners = ours.places_at(columns, rows)
        return np.array_equal(ours.nearest_cells(*corners), theirs.nearest_cells(*corners))


def cells_within(grid: Grid, bounds: Bounds | None) -> Cells:
    """The smallest rectangle that has a cell for every place of ``bounds`` that is on the grid."""
    if grid.points > MOST_POINTS:
        raise GribError(
            f"the grid has {grid.points:,} points; the limit for a map is {MOST_POINTS:,}"
        )
    lattice = grid.located_lattice()
    if bounds is None:
        return Cells(lattice, range(lattice.rows), range(lattice.columns))
    return _cells_within(lattice, bounds)


def cell_centres(lattice: Lattice) -> tuple[Floats, Floats]:
    """Latitudes and longitudes, each ``[row, column]``."""
    x = lattice.first_x + lattice.step_x * np.arange(lattice.columns)
    y = lattice.first_y + lattice.step_y * np.arange(lattice.rows)
    lats, lons = np.broadcast_arrays(*lattice.projection.inverse(x[None, :], y[:, None]))
    return lats, lons


@lru_cache(maxsize=8)
def _cells_within(lattice: Lattice, bounds: Bounds) -> Cells:
    west, south, east, north = bounds
    lats, lons = cell_centres(lattice)
    wanted = (south <= lats) & (lats <= north) & (west <= lons) & (lons <= east)
    # A place near the edge, or in bounds smaller than a cell, is nearest to a centre outside them.
    probes = replace(lattice, column_major=False, zigzag=False).nearest_cells(
        np.linspace(south, north, _PROBES_ACROSS)[:, None], np.linspace(west, east, _PROBES_ACROSS)
    )
    wanted.flat[probes[probes >= 0]] = True
    rows, columns = (np.flatnonzero(wanted.any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        raise InputError(
            f"the bounds {list(bounds)} lie outside the model's area; "
            "they are west, south, east, north, and longitudes in America are negative"
        )
    first, last, gaps = columns[0], columns[-1], np.diff(columns)
    if lattice.wraps and (gaps > 1).any():
        first, last = columns[gaps.argmax() + 1], columns[gaps.argmax()] + lattice.columns
    return Cells(lattice, range(rows[0], rows[-1] + 1), range(first, last + 1))
