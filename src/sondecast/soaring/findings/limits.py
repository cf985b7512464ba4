"""The wind against the launch's limits and the pilot's own."""

from copy import copy
from typing import Literal

import numpy as np

from sondecast.columns import Floats
from sondecast.day.forecast import Flags
from sondecast.soaring.findings.air import CALM_BELOW_MPS
from sondecast.soaring.findings.finding import Finding, Peak, Span
from sondecast.soaring.findings.situation import Situation
from sondecast.soaring.findings.wording import compass, during, hhmm, listed, sentences

Quantity = Literal["wind", "gust", "aloft", "direction"]
NAMES: dict[Quantity, str] = {
    "wind": "wind speed",
    "gust": "gusts",
    "aloft": "wind in the climb",
    "direction": "wind direction",
}


class WindExceedance(Finding, frozen=True, kw_only=True):
    """Steps at or above a limit, or with the wind from outside the launch's sectors."""

    quantity: Quantity
    spans: list[Span]
    throughout: bool
    """At every step that was judged."""
    limit_mps: float | None
    peak_mps: Peak


class WindLimits(Finding, frozen=True, kw_only=True):
    """Which limits were tested. All three lists are empty when none is set."""

    within: list[Quantity]
    exceeded: list[Quantity]
    unchecked: list[Quantity]
    """There is a limit, and the model lacks the value for some or all of the steps."""


def wind_limits(day: Situation) -> tuple[WindLimits, list[WindExceedance]]:
    exceedances: list[WindExceedance] = []
    within: list[Quantity] = []
    unchecked: list[Quantity] = []

    def record(quantity: Quantity, found: WindExceedance | None, absent: Flags) -> None:
        if found:
            exceedances.append(found)
        if (absent & day.judged).any():
            unchecked.append(quantity)
        elif not found:
            within.append(quantity)

    site, options = day.site, day.options
    if limit_mps := _lowest(options.max_wind_mps, site.max_wind_mps if site else None):
        found = _over(day, "wind", day.wind_mps, limit_mps, f"the {day.wind_name} is")
        record("wind", found, np.isnan(day.wind_mps))
    # A gust of unknown meaning may be an instant's, so it gets that limit too.
    instant_mps = None if day.profile.semantics.gust == "hourMax" else options.max_instant_gust_mps
    if limit_mps := _lowest(options.max_gust_mps, instant_mps, site.max_gust_mps if site else None):
        # A high launch's steady wind can outrun the gusts that the model has down at its ground.
        found = _over(day, "gust", np.fmax(day.gust_mps, day.wind_mps), limit_mps, "gusts are")
        record("gust", found, np.isnan(day.gust_mps + day.wind_mps))
    if options.max_wind_aloft_mps and day.windows:
        subject = "the wind in the climb is"
        found = _over(day, "aloft", day.band_wind_mps, options.max_wind_aloft_mps, subject)
        record("aloft", found, np.isnan(day.band_wind_mps))
    if site and site.wind_sectors:
        absent = np.isnan(day.wind_from_deg) & ~(day.wind_mps < CALM_BELOW_MPS)
        record("direction", _off_sectors(day, site.wind_sectors), absent)

    exceeded = [each.quantity for each in exceedances]
    said = [
        f"{label}: {listed([NAMES[quantity] for quantity in quantities])}"
        for label, quantities in (
            (f"Outside the limits {day.judged_name}", exceeded),
            (f"Within the limits {day.judged_name}", within),
            ("Not checked at every step, as the model lacks the value", unchecked),
        )
        if quantities
    ]
    reason = sentences(*said or ["No wind limits are set for this launch, so none were checked"])
    limits = WindLimits(within=within, exceeded=exceeded, unchecked=unchecked, reason=reason)
    return limits, exceedances


def outside_limits(day: Situation) -> Flags:
    """At every step of the daytime, though the findings judge only the thermal windows."""
    whole_day = copy(day)
    whole_day.judged = day.daytime
    return day.within(*(span for each in wind_limits(whole_day)[1] for span in each.spans))


def _lowest(*limits_mps: float | None) -> float | None:
    return min((limit for limit in limits_mps if limit is not None), default=None)


def _over(
    day: Situation, quantity: Quantity, speed_mps: Floats, limit_mps: float, subject: str
) -> WindExceedance | None:
    # Published speeds have two decimals, and a limit from km/h has many.
    over = day.judged & (speed_mps.round(2) >= round(limit_mps, 2))
    peak, spans = day.peak(speed_mps, over), day.spans(over)
    if peak is None:
        return None
    return WindExceedance(
        quantity=quantity,
        spans=spans,
        throughout=bool(over[day.judged].all()),
        limit_mps=round(limit_mps, 2),
        peak_mps=peak,
        reason=sentences(
            f"{during(spans)} {subject} at or over the limit of {day.words.wind(limit_mps)}, "
            f"with {day.words.wind(peak.value)} at {hhmm(peak.at)}"
        ),
    )


def _off_sectors(day: Situation, sectors: tuple[tuple[float, float], ...]) -> WindExceedance | None:
    off = day.judged & np.isfinite(day.wind_from_deg)
    for first_deg, last_deg in sectors:
        width_deg = 360 if last_deg - first_deg >= 360 else (last_deg - first_deg) % 360
        off &= (day.wind_from_deg - first_deg) % 360 > width_deg
    peak, spans = day.peak(day.wind_mps, off), day.spans(off)
    if peak is None:
        return None
    taken = listed([f"{first:.0f}° to {last:.0f}°" for first, last in sectors], "or")
    from_deg = float(day.wind_from_deg[day.at.index(peak.at)])
    return WindExceedance(
        quantity="direction",
        spans=spans,
        throughout=bool(off[day.judged].all()),
        limit_mps=None,
        peak_mps=peak,
        reason=sentences(
            f"{during(spans)} the {day.wind_name} is off the launch, which takes {taken}",
            f"At {hhmm(peak.at)} it is {day.words.wind(peak.value)} "
            f"from {compass(from_deg)} ({from_deg:.0f}°)",
        ),
    )
