"""Rain scatter: the best of some echoes that both stations can see. The geometry is a heuristic."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sondecast.columns import Floats
from sondecast.physics.path.geometry import GreatCircle, distance_km
from sondecast.physics.path.link import Link, radius_km
from sondecast.physics.path.sightline import elevation_mrad, sight
from sondecast.physics.radio.rain import rain_scatter_loss_db

SCATTERS_FROM_GHZ = 3.3
WEAKEST_DBZ = 30.0
ECHO_HEIGHT_KM = 5.0
"""Assumed: neither a model's rain nor a radar composite says how tall a storm is."""

_BEAM_RADIANS = 0.035
# Rain on the antenna itself would otherwise have no volume and no range.
_NEAREST_KM = 1.0


@dataclass(frozen=True, eq=False)
class Echoes:
    """Flat arrays ``[echo]``, on the path or off it."""

    ranges_km: tuple[Floats, Floats]
    """From each end."""
    reflectivity_dbz: Floats

    @classmethod
    def around(
        cls, circle: GreatCircle, lats: ArrayLike, lons: ArrayLike, reflectivity_dbz: ArrayLike
    ) -> "Echoes":
        ranges_km = distance_km(circle.start, lats, lons), distance_km(circle.end, lats, lons)
        return cls(ranges_km, np.asarray(reflectivity_dbz, float))


@dataclass(frozen=True)
class RainScatter:
    loss_db: float
    """The whole loss, gases included."""
    echo: int
    """Its index among those given."""
    reflectivity_dbz: float
    ranges_km: tuple[float, float]


def rain_scatter(
    link: Link, echoes: Echoes, lapse_n_per_km: float, gas_db_per_km: float
) -> RainScatter | None:
    """``None`` below the 9 cm band, or when no echo of 30 dBZ tops both stations' horizons.

    Only the horizons along the path are known, so they stand for those in every direction.
    """
    if link.frequency_ghz < SCATTERS_FROM_GHZ:
        return None
    legs_km = np.maximum(echoes.ranges_km, _NEAREST_KM)
    is_usable = echoes.reflectivity_dbz >= WEAKEST_DBZ
    radius, horizons = radius_km(lapse_n_per_km), sight(link, lapse_n_per_km).horizons
    for leg_km, altitude_m, horizon in zip(legs_km, link.altitudes_m, horizons, strict=True):
        top_mrad = elevation_mrad(1000 * ECHO_HEIGHT_KM - altitude_m, leg_km, radius)
        is_usable &= top_mrad > horizon.angle_mrad
    usable = np.flatnonzero(is_usable)
    if not usable.size:
        return None
    (first_km, last_km), dbz = legs_km[:, usable], echoes.reflectivity_dbz[usable]
    # The nearer station's beam is the narrower there, and so bounds what they share.
    volume_km3 = (_BEAM_RADIANS * np.minimum(first_km, last_km)) ** 2 * ECHO_HEIGHT_KM
    loss_db = rain_scatter_loss_db(link.frequency_ghz, dbz, first_km, last_km, volume_km3)
    loss_db += gas_db_per_km * (first_km + last_km)
    best = int(loss_db.argmin())
    ranges_km = float(first_km[best]), float(last_km[best])
    return RainScatter(float(loss_db[best]), int(usable[best]), float(dbz[best]), ranges_km)
