"""A day of a profile as arrays by step, and its wind at any height.

An ensemble is read at its median, and whatever is absent is NaN.
"""

from collections.abc import Callable, Hashable
from datetime import UTC, datetime, tzinfo
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.profile import Hour, Profile, Spread, Value
from sondecast.day.levels import Column, LevelsAloft
from sondecast.day.numbers import Percentile, among_all_members, member_count, number
from sondecast.day.steps import Step, StepTimes, times_of
from sondecast.physics.thermals import DEFAULT_SINK_MPS, usable_lift_top_m
from sondecast.sharing import Made, once
from sondecast.text import printable

Flags = NDArray[np.bool_]

# The chart and the findings are shown together, so they go by the same thresholds.
RAIN_MM_HR = 0.2
STORM_CAPE_JKG = 800

_CLOUD_CAPPED_WITHIN_M = 50
FOG_WITHIN_M = 20
AT_COLUMN_TOP_WITHIN_M = 0.5


CALM_BELOW_MPS = 1
_LONGEST_CREDIT = 300
# Gusts over open land run about this much above the mean wind.
_USUAL_GUST_FACTOR = 1.4


class Heights(NamedTuple):
    """A height at each step. The quartiles of a single forecast equal its value."""

    p25_m: Floats
    p50_m: Floats
    p75_m: Floats

    def under(self, *ceilings: "Heights") -> "Heights":
        """Return these heights, lowered to each ceiling wherever they are above it."""
        table_m = np.array([self, *ceilings])
        return Heights(*np.minimum(table_m[0], np.fmin.reduce(table_m)))


@lru_cache(maxsize=256)
def _timeline(times: StepTimes) -> tuple[Floats, Floats, Floats, Flags]:
    """Return the seconds from the first step to each, and to the start and end of its reach.

    The last array says, for each pair of neighbours, whether no step is missing between them.
    """
    elapsed_s = np.array([(at - times[0][0]).total_seconds() for at, _, _ in times])
    return (
        elapsed_s,
        elapsed_s - [before.total_seconds() / 2 for _, before, _ in times],
        elapsed_s + [after.total_seconds() / 2 for _, _, after in times],
        np.array([b - a <= after for (a, _, after), (b, _, _) in pairwise(times)], dtype=bool),
    )


