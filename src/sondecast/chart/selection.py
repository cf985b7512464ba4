"""The options of a windgram, and the choice of its day, its hours and its clock."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple, get_args

from sondecast import clock
from sondecast.chart.theme import ThemeName
from sondecast.clock import HOUR
from sondecast.config import CraftName
from sondecast.contract.profile import Profile
from sondecast.day.launch import Pilot, as_built
from sondecast.day.steps import DAYTIME_ENDS, DAYTIME_STARTS, Step, steps_by_day, steps_of, sun_zone
from sondecast.day.values import ModelFacts
from sondecast.day.verdict import Verdict
from sondecast.errors import InputError
from sondecast.language import LANGUAGES, Language, spoken, tr
from sondecast.sharing import once, shared
from sondecast.sites import Site
from sondecast.units import HIGHEST_LAND_M, LOWEST_LAND_M, UnitSystem

_NARROWEST_PX, _WIDEST_PX = 360, 2000


_FEWEST_STEPS = 5
# Steps more than three hours apart never put five into one daytime.
_FEWEST_COARSE_STEPS = 2


class Barogram(NamedTuple):
    """A flight's heights above sea level, at even steps."""

    start: datetime
    step: timedelta
    heights_m: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ChartOptions:
    """What a reader may choose about a windgram. Raises ``InputError`` for an impossible value."""

    launch_height_m: float | None = None
    """Above sea level. ``None`` takes that of ``launch``, else the one that the build was given."""
    launch: Site | None = None
    """For its wind limits, sectors and terrain survey."""
    craft: CraftName = "paraglider"
    sink_mps: float | None = None
    """The wing's sink rate. ``None`` takes the craft's."""
    units: UnitSystem = "metric"
    day: date | None = None
    """``None`` takes the first of ``days``."""
    time_zone: str | None = None
    """Replaces the site's zone. ``"UTC"`` relabels the hours and keeps the site's daytime."""
    all_hours: bool = False
    """The whole day, rather than 07:00 to 21:00."""
    width_px: int = 480
    """The width to lay out for. The picture scales, and the default still reads on a phone."""
    theme: ThemeName = "light"
    now: datetime | None = None
    """When the chart is read, to tell a stale run. ``None`` is the present."""
    schedule: ModelFacts = ModelFacts()  # noqa: RUF009
    with_geometry: bool = False
    """Adds ``data-geometry``, by which a page finds the hour and height under a finger."""
    flights: tuple[Barogram, ...] = ()
    """They are drawn over the forecast."""
    language: Language | None = None
    """Of the chart's words. ``None`` takes the language spoken, which is English unless set."""

    def __post_init__(self) -> None:
        launch_m = self.launch_height_m
        if launch_m is not None and not LOWEST_LAND_M <= launch_m <= HIGHEST_LAND_M:
            raise InputError(
                f"a launch height of {launch_m:g} m is not on Earth; give metres above sea level "
                f"(not feet), from {LOWEST_LAND_M} to {HIGHEST_LAND_M}"
            )
        Pilot(craft=self.craft, sink_mps=self.sink_mps)
        if not _NARROWEST_PX <= self.width_px <= _WIDEST_PX:
            raise InputError(
                f"cannot lay out a width of {self.width_px}; "
                f"give {_NARROWEST_PX} to {_WIDEST_PX} pixels"
            )
        for what, choice, choices in (
            ("units", self.units, get_args(UnitSystem)),
            ("theme", self.theme, get_args(ThemeName)),
            ("language", self.language or spoken(), LANGUAGES),
        ):
            if choice not in choices:
                raise InputError(f"unknown {what} {choice!r}; use {' or '.join(choices)}")

    @property
    def pilot(self) -> Pilot:
        return Pilot(craft=self.craft, sink_mps=self.sink_mps)

    @property
    def scene(self) -> Hashable:
        """What chooses the steps and the launch. UTC only relabels the hours."""
        zone = None if self.time_zone == "UTC" else self.time_zone
        return self.day, self.all_hours, zone, self.launch, self.launch_height_m


def days(profile: Profile, time_zone: str | None = None) -> list[date]:
    """Return the local days worth drawing, in order. A short forecast offers what it has."""
    steps = steps_of(profile)
    zone = _local_zone(profile, time_zone)
    by_day = steps_by_day(steps, zone or sun_zone(profile))
    if _is_drawn_whole(steps, zone):
        return [min(by_day)]
    full = [day for day, its in by_day.items() if _daytime(its, zone or sun_zone(profile))]
    return full or list(by_day)


def local_day(profile: Profile, time_zone: str | None, instant: datetime) -> date:
    return instant.astimezone(_local_zone(profile, time_zone) or sun_zone(profile)).date()


def judge(profile: Profile, options: ChartOptions) -> Verdict:
    """Return the verdict on the chosen day: its daytime if it has one, else all its steps."""
    asked, key = options.time_zone, (_judged, options.scene, options.pilot)
    judged = once(profile, key, lambda: _judged(profile, options))
    return on_clock(judged, clock.time_zone(asked)) if asked else judged


on_clock = shared(Verdict.on_clock)


def _judged(profile: Profile, options: ChartOptions) -> Verdict:
    steps = steps_of(profile)
    zone = _local_zone(profile, options.time_zone)
    day_zone = zone or sun_zone(profile)
    by_day = steps_by_day(steps, day_zone)
    day = options.day or days(profile, options.time_zone)[0]
    if day not in by_day:
        choices = ", ".join(map(str, days(profile, options.time_zone)))
        raise InputError(
            tr("the profile has no hours on {day}; choose from {days}", day=day, days=choices)
        )
    if day != min(by_day) or not _is_drawn_whole(steps, zone):
        steps = by_day[day]
        if not options.all_hours:
            steps = _daytime(steps, day_zone) or steps
    site = as_built(profile, options.launch)
    if options.launch_height_m is not None:
        site = replace(site, launch_height_m=options.launch_height_m)
    return Verdict(profile, steps, zone, day_zone, site, options.pilot)


def _local_zone(profile: Profile, asked: str | None) -> tzinfo | None:
    """Return the zone that divides the days. Asking for UTC does not move the site's daylight."""
    own = profile.site.time_zone
    if not asked:
        try:
            return clock.time_zone(own) if own else None
        except InputError as error:
            raise InputError(f"the profile's site has an {error}") from error
    zone = clock.time_zone(asked)
    if zone.tzname(None) != "UTC":
        return zone
    with suppress(InputError):
        return _local_zone(profile, None)
    return None


def _is_drawn_whole(steps: list[Step], zone: tzinfo | None) -> bool:
    """Return whether the forecast stays in one piece: under a day long, with no known daytime."""
    if steps[-1].at - steps[0].at >= 24 * HOUR:
        return False
    return zone is None or not any(
        _daytime(its, zone) for its in steps_by_day(steps, zone).values()
    )


def _daytime(steps: list[Step], zone: tzinfo) -> list[Step]:
    """Return one day's daytime steps, or none if they are too few to show the day."""
    kept = [s for s in steps if DAYTIME_STARTS <= s.at.astimezone(zone).time() <= DAYTIME_ENDS]
    coarse = any(step.before > 3 * HOUR for step in kept)
    return kept if len(kept) >= (_FEWEST_COARSE_STEPS if coarse else _FEWEST_STEPS) else []
