"""Findings on thermals: when they are, when they are best, what stops them, or why none form."""

from datetime import datetime
from itertools import groupby
from typing import Literal

from msgspec import structs

from sondecast.columns import Floats
from sondecast.config import CraftName
from sondecast.day.values import Distance, HazardKind, Peak, Span, known
from sondecast.day.verdict import GAIN_FLOOR_M, THERMAL_FLOOR_MPS
from sondecast.day.wording import Words, during, hhmm, sentences
from sondecast.language import listed, tr, trc, trn, with_own_marks
from sondecast.soaring.findings.situation import NEAR_PEAK, Finding, Situation
from sondecast.soaring.findings.wind import hazard_noun

CeilingCause = Literal["cloud", "sink", "columnTop"]
Missed = Literal["strength", "height", "overlap", "fog", "water"]


class ThermalWindow(Finding, frozen=True, kw_only=True):
    """An unbroken stretch of steps whose thermals are strong enough and high enough to use."""

    span: Span
    step_hours: float
    open_start: bool
    """The forecast has no step just before, so the thermals may start earlier."""
    open_end: bool
    top_m: Peak
    gain_m: float
    thermal_mps: Peak


class LiftCeiling(Finding, frozen=True, kw_only=True):
    """A part of a window in which one thing stops the climb."""

    span: Span
    limit: CeilingCause
    top_m: Peak
    cloud_base_m: float | None
    """At the time of that top."""
    is_blue: bool
    """Whether the boundary layer then ends under that, so that no cumulus forms."""


class QuietDay(Finding, frozen=True, kw_only=True):
    """A day with no thermal window. ``missed`` says why, and the peaks say how near it came."""

    missed: list[Missed]
    thermal_mps: Peak | None
    top_m: Peak | None


class BestHours(Finding, frozen=True, kw_only=True):
    """The best part of the thermal windows that is free of hazards."""

    span: Span | None
    """``None`` when hazards take every step of the window."""
    cut_by: list[HazardKind]
    """What took steps out."""


class CrossCountry(Finding, frozen=True, kw_only=True):
    """An estimate of how far the craft could fly, on a day that has thermals."""

    return_km: float
    """Out and back, both ways together."""
    downwind_km: float
    hours: float


def thermal_window(day: Situation, run: slice) -> ThermalWindow:
    words, span = day.words, day.span(run)
    top, thermal = _peak(day, day.top_m[run], run), _peak(day, day.thermal_mps[run], run)
    open_start = run.start == 0 or not day.joined[run.start - 1]
    open_end = run.stop == len(day.at) or not day.joined[run.stop - 1]
    step_hours, gain_m = float(day.step_hours[run].max()), round(top.value - day.base_m, 1)
    climb, when = words.climb(thermal.value), during([span])
    lift = {"height": words.height(top.value), "gain": day.over_base(gain_m)}
    if span.start == span.end:
        said = [
            tr("Thermals {when}, up to {climb}", when=when, climb=climb),
            tr("Lift reaches {height}, {gain}", **lift),
        ]
    else:
        said = [
            tr(
                "Thermals {when}, up to {climb} at {time}",
                when=when,
                climb=climb,
                time=hhmm(thermal.at),
            ),
            tr("Lift reaches {height} at {time}, {gain}", **lift, time=hhmm(top.at)),
        ]
    if open_start:
        said.append(tr("They may start earlier: there is no forecast just before"))
    if open_end:
        said.append(tr("They may last longer: there is no forecast just after"))
    if step_hours > 1:
        hours = with_own_marks(f"{step_hours:g}")
        said.append(
            tr("Steps are {count} hours apart, so the real window may be wider", count=hours)
        )
    return ThermalWindow(
        span=span,
        step_hours=step_hours,
        open_start=open_start,
        open_end=open_end,
        top_m=top,
        gain_m=gain_m,
        thermal_mps=thermal,
        reason=sentences(*said),
    )


