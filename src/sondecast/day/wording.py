"""Write numbers, times, limits and hazards as a pilot says them, in the language spoken."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache

from sondecast.day.launch import FlyingLimits, Whose
from sondecast.day.values import Hazard, HazardKind, Span
from sondecast.drafts import either_clock, either_units, with_capital
from sondecast.language import (
    Language,
    clauses,
    is_drafting,
    later,
    listed,
    marked,
    spoken,
    tr,
    trc,
    trn,
)
from sondecast.units import UNITS, Unit, UnitSystem

HAZARD_NAMES: dict[HazardKind, str] = {
    "wind": marked("wind over limit"),
    "gust": marked("gusts over limit"),
    "aloft": marked("wind aloft over limit"),
    "direction": marked("wind off launch"),
    "crest": marked("strong wind at the crests"),
    "lee": marked("lee and foehn risk"),
    "cloud": marked("launch in cloud"),
    "storms": marked("storms possible"),
    "overdevelopment": marked("overdevelopment"),
    "rain": marked("rain"),
}
"""In English. ``hazard_name`` translates them."""
_TWO_DIGITS = [f"{number:02}" for number in range(60)]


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

    def by_units(self, write: Callable[["Words"], str]) -> str:
        """Return what ``write`` gives with these words. It is for text that looks at a ``Unit``."""
        return write(self)

    def wind_from(self, speed_mps: float, from_deg: float | None) -> str:
        """Write a wind, such as "20 km/h from NW", or its speed alone if it has no direction."""
        speed = self.wind(speed_mps)
        if from_deg is None:
            return speed
        return tr("{speed} from {compass_point}", speed=speed, compass_point=compass(from_deg))

    def hours(self, *spans: Span) -> str:
        """Write spans briefly, such as "11,14-17"."""
        dash, comma, clock = ("–", ", ", hhmm) if self._with_minutes else ("-", ",", short_hour)
        return comma.join(dash.join(map(clock, dict.fromkeys((s.start, s.end)))) for s in spans)

    def hazard(self, hazard: Hazard) -> str:
        """Write a hazard, such as "wind aloft over limit 13-15 (52 km/h at 1,540 m)"."""
        is_all_day = hazard.throughout and hazard.spans[0].start != hazard.spans[-1].end
        name = hazard_name(hazard.kind)
        if is_all_day:
            said = tr("{hazard} throughout", hazard=name)
        else:
            said = f"{name} {self.hours(*hazard.spans)}"
        if hazard.peak_mps is None:
            return said
        peak = self.wind(hazard.peak_mps.value)
        if hazard.height_m is not None:
            peak = tr("{speed} at {height}", speed=peak, height=self.height(hazard.height_m))
        return f"{said} ({peak})"

    def limits(self, limits: FlyingLimits) -> str:
        """Write the limits, such as "a paraglider’s limits: 25 km/h at launch, …"."""
        return self.by_units(lambda words: later(_limits_text, limits, words.wind_unit))

    def judged_by(self, limits: FlyingLimits) -> str:
        """Write the limits as a sentence, without its full stop."""
        return tr("Judged by {whose_limits}", whose_limits=self.limits(limits))


class _InEitherUnits(Words):
    """Writes each quantity in both systems, for a draft."""

    def __init__(self, *, with_minutes: bool) -> None:
        self._with_minutes = with_minutes
        self._both = metric, imperial = [Words(it, with_minutes=with_minutes) for it in UNITS]
        for quantity in ("height", "wind", "climb", "rain", "known_height", "distance"):
            setattr(
                self, quantity, _in_either(getattr(metric, quantity), getattr(imperial, quantity))
            )

    def by_units(self, write: Callable[[Words], str]) -> str:
        return either_units(*map(write, self._both))


def _in_either(
    metric: Callable[[float], str], imperial: Callable[[float], str]
) -> Callable[[float], str]:
    return lru_cache(maxsize=512)(lambda value: either_units(metric(value), imperial(value)))


def words_in(system: UnitSystem, *, with_minutes: bool = False) -> Words:
    """Return one object for each choice and language, so that it can key what it has written.

    A draft gets both systems, whichever it asks for.
    """
    return (
        _IN_EITHER_UNITS[with_minutes] if is_drafting() else _words(system, with_minutes, spoken())
    )


_IN_EITHER_UNITS = {it: _InEitherUnits(with_minutes=it) for it in (False, True)}


@cache
def _words(system: UnitSystem, with_minutes: bool, _: Language) -> Words:
    return Words(system, with_minutes=with_minutes)


def _limits_text(limits: FlyingLimits, unit: Unit) -> str:
    return _limits_text_in(limits, unit, spoken())


@lru_cache(maxsize=256)
def _limits_text_in(limits: FlyingLimits, unit: Unit, _: Language) -> str:
    by_owner = defaultdict(list)
    for limit, speed in (
        (limits.wind, tr("{speed} at launch", speed=unit.text(limits.wind.mps))),
        (limits.gust, tr("{speed} in gusts", speed=unit.text(limits.gust.mps))),
        (limits.aloft, tr("{speed} aloft", speed=unit.text(limits.aloft.mps))),
    ):
        by_owner[_owner(limits, limit.whose)].append(speed)
    return clauses(
        trn(
            "{whose} limit: {speeds}",
            "{whose} limits: {speeds}",
            len(its),
            whose=whose,
            speeds=listed(its),
        )
        for whose, its in by_owner.items()
    )


def hazard_name(kind: HazardKind) -> str:
    return tr(HAZARD_NAMES[kind])


def whose_limits(limits: FlyingLimits) -> str:
    """Say who set the limits, such as "the launch’s and a paraglider’s"."""
    owners = dict.fromkeys(limit.whose for limit in (limits.wind, limits.gust, limits.aloft))
    return listed([_owner(limits, whose) for whose in owners])


def compass(from_deg: float) -> str:
    """Return the nearest of the 16 compass points."""
    return later(_compass_point, round(from_deg / 22.5) % 16)


def _compass_point(index: int) -> str:
    points = trc("compass points", "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW")
    return points.split()[index]


def hhmm(instant: datetime) -> str:
    """Write a time on its own clock. A draft gets it in UTC too."""
    if is_drafting():
        return either_clock(_hhmm(instant), _hhmm(instant.astimezone(UTC)))
    return _hhmm(instant)


def _hhmm(instant: datetime) -> str:
    return f"{_TWO_DIGITS[instant.hour]}:{_TWO_DIGITS[instant.minute]}"


def short_hour(instant: datetime) -> str:
    """Write a time without its minutes if they are zero."""
    return hhmm(instant).removesuffix(":00")


def during(spans: Iterable[Span]) -> str:
    """Write spans in full, such as "at 11:00 and from 14:00 to 17:00"."""
    return listed(
        [
            tr("at {time}", time=hhmm(span.start))
            if span.start == span.end
            else tr("from {start} to {end}", start=hhmm(span.start), end=hhmm(span.end))
            for span in spans
        ]
    )


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, each with a capital and a full stop."""
    return later(_sentences, *parts)


def _sentences(*parts: str) -> str:
    return " ".join([f"{with_capital(part)}." for part in parts if part])


def _owner(limits: FlyingLimits, whose: Whose) -> str:
    return {
        "paraglider": trc("the {whose} of limits", "a paraglider’s"),
        "hang-glider": trc("the {whose} of limits", "a hang glider’s"),
        "sailplane": trc("the {whose} of limits", "a sailplane’s"),
        "launch": trc("the {whose} of limits", "the launch’s"),
        "pilot": trc("the {whose} of limits", "your"),
    }[limits.craft if whose == "craft" else whose]
