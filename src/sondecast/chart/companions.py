"""Draw other sources under a windgram: another model's smoke, and measured sun and haze."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, timedelta
from itertools import groupby
from typing import get_args

import msgspec
import numpy as np
import svg

from sondecast.chart import axes, captions, margins, marks, strips
from sondecast.chart.marks import Pen
from sondecast.chart.sheet import MARGIN_PX, Sheet
from sondecast.columns import Floats
from sondecast.contract.observation import Measured, ObservationDocument
from sondecast.contract.profile import Spread, Value
from sondecast.contract.smoke import SmokeDocument
from sondecast.day.forecast import DayForecast, Flags
from sondecast.language import marked, tr, trc, with_own_marks
from sondecast.sphere import is_same_place
from sondecast.units import Unit

Companion = SmokeDocument | ObservationDocument

_BEYOND_ANY_AMOUNT = 1e5
_DECODERS = (msgspec.json.Decoder(SmokeDocument), msgspec.json.Decoder(ObservationDocument))


_LONGEST_GAP_S = 45 * 60
_PANEL_PX, _PANEL_GAP_PX, _INSET_PX = 50, 5, 3
_DOUBTFUL_OPACITY, _WASH_OPACITY = 0.4, 0.3


@dataclass(frozen=True)
class _Trace:
    """Measurements within the hours shown, oldest first."""

    document: ObservationDocument
    quantity: Measured
    elapsed_s: Floats
    values: Floats
    doubtful: Flags


@dataclass(frozen=True)
class _TracePanel:
    name: str
    unit: Unit
    tops: tuple[float, ...]
    """The scale ends at the first of these that holds the values, so that days compare."""


_PANELS: dict[Measured, _TracePanel] = {
    "downwardShortwave": _TracePanel("sun", Unit("W/m²", 1), (1000, 1200, 1500)),
    "aot": _TracePanel("haze", Unit("AOT", 1, decimals=2), (0.5, 1, 2, 5)),
}


def read_companions(contents: Iterable[bytes]) -> list[Companion]:
    """Read the smoke and observation documents among these files, and ignore any others."""
    found: list[Companion] = []
    for content in contents:
        for decoder in _DECODERS:
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                found.append(decoder.decode(content))
    return found


def draw_other_sources(
    forecast: DayForecast, sheet: Sheet, companions: Sequence[Companion]
) -> list[Companion]:
    """Draw the companions that fit this place and these hours, and return those that did."""
    # By position and not by name, since a site can move.
    here = [each for each in companions if is_same_place(each.site, forecast.profile.site)]
    smoke, measured = _joined_smoke(forecast, here), _traces(forecast, here)
    drawn: list[Companion] = [trace.document for trace in measured]
    if smoke or measured:
        _draw_divider(sheet)
    if smoke:
        drawn.insert(0, smoke[0])
        _draw_smoke(sheet, *smoke)
    for source, its in groupby(measured, lambda trace: _source(trace.document)):
        _draw_caption(sheet, tr("Measured by {source}", source=source))
        for trace in its:
            _draw_panel(forecast, sheet, trace)
    if measured:
        sheet.advance(-_PANEL_GAP_PX)
        axes.draw_hours(forecast, sheet)
    return drawn


def _joined_smoke(
    forecast: DayForecast, here: list[Companion]
) -> tuple[SmokeDocument, Floats] | None:
    """Return the newest run that has any step, and its ``[quantity, step]``, not interpolated."""
    documents = [each for each in here if isinstance(each, SmokeDocument)]
    for document in sorted(documents, key=lambda each: each.run.reference_time, reverse=True):
        by_instant = {
            hour.valid_at: (
                hour.smoke_plume_surface_ugm3,
                hour.pm25_ugm3,
                hour.smoke_plume_column_mgm2,
            )
            for hour in document.hours
        }
        rows = [by_instant.get(hour.valid_at, (None,) * 3) for hour in forecast.hours]
        amounts = np.array([[_amount(value) for value in row] for row in rows])
        if np.isfinite(amounts).any():
            return document, amounts.T
    return None


def _traces(forecast: DayForecast, here: list[Companion]) -> list[_Trace]:
    """Return a trace of each measured quantity, from the document that has the most of it."""
    documents = [d for d in here if isinstance(d, ObservationDocument)]
    found = []
    for quantity in get_args(Measured):
        each_source = [_trace(forecast, document, quantity) for document in documents]
        best = max(each_source, key=lambda trace: len(trace.values), default=None)
        if best and len(best.values):
            found.append(best)
    return found


def _trace(forecast: DayForecast, document: ObservationDocument, quantity: Measured) -> _Trace:
    start = forecast.hours[0].valid_at
    by_elapsed_s = {
        (each.observed_at - start).total_seconds(): (
            _amount(each.value(quantity)),
            bool(each.quality),
        )
        for each in document.observations
    }
    rows = [(elapsed_s, *by_elapsed_s[elapsed_s]) for elapsed_s in sorted(by_elapsed_s)]
    elapsed_s, values, doubtful = np.array(rows, dtype=float).reshape(-1, 3).T
    shown = (forecast.starts_s[0] <= elapsed_s) & (elapsed_s <= forecast.ends_s[-1])
    shown &= np.isfinite(values)
    return _Trace(document, quantity, elapsed_s[shown], values[shown], doubtful[shown] > 0)


def _amount(value: Value | None) -> float:
    """Return a value, or NaN if it is impossible: another source must not cost the windgram."""
    plain = value.p50 if isinstance(value, Spread) else value
    return plain if plain is not None and abs(plain) < _BEYOND_ANY_AMOUNT else np.nan


def _source(document: Companion) -> str:
    name = captions.model_name(document.model)
    return tr("{source} (SYNTHETIC: made up)", source=name) if document.synthetic else name


def _draw_divider(sheet: Sheet) -> None:
    sheet.advance(9)
    y = sheet.advance(18)
    words, end = tr("Other sources, not part of this forecast"), sheet.width - MARGIN_PX
    start = min(MARGIN_PX + marks.width_px(words, bold=True), end)
    rule = marks.path(marks.level_line(start, end, y), Pen(sheet.theme.muted))
    sheet.draw("divider", [marks.text(MARGIN_PX, y, words, bold=True, room_px=sheet.room_px), rule])


def _draw_caption(sheet: Sheet, words: str) -> None:
    sheet.advance(2)
    sheet.draw("other-source", margins.paragraph(sheet, words, sheet.theme.muted))
    sheet.advance(2)


def _draw_smoke(sheet: Sheet, document: SmokeDocument, amounts: Floats) -> None:
    source, run = _source(document), captions.run_time(document.run)
    _draw_caption(sheet, tr("Forecast by {source}, {run}", source=source, run=run))
    rows = (
        ("smoke", trc("short row label", "Smoke"), "µg/m³", 300),
        ("pm2.5", "PM2.5", "µg/m³", 300),
        ("column", trc("short row label: smoke at all heights", "Column"), "mg/m²", 800),
    )
    for (name, label, unit, darkest), values in zip(rows, amounts, strict=True):
        shade = values / darkest
        row = strips.Strip(name, label, unit, values, strips.short, sheet.theme.smoke, shade, True)
        strips.draw_strip(sheet, row, "joined")
    sheet.advance(2)


def _draw_panel(forecast: DayForecast, sheet: Sheet, trace: _Trace) -> None:
    theme, panel = sheet.theme, _PANELS[trace.quantity]
    if trace.quantity == "aot":
        label, ink, wash = trc("short row label", "Haze"), theme.haze, theme.smoke
    else:
        label, ink, wash = trc("short row label", "Sun"), theme.sun, theme.heat
    top = sheet.cursor
    bottom, middle = top + _PANEL_PX, sheet.advance(_PANEL_PX)
    sheet.advance(_PANEL_GAP_PX)
    highest = next((each for each in panel.tops if each >= trace.values.max()), panel.tops[-1])
    span_s = (forecast.starts_s[0], forecast.ends_s[-1])
    x = np.interp(trace.elapsed_s, span_s, (sheet.left, sheet.right))
    y = np.interp(trace.values, (0, highest), (bottom, top + _INSET_PX))
    points = np.column_stack([x, y])

    rules = "".join(f"M{marks.px(at)} {marks.px(top)}v{_PANEL_PX}" for at in sheet.step_x)
    beside = sheet.right + 6
    frame = [
        marks.box(sheet.left, top, sheet.right - sheet.left, _PANEL_PX, theme.cell),
        marks.path(rules, Pen(theme.ink, 0.6, opacity=0.1)),
        sheet.row_label(middle, label),
        marks.text(beside, top + 6, with_own_marks(f"{highest:g}"), theme.muted),
        marks.text(beside, middle, panel.unit.symbol, theme.muted),
        marks.text(beside, bottom - 6, "0", theme.muted),
    ]
    breaks = np.flatnonzero(np.diff(trace.elapsed_s) > _LONGEST_GAP_S) + 1
    runs = np.split(np.arange(len(x)), breaks)
    areas = "".join(
        f"{marks.polyline(points[run])}V{marks.px(bottom)}H{marks.px(x[run[0]])}z"
        for run in runs
        if len(run) > 1
    )
    name = f"measured-{panel.name}"
    if areas:
        frame.append(marks.path(areas, fill=wash, opacity=_WASH_OPACITY))
    sheet.draw(name, frame)
    for doubtful, suffix in ((True, "doubtful"), (False, "line")):
        pen = Pen(ink, 1.6, opacity=_DOUBTFUL_OPACITY if doubtful else None)
        data = "".join(_strokes(points[run], trace.doubtful[run], doubtful) for run in runs)
        sheet.draw(f"{name}-{suffix}", [marks.path(data, pen)] if data else [])
    if trace.doubtful.any():
        slope = marks.path("M-10 2L11-4", Pen(ink, 1.6, opacity=_DOUBTFUL_OPACITY))
        under = marks.path("M-10 2L11-4V6H-10z", fill=wash, opacity=_WASH_OPACITY)
        sheet.explain(marked("Rough reading"), under, slope, rank=9)

    for at_x, at_y in points.tolist():
        sheet.reserve(at_x, at_y, 2, 2)
    at = forecast.hours[0].valid_at + timedelta(seconds=trace.elapsed_s[-1])
    time = f"{at.astimezone(forecast.zone or UTC):%H:%M}"
    words = tr("{value} at {time}", value=panel.unit.digits(trace.values[-1]), time=time)
    sheet.draw(f"{name}-latest", _latest(sheet, words, ink, points[-1], (top, bottom)))


def _strokes(points: Floats, flags: Flags, doubtful: bool) -> str:
    """Return path data for the parts of a run that have this quality. A lone reading is a ring."""
    if len(points) == 1:
        return marks.circle(points[0, 0], points[0, 1], 1) if flags[0] == doubtful else ""
    data, start = "", 0
    for is_doubtful, links in groupby(flags[:-1] | flags[1:]):
        end = start + len(list(links))
        if is_doubtful == doubtful:
            data += marks.polyline(points[start : end + 1])
        start = end
    return data


def _latest(
    sheet: Sheet, words: str, colour: str, point: Floats, between: tuple[float, float]
) -> list[svg.Element]:
    """Label the newest reading with its time, since a line that stops does not show its age."""
    x, y = point
    reach = marks.width_px(words) / 2 + 9
    places = [
        (x + shift, np.clip(y + rise, between[0] + 8, between[1] - 8))
        for rise in (0, -14, 14, -28, 28, -42, 42)
        for shift in (reach, -reach)
    ]
    dot = marks.path(marks.circle(x, y, 2.5), fill=colour)
    return [dot, *sheet.label(words, colour, np.array(places))]
