"""The chosen day as arrays: medians for an ensemble, NaN for whatever is absent."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.profile import Hour, Level, Profile, Spread, Value
from sondecast.day.steps import Step
from sondecast.errors import InputError
from sondecast.physics.thermals import DEFAULT_SINK_MPS, usable_lift_top_m

Flags = NDArray[np.bool_]
Percentile = Literal["p10", "p25", "p50", "p75", "p90"]

# The chart and the findings are shown together, so they go by the same thresholds.
RAIN_MM_HR = 0.2
STORM_CAPE_JKG = 800
CLIMB_PADDING_M = 200
ANEMOMETER_M = 10

_BEYOND_ANY_WEATHER = 1e5
_FASTEST_SINK_MPS = 10
_CLOUD_CAPPED_WITHIN_M = 50
_FOG_WITHIN_M = 20
_AT_COLUMN_TOP_WITHIN_M = 0.5


def is_synthetic(profile: Profile) -> bool:
    return profile.semantics.synthetic or profile.model == "synthetic"


def check_sink(sink_mps: float | None) -> None:
    if sink_mps is not None and not 0 < sink_mps <= _FASTEST_SINK_MPS:
        raise InputError(
            f"cannot use a sink rate of {sink_mps:g}; give metres per second, above 0 and "
            f"at most {_FASTEST_SINK_MPS}, such as 1.1 for a paraglider"
        )


def number(value: Value | None, percentile: Percentile = "p50") -> float:
    """A plain value, or one of an ensemble's percentiles. NaN if there is none."""
    plain: float | None = getattr(value, percentile) if isinstance(value, Spread) else value
    if plain is None:
        return math.nan
    if abs(plain) > _BEYOND_ANY_WEATHER:
        raise InputError(f"the profile holds the impossible value {plain:g}; build it again")
    return plain


@dataclass(frozen=True)
class Sounding:
    """One step's levels above the ground, lowest first."""

    height_m: Floats
    temperature_c: Floats
    dew_point_c: Floats
    cloud_percent: Floats
    wind_mps: Floats
    wind_from_deg: Floats

    @classmethod
    def above(cls, ground_m: float, levels: list[Level]) -> "Sounding":
        by_height = {number(level.height_m): level for level in levels}
        rows = [
            [
                height_m,
                number(level.temperature_c),
                number(level.dew_point_c),
                number(level.cloud_fraction_percent),
                number(level.wind_speed_mps),
                number(level.wind_direction_deg),
            ]
            for height_m in sorted(height_m for height_m in by_height if height_m > ground_m)
            for level in [by_height[height_m]]
        ]
        return cls(*np.array(rows, dtype=float).reshape(-1, 6).T)

    @property
    def top_m(self) -> float:
        return float(self.height_m[-1]) if len(self.height_m) else math.nan


@dataclass(frozen=True)
class Heights:
    """A height at each step. The quartiles of a single forecast equal its value."""

    p25_m: Floats
    p50_m: Floats
    p75_m: Floats

    def under(self, ceiling: "Heights") -> "Heights":
        own_m, ceiling_m = np.array(astuple(self)), np.array(astuple(ceiling))
        return Heights(*np.where(own_m > ceiling_m, ceiling_m, own_m))


