"""Turns a step's values into the rows of its table, and the table into tiles."""

import math

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import Array, Singles, index, kernel
from sondecast.maps.variables import ABSENT, HIGHEST
from sondecast.soaring.map.table import Table
from sondecast.soaring.map.tiles import SIDE

SINGLES = Array(np.float32, readonly=True)
TABLE = Array(np.int16, 2, readonly=True)
_FLAGS = Array(np.bool_, readonly=True)


@kernel(Array(np.int16), SINGLES, _FLAGS, *[float] * 4)
def pack_into(
    row: Table,
    values: Singles,
    is_kept: NDArray[np.bool_],
    low: float,
    high: float,
    factor: float,
    offset: float,
) -> None:
    """Store the kept values, held between two limits, as ``value × factor + offset``."""
    for cell in range(len(row)):
        value = values[cell]
        steps = np.rint(min(max(min(max(value, low), high) * factor + offset, -HIGHEST), HIGHEST))
        row[cell] = np.int16(steps) if is_kept[cell] & (abs(value) < math.inf) else ABSENT


@kernel(Array(np.uint16, 2), TABLE, *[int] * 3)
def tile_into(tile: NDArray[np.uint16], table: Table, width: int, top: int, left: int) -> None:
    """Copy a tile's cells as differences, folded so that small ones of either sign are small.

    ``width`` is the grid's. Beyond its edges, the differences are 0.
    """
    down, across = min(SIDE, table.shape[1] // width - top), min(SIDE, width - left)
    for row in range(len(table)):
        values, folded, last = table[row], tile[row], 0
        for place in range(SIDE * SIDE):
            folded[place] = 0
        for y in range(down):
            first = (top + y) * width + left
            for x in range(across):
                value = values[index(first + x)]
                change = np.int16(value - last)
                folded[index(y * SIDE + x)], last = (change << 1) ^ (change >> 15), value
