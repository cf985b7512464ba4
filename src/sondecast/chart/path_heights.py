"""Draw a path's margin by an antenna's height: for every hour, and with its range for one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.path_sheet import GUTTER_PX, USUAL_STYLE, PathSheet, PathStyle, ticks
from sondecast.chart.sheet import HeightScale
from sondecast.chart.theme import ThemeName
from sondecast.columns import Floats
from sondecast.language import tr, trc
from sondecast.units import Unit

_EDGES_DB = (-20, -10, 0, 10, 20, 30, 45, 60)
# Too weak is grey and near the paper. Workable is blue, and further from it.
_COLOURS: dict[ThemeName, tuple[str, ...]] = {
    "light": (
        *("#fbfaf8", "#efebe4", "#ddd6ca"),
        *("#8dbde8", "#66a3dc", "#4186cd", "#256ab8", "#134c96", "#08306b"),
    ),
    "dark": (
        *("#181c21", "#282a2c", "#3d3b38"),
        *("#2b64a3", "#3f80c6", "#5c9de0", "#83bcf3", "#aed4fa", "#dcedff"),
    ),
}
_DECIBELS = Unit("dB", 1)
_BETWEEN_PX, _CURVE_SHARE, _NARROWEST_CURVE_PX, _HOUR_LABEL_PX = 16, 0.27, 96, 50


@dataclass(frozen=True)
class HeightColumn:
    """The margins of one hour, at each height."""

    label: str
    hours: int
    """How long it stands for."""
    likely_db: Floats
    least_db: Floats
    most_db: Floats
    duct_m: tuple[float, float] | None
    """Its base and top over the end that is moved."""


def render_path_heights(
    altitudes_m: Floats,
    present_m: float,
    columns: Sequence[HeightColumn],
    chosen: int,
    title: str,
    facts: str,
    *,
    footnotes: Sequence[str] = (),
    style: PathStyle = USUAL_STYLE,
) -> str:
    """Return the chart as an SVG document. Heights are above sea level, and rise."""
    sheet = PathSheet(style, title, facts)
    theme, span_m = sheet.theme, altitudes_m[-1] - altitudes_m[0]
    scale = sheet.height_scale(altitudes_m[0] - 0.02 * span_m, altitudes_m[-1])
    sheet.draw("axes", sheet.height_axis(scale))
    left: float = GUTTER_PX
    if has_hours := len(columns) > 1:
        left = sheet.right - max(_NARROWEST_CURVE_PX, _CURVE_SHARE * (sheet.right - GUTTER_PX))
        ends = np.cumsum([0, *(it.hours for it in columns)])
        edges = GUTTER_PX + ends / ends[-1] * (left - _BETWEEN_PX - GUTTER_PX)
        sheet.draw("hours", _cells(sheet, scale, altitudes_m, columns, edges))
        sheet.draw("clock", _clock(sheet, scale, columns, edges, chosen))
    sheet.draw("curve", _curve(sheet, scale, altitudes_m, columns[chosen], left))
    present = Pen(theme.boundary_layer, 1.5, "5 3")
    now = marks.level_line(GUTTER_PX, sheet.right, scale.y(present_m))
    sheet.draw("present", [marks.path(now, present)])
    pens = {trc("of a margin in dB", "Likely"): Pen(theme.lift, 2)}
    if np.any(columns[chosen].most_db > columns[chosen].least_db):
        pens[trc("of a margin in dB", "Range")] = Pen(theme.lift, 9, opacity=0.25)
    pens[tr("Antenna now")] = present
    if columns[chosen].duct_m:
        pens[tr("Duct")] = Pen(theme.heat, 9, opacity=0.25)
    if has_hours:
        labels = {at + 1.0: _DECIBELS.digits(db) for at, db in enumerate(_EDGES_DB)}
        key = tr("Likely margin, in dB. Blue is workable.")
        sheet.colour_key(key, _COLOURS[style.theme], labels)
    sheet.legend(pens)
    return sheet.finished(footnotes)


def _cells(
    sheet: PathSheet,
    scale: HeightScale,
    altitudes_m: Floats,
    columns: Sequence[HeightColumn],
    edges: Floats,
) -> Iterator[svg.Element]:
    """Yield one path for each colour, with a box for each run of heights that has it."""
    rows = np.arange(round(scale.top), round(scale.bottom))
    heights_m = np.interp(rows + 0.5, (scale.top, scale.bottom), (scale.highest_m, scale.lowest_m))
    boxes = dict.fromkeys(_COLOURS[sheet.style.theme], "")
    for column, left, right in zip(columns, edges.round(), edges[1:].round(), strict=False):
        classes, y = (
            np.digitize(np.interp(heights_m, altitudes_m, column.likely_db), _EDGES_DB),
            rows[0],
        )
        for kind, run in groupby(classes):
            tall = len([*run])
            boxes[_COLOURS[sheet.style.theme][kind]] += (
                f"M{left:.0f} {y}H{right:.0f}v{tall}H{left:.0f}z"
            )
            y += tall
    yield from (marks.path(data, fill=colour) for colour, data in boxes.items() if data)
    yield marks.path(_frame(edges[0], edges[-1], scale), Pen(sheet.theme.rule))


def _clock(
    sheet: PathSheet,
    scale: HeightScale,
    columns: Sequence[HeightColumn],
    edges: Floats,
    chosen: int,
) -> Iterator[svg.Element]:
    free_x = -math.inf
    for column, x in zip(columns, (edges[:-1] + edges[1:]) / 2, strict=True):
        if free_x <= x <= edges[-1] - _HOUR_LABEL_PX / 3:
            yield from sheet.tick(x, scale, column.label)
            free_x = x + max(_HOUR_LABEL_PX, marks.width_px(column.label) + 4)
    yield marks.path(_frame(edges[chosen], edges[chosen + 1], scale), Pen(sheet.theme.ink, 1.5))


def _curve(
    sheet: PathSheet, scale: HeightScale, altitudes_m: Floats, column: HeightColumn, left: float
) -> Iterator[svg.Element]:
    theme, wide_px, ys = sheet.theme, sheet.right - left, scale.y(altitudes_m)
    low_db, high_db = min(0, column.least_db.min()) - 5, max(0, column.most_db.max()) + 5

    def x(db: Floats | float) -> Floats:
        return np.asarray(left + (db - low_db) / (high_db - low_db) * wide_px)

    yield marks.box(left, scale.top, wide_px, scale.bottom - scale.top, theme.cell)
    if column.duct_m:
        base, top = scale.y(np.array(column.duct_m)).clip(scale.top, scale.bottom)
        yield marks.box(left, top, wide_px, base - top, theme.heat, opacity=0.25)
    for db, label in ticks(low_db, high_db, max(4.5, wide_px / 40), _DECIBELS):
        yield from sheet.tick(float(x(db)), scale, label)
    yield marks.path(
        f"M{marks.px(float(x(0)))} {marks.px(scale.top)}V{marks.px(scale.bottom)}", Pen(theme.muted)
    )
    outline = zip(
        x(np.append(column.least_db, column.most_db[::-1])), [*ys, *ys[::-1]], strict=True
    )
    yield marks.path(marks.polyline(outline), fill=theme.lift, opacity=0.25)
    yield marks.path(marks.polyline(zip(x(column.likely_db), ys, strict=True)), Pen(theme.lift, 2))
    words = f"{column.label}, dB" if left > GUTTER_PX else tr("Margin, dB. Workable from 0.")
    room_px = sheet.right - GUTTER_PX
    yield marks.text(sheet.right, scale.top - 12, words, anchor="end", bold=True, room_px=room_px)


def _frame(left: float, right: float, scale: HeightScale) -> str:
    return f"M{left:.0f} {scale.top:.0f}H{right:.0f}V{scale.bottom:.0f}H{left:.0f}z"
