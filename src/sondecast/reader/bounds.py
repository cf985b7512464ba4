"""The times between which history is wanted."""

from contextlib import suppress
from datetime import date, datetime, time

from sondecast.errors import InputError
from sondecast.reader.age import in_utc

Bound = datetime | date | str | None


def bounds(since: Bound, until: Bound) -> tuple[datetime | None, datetime | None]:
    first, last = _bound("since", since, time.min), _bound("until", until, time.max)
    if first and last and first > last:
        raise InputError("since is later than until; swap them")
    return first, last


def _bound(name: str, given: Bound, of_day: time) -> datetime | None:
    """A date takes in its whole day."""
    if isinstance(given, str):
        for kind in (date, datetime):
            with suppress(ValueError):
                return _bound(name, kind.fromisoformat(given), of_day)
    elif isinstance(given, date):
        return in_utc(given if isinstance(given, datetime) else datetime.combine(given, of_day))
    elif given is None:
        return None
    raise InputError(f"{name} is {given!r}; give a date or a time, like 2026-08-12T18:00Z")
