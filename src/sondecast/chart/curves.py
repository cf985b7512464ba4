"""Smooth, resample and simplify curves, without ever passing beyond their data."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sondecast.clock import HOUR_S
from sondecast.columns import Floats


def smoothed(values: Floats, elapsed_s: Floats) -> Floats:
    """Smooth ``[..., step]`` by 1-2-1, only where both neighbours exist and are an hour away."""
    hourly = np.diff(elapsed_s) == HOUR_S
    mean = (values[..., :-2] + 2 * values[..., 1:-1] + values[..., 2:]) / 4
    result = values.copy()
    result[..., 1:-1] = np.where(
        hourly[:-1] & hourly[1:] & np.isfinite(mean), mean, values[..., 1:-1]
    )
    return result


def monotone_controls(x: Floats, y: Floats) -> Floats:
    """Return Bézier ordinates ``[4, interval, ...]`` of a monotone cubic through ``y[point, ...]``.

    A tangent is the harmonic mean of the slopes beside it, and flat at a turning point (Fritsch and
    Butland 1984). That keeps all four ordinates, and so the curve, between the two ends.
    """
    width = np.diff(x).reshape(-1, *[1] * (y.ndim - 1))
    slope = np.diff(y, axis=0) / width
    left, right = slope[:-1], slope[1:]
    inner = np.divide(
        2 * left * right, left + right, out=np.zeros_like(left), where=left * right > 0
    )
    tangent = np.concatenate([slope[:1], inner, slope[-1:]])
    return np.stack(
        [y[:-1], y[:-1] + tangent[:-1] * width / 3, y[1:] - tangent[1:] * width / 3, y[1:]]
    )


def resampled(x: Floats, y: Floats, at: Floats) -> Floats:
    """Evaluate the monotone cubic through ``y[point, row]`` at ``at``, level beyond the ends."""
    if len(x) == 1:
        return np.repeat(y, len(at), axis=0)
    position = np.interp(at, x, np.arange(len(x)))
    interval = np.minimum(position.astype(int), len(x) - 2)
    t = (position - interval)[:, None]
    a, b, c, d = monotone_controls(x, y)[:, interval]
    # Written as offsets from the start, so that equal values stay exactly equal.
    curve: Floats = a + 3 * t * (1 - t) * ((1 - t) * (b - a) + t * (c - a)) + t**3 * (d - a)
    return curve


def simplified(lines: Sequence[Floats], tolerance_px: float = 0.3) -> list[list[list[float]]]:
    """Drop each line's points that the eye would not miss (Douglas and Peucker 1973).

    All stretches of all lines are split together, as one at a time would be slow.
    """
    if not lines:
        return []
    points, ends = np.concatenate(lines), np.cumsum([len(it) for it in lines])
    x, y = points.T.copy()
    is_kept = np.zeros(len(x), bool)
    is_kept[ends - 1] = is_kept[ends[:-1]] = is_kept[0] = True
    doubtful = (~is_kept).nonzero()[0]
    while len(doubtful):
        # Each stretch between two kept points is one run of the doubtful ones.
        starts = np.append(0, (doubtful[1:] - doubtful[:-1] > 1).nonzero()[0] + 1)
        counts = np.append(starts[1:], len(doubtful)) - starts
        first = doubtful[starts] - 1
        x0, y0, last = x[first], y[first], first + counts + 1
        dx, dy = x[last] - x0, y[last] - y0
        x0, y0, dx, dy, length = np.array([x0, y0, dx, dy, np.hypot(dx, dy)]).repeat(counts, axis=1)
        across, down = x[doubtful] - x0, y[doubtful] - y0
        offsets = abs(across) + abs(down)
        np.divide(abs(dx * down - dy * across), length, out=offsets, where=length > 0)
        worst = np.maximum.reduceat(offsets, starts)
        at_worst = (offsets == worst.repeat(counts)).nonzero()[0]
        is_split = worst > tolerance_px
        is_kept[doubtful[at_worst[at_worst.searchsorted(starts[is_split])]]] = True
        doubtful = doubtful[is_split.repeat(counts) & ~is_kept[doubtful]]
    kept = points[is_kept].tolist()
    return [kept[a:b] for a, b in pairwise([0, *is_kept.cumsum()[ends - 1].tolist()])]
