"""Instants, and the named time zones that they are shown in."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from importlib import resources
from itertools import count
from zoneinfo import ZoneInfo

from sondecast.errors import InputError

HOUR, HOUR_S = timedelta(hours=1), 3600
DAYS_AHEAD = {"today": 0, "tomorrow": 1}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEARS = range(1900, 3000)
_ZONE_PROBES_DEG = ((0, 0), (0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01))


def utc_text(instant: datetime) -> str:
    """Write an instant as the contract does, such as ``2026-08-12T18:00:00Z``."""
    return instant.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def in_utc(instant: datetime) -> datetime:
    """Convert a time to UTC. One with no zone is taken as UTC, as on the command line."""
    return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)


def parse_time(text: str) -> datetime:
    """Parse ISO 8601, or a time like NOAA's 2026081218, into UTC. Raise ``ValueError``."""
    spelled = re.sub(r"^(\d{8})(\d{2}|\d{4})Z?$", r"\1T\2", text.strip().upper())
    try:
        return in_utc(datetime.fromisoformat(spelled))
    except OverflowError as error:
        raise ValueError(error) from None


def forecast_hour(valid_at: datetime, run: datetime) -> int:
    return round((valid_at - run) / HOUR)


def runs_after(instant: datetime, run_hours: Sequence[int]) -> Iterator[datetime]:
    """Yield, without end, each later time that is at one of these hours in UTC."""
    midnight = in_utc(instant).replace(hour=0, minute=0, second=0, microsecond=0)
    runs = (midnight + (24 * day + hour) * HOUR for day in count() for hour in sorted(run_hours))
    return (run for run in runs if run > in_utc(instant))


def zone_at(latitude: float, longitude: float) -> str:
    """Name a place's zone. A sliver between two borders takes one beside it, or else the sea's."""
    from tzfpy import get_tz

    near = (get_tz(longitude + east, latitude + north) for east, north in _ZONE_PROBES_DEG)
    return next(filter(None, near), nautical_zone(longitude))


def nautical_zone(longitude: float) -> str:
    """Name the zone of whole hours that is nearest to the sun's time."""
    return f"Etc/GMT{-round(longitude / 15):+}"


@cache
def time_zone(name: str) -> ZoneInfo:
    """Return an IANA zone from the tzdata package. The name may be in any letter case.

    ``ZoneInfo(name)`` would prefer the host's copy, which may predate a change of clock rules.
    """
    names = _zone_names()
    key = names.get(name.strip().lower())
    if key is None:
        close = get_close_matches(name.lower(), names, n=1)
        hint = f"did you mean {names[close[0]]}?" if close else "use a name like Europe/Zurich"
        raise InputError(f"unknown time zone {name!r}; {hint}")
    with resources.files("tzdata.zoneinfo").joinpath(key).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=key)


@cache
def _zone_names() -> dict[str, str]:
    listing = resources.files("tzdata").joinpath("zones").read_text(encoding="ascii")
    return {name.lower(): name for name in listing.split()}


def parse_day(text: str, today: date) -> date:
    """Read "today", "tomorrow", a weekday (the next one, or today) or an ISO date."""
    text = text.lower()
    if text in DAYS_AHEAD:
        return today + timedelta(days=DAYS_AHEAD[text])
    if text in WEEKDAYS:
        return today + timedelta(days=(WEEKDAYS.index(text) - today.weekday()) % 7)
    try:
        if (day := date.fromisoformat(text)).year in _YEARS:
            return day
    except ValueError:
        pass
    raise InputError("give today, tomorrow, a weekday like saturday, or a date like 2026-08-12")
