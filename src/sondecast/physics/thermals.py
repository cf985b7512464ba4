"""Thermals over a column: the sun's heating, their depth and strength, and where a climb ends.

Surface arrays are ``[point]``. Level arrays are ``[level, point]``, lowest first and padded with
NaN, as ``Columns.above_ground`` gives them. NaN in a result means "there is none".
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from sondecast.columns import LEAST_LAND_SHARE, Columns, Floats, Quantity
from sondecast.physics import air
from sondecast.physics.air import (
    DRY_AIR_GAS_CONSTANT_JKGK,
    DRY_AIR_HEAT_CAPACITY_JKGK,
    DRY_LAPSE_K_PER_M,
    GRAVITY_MPS2,
    ZERO_CELSIUS_K,
)

Physics = Literal["corrected", "classic"]

DEFAULT_SINK_MPS = 1.0
SATURATED_DEPRESSION_K = 0.5
# 0.61·cp/Lv: the buoyancy of a watt of evaporation, per kelvin, against a watt of heating.
LATENT_BUOYANCY_PER_K = 0.000245268
# The updraft profile is strongest at this fraction of the depth.
PEAK_FRACTION = 0.3125
# About the 100 hPa of the usual mixed-layer parcel. Higher, coarse levels blend in the dry lid.
MOST_MIXED_M = 1000
# A level this near the ground can stop the parcel by hundredths of a degree, which is no lid.
NO_LID_UNDER_M = 300
_PARCEL_STEP_M = 400

NIGHT_SENSIBLE_WM2 = -20.0
"""What land usually takes from the air when the sun is down."""

# Keeps the ratio finite when the sun has only just risen, and 1 through the night.
_TWILIGHT = 0.03
_SUN_SAMPLES = 12
_J2000_S = 946_728_000


@dataclass(frozen=True)
class Thermals:
    """What the pipeline derives for each point. Heights are above sea level."""

    boundary_layer_top_m: Floats
    thermal_velocity_mps: Floats
    cloud_base_m: Floats
    usable_lift_top_m: Floats


def derive_thermals(columns: Columns, physics: Physics) -> Thermals:
    """Derive the thermals at every point. The levels must be those of ``Columns.above_ground``."""
    ground_m = columns.surface[Quantity.HEIGHT_M]
    temperature_c = columns.surface[Quantity.TEMPERATURE_C]
    temperature_k = temperature_c + ZERO_CELSIUS_K
    heights_m = columns.levels[Quantity.HEIGHT_M]
    temperatures_c = columns.aloft(Quantity.TEMPERATURE_C)
    heating_wm2 = (
        columns.surface[Quantity.SENSIBLE_HEAT_FLUX_WM2]
        + LATENT_BUOYANCY_PER_K * temperature_k * columns.surface[Quantity.LATENT_HEAT_FLUX_WM2]
    )
    depth_m = parcel_depth_m(ground_m, temperature_c, heights_m, temperatures_c)
    lowest_pa = _lowest(columns.aloft(Quantity.PRESSURE_PA))
    depression_k = columns.surface[Quantity.DEW_POINT_DEPRESSION_K]
    rise_m = air.condensation_height_m(temperature_c, depression_k)

    # Deardorff (1970): w*³ = g·Q·D / (ρ·cp·T), so only the factor before Q·D differs.
    if physics == "classic":
        buoyancy = 0.0075516 / (temperature_k * (101500 / lowest_pa) ** 0.28482)
    else:
        lowest_m, lowest_c = _lowest(heights_m) - ground_m, _lowest(temperatures_c)
        unresolved = temperature_c - DRY_LAPSE_K_PER_M * lowest_m <= lowest_c
        own_depth_m = columns.at_surface(Quantity.PBL_DEPTH_M).clip(
            0, lowest_m.clip(NO_LID_UNDER_M)
        )
        own_depth_m = np.where(np.isnan(own_depth_m), lowest_m, own_depth_m)
        depth_m = np.where(unresolved, np.where(heating_wm2 > 0, own_depth_m, 0), depth_m)
        station_pa = air.pressure_below_pa(lowest_pa, lowest_m, (temperature_c + lowest_c) / 2)
        buoyancy = (
            GRAVITY_MPS2 * DRY_AIR_GAS_CONSTANT_JKGK / (DRY_AIR_HEAT_CAPACITY_JKGK * station_pa)
        )
        rise_m = np.where(depth_m > 0, _mixed_condensation_m(columns, station_pa, depth_m), rise_m)
        # A warm sea heats cold air day and night, which says nothing of a hill beside it.
        is_water = columns.at_surface(Quantity.LAND_SHARE) < LEAST_LAND_SHARE
        heating_wm2 = np.where(is_water, 0, heating_wm2)
    convecting = (depth_m > 0) & (heating_wm2 > 0)
    velocity_mps = np.where(convecting, np.cbrt(buoyancy * heating_wm2 * depth_m), 0)

    depressions_k = columns.aloft(Quantity.DEW_POINT_DEPRESSION_K)
    base_m = cloud_base_m(ground_m, rise_m, depression_k, heights_m, depressions_k)
    return Thermals(
        boundary_layer_top_m=np.where(depth_m > 0, ground_m + depth_m, np.nan),
        thermal_velocity_mps=velocity_mps,
        cloud_base_m=base_m,
        usable_lift_top_m=usable_lift_top_m(
            ground_m, depth_m, velocity_mps, base_m, heights_m, physics
        ),
    )


def rising_parcel(
    temperature_c: float, base_m: float, heights_m: Floats, pressures_pa: Floats
) -> tuple[Floats, Floats]:
    """Return heights and temperatures of air that rises dry to ``base_m``, and moist above it.

    ``heights_m`` and ``pressures_pa`` are one column's, from the ground to its top.
    """
    ground_m, top_m = heights_m[0], heights_m[-1]
    base_m = float(np.clip(base_m, ground_m, top_m))
    cloud_m = np.linspace(base_m, top_m, int(np.ceil((top_m - base_m) / _PARCEL_STEP_M)) + 1)
    cloud_c = air.moist_adiabat_c(
        temperature_c - DRY_LAPSE_K_PER_M * (base_m - ground_m),
        np.exp(np.interp(cloud_m, heights_m, np.log(pressures_pa))),
    )
    return np.append(ground_m, cloud_m), np.append(temperature_c, cloud_c)


def parcel_depth_m(
    ground_m: Floats, temperature_c: Floats, heights_m: Floats, temperatures_c: Floats
) -> Floats:
    """Return how far a dry surface parcel rises while warmer than the air (Holzworth 1964).

    It is the lowest level's height when that level already stops the parcel, the top level's when
    none does, and 0 without levels.
    """
    depth_m = np.zeros_like(ground_m)
    rising = np.ones(ground_m.shape, dtype=bool)
    for level, (height_m, level_c) in enumerate(zip(heights_m, temperatures_c, strict=True)):
        above_m = height_m - ground_m
        rising &= np.isfinite(height_m)
        stopped = rising & (temperature_c - DRY_LAPSE_K_PER_M * above_m <= level_c)
        depth_m = np.where(rising, above_m, depth_m)
        if level > 0:
            below_m, below_c = heights_m[level - 1] - ground_m, temperatures_c[level - 1]
            with np.errstate(divide="ignore", invalid="ignore"):
                lapse = (level_c - below_c) / (height_m - heights_m[level - 1])
                closing = DRY_LAPSE_K_PER_M + lapse
                crossing_m = np.maximum(0, (temperature_c - below_c + lapse * below_m) / closing)
            parallel = ~np.isfinite(closing) | (np.abs(closing) < 1e-5)
            depth_m = np.where(stopped, np.where(parallel, below_m, crossing_m), depth_m)
        rising &= ~stopped
    return depth_m


def cloud_base_m(
    ground_m: Floats,
    condensation_m: Floats,
    depression_k: Floats,
    heights_m: Floats,
    depressions_k: Floats,
) -> Floats:
    """Return the lower of ``condensation_m`` over the ground and the first saturated height."""
    saturated_m = np.where(depression_k <= SATURATED_DEPRESSION_K, ground_m, np.inf)
    below_m, below_k = ground_m, depression_k
    for height_m, level_k in zip(heights_m, depressions_k, strict=True):
        first = np.isinf(saturated_m) & (level_k <= SATURATED_DEPRESSION_K)
        with np.errstate(divide="ignore", invalid="ignore"):
            fraction = (below_k - SATURATED_DEPRESSION_K) / (below_k - level_k)
            saturated_m = np.where(first, below_m + fraction * (height_m - below_m), saturated_m)
        below_m, below_k = height_m, level_k
    base_m = np.minimum(ground_m + condensation_m, saturated_m)
    return np.where(np.isfinite(base_m), np.maximum(ground_m, base_m), ground_m)


def usable_lift_top_m(
    ground_m: Floats,
    depth_m: Floats,
    thermal_velocity_mps: Floats,
    cloud_base_m: Floats,
    heights_m: Floats,
    physics: Physics,
    sink_mps: float = DEFAULT_SINK_MPS,
) -> Floats:
    """Return the height at which a thermal's core no longer beats the sink, capped at cloud base.

    Only ``classic`` lets it pass the boundary layer's top. Readers call this on published values to
    get the top for their own sink rate.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        if physics == "classic":
            usable = 2.02 * thermal_velocity_mps >= sink_mps
            top_m = _top_by_chords_m(
                ground_m, depth_m, thermal_velocity_mps, cloud_base_m, heights_m, sink_mps
            )
        else:
            peak = np.full_like(depth_m, PEAK_FRACTION)
            usable = core_updraft_mps(thermal_velocity_mps, peak) >= sink_mps
            top_m = ground_m + depth_m * _fraction_at_sink(thermal_velocity_mps, sink_mps)
    return np.where(usable & (depth_m > 0), np.minimum(top_m, cloud_base_m), np.nan)