def lift_ceilings(day: Situation) -> list[LiftCeiling]:
    """Split each window wherever the thing that stops the climb changes."""
    cloud, cut_off = day.lift_reaches_cloud, day.layer_is_cut_off

    def limit_at(step: int) -> CeilingCause:
        return "cloud" if cloud[step] else "columnTop" if cut_off[step] else "sink"

    return [
        _ceiling(day, limit, list(steps))
        for window in day.windows
        for limit, steps in groupby(range(window.start, window.stop), limit_at)
    ]


def quiet_day(day: Situation) -> QuietDay | None:
    """Explain why the day has no thermal window. Return ``None`` if it has one."""
    if day.windows:
        return None
    words = day.words
    thermal, top = day.peak(day.thermal_mps, day.daytime), day.peak(day.top_m, day.daytime)
    why: dict[Missed, str] = {}
    if day.is_water:
        why["water"] = tr("The model’s cell is water, so it says nothing of thermals over land")
    if day.cloud_is_on_the_ground[day.daytime].all():
        why["fog"] = tr("Cloud is down to the model’s ground")
    if thermal is None:
        why["strength"] = tr("The forecast gives no thermal strength")
    elif thermal.value == 0:
        why["strength"] = "" if day.is_water else tr("No thermals form")
    elif thermal.value < THERMAL_FLOOR_MPS:
        why["strength"] = tr(
            "Thermals peak at {climb} at {time}, short of the {least} that counts",
            climb=words.climb(thermal.value),
            time=hhmm(thermal.at),
            least=words.climb(THERMAL_FLOOR_MPS),
        )
    if top is None:
        why["height"] = "" if why else tr("No thermal beats your sink rate below cloud")
    elif (gain_m := round(top.value - day.base_m, 3)) < GAIN_FLOOR_M:
        why["height"] = _too_low(day, top.at, top.value, gain_m)
    if not why:
        why["overlap"] = tr(
            "Thermals are strong enough and high enough, but never at the same time"
        )
    said = tr("No thermal window")
    if not day.is_whole:
        said = tr(
            "No thermal window in the hours covered, {when}", when=during(day.spans(day.daytime))
        )
    return QuietDay(
        missed=list(why),
        thermal_mps=thermal,
        top_m=top,
        reason=sentences(said, *why.values()),
    )


def best_hours(day: Situation) -> BestHours | None:
    """Find a window's steps that have no hazard, and are near the peak in height and strength."""
    if not day.windows:
        return None
    left = day.in_window & ~day.is_spoiled
    cut_by = [kind for kind in day.kinds if (day.flags[kind] & day.in_window).any()]
    causes = listed([hazard_noun(day, kind) for kind in cut_by]) if cut_by else ""

    gain_m = day.gain_m(day.top_m)
    # Under a level cloud base every hour is as high as the next, and strength decides.
    best = day.peak_step(gain_m * day.thermal_mps, left)
    if best is None:
        reason = sentences(
            tr(
                "No best hours: the whole window is lost to {list_of_hazards}",
                list_of_hazards=causes,
            )
        )
        return BestHours(span=None, cut_by=cut_by, reason=reason)
    near = left & (gain_m >= NEAR_PEAK * gain_m[best])
    near &= day.thermal_mps >= NEAR_PEAK * day.thermal_mps[best]
    run = next(run for run in day.runs(near) if run.start <= best < run.stop)
    span = day.span(run)
    return BestHours(
        span=span,
        cut_by=cut_by,
        reason=sentences(
            tr(
                "Best {when}, with thermals of up to {climb} and lift to {height}",
                when=during([span]),
                climb=day.words.climb(float(day.thermal_mps[run].max())),
                height=day.words.height(float(day.top_m[run].max())),
            ),
            causes
            and tr("Part of the window is lost to {list_of_hazards}", list_of_hazards=causes),
        ),
    )


def cross_country(day: Situation) -> CrossCountry | None:
    if not day.windows:
        return None
    far = day.once(CrossCountry, lambda: day.distance)
    said = day.words.by_units(lambda words: _flight(day, far, words))
    return CrossCountry(
        **structs.asdict(far),
        reason=sentences(said, tr("The run covers only part of the day") * (not day.is_whole)),
    )


