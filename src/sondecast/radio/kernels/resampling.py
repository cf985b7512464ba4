"""Between grids: cells to an image's pixels, and a radar's pixels to cells."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from sondecast.grib.jit import index, kernel
from sondecast.radio.summary_table import ABSENT, HIGHEST

Bytes = NDArray[np.uint8]
Lookup = NDArray[np.int32]

_BYTES, _LOOKUP = types.uint8[::1], types.int32[::1]


@kernel((_BYTES, _BYTES, _LOOKUP, types.uint8, _BYTES))
def paint(values: Bytes, shades: Bytes, cells: Lookup, clear: int, out: Bytes) -> None:
    """Each pixel gets the shade of its cell's value. ``shades`` has 256; a cell of −1 is clear."""
    for pixel in range(len(cells)):
        cell = cells[pixel]
        out[pixel] = clear if cell < 0 else shades[values[index(cell)]]


@kernel((types.float32[:, ::1], _LOOKUP, types.int64, types.int64, types.float64, types.int16[::1]))
def average_rain(
    rain_mm_h: NDArray[np.float32],
    pixels: Lookup,
    reach_rows: int,
    reach_columns: int,
    per_step: float,
    out: NDArray[np.int16],
) -> None:
    """The mean around each cell's pixel, where the radars see at least half of the cell."""
    rows, columns = rain_mm_h.shape
    least_seen = (2 * reach_rows + 1) * (2 * reach_columns + 1) / 2
    for cell in range(len(pixels)):
        out[cell] = ABSENT
        if pixels[cell] < 0:
            continue
        row, column = divmod(pixels[cell], columns)
        total, seen = 0.0, 0
        for y in range(max(0, row - reach_rows), min(rows, row + reach_rows + 1)):
            for x in range(
                max(0, column - reach_columns), min(columns, column + reach_columns + 1)
            ):
                rate = rain_mm_h[index(y), index(x)]
                if rate >= 0:
                    total, seen = total + rate, seen + 1
        if seen >= least_seen:
            out[cell] = math.floor(min(total / seen * per_step + 0.5, HIGHEST))
