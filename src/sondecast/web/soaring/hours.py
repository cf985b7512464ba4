"""A day's values hour by hour, for the readout, the sounding and the comparison of models."""

import numpy as np

from sondecast.contract.profile import Spread, Value
from sondecast.day.forecast import (
    CALM_BELOW_MPS,
    Percentile,
    among_all_members,
    dew_point_c,
    number,
)
from sondecast.day.values import known
from sondecast.day.wording import HAZARD_NAMES
from sondecast.physics.air import pressure_below_pa
from sondecast.physics.thermals import rising_parcel
from sondecast.soaring.findings.situation import Situation
from sondecast.web.soaring.documents import Hour, Level, Percentiles


def hour_of(day: Situation, step: int) -> Hour:
    surface = day.hours[step].surface
    return Hour(
        at=day.at[step],
        thermal_mps=known(day.thermal_mps[step]),
        top_m=known(day.top_m[step]),
        cloud_base_m=known(day.cloud_base.p50_m[step]),
        wind_mps=known(day.wind_mps[step]),
        wind_from_deg=known(day.wind_from_deg[step]),
        gust_mps=known(day.gust_mps[step]),
        is_blue=bool(day.is_blue[step]),
        hazards=[HAZARD_NAMES[kind] for kind in day.kinds_at(step)],
        cloud_percent=known(number(surface.cloud_cover_percent)),
        rain_mm_hr=known(number(surface.precipitation_mm_hr)),
        cape_jkg=known(number(surface.cape_jkg)),
        members_with_lift=int(day.lift_members[step]) if day.members else None,
        spreads=_spreads(day, step),
        levels=_levels(day, step),
        parcel=_parcel(day, step),
    )


def _parcel(day: Situation, step: int) -> list[tuple[float, float]]:
    aloft, base_m = day.soundings[step], day.cloud_base.p50_m[step]
    temperature_c = number(day.hours[step].surface.temperature_c)
    if not (np.isfinite(aloft.top_m + base_m + temperature_c) and (aloft.pressure_hpa > 0).all()):
        return []
    pressures_pa = 100 * aloft.pressure_hpa
    ground_pa = pressure_below_pa(
        pressures_pa[:1], aloft.height_m[:1] - day.ground_m, np.array([temperature_c])
    )
    with np.errstate(all="ignore"):
        path = rising_parcel(
            temperature_c,
            base_m,
            np.append(day.ground_m, aloft.height_m),
            np.append(ground_pa, pressures_pa),
        )
    points = np.column_stack(path).round(2).tolist()
    return [(height_m, celsius) for height_m, celsius in points if np.isfinite(celsius)]


def _spreads(day: Situation, step: int) -> dict[str, Percentiles]:
    """Only what the members themselves had: not a pilot's own lift, nor wind between levels."""
    hour = day.hours[step]
    values: dict[str, Value | None] = {
        "topM": hour.derived.usable_lift_top_m
        if day.lift_is_published and not day.is_water
        else None,
        "thermalMps": hour.derived.thermal_velocity_mps,
        "cloudBaseM": hour.derived.cloud_base_m,
        "windMps": None if day.launch_is_aloft else hour.surface.wind_speed_mps,
    }

    def at(value: Spread, percentile: Percentile) -> float | None:
        return known(among_all_members(value, day.reported_members[step], percentile))

    return {
        name: (at(value, "p10"), at(value, "p25"), at(value, "p75"), at(value, "p90"))
        for name, value in values.items()
        if isinstance(value, Spread)
    }


def _levels(day: Situation, step: int) -> list[Level]:
    surface, aloft = day.hours[step].surface, day.soundings[step]
    ground = (
        day.ground_m,
        number(surface.temperature_c),
        dew_point_c(surface),
        number(surface.wind_speed_mps),
        surface.wind_direction_deg,
    )
    columns = (aloft.temperature_c, aloft.dew_point_c, aloft.wind_mps, aloft.wind_from_deg)
    return [
        Level(
            height_m=round(float(height_m), 2),
            temperature_c=known(temperature_c),
            dew_point_c=known(dew_point_c),
            wind_mps=known(wind_mps),
            wind_from_deg=known(from_deg) if wind_mps >= CALM_BELOW_MPS else None,
        )
        for height_m, temperature_c, dew_point_c, wind_mps, from_deg in (
            ground,
            *zip(aloft.height_m, *columns, strict=True),
        )
    ]
