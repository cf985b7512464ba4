"""Numbers and times as a pilot says them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sondecast.soaring.findings.finding import Span
from sondecast.units import UNITS, UnitSystem

_POINTS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE")
_POINTS_CLOCKWISE = (*_POINTS, "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")


class Words:
    def __init__(self, system: UnitSystem) -> None:
        units = UNITS[system]
        # To the nearest ten, since a forecast height is not known to the metre.
        self.height_unit = replace(units.height, decimals=-1)
        self.wind_unit, self.climb_unit = units.wind, units.climb
        self.height, self.wind, self.climb = (
            self.height_unit.text,
            units.wind.text,
            units.climb.text,
        )
        self.rain, self.known_height = units.rain.text, units.height.text


def compass(from_deg: float) -> str:
    return _POINTS_CLOCKWISE[round(from_deg / 22.5) % 16]


def hhmm(instant: datetime) -> str:
    return f"{instant:%H:%M}"


def during(spans: Iterable[Span]) -> str:
    return listed(
        [
            f"at {hhmm(span.start)}"
            if span.start == span.end
            else f"from {hhmm(span.start)} to {hhmm(span.end)}"
            for span in spans
        ]
    )


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def sentences(*parts: str) -> str:
    """Each part that is not empty, with a capital and a full stop."""
    return " ".join(f"{part[0].upper()}{part[1:]}." for part in parts if part)
