"""Great circles on a sphere of 6,371 km, by which contests measure their distances."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sondecast.columns import Floats
from sondecast.physics.radio.refractivity import EARTH_RADIUS_KM

Position = tuple[float, float]
"""Latitude and longitude, in degrees."""


def distance_km(origin: Position, lats: ArrayLike, lons: ArrayLike) -> Floats:
    east, north, up = _seen_from(origin, lats, lons)
    return EARTH_RADIUS_KM * np.arctan2(np.hypot(east, north), up)


def bearing_deg(origin: Position, lats: ArrayLike, lons: ArrayLike) -> Floats:
    """Return the bearings of places from an origin, clockwise from true north."""
    east, north, _ = _seen_from(origin, lats, lons)
    return np.asarray((np.degrees(np.arctan2(east, north)) + 360) % 360)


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
        """Where each end points its antenna."""
        return float(bearing_deg(self.start, *self.end)), float(bearing_deg(self.end, *self.start))

    def at(self, along_km: ArrayLike) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes (−180 to 180) at these distances from the start."""
        arc = np.asarray(along_km, float) / EARTH_RADIUS_KM
        latitude, bearing = math.radians(self.start[0]), math.radians(self.bearings_deg[0])
        east, north, up = (
            np.sin(arc) * math.sin(bearing),
            np.sin(arc) * math.cos(bearing),
            np.cos(arc),
        )
        polar = up * math.sin(latitude) + north * math.cos(latitude)
        outward = up * math.cos(latitude) - north * math.sin(latitude)
        lons = self.start[1] + np.degrees(np.arctan2(east, outward))
        return np.degrees(np.arctan2(polar, np.hypot(east, outward))), (lons + 180) % 360 - 180

    def steps_km(self, most_apart_km: float, fewest: int = 3) -> Floats:
        """Return evenly spaced distances from the start, both ends included."""
        count = max(fewest, math.ceil(self.length_km / most_apart_km) + 1)
        return np.linspace(0, self.length_km, count)

    def spaced(self, most_apart_km: float) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes of at least three even steps, with both ends."""
        return self.at(self.steps_km(most_apart_km))


def _seen_from(origin: Position, lats: ArrayLike, lons: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """Return places on a unit sphere, along the origin's own east, north and up."""
    home, latitudes = math.radians(origin[0]), np.radians(np.asarray(lats, float))
    turn = np.radians(np.asarray(lons, float) - origin[1])
    polar, outward = np.sin(latitudes), np.cos(latitudes) * np.cos(turn)
    return (
        np.cos(latitudes) * np.sin(turn),
        polar * math.cos(home) - outward * math.sin(home),
        polar * math.sin(home) + outward * math.cos(home),
    )
