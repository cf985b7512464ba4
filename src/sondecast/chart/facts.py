"""What the top of lift ignores: the day's wind, gusts, rain and storm fuel. Facts, no verdict."""

from dataclasses import dataclass, replace
from datetime import UTC
from typing import Literal

import numpy as np

from sondecast.chart import strength
from sondecast.day.forecast import RAIN_MM_HR, STORM_CAPE_JKG, Forecast
from sondecast.units import Unit, Units

CAPE_CLASSES_JKG = (300, STORM_CAPE_JKG, 1500)
CAPPING_CIN_JKG = -50
TRACE_MM_HR = 0.05
_CAPE = Unit("J/kg", 1, decimals=-1)
_NO_DATA = "no data"
_STRENGTHS = ("", "strong", "very strong")


@dataclass(frozen=True)
class Fact:
    kind: Literal["wind", "gusts", "rain", "storm"]
    title: str
    value: str | None = None
    """``None`` when the model does not say, which is not the same as none."""
    detail: str = ""
    alert: str = ""
    """Its words in the alert line, if it is large enough to be named there."""
    severe: bool = False

    @property
    def shown(self) -> str:
        return self.value or _NO_DATA

    @property
    def sentence(self) -> str:
        return f"{self.title}: {self.shown}{', ' if self.detail else ''}{self.detail}."


def day_facts(forecast: Forecast, units: Units) -> list[Fact]:
    return [
        _wind(forecast, units),
        _gusts(forecast, units),
        _rain(forecast, units),
        _storm_fuel(forecast),
    ]


def alert(facts: list[Fact]) -> str:
    """Such as "Strong wind, rain and storm fuel". Empty when nothing stands out."""
    named = [fact.alert for fact in facts if fact.alert]
    if len(named) > 1 and named[0].removesuffix("wind") == named[1].removesuffix("gusts"):
        named[1] = "gusts"
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]])).capitalize()


def _wind(forecast: Forecast, units: Units) -> Fact:
    speeds_mps, heights_m = strength.strongest_in_reach(forecast)
    fact = Fact("wind", "Wind in reach")
    if np.isnan(speeds_mps).all():
        return fact
    step = int(np.nanargmax(speeds_mps))
    height = replace(units.height, decimals=-1).text(heights_m[step])
    place = "surface" if heights_m[step] < forecast.ground_m + 20 else height
    return _graded(fact, speeds_mps[step], f"{forecast.clock[step]:%H:%M}, {place}", units)


def _gusts(forecast: Forecast, units: Units) -> Fact:
    gusts_mps = forecast.series(lambda hour: hour.surface.wind_gust_mps)
    fact = Fact("gusts", "Gusts")
    if np.isnan(gusts_mps).all():
        return fact
    step = int(np.nanargmax(gusts_mps))
    return _graded(fact, gusts_mps[step], f"at {forecast.clock[step]:%H:%M}", units)


def _graded(fact: Fact, speed_mps: float, detail: str, units: Units) -> Fact:
    grade = strength.grade(speed_mps, units)
    return replace(
        fact,
        value=units.wind.text(speed_mps),
        detail=detail,
        alert=f"{_STRENGTHS[grade]} {fact.kind}" if grade else "",
        severe=grade == strength.VERY_STRONG,
    )


def _rain(forecast: Forecast, units: Units) -> Fact:
    rates_mm_hr = forecast.series(lambda hour: hour.surface.precipitation_mm_hr)
    fact = Fact("rain", "Rain")
    if np.isnan(rates_mm_hr).all():
        return fact
    peak_mm_hr = float(np.nanmax(rates_mm_hr))
    if peak_mm_hr < TRACE_MM_HR:
        return replace(fact, value="none", detail="in the median" if forecast.members else "")
    wet = peak_mm_hr >= RAIN_MM_HR
    first = forecast.steps[int(np.argmax(rates_mm_hr >= (RAIN_MM_HR if wet else TRACE_MM_HR)))]
    word, start = (
        ("from", first.at - first.before) if forecast.rain_is_mean else ("starts by", first.at)
    )
    fact = replace(
        fact, value="a trace", detail=f"{word} {start.astimezone(forecast.zone or UTC):%H:%M}"
    )
    return replace(fact, value=units.rain.text(peak_mm_hr), alert="rain") if wet else fact


def _storm_fuel(forecast: Forecast) -> Fact:
    cape_jkg = forecast.series(lambda hour: hour.surface.cape_jkg)
    fact = Fact("storm", "Storm fuel")
    if np.isnan(cape_jkg).all():
        return fact
    step = int(np.nanargmax(cape_jkg))
    fact = replace(fact, value=_CAPE.text(cape_jkg[step]))
    if round(cape_jkg[step], -1) <= 0:
        return fact
    capped = forecast.series(lambda hour: hour.surface.cin_jkg)[step] <= CAPPING_CIN_JKG
    at = f"{forecast.clock[step]:%H:%M}"
    return replace(
        fact,
        detail=f"{at}, capped" if capped else f"at {at}",
        alert="storm fuel" if cape_jkg[step] >= STORM_CAPE_JKG else "",
    )
