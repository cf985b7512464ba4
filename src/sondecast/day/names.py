"""A day as people name it."""

from datetime import date, timedelta

from sondecast.errors import InputError

DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEARS = range(1900, 3000)


def parse_day(text: str, today: date) -> date:
    text = text.lower()
    if text in DAYS_AHEAD:
        return today + timedelta(days=DAYS_AHEAD[text])
    if text in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(text) - today.weekday()) % 7)
    try:
        if (day := date.fromisoformat(text)).year in _YEARS:
            return day
    except ValueError:
        pass
    raise InputError("give today, tomorrow, a weekday like saturday, or a date like 2026-08-12")
