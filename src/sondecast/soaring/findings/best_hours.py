"""The best of the thermal window, once wind and rain have had their share."""

from datetime import datetime

from sondecast.soaring.findings.finding import Finding, Span
from sondecast.soaring.findings.limits import NAMES, WindExceedance
from sondecast.soaring.findings.situation import NEAR_PEAK, Situation
from sondecast.soaring.findings.storms import Rain
from sondecast.soaring.findings.wording import during, hhmm, listed, sentences


class BestHours(Finding, frozen=True, kw_only=True):
    span: Span | None
    """``None`` when wind or rain takes every step of the window."""
    cut_by: list[str]
    """What took steps out: ``rain``, or the quantity of a wind exceedance."""


def best_hours(
    day: Situation, exceedances: list[WindExceedance], rain: Rain | None, storms_at: datetime | None
) -> BestHours | None:
    if not day.windows:
        return None
    spoilers: list[tuple[str, str, list[Span]]] = [
        (each.quantity, NAMES[each.quantity], each.spans) for each in exceedances
    ]
    if rain and (day.within(*rain.spans) & day.in_window).any():
        spoilers.append(("rain", "rain", rain.spans))
    left = day.in_window & ~day.within(*(span for *_, spans in spoilers for span in spans))
    cut_by = [key for key, *_ in spoilers]
    causes = listed([name for _, name, _ in spoilers]) if spoilers else ""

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
            f"Storms could build from {hhmm(storms_at)}"
            if storms_at and storms_at <= span.end
            else "",
        ),
    )
