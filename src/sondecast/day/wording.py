"""Write numbers, times, limits and hazards as a pilot says them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cache

from sondecast.day.launch import FlyingLimits, Whose
from sondecast.day.values import Hazard, HazardKind, Span
from sondecast.language import listed, trc
from sondecast.units import UNITS, UnitSystem

HAZARD_NAMES: dict[HazardKind, str] = {
    "wind": "wind over limit",
    "gust": "gusts over limit",
    "aloft": "wind aloft over limit",
    "direction": "wind off launch",
    "crest": "strong wind at the crests",
    "lee": "lee and foehn risk",
    "cloud": "launch in cloud",
    "storms": "storms possible",
    "overdevelopment": "overdevelopment",
    "rain": "rain",
}


class Words:
    """Writes quantities in one system of units.

    ``with_minutes`` writes 14:00–17:00, where a terminal has room only for 14-17.
    """

    def __init__(self, system: UnitSystem, *, with_minutes: bool = False) -> None:
        units, self._with_minutes = UNITS[system], with_minutes
        # To the nearest ten, since a forecast height is not known to the metre.
        self.height_unit = replace(units.height, decimals=-1)
        self.wind_unit, self.climb_unit = units.wind, units.climb
        self.height = self.height_unit.text
        self.wind, self.climb = units.wind.text, units.climb.text
        self.rain, self.known_height = units.rain.text, units.height.text
        self.distance, self.flight_unit = units.distance.text, replace(units.distance, decimals=0)

    def hours(self, *spans: Span) -> str:
        """Write spans briefly, such as "11,14-17"."""
        dash, comma, clock = ("–", ", ", hhmm) if self._with_minutes else ("-", ",", short_hour)
        return comma.join(dash.join(map(clock, dict.fromkeys((s.start, s.end)))) for s in spans)

    def hazard(self, hazard: Hazard) -> str:
        """Write a hazard, such as "wind aloft over limit 13-15 (52 km/h at 1,540 m)"."""
        is_all_day = hazard.throughout and hazard.spans[0].start != hazard.spans[-1].end
        when = "throughout" if is_all_day else self.hours(*hazard.spans)
        said = f"{HAZARD_NAMES[hazard.kind]} {when}"
        if hazard.peak_mps is None:
            return said
        where = "" if hazard.height_m is None else f" at {self.height(hazard.height_m)}"
        return f"{said} ({self.wind(hazard.peak_mps.value)}{where})"

    def limits(self, limits: FlyingLimits) -> str:
        """Write the limits, such as "a paraglider’s limits: 25 km/h at launch, …"."""
        by_owner = defaultdict(list)
        for limit, where in (
            (limits.wind, "at launch"),
            (limits.gust, "in gusts"),
            (limits.aloft, "aloft"),
        ):
            by_owner[limit.whose].append(f"{self.wind(limit.mps)} {where}")
        return "; ".join(
            f"{_owner(limits, whose)} limit{'s' * (len(its) > 1)}: {listed(its)}"
            for whose, its in by_owner.items()
        )


@cache
def words_in(system: UnitSystem, *, with_minutes: bool = False) -> Words:
    return Words(system, with_minutes=with_minutes)


def whose_limits(limits: FlyingLimits) -> str:
    """Say who set the limits, such as "the launch’s and a paraglider’s limits"."""
    owners = dict.fromkeys(limit.whose for limit in (limits.wind, limits.gust, limits.aloft))
    return f"{listed([_owner(limits, whose) for whose in owners])} limits"


def compass(from_deg: float) -> str:
    """Return the nearest of the 16 compass points."""
    points = trc("compass points", "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW")
    return points.split()[round(from_deg / 22.5) % 16]


def hhmm(instant: datetime) -> str:
    return f"{instant.hour:02}:{instant.minute:02}"


def short_hour(instant: datetime) -> str:
    """Write a time without its minutes if they are zero."""
    return hhmm(instant).removesuffix(":00")


def during(spans: Iterable[Span]) -> str:
    """Write spans in full, such as "at 11:00 and from 14:00 to 17:00"."""
    return listed(
        [
            f"at {hhmm(span.start)}"
            if span.start == span.end
            else f"from {hhmm(span.start)} to {hhmm(span.end)}"
            for span in spans
        ]
    )


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, each with a capital and a full stop."""
    return " ".join([f"{capitalised(part)}." for part in parts if part])


def _owner(limits: FlyingLimits, whose: Whose) -> str:
    craft = limits.craft.replace("-", " ")
    return {"craft": f"a {craft}’s", "launch": "the launch’s", "pilot": "your"}[whose]