def core_updraft_mps(thermal_velocity_mps: Floats, depth_fraction: Floats) -> Floats:
    """Return a core's updraft, u(x) = 4·w*·∛x·(1 − 0.8·x), at the fraction x of the layer's depth.

    This is the mixed-layer profile of Lenschow et al. (1980), scaled for cores.
    """
    return 4 * thermal_velocity_mps * np.cbrt(depth_fraction) * (1 - 0.8 * depth_fraction)


def sun_height_sine(at: datetime, latitudes: Floats, longitudes: Floats) -> Floats:
    """Return the sine of the sun's elevation (Astronomical Almanac, low-precision formulas)."""
    days = (at.timestamp() - _J2000_S) / 86_400
    anomaly = np.radians(357.528 + 0.9856003 * days)
    ecliptic = np.radians(
        280.460 + 0.9856474 * days + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly)
    )
    tilt = np.radians(23.439)
    declination = np.arcsin(np.sin(tilt) * np.sin(ecliptic))
    ascension = np.arctan2(np.cos(tilt) * np.sin(ecliptic), np.cos(ecliptic))
    hour_angle = np.radians(280.46062 + 360.98564737 * days + longitudes) - ascension
    north = np.radians(latitudes)
    return np.asarray(
        np.sin(north) * np.sin(declination)
        + np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    )


