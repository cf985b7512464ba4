"""Choose the boxes to ask of a filter, and estimate what they cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from sondecast.errors import InputError
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.grib import Grid
from sondecast.grib.grid import Cells, Indexes, Lattice, distinct
from sondecast.harvest.readings import Area, PointsAndArea, Where
from sondecast.units import MIB

# A run takes no more boxes than can be asked for in this time.
_LONGEST_PAUSES_S = 105 * 60
_MOST_BOXES = 6
# A further box costs a pause at every step. So many cells are some 0.3 % of a step's whole fields.
_CELLS_WORTH_A_BOX = 1500
# As in real replies.
_HEADER_BYTES, _CELL_BYTES = 180, 1.4
# Other windows, and variables at levels where they were not wanted, such as the ground's warmth.
_UNWANTED_MESSAGES = 8
# A cut is packed more loosely than a whole field, of which a part may do, and it has its pause.
_LARGEST_SHARE = 0.25


class Selection(NamedTuple):
    """What a filter is asked for. Every variable comes at every level, in all its windows."""

    variables: frozenset[str]
    levels: frozenset[str]
    fields: int
    """How many of those pairs are wanted."""

    @classmethod
    def of(cls, fields: Iterable[DeclaredField]) -> "Selection":
        names = {field.name.partition(":") for field in fields}
        return cls(frozenset(it[0] for it in names), frozenset(it[2] for it in names), len(names))

    def holds(self, other: "Selection") -> bool:
        return self.variables >= other.variables and self.levels >= other.levels


def choose_boxes(feed: Feed, grid: Grid, where: Where, steps: int) -> list[Cells]:
    """Return the boxes that hold ``where``, or none if whole fields are the better way.

    ``steps`` is how many steps will be asked for, each with a pause for each box.
    """
    lattice = grid.lattice
    if not (feed.filter and lattice):
        return []
    if isinstance(where, Area):
        cells = where.cells_on(grid) if where.bounds else None
        boxes = [_box(lattice, cells.rows, cells.columns)] if isinstance(cells, Cells) else []
    else:
        most = min(_MOST_BOXES, _LONGEST_PAUSES_S // max(1, steps * feed.filter.pause_s))
        corners = lattice.corners(where.latitudes, where.longitudes)
        indexes = distinct(grid.locate(*corners).wanted, cells_read(grid, where))
        boxes = _boxes_round(lattice, indexes, int(most)) if indexes.size else []
    return boxes if _message_bytes(boxes) < _LARGEST_SHARE * feed.field_mib * MIB else []


def size_mib(boxes: Sequence[Cells], fields: int) -> float:
    """Estimate the replies for so many fields of one step in these boxes."""
    return (fields + _UNWANTED_MESSAGES) * _message_bytes(boxes) / MIB


def cells_read(grid: Grid, where: Where) -> Indexes:
    """Return the gridpoints whose values are wanted."""
    if isinstance(where, Area):
        return np.sort(where.cells_on(grid).indexes).astype(np.int64, copy=False)
    points = where.points_on(grid)
    wanted = grid.locate(points.latitudes, points.longitudes).wanted
    if isinstance(where, PointsAndArea):
        with suppress(InputError):  # An area that is off the grid is only the map's loss.
            return distinct(wanted, cells_read(grid, where.area))
    return wanted


def are_within(indexes: Indexes, boxes: Sequence[Cells]) -> bool:
    """Return whether each of these gridpoints lies in one of the boxes."""
    width = boxes[0].whole.columns
    rows, columns = np.divmod(indexes, width)
    inside = [
        (box.rows.start <= rows)
        & (rows < box.rows.stop)
        & ((columns - box.columns.start) % width < len(box.columns))
        for box in boxes
    ]
    return bool(np.any(inside, axis=0).all())


def edges_deg(box: Cells) -> tuple[float, float, float, float]:
    """Return west, east, south and north. Only a box across the 0 meridian has a negative west."""
    lattice = box.lattice
    west, width = lattice.first_x % 360, (lattice.columns - 1) * lattice.step_x
    if west + width >= 360:
        west -= 360
    south, north = sorted((lattice.first_y, lattice.first_y + (lattice.rows - 1) * lattice.step_y))
    return west, west + width, south, north


def either_side_of_0(box: Cells) -> list[Cells]:
    """Return a box as two if it crosses the 0 meridian."""
    at = round(-edges_deg(box)[0] / box.whole.step_x)
    if at <= 0:
        return [box]
    meridian, whole = box.columns[at], box.whole
    west = range(min(box.columns.start, meridian - 2), meridian)
    east = range(meridian, max(box.columns.stop, meridian + 2))
    return [Cells(whole, box.rows, west), Cells(whole, box.rows, east)]


def _message_bytes(boxes: Sequence[Cells]) -> float:
    return sum(_HEADER_BYTES + _CELL_BYTES * len(box.rows) * len(box.columns) for box in boxes)


def _box(lattice: Lattice, rows: range, columns: range) -> Cells:
    """Return a box of at least two rows and two columns, as the filter wants edges that differ."""
    first_row = min(rows.start, lattice.rows - 2)
    first_column = columns.start if lattice.wraps else min(columns.start, lattice.columns - 2)
    return Cells(
        lattice,
        range(first_row, max(rows.stop, first_row + 2)),
        range(first_column, max(columns.stop, first_column + 2)),
    )


def _boxes_round(lattice: Lattice, indexes: Indexes, most: int) -> list[Cells]:
    """Return boxes round the gridpoints: one, divided for as long as that saves enough."""
    rows, columns = np.divmod(indexes, lattice.columns)
    if lattice.wraps:  # The earth is opened where the gap is widest.
        taken = np.unique(columns)
        west = taken[np.diff(taken, prepend=taken[-1] - lattice.columns).argmax()]
        columns = (columns - west) % lattice.columns + west
    groups = [np.stack([rows, columns], axis=1)]
    while len(groups) < most:
        choices = [
            (*_division(groups[n], axis), n) for n, axis in product(range(len(groups)), (0, 1))
        ]
        saved, halves, number = max(choices, key=lambda choice: choice[0])
        if saved < _CELLS_WORTH_A_BOX:
            break
        groups[number : number + 1] = halves
    spans = (map(range, it.min(axis=0).tolist(), (it.max(axis=0) + 1).tolist()) for it in groups)
    return [_box(lattice, *span) for span in spans]


def _division(cells: Indexes, axis: int) -> tuple[int, list[Indexes]]:
    """Return the most cells that two boxes save over one, by parting along an axis, and theirs."""
    cells = cells[cells[:, axis].argsort()]
    before, after = (
        (np.maximum.accumulate(it) - np.minimum.accumulate(it) + 1).prod(axis=1)
        for it in (cells, cells[::-1])
    )
    # Neighbours stay together.
    saved = np.where(np.diff(cells[:, axis]) > 1, before[-1] - before[:-1] - after[-2::-1], 0)
    at = int(saved.argmax()) + 1 if saved.size else 0
    return int(saved.max(initial=0)), [cells[:at], cells[at:]]