class Forecast:
    """What the profile says of some steps, one entry for each."""

    def __init__(
        self,
        profile: Profile,
        steps: list[Step],
        zone: tzinfo | None,
        launch_m: float | None,
        sink_mps: float | None,
    ) -> None:
        self.profile = profile
        self.zone = zone
        self.steps = steps
        self.hours = [step.hour for step in steps]
        self.clock: list[datetime] = [step.at.astimezone(self.zone or UTC) for step in steps]
        self.elapsed_s = np.array([(step.at - steps[0].at).total_seconds() for step in steps])
        self.starts_s = self.elapsed_s - [step.before.total_seconds() / 2 for step in steps]
        self.ends_s = self.elapsed_s + [step.after.total_seconds() / 2 for step in steps]
        # For each pair of neighbours, whether no step is missing between them.
        self.joined = np.array([b.at - a.at <= a.after for a, b in pairwise(steps)], dtype=bool)

        self.ground_m = number(profile.site.model_elevation_m)
        self.launch_m = launch_m
        self.soundings = [Sounding.above(self.ground_m, hour.levels) for hour in self.hours]
        self.column_top_m = np.array([sounding.top_m for sounding in self.soundings])
        self.thermal_mps = self.series(lambda hour: hour.derived.thermal_velocity_mps)
        self.boundary_layer = self._heights(lambda hour: hour.derived.boundary_layer_top_m)
        self.cloud_base = self._heights(lambda hour: hour.derived.cloud_base_m)
        self.model_layer_top_m = self.ground_m + self.series(lambda hour: hour.surface.pbl_height_m)

        self.members = profile.run.members or max(
            _members(hour.derived.cloud_base_m) for hour in self.hours
        )
        self.sink_mps = sink_mps or DEFAULT_SINK_MPS
        self.lift_is_published = self.sink_mps == DEFAULT_SINK_MPS
        self.lift_members = np.array([_members(h.derived.usable_lift_top_m) for h in self.hours])
        if self.lift_is_published:
            lift = self._heights(lambda hour: hour.derived.usable_lift_top_m)
        else:
            top_m = self._lift_for_own_sink_m()
            lift = Heights(top_m, top_m, top_m)
        # Each member's lift stops at its cloud base, but their medians need not agree so.
        self.lift = lift.under(self.cloud_base)

    @property
    def rain_is_mean(self) -> bool:
        """Whether a step's rate is the mean of the hours before it."""
        return self.profile.semantics.precipitation == "windowMeanRate"

    def wind_column(self, step: int) -> tuple[Floats, Floats, Floats]:
        """Heights, speeds and directions, starting with the surface wind."""
        surface, levels = self.hours[step].surface, self.soundings[step]
        lowest_m = self.ground_m + ANEMOMETER_M
        kept = (levels.height_m > lowest_m) & np.isfinite(levels.wind_mps)
        return (
            np.concatenate(([lowest_m], levels.height_m[kept])),
            np.concatenate(([number(surface.wind_speed_mps)], levels.wind_mps[kept])),
            np.concatenate(([surface.wind_direction_deg], levels.wind_from_deg[kept])),
        )

    def series(self, pick: Callable[[Hour], Value | None]) -> Floats:
        return np.array([number(pick(hour)) for hour in self.hours], dtype=float)

    def runs(self, present: Flags) -> list[slice]:
        """The stretches of steps that have a value and no missing step between them."""
        runs: list[slice] = []
        for step in map(int, np.flatnonzero(present)):
            continues = runs and runs[-1].stop == step and self.joined[step - 1]
            runs.append(slice(runs.pop().start if continues else step, step + 1))
        return runs

    @property
    def best_step(self) -> int | None:
        """Where the lift goes highest, preferring steps on which most members agree."""
        top_m = self.lift.p50_m
        for candidates_m in (np.where(self.lift_is_doubtful, np.nan, top_m), top_m):
            if np.isfinite(candidates_m).any():
                return int(np.nanargmax(candidates_m))
        return None

    @property
    def lift_is_doubtful(self) -> Flags:
        """Members without lift leave the ranking, so a minority's median is optimistic."""
        minority: Flags = 2 * self.lift_members < self.members
        minority &= np.isfinite(self.lift.p50_m) & self.lift_is_published
        return minority

    @property
    def lift_reaches_cloud(self) -> Flags:
        return self.cloud_base.p50_m <= self.lift.p50_m + _CLOUD_CAPPED_WITHIN_M

    @property
    def cloud_is_on_the_ground(self) -> Flags:
        """Fog caps the lift where it starts, and makes no cumulus."""
        return self.cloud_base.p50_m < self.ground_m + _FOG_WITHIN_M

    @property
    def layer_is_cut_off(self) -> Flags:
        """Where the boundary layer ran out of levels, so that its top is only a lower bound."""
        tops = [hour.derived.boundary_layer_top_m for hour in self.hours]
        most_members = [
            isinstance(top, Spread) and 2 * (top.ceiled_members or 0) > top.members for top in tops
        ]
        cut_off: Flags = self.boundary_layer.p50_m >= self.column_top_m - _AT_COLUMN_TOP_WITHIN_M
        cut_off |= np.array(most_members, dtype=bool)
        return cut_off

    def _heights(self, pick: Callable[[Hour], Value | None]) -> Heights:
        percentiles: tuple[Percentile, ...] = ("p25", "p50", "p75")
        return Heights(
            *(np.array([number(pick(h), q) for h in self.hours], dtype=float) for q in percentiles)
        )

    def _lift_for_own_sink_m(self) -> Floats:
        deepest = max(len(sounding.height_m) for sounding in self.soundings)
        heights_m = np.full((deepest, len(self.hours)), np.nan)
        for step, sounding in enumerate(self.soundings):
            heights_m[: len(sounding.height_m), step] = sounding.height_m
        return usable_lift_top_m(
            np.full(len(self.hours), self.ground_m, dtype=float),
            np.nan_to_num(self.boundary_layer.p50_m - self.ground_m),
            self.thermal_mps,
            self.cloud_base.p50_m,
            heights_m,
            self.profile.semantics.physics,
            self.sink_mps,
        )


def _members(value: Value | None) -> int:
    return value.members if isinstance(value, Spread) else 0
