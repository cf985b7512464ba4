"""A day's findings in a few words each."""

from collections import defaultdict
from datetime import datetime, timedelta

from sondecast.day.forecast import STORM_CAPE_JKG
from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings, Span
from sondecast.soaring.findings.wording import hhmm

# Where the US air quality index turns unhealthy for sensitive people.
_SMOKY_UGM3 = 35
_EXCEEDED = {
    "wind": "wind over limit",
    "gust": "gusts over limit",
    "aloft": "wind aloft over limit",
    "direction": "wind off launch",
}


def hours(*spans: Span) -> str:
    return ",".join("-".join(map(short_hour, dict.fromkeys((s.start, s.end)))) for s in spans)


def short_hour(instant: datetime) -> str:
    return hhmm(instant).removesuffix(":00")


def notes(report: DayFindings, now: datetime | None) -> list[str]:
    """Hazards first. ``now`` is given on the day itself."""
    return hazards(report) + remarks(report, now)


def hazards(report: DayFindings) -> list[str]:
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
    return said


def remarks(report: DayFindings, now: datetime | None) -> list[str]:
    said = []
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
            exceeded = [_EXCEEDED[over.quantity] for over in report.every(found.WindExceedance)]
            for hazard in exceeded + ["storms possible"] * bool(report.has_storms):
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
