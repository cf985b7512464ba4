"""A day's values hour by hour, for the readout, the sounding and the comparison of models."""

from sondecast.contract.profile import Spread, Value
from sondecast.day.forecast import number
from sondecast.soaring.findings.air import CALM_BELOW_MPS
from sondecast.soaring.findings.finding import known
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
        cloud_percent=known(number(surface.cloud_cover_percent)),
        rain_mm_hr=known(number(surface.precipitation_mm_hr)),
        cape_jkg=known(number(surface.cape_jkg)),
        members_with_lift=int(day.lift_members[step]) if day.members else None,
        spreads=_spreads(day, step),
        levels=_levels(day, step),
    )


def _spreads(day: Situation, step: int) -> dict[str, Percentiles]:
    """Only what the members themselves had: not a pilot's own lift, nor wind between levels."""
    hour = day.hours[step]
    values: dict[str, Value | None] = {
        "topM": hour.derived.usable_lift_top_m if day.lift_is_published else None,
        "thermalMps": hour.derived.thermal_velocity_mps,
        "cloudBaseM": hour.derived.cloud_base_m,
        "windMps": None if day.launch_is_aloft else hour.surface.wind_speed_mps,
    }
    return {
        name: (value.p10, value.p25, value.p75, value.p90)
        for name, value in values.items()
        if isinstance(value, Spread)
    }


def _levels(day: Situation, step: int) -> list[Level]:
    surface, aloft = day.hours[step].surface, day.soundings[step]
    ground = (
        day.ground_m,
        *map(number, (surface.temperature_c, surface.dew_point_c, surface.wind_speed_mps)),
        surface.wind_direction_deg,
    )
    columns = (aloft.temperature_c, aloft.dew_point_c, aloft.wind_mps, aloft.wind_from_deg)
    return [
        Level(
            height_m=round(height_m),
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
