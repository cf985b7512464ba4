"""One model's day at one launch, as the arrays that every finding reads."""

from datetime import UTC, date, datetime, timezone

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.profile import Profile
from sondecast.day.forecast import Flags, Forecast
from sondecast.day.steps import DAYTIME_ENDS, DAYTIME_STARTS
from sondecast.sites import Site
from sondecast.soaring.findings import air
from sondecast.soaring.findings.coverage import Calendar
from sondecast.soaring.findings.finding import Peak, Span
from sondecast.soaring.findings.options import FindingOptions
from sondecast.soaring.findings.wording import Words
from sondecast.units import MISMATCH_M

THERMAL_FLOOR_MPS = 0.9
GAIN_FLOOR_M = 300
NEAR_PEAK = 0.8
_HOUR_S = 3600


class Situation(Forecast):
    def __init__(
        self,
        profile: Profile,
        calendar: Calendar,
        day: date,
        site: Site | None,
        options: FindingOptions,
    ) -> None:
        launch_m = site.launch_height_m if site else None
        zone = UTC if options.in_utc else calendar.zone
        super().__init__(profile, calendar.steps[day], zone, launch_m, options.sink_mps)
        self.calendar, self.day, self.site, self.options = calendar, day, site, options
        self.words = Words(options.units)
        self.at = [self.local(step.at) for step in self.steps]
        self.lengths_h = (self.ends_s - self.starts_s) / _HOUR_S
        self.daytime_span = Span(
            start=calendar.instant(day, DAYTIME_STARTS), end=calendar.instant(day, DAYTIME_ENDS)
        )
        self.is_whole = calendar.covered_share(day) >= 1

        self.gap_m = 0.0 if launch_m is None else launch_m - self.ground_m
        self.launch_is_aloft = self.gap_m >= MISMATCH_M
        # The model has no air below its ground, so a climb through there earns no credit.
        from_launch = launch_m is not None and self.gap_m > -MISMATCH_M
        self.base_m = self.ground_m + (self.gap_m if from_launch else 0)
        self.base_name = "launch" if from_launch else "the model’s ground"

        self.top_m: Floats = np.where(self.cloud_is_on_the_ground, np.nan, self.lift.p50_m)
        self.in_window = self.clears_floors(self.thermal_mps, self.top_m)
        self.windows = self.runs(self.in_window)
        self.daytime = self.within(self.daytime_span) | self.in_window
        # Without thermals there may still be ridge lift, so the wind matters all day.
        self.judged = self.in_window if self.windows else self.daytime
        self.judged_name = "in the thermal window" if self.windows else "in the daytime"

        # A height of zero above the ground gives the surface wind.
        wind_m = self.base_m if self.launch_is_aloft else self.ground_m
        steps = range(len(self.steps))
        self.wind_mps, from_deg = np.array([air.wind_at(self, i, wind_m) for i in steps]).T
        has_direction = (self.wind_mps >= air.CALM_BELOW_MPS) & (not self.members)
        self.wind_from_deg: Floats = np.where(has_direction, from_deg.round() % 360, np.nan)
        self.wind_name = "wind at launch height" if self.launch_is_aloft else "surface wind"
        self.gust_mps = self.series(lambda hour: hour.surface.wind_gust_mps)
        self.band_wind_mps, self.band_wind_height_m = np.array(
            [
                air.strongest_in_band(self, i, self.base_m) if self.in_window[i] else (np.nan,) * 2
                for i in steps
            ]
        ).T

    def clears_floors(self, thermal_mps: Floats, top_m: Floats) -> Flags:
        return (thermal_mps >= THERMAL_FLOOR_MPS) & (self.gain_m(top_m) >= GAIN_FLOOR_M)

    def gain_m(self, top_m: Floats) -> Floats:
        # Rounded, so that a climb of exactly the floor is not lost to binary fractions.
        return np.round(top_m - self.base_m, 3)

    def local(self, instant: datetime) -> datetime:
        """With a fixed offset, since times in one named zone compare wrongly as clocks change."""
        offset = instant.astimezone(self.zone or UTC).utcoffset()
        return instant.astimezone(timezone(offset) if offset else UTC)

    def within(self, *spans: Span) -> Flags:
        inside = [any(span.start <= at <= span.end for span in spans) for at in self.at]
        return np.array(inside, dtype=bool)

    def only(self, run: slice) -> Flags:
        flags = np.zeros(len(self.at), dtype=bool)
        flags[run] = True
        return flags

    def span(self, run: slice) -> Span:
        return Span(start=self.at[run.start], end=self.at[run.stop - 1])

    def spans(self, flags: Flags) -> list[Span]:
        return [self.span(run) for run in self.runs(flags)]

    def peak_step(self, values: Floats, among: Flags) -> int | None:
        steps = np.flatnonzero(among & np.isfinite(values))
        return int(steps[values[steps].argmax()]) if len(steps) else None

    def peak(self, values: Floats, among: Flags) -> Peak | None:
        step = self.peak_step(values, among)
        return None if step is None else Peak(value=round(float(values[step]), 2), at=self.at[step])

    def step_hours(self, among: Flags) -> float:
        """The longest step there."""
        steps = (step for step, kept in zip(self.steps, among, strict=True) if kept)
        return max(max(step.before, step.after).total_seconds() for step in steps) / _HOUR_S
