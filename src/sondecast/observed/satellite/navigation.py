"""Find the pixel of a geostationary imager's fixed grid that sees a place."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sondecast.columns import Floats
from sondecast.feeds.observations import SatelliteFeed

Flags = NDArray[np.bool_]
Indexes = NDArray[np.int64]


@dataclass(frozen=True)
class View:
    """Where a satellite stands, and the ellipsoid that it looks at."""

    longitude_deg: float
    height_m: float = 35_786_023
    equator_radius_m: float = 6_378_137
    polar_radius_m: float = 6_356_752.31414

    def angles_rad(self, lats: ArrayLike, lons: ArrayLike) -> tuple[Floats, Floats]:
        """Return the scan angles east and north, which are NaN beyond the Earth's limb."""
        a_m, orbit_m = self.equator_radius_m, self.height_m + self.equator_radius_m
        squashing = (self.polar_radius_m / a_m) ** 2
        geocentric = np.arctan(squashing * np.tan(np.radians(lats)))
        radius_m = self.polar_radius_m / np.sqrt(1 - (1 - squashing) * np.cos(geocentric) ** 2)
        aside = np.radians(np.subtract(lons, self.longitude_deg))
        towards_m = radius_m * np.cos(geocentric) * np.cos(aside)
        east_m = radius_m * np.cos(geocentric) * np.sin(aside)
        north_m = radius_m * np.sin(geocentric)
        # The lines from the satellite touch the ellipsoid in the plane towards = a² / orbit.
        depth_m = np.where(towards_m * orbit_m > a_m**2, orbit_m - towards_m, np.nan)
        return np.arctan(east_m / np.hypot(depth_m, north_m)), np.arctan(north_m / depth_m)


@dataclass(frozen=True)
class ScanAxis:
    """The evenly spaced scan angles of an image's rows or columns."""

    first_rad: float
    step_rad: float
    count: int

    def nearest(self, angles_rad: Floats) -> Indexes:
        """Return the index nearest to each angle, or −1 off the image."""
        index = np.rint((angles_rad - self.first_rad) / self.step_rad)
        return np.where((index >= 0) & (index < self.count), index, -1).astype(np.int64)


@dataclass(frozen=True)
class Pixels:
    """The points that are on the image, by their place in the list, and where each one is."""

    points: Indexes
    rows: Indexes
    columns: Indexes

    def where(self, kept: Flags) -> "Pixels":
        return Pixels(self.points[kept], self.rows[kept], self.columns[kept])


def locate(view: View, x: ScanAxis, y: ScanAxis, lats: Floats, lons: Floats) -> Pixels:
    """Return the pixels of those places that are on the image."""
    east_rad, north_rad = view.angles_rad(lats, lons)
    pixels = Pixels(np.arange(len(lats)), y.nearest(north_rad), x.nearest(east_rad))
    return pixels.where((pixels.rows >= 0) & (pixels.columns >= 0))


def covers(feed: SatelliteFeed, lats: ArrayLike, lons: ArrayLike) -> Flags:
    """Return whether the satellite is above each place's horizon."""
    east_rad, _ = View(feed.longitude_deg).angles_rad(lats, lons)
    return np.isfinite(east_rad)