def _flight(day: Situation, far: Distance, words: Words) -> str:
    unit, craft = words.flight_unit, _a_craft(day.limits.craft)
    flight = {"a_craft": craft, "downwind": unit.text(far.downwind_km)}
    if not (day.in_window & ~day.is_spoiled).any():
        said = tr("No distance: hours with a hazard count nothing")
    elif not unit.rounded(far.downwind_km):
        said = tr(
            "No distance: the climbs are too weak or too low to take {a_craft} across country",
            a_craft=craft,
        )
    elif unit.rounded(far.return_km):
        said = trn(
            "As a rough estimate, in {count} hour of climbs {a_craft} could fly {distance} "
            "out and back, or {downwind} one way downwind",
            "As a rough estimate, in {count} hours of climbs {a_craft} could fly {distance} "
            "out and back, or {downwind} one way downwind",
            round(far.hours, 2),
            distance=unit.text(far.return_km),
            **flight,
        )
    else:
        said = trn(
            "As a rough estimate, in {count} hour of climbs {a_craft} could fly {downwind} "
            "one way downwind, but not back against the wind",
            "As a rough estimate, in {count} hours of climbs {a_craft} could fly {downwind} "
            "one way downwind, but not back against the wind",
            round(far.hours, 2),
            **flight,
        )
    return said


def _a_craft(craft: CraftName) -> str:
    return {
        "paraglider": trc("{a_craft}, always a subject", "a paraglider"),
        "hang-glider": trc("{a_craft}, always a subject", "a hang glider"),
        "sailplane": trc("{a_craft}, always a subject", "a sailplane"),
    }[craft]


def _peak(day: Situation, values: Floats, run: slice) -> Peak:
    """Return the peak of the values of a part of a window, where every step has one."""
    step = int(values.argmax())
    return Peak(value=round(values.item(step), 2), at=day.at[run.start + step])


def _ceiling(day: Situation, limit: CeilingCause, steps: list[int]) -> LiftCeiling:
    run, height = slice(steps[0], steps[-1] + 1), day.words.height
    top = _peak(day, day.top_m[run], run)
    step = day.at.index(top.at)
    base_m, is_blue = known(day.cloud_base_m[step]), bool(day.is_blue[step])
    span, best = day.span(run), height(top.value)
    if len(steps) > 1 and limit != "columnTop":
        best = tr("{height} at best", height=best)
    values = {"when": during([span]), "height": best}
    is_blue, is_at_lid = is_blue and limit == "sink", top.value >= day.layer_top_m[step]
    if limit == "cloud":
        said = tr("{when} cloud base stops the climb, at {height}", **values)
    elif limit == "columnTop":
        said = tr(
            "{when} thermals pass the highest level in the data, so the top is at least {height}",
            **values,
        )
    else:
        if base_m is not None and not is_blue:
            short = height(base_m - top.value)
            values["height"] = tr("{height}, {gap} short of cloud base", height=best, gap=short)
        if is_at_lid:
            said = tr("{when} thermals end with the boundary layer at {height}", **values)
        else:
            said = tr("{when} thermals fade to your sink rate at {height}", **values)
    return LiftCeiling(
        span=span,
        limit=limit,
        top_m=top,
        cloud_base_m=base_m,
        is_blue=is_blue,
        reason=sentences(said, tr("It is blue: no cumulus forms") * is_blue),
    )


def _too_low(day: Situation, at: datetime, top_m: float, gain_m: float) -> str:
    values = {
        "height": day.words.height(top_m),
        "time": hhmm(at),
        "gain": day.over_base(gain_m),
        "least": day.words.height(GAIN_FLOOR_M),
    }
    if day.lift_reaches_cloud[day.at.index(at)]:
        return tr(
            "Cloud base holds lift to {height} at {time}, {gain}; a window needs {least} above",
            **values,
        )
    return tr("Lift reaches {height} at {time}, {gain}; a window needs {least} above", **values)
