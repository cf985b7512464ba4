"""One model's day in a row of short cells, and the few words that go under it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings, Span
from sondecast.soaring.findings.storms import STORM_CAPE_JKG
from sondecast.soaring.findings.wording import Words, compass, hhmm

ABSENT = "-"
# Where the US air quality index turns unhealthy for sensitive people.
_SMOKY_UGM3 = 35
_LIMITS = {"cloud": "cloud", "sink": "fades", "columnTop": "or more"}
_MARKS = {
    "cloud": "cloud: cloud base stops the climb",
    "fades": "fades: thermals die below cloud",
    "or more": "or\u00a0more: the data ends there",
    " g": "g: gust",
    "^": "^: at launch height, well above the model’s ground",
    "..": "..: on and off",
    "<": "<: may start earlier",
    ">": ">: may end later",
    "?": "?: not known",
}
_EXCEEDED = {
    "wind": "wind over limit",
    "gust": "gusts over limit",
    "aloft": "wind aloft over limit",
    "direction": "wind off launch",
}
_WIDEST_WINDOWS = 13


def headings(words: Words) -> list[str]:
    return [
        "Thermals",
        "Best",
        f"Top {words.height_unit.symbol}",
        words.climb_unit.symbol,
        f"Wind {words.wind_unit.symbol}",
    ]


def cells(report: DayFindings, words: Words) -> list[str]:
    windows, best = report.every(found.ThermalWindow), report.first(found.BestHours)
    wind = _wind(report.first(found.WindSummary), words)
    if not windows:
        return ["unknown" if report.has_thermals is None else "none", ABSENT, ABSENT, ABSENT, wind]
    highest = max(report.every(found.LiftCeiling), key=lambda ceiling: ceiling.top_m.value)
    return [
        _windows(windows),
        hours(best.span) if best and best.span else "none",
        f"{words.height_unit.digits(highest.top_m.value)} {_LIMITS[highest.limit]}",
        words.climb_unit.digits(max(window.thermal_mps.value for window in windows)),
        wind,
    ]


def _windows(windows: list[found.ThermalWindow]) -> str:
    each = ",".join(f"{'<' * w.open_start}{hours(w.span)}{'>' * w.open_end}" for w in windows)
    if len(each) <= _WIDEST_WINDOWS:
        return each
    first, last = windows[0], windows[-1]
    outer = f"{_hour(first.span.start)}..{_hour(last.span.end)}"
    return f"{'<' * first.open_start}{outer}{'>' * last.open_end}"


def key(reports: Iterable[DayFindings], words: Words) -> str:
    """Explains only the marks that are on the screen."""
    shown, sink_mps = "", 0.0
    for report in reports:
        shown, sink_mps = shown + "|".join(cells(report, words)), report.sink_mps
    marks = [said.replace(" ", "\u00a0", 1) for mark, said in _MARKS.items() if mark in shown]
    return (
        f"Top of lift is above sea level, for a sink rate of {sink_mps:g}\u00a0m/s. "
        f"{words.climb_unit.symbol} is the thermals’ peak, before sink. "
        "Wind is the peak during thermals, or of a day without them. "
        + "".join(f"{mark}. " for mark in marks)
    )


def wind_cell(speed_mps: float | None, from_deg: float | None, words: Words) -> str:
    if speed_mps is None:
        return "?"
    speed = words.wind_unit.digits(speed_mps)
    return speed if from_deg is None else f"{compass(from_deg)} {speed}"


def _wind(summary: found.WindSummary | None, words: Words) -> str:
    if summary is None or summary.wind_mps is None:
        return "?"
    speed = wind_cell(summary.wind_mps.value, summary.wind_from_deg, words)
    gust = summary.gust_mps
    # A gust from far below that is weaker than the wind at launch would only reassure.
    shown = (
        f" g{words.wind_unit.digits(gust.value)}"
        if gust and gust.value >= summary.wind_mps.value
        else ""
    )
    return f"{speed}{'^' * summary.at_launch_height}{shown}"


def hours(*spans: Span) -> str:
    return ",".join("-".join(map(_hour, dict.fromkeys((s.start, s.end)))) for s in spans)


def _hour(instant: datetime) -> str:
    return hhmm(instant).removesuffix(":00")


def notes(report: DayFindings, now: datetime | None) -> list[str]:
    """Hazards first. ``now`` is given on the day itself."""
    said = []
    for over in report.every(found.WindExceedance):
        when = "throughout" if over.throughout else hours(*over.spans)
        said.append(f"{_EXCEEDED[over.quantity]} {when}")
    if (limits := report.first(found.WindLimits)) and limits.unchecked:
        said.append(f"not checked: {', '.join(limits.unchecked)}")
    if (convection := report.convection) and convection.risk_at:
        said.append(f"{convection.risk} possible from {hhmm(convection.risk_at)}")
    elif convection and convection.cape_jkg.value >= STORM_CAPE_JKG:
        said.append("storm fuel under a cap")
    if (rain := report.first(found.Rain)) and rain.daytime_start:
        said.append(f"rain {hours(*rain.spans)}")
    if quiet := report.first(found.QuietDay):
        said.append(_why_quiet(quiet) if report.whole_day else "no thermals in the hours covered")
    if (crossing := report.first(found.PercentileCrossing)) is not None:
        said.append(f"some members have {'no ' * crossing.median_has_window}thermals")
    if (smoke := report.first(found.SmokeImpact)) and smoke.day_ugm3.value >= _SMOKY_UGM3:
        said.append("smoke")
    if (terrain := report.first(found.TerrainMismatch)) and terrain.launch_above_ground_m < 0:
        said.append("launch is far below the model’s ground")
    if (caveats := report.first(found.DataCaveats)) and "movedLaunch" in caveats.caveats:
        said.append("forecast is for another position")
    if not report.whole_day:
        covered = Span(start=report.steps[0].at, end=report.steps[-1].at)
        gaps = caveats is not None and "missingSteps" in caveats.caveats
        said.append("run has gaps" if gaps else f"run covers only {hours(covered)}")
    if (windows := report.every(found.ThermalWindow)) and now and not windows[-1].open_end:
        last = windows[-1]
        said += ["thermals are over"] * (last.span.end + timedelta(hours=last.step_hours) <= now)
    return said


def second_opinions(day: found.LaunchDay) -> list[str]:
    """A hazard is worth naming whichever model sees it."""
    seen_by = defaultdict(list)
    for report in day.models:
        if report.model in day.agreement.models:
            hazards = [_EXCEEDED[over.quantity] for over in report.every(found.WindExceedance)]
            for hazard in hazards + ["storms possible"] * bool(report.has_storms):
                seen_by[hazard].append(report.model)
    return [
        f"{hazard} in {', '.join(models)}"
        for hazard, models in seen_by.items()
        if day.lead.model not in models
    ]


def _why_quiet(quiet: found.QuietDay) -> str:
    if quiet.thermal_mps is None:
        return "no thermal data"
    if "fog" in quiet.missed:
        return "cloud on the ground"
    if "strength" in quiet.missed:
        return "thermals too weak"
    return "lift too low" if "height" in quiet.missed else "never both strong and high"
