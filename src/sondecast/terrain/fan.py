"""Radials around a station, and the ground along them. It loads no GDAL."""

import math
from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats
from sondecast.language import Phrase
from sondecast.sphere import Position, along
from sondecast.terrain.ground import STEP_KM

RANGES = 120
"""The places on each radial that have an answer."""


@dataclass(frozen=True)
class Fan:
    """Radials at even bearings from north, each with places at even ranges."""

    centre: Position
    range_km: float
    radials: int

    @property
    def bearings_deg(self) -> Floats:
        return np.linspace(0, 360, self.radials, endpoint=False)

    @property
    def ranges_km(self) -> Floats:
        return self.steps_km(1)[1:]

    @property
    def points_per_range(self) -> int:
        """The ground's points from one range to the next. They are as close as a path's."""
        return max(2, math.ceil(self.range_km / RANGES / STEP_KM))

    def steps_km(self, per_range: int) -> Floats:
        """Return even distances from 0, of which every ``per_range``-th is a range."""
        return np.linspace(0, self.range_km, RANGES * per_range + 1)

    def at(self, km: Floats) -> tuple[Floats, Floats]:
        """Return the latitudes and longitudes at distances on every radial, ``[radial, km]``."""
        return along(self.centre, self.bearings_deg[:, np.newaxis], km)


@dataclass(frozen=True, eq=False)
class FanGround:
    """The ground along a fan's radials, with where it came from."""

    fan: Fan
    ground_m: Floats
    """``[radial, point]``, at ``km``. It is 0 at sea, and NaN where it is unknown."""
    sources: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    notes: tuple[Phrase, ...] = ()
    synthetic: bool = False

    @property
    def km(self) -> Floats:
        return self.fan.steps_km(self.fan.points_per_range)

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.ground_m).any())
