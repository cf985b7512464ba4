"""What a harvest yields, and which of its points have all that a windgram needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from sondecast.columns import REQUIRED_ALOFT, REQUIRED_AT_SURFACE, Columns, Quantity
from sondecast.contract.profile import Semantics
from sondecast.feeds.declaration import Feed, Window
from sondecast.feeds.parameters import Parameter
from sondecast.harvest.readings import Readings

LEAST_LEVELS = 3
NOT_COVERED = "it is outside the model's area"

_SURFACE_NAMES = {
    Quantity.HEIGHT_M: "terrain height (HGT)",
    Quantity.TEMPERATURE_C: "2 m temperature (TMP)",
    Quantity.DEW_POINT_DEPRESSION_K: "2 m humidity (DPT, RH or SPFH)",
    Quantity.WIND_SPEED_MPS: "10 m wind (UGRD and VGRD)",
    Quantity.WIND_DIRECTION_DEG: "10 m wind (UGRD and VGRD)",
    Quantity.SEA_LEVEL_PRESSURE_PA: Parameter.SEA_LEVEL_PRESSURE.label,
    Quantity.CLOUD_PERCENT: Parameter.CLOUD.label,
    Quantity.PRECIPITATION_MM_H: "precipitation (PRATE or APCP)",
    Quantity.SENSIBLE_HEAT_FLUX_WM2: Parameter.SENSIBLE_HEAT.label,
    Quantity.LATENT_HEAT_FLUX_WM2: Parameter.LATENT_HEAT.label,
}
_LEVELS_NAME = f"{LEAST_LEVELS} pressure levels with height, temperature, humidity and wind"


@dataclass(frozen=True)
class Forecast:
    reference_time: datetime
    steps: list[Columns]
    semantics: Semantics
    unusable: dict[int, str]
    """The points that cannot have a profile, by position, each with its reason."""

    @classmethod
    def covering_nothing(cls, run: datetime, points: int) -> "Forecast":
        return cls(run, [], Semantics(), dict.fromkeys(range(points), NOT_COVERED))


def lacking(columns: Columns, buried_levels: int = 0) -> dict[str, set[int]]:
    """The required fields that are absent somewhere, by name, with the points that lack each."""
    absent = {
        _SURFACE_NAMES[quantity]: np.isnan(columns.at_surface(quantity))
        for quantity in REQUIRED_AT_SURFACE
    }
    complete = np.all([np.isfinite(columns.aloft(q)) for q in REQUIRED_ALOFT], axis=0)
    absent[_LEVELS_NAME] = complete.sum(axis=0) + buried_levels < LEAST_LEVELS
    return {
        name: set(np.flatnonzero(where).tolist()) for name, where in absent.items() if where.any()
    }


def unusable_points(steps: Iterable[tuple[Columns, int]], run: datetime) -> dict[int, str]:
    """Given each step with its count of unfetched levels, the first gap of each point."""
    reasons: dict[int, str] = {}
    for columns, buried_levels in steps:
        for name, points in lacking(columns, buried_levels).items():
            reason = f"hour {forecast_hour(columns, run)} lacks {name} there"
            for point in points:
                reasons.setdefault(
                    point, NOT_COVERED if name == _SURFACE_NAMES[Quantity.HEIGHT_M] else reason
                )
    return reasons


def forecast_hour(columns: Columns, run: datetime) -> int:
    return round((columns.valid_at - run).total_seconds() / 3600)


def semantics_of(fields: Iterable[tuple[Parameter, Window]]) -> Semantics:
    """What the gust and the rain mean, going by the surface fields that they are made from."""
    kinds = set(fields)
    gusts = {window for parameter, window in kinds if parameter is Parameter.GUST}
    rain = {w for parameter, w in kinds if parameter in (Parameter.RAIN_RATE, Parameter.RAIN_TOTAL)}
    return Semantics(
        gust=("hourMax" if gusts == {Window.HOUR_MAXIMUM} else "instant") if gusts else None,
        precipitation="instantRate" if rain == {Window.INSTANT} else "windowMeanRate",
    )


def declared_semantics(feed: Feed) -> Semantics:
    return replace(
        semantics_of((row.parameter, row.window) for row in feed.surface), smoke=feed.smoke
    )


def labelled(semantics: Semantics, steps: Iterable[Readings]) -> Semantics:
    """Marked as synthetic if any reading was."""
    return replace(semantics, synthetic=any(r.synthetic for step in steps for r in step.values()))
