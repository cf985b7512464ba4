"""Findings on the wind: its strength, direction and shear, and the limits that it breaks."""

import math
from datetime import datetime
from itertools import pairwise

import numpy as np

from sondecast.contract.profile import GustSemantics
from sondecast.day.forecast import CALM_BELOW_MPS, Flags, components
from sondecast.day.levels import LevelsAloft
from sondecast.day.values import (
    LIMIT_KINDS,
    Hazard,
    HazardKind,
    JsonStruct,
    LimitKind,
    Peak,
    Span,
    known,
)
from sondecast.day.wording import compass, during, hazard_name, hhmm, sentences
from sondecast.language import listed, tr, trc, with_own_marks
from sondecast.soaring.findings.situation import NEAR_PEAK, Finding, Situation

_THINNEST_LAYER_M = 30
# A layer that reaches this far beyond the climb is still felt in it.
_SHEAR_PADDING_M = 200
_STEADY_WITHIN_DEG = 20


class WindSummary(Finding, frozen=True, kw_only=True):
    """The strongest winds in the thermal windows or, on a day without any, in the daytime."""

    at_launch_height: bool
    """Otherwise the wind and the gusts are those at the model's ground."""
    wind_mps: Peak | None
    wind_from_deg: float | None
    gust_mps: Peak | None
    gust_semantics: GustSemantics | None
    band_wind_mps: Peak | None
    """In the climb or, on a day without thermals, in the band over the ridge."""
    band_wind_height_m: float | None
    band_wind_hours: float | None
    """How long the wind in the climb stays near its peak, without a break."""


class Bearing(JsonStruct, frozen=True, kw_only=True):
    """The direction that the wind comes from at one step."""

    at: datetime
    from_deg: float | None
    """``None`` in a calm."""


class WindDirection(Finding, frozen=True, kw_only=True):
    """How the wind at launch turns through one thermal window."""

    start: Bearing
    peak: Bearing
    """When the lift is highest."""
    end: Bearing
    veer_deg: float | None
    """From start to end by the shorter way. Negative when the wind backs."""


class BandShear(Finding, frozen=True, kw_only=True):
    """The layer of the climb in which the wind changes fastest with height."""

    at: datetime
    bottom_m: float
    top_m: float
    change_mps: float
    """The length of the difference between the two wind vectors."""
    shear_mps_per_km: float


class WindExceedance(Finding, frozen=True, kw_only=True):
    """Steps at or above a limit, or with the wind from outside the launch's sectors."""

    quantity: LimitKind
    spans: list[Span]
    throughout: bool
    """At every step that was judged."""
    limit_mps: float | None
    peak_mps: Peak


class WindLimits(Finding, frozen=True, kw_only=True):
    """Which limits were kept in the thermal windows or, on a day without any, in the daytime."""

    within: list[LimitKind]
    exceeded: list[LimitKind]
    unchecked: list[LimitKind]
    """The model lacks the value for some or all of the steps."""


def wind_summary(day: Situation, *, in_full: bool = True) -> WindSummary:
    """Find the strongest winds. Unless ``in_full``, the gusts and the climb are left out."""
    words, wind = day.words, day.peak(day.wind_mps, day.judged)
    gust = day.peak(day.gust_mps, day.judged) if in_full else None
    band = day.peak(day.band_wind_mps, day.judged & day.band_is_seen) if in_full else None
    semantics = day.profile.semantics.gust
    from_deg = band_m = band_hours = None
    if wind:
        from_deg = known(day.wind_from_deg[day.at.index(wind.at)])
        said = [
            tr(
                "{when} {the_wind} peaks at {wind} at {time}",
                when=day.when_judged,
                the_wind=day.the_wind,
                wind=words.wind_from(wind.value, from_deg),
                time=hhmm(wind.at),
            )
        ]
    else:
        said = [tr("{the_wind} is not known", the_wind=day.the_wind)]
    if gust:
        said.append(_gusts(day, gust))
    if band:
        step = day.at.index(band.at)
        band_m = float(day.band_wind_height_m[step])
        runs = day.runs(day.judged & (day.band_wind_mps >= NEAR_PEAK * band.value))
        band_hours = float(sum(day.lengths_h[r].sum() for r in runs if r.start <= step < r.stop))
        strongest = {
            "the_wind": trc("{the_wind}, always a subject", "the strongest wind in the climb")
            if day.windows
            else trc("{the_wind}, always a subject", "the strongest wind over the ridge"),
            "speed": words.wind(band.value),
            "height": words.height(band_m),
            "time": hhmm(band.at),
        }
        said.append(
            tr(
                "{the_wind} is {speed} at {height} at {time}, "
                "and stays near that for about {count}\u00a0hours",
                count=with_own_marks(f"{band_hours:g}"),
                **strongest,
            )
            if band_hours > day.lengths_h[step]
            else tr("{the_wind} is {speed} at {height} at {time}", **strongest)
        )
    return WindSummary(
        at_launch_height=day.launch_is_aloft,
        wind_mps=wind,
        wind_from_deg=from_deg,
        gust_mps=gust,
        gust_semantics=semantics,
        band_wind_mps=band,
        band_wind_height_m=band_m,
        band_wind_hours=band_hours,
        reason=sentences(*said),
    )


