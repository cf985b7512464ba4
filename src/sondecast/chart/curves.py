"""Smooth, resample and simplify curves, without ever passing beyond their data."""

import numpy as np

from sondecast.clock import HOUR_S
from sondecast.columns import Floats


def smoothed(values: Floats, elapsed_s: Floats) -> Floats:
    """Smooth with weights of 1-2-1, only where both neighbours exist and are an hour away."""
    hourly = np.diff(elapsed_s) == HOUR_S
    mean = (values[:-2] + 2 * values[1:-1] + values[2:]) / 4
    result = values.copy()
    result[1:-1] = np.where(hourly[:-1] & hourly[1:] & np.isfinite(mean), mean, values[1:-1])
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


def simplified(points: Floats, tolerance_px: float = 0.3) -> list[list[float]]:
    """Drop the points that the eye would not miss (Douglas and Peucker 1973)."""
    xy: list[list[float]] = points.tolist()
    kept, pending = [0], [len(xy) - 1]
    while pending:
        first, last = kept[-1], pending[-1]
        (x0, y0), (x1, y1) = xy[first], xy[last]
        dx, dy = x1 - x0, y1 - y0
        length = (dx * dx + dy * dy) ** 0.5
        offsets = [
            abs(dx * (y - y0) - dy * (x - x0)) / length if length else abs(x - x0) + abs(y - y0)
            for x, y in xy[first + 1 : last]
        ]
        if offsets and (worst := max(offsets)) > tolerance_px:
            pending.append(first + 1 + offsets.index(worst))
        else:
            kept.append(pending.pop())
    return [xy[index] for index in kept]
