"""What every finding starts from: the pilot's options, the day's verdict and the base class."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from datetime import UTC, date
from functools import cached_property
from typing import TypedDict

import numpy as np

from sondecast.clock import HOUR_S
from sondecast.columns import Floats
from sondecast.contract.profile import Profile
from sondecast.day.launch import Pilot, as_built
from sondecast.day.levels import ANEMOMETER_M
from sondecast.day.steps import LocalDays, local_days
from sondecast.day.values import JsonStruct, all_known
from sondecast.day.verdict import Verdict
from sondecast.day.wording import Words, words_in
from sondecast.errors import InputError
from sondecast.language import tr, trc
from sondecast.sharing import Made, once, shared
from sondecast.sites import Site
from sondecast.units import UNITS, UnitSystem

NEAR_PEAK = 0.8


@dataclass(frozen=True, kw_only=True)
class FindingOptions(Pilot):
    units: UnitSystem = "metric"
    """For the reasons only."""
    in_utc: bool = False
    """Times are UTC, while the days and their daytime stay the site's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.units not in UNITS:
            raise InputError(f"unknown units {self.units!r}; use {' or '.join(UNITS)}")

    @cached_property
    def pilot(self) -> Pilot:
        """The options that the verdict depends on."""
        return Pilot(**{it.name: getattr(self, it.name) for it in fields(Pilot)})


def _kind(class_name: str) -> str:
    return class_name[0].lower() + class_name[1:]


class Finding(JsonStruct, frozen=True, kw_only=True, tag_field="kind", tag=_kind):
    """One thing to know about a day. In JSON, its ``kind`` is its class's name in camel case."""

    reason: str
    """Whole sentences, in the reader's units and language, and on the site's clock."""


class LiftAndWind(TypedDict):
    """The values that every account of a step gives."""

    thermal_mps: float | None
    top_m: float | None
    cloud_base_m: float | None
    wind_mps: float | None
    wind_from_deg: float | None
    gust_mps: float | None


class Situation(Verdict):
    """The verdict on one model's day at one launch, with the words that findings use for it."""

    def __init__(
        self,
        profile: Profile,
        calendar: LocalDays,
        day: date,
        site: Site | None,
        pilot: Pilot,
    ) -> None:
        launch = as_built(profile, site)
        steps = calendar.steps[day]
        super().__init__(profile, steps, calendar.zone, calendar.day_zone, launch, pilot)
        self.calendar, self.day, self.words = calendar, day, words_in("metric")
        self._original = object()
        longest_s = [max(step.before, step.after).total_seconds() for step in self.steps]
        self.step_hours = np.array(longest_s) / HOUR_S
        """The longer of the model's steps before and after each one."""
        self.is_whole = calendar.covered_share(day) >= 1

        self.launch_is_aloft = self.gap_m > ANEMOMETER_M
        self.windows = self.runs(self.in_window)
        # Without thermals there may still be ridge lift, so the wind matters all day.
        self.judged = self.in_window if self.windows else self.daytime

    @property
    def lengths_h(self) -> Floats:
        return (self.ends_s - self.starts_s) / HOUR_S

    @property
    def the_wind(self) -> str:
        """The wind that is judged at launch, for the subject of a sentence."""
        if self.launch_is_aloft:
            return trc("{the_wind}, always a subject", "the wind at launch height")
        return trc("{the_wind}, always a subject", "the surface wind")

    @property
    def when_judged(self) -> str:
        return tr("in the thermal window") if self.windows else tr("in the daytime")

    def over_base(self, gain_m: float) -> str:
        """Write how far a height is above or below the start of the flight."""
        height = self.words.height(abs(gain_m))
        if self.launch_m is None or self.gap_m < 0:
            if gain_m < 0:
                return tr("{height} below the model’s ground", height=height)
            return tr("{height} above the model’s ground", height=height)
        if gain_m < 0:
            return tr("{height} below launch", height=height)
        return tr("{height} above launch", height=height)

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Return what ``make`` gives, once for this verdict in all units, clocks and languages."""
        return once(self._original, key, make)

    @cached_property
    def lift_and_wind(self) -> list[LiftAndWind]:
        series = self.thermal_mps, self.top_m, self.cloud_base_m
        steps = all_known(*series, self.wind_mps, self.wind_from_deg, self.gust_mps)
        return [
            {
                "thermal_mps": thermal_mps,
                "top_m": top_m,
                "cloud_base_m": cloud_base_m,
                "wind_mps": wind_mps,
                "wind_from_deg": from_deg,
                "gust_mps": gust_mps,
            }
            for thermal_mps, top_m, cloud_base_m, wind_mps, from_deg, gust_mps in steps
        ]


def situation_of(
    profile: Profile, day: date, site: Site | None, options: FindingOptions, /
) -> Situation:
    """Judge a day that the profile covers. Units, clock and language only change its words."""
    judged = _judged(profile, day, site, options.pilot)
    words = words_in(options.units)
    return (
        judged
        if words is judged.words and not options.in_utc
        else _worded(judged, words, options.in_utc)
    )


@shared
def _judged(profile: Profile, day: date, site: Site | None, pilot: Pilot, /) -> Situation:
    return Situation(profile, local_days(profile, site), day, site, pilot)


@shared
def _worded(judged: Situation, words: Words, in_utc: bool, /) -> Situation:
    worded = judged.on_clock(UTC if in_utc else judged.zone)
    worded.words = words
    return worded
