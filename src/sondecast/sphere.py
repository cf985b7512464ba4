"""Distances on the earth, and when two positions are the same place."""

import math
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from sondecast.columns import Floats

# The sphere of most weather models.
_EARTH_RADIUS_KM = 6371.229
# More than coordinates lose by rounding to three decimals, and less than one slope's length.
_SAME_PLACE_KM = 0.25


class Located(Protocol):
    @property
    def latitude(self) -> float: ...
    @property
    def longitude(self) -> float: ...


def is_same_place(one: Located, other: Located) -> bool:
    east_deg = (other.longitude - one.longitude + 180) % 360 - 180
    apart_deg = math.hypot(
        other.latitude - one.latitude, east_deg * math.cos(math.radians(one.latitude))
    )
    return _EARTH_RADIUS_KM * math.radians(apart_deg) <= _SAME_PLACE_KM


def great_circle_km(
    lats: "ArrayLike", lons: "ArrayLike", other_lats: "ArrayLike", other_lons: "ArrayLike"
) -> "Floats":
    """By the haversine formula. The arguments are degrees, and are broadcast together."""
    import numpy as np  # The reader needs the rest of this module, and must start without NumPy.

    north = np.radians(np.subtract(other_lats, lats))
    east = np.radians(np.subtract(other_lons, lons))
    shrink = np.cos(np.radians(lats)) * np.cos(np.radians(other_lats))
    haversine = np.sin(north / 2) ** 2 + shrink * np.sin(east / 2) ** 2
    return np.asarray(2 * _EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(haversine, 0, 1))))
