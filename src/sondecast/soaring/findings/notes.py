"""Put a day's findings into a few words each, the same in the terminal and on the pages."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from sondecast.day.forecast import STORM_CAPE_JKG
from sondecast.day.values import WIND_KINDS, HazardKind, Span
from sondecast.day.wording import Words, hazard_name, hhmm
from sondecast.language import tr, trc
from sondecast.soaring import findings as found
from sondecast.soaring.findings import DayFindings, LaunchDay

# Where the US air quality index turns unhealthy for sensitive people.
_SMOKY_UGM3 = 35
# The distance out and back then hides a good day.
_ONE_WAY_RATIO, _LEAST_FLIGHT_KM = 4, 20


def notes(
    report: DayFindings, words: Words, now: datetime | None, doubts: Sequence[str] = ()
) -> list[str]:
    """Return the hazards, cautions, other models' ``doubts`` and remarks, gravest first.

    Give ``now`` on the day itself.
    """
    hazards = map(words.hazard, report.hazards)
    return [*hazards, *cautions(report), *doubts, *remarks(report, words, now)]


def cautions(report: DayFindings) -> Iterator[str]:
    """Yield the risks that spoil no hour, but that a pilot should know of."""
    if (limits := report.first(found.WindLimits)) and limits.unchecked:
        names = {
            "wind": trc("a limit", "wind"),
            "gust": trc("a limit", "gust"),
            "aloft": trc("a limit", "aloft"),
            "direction": trc("a limit", "direction"),
        }
        yield tr("not checked: {limits}", limits=", ".join(names[it] for it in limits.unchecked))
    convection, kinds = report.convection, {hazard.kind for hazard in report.hazards}
    if convection is None or kinds & {"storms", "overdevelopment"}:
        return
    if convection.risk_at and convection.risk == "storms":
        yield tr("storms possible from {time}", time=hhmm(convection.risk_at))
    elif convection.risk_at:
        yield tr("showers possible from {time}", time=hhmm(convection.risk_at))
    elif convection.cape_jkg.value >= STORM_CAPE_JKG:
        yield tr("storm fuel under a cap")


def remarks(report: DayFindings, words: Words, now: datetime | None) -> Iterator[str]:
    """Yield notes on the thermals and on the data. Give ``now`` on the day itself."""
    if quiet := report.first(found.QuietDay):
        is_sure = report.whole_day or "water" in quiet.missed
        yield _why_quiet(quiet) if is_sure else tr("no thermals in the hours covered")
    far = report.first(found.CrossCountry)
    if far and far.downwind_km > max(_LEAST_FLIGHT_KM, _ONE_WAY_RATIO * far.return_km):
        distance = words.by_units(lambda it: it.flight_unit.text(far.downwind_km))
        yield tr("XC is downwind: about {distance}", distance=distance)
    if (crossing := report.first(found.PercentileCrossing)) is not None:
        if crossing.median_has_window:
            yield tr("some members have no thermals")
        else:
            yield tr("some members have thermals")
    if (smoke := report.first(found.SmokeImpact)) and smoke.day_ugm3.value >= _SMOKY_UGM3:
        yield tr("smoke")
    if (terrain := report.first(found.TerrainMismatch)) and terrain.launch_above_ground_m < 0:
        yield tr("launch is far below the model’s ground")
    if (caveats := report.first(found.DataCaveats)) and "movedLaunch" in caveats.caveats:
        yield tr("forecast is for another position")
    if not report.whole_day:
        covered = Span(start=report.steps[0].at, end=report.steps[-1].at)
        gaps = caveats is not None and "missingSteps" in caveats.caveats
        yield (
            tr("run has gaps")
            if gaps
            else tr("run covers only {hours}", hours=words.hours(covered))
        )
    if (windows := report.every(found.ThermalWindow)) and now and not windows[-1].open_end:
        last = windows[-1]
        if last.span.end + timedelta(hours=last.step_hours) <= now:
            yield tr("thermals are over")


def seen_by_others(report: DayFindings, day: LaunchDay) -> dict[HazardKind, list[str]]:
    """Return the hazards that ``report`` lacks, each with the comparable models that have it."""
    own, seen_by = {hazard.kind for hazard in report.hazards}, defaultdict(list)
    for other in day.models:
        for hazard in other.hazards:
            if other.model in day.agreement.models and hazard.kind not in own:
                seen_by[hazard.kind].append(other.model)
    return seen_by


def second_opinions(
    report: DayFindings, day: LaunchDay, name: Callable[[str], str] = str
) -> list[str]:
    """Name each hazard that only other models see. ``name`` makes a slug into a label."""
    return [
        tr("{hazard} in {models}", hazard=hazard_name(kind), models=", ".join(map(name, models)))
        for kind, models in seen_by_others(report, day).items()
    ]


def is_within_limits(report: DayFindings, others: Sequence[DayFindings]) -> bool:
    """Return whether every limit was checked, and no model has a wind hazard at any hour."""
    limits = report.first(found.WindLimits)
    is_windy = any(h.kind in WIND_KINDS for each in (report, *others) for h in each.hazards)
    return bool(limits and not limits.unchecked and not is_windy)


def _why_quiet(quiet: found.QuietDay) -> str:
    if "water" in quiet.missed:
        return tr("the model’s cell is water")
    if quiet.thermal_mps is None:
        return tr("no thermal data")
    if "fog" in quiet.missed:
        return tr("cloud on the ground")
    if "strength" in quiet.missed:
        return tr("thermals too weak")
    return tr("lift too low") if "height" in quiet.missed else tr("never both strong and high")
