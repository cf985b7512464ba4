"""Which local days a profile has something to say about, and how much of each."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from sondecast.clock import time_zone
from sondecast.contract.profile import Profile
from sondecast.day.steps import Step, steps_by_day, steps_of, sun_zone
from sondecast.errors import InputError
from sondecast.sites import Site

THERMAL_HOURS = (time(9), time(18))


class Calendar:
    def __init__(self, profile: Profile, site: Site | None = None) -> None:
        self.zone: tzinfo | None = None
        """``None`` when nobody names a known one. Times are then UTC, and days follow the sun."""
        if name := (site and site.time_zone) or profile.site.time_zone:
            with suppress(InputError):
                self.zone = time_zone(name)
        self.day_zone = self.zone or sun_zone(profile)
        self.steps: dict[date, list[Step]] = {}
        """Only days with a step in the thermal hours: a night alone would pass for a quiet day."""
        for day, steps in steps_by_day(steps_of(profile), self.day_zone).items():
            start, end = self.thermal_hours(day)
            if any(start <= step.at <= end for step in steps):
                self.steps[day] = steps

    def day_of(self, instant: datetime) -> date:
        return instant.astimezone(self.day_zone).date()

    def instant(self, day: date, clock: time) -> datetime:
        return datetime.combine(day, clock, self.day_zone).astimezone(UTC)

    def thermal_hours(self, day: date) -> tuple[datetime, datetime]:
        start, end = THERMAL_HOURS
        return self.instant(day, start), self.instant(day, end)

    def covered_share(self, day: date, now: datetime | None = None) -> float:
        """Of the day's thermal hours, or of those still to come if ``now`` is among them."""
        start, end = self.thermal_hours(day)
        if now is not None and start < now < end:
            start = now
        reaches = (
            min(end, step.at + step.after / 2) - max(start, step.at - step.before / 2)
            for step in self.steps.get(day, [])
        )
        none = timedelta()
        return sum((max(none, reach) for reach in reaches), none) / (end - start)
