"""Which hours of a profile make a day, and on whose clock."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import accumulate, pairwise

from sondecast import clock
from sondecast.chart.options import ChartOptions
from sondecast.contract.profile import Hour, Profile
from sondecast.errors import InputError

_DAYTIME_STARTS, _DAYTIME_ENDS = time(7), time(21)
_HOUR = timedelta(hours=1)
_COARSEST_STEP = 6 * _HOUR
_FEWEST_STEPS = 5
# Steps more than three hours apart never put five into one daytime.
_FEWEST_COARSE_STEPS = 2


@dataclass(frozen=True)
class Step:
    """A forecast hour, with the model's step length on either side of it."""

    hour: Hour
    at: datetime
    """In UTC, so that differences are true across a change of clocks."""
    before: timedelta
    after: timedelta


@dataclass(frozen=True)
class Selection:
    steps: list[Step]
    zone: tzinfo | None
    """The clock to show, or ``None`` when nobody named one."""


def days(profile: Profile, time_zone: str | None = None) -> list[date]:
    """The local days worth drawing, in order. Never empty: a short forecast offers what it has."""
    steps = _steps(profile)
    zone = _local_zone(profile, time_zone)
    by_day = _by_day(steps, zone or _sun_zone(profile))
    if _is_drawn_whole(steps, zone):
        return [min(by_day)]
    full = [day for day, its in by_day.items() if _daytime(its, zone or _sun_zone(profile))]
    return full or list(by_day)


def select(profile: Profile, options: ChartOptions) -> Selection:
    """The steps of the chosen day: its daytime if it has one, else all that there is."""
    steps = _steps(profile)
    zone = _local_zone(profile, options.time_zone)
    day_zone = zone or _sun_zone(profile)
    by_day = _by_day(steps, day_zone)
    day = options.day or days(profile, options.time_zone)[0]
    if day not in by_day:
        choices = ", ".join(map(str, days(profile, options.time_zone)))
        raise InputError(f"the profile has no hours on {day}; choose from {choices}")
    if day != min(by_day) or not _is_drawn_whole(steps, zone):
        steps = by_day[day]
        if not options.all_hours:
            steps = _daytime(steps, day_zone) or steps
    return Selection(steps, clock.time_zone(options.time_zone) if options.time_zone else zone)


def _steps(profile: Profile) -> list[Step]:
    if not profile.hours:
        raise InputError("the profile has no hours to draw; build it again")
    for instant in (profile.run.reference_time, *(hour.valid_at for hour in profile.hours)):
        if not date.min.year < instant.year < date.max.year:
            raise InputError(f"the profile is dated {instant.date()}; build it again")
    hours = {hour.valid_at.astimezone(UTC): hour for hour in profile.hours}
    instants = sorted(hours)
    intervals = [min(b - a, _COARSEST_STEP) for a, b in pairwise(instants)] or [_HOUR]
    # Models only lengthen their step, so an interval longer than a later one has hours missing.
    # The last interval has no later one, and is judged by the one before.
    intervals[-1] = min(intervals[-2:])
    lengths = list(accumulate(reversed(intervals), min))[::-1]
    lengths = [lengths[0], *lengths, lengths[-1]]
    return [Step(hours[at], at, lengths[i], lengths[i + 1]) for i, at in enumerate(instants)]


def _local_zone(profile: Profile, asked: str | None) -> tzinfo | None:
    """The zone whose days these are. Asking for UTC does not move the site's daylight."""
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


def _sun_zone(profile: Profile) -> tzinfo:
    """Stands in for an unknown zone, so that a day is not cut in two at midnight UTC."""
    east_deg = (profile.site.longitude + 180) % 360 - 180
    return timezone(round(east_deg / 15) * _HOUR)


def _is_drawn_whole(steps: list[Step], zone: tzinfo | None) -> bool:
    """A forecast shorter than a day stays in one piece, unless it has a known daytime."""
    if steps[-1].at - steps[0].at >= 24 * _HOUR:
        return False
    return zone is None or not any(_daytime(its, zone) for its in _by_day(steps, zone).values())


def _by_day(steps: list[Step], zone: tzinfo) -> dict[date, list[Step]]:
    by_day = defaultdict(list)
    for step in steps:
        by_day[step.at.astimezone(zone).date()].append(step)
    return dict(by_day)


def _daytime(steps: list[Step], zone: tzinfo) -> list[Step]:
    """One day's daytime steps, or none if they are too few to tell its story."""
    kept = [s for s in steps if _DAYTIME_STARTS <= s.at.astimezone(zone).time() <= _DAYTIME_ENDS]
    coarse = any(step.before > 3 * _HOUR for step in kept)
    return kept if len(kept) >= (_FEWEST_COARSE_STEPS if coarse else _FEWEST_STEPS) else []
