"""How strong the wind is, and the strongest that a pilot would meet."""

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.day.forecast import ANEMOMETER_M, CLIMB_PADDING_M, Forecast
from sondecast.units import Units

STRONG, VERY_STRONG = 1, 2
# Whole in each unit, so that a number's colour never contradicts the legend.
_BOUNDS = {"km/h": (30, 50), "mph": (19, 31)}


def bounds(units: Units) -> tuple[int, int]:
    """Where strong and very strong begin, in the chart's wind unit."""
    return _BOUNDS[units.wind.symbol]


def grades(speeds_mps: Floats, units: Units) -> NDArray[np.intp]:
    """0, ``STRONG`` or ``VERY_STRONG``, going by each speed as it is printed."""
    return np.digitize(np.nan_to_num(speeds_mps * units.wind.factor).round(), bounds(units))


def grade(speed_mps: float, units: Units) -> int:
    return int(grades(np.array([speed_mps]), units)[0])


def speeds_at_mps(forecast: Forecast, height_m: float) -> Floats:
    """At each step, between the levels on either side. NaN above the highest."""
    columns = (forecast.wind_column(step)[:2] for step in range(len(forecast.hours)))
    return np.array([np.interp(height_m, *column, right=np.nan) for column in columns])


def strongest_in_reach(forecast: Forecast) -> tuple[Floats, Floats]:
    """Each step's speed and height, from the ground to a little over the lift or the launch."""
    lowest_m = forecast.ground_m + ANEMOMETER_M
    launch_m = lowest_m if forecast.launch_m is None else max(lowest_m, forecast.launch_m)
    found = []
    for step, top_m in enumerate(np.fmax(forecast.lift.p50_m, launch_m)):
        heights_m, speeds_mps, _ = forecast.wind_column(step)
        # The top counts too, since a shallow climb may hold no level.
        met_m = np.append(heights_m[heights_m <= top_m + CLIMB_PADDING_M], top_m)
        met_mps = np.interp(met_m, heights_m, speeds_mps)
        best = np.nan_to_num(met_mps, nan=-1).argmax()
        found.append((met_mps[best], met_m[best]))
    strongest_mps, at_m = np.array(found).T
    return strongest_mps, at_m