def sunshine_ratio(at: datetime, span: timedelta, latitudes: Floats, longitudes: Floats) -> Floats:
    """Return the sunshine on level ground at ``at``, divided by its mean in the ``span`` before."""
    instants = [at, *(at - span * (n + 0.5) / _SUN_SAMPLES for n in range(_SUN_SAMPLES))]
    now, *before = (sun_height_sine(each, latitudes, longitudes).clip(0) for each in instants)
    return np.asarray((now + _TWILIGHT) / (np.mean(before, axis=0) + _TWILIGHT))


def flux_at_end_wm2(mean_wm2: Floats, ratio: Floats, night_wm2: float) -> Floats:
    """Return the heat flux at the end of the hours that ``mean_wm2`` is the mean of.

    The part above the night's flux follows the sun, by the ``ratio`` from ``sunshine_ratio``.
    """
    return mean_wm2 + np.maximum(mean_wm2 - night_wm2, 0) * (ratio - 1)


def _mixed_condensation_m(columns: Columns, station_pa: Floats, depth_m: Floats) -> Floats:
    """Return how far air with the mixed layer's mean warmth and moisture rises until saturated.

    Cumulus bases follow this parcel, and not the damper one at 2 m (Craven et al. 2002).
    """

    def from_ground(quantity: Quantity) -> Floats:
        return np.vstack([columns.surface[quantity], columns.aloft(quantity)])

    above_m = from_ground(Quantity.HEIGHT_M) - columns.surface[Quantity.HEIGHT_M]
    temperatures_c = from_ground(Quantity.TEMPERATURE_C)
    ratios_kgkg = air.mixing_ratio_kgkg(
        temperatures_c - from_ground(Quantity.DEW_POINT_DEPRESSION_K).clip(0),
        np.vstack([station_pa, columns.aloft(Quantity.PRESSURE_PA)]),
    )
    mixed_m = np.minimum(depth_m, MOST_MIXED_M)
    with np.errstate(divide="ignore", invalid="ignore"):
        mixed_c = _layer_mean(above_m, temperatures_c + DRY_LAPSE_K_PER_M * above_m, mixed_m)
        ratio_kgkg = _layer_mean(above_m, ratios_kgkg, mixed_m)
        dew_point_c = air.dew_point_from_mixing_ratio_c(ratio_kgkg, station_pa)
    return air.condensation_height_m(mixed_c, mixed_c - dew_point_c)


