"""Findings on thermals: when they are, when they are best, what stops them, or why none form."""

from datetime import datetime
from itertools import groupby
from typing import Literal

from msgspec import structs

from sondecast.columns import Floats
from sondecast.day.values import HazardKind, Peak, Span, known
from sondecast.day.verdict import GAIN_FLOOR_M, THERMAL_FLOOR_MPS
from sondecast.day.wording import during, hhmm, sentences
from sondecast.language import listed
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

    def when(peak: Peak) -> str:
        return "" if span.start == span.end else f" at {hhmm(peak.at)}"

    return ThermalWindow(
        span=span,
        step_hours=step_hours,
        open_start=open_start,
        open_end=open_end,
        top_m=top,
        gain_m=gain_m,
        thermal_mps=thermal,
        reason=sentences(
            f"Thermals {during([span])}, up to {words.climb(thermal.value)}{when(thermal)}",
            f"Lift reaches {words.height(top.value)}{when(top)}, "
            f"{words.height(gain_m)} above {day.base_name}",
            "They may start earlier: there is no forecast just before" * open_start,
            "They may last longer: there is no forecast just after" * open_end,
            f"Steps are {step_hours:g} hours apart, so the real window may be wider"
            * (step_hours > 1),
        ),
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
        why["water"] = "The model’s cell is water, so it says nothing of thermals over land"
    if day.cloud_is_on_the_ground[day.daytime].all():
        why["fog"] = "Cloud is down to the model’s ground"
    if thermal is None:
        why["strength"] = "The forecast gives no thermal strength"
    elif thermal.value == 0:
        why["strength"] = "" if day.is_water else "No thermals form"
    elif thermal.value < THERMAL_FLOOR_MPS:
        why["strength"] = (
            f"Thermals peak at {words.climb(thermal.value)} at {hhmm(thermal.at)}, "
            f"short of the {words.climb(THERMAL_FLOOR_MPS)} that counts"
        )
    if top is None:
        why["height"] = "" if why else "No thermal beats your sink rate below cloud"
    elif (gain_m := round(top.value - day.base_m, 3)) < GAIN_FLOOR_M:
        why["height"] = _too_low(day, top.at, top.value, gain_m)
    if not why:
        why["overlap"] = "Thermals are strong enough and high enough, but never at the same time"
    scope = "" if day.is_whole else f" in the hours covered, {during(day.spans(day.daytime))}"
    return QuietDay(
        missed=list(why),
        thermal_mps=thermal,
        top_m=top,
        reason=sentences(f"No thermal window{scope}", *why.values()),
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
        reason = sentences(f"No best hours: the whole window is lost to {causes}")
        return BestHours(span=None, cut_by=cut_by, reason=reason)
    near = left & (gain_m >= NEAR_PEAK * gain_m[best])
    near &= day.thermal_mps >= NEAR_PEAK * day.thermal_mps[best]
    run = next(run for run in day.runs(near) if run.start <= best < run.stop)
    span = day.span(run)
    return BestHours(
        span=span,
        cut_by=cut_by,
        reason=sentences(
            f"Best {during([span])}, with thermals of up to "
            f"{day.words.climb(float(day.thermal_mps[run].max()))} and lift to "
            f"{day.words.height(float(day.top_m[run].max()))}",
            f"Part of the window is lost to {causes}" if causes else "",
        ),
    )


def cross_country(day: Situation) -> CrossCountry | None:
    if not day.windows:
        return None
    far = day.once(CrossCountry, lambda: day.distance)
    unit, craft = day.words.flight_unit, day.limits.craft.replace("-", " ")
    if not (day.in_window & ~day.is_spoiled).any():
        said = "No distance: hours with a hazard count nothing"
    elif not unit.rounded(far.downwind_km):
        said = f"No distance: the climbs are too weak or too low to take a {craft} across country"
    else:
        downwind = f"{unit.text(far.downwind_km)} one way downwind"
        flights = (
            f"{unit.text(far.return_km)} out and back, or {downwind}"
            if unit.rounded(far.return_km)
            else f"{downwind}, but not back against the wind"
        )
        hours = f"{far.hours:g} hour{'s' * (far.hours != 1)}"
        said = f"As a rough estimate, in {hours} of climbs a {craft} could fly {flights}"
    return CrossCountry(
        **structs.asdict(far),
        reason=sentences(said, "The run covers only part of the day" * (not day.is_whole)),
    )


def _peak(day: Situation, values: Floats, run: slice) -> Peak:
    """Return the peak of the values of a part of a window, where every step has one."""
    return Peak(value=round(float(values.max()), 2), at=day.at[run.start + int(values.argmax())])


def _ceiling(day: Situation, limit: CeilingCause, steps: list[int]) -> LiftCeiling:
    run, height = slice(steps[0], steps[-1] + 1), day.words.height
    top = _peak(day, day.top_m[run], run)
    step = day.at.index(top.at)
    base_m, is_blue = known(day.cloud_base.p50_m[step]), bool(day.is_blue[step])
    short = "" if base_m is None else f", {height(base_m - top.value)} short of cloud base"
    if is_blue:
        short = ". It is blue: no cumulus forms"
    is_at_lid = top.value >= day.boundary_layer.p50_m[step]
    fading = "end with the boundary layer" if is_at_lid else "fade to your sink rate"
    best = height(top.value) + " at best" * (len(steps) > 1)
    what = {
        "cloud": f"cloud base stops the climb, at {best}",
        "sink": f"thermals {fading} at {best}{short}",
        "columnTop": f"thermals pass the highest level in the data, so the top is at least "
        f"{height(top.value)}",
    }[limit]
    span = day.span(run)
    return LiftCeiling(
        span=span,
        limit=limit,
        top_m=top,
        cloud_base_m=base_m,
        is_blue=is_blue and limit == "sink",
        reason=sentences(f"{during([span])} {what}"),
    )


def _too_low(day: Situation, at: datetime, top_m: float, gain_m: float) -> str:
    height = day.words.height
    stops = (
        "Cloud base holds lift to" if day.lift_reaches_cloud[day.at.index(at)] else "Lift reaches"
    )
    return (
        f"{stops} {height(top_m)} at {hhmm(at)}, {height(abs(gain_m))} "
        f"{'below' if gain_m < 0 else 'above'} {day.base_name}; "
        f"a window needs {height(GAIN_FLOOR_M)} above"
    )
