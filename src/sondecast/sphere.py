"""Distances and great circles on the earth, and when two positions are the same place.

NumPy is imported only where it is used: the reader needs this module, and must start without it.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from sondecast.columns import Floats

EARTH_RADIUS_KM = 6371.0
"""The sphere of radio paths, on which contests measure their distances."""

# The sphere of most weather models.
_MODEL_RADIUS_KM = 6371.229
# More than coordinates lose by rounding to three decimals, and less than one slope's length.
_SAME_PLACE_KM = 0.25

Degrees = TypeVar("Degrees", float, "Floats")
Position = tuple[float, float]
"""Latitude and longitude, in degrees."""
Bounds = tuple[float, float, float, float]
"""West, south, east and north. Across the date line, east is less than west, or passes 180."""


class Located(Protocol):
    """Anything that has a latitude and a longitude, in degrees."""

    @property
    def latitude(self) -> float: ...
    @property
    def longitude(self) -> float: ...


@dataclass(frozen=True)
class GreatCircle:
    """The short way from one place to another."""

    start: Position
    end: Position

    @property
    def length_km(self) -> float:
        return float(distance_km(self.start, *self.end))

    @property
    def bearings_deg(self) -> tuple[float, float]:
        """Where each end points its antenna, clockwise from true north."""
        return _bearing_deg(self.start, self.end), _bearing_deg(self.end, self.start)

    def at(self, along_km: "ArrayLike") -> "tuple[Floats, Floats]":
        """Return the latitudes and longitudes (−180 to 180) at these distances from the start."""
        return along(self.start, self.bearings_deg[0], along_km)

    def steps_km(self, most_apart_km: float, fewest: int = 3) -> "Floats":
        """Return evenly spaced distances from the start, both ends included."""
        import numpy as np

        count = max(fewest, math.ceil(self.length_km / most_apart_km) + 1)
        return np.linspace(0, self.length_km, count)

    def spaced(self, most_apart_km: float) -> "tuple[Floats, Floats]":
        """Return the latitudes and longitudes of at least three even steps, with both ends."""
        return self.at(self.steps_km(most_apart_km))


def signed_deg(degrees: Degrees) -> Degrees:
    """Bring longitudes, or their differences, into −180 to 180. The date line is −180."""
    return (degrees + 180) % 360 - 180


def along(origin: Position, bearings_deg: "ArrayLike", km: "ArrayLike") -> "tuple[Floats, Floats]":
    """Return the latitudes and longitudes (−180 to 180) at bearings and distances from a place."""
    import numpy as np

    arc = np.asarray(km, float) / EARTH_RADIUS_KM
    latitude, bearing = math.radians(origin[0]), np.radians(bearings_deg)
    east, north, up = np.sin(arc) * np.sin(bearing), np.sin(arc) * np.cos(bearing), np.cos(arc)
    polar = up * math.sin(latitude) + north * math.cos(latitude)
    outward = up * math.cos(latitude) - north * math.sin(latitude)
    lons = origin[1] + np.degrees(np.arctan2(east, outward))
    return np.degrees(np.arctan2(polar, np.hypot(east, outward))), signed_deg(lons)


def is_same_place(one: Located, other: Located) -> bool:
    """Tell whether two positions are within 250 m of each other."""
    east_deg = signed_deg(other.longitude - one.longitude)
    apart_deg = math.hypot(
        other.latitude - one.latitude, east_deg * math.cos(math.radians(one.latitude))
    )
    return _MODEL_RADIUS_KM * math.radians(apart_deg) <= _SAME_PLACE_KM


def distance_km(origin: Position, lats: "ArrayLike", lons: "ArrayLike") -> "Floats":
    """Return the distances of places from an origin, on the sphere of radio paths."""
    return great_circle_km(*origin, lats, lons, EARTH_RADIUS_KM)


def great_circle_km(
    lats: "ArrayLike",
    lons: "ArrayLike",
    other_lats: "ArrayLike",
    other_lons: "ArrayLike",
    radius_km: float = _MODEL_RADIUS_KM,
) -> "Floats":
    """Return the distances between places, by the haversine formula.

    The coordinates are in degrees, and are broadcast together.
    """
    import numpy as np

    north = np.radians(np.subtract(other_lats, lats))
    east = np.radians(np.subtract(other_lons, lons))
    shrink = np.cos(np.radians(lats)) * np.cos(np.radians(other_lats))
    haversine = np.sin(north / 2) ** 2 + shrink * np.sin(east / 2) ** 2
    return np.asarray(2 * radius_km * np.arcsin(np.sqrt(np.clip(haversine, 0, 1))))


def _bearing_deg(origin: Position, target: Position) -> float:
    home, there, aside = map(math.radians, (origin[0], target[0], target[1] - origin[1]))
    east = math.cos(there) * math.sin(aside)
    north = math.sin(there) * math.cos(home) - math.cos(there) * math.cos(aside) * math.sin(home)
    return (math.degrees(math.atan2(east, north)) + 360) % 360


def unwrapped(bounds: Bounds) -> Bounds:
    """Return bounds whose east edge passes 180 if they cross the date line."""
    west, south, east, north = bounds
    return west, south, east + 360 * (east < west), north


def size_km(bounds: Bounds) -> tuple[float, float]:
    """Return an area's width, at its middle latitude, and its height."""
    west, south, east, north = map(math.radians, unwrapped(bounds))
    shrink = math.cos((south + north) / 2)
    return _MODEL_RADIUS_KM * (east - west) * shrink, _MODEL_RADIUS_KM * (north - south)


def shared_deg2(*boxes: Bounds) -> float:
    """Return the area that is in every box, in square degrees."""
    wests, souths, easts, norths = zip(*map(unwrapped, boxes), strict=True)
    spans = [(wests[0], easts[0])]
    for west, east in zip(wests[1:], easts[1:], strict=True):
        copies = [(west + shift, east + shift) for shift in (-360, 0, 360)]
        spans = [(max(low, start), min(high, end)) for low, high in spans for start, end in copies]
    height_deg = max(0, min(norths) - max(souths))
    return float(height_deg * sum(max(0, high - low) for low, high in spans))


def is_within(place: Located, bounds: Bounds) -> bool:
    west, south, east, north = unwrapped(bounds)
    return south <= place.latitude <= north and (place.longitude - west) % 360 <= east - west


def nearest_within(position: Position, bounds: Bounds) -> Position:
    """Return a position as it is if it is within bounds, and else moved to their edge."""
    (latitude, longitude), (west, south, east, north) = position, unwrapped(bounds)
    if (longitude - west) % 360 > east - west:
        longitude = east if (longitude - east) % 360 < (west - longitude) % 360 else west
    return min(max(latitude, south), north), longitude