def wind_directions(day: Situation) -> list[WindDirection]:
    """Follow the wind's direction through each thermal window.

    An ensemble gets none, as its one direction says nothing of how far the members differ.
    """
    measured = (run for run in day.windows if np.isfinite(day.wind_mps[run]).all())
    return [] if day.members else [_direction(day, run) for run in measured]


def band_shear(day: Situation) -> BandShear | None:
    """Find the sharpest shear in the climb. Return ``None`` without two levels in it."""
    if (layer := day.once(_sharpest_layer, lambda: _sharpest_layer(day))) is None:
        return None
    shear, change_mps, step, low, high = layer
    levels, words = LevelsAloft(*(it[step] for it in day.levels)), day.words

    def wind(level: int) -> str:
        speed_mps, from_deg = float(levels.wind_mps[level]), levels.wind_from_deg[level]
        height = words.height(float(levels.height_m[level]))
        if speed_mps < CALM_BELOW_MPS:
            return tr("calm at {height}", height=height)
        speed = f"{compass(from_deg)} {words.wind(speed_mps)}"
        return tr("{speed} at {height}", speed=speed, height=height)

    return BandShear(
        at=day.at[step],
        bottom_m=float(levels.height_m[low]),
        top_m=float(levels.height_m[high]),
        change_mps=round(change_mps, 2),
        shear_mps_per_km=round(shear, 2),
        reason=sentences(
            tr(
                "The sharpest shear in the climb is at {time}, from {lower_wind} to {upper_wind}",
                time=hhmm(day.at[step]),
                lower_wind=wind(low),
                upper_wind=wind(high),
            )
        ),
    )


def hazard_noun(day: Situation, kind: HazardKind) -> str:
    """Name a kind of hazard for a list of them."""
    match kind:
        case "wind":
            return tr("wind speed")
        case "gust":
            return tr("gusts")
        case "aloft":
            return tr("wind in the climb") if day.windows else tr("wind over the ridge")
        case "direction":
            return tr("wind direction")
        case "cloud":
            return tr("cloud at launch")
        case "storms":
            return tr("storm risk")
    return hazard_name(kind)


def wind_limits(day: Situation) -> WindLimits:
    """Return which limits were kept."""
    absent: dict[LimitKind, Flags] = {
        "wind": np.isnan(day.wind_mps),
        "gust": np.isnan(day.gust_mps),
        "aloft": np.isnan(day.band_wind_mps) | ~day.band_is_seen,
    }
    if day.site.wind_sectors:
        absent["direction"] = np.isnan(day.wind_from_deg) & ~(day.wind_mps < CALM_BELOW_MPS)
    exceeded = [k for k in absent if k in day.kinds and np.count_nonzero(day.flags[k] & day.judged)]
    unchecked = [kind for kind, steps in absent.items() if np.count_nonzero(steps & day.judged)]
    within = [kind for kind in absent if kind not in exceeded + unchecked]

    def named(kinds: list[LimitKind]) -> str:
        return listed([hazard_noun(day, kind) for kind in kinds])

    said, when = [day.words.judged_by(day.limits)], day.when_judged
    if exceeded:
        said.append(tr("Outside the limits {when}: {what}", when=when, what=named(exceeded)))
    if within:
        said.append(tr("Within the limits {when}: {what}", when=when, what=named(within)))
    if unchecked:
        said.append(
            tr(
                "Not checked at every step, as the model lacks the value: {what}",
                what=named(unchecked),
            )
        )
    return WindLimits(
        within=within, exceeded=exceeded, unchecked=unchecked, reason=sentences(*said)
    )


def wind_exceedances(day: Situation) -> list[WindExceedance]:
    """Explain each limit that was broken."""
    hazards = {kind: day.hazard(kind, day.judged) for kind in LIMIT_KINDS}
    return [_exceedance(day, kind, hazard) for kind, hazard in hazards.items() if hazard]


def _gusts(day: Situation, peak: Peak) -> str:
    match day.profile.semantics.gust:
        case "hourMax":
            meaning = trc("{meaning} of gusts", "each the strongest of its hour")
        case "instant":
            meaning = trc(
                "{meaning} of gusts", "each of one instant, so the hour’s strongest may be more"
            )
        case None:
            meaning = trc(
                "{meaning} of gusts",
                "and the model does not say whether that is an instant’s or an hour’s strongest",
            )
    values = {"speed": day.words.wind(peak.value), "time": hhmm(peak.at), "meaning": meaning}
    if day.launch_is_aloft:
        return tr("Gusts there reach {speed} at {time}, {meaning}", **values)
    return tr("Gusts reach {speed} at {time}, {meaning}", **values)


