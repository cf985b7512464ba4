"""Write what a windgram says in words: its titles, headline, key facts, warnings and notes."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce, wraps
from typing import Literal, NamedTuple

import numpy as np

from sondecast.chart.selection import ChartOptions
from sondecast.contract.profile import Profile, Run
from sondecast.day.forecast import RAIN_MM_HR, STORM_CAPE_JKG, credit_of, is_synthetic
from sondecast.day.values import HazardKind, known, overdue_times
from sondecast.day.verdict import RIDGE_BAND_M, Verdict
from sondecast.day.wording import Words, compass, hhmm, sentences, words_in
from sondecast.drafts import either_clock, with_capital
from sondecast.feeds import FEEDS
from sondecast.language import (
    clauses,
    date_text,
    labelled,
    later,
    marked,
    spoken,
    tr,
    trc,
    with_own_marks,
)
from sondecast.sharing import Made, once
from sondecast.text import printable
from sondecast.units import UNITS, Unit

_LONGEST_NAME = 200
# Its licence asks for the name in full.
_FULL_NAMES = {"ECCC": "Environment and Climate Change Canada"}
_SATELLITE = re.compile(r"(goes)(\d+)")
_OWN_MODELS = {"local": marked("Local GRIB files"), "synthetic": marked("Synthetic model")}


CAPE_CLASSES_JKG = (300, STORM_CAPE_JKG, 1500)
CAPPING_CIN_JKG = -50
TRACE_MM_HR = 0.05
_CAPE = Unit("J/kg", 1, decimals=-1)
FactKind = Literal["wind", "aloft", "rain", "storm"]
_HAZARDS: dict[FactKind, tuple[HazardKind, ...]] = {
    "wind": ("wind", "gust", "direction"),
    "aloft": ("aloft",),
    "rain": ("rain",),
    "storm": ("storms", "overdevelopment"),
}


class HeadingFact(NamedTuple):
    """The day's worst of one thing that the top of lift ignores, in words."""

    kind: FactKind
    title: str
    value: str | None = None
    """``None`` when the model does not say, which is not the same as none."""
    detail: str = ""
    is_hazard: bool = False

    @property
    def shown(self) -> str:
        return self.value or tr("no data")

    @property
    def sentence(self) -> str:
        return labelled(self.title, f"{self.shown}{', ' if self.detail else ''}{self.detail}.")


class Heading(NamedTuple):
    """What a windgram says above its plot. Whatever does not apply is empty."""

    name: str
    dates: str
    run: str
    clock: str
    stale: str
    alert: str
    headline: str
    limits: str
    synthetic: str
    warnings: list[str]
    facts: list[HeadingFact]

    @property
    def description(self) -> str:
        """The same as sentences, for a reader who cannot see the chart."""
        said = [self.synthetic, self.stale, self.alert and f"{self.alert}.", f"{self.headline}."]
        said += [*(fact.sentence for fact in self.facts), self.limits, *self.warnings]
        return " ".join(filter(None, [*said, f"{self.run}.", f"{self.clock}."]))

    def worded(self, word: Callable[[str], str]) -> "Heading":
        """Return a drafted heading, with ``word`` applied to each of its texts."""
        facts = [
            HeadingFact(kind, word(title), value and word(value), word(detail), is_hazard)
            for kind, title, value, detail, is_hazard in self.facts
        ]
        return Heading._make([*map(word, self[:-2]), [*map(word, self.warnings)], facts])


def drafted_heading(verdict: Verdict, in_utc: Verdict, options: ChartOptions) -> Heading:
    """Return the heading for a draft. ``in_utc`` is the same verdict on that clock."""
    words = words_in(options.units, with_minutes=True)
    return Heading(
        name=site_name(verdict.profile),
        dates=either_clock(dates(verdict), dates(in_utc)),
        run=model_run(verdict),
        clock=either_clock(clock_name(verdict), clock_name(in_utc)),
        stale=stale_mark(verdict, options) or "",
        alert=alert(verdict, words),
        headline=headline(verdict, words),
        limits=judged_by(verdict, words),
        synthetic=tr("SYNTHETIC WEATHER: made up, not a forecast.") * is_synthetic(verdict.profile),
        warnings=warnings(verdict, words),
        facts=day_facts(verdict, words),
    )


