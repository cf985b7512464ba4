"""The wind that a pilot meets: at launch height, and on the way up."""

import math

import numpy as np

from sondecast.columns import Floats
from sondecast.day.forecast import CLIMB_PADDING_M, Forecast, Sounding

CALM_BELOW_MPS = 1


def wind_at(forecast: Forecast, step: int, height_m: float) -> tuple[float, float]:
    """Speed and direction between the surface wind and the levels. NaN above the highest."""
    heights_m, speeds_mps, from_deg = forecast.wind_column(step)
    # Speed goes by itself: as vectors, two opposed winds would promise a calm between them.
    speed_mps, east, north = (
        float(np.interp(height_m, heights_m, values, right=np.nan))
        for values in (speeds_mps, *components(speeds_mps, from_deg))
    )
    return speed_mps, math.degrees(math.atan2(east, north)) % 360


def components(speed_mps: Floats, from_deg: Floats) -> tuple[Floats, Floats]:
    """East and north parts of a vector that points into the wind."""
    return speed_mps * np.sin(np.radians(from_deg)), speed_mps * np.cos(np.radians(from_deg))


def band_levels(levels: Sounding, launch_m: float, top_m: float) -> list[int]:
    """The levels of the climb band, which runs from a little below launch to above the lift."""
    within = (levels.height_m >= launch_m - CLIMB_PADDING_M) & np.isfinite(levels.wind_mps)
    return np.flatnonzero(within & (levels.height_m <= top_m + CLIMB_PADDING_M)).tolist()


def strongest_in_band(forecast: Forecast, step: int, launch_m: float) -> tuple[float, float]:
    """Speed and height. The top of lift counts too, as a shallow band may hold no level."""
    levels, top_m = forecast.soundings[step], float(forecast.lift.p50_m[step])
    winds = [
        (float(levels.wind_mps[level]), float(levels.height_m[level]))
        for level in band_levels(levels, launch_m, top_m)
    ]
    winds.append((wind_at(forecast, step, top_m)[0], top_m))
    return max((wind for wind in winds if math.isfinite(wind[0])), default=(math.nan, math.nan))