class DayForecast:
    """What a profile says of some steps, with the top of lift for one sink rate.

    Each array has one entry for each step.
    """

    def __init__(
        self,
        profile: Profile,
        steps: list[Step],
        zone: tzinfo | None,
        sink_mps: float,
        is_water: bool,
    ) -> None:
        self.profile = profile
        self.zone = zone
        self.steps = steps
        self.hours = [step.hour for step in steps]
        self.times = times_of(steps)
        self.elapsed_s, self.starts_s, self.ends_s, self.joined = _timeline(self.times)

        self.ground_m = number(profile.site.model_elevation_m)
        self.is_water = is_water
        # Every member that reports has a cloud base.
        self.reported_members = [member_count(hour.derived.cloud_base_m) for hour in self.hours]
        self.members = profile.run.members or max(self.reported_members)
        self.rain_is_mean = profile.semantics.precipitation == "windowMeanRate"
        """Whether a step's rate is the mean of the hours before it."""
        self.sink_mps = sink_mps
        self.lift_is_published = sink_mps == DEFAULT_SINK_MPS

        thermal_mps = self.series(lambda hour: hour.derived.thermal_velocity_mps)
        self.thermal_mps: Floats = 0 * thermal_mps if is_water else thermal_mps
        # The medians of `boundary_layer`, `cloud_base` and `lift`, which is all that is judged.
        medians_m = self._percentile_m("p50")
        self.layer_top_m: Floats = medians_m[0]
        self.cloud_base_m: Floats = medians_m[1]
        self.lift_m: Floats = self._capped(medians_m)[2]

    @cached_property
    def boundary_layer(self) -> Heights:
        return Heights(*self._quartiles_m[:, 0])

    @cached_property
    def cloud_base(self) -> Heights:
        return Heights(*self._quartiles_m[:, 1])

    @cached_property
    def lift(self) -> Heights:
        return Heights(*self._quartiles_m[:, 2])

    @cached_property
    def _quartiles_m(self) -> Floats:
        """``[quartile, line, step]``."""
        medians_m = self.layer_top_m, self.cloud_base_m, self.lift_m
        lower_m, upper_m = self._percentile_m("p25"), self._percentile_m("p75")
        return np.array([self._capped(lower_m), medians_m, self._capped(upper_m)])

    @cached_property
    def columns(self) -> list[Column]:
        return self.for_any_pilot(Column, lambda: [Column(self.ground_m, it) for it in self.hours])

    @cached_property
    def levels(self) -> LevelsAloft:
        return self.for_any_pilot(LevelsAloft, lambda: LevelsAloft.of(self.columns))

    @cached_property
    def column_top_m(self) -> Floats:
        return np.array([it.top_m for it in self.columns])

    @cached_property
    def rain_mm_hr(self) -> Floats:
        return self.series(lambda hour: hour.surface.precipitation_mm_hr)

    @cached_property
    def model_layer_top_m(self) -> Floats:
        return self.ground_m + self.series(lambda hour: hour.surface.pbl_height_m)

    @cached_property
    def lift_members(self) -> NDArray[np.int_]:
        counts = [member_count(hour.derived.usable_lift_top_m) for hour in self.hours]
        return np.array([0] * len(counts) if self.is_water else counts)

    @cached_property
    def best_step(self) -> int | None:
        """The step at which the lift goes highest, if there is any lift."""
        highest = self.lift_m == np.fmax.reduce(self.lift_m)
        return int(highest.argmax()) if highest.any() else None

    @cached_property
    def layer_is_cut_off(self) -> Flags:
        """Where the boundary layer ran out of levels, so that it may be deeper."""
        tops = [hour.derived.boundary_layer_top_m for hour in self.hours]
        most_members = [
            isinstance(top, Spread) and 2 * (top.ceiled_members or 0) > top.members for top in tops
        ]
        at_top = self.layer_top_m >= self.column_top_m - AT_COLUMN_TOP_WITHIN_M
        return np.asarray(at_top | np.array(most_members, dtype=bool))

    @cached_property
    def ends_under_cloud(self) -> Flags:
        """Where thermals end under the height at which they would condense."""
        return (self.cloud_base_m > self.layer_top_m) & ~self.layer_is_cut_off

    @cached_property
    def lift_reaches_cloud(self) -> Flags:
        """Where cloud base is what stops the climb."""
        is_near_cloud = self.cloud_base_m <= self.lift_m + _CLOUD_CAPPED_WITHIN_M
        return is_near_cloud & ~self.ends_under_cloud

    @cached_property
    def lift_is_lower_bound(self) -> Flags:
        """Where the lift ends only because the levels do, so that it may go higher."""
        return self.layer_is_cut_off & ~self.lift_reaches_cloud

    @cached_property
    def cloud_is_on_the_ground(self) -> Flags:
        """Where there is fog, which caps the lift at the ground and makes no cumulus."""
        return self.cloud_base_m < self.ground_m + FOG_WITHIN_M

    @cached_property
    def clock(self) -> list[datetime]:
        """Each step's time on the clock to show."""
        return [step.at.astimezone(self.zone or UTC) for step in self.steps]

    @cached_property
    def soundings(self) -> list[LevelsAloft]:
        return self.for_any_pilot("soundings", self.levels.by_step)

    def for_any_pilot(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Return what ``make`` gives, ``once`` for these steps of this profile."""
        return once(self.profile, (key, self.steps[0].at, self.steps[-1].at), make)

    def series(
        self, pick: Callable[[Hour], Value | None], percentile: Percentile = "p50"
    ) -> Floats:
        """Return one quantity at every step."""
        return np.array([number(pick(hour), percentile) for hour in self.hours], float)

    def heights_m(self, pick: Callable[[Hour], Value | None], percentile: Percentile) -> Floats:
        """Return a percentile of one height at every step.

        Members with no such height count, but members that did not report do not.
        """
        steps = zip(self.hours, self.reported_members, strict=True)
        found = [among_all_members(pick(hour), members, percentile) for hour, members in steps]
        return np.array(found, dtype=float).round(2)

    def runs(self, present: Flags) -> list[slice]:
        """Return the stretches of flagged steps that have no missing step between them."""
        runs: list[slice] = []
        for step in present.nonzero()[0].tolist():
            continues = runs and runs[-1].stop == step and self.joined[step - 1]
            runs.append(slice(runs.pop().start if continues else step, step + 1))
        return runs

    def _percentile_m(self, percentile: Percentile) -> Floats:
        """Return ``[line, step]``: the boundary layer's top, cloud base and the published lift."""
        steps = [*zip([it.derived for it in self.hours], self.reported_members, strict=True)]
        rows = [
            [among_all_members(it.boundary_layer_top_m, n, percentile) for it, n in steps],
            [among_all_members(it.cloud_base_m, n, percentile) for it, n in steps],
            [among_all_members(it.usable_lift_top_m, n, percentile) for it, n in steps],
        ]
        return np.array(rows, float).round(2)

    def _capped(self, lines_m: Floats) -> Floats:
        """Put in the lift for our own sink rate, and hold it under the other two lines."""
        if self.is_water or not self.lift_is_published:
            lines_m[2] = self._lift_for_own_sink_m
        # Percentiles need not agree as each member does, and older profiles let lift overshoot.
        lines_m[2] = np.minimum(lines_m[2], np.fmin.reduce(lines_m))
        return lines_m

    @cached_property
    def _lift_for_own_sink_m(self) -> Floats:
        return usable_lift_top_m(
            np.full(len(self.hours), self.ground_m, dtype=float),
            np.where(np.isnan(self.layer_top_m), 0, self.layer_top_m - self.ground_m),
            self.thermal_mps,
            self.cloud_base_m,
            self.levels.height_m.T,
            self.profile.semantics.physics,
            self.sink_mps,
        ).round(2)


class Winds:
    """The wind at any height, from the surface wind and the levels.

    Heights are above sea level, with one for each step.
    """

    def __init__(self, forecast: DayForecast) -> None:
        self._columns = columns = forecast.columns
        self._surface_mps = np.array([it.wind_mps[0] for it in columns], float)
        self._gusts_mps = forecast.series(lambda hour: hour.surface.wind_gust_mps)
        self.top_m: Floats = np.array([it.wind_heights_m[-1] for it in columns], float)

    def at(self, *heights_m: Floats) -> tuple[Floats, Floats]:
        """Return the speed, and the direction that it comes from, as ``[height, step]``.

        The direction is NaN in a calm.
        """
        found = [[*map(Column.wind_at, self._columns, it.tolist())] for it in heights_m]
        speed_mps, east, north = np.array(found, float).transpose(2, 0, 1)
        speed_mps = speed_mps.round(2)
        from_deg = np.rint(np.degrees(np.arctan2(east, north))) % 360
        return speed_mps, np.where(speed_mps >= CALM_BELOW_MPS, from_deg, np.nan)

    def gust_mps(self, wind_mps: Floats) -> Floats:
        """Return the model's gust, or this wind times a gust factor if that is more.

        The factor is the surface's, but no more than usual: in a light surface wind, the gust is
        air brought down from above, and multiplying would count that air twice.
        """
        factor = self._gusts_mps / np.maximum(self._surface_mps, 0.01)
        factor = np.minimum(np.maximum(factor, 1), _USUAL_GUST_FACTOR)
        return np.asarray(np.maximum(self._gusts_mps, factor * wind_mps).round(2))

    def strongest(self, bottom_m: Floats, top_m: Floats, ends_mps: Floats) -> Floats:
        """Return the speed and height of the strongest wind in a layer, as ``[2, step]``.

        ``ends_mps`` are the winds at its bottom and top.
        """
        layers = bottom_m.tolist(), top_m.tolist(), *ends_mps.tolist()
        return np.array([*map(Column.strongest_wind, self._columns, *layers)], float).T


def is_synthetic(profile: Profile) -> bool:
    """Return whether the profile's weather is made up."""
    return profile.semantics.synthetic or profile.model == "synthetic"


def credit_of(profile: Profile) -> str | None:
    """Return the credit that must be shown with a profile's numbers, with its licence's address."""
    credit, url = profile.semantics.credit, profile.semantics.licence_url
    if not credit or is_synthetic(profile):
        return None
    return printable(f"{credit} ({url})" if url else credit)[:_LONGEST_CREDIT]


def components(speed_mps: Floats, from_deg: Floats) -> tuple[Floats, Floats]:
    """Return the east and north parts of a vector that points into the wind."""
    angle = np.radians(from_deg)
    return speed_mps * np.sin(angle), speed_mps * np.cos(angle)


def off_sectors_deg(from_deg: Floats, sectors: tuple[tuple[float, float], ...]) -> Floats:
    """Return how far each direction is from a launch's nearest sector. NaN without either."""
    off_deg = np.full(from_deg.shape, np.nan)
    for first_deg, last_deg in sectors:
        width_deg = 360 if last_deg - first_deg >= 360 else (last_deg - first_deg) % 360
        along_deg = (from_deg - first_deg) % 360
        past_deg = np.minimum(along_deg - width_deg, 360 - along_deg)
        off_deg = np.fmin(off_deg, np.maximum(past_deg, 0))
    return off_deg
