"""Draw wind barbs and speeds.

A half feather is 5, a feather 10 and a pennant 50, in the chart's wind unit.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import svg
from numpy.typing import NDArray

from sondecast.chart import marks
from sondecast.chart.marks import px
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.columns import Floats
from sondecast.day.forecast import CALM_BELOW_MPS, DayForecast
from sondecast.day.levels import LevelsAloft
from sondecast.units import Unit, Units

STRONG, VERY_STRONG = 1, 2
# Where each begins: whole in each unit, so that a number's colour never contradicts the legend.
STRENGTH_BOUNDS = {"km/h": (30, 50), "mph": (19, 31)}


BARB_ROOM_PX = 21
_HALF_SHAFT_PX = 9.5
_FEATHER_GAP_PX = 2.8
_PENNANT_PX = 4.4
_HEAD_PX = 3.5
_FASTEST_DRAWN = 295


_ROW_PX, _ROW_WITH_NUMBERS_BESIDE_PX = 31, 23
_ROOM_FOR_NUMBERS_BESIDE_PX = 50
_HALF_DIGIT_PX = 5
_MOST_HIDDEN = 0.3
_JET_MARGIN_MPS = 2
_CHANGED_BY_MPS = 1.5


class _Wind(NamedTuple):
    x: float
    y: float
    speed_mps: float
    from_deg: float
    half_size: tuple[float, float]


def _half_size(from_deg: float) -> tuple[float, float]:
    across, down = (abs(f(math.radians(from_deg))) for f in (math.sin, math.cos))
    return 4 + 6 * across, 3.5 + 6 * down


class _Numbers(NamedTuple):
    """The speeds that may be written, in the order of their barbs."""

    of_winds: NDArray[np.intp]
    """Which barb each belongs to."""
    digits: list[str]
    half_widths: Floats
    places: Floats
    """``[number, n, 2]``, best first."""


class WindsAloft:
    """A barb and its speed at each level that has room.

    They are placed before the plot's labels, so that those look for gaps, and drawn after them.
    """

    def __init__(self, forecast: DayForecast, sheet: Sheet, scale: HeightScale) -> None:
        self._sheet, self._scale = sheet, scale
        self._southern = forecast.profile.site.latitude < 0
        self._ground_y = scale.y(forecast.ground_m)
        self._beside = sheet.column_px >= _ROOM_FOR_NUMBERS_BESIDE_PX
        self._winds, self._boxes, numbered = sheet.once(
            (WindsAloft, scale), lambda: self._chosen(forecast)
        )
        units = sheet.options.units
        self._numbers = sheet.once((_Numbers, scale, units), lambda: self._to_write(numbered))
        self._written: dict[tuple[int, float, float], tuple[str, str]]
        self._written = sheet.once((speed_label, scale, units), dict)
        self._placed, self._number_boxes = self._place()
        sheet.reserve_each(*np.concatenate([self._boxes, self._number_boxes]).T)

    def draw(self, barbs_at: int) -> None:
        """Draw what no symbol or label covers. Barbs go in at ``barbs_at``, behind the lines."""
        sheet = self._sheet
        barbs = sheet.once((barb, self._scale, sheet.options.units), self._barbs)
        is_shown = ~sheet.are_covered(self._boxes)
        sheet.draw("wind", inked(sheet, compress(barbs, is_shown)), at=barbs_at)
        has_barb = is_shown[self._numbers.of_winds[self._placed]]
        is_legible = has_barb & ~sheet.are_covered(self._number_boxes)
        places = zip(self._placed.tolist(), *self._number_boxes.T[:2].tolist(), strict=True)
        if numbers := [
            self._written.get(it) or self._write(*it) for it in compress(places, is_legible)
        ]:
            labels, backing = map("".join, zip(*numbers, strict=True))
            # Thin lines fade behind a number, where they would read as part of a digit.
            veil = marks.path(backing, marks.Pen(sheet.theme.paper, 12, opacity=0.45))
            sheet.draw("wind-speeds", [veil, marks.Markup(labels)], anchor="middle")

    def _write(self, number: int, x: float, y: float) -> tuple[str, str]:
        """Return a number's markup and backing, and keep them for the other crafts."""
        sheet, numbers = self._sheet, self._numbers
        grade = _strength_grade(self._winds[numbers.of_winds[number]].speed_mps, sheet.units)
        label, half = (
            speed_label(sheet, x, y, numbers.digits[number], grade),
            numbers.half_widths[number],
        )
        backing = marks.level_line(x - half + 4, x + half - 4, y)
        self._written[number, x, y] = made = "".join([it.as_str() for it in label]), backing
        return made

    def _barbs(self) -> list[tuple[int, svg.Element]]:
        units, southern = self._sheet.units, self._southern
        return [
            (_strength_grade(mps, units), barb(x, y, mps, deg, units.wind, southern=southern))
            for x, y, mps, deg, _ in self._winds
        ]

    def _chosen(self, forecast: DayForecast) -> tuple[list[_Wind], Floats, list[int]]:
        """Return the winds that get a barb, their boxes, and which of them may get a number."""
        stride = math.ceil(BARB_ROOM_PX / self._sheet.column_px)
        steps = zip(
            self._sheet.step_x[::stride].tolist(), forecast.soundings[::stride], strict=True
        )
        columns = [self._with_room(x, sounding) for x, sounding in steps]
        is_numbered = [
            self._beside or index % 2 == 0 or self._has_changed(each, columns[index - 1])
            for index, column in enumerate(columns)
            for each in column
        ]
        winds = [each for column in columns for each in column]
        boxes = np.array([(it.x, it.y, *it.half_size) for it in winds]).reshape(-1, 4)
        return winds, boxes, [*compress(range(len(winds)), is_numbered)]

    def _with_room(self, x: float, sounding: LevelsAloft) -> list[_Wind]:
        """Choose the levels that fit: jets first, so none is hidden, then from the ground up."""
        known = np.isfinite(sounding.wind_mps) & np.isfinite(sounding.wind_from_deg)
        speeds_mps, y = sounding.wind_mps[known], self._scale.y(sounding.height_m[known])
        rows = np.array([y, speeds_mps, sounding.wind_from_deg[known]]).T.tolist()
        winds = [_Wind(x, y, mps, deg, _half_size(deg)) for y, mps, deg in rows]
        around_mps = np.concatenate([[np.inf], speeds_mps, [np.inf]])
        is_jet = speeds_mps >= np.maximum(around_mps[:-2], around_mps[2:]) + _JET_MARGIN_MPS
        row_px = _ROW_WITH_NUMBERS_BESIDE_PX if self._beside else _ROW_PX
        kept: list[_Wind] = []
        for each in (winds[level] for level in np.argsort(~is_jet, kind="stable")):
            clears_ground = each.y + _HALF_SHAFT_PX <= self._ground_y
            if clears_ground and all(abs(each.y - other.y) >= row_px for other in kept):
                kept.append(each)
        return kept

    def _has_changed(self, each: _Wind, before: list[_Wind]) -> bool:
        """Return whether the speed differs from that at this height in the step before.

        Narrow columns number every second step, and between them only a wind that changed.
        """
        return not any(
            abs(other.y - each.y) < _ROW_PX / 2
            and abs(other.speed_mps - each.speed_mps) < _CHANGED_BY_MPS
            for other in before
        )

    def _to_write(self, numbered: list[int]) -> _Numbers:
        """Return the speeds with their possible places, beside their barbs or under them."""
        if not self._beside:
            numbered = [
                n for n in numbered if _under(self._winds[n]) + _HALF_DIGIT_PX <= self._ground_y
            ]
        winds = [self._winds[n] for n in numbered]
        digits = [self._sheet.units.wind.digits(each.speed_mps) for each in winds]
        half_widths = [marks.width_px(each) / 2 for each in digits]
        if self._beside:
            pairs = zip(winds, half_widths, strict=True)
            usual = [(each.x + each.half_size[0] + half + 4, each.y) for each, half in pairs]
            shifts = [(0, dy) for dy in (0, -5, 5)]
        else:
            usual = [(each.x, _under(each)) for each in winds]
            shifts = [(dx, 0) for dx in (0, -4, 4, -8, 8)]
        places = np.array(usual).reshape(-1, 1, 2) + shifts
        return _Numbers(np.array(numbered, int), digits, np.array(half_widths), places)

    def _place(self) -> tuple[NDArray[np.intp], Floats]:
        """Return the numbers that find a clear place, and their boxes."""
        places, half_widths = self._numbers.places, self._numbers.half_widths
        x, y, hiding = self._sheet.find_room(places, half_widths, _HALF_DIGIT_PX).T
        placed = (hiding <= _MOST_HIDDEN).nonzero()[0]
        return placed, np.array([x, y, half_widths, np.full(len(x), _HALF_DIGIT_PX)]).T[placed]


