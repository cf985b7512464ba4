"""Convert between degrees on the earth and a grid's own plane, in closed form."""

import math
from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats


@dataclass(frozen=True)
class LatLon:
    """The plain projection, in which x is longitude and y is latitude."""

    def forward(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        """Return x and y in the plane."""
        return lons, lats

    def inverse(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return latitudes and longitudes."""
        return y, wrap_degrees(x)

    def bearing_rad(self, lats: Floats, lons: Floats, gridpoint_lons: Floats) -> Floats:
        """Return how far the plane's y axis points clockwise of true north."""
        return np.zeros_like(lats)


@dataclass(frozen=True)
class RotatedPole:
    """Longitude and latitude on a globe whose south pole has been moved."""

    south_pole_lat: float
    south_pole_lon: float

    def forward(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        y, x = _tilt(lats, lons - self.south_pole_lon, 90 + self.south_pole_lat)
        return x, y

    def inverse(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        lats, lons = _tilt(y, x, -90 - self.south_pole_lat)
        return lats, wrap_degrees(lons + self.south_pole_lon)

    def bearing_rad(self, lats: Floats, lons: Floats, gridpoint_lons: Floats) -> Floats:
        """Return the great-circle bearing from each place to the moved north pole."""
        lat, pole_lat = np.radians(lats), math.radians(-self.south_pole_lat)
        east = np.radians(self.south_pole_lon + 180 - lons)
        return np.arctan2(
            math.cos(pole_lat) * np.sin(east),
            np.cos(lat) * math.sin(pole_lat) - np.sin(lat) * math.cos(pole_lat) * np.cos(east),
        )


@dataclass(frozen=True)
class Earth:
    """A sphere or an ellipsoid, by its equatorial radius."""

    radius_m: float
    eccentricity: float = 0.0

    def parallel_radius(self, lat_deg: float) -> float:
        """Return a parallel's radius, in equatorial radii (Snyder's m)."""
        lat = math.radians(lat_deg)
        return math.cos(lat) / math.sqrt(1 - (self.eccentricity * math.sin(lat)) ** 2)

    def polar_distance(self, lats: Floats) -> Floats:
        """Return the tangent of half the conformal colatitude (Snyder's t)."""
        lat = np.radians(lats)
        return np.tan(np.pi / 4 - lat / 2) / self._flattening_term(lat)

    def latitude(self, polar_distance: Floats) -> Floats:
        """Return the latitude in degrees that has this ``polar_distance``."""
        lat = np.pi / 2 - 2 * np.arctan(polar_distance)
        for _ in range(6 if self.eccentricity else 0):
            lat = np.pi / 2 - 2 * np.arctan(polar_distance * self._flattening_term(lat))
        degrees: Floats = np.degrees(lat)
        return degrees

    def _flattening_term(self, lat_rad: Floats) -> Floats:
        sine = self.eccentricity * np.sin(lat_rad)
        term: Floats = ((1 - sine) / (1 + sine)) ** (self.eccentricity / 2)
        return term


@dataclass(frozen=True)
class ConformalCone:
    """Lambert's cone, in metres (Snyder 1987, ch. 15). Polar stereographic is the flat cone."""

    earth: Earth
    central_lon: float
    hemisphere: int
    cone: float
    scale_m: float

    @classmethod
    def lambert(cls, earth: Earth, central_lon: float, lat1: float, lat2: float) -> "ConformalCone":
        """Return the cone that is true to scale at two standard parallels, which may be one."""
        hemisphere = 1 if lat1 + lat2 > 0 else -1
        lat1, lat2 = hemisphere * lat1, hemisphere * lat2
        t1, t2 = earth.polar_distance(np.array([lat1, lat2])).tolist()
        m1, m2 = earth.parallel_radius(lat1), earth.parallel_radius(lat2)
        # The secant formula is 0/0 for one parallel, and mostly rounding for two very close ones.
        if abs(lat1 - lat2) < 1e-4:
            cone = math.sin(math.radians((lat1 + lat2) / 2))
        else:
            cone = math.log(m1 / m2) / math.log(t1 / t2)
        return cls(earth, central_lon, hemisphere, cone, earth.radius_m * m1 / (cone * t1**cone))

    @classmethod
    def polar(
        cls, earth: Earth, central_lon: float, true_lat: float, hemisphere: int
    ) -> "ConformalCone":
        """Return the polar stereographic plane that is true to scale at ``true_lat``."""
        # At the pole itself m/t is 0/0; a millionth of a degree away it has reached its limit.
        lat = min(abs(true_lat), 90 - 1e-6)
        t = earth.polar_distance(np.array([lat])).item()
        scale_m = earth.radius_m * earth.parallel_radius(lat) / t
        return cls(earth, central_lon, hemisphere, 1, scale_m)

    def forward(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        radius = self.scale_m * self.earth.polar_distance(self.hemisphere * lats) ** self.cone
        angle = self._angle_rad(lons)
        return radius * np.sin(angle), -self.hemisphere * radius * np.cos(angle)

    def inverse(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        lats = self.earth.latitude((np.hypot(x, y) / self.scale_m) ** (1 / self.cone))
        lons = self.central_lon + np.degrees(np.arctan2(x, -self.hemisphere * y)) / self.cone
        return self.hemisphere * lats, wrap_degrees(lons)

    def bearing_rad(self, lats: Floats, lons: Floats, gridpoint_lons: Floats) -> Floats:
        return self.hemisphere * self._angle_rad(gridpoint_lons)

    def _angle_rad(self, lons: Floats) -> Floats:
        return self.cone * np.radians(wrap_degrees(lons - self.central_lon))


Projection = LatLon | RotatedPole | ConformalCone


def wrap_degrees(angle: Floats) -> Floats:
    """Return an angle brought into [−180, 180)."""
    return (angle + 180) % 360 - 180


def _tilt(lats: Floats, lons: Floats, angle_deg: float) -> tuple[Floats, Floats]:
    """Turn the globe about the axis through 90° E and W."""
    lat, lon, angle = np.radians(lats), np.radians(lons), math.radians(angle_deg)
    x, y, z = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    x, z = x * math.cos(angle) + z * math.sin(angle), z * math.cos(angle) - x * math.sin(angle)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))
