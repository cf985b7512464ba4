"""A launch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    slug: str
    name: str
    latitude: float
    longitude: float
    time_zone: str
    launch_height_m: float | None = None
    """Above sea level. Forecasts stand on the model's ground; this is for charts and findings."""
    wind_sectors: tuple[tuple[float, float], ...] = ()
    """The wind directions that the launch takes, each (from, to) clockwise. Empty: not known."""
    max_wind_mps: float | None = None
    max_gust_mps: float | None = None
