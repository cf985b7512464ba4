"""Findings on rain, showers and storms, and on hazards that the wind at launch does not show."""

from datetime import datetime, time
from itertools import compress
from typing import Literal

import numpy as np

from sondecast.day.forecast import RAIN_MM_HR, STORM_CAPE_JKG, Flags
from sondecast.day.steps import DAYTIME_ENDS, DAYTIME_STARTS
from sondecast.day.values import Hazard, HazardKind, Peak, Span, known
from sondecast.day.verdict import SHOWER_CAPE_JKG, UNSURVEYED_CREST_M
from sondecast.day.wording import during, hhmm, sentences
from sondecast.language import tr, with_own_marks
from sondecast.soaring.findings.situation import Finding, Situation

_UNSTABLE_CAPE_JKG = 100

Risk = Literal["showers", "storms"]
Cap = Literal["stable", "weak", "holds", "breaks", "unknown"]


class Rain(Finding, frozen=True, kw_only=True):
    """When it rains, on a day with rain. A step's mean rate is dated from the step before."""

    spans: list[Span]
    peak_mm_hr: Peak
    daytime_start: datetime | None
    """``None`` when it all falls at night."""


class CapTiming(Finding, frozen=True, kw_only=True):
    """Whether and when the cap breaks in the daytime, for a single forecast with CAPE and CIN."""

    verdict: Cap
    cape_jkg: Peak
    unstable_at: datetime | None
    breaks_at: datetime | None
    rain_at: datetime | None
    risk: Risk | None
    risk_at: datetime | None


class ConvectiveDay(Finding, frozen=True, kw_only=True):
    """CAPE with no verdict on the cap: CIN is absent, or the two are medians that do not pair."""

    cape_jkg: Peak
    rain_at: datetime | None
    risk: Risk | None
    risk_at: datetime | None


class HiddenHazard(Finding, frozen=True, kw_only=True):
    """A hazard that no other finding explains: cloud, overdevelopment, crest wind or a lee."""

    hazard: HazardKind
    spans: list[Span]


def rain(day: Situation) -> Rain | None:
    """Find the day's rain. Return ``None`` on a dry day."""
    wet = day.rain_mm_hr >= RAIN_MM_HR
    peak = day.peak(day.rain_mm_hr, wet)
    if peak is None:
        return None
    is_mean = day.rain_is_mean
    midnight = day.calendar.instant(day.day, time())
    spans = []
    for run in day.runs(wet):
        first = day.steps[run.start]
        start = max(midnight, first.at - first.before) if is_mean else first.at
        spans.append(Span(start=day.local(start), end=day.at[run.stop - 1]))
    dawn, dusk = (day.calendar.instant(day.day, clock) for clock in (DAYTIME_STARTS, DAYTIME_ENDS))
    by_day = [span for span in spans if span.end >= dawn and span.start <= dusk]
    return Rain(
        spans=spans,
        peak_mm_hr=peak,
        daytime_start=day.local(max(by_day[0].start, dawn)) if by_day else None,
        reason=sentences(
            tr("Rain {when}, up to {rate}", when=during(spans), rate=day.words.rain(peak.value)),
            tr("The model gives each step’s mean, so bursts may be shorter and heavier") * is_mean,
            tr("It may last longer, in hours that this forecast leaves out")
            * _borders_a_gap(day, wet),
        ),
    )


def convection(day: Situation, wet: Rain | None) -> CapTiming | ConvectiveDay | None:
    """Explain the risk of showers and storms. Return ``None`` if the model has no CAPE."""
    cape_jkg, cin_jkg = day.cape_jkg, day.cin_jkg
    peak = day.peak(cape_jkg, day.daytime)
    if peak is None:
        return None
    rain_at = wet.daytime_start if wet else None
    if peak.value == 0:
        fuel = tr("There is no CAPE, the fuel for storms")
    else:
        energy = with_own_marks(f"{peak.value:,.0f}\u00a0J/kg")
        fuel = tr(
            "CAPE, the fuel for storms, peaks at {energy} at {time}",
            energy=energy,
            time=hhmm(peak.at),
        )
    risk, risk_at = _risk(day)

    if day.members or np.isnan(cin_jkg[day.daytime]).all():
        said = [fuel]
        if risk_at:
            said += [
                tr("That is enough for storms from {time}", time=hhmm(risk_at))
                if risk == "storms"
                else tr("That is enough for showers from {time}", time=hhmm(risk_at)),
                tr("An ensemble’s medians do not say whether a cap holds them down")
                if day.members
                else tr("This model does not say whether a cap holds them down"),
            ]
        return ConvectiveDay(
            cape_jkg=peak, rain_at=rain_at, risk=risk, risk_at=risk_at, reason=sentences(*said)
        )

    unstable_at = _first(day, cape_jkg >= _UNSTABLE_CAPE_JKG)
    breaks_at = _first(day, day.cap_is_broken)
    verdict: Cap
    if risk and risk_at:
        verdict, cap = "breaks" if breaks_at else "unknown", _open_cap(risk, risk_at, breaks_at)
    elif peak.value >= STORM_CAPE_JKG:
        verdict = "holds"
        cap = tr(
            "A cap of warm air holds it down at every step, but storms could follow if it gives way"
        )
    elif peak.value >= SHOWER_CAPE_JKG:
        verdict, cap = "holds", tr("A cap of warm air holds it down at every step")
    elif unstable_at:
        verdict, cap = "weak", tr("That is little for showers")
    else:
        verdict, cap = "stable", ""
    return CapTiming(
        verdict=verdict,
        cape_jkg=peak,
        unstable_at=unstable_at,
        breaks_at=breaks_at,
        rain_at=rain_at,
        risk=risk,
        risk_at=risk_at,
        reason=sentences(
            tr("The air is unstable from {time}", time=hhmm(unstable_at)) if unstable_at else "",
            fuel,
            cap,
        ),
    )


