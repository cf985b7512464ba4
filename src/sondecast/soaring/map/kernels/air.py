"""What the verdict and the layers read between a column's levels, in one pass over the table.

It follows ``day.forecast.Winds`` and ``day.verdict.Verdict``, for a launch on the model's ground.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.day.levels import ANEMOMETER_M
from sondecast.day.verdict import (
    RIDGE_BAND_M,
    TOWER_HEIGHTS_M,
    TOWERING_DEPRESSION_K,
    UNSURVEYED_CREST_M,
)
from sondecast.grib.jit import Array, helper, kernel
from sondecast.maps.variables import ABSENT
from sondecast.physics.airflow import SHALLOWEST_FLOW_M
from sondecast.physics.cross_country import WIND_HEIGHT_M
from sondecast.soaring.map.kernels.packing import TABLE
from sondecast.soaring.map.table import AT, AT_LEVEL, HEAD, LEVEL, Table
from sondecast.soaring.map.variables import ARROW_HEIGHTS_M

COLUMN_TOP, BAND, CREST, GLIDE, TOWER_K, MEAN_EAST, MEAN_NORTH, BAND_EAST, BAND_NORTH = range(9)
FOUND_ROWS = 9
"""Speeds are unrounded. ``TOWER_K`` is negative where cumulus can tower. East and north are the
parts of the wind that point to where it comes from."""

_FIRST, _STRIDE, _LEVEL_HEIGHT = len(HEAD), len(LEVEL), AT_LEVEL["heightM"]
# The temperature is followed by the dew point, the wind's speed and its direction.
_SURFACE_AIR, _LEVEL_AIR = AT["temperatureC"], AT_LEVEL["temperatureC"]
_CLOUD_BASE, _LAYER_TOP = AT["cloudBaseM"], AT["boundaryLayerTopM"]
_SINES, _COSINES = np.sin(np.radians(np.arange(360))), np.cos(np.radians(np.arange(360)))
_ARROWS_M = np.array(ARROW_HEIGHTS_M, float)
_HEIGHT, _DEPRESSION, _SPEED, _EAST, _NORTH = range(5)
_DOUBLES, _ROWS = Array(np.float64, readonly=True), Array(np.float64, 2)


@helper
def _at(column: Floats, count: int, row: int, height_m: float) -> float:
    """Interpolate a row, as ``day.levels.Column`` does."""
    if height_m <= column[_HEIGHT, 0]:
        return float(column[row, 0])
    for upper in range(1, count):
        if column[_HEIGHT, upper] >= height_m:
            low_m, low = column[_HEIGHT, upper - 1], column[row, upper - 1]
            rise = (column[row, upper] - low) * (height_m - low_m)
            return float(low + rise / (column[_HEIGHT, upper] - low_m))
    return math.nan


@helper
def _mean(column: Floats, count: int, row: int, top_m: float) -> float:
    """Return a row's mean from the lowest height to ``top_m``, which is within the column."""
    total, last_m, last = 0.0, column[_HEIGHT, 0], column[row, 0]
    for level in range(1, count):
        if column[_HEIGHT, level] >= top_m:
            break
        total += (last + column[row, level]) * (column[_HEIGHT, level] - last_m)
        last_m, last = column[_HEIGHT, level], column[row, level]
    total += (last + _at(column, count, row, top_m)) * (top_m - last_m)
    return float(total / (2 * (top_m - column[_HEIGHT, 0])))


@helper
def _strongest(column: Floats, count: int, ground_m: float, top_m: float) -> tuple[float, float]:
    """Return the speed and height of the strongest wind in the climb, or over the ridge."""
    if not top_m > ground_m + RIDGE_BAND_M:
        top_m = ground_m + RIDGE_BAND_M
    best = 0
    for level in range(1, count):
        if column[_HEIGHT, level] < top_m and column[_SPEED, level] > column[_SPEED, best]:
            best = level
    at_top_mps = np.rint(100 * _at(column, count, _SPEED, top_m)) / 100
    if at_top_mps > column[_SPEED, best]:
        return at_top_mps, top_m
    return column[_SPEED, best], column[_HEIGHT, best]


def work_space(table: Table) -> Floats:
    """Return room for one cell's column: the surface, and each of the table's levels."""
    return np.empty((5, (len(table) - _FIRST) // _STRIDE + 1))


@kernel(_ROWS, Array(np.float64, 3), TABLE, _DOUBLES, _DOUBLES, Array(np.int32), _ROWS)
def read_air_into(
    found: Floats,
    aloft: Floats,
    table: Table,
    grounds_m: Floats,
    tops_m: Floats,
    slots: NDArray[np.int32],
    column: Floats,
) -> None:
    """Fill ``found`` for each cell that has air. ``tops_m`` is the top of lift, or NaN.

    A cell whose slot is not −1 also gets the wind at each of the arrows' heights that it has, as
    ``aloft[speed east or north, height, slot]``. ``column`` is from ``work_space``.
    """
    levels = column.shape[1] - 1
    for cell in range(table.shape[1]):
        if table[_CLOUD_BASE, cell] == ABSENT:
            continue
        ground_m, count = grounds_m[cell], 0
        for level in range(-1, levels):
            height_m, air = ground_m, _SURFACE_AIR
            if level >= 0:
                first = _FIRST + level * _STRIDE
                height_m, air = table[first + _LEVEL_HEIGHT, cell], first + _LEVEL_AIR
                if height_m == ABSENT:
                    continue
            place = count
            while place > 1 and column[_HEIGHT, place - 1] > height_m:
                for row in range(5):
                    column[row, place] = column[row, place - 1]
                place -= 1
            speed_mps, from_deg = table[air + 2, cell] / 100, table[air + 3, cell]
            column[_HEIGHT, place], column[_SPEED, place] = height_m, speed_mps
            column[_DEPRESSION, place] = max(table[air, cell] / 100 - table[air + 1, cell] / 100, 0)
            column[_EAST, place] = speed_mps * _SINES[from_deg]
            column[_NORTH, place] = speed_mps * _COSINES[from_deg]
            count += 1

        found[TOWER_K, cell] = 0
        for over_m in TOWER_HEIGHTS_M:
            depression_k = _at(column, count, _DEPRESSION, float(table[_CLOUD_BASE, cell] + over_m))
            if not math.isnan(depression_k):
                found[TOWER_K, cell] += depression_k - TOWERING_DEPRESSION_K

        column[_HEIGHT, 0] += ANEMOMETER_M
        found[COLUMN_TOP, cell] = highest_m = column[_HEIGHT, count - 1]
        found[CREST, cell] = _at(
            column, count, _SPEED, min(ground_m + UNSURVEYED_CREST_M, highest_m)
        )
        found[GLIDE, cell] = _at(column, count, _SPEED, min(ground_m + WIND_HEIGHT_M, highest_m))
        found[BAND, cell], band_m = _strongest(column, count, ground_m, tops_m[cell])
        flow_top_m = min(max(table[_LAYER_TOP, cell], ground_m + SHALLOWEST_FLOW_M), highest_m)
        for part in range(2):
            found[MEAN_EAST + part, cell] = _mean(column, count, _EAST + part, flow_top_m)
            found[BAND_EAST + part, cell] = _at(column, count, _EAST + part, band_m)

        if slots[cell] < 0:
            continue
        for number in range(len(_ARROWS_M)):
            if _ARROWS_M[number] >= ground_m:
                for part in range(3):
                    value = _at(column, count, _SPEED + part, _ARROWS_M[number])
                    aloft[part, number, slots[cell]] = value