def _under(wind: _Wind) -> float:
    return wind.y + wind.half_size[1] + _HALF_DIGIT_PX + 2


def barb(
    x: float, y: float, speed_mps: float, from_deg: float, unit: Unit, *, southern: bool
) -> svg.Element:
    """Return a barb centred on its place. Feathers are upwind, and mirrored in the south."""
    fives = int(min(unit.convert(speed_mps), _FASTEST_DRAWN) / 5 + 0.5)
    if speed_mps < CALM_BELOW_MPS or fives <= 0:
        return marks.Markup(f'<circle cx="{px(x)}" cy="{px(y)}" r="2.5" fill="none"/>')
    place = f"translate({px(x)} {px(y)})rotate({round(from_deg) % 360})"
    return marks.Markup(f'<path d="{_barb_outline(fives, southern)}" transform="{place}"/>')


@cache
def _barb_outline(fives: int, southern: bool) -> str:
    pennants, rest = divmod(fives, 10)
    feathers = [1.0] * (rest // 2) + [0.55] * (rest % 2)
    # The shaft grows rather than let its marks run together.
    marks_px = pennants * (_PENNANT_PX + 1) + len(feathers) * _FEATHER_GAP_PX
    half = px(max(_HALF_SHAFT_PX, (marks_px + _HEAD_PX) / 2))
    side = -1 if southern else 1
    # The small head says which way the air goes, to those who have never read a barb.
    data = f"M0 {-half}V{half}l-1.3-3h2.6l-1.3 3"
    at = -half + (_FEATHER_GAP_PX if fives == 1 else 0)
    for _ in range(pennants):
        data += f"M0 {px(at)}h{7.5 * side}L0 {px(at + _PENNANT_PX - 1)}z"
        at += _PENNANT_PX + 1
    at += 1.4 if pennants else 0
    for length in feathers:
        data += f"M0 {px(at)}l{px(6.5 * side * length)} {px(-2.6 * length)}"
        at += _FEATHER_GAP_PX
    return data


def inked(sheet: Sheet, barbs: Iterable[tuple[int, svg.Element]]) -> list[svg.Element]:
    """Group barbs by colour. Each is given with its grade of strength."""
    by_colour: dict[str, list[svg.Element]] = {}
    for grade, each in barbs:
        by_colour.setdefault(sheet.theme.strong if grade else sheet.theme.wind, []).append(each)
    return [
        marks.grouped(f'stroke="{colour}" stroke-width="1" fill="{colour}"', its)
        for colour, its in by_colour.items()
    ]


def speed_label(sheet: Sheet, x: float, y: float, digits: str, grade: int) -> list[svg.Element]:
    """Return a speed's digits: plain, bold or on a plate, so that strength shows without colour.

    The group that holds them must anchor text in the middle.
    """
    theme = sheet.theme
    if grade == VERY_STRONG:
        half = marks.width_px(digits) / 2 + 2
        plate = marks.box(x - half, y - 6, 2 * half, 12, theme.strong, radius=3)
        return [plate, marks.text(x, y, digits, theme.paper, bold=True)]
    colour = theme.strong if grade else None
    return [marks.text(x, y, digits, colour, bold=bool(grade))]


def _strength_grade(speed_mps: float, units: Units) -> int:
    """Return 0, ``STRONG`` or ``VERY_STRONG``, going by the speed as it is printed."""
    return bisect_right(STRENGTH_BOUNDS[units.wind.symbol], speed_mps * units.wind.factor + 0.5)
