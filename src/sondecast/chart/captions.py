"""What the chart says in words."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from sondecast.chart.selection import ChartOptions
from sondecast.contract.profile import Profile, Run
from sondecast.day.forecast import RAIN_MM_HR, STORM_CAPE_JKG, is_synthetic
from sondecast.day.values import HazardKind, known, overdue_times
from sondecast.day.verdict import RIDGE_BAND_M, Verdict
from sondecast.day.wording import Words, capitalised, compass, hhmm, sentences
from sondecast.feeds import FEEDS
from sondecast.text import printable
from sondecast.units import UNITS, Unit, Units

_LONGEST_NAME = 200
# Its licence asks for the name in full.
_FULL_NAMES = {"ECCC": "Environment and Climate Change Canada"}
_SATELLITE = re.compile(r"(goes)(\d+)")
_OWN_MODELS = {"local": "Local GRIB files", "synthetic": "Synthetic model"}


def site_name(profile: Profile) -> str:
    return (printable(profile.site.name) or printable(profile.site.id))[:_LONGEST_NAME]


def dates(forecast: Verdict) -> str:
    first, last = forecast.clock[0], forecast.clock[-1]
    if first.date() == last.date():
        return f"{first:%A} {first.day} {first:%B %Y}"
    return f"{first:%a} {first.day} {first:%b} to {last:%a} {last.day} {last:%b %Y}"


def clock_name(forecast: Verdict) -> str:
    """By offset, since a zone's abbreviation is often ambiguous or out of date."""
    if forecast.zone is None:
        return "Times in UTC (the profile names no time zone)"
    if forecast.clock[0].tzname() == "UTC":
        return "Times in UTC"
    offsets = ", then ".join(dict.fromkeys(map(_offset, forecast.clock)))
    return f"{str(forecast.zone).replace('_', ' ')} time ({offsets})"


def model_name(slug: str) -> str:
    model = printable(slug)[:40]
    family, _, variant = model.partition("-")
    if satellite := _SATELLITE.fullmatch(family):
        return f"{satellite[1].upper()}-{satellite[2]}"
    if model in FEEDS:
        return f"{family.upper()} {variant.replace('-', ' ').replace('conus', 'CONUS')}".strip()
    return _OWN_MODELS.get(model, model)


def run_time(run: Run) -> str:
    at = run.reference_time.astimezone(UTC)
    return f"run {at.day} {at:%b %H:%M} UTC"


def model_run(forecast: Verdict) -> str:
    members = f", median of {forecast.members} members" if forecast.members > 1 else ""
    return f"{model_name(forecast.profile.model)}, {run_time(forecast.profile.run)}{members}"


def headline(forecast: Verdict, units: Units) -> str:
    """The published peak, before any smoothing."""
    step = forecast.best_step
    if forecast.is_water:
        return "No thermals: the model’s cell is water"
    if step is None:
        if most := forecast.lift_members.max() * forecast.lift_is_published:
            return f"No usable lift in most members: at best in {most} of {forecast.members}"
        return "No usable lift in the hours shown"
    if forecast.cloud_is_on_the_ground[step]:
        return "No usable lift: cloud is down to the model’s ground"
    bound = "at least " if forecast.lift_is_lower_bound[step] else ""
    # To the nearest ten, since a forecast height is not known to the metre.
    height = replace(units.height, decimals=-1)
    top_m = float(forecast.lift.p50_m[step])
    words = f"Lift to {bound}{height.text(top_m)} at {forecast.clock[step]:%H:%M}"
    if forecast.lift_reaches_cloud[step]:
        words += ", capped by cloud"
    elif forecast.is_blue[step]:
        words += ", blue"
    if forecast.launch_m is not None:
        gain_m = top_m - forecast.launch_m
        words += f", {height.text(abs(gain_m))} {'above' if gain_m >= 0 else 'below'} launch"
    return words


def warnings(forecast: Verdict, units: Units) -> list[str]:
    """What would mislead a reader who did not know it."""
    if not forecast.has_terrain_mismatch:
        return []
    is_above = forecast.gap_m > 0
    advice = (
        "Wind is judged at launch height."
        if is_above and (forecast.column_top_m >= forecast.launch_m).any()
        else "The model knows nothing of the air at launch height."
    )
    gap, side = units.height.text(abs(forecast.gap_m)), "above" if is_above else "below"
    return [f"Launch is {gap} {side} the model’s ground. {advice}"]


def judged_by(forecast: Verdict, words: Words) -> str:
    return sentences(f"Judged by {words.limits(forecast.limits)}")


def stale_mark(forecast: Verdict, options: ChartOptions) -> str | None:
    stale_at = _stale_at(forecast, options)
    if stale_at and (options.now or datetime.now(UTC)) > stale_at:
        return "STALE: this run is too old to plan on."
    return None


def _stale_at(forecast: Verdict, options: ChartOptions) -> datetime | None:
    """A teaching day belongs to no schedule."""
    if forecast.profile.model == "synthetic":
        return None
    return overdue_times(forecast.profile.run.reference_time, options.schedule)[1].astimezone(UTC)