def _layer_mean(above_m: Floats, values: Floats, depth_m: Floats) -> Floats:
    """Return the mean from the ground to ``depth_m`` of values that are linear between heights."""
    within_m = np.diff(np.minimum(above_m, depth_m), axis=0)
    middles = values[:-1] + np.diff(values, axis=0) * within_m / (2 * np.diff(above_m, axis=0))
    return np.asarray(np.nansum(middles * within_m, axis=0) / depth_m)


def _fraction_at_sink(thermal_velocity_mps: Floats, sink_mps: float) -> Floats:
    """Return the upper root of u(x) = sink, at most 1. Where there is none, it is the peak.

    With t = ∛x that is t⁴ − 1.25·t + c = 0, which Ferrari's method solves by way of the cubic
    m³ − c·m − 1.25²/8 = 0.
    """
    c = 1.25 * sink_mps / (4 * thermal_velocity_mps)
    half = 1.25**2 / 16
    root = np.cbrt(half + np.sqrt(half**2 - (c / 3) ** 3))
    two_m = 2 * (root + c / (3 * root))
    t = (np.sqrt(two_m) + np.sqrt(2.5 / np.sqrt(two_m) - two_m)) / 2
    return np.asarray(np.minimum(np.fmax(t**3, PEAK_FRACTION), 1))


def _top_by_chords_m(
    ground_m: Floats,
    depth_m: Floats,
    thermal_velocity_mps: Floats,
    cloud_base_m: Floats,
    heights_m: Floats,
    sink_mps: float,
) -> Floats:
    """Return the classic top, level by level. It takes cloud base without testing the lift."""
    top_m = ground_m + depth_m
    climbing = np.ones(ground_m.shape, dtype=bool)
    last_m, last_mps = 0.2 * depth_m, 1.97 * thermal_velocity_mps
    for height_m in heights_m:
        above_m = height_m - ground_m
        tested = climbing & (above_m >= 0.25 * depth_m)
        updraft_mps = core_updraft_mps(thermal_velocity_mps, above_m / depth_m)
        in_cloud = tested & (height_m >= cloud_base_m)
        spent = tested & (updraft_mps <= sink_mps)
        fraction = np.clip(np.nan_to_num((sink_mps - last_mps) / (updraft_mps - last_mps)), 0, 1)
        top_m = np.where(spent, ground_m + last_m + fraction * (above_m - last_m), top_m)
        top_m = np.where(in_cloud, cloud_base_m, top_m)
        climbing &= ~(in_cloud | spent)
        last_m = np.where(tested, above_m, last_m)
        last_mps = np.where(tested, updraft_mps, last_mps)
    return top_m


def _lowest(levels: Floats) -> Floats:
    return levels[0] if len(levels) else np.full(levels.shape[1], np.nan)