def hidden_hazards(day: Situation) -> list[HiddenHazard]:
    """Explain each of the day's hazards that has no finding of its own."""
    return [
        HiddenHazard(hazard=hazard.kind, spans=hazard.spans, reason=reason)
        for hazard in day.hazards
        if (reason := _hidden_reason(day, hazard))
    ]


def _borders_a_gap(day: Situation, among: Flags) -> bool:
    """Return whether a step is missing beside one of these, other than at the run's ends."""
    held = {hour.valid_at for hour in day.profile.hours}
    beside = (
        at for it in compress(day.steps, among) for at in (it.at - it.before, it.at + it.after)
    )
    return any(min(held) < at < max(held) and at not in held for at in beside)


def _risk(day: Situation) -> tuple[Risk | None, datetime | None]:
    if at := _first(day, day.flags["storms"]):
        return "storms", at
    at = _first(day, day.can_shower)
    return "showers" if at else None, at


def _open_cap(risk: Risk, risk_at: datetime, breaks_at: datetime | None) -> str:
    time, is_stormy = hhmm(breaks_at or risk_at), risk == "storms"
    if breaks_at is None:
        if is_stormy:
            return tr("The model gives no cap at {time}; storms could build", time=time)
        return tr("The model gives no cap at {time}; showers could build", time=time)
    if breaks_at == risk_at:
        if is_stormy:
            return tr("The cap is open at {time}, so storms could build", time=time)
        return tr("The cap is open at {time}, so showers could build", time=time)
    times = {"time": time, "start": hhmm(risk_at)}
    if is_stormy:
        return tr("The cap is open at {time}, so storms could build from {start}", **times)
    return tr("The cap is open at {time}, so showers could build from {start}", **times)


def _first(day: Situation, among: Flags) -> datetime | None:
    return day.at[int(among.argmax())] if among.any() else None


def _hidden_reason(day: Situation, hazard: Hazard) -> str | None:
    when = during(hazard.spans)
    if hazard.kind == "cloud":
        return sentences(
            tr("{when} the model’s ground is in cloud, or just under it", when=when)
            if day.launch_m is None
            else tr("{when} the launch is in cloud, or just under it", when=when)
        )
    if hazard.kind == "overdevelopment":
        return sentences(
            tr(
                "{when} the air is unstable and moist above cloud base, so cumulus can "
                "overdevelop: it towers, spreads and showers, with gusts and strong lift under it",
                when=when,
            )
        )
    if hazard.kind not in ("crest", "lee") or not (hazard.peak_mps and hazard.height_m is not None):
        return None
    words, peak = day.words, hazard.peak_mps
    from_deg = known(day.crest_from_deg[day.at.index(peak.at)])
    at_crests = tr(
        "{when} the wind at the crests is at or over the limit of {limit}, "
        "with {wind} at {height} at {time}",
        when=when,
        limit=words.wind(day.limits.aloft.mps),
        wind=words.wind_from(peak.value, from_deg),
        height=words.height(hazard.height_m),
        time=hhmm(peak.at),
    )
    in_lee = tr(
        "The launch may be sheltered from it, and feel calm in a lee with rotor, and foehn can "
        "break through"
    )
    guessed = tr(
        "With no terrain survey, the crests are taken as {height} over the launch",
        height=words.height(UNSURVEYED_CREST_M),
    )
    return sentences(at_crests, in_lee * (hazard.kind == "lee"), guessed * (not day.site.survey))
