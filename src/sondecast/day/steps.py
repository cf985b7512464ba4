"""Turn a profile's hours into steps of known length, and group them into local days."""

from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import accumulate, pairwise

import msgspec

from sondecast.clock import HOUR, time_zone
from sondecast.contract.profile import Hour, Profile
from sondecast.errors import InputError
from sondecast.sharing import shared
from sondecast.sites import Site

DAYTIME_STARTS, DAYTIME_ENDS = time(7), time(21)
THERMAL_HOURS = (time(9), time(18))
_COARSEST_STEP = 6 * HOUR


class Step(msgspec.Struct, frozen=True):
    """A forecast hour, with the model's step length on either side of it."""

    hour: Hour
    at: datetime
    """In UTC, so that differences are true across a change of clocks."""
    before: timedelta
    after: timedelta
    next_hour: Hour | None
    """``None`` at the end of the run, and before a gap."""


StepTimes = tuple[tuple[datetime, timedelta, timedelta], ...]
"""Each step's ``at``, ``before`` and ``after``. A run's launches share what follows from them."""


def times_of(steps: list[Step]) -> StepTimes:
    return tuple([(step.at, step.before, step.after) for step in steps])


@lru_cache(maxsize=256)
def _share_covered(times: StepTimes, start: datetime, end: datetime) -> float:
    covered = timedelta()
    for at, before, after in times:
        since, until = at - before / 2, at + after / 2
        if since < end and until > start:
            covered += min(end, until) - max(start, since)
    return covered / (end - start)


class LocalDays:
    """The local days that a profile has something to say about, and how much it covers of each."""

    def __init__(self, profile: Profile, site: Site | None = None) -> None:
        self.zone = named_zone(profile, site)
        """``None`` when nobody names a known one. Times are then UTC, and days follow the sun."""
        self.day_zone = self.zone or sun_zone(profile)
        steps = steps_of(profile)
        days = _days(tuple([step.at for step in steps]), self.day_zone)
        self.steps = {day: [steps[n] for n in its] for day, its in days.items()}
        """Only days with a step in the thermal hours: a night alone would pass for a quiet day."""

    def day_of(self, instant: datetime) -> date:
        return instant.astimezone(self.day_zone).date()

    def instant(self, day: date, clock: time) -> datetime:
        """Return a local day's time of day in UTC."""
        return _instant(day, clock, self.day_zone)

    def thermal_hours(self, day: date) -> tuple[datetime, datetime]:
        """Return 09:00 and 18:00 of a local day in UTC."""
        start, end = THERMAL_HOURS
        return self.instant(day, start), self.instant(day, end)

    def covered_share(self, day: date, now: datetime | None = None) -> float:
        """Return the share of the day's thermal hours that the profile covers.

        If ``now`` is among those hours, only the ones still to come count.
        """
        start, end = self.thermal_hours(day)
        if now is not None and start < now < end:
            start = now
        return _share_covered(times_of(self.steps.get(day, [])), start, end)


def named_zone(profile: Profile, site: Site | None) -> tzinfo | None:
    if name := (site and site.time_zone) or profile.site.time_zone:
        with suppress(InputError):
            return time_zone(name)
    return None


@shared
def local_days(profile: Profile, site: Site | None, /) -> LocalDays:
    return LocalDays(profile, site)


@shared
def steps_of(profile: Profile, /) -> list[Step]:
    """Return the profile's steps in order. Raise ``InputError`` if it has none, or a wild date."""
    if not profile.hours:
        raise InputError("the profile has no hours to draw; build it again")
    hours = profile.hours
    timing = _timing(profile.run.reference_time, tuple([hour.valid_at for hour in hours]))
    return [
        Step(hours[own], at, before, after, None if following is None else hours[following])
        for own, at, before, after, following in timing
    ]


@lru_cache(maxsize=32)
def _timing(
    reference_time: datetime, valid_at: tuple[datetime, ...]
) -> list[tuple[int, datetime, timedelta, timedelta, int | None]]:
    """Return each ``Step``'s fields, with indexes for its hours. A run's launches share them."""
    for instant in (reference_time, *valid_at):
        if not date.min.year < instant.year < date.max.year:
            raise InputError(f"the profile is dated {instant.date()}; build it again")
    hours = {at.astimezone(UTC): index for index, at in enumerate(valid_at)}
    instants = sorted(hours)
    intervals = [min(b - a, _COARSEST_STEP) for a, b in pairwise(instants)] or [HOUR]
    # Models only lengthen their step, so an interval longer than a later one has hours missing.
    # The last interval has no later one, and is judged by the one before.
    intervals[-1] = min(intervals[-2:])
    lengths = list(accumulate(reversed(intervals), min))[::-1]
    steps = []
    for at, (before, after) in zip(
        instants, pairwise([lengths[0], *lengths, lengths[-1]]), strict=False
    ):
        # The step may have grown somewhere in a missing night, which says nothing of the evening.
        its_after = after if at + after in hours else before
        steps.append((hours[at], at, before, its_after, hours.get(at + its_after)))
    return steps


@lru_cache(maxsize=256)
def _instant(day: date, clock: time, zone: tzinfo) -> datetime:
    return datetime.combine(day, clock, zone).astimezone(UTC)


@lru_cache(maxsize=64)
def _days(instants: tuple[datetime, ...], zone: tzinfo) -> dict[date, list[int]]:
    """Return the indexes of each day's instants, for the days with one in the thermal hours."""
    by_day = defaultdict(list)
    for index, at in enumerate(instants):
        by_day[at.astimezone(zone).date()].append(index)
    hours = {day: [_instant(day, clock, zone) for clock in THERMAL_HOURS] for day in by_day}
    return {
        day: by_day[day]
        for day, (start, end) in hours.items()
        if any(start <= instants[index] <= end for index in by_day[day])
    }


def sun_zone(profile: Profile) -> tzinfo:
    """Return the whole-hour zone of the site's longitude, for use when its real zone is unknown.

    With UTC instead, midnight could cut a day in two.
    """
    east_deg = (profile.site.longitude + 180) % 360 - 180
    return timezone(round(east_deg / 15) * HOUR)


def steps_by_day(steps: list[Step], zone: tzinfo) -> dict[date, list[Step]]:
    by_day = defaultdict(list)
    for step in steps:
        by_day[step.at.astimezone(zone).date()].append(step)
    return dict(by_day)
