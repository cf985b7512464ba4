"""Findings on how far to trust the rest: terrain, smoke, holes in the data, ensemble spread."""

from typing import Literal, get_args

import numpy as np

from sondecast.contract.profile import Cell, Hour, SmokeSemantics, Value
from sondecast.day.forecast import is_synthetic
from sondecast.day.numbers import Percentile, member_count
from sondecast.day.values import Peak
from sondecast.day.wording import Words, during, hhmm, sentences
from sondecast.language import listed, marked, tr, trn, with_own_marks
from sondecast.soaring.findings.situation import Finding, Situation
from sondecast.sphere import is_same_place

Caveat = Literal[
    "synthetic",
    "partDay",
    "missingSteps",
    "nullHours",
    "noLevels",
    "coarseSteps",
    "absentQuantities",
    "noLaunchHeight",
    "movedLaunch",
    "utcFallback",
]


class TerrainMismatch(Finding, frozen=True, kw_only=True):
    """The launch is far above or below the model's ground."""

    launch_m: float
    model_ground_m: float
    launch_above_ground_m: float
    lift_reaches_launch: bool


class ModelCell(Finding, frozen=True, kw_only=True):
    """Which of the model's cells stands for the launch."""

    cell: Cell
    model_ground_m: float


class SmokeImpact(Finding, frozen=True, kw_only=True):
    """The day's smoke and haze. The findings never weaken thermals for it."""

    day_ugm3: Peak
    window_ugm3: Peak | None
    day_aot: Peak | None
    window_aot: Peak | None
    semantics: SmokeSemantics | None


class DataCaveats(Finding, frozen=True, kw_only=True):
    caveats: list[Caveat]
    absent: list[str]
    """Quantities that the model has at no step of the daytime, in English."""


class PercentileCrossing(Finding, frozen=True, kw_only=True):
    """Some members disagree with the median on whether there is a thermal window.

    It goes by the published lift, as lift for a pilot's own sink rate has no percentiles.
    """

    median_has_window: bool
    differing: list[Percentile]


class EnsembleMembership(Finding, frozen=True, kw_only=True):
    members: int
    fewest_members: int
    """At any step of the daytime."""
    fewest_with_lift: int | None
    """At any step of the thermal windows."""
    top_width_m: Peak | None
    """From the 10th to the 90th percentile, where that is widest."""
    thermal_width_mps: Peak | None


def terrain_mismatch(day: Situation) -> TerrainMismatch | None:
    """Explain a large gap between the launch and the model's ground, if there is one."""
    if day.launch_m is None or not day.has_terrain_mismatch:
        return None
    reaches = bool((day.top_m >= day.launch_m).any())
    heights = {
        "height": day.words.known_height(day.launch_m),
        "gap": day.words.height(abs(day.gap_m)),
    }
    if day.launch_is_aloft:
        said = [
            tr("Launch, at {height}, is {gap} above the model’s ground", **heights),
            tr("Wind is judged at launch height"),
            tr("Lift never reaches launch") * (not reaches),
        ]
    else:
        said = [
            tr("Launch, at {height}, is {gap} below the model’s ground", **heights),
            tr("The model has no air at launch height, so climbs and wind are from its ground"),
        ]
    return TerrainMismatch(
        launch_m=day.launch_m,
        model_ground_m=day.ground_m,
        launch_above_ground_m=round(day.gap_m, 1),
        lift_reaches_launch=reaches,
        reason=sentences(*said),
    )


def model_cell(day: Situation) -> ModelCell | None:
    """Say which cell the forecast is for and why, if the profile records it."""
    if (cell := day.profile.site.cell) is None:
        return None
    height = day.words.height

    def why_not_nearest(words: Words) -> str:
        if (nearest := words.height(cell.nearest_elevation_m)) == words.height(day.ground_m):
            return tr("The nearest is at much the same height")
        return tr("The nearest, at {height}, is further from the launch’s height", height=nearest)

    if cell.choice == "land":
        why = tr("The nearest is water")
    elif cell.choice == "nearest":
        why = (
            tr("It is the nearest one, and is water")
            if day.is_water
            else tr("It is the nearest one")
        )
    else:
        why = day.words.by_units(why_not_nearest)
    which = tr(
        "The forecast is for the model’s cell at {position}, {distance} away, "
        "whose ground is at {height}",
        position=f"{cell.latitude:.3f}, {cell.longitude:.3f}",
        distance=day.words.distance(cell.distance_km),
        height=height(day.ground_m),
    )
    return ModelCell(cell=cell, model_ground_m=day.ground_m, reason=sentences(which, why))


