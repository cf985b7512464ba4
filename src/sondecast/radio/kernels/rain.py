"""Fills the summary table's rain from a radar picture."""

import math

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import Array, Singles, index, kernel
from sondecast.maps.variables import ABSENT, HIGHEST

_MATRIX = Array(np.float32, 2)


@kernel(_MATRIX, Array(np.int32), int, int, float, Array(np.int16))
def average_rain(
    rain_mm_h: Singles,
    pixels: NDArray[np.int32],
    reach_rows: int,
    reach_columns: int,
    per_step: float,
    out: NDArray[np.int16],
) -> None:
    """Store the mean rain around each cell's pixel, if the radars see half of the cell."""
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
