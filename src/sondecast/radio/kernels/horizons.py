"""Finds both horizons of the path to every range of every radial, in one pass along each.

With the earth's curvature taken out of the heights, rays are straight, and whatever can be a
horizon lies on the upper convex hull of the ground so far. A binary search finds it there.
"""

import math

import numpy as np

from sondecast.columns import Floats
from sondecast.grib.jit import Array, Integers, helper, kernel

NEAR_SLOPE, NEAR_KM, FAR_SLOPE, FAR_KM, HIGHEST, EDGE, ROW_COUNT = range(7)

_LINE, _TABLE = (Array(np.float64, it, readonly=True) for it in (1, 2))


@helper
def _steepest(km: Floats, y: Floats, hull: Integers, count: int, end: int, end_m: float) -> int:
    """Return the hull's point that rises most steeply, as seen from an antenna beyond it."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        one, other = hull[middle], hull[middle + 1]
        if (y[other] - end_m) * (km[end] - km[one]) >= (y[one] - end_m) * (km[end] - km[other]):
            low = middle + 1
        else:
            high = middle
    return int(hull[low])


@helper
def _highest(km: Floats, y: Floats, hull: Integers, count: int, slope: float) -> int:
    """Return the hull's point that is highest over a line with this slope."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        one, other = hull[middle], hull[middle + 1]
        if y[other] - y[one] > slope * (km[other] - km[one]):
            low = middle + 1
        else:
            high = middle
    return int(hull[low])


@helper
def _tightest(km: Floats, y: Floats, end: int, start_m: float, slope: float) -> float:
    """Return the ``EDGE`` of a path that is in sight, whose tightest spot may be off the hull."""
    least = math.inf
    for at in range(1, end):
        under_m = start_m + slope * km[at] - y[at]
        least = min(least, under_m * under_m / (km[at] * (km[end] - km[at])))
    return -math.sqrt(least * km[end])


@kernel(
    Array(np.float64, 3),
    _LINE,
    _TABLE,
    tuple[float, float],
    float,
    Array(np.float64),
    Array(np.int64),
)
def _look(
    found: Floats,
    km: Floats,
    ground_m: Floats,
    heights_m: tuple[float, float],
    drop_m_per_km2: float,
    y: Floats,
    hull: Integers,
) -> None:
    per_range = (len(km) - 1) // found.shape[2]
    for radial in range(len(ground_m)):
        start_m, count, near, near_slope = ground_m[radial, 0] + heights_m[0], 0, 0, -math.inf
        for at in range(1, len(km)):
            y[at] = ground_m[radial, at] - drop_m_per_km2 * km[at] * km[at]
            if math.isnan(y[at]):
                break
            if at % per_range == 0:
                end_m, cell = y[at] + heights_m[1], at // per_range - 1
                slope = (end_m - start_m) / km[at]
                far, top = (
                    _steepest(km, y, hull, count, at, end_m),
                    _highest(km, y, hull, count, slope),
                )
                first, last = near_slope - slope, (y[far] - end_m) / (km[at] - km[far]) + slope
                found[NEAR_SLOPE, radial, cell], found[NEAR_KM, radial, cell] = first, km[near]
                found[FAR_SLOPE, radial, cell] = last
                found[FAR_KM, radial, cell] = km[at] - km[far]
                found[HIGHEST, radial, cell] = y[top] - start_m - slope * km[top]
                if first > 0:
                    found[EDGE, radial, cell] = math.sqrt(km[at] * first * max(last, 0.0))
                elif drop_m_per_km2:
                    found[EDGE, radial, cell] = _tightest(km, y, at, start_m, slope)
            if y[at] - start_m > near_slope * km[at]:
                near, near_slope = at, (y[at] - start_m) / km[at]
            while count >= 2:
                one, other = hull[count - 2], hull[count - 1]
                if (y[other] - y[one]) * (km[at] - km[one]) > (y[at] - y[one]) * (
                    km[other] - km[one]
                ):
                    break
                count -= 1
            hull[count] = at
            count += 1


def look_along(
    km: Floats, ground_m: Floats, ranges: int, heights_m: tuple[float, float], radius_km: float
) -> Floats:
    """Return ``[row, radial, range]`` for ground ``[radial, point]``. Behind a gap it is NaN.

    The slopes are the steepest from each antenna to the ground, in m a km above the line between
    the antennas, with the ranges of those points. ``HIGHEST`` is the ground's greatest height above
    that line. ``EDGE`` is Bullington's ν, times the root of 500 wavelengths in m.
    """
    found = np.full((ROW_COUNT, len(ground_m), ranges), np.nan)
    heights = float(heights_m[0]), float(heights_m[1])
    _look(found, km, ground_m, heights, 500 / radius_km, np.empty(len(km)), np.empty(len(km), int))
    return found