def _shared_in_language(
    write: Callable[[Verdict, Words], Made],
) -> Callable[[Verdict, Words], Made]:
    @wraps(write)
    def run(verdict: Verdict, words: Words) -> Made:
        return once(verdict, (write, words, spoken()), lambda: write(verdict, words))

    return run


def site_name(profile: Profile) -> str:
    return (printable(profile.site.name) or printable(profile.site.id))[:_LONGEST_NAME]


def dates(verdict: Verdict) -> str:
    """Write the chart's date, or its first and last."""
    first, last = verdict.clock[0], verdict.clock[-1]
    if first.date() == last.date():
        return date_text(first, "EEEE d MMMM y")
    start, end = date_text(first, "EEE d MMM"), date_text(last, "EEE d MMM y")
    return tr("{first_day} to {last_day}", first_day=start, last_day=end)


def clock_name(verdict: Verdict) -> str:
    """Name the chart's clock, with its UTC offset: a zone's abbreviation is often ambiguous."""
    if verdict.zone is None:
        return tr("Times in UTC (the profile names no time zone)")
    if verdict.clock[0].tzname() == "UTC":
        return tr("Times in UTC")
    offsets = reduce(
        lambda before, after: tr("{before}, then {after}", before=before, after=after),
        map(_offset, {it.utcoffset(): it for it in verdict.clock}.values()),
    )
    return tr("{zone} time ({offset})", zone=str(verdict.zone).replace("_", " "), offset=offsets)


def model_name(slug: str) -> str:
    """Return a model's short name for people, such as "HRRR CONUS"."""
    model = printable(slug)[:40]
    family, _, variant = model.partition("-")
    if satellite := _SATELLITE.fullmatch(family):
        return f"{satellite[1].upper()}-{satellite[2]}"
    if model in FEEDS and FEEDS[model].label == model.upper():
        return model.upper()
    if model in FEEDS:
        return f"{family.upper()} {variant.replace('-', ' ').replace('conus', 'CONUS')}".strip()
    return tr(_OWN_MODELS[model]) if model in _OWN_MODELS else model


def run_time(run: Run) -> str:
    at = run.reference_time.astimezone(UTC)
    return tr("run {date} {time} UTC", date=date_text(at, "d MMM"), time=hhmm(at))


def model_run(verdict: Verdict) -> str:
    """Name the model and its run, and an ensemble's number of members."""
    said = [model_name(verdict.profile.model), run_time(verdict.profile.run)]
    if verdict.members > 1:
        said.append(tr("median of {members} members", members=verdict.members))
    return ", ".join(said)


@_shared_in_language
def headline(verdict: Verdict, words: Words, /) -> str:
    """Say how high the lift goes and when, from the published peak before any smoothing."""
    step = verdict.best_step
    if verdict.is_water:
        return tr("No thermals: the model’s cell is water")
    if step is None:
        if most := verdict.lift_members.max() * verdict.lift_is_published:
            return tr(
                "No usable lift in most members: at best in {some} of {members}",
                some=most,
                members=verdict.members,
            )
        return tr("No usable lift in the hours shown")
    if verdict.cloud_is_on_the_ground[step]:
        return tr("No usable lift: cloud is down to the model’s ground")
    top_m = float(verdict.lift_m[step])
    height, time = words.height(top_m), hhmm(verdict.clock[step])
    if verdict.lift_is_lower_bound[step]:
        said = [tr("Lift to at least {height} at {time}", height=height, time=time)]
    else:
        said = [tr("Lift to {height} at {time}", height=height, time=time)]
    if verdict.lift_reaches_cloud[step]:
        said.append(trc("of the lift", "capped by cloud"))
    elif verdict.is_blue[step]:
        said.append(trc("of the lift: with no cumulus", "blue"))
    if verdict.launch_m is not None:
        gain = words.height(abs(top_m - verdict.launch_m))
        if top_m >= verdict.launch_m:
            said.append(tr("{height} above launch", height=gain))
        else:
            said.append(tr("{height} below launch", height=gain))
    return ", ".join(said)


