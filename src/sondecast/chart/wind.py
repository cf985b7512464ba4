"""Wind barbs: a half feather is 5, a feather 10 and a pennant 50, in the chart's wind unit."""

import math

import numpy as np
import svg

from sondecast.chart import lettering, marks
from sondecast.chart.marks import px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.day.forecast import Forecast, Sounding

BARB_ROOM_PX = 21
_HALF_SHAFT_PX = 9
_FEATHER_GAP_PX = 3
_FASTEST_DRAWN = 295
_ROOM_FOR_SPEEDS_PX = 50


def barb(x: float, y: float, speed: float, from_deg: float, *, southern: bool) -> svg.Element:
    """Centred on its place. Feathers are upwind, and mirrored south of the equator."""
    fives = int(min(speed, _FASTEST_DRAWN) / 5 + 0.5)
    if fives <= 0:
        return svg.Circle(cx=px(x), cy=px(y), r=2.5, fill="none")
    pennants, rest = divmod(fives, 10)
    side = -1 if southern else 1
    # The small head says which way the air goes, to those who have never read a barb.
    data = f"M0 {-_HALF_SHAFT_PX}V{_HALF_SHAFT_PX}l-1.1-2.6h2.2l-1.1 2.6"
    at: float = -_HALF_SHAFT_PX + (_FEATHER_GAP_PX if fives == 1 else 0)
    for _ in range(pennants):
        data += f"M0 {px(at)}h{6.5 * side}L0 {px(at + 3.5)}z"
        at += 4
    at += 2 if pennants else 0
    for length in [1.0] * (rest // 2) + [0.55] * (rest % 2):
        data += f"M0 {px(at)}l{px(6.5 * side * length)} {px(-2.4 * length)}"
        at += _FEATHER_GAP_PX
    place = f"translate({px(x)} {px(y)})rotate({round(from_deg) % 360})"
    return svg.Path(extra={"d": data, "transform": place})


def inked(sheet: Sheet, barbs: list[svg.Element]) -> svg.Element:
    return svg.G(elements=barbs, stroke=sheet.theme.wind, fill=sheet.theme.wind, stroke_width=1.2)


def draw_winds_aloft(forecast: Forecast, sheet: Sheet, scale: HeightScale) -> None:
    southern = forecast.profile.site.latitude < 0
    stride = math.ceil(BARB_ROOM_PX / sheet.column_px)
    barbs, over_lines, speeds = [], [], []
    for x, sounding in zip(sheet.step_x[::stride], forecast.soundings[::stride], strict=True):
        for level in _levels_with_room(sounding, scale):
            y, speed_mps = scale.y(sounding.height_m[level]), sounding.wind_mps[level]
            speed, from_deg = sheet.units.wind.convert(speed_mps), sounding.wind_from_deg[level]
            barbs.append(barb(x, y, speed, from_deg, southern=southern))
            across, down = (abs(f(math.radians(from_deg))) for f in (math.sin, math.cos))
            half_size = (4 + 6 * across, 4 + 5 * down)
            if sheet.find_room(np.array([(x, y)]), *half_size)[2] > 0.2:
                over_lines.append(barbs[-1])
            sheet.reserve(x, y, *half_size)
            feathers_px = 2 if 0 < from_deg < 180 else 0  # An east wind's are on the number's side.
            speeds.append((x + feathers_px, y, sheet.units.wind.digits(speed_mps)))
    if over_lines:
        casing = svg.G(elements=over_lines, stroke=sheet.theme.paper, stroke_width=3, opacity=0.8)
        sheet.draw("wind-casing", [casing])
    if barbs:
        sheet.draw("wind", [inked(sheet, barbs)])
    if sheet.column_px >= _ROOM_FOR_SPEEDS_PX:
        sheet.draw("wind-speeds", _speeds_beside(sheet, speeds), anchor="middle")


def _speeds_beside(sheet: Sheet, speeds: list[tuple[float, float, str]]) -> list[svg.Element]:
    """Each number steps aside for a line, or gives way: its barb says the same."""
    numbers = []
    for barb_x, barb_y, digits in speeds:
        half_width = lettering.width_px(digits) / 2
        places = np.array([(barb_x + 11 + half_width, barb_y + dy) for dy in (0, -4, 4, -8, 8)])
        x, y, hiding = sheet.find_room(places, half_width, 5)
        if hiding < 0.15:
            numbers.append(marks.text(x, y, digits, sheet.theme.wind, size_px=11))
            sheet.reserve(x, y, half_width + 1, 7)
    return numbers


def _levels_with_room(sounding: Sounding, scale: HeightScale) -> list[int]:
    """From the ground up, each level whose barb clears the one below."""
    kept: list[int] = []
    y = scale.y(sounding.height_m)
    for level in map(int, np.flatnonzero(np.isfinite(sounding.wind_mps))):
        if not kept or y[kept[-1]] - y[level] >= 2 * _HALF_SHAFT_PX:
            kept.append(level)
    return kept