def notes(forecast: Verdict, options: ChartOptions, other_models: list[str]) -> list[str]:
    """``other_models`` are those whose real data are also on the chart."""
    profile, units = forecast.profile, UNITS[options.units]
    sink = f"{float(units.sink.digits(forecast.sink_mps)):g}\u00a0{units.sink.symbol}"
    found = [f"Heights above sea level. Top of lift for a sink rate of {sink}."]
    ridge = units.height.text(RIDGE_BAND_M)
    found.append(f"Wind aloft: the strongest from launch to the top of lift, or {ridge} up.")
    if (cell := profile.site.cell) and cell.choice != "nearest":
        why = "on land" if cell.choice == "land" else "nearest to the launch’s height"
        found.append(f"From the model’s cell {units.distance.text(cell.distance_km)} away, {why}.")
    if forecast.members and not forecast.lift_is_published:
        found.append("The lift comes from the members’ medians, so it has no spread.")
    if forecast.layer_is_cut_off.any():
        found.append("The boundary layer reaches the highest level and is at least that high.")
    if np.isnan(forecast.column_top_m).any() or not forecast.joined.all():
        found.append("Blank columns have no data aloft.")
    if profile.semantics.smoke == "passive" and any(hour.smoke for hour in forecast.hours):
        found.append("Thermals do not allow for the smoke’s shade.")
    if at := _stale_at(forecast, options):  # A saved picture cannot tell when that has passed.
        found.append(f"The run is stale from {at.day} {at:%b %H:%M} UTC.")
    models = other_models if is_synthetic(profile) else [profile.model, *other_models]
    declared = (FEEDS[model].provider for model in models if model in FEEDS)
    providers = dict.fromkeys(_FULL_NAMES.get(provider, provider) for provider in declared)
    credit = f"Data: {'; '.join(providers)}. " if providers else ""
    return [" ".join(found), f"{credit}Drawn by Sondecast."]


def _offset(instant: datetime) -> str:
    digits = f"{instant:%z}"
    sign, minutes = digits[0].replace("-", "−"), digits[3:5]
    return f"UTC{sign}{int(digits[1:3])}{'' if minutes == '00' else ':' + minutes}"


CAPE_CLASSES_JKG = (300, STORM_CAPE_JKG, 1500)
CAPPING_CIN_JKG = -50
TRACE_MM_HR = 0.05
_CAPE = Unit("J/kg", 1, decimals=-1)
_NO_DATA = "no data"
FactKind = Literal["wind", "aloft", "rain", "storm"]
_HAZARDS: dict[FactKind, tuple[HazardKind, ...]] = {
    "wind": ("wind", "gust", "direction"),
    "aloft": ("aloft",),
    "rain": ("rain",),
    "storm": ("storms", "overdevelopment"),
}


@dataclass(frozen=True)
class DayFact:
    kind: FactKind
    title: str
    value: str | None = None
    """``None`` when the model does not say, which is not the same as none."""
    detail: str = ""
    is_hazard: bool = False

    @property
    def shown(self) -> str:
        return self.value or _NO_DATA

    @property
    def sentence(self) -> str:
        return f"{self.title}: {self.shown}{', ' if self.detail else ''}{self.detail}."


def day_facts(forecast: Verdict, words: Words) -> list[DayFact]:
    kinds = {hazard.kind for hazard in forecast.hazards}
    found = _wind(forecast, words), _aloft(forecast, words), _rain(forecast, words)
    return [
        replace(fact, is_hazard=not kinds.isdisjoint(_HAZARDS[fact.kind]))
        for fact in (*found, _storm_fuel(forecast))
    ]


def alert(forecast: Verdict, words: Words) -> str:
    """Every hazard, with its hours. Empty when there is none."""
    return capitalised("; ".join(map(words.hazard, forecast.hazards)))


def _wind(forecast: Verdict, words: Words) -> DayFact:
    fact = DayFact("wind", "Surface wind" if forecast.launch_m is None else "Wind at launch")
    if (step := forecast.peak_step(forecast.wind_mps, forecast.daytime)) is None:
        return fact
    from_deg = known(forecast.wind_from_deg[step])
    gust = forecast.peak(forecast.gust_mps, forecast.daytime)
    more = (
        f"gusts to {words.wind_unit.digits(gust.value)}"
        if gust
        else f"at {hhmm(forecast.at[step])}"
    )
    detail = more if from_deg is None else f"{compass(from_deg)}, {more}"
    return replace(fact, value=words.wind(forecast.wind_mps[step]), detail=detail)


def _aloft(forecast: Verdict, words: Words) -> DayFact:
    fact = DayFact("aloft", "Wind aloft")
    seen = forecast.daytime & forecast.band_is_seen
    if (step := forecast.peak_step(forecast.band_wind_mps, seen)) is None:
        return fact
    detail = f"{hhmm(forecast.at[step])}, {words.height(forecast.band_wind_height_m[step])}"
    return replace(fact, value=words.wind(forecast.band_wind_mps[step]), detail=detail)


def _rain(forecast: Verdict, words: Words) -> DayFact:
    rates_mm_hr = forecast.rain_mm_hr
    fact = DayFact("rain", "Rain")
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
    return replace(fact, value=words.rain(peak_mm_hr)) if wet else fact


def _storm_fuel(forecast: Verdict) -> DayFact:
    cape_jkg = forecast.series(lambda hour: hour.surface.cape_jkg)
    fact = DayFact("storm", "Storm fuel")
    if np.isnan(cape_jkg).all():
        return fact
    step = int(np.nanargmax(cape_jkg))
    fact = replace(fact, value=_CAPE.text(cape_jkg[step]))
    if _CAPE.rounded(cape_jkg[step]) <= 0:
        return fact
    capped = forecast.series(lambda hour: hour.surface.cin_jkg)[step] <= CAPPING_CIN_JKG
    at = f"{forecast.clock[step]:%H:%M}"
    return replace(fact, detail=f"{at}, capped" if capped else f"at {at}")
