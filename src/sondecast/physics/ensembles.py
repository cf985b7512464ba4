"""Statistics over the members of an ensemble.

Members lie along the first axis, and any other axes are kept. NaN is a member with no value.
"""

import numpy as np

from sondecast.columns import Floats

PERCENTILES = (10, 25, 50, 75, 90)
_AT_THE_TOP_M = 0.5


def member_count(values: Floats) -> Floats:
    counts: Floats = np.isfinite(values).sum(axis=0, dtype=float)
    return counts


def percentiles(values: Floats, percents: tuple[int, ...] = PERCENTILES) -> Floats:
    """Return ``[percentile, ...]``, linear between ranks (Hyndman and Fan 1996, definition 7).

    ``np.nanpercentile`` loops over the other axes in Python, and rounds its last bit differently.
    """
    ranked = np.sort(values, axis=0)  # NaN sorts last.
    last = np.maximum(member_count(values) - 1, 0)
    rank = np.multiply.outer(percents, last) / 100
    low, high = (
        np.take_along_axis(ranked, whole(rank).astype(np.intp), axis=0)
        for whole in (np.floor, np.ceil)
    )
    result: Floats = low + (high - low) * (rank % 1)
    return result


def median_direction_deg(directions_deg: Floats) -> Floats:
    """Return the median of the bearings, after unwrapping them around their circular mean."""
    angles_rad = np.radians(directions_deg)
    mean_deg = np.degrees(
        np.arctan2(np.nansum(np.sin(angles_rad), axis=0), np.nansum(np.cos(angles_rad), axis=0))
    )
    unwrapped_deg = mean_deg + ((directions_deg - mean_deg + 180) % 360 - 180)
    return np.asarray(percentiles(unwrapped_deg, (50,))[0] % 360)


def ceiled_count(heights_m: Floats, column_tops_m: Floats) -> Floats:
    """Count the members whose height reaches their own top level, so that it may be higher."""
    counts: Floats = (heights_m >= column_tops_m - _AT_THE_TOP_M).sum(axis=0, dtype=float)
    return counts


def on_shared_pressures(pressures: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the distinct pressures, and ``values[..., level, point]`` with a row for each.

    Members that stand on different ground keep different levels, so their rows do not line up.
    """
    level, point = np.nonzero(np.isfinite(pressures))
    shared, row = np.unique(pressures[level, point], return_inverse=True)
    aligned = np.full((*values.shape[:-2], len(shared), values.shape[-1]), np.nan)
    aligned[..., row, point] = values[..., level, point]
    return shared, aligned