def warnings(verdict: Verdict, words: Words) -> list[str]:
    """Return sentences on what would mislead a reader who did not know it."""
    if not verdict.has_terrain_mismatch:
        return []
    is_above, gap = verdict.gap_m > 0, words.known_height(abs(verdict.gap_m))
    where = (
        tr("Launch is {height} above the model’s ground.", height=gap)
        if is_above
        else tr("Launch is {height} below the model’s ground.", height=gap)
    )
    advice = (
        tr("Wind is judged at launch height.")
        if is_above and (verdict.column_top_m >= verdict.base_m).any()
        else tr("The model knows nothing of the air at launch height.")
    )
    return [f"{where} {advice}"]


def judged_by(verdict: Verdict, words: Words) -> str:
    """Write the sentence that names the wind limits."""
    return sentences(words.judged_by(verdict.limits))


def stale_mark(verdict: Verdict, options: ChartOptions) -> str | None:
    """Return a warning if the run is too old to plan on."""
    stale_at = _stale_at(verdict, options)
    if stale_at and (options.now or datetime.now(UTC)) > stale_at:
        return tr("STALE: this run is too old to plan on.")
    return None


def notes(verdict: Verdict, options: ChartOptions, other_models: list[str]) -> list[str]:
    """Return the footnotes and the credits.

    ``other_models`` are those whose real data are also on the chart.
    """
    profile, units = verdict.profile, UNITS[options.units]
    sink = (
        with_own_marks(f"{units.sink.rounded(verdict.sink_mps):g}") + f"\u00a0{units.sink.symbol}"
    )
    found = [
        tr("Heights above sea level. Top of lift for a sink rate of {speed}.", speed=sink),
        tr(
            "Wind aloft: the strongest from launch to the top of lift, or {height} up.",
            height=units.height.text(RIDGE_BAND_M),
        ),
    ]
    if (cell := profile.site.cell) and cell.choice != "nearest":
        away = units.distance.text(cell.distance_km)
        found.append(
            tr("From the model’s cell {distance} away, on land.", distance=away)
            if cell.choice == "land"
            else tr(
                "From the model’s cell {distance} away, nearest to the launch’s height.",
                distance=away,
            )
        )
    if verdict.members and not verdict.lift_is_published:
        found.append(tr("The lift comes from the members’ medians, so it has no spread."))
    if verdict.layer_is_cut_off.any():
        found.append(tr("The boundary layer reaches the highest level and is at least that high."))
    if np.isnan(verdict.column_top_m).any() or not verdict.joined.all():
        found.append(tr("Blank columns have no data aloft."))
    if profile.semantics.smoke == "passive" and any(hour.smoke for hour in verdict.hours):
        found.append(tr("Thermals do not allow for the smoke’s shade."))
    if at := _stale_at(verdict, options):  # A saved picture cannot tell when that has passed.
        day = date_text(at, "d MMM")
        found.append(tr("The run is stale from {date} {time} UTC.", date=day, time=hhmm(at)))
    own = credit_of(profile)
    models = other_models if own or is_synthetic(profile) else [profile.model, *other_models]
    declared = (FEEDS[model].provider for model in models if model in FEEDS)
    providers = dict.fromkeys(_FULL_NAMES.get(provider, provider) for provider in declared)
    sources = [f"{own}."] if own else []
    if providers:
        sources.append(tr("Data: {providers}.", providers=clauses(providers)))
    return [" ".join(found), " ".join([*sources, tr("Drawn by Sondecast.")])]


@_shared_in_language
def day_facts(verdict: Verdict, words: Words, /) -> list[HeadingFact]:
    """Return the four key facts: wind at launch, wind aloft, rain and storm fuel."""
    kinds = {hazard.kind for hazard in verdict.hazards}
    found = _wind(verdict, words), _aloft(verdict, words), _rain(verdict, words)
    return [
        fact._replace(is_hazard=not kinds.isdisjoint(_HAZARDS[fact.kind]))
        for fact in (*found, _storm_fuel(verdict))
    ]


