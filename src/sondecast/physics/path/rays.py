"""How high a signal travels, what the air is like there, and what its gases absorb."""

from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.path.link import Link, Sight, radius_km, rise_m
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.refractivity import Air, refractivity_n, vapour_from_density_hpa
from sondecast.physics.radio.scoring import STANDARD_PRESSURE_HPA, STANDARD_TEMPERATURE_K
from sondecast.physics.radio.summary import REFRACTIVITY_SCALE_HEIGHT_M, VAPOUR_RISES_M, Summary

# The standard atmosphere's cooling, the power that ties its pressure to its temperature, and
# the height over which its vapour falls to 1/e.
_COOLING_K_PER_M, _PRESSURE_EXPONENT, _VAPOUR_SCALE_HEIGHT_M = 0.0065, 5.256, 2000.0
# The cooling would reach 0 K at 44 km, and next to nothing absorbs above this.
_MOST_RISE_M = 25_000.0

STEPS = 48
MIDDLES = (np.arange(STEPS) + 0.5) / STEPS
"""The middle of each of a path's even steps, as a share of its length."""


def air_at(summary: Summary, height_m: Floats) -> Air:
    """Return the air at heights above sea level, ``[level, point]``, from a column's summary.

    The vapour is the column's own as far up as that is known. Beyond, and under the lowest level,
    it changes as in standard air, which the pressure and the temperature do everywhere.
    """
    hpa, kelvin, vapour_hpa = summary.pressure_hpa, summary.temperature_k, summary.vapour_hpa
    lowest_n = refractivity_n(hpa, kelvin, vapour_hpa)
    rise_m = height_m - REFRACTIVITY_SCALE_HEIGHT_M * np.log(summary.sea_level_n / lowest_n)
    low_m, low_hpa, known_m = 0.0, vapour_hpa, np.zeros_like(rise_m)
    for high_m, high_hpa in zip(VAPOUR_RISES_M, summary.vapour_aloft_hpa, strict=True):
        within_m = np.clip(rise_m - low_m, 0, high_m - low_m) * ~np.isnan(high_hpa)
        vapour_hpa = vapour_hpa + np.nan_to_num(high_hpa - low_hpa) * within_m / (high_m - low_m)
        low_m, low_hpa, known_m = high_m, high_hpa, known_m + within_m
    thinning = np.exp((known_m - rise_m) / _VAPOUR_SCALE_HEIGHT_M)
    return Air(height_m, *_lifted(hpa, kelvin, rise_m), vapour_hpa * thinning)


def standard_air_at(height_m: Floats, sea_level_vapour_gm3: float) -> Air:
    """Return the standard atmosphere at heights above sea level."""
    hpa, kelvin = _lifted(STANDARD_PRESSURE_HPA, STANDARD_TEMPERATURE_K, height_m)
    density_gm3 = sea_level_vapour_gm3 * np.exp(-height_m / _VAPOUR_SCALE_HEIGHT_M)
    return Air(height_m, hpa, kelvin, vapour_from_density_hpa(density_gm3, kelvin))


class Rays(NamedTuple):
    """Heights above sea level at ``MIDDLES``. Between antennas in sight, both are the same."""

    direct_m: Floats
    """From each antenna to its horizon, and from the one horizon to the other, over the ground."""
    scattered_m: Floats
    """Along each antenna's horizon, up to where the two meet."""


def rays(link: Link, seen: Sight, lapse_n_per_km: float) -> Rays:
    """Return the heights of the direct and the scattered ray along a link."""
    profile, radius = link.profile, radius_km(lapse_n_per_km)
    length_km, km = profile.length_km, profile.length_km * MIDDLES
    first_m, last_m = (
        altitude_m + rise_m(horizon.angle_mrad, range_km, radius)
        for altitude_m, horizon, range_km in zip(
            link.altitudes_m, seen.horizons, (km, length_km - km), strict=True
        )
    )
    # Between the far-apart points of a coarse profile, a ray would pass under the ground.
    ground_m = np.interp(km, profile.distance_km, profile.ground_m)
    scattered_m = np.maximum(np.minimum(first_m, last_m), ground_m)
    near_km, far_km = seen.horizons[0].distance_km, length_km - seen.horizons[1].distance_km
    if far_km <= near_km:
        return Rays(scattered_m, scattered_m)
    crests_m = np.interp([near_km, far_km], profile.distance_km, profile.ground_m)
    sag_m = 500 * (km - near_km) * (far_km - km) / radius
    across_m = np.maximum(np.interp(km, [near_km, far_km], crests_m) - sag_m, ground_m)
    return Rays(np.where((km > near_km) & (km < far_km), across_m, scattered_m), scattered_m)


def absorption_db_per_km(frequency_ghz: float, air: Air) -> Floats:
    dry_hpa = air.pressure_hpa - air.vapour_hpa
    return gas_db_per_km(frequency_ghz, dry_hpa, air.temperature_k, air.vapour_hpa)


def _lifted(
    pressure_hpa: Floats | float, temperature_k: Floats | float, rise_m: Floats
) -> tuple[Floats, Floats]:
    there_k = temperature_k - _COOLING_K_PER_M * np.minimum(rise_m, _MOST_RISE_M)
    return pressure_hpa * (there_k / temperature_k) ** _PRESSURE_EXPONENT, there_k