def smoke_impact(day: Situation) -> SmokeImpact | None:
    """Find the peaks of smoke and haze. Return ``None`` if the model has no smoke."""
    if not any(hour.smoke for hour in day.hours):
        return None
    ugm3 = day.series(lambda hour: hour.smoke.surface_ugm3 if hour.smoke else None)
    aot = day.series(lambda hour: hour.smoke.aot if hour.smoke else None)
    peak, in_window = day.peak(ugm3, day.daytime), day.peak(ugm3, day.in_window)
    if peak is None:
        return None
    haze, semantics = day.peak(aot, day.daytime), day.profile.semantics.smoke
    values = {"amount": _smoke_text(peak), "time": hhmm(peak.at)}
    if in_window and in_window.at != peak.at:
        said = tr(
            "Smoke at the ground peaks at {amount} at {time}, "
            "and at {other_amount} in the thermal window",
            other_amount=_smoke_text(in_window),
            **values,
        )
    else:
        said = tr("Smoke at the ground peaks at {amount} at {time}", **values)
    return SmokeImpact(
        day_ugm3=peak,
        window_ugm3=in_window,
        day_aot=haze,
        window_aot=day.peak(aot, day.in_window),
        semantics=semantics,
        reason=sentences(said, _shade(haze.value, semantics) if haze and haze.value else ""),
    )


def data_caveats(day: Situation) -> DataCaveats | None:
    """List what is missing from the day's data or doubtful in it. Return ``None`` if nothing is."""
    wind_name = marked("wind at launch height") if day.launch_is_aloft else marked("surface wind")
    series = {
        marked("gusts"): day.gust_mps,
        "CAPE": day.series(lambda hour: hour.surface.cape_jkg),
        "CIN": day.cin_jkg,
        marked("thermal strength"): day.thermal_mps,
        wind_name: day.wind_mps,
        marked("rain"): day.rain_mm_hr,
    }
    holes = dict(zip(series, np.isnan([*series.values()])[:, day.daytime].tolist(), strict=True))
    absent = [name for name, hole in holes.items() if all(hole)]
    patchy = [name for name, hole in holes.items() if any(hole) and name not in absent]
    no_levels = day.daytime & np.isnan(day.column_top_m)
    step_hours, covered = day.step_hours[day.daytime].max(), day.spans(day.daytime)

    said: dict[Caveat, str] = {}
    if is_synthetic(day.profile):
        said["synthetic"] = tr("This weather is synthetic, not a forecast")
    if not day.is_whole:
        said["partDay"] = tr("The run covers only part of the day, {when}", when=during(covered))
    if len(covered) > 1:
        said["missingSteps"] = tr("Steps are missing, and no window bridges the gap")
    if patchy:
        said["nullHours"] = tr(
            "Some steps have no {quantities}", quantities=listed([*map(tr, patchy)], "or")
        )
    if no_levels.any():
        said["noLevels"] = tr("There is no data aloft {when}", when=during(day.spans(no_levels)))
    if step_hours > 1:
        said["coarseSteps"] = tr(
            "Steps are {count} hours apart, and may miss a peak",
            count=with_own_marks(f"{step_hours:g}"),
        )
    if absent:
        said["absentQuantities"] = tr(
            "The model gives no {quantities}", quantities=listed([*map(tr, absent)], "or")
        )
    if day.launch_m is None:
        said["noLaunchHeight"] = tr(
            "The launch’s height is not known, so climbs and wind are from the model’s ground, "
            "at {height}",
            height=day.words.height(day.ground_m),
        )
    built = day.profile.site
    if not is_same_place(built, day.site):
        said["movedLaunch"] = tr(
            "The forecast is for {position}, which is not where the launch list puts this launch",
            position=f"{built.latitude:g}, {built.longitude:g}",
        )
    if day.zone is None:
        said["utcFallback"] = tr("The site’s time zone is not known, so times are UTC")
    if not said:
        return None
    return DataCaveats(caveats=list(said), absent=absent, reason=sentences(*said.values()))