@_shared_in_language
def alert(verdict: Verdict, words: Words, /) -> str:
    """Name every hazard with its hours. Empty when there is none."""
    hazards = clauses(map(words.hazard, verdict.hazards))
    return hazards and later(with_capital, hazards)


def _stale_at(verdict: Verdict, options: ChartOptions) -> datetime | None:
    """Return when the run becomes stale. A teaching day has no schedule, and never does."""
    if verdict.profile.model == "synthetic":
        return None
    return overdue_times(verdict.profile.run.reference_time, options.schedule)[1].astimezone(UTC)


def _offset(instant: datetime) -> str:
    digits = f"{instant:%z}"
    sign, minutes = digits[0].replace("-", "−"), digits[3:5]
    return f"UTC{sign}{int(digits[1:3])}{'' if minutes == '00' else ':' + minutes}"


def _wind(verdict: Verdict, words: Words) -> HeadingFact:
    fact = HeadingFact(
        "wind", tr("Surface wind") if verdict.launch_m is None else tr("Wind at launch")
    )
    if (step := verdict.peak_step(verdict.wind_mps, verdict.daytime)) is None:
        return fact
    from_deg = known(verdict.wind_from_deg[step])
    gust = verdict.peak(verdict.gust_mps, verdict.daytime)
    more = (
        tr("gusts to {speed}", speed=words.by_units(lambda it: it.wind_unit.digits(gust.value)))
        if gust
        else tr("at {time}", time=hhmm(verdict.at[step]))
    )
    detail = more if from_deg is None else f"{compass(from_deg)}, {more}"
    return fact._replace(value=words.wind(verdict.wind_mps[step]), detail=detail)


def _aloft(verdict: Verdict, words: Words) -> HeadingFact:
    fact = HeadingFact("aloft", tr("Wind aloft"))
    seen = verdict.daytime & verdict.band_is_seen
    if (step := verdict.peak_step(verdict.band_wind_mps, seen)) is None:
        return fact
    detail = f"{hhmm(verdict.at[step])}, {words.height(verdict.band_wind_height_m[step])}"
    return fact._replace(value=words.wind(verdict.band_wind_mps[step]), detail=detail)


def _rain(verdict: Verdict, words: Words) -> HeadingFact:
    rates_mm_hr = verdict.rain_mm_hr
    fact = HeadingFact("rain", tr("Rain"))
    if np.isnan(rates_mm_hr).all():
        return fact
    peak_mm_hr = float(np.nanmax(rates_mm_hr))
    if peak_mm_hr < TRACE_MM_HR:
        detail = tr("in the median") if verdict.members else ""
        return fact._replace(value=trc("of rain", "none"), detail=detail)
    wet = peak_mm_hr >= RAIN_MM_HR
    first = verdict.steps[int(np.argmax(rates_mm_hr >= (RAIN_MM_HR if wet else TRACE_MM_HR)))]
    start = first.at - first.before if verdict.rain_is_mean else first.at
    time = hhmm(start.astimezone(verdict.zone or UTC))
    detail = (
        trc("of rain", "from {time}", time=time)
        if verdict.rain_is_mean
        else trc("of rain", "starts by {time}", time=time)
    )
    value = words.rain(peak_mm_hr) if wet else trc("of rain", "a trace")
    return fact._replace(value=value, detail=detail)


def _storm_fuel(verdict: Verdict) -> HeadingFact:
    cape_jkg = verdict.series(lambda hour: hour.surface.cape_jkg)
    fact = HeadingFact("storm", tr("Storm fuel"))
    if np.isnan(cape_jkg).all():
        return fact
    step = int(np.nanargmax(cape_jkg))
    fact = fact._replace(value=_CAPE.text(cape_jkg[step]))
    if _CAPE.rounded(cape_jkg[step]) <= 0:
        return fact
    capped = verdict.series(lambda hour: hour.surface.cin_jkg)[step] <= CAPPING_CIN_JKG
    time = hhmm(verdict.clock[step])
    if capped:
        return fact._replace(detail=trc("CAPE under an inversion", "{time}, capped", time=time))
    return fact._replace(detail=tr("at {time}", time=time))