def _sharpest_layer(day: Situation) -> tuple[float, float, int, int, int] | None:
    """Return its shear, its change of wind, its step, and its lower and upper level."""
    levels = day.levels
    felt = np.isfinite(levels.wind_mps) & (levels.height_m >= day.base_m - _SHEAR_PADDING_M)
    felt &= (levels.height_m <= day.top_m[:, None] + _SHEAR_PADDING_M) & day.in_window[:, None]
    east, north = components(levels.wind_mps[felt], levels.wind_from_deg[felt])
    columns = (*felt.nonzero(), levels.height_m[felt], east, north)
    layers = []
    for under, over in pairwise(zip(*(it.tolist() for it in columns), strict=True)):
        (step, low, low_m, low_east, low_north), (its_step, high, high_m, east, north) = under, over
        if its_step == step and (depth_m := high_m - low_m) >= _THINNEST_LAYER_M:
            change_mps = math.hypot(east - low_east, north - low_north)
            layers.append((1000 * change_mps / depth_m, change_mps, step, low, high))
    return max(layers, key=lambda layer: layer[0], default=None)


def _direction(day: Situation, run: slice) -> WindDirection:
    steps = (run.start, run.start + int(day.top_m[run].argmax()), run.stop - 1)
    start, peak, end = (Bearing(at=day.at[i], from_deg=known(day.wind_from_deg[i])) for i in steps)
    points = {
        each.at: None if each.from_deg is None else compass(each.from_deg)
        for each in (start, peak, end)
    }
    course = [(point, hhmm(at)) for at, point in points.items()]
    if len(set(points.values())) == 1:
        course = [(points[start.at], listed([hhmm(at) for at in points]))]
    directions = [
        tr("{compass_point} at {time}", compass_point=point, time=time)
        if point
        else tr("calm at {time}", time=time)
        for point, time in course
    ]
    values = {"the_wind": day.the_wind, "directions": listed(directions)}
    veer_deg = None
    if start.from_deg is not None and end.from_deg is not None and start.at != end.at:
        veer_deg = (end.from_deg - start.from_deg + 180) % 360 - 180
    if veer_deg is None or abs(veer_deg) <= _STEADY_WITHIN_DEG:
        said = tr("{the_wind} is {directions}", **values)
    elif veer_deg > 0:
        said = tr(
            "{the_wind} is {directions}: it veers {angle}", **values, angle=f"{veer_deg:.0f}°"
        )
    else:
        said = tr(
            "{the_wind} is {directions}: it backs {angle}", **values, angle=f"{-veer_deg:.0f}°"
        )
    reason = sentences(said)
    return WindDirection(start=start, peak=peak, end=end, veer_deg=veer_deg, reason=reason)


def _the_wind_aloft(day: Situation) -> str:
    if day.windows:
        return trc("{the_wind}, always a subject", "the wind in the climb")
    return trc("{the_wind}, always a subject", "the wind over the ridge")


def _exceedance(day: Situation, kind: LimitKind, hazard: Hazard) -> WindExceedance:
    peak, when, wind = hazard.peak_mps, during(hazard.spans), day.words.wind
    assert peak
    if kind == "direction":
        sectors = [
            tr("{first}° to {last}°", first=f"{first:.0f}", last=f"{last:.0f}")
            for first, last in day.site.wind_sectors
        ]
        from_deg = float(day.wind_from_deg[day.at.index(peak.at)])
        limit_mps = None
        reason = sentences(
            tr(
                "{when} {the_wind} is off the launch, which takes {sectors}",
                when=when,
                the_wind=day.the_wind,
                sectors=listed(sectors, "or"),
            ),
            tr(
                "At {time} it is {wind} ({angle})",
                time=hhmm(peak.at),
                wind=day.words.wind_from(peak.value, from_deg),
                angle=f"{from_deg:.0f}°",
            ),
        )
    else:
        limit_mps = getattr(day.limits, kind).mps
        values = {
            "when": when,
            "limit": wind(limit_mps),
            "speed": wind(peak.value),
            "time": hhmm(peak.at),
        }
        reason = sentences(
            tr("{when} gusts are at or over the limit of {limit}, with {speed} at {time}", **values)
            if kind == "gust"
            else tr(
                "{when} {the_wind} is at or over the limit of {limit}, with {speed} at {time}",
                the_wind=day.the_wind if kind == "wind" else _the_wind_aloft(day),
                **values,
            )
        )
    return WindExceedance(
        quantity=kind,
        spans=hazard.spans,
        throughout=hazard.throughout,
        limit_mps=limit_mps,
        peak_mps=peak,
        reason=reason,
    )
