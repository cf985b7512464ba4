"""The wind that a pilot meets: at launch height, and on the way up."""

import math

import numpy as np

from sondecast.columns import Floats
from sondecast.day.forecast import Forecast, Sounding, number

CALM_BELOW_MPS = 1
_ANEMOMETER_M = 10
_BAND_PADDING_M = 200


def wind_at(forecast: Forecast, step: int, height_m: float) -> tuple[float, float]:
    """Speed and direction between the surface wind and the levels. NaN above the highest."""
    surface, levels = forecast.hours[step].surface, forecast.soundings[step]
    lowest_m = forecast.ground_m + _ANEMOMETER_M
    kept = (levels.height_m > lowest_m) & np.isfinite(levels.wind_mps)
    heights_m = np.concatenate(([lowest_m], levels.height_m[kept]))
    speeds_mps = np.concatenate(([number(surface.wind_speed_mps)], levels.wind_mps[kept]))
    from_deg = np.concatenate(([surface.wind_direction_deg], levels.wind_from_deg[kept]))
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
    within = (levels.height_m >= launch_m - _BAND_PADDING_M) & np.isfinite(levels.wind_mps)
    return np.flatnonzero(within & (levels.height_m <= top_m + _BAND_PADDING_M)).tolist()


def strongest_in_band(forecast: Forecast, step: int, launch_m: float) -> tuple[float, float]:
    """Speed and height. The top of lift counts too, as a shallow band may hold no level."""
    levels, top_m = forecast.soundings[step], float(forecast.lift.p50_m[step])
    winds = [
        (float(levels.wind_mps[level]), float(levels.height_m[level]))
        for level in band_levels(levels, launch_m, top_m)
    ]
    winds.append((wind_at(forecast, step, top_m)[0], top_m))
    return max((wind for wind in winds if math.isfinite(wind[0])), default=(math.nan, math.nan))