def percentile_crossing(day: Situation) -> PercentileCrossing | None:
    """Find the percentiles that disagree with the median on a window, if any do."""
    if not day.members or day.is_water:
        return None
    has_window = day.once(_windows_by_percentile, lambda: _windows_by_percentile(day))
    median = has_window["p50"]
    differing = [q for q in has_window if has_window[q] != median]
    if not differing:
        return None
    said = _dissent(median, differing[-1 if median else 0] in ("p10", "p90"))
    if not day.lift_is_published:
        said = tr("{statement}, at the standard sink rate", statement=said)
    return PercentileCrossing(median_has_window=median, differing=differing, reason=sentences(said))


def ensemble_membership(day: Situation) -> EnsembleMembership | None:
    """Count an ensemble's members and measure their spread. A single forecast gets ``None``."""
    if not day.members:
        return None
    counts = [member_count(_thermal(hour), day.members) for hour in day.hours]
    fewest = int(np.array(counts)[day.daytime].min())
    with_lift = int(day.lift_members[day.in_window].min()) if day.windows else None
    top, thermal = (
        day.peak(day.series(pick, "p90") - day.series(pick, "p10"), day.judged)
        for pick in (_top, _thermal)
    )
    said = [tr("Numbers are the median of {count} members", count=day.members)]
    if fewest < day.members:
        said.append(
            trn(
                "At times only {count} of them reported",
                "At times only {count} of them reported",
                fewest,
            )
        )
    if with_lift is not None and with_lift < fewest:
        said.append(
            trn(
                "At times only {count} has lift, and the rest count as having none",
                "At times only {count} have lift, and the rest count as having none",
                with_lift,
            )
        )
    if top and top.value:
        spread = {"height": day.words.height(top.value), "time": hhmm(top.at)}
        said.append(tr("The middle 80\u00a0% differ in top by {height} at {time}", **spread))
    if thermal and thermal.value:
        spread = {"climb": day.words.climb(thermal.value), "time": hhmm(thermal.at)}
        said.append(tr("The middle 80\u00a0% differ in strength by {climb} at {time}", **spread))
    return EnsembleMembership(
        members=day.members,
        fewest_members=fewest,
        fewest_with_lift=with_lift,
        top_width_m=top,
        thermal_width_mps=thermal,
        reason=sentences(*said),
    )


def _smoke_text(peak: Peak) -> str:
    return with_own_marks(f"{peak.value:,.0f}\u00a0µg/m³")


def _shade(thickness: float, semantics: SmokeSemantics | None) -> str:
    value = with_own_marks(f"{thickness:.2f}")
    if semantics == "radiativelyCoupled":
        return tr(
            "Its optical thickness reaches {value}, and the thermals already allow for the shade",
            value=value,
        )
    return tr(
        "Its optical thickness reaches {value}, and the thermals do not allow for the shade",
        value=value,
    )


def _dissent(median_has_window: bool, is_a_tenth: bool) -> str:
    if median_has_window and is_a_tenth:
        return tr("The median has a thermal window, but the weakest tenth of the members have none")
    if median_has_window:
        return tr(
            "The median has a thermal window, but the weakest quarter of the members have none"
        )
    if is_a_tenth:
        return tr(
            "The median has no thermal window, but the strongest tenth of the members have one"
        )
    return tr("The median has no thermal window, but the strongest quarter of the members have one")


def _windows_by_percentile(day: Situation) -> dict[Percentile, bool]:
    return {
        q: bool(day.clears_floors(day.series(_thermal, q), day.heights_m(_top, q)).any())
        for q in get_args(Percentile)
    }


def _thermal(hour: Hour) -> Value:
    return hour.derived.thermal_velocity_mps


def _top(hour: Hour) -> Value | None:
    return hour.derived.usable_lift_top_m
