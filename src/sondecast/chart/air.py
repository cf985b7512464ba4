"""The air on a fine grid of time and height, ready for contouring."""

from dataclasses import dataclass

import numpy as np

from sondecast.chart.curves import resampled
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.columns import Floats
from sondecast.contract.profile import Surface
from sondecast.day.forecast import Forecast, Sounding, number

# Upper bounds, in °C per 1000 ft, of every stability class but the last.
LAPSE_BOUNDS = (-3, -2.5, -2, -1.5, -1.2, 0, 0.5)
_THOUSAND_FEET_M = 304.8
# A ground layer can be ten times steeper than any class, and would tint its neighbours.
_LAPSE_LIMITS = (-3.4, 0.9)
# Cloudiness passes 1, 2 and 3 where cloud becomes light, medium and dense.
_CLOUDINESS_BY_DEPRESSION_K = ((0, 0.5, 1.5, 3, 9), (3.5, 3, 2, 1, -3))
_CLOUDINESS_BY_PERCENT = ((0, 30, 60, 85, 100), (0, 1, 2, 3, 3.6))
_GRID_PX = 3


@dataclass(frozen=True)
class Air:
    """An unbroken run of steps. Arrays are ``[across, up]``, and end at the top level."""

    x: Floats
    y: Floats
    lapse: Floats
    temperature_c: Floats
    cloudiness: Floats


def gridded_air(forecast: Forecast, sheet: Sheet, scale: HeightScale) -> list[Air]:
    grids = []
    for run in forecast.runs(np.isfinite(forecast.column_top_m)):
        tops_m = forecast.column_top_m[run]
        depth_px = scale.y(forecast.ground_m) - scale.y(float(tops_m.max()))
        heights_m = np.linspace(forecast.ground_m, tops_m.max(), int(depth_px / _GRID_PX) + 2)
        left, right = sheet.cell_left[run][0], sheet.cell_right[run][-1]
        x = np.linspace(left, right, int((right - left) / _GRID_PX) + 2)
        columns = np.array(
            [
                _column(forecast.ground_m, hour.surface, sounding, heights_m)
                for hour, sounding in zip(forecast.hours[run], forecast.soundings[run], strict=True)
            ]
        )
        step_x = sheet.step_x[run]
        y = scale.y(np.minimum(heights_m, resampled(step_x, tops_m[:, None], x)))
        fields = (resampled(step_x, columns[:, field], x) for field in range(3))
        grids.append(Air(np.repeat(x[:, None], len(heights_m), axis=1), y, *fields))
    return grids


def _column(ground_m: float, surface: Surface, sounding: Sounding, at_m: Floats) -> list[Floats]:
    heights_m = np.append(ground_m, sounding.height_m)
    temperature_c = np.append(number(surface.temperature_c), sounding.temperature_c)
    dew_point_c = np.append(number(surface.dew_point_c), sounding.dew_point_c)

    depression_k = _between(at_m, heights_m, temperature_c - dew_point_c)
    cloudiness = np.interp(depression_k, *_CLOUDINESS_BY_DEPRESSION_K)
    carried_m = sounding.height_m[np.isfinite(sounding.cloud_percent)]
    if len(carried_m) >= 2:
        percent = _between(at_m, sounding.height_m, sounding.cloud_percent)
        covered = (at_m >= carried_m[0]) & (np.minimum(at_m, sounding.top_m) <= carried_m[-1])
        cloudiness = np.where(covered, np.interp(percent, *_CLOUDINESS_BY_PERCENT), cloudiness)
    return [
        _lapse(at_m, heights_m, temperature_c),
        _between(at_m, heights_m, temperature_c),
        cloudiness,
    ]


def _lapse(at_m: Floats, heights_m: Floats, temperature_c: Floats) -> Floats:
    """Each layer's own rate, blending into the next over no more than the thinner of the two."""
    thickness_m = np.diff(heights_m)
    lapse = np.clip(np.diff(temperature_c) / thickness_m * _THOUSAND_FEET_M, *_LAPSE_LIMITS)
    blend_m = np.pad(np.minimum(thickness_m[:-1], thickness_m[1:]) / 2, 1)
    knots_m = np.column_stack([heights_m[:-1] + blend_m[:-1], heights_m[1:] - blend_m[1:]])
    return _between(at_m, knots_m.ravel(), np.repeat(lapse, 2))


def _between(at_m: Floats, heights_m: Floats, values: Floats) -> Floats:
    known = np.isfinite(values)
    if not known.any():
        return np.full_like(at_m, np.nan)
    return np.interp(at_m, heights_m[known], values[known])
