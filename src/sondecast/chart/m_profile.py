"""Draw a sounding's modified refractivity beside its temperatures, with ducts and band scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.radio_words import tier_name
from sondecast.chart.sheet import HeightScale
from sondecast.chart.theme import THEMES, Theme, ThemeName
from sondecast.columns import Floats
from sondecast.language import tr, trc, with_own_marks
from sondecast.physics.radio import TIERS, Band, tier

_WIDTH_PX, _MARGIN_PX = 760, 20
_LEFT_PX, _RIGHT_PX = 66, _WIDTH_PX - _MARGIN_PX
_LINE_PX = _RIGHT_PX - _MARGIN_PX
_M_RIGHT_PX, _TEMPERATURE_LEFT_PX = 520, 540
_SCALE = HeightScale(lowest_m=0, highest_m=3200, top=108, bottom=508)
_HEIGHT_TICKS_M = range(0, round(_SCALE.highest_m), 500)
_BARS_TOP_PX, _BARS_BOTTOM_PX = 600, 680
_STANDARD_M_PER_M, _STANDARD_SCORE = 0.117, 40
_MOST_CAPTIONS, _CAPTION_PX, _AXIS_TITLE_PX = 6, 34, 140


@dataclass(frozen=True)
class MarkedDuct:
    """A duct to shade on the chart, with the two lines of its caption."""

    base_m: float
    trapping_from_m: float
    top_m: float
    strength_m_units: float
    name: str
    detail: str


@dataclass(frozen=True)
class MProfile:
    """What the chart shows. Arrays are ``[level]``, lowest first; heights are above the ground."""

    title: str
    subtitles: tuple[str, str]
    height_m: Floats
    m_units: Floats
    temperature_c: Floats
    dew_point_c: Floats
    ducts: Sequence[MarkedDuct]
    scores: dict[Band, int]
    scores_title: str
    footnote: str


@dataclass(frozen=True)
class _Panel:
    left: float
    right: float
    ticks: range

    @classmethod
    def holding(cls, values: Floats, left: float, right: float, steps: Sequence[int]) -> "_Panel":
        least, most = values.min() - steps[0] / 10, values.max() + steps[0] / 10
        fitting = (step for step in steps if (most - least) / step < (right - left) / 42)
        step = next(fitting, steps[-1])
        first, last = math.floor(least / step) * step, math.ceil(most / step) * step
        return cls(left, right, range(first, last + 1, step))

    def x(self, value: float) -> float:
        return float(np.interp(value, (self.ticks[0], self.ticks[-1]), (self.left, self.right)))

    def curve(self, values: Floats, height_m: Floats, pen: Pen) -> svg.Element:
        points = zip(map(self.x, values), _SCALE.y(height_m), strict=True)
        return marks.path(marks.polyline(points), pen)


def render_m_profile(profile: MProfile, theme_name: ThemeName = "light") -> str:
    """Return the chart as an SVG document, which scales to whatever holds it."""
    theme = THEMES[theme_name]
    foot_px = (_BARS_BOTTOM_PX if profile.scores else _SCALE.bottom) + 58
    heights = tr("Metres above the ground")
    parts: list[svg.Element] = [
        svg.Title(text=svg.escape(tr("M profile of {sounding}", sounding=profile.title))),
        svg.Desc(text=svg.escape(" ".join(profile.subtitles))),
        marks.box(0, 0, _WIDTH_PX, foot_px + _MARGIN_PX, theme.paper),
        marks.text(_MARGIN_PX, 26, profile.title, size_px=20, bold=True),
        marks.text(_MARGIN_PX, 51, profile.subtitles[0], size_px=marks.BODY_PX, room_px=_LINE_PX),
        marks.text(_MARGIN_PX, 70, profile.subtitles[1], theme.muted, room_px=_LINE_PX),
        marks.text(_MARGIN_PX, _SCALE.top - 14, heights, theme.muted, room_px=_AXIS_TITLE_PX),
        marks.group("refractivity", _refractivity(profile, theme)),
        marks.group("temperatures", _temperatures(profile, theme)),
        marks.group(
            "scores", _scores(profile.scores, profile.scores_title, theme), anchor="middle"
        ),
        marks.text(
            _MARGIN_PX, foot_px, profile.footnote, theme.muted, size_px=11, room_px=_LINE_PX
        ),
    ]
    style = {"font-family": marks.FONT_FAMILY, "font-size": "12", "fill": theme.ink}
    document = svg.SVG(
        viewBox=svg.ViewBoxSpec(0, 0, _WIDTH_PX, foot_px + _MARGIN_PX),
        elements=parts,
        extra={"role": "img", "stroke-linejoin": "round", **style},
    )
    return marks.document_text(document)


def _shown(profile: MProfile, values: Floats) -> tuple[Floats, Floats]:
    """Return values and their heights, cut off at the top of the plot."""
    height_m = np.unique(np.minimum(profile.height_m, _SCALE.highest_m))
    return np.interp(height_m, profile.height_m, values), height_m


def _frame(panel: _Panel, title: str, profile: MProfile, theme: Theme) -> list[svg.Element]:
    left, width = panel.left, panel.right - panel.left

    def layer(low_m: float, high_m: float, fill: str) -> svg.Element:
        return marks.box(left, _SCALE.y(high_m), width, _SCALE.y(low_m) - _SCALE.y(high_m), fill)

    grid = [marks.level_line(left, panel.right, _SCALE.y(m)) for m in _HEIGHT_TICKS_M]
    grid += [f"M{marks.px(panel.x(tick))} {_SCALE.top}V{_SCALE.bottom}" for tick in panel.ticks]
    labels = [
        marks.text(panel.x(tick), _SCALE.bottom + 15, str(tick).replace("-", "−"), theme.muted)
        for tick in panel.ticks[1:-1] or panel.ticks
    ]
    labels.append(marks.text(left + width / 2, _SCALE.bottom + 33, title, room_px=width))
    return [
        layer(0, _SCALE.highest_m, theme.cell),
        *(layer(duct.base_m, duct.top_m, theme.stability[2]) for duct in profile.ducts),
        *(layer(duct.trapping_from_m, duct.top_m, theme.stability[0]) for duct in profile.ducts),
        marks.path("".join(grid), Pen(theme.rule, opacity=0.5)),
        marks.box(left, _SCALE.bottom, width, 5, theme.ground),
        marks.group("axis", labels, anchor="middle"),
    ]


def _refractivity(profile: MProfile, theme: Theme) -> list[svg.Element]:
    m_units, height_m = _shown(profile, profile.m_units)
    ends_m = np.array([height_m[0], _SCALE.highest_m])
    standard = m_units[0] + _STANDARD_M_PER_M * (ends_m - height_m[0])
    panel = _Panel.holding(np.append(m_units, standard), _LEFT_PX, _M_RIGHT_PX, (50, 100))
    pen, standard_pen = Pen(theme.lift, 2.4), Pen(theme.muted, 1.2, "5 4")
    title = tr("Modified refractivity M: signals are trapped where it falls")
    drawn = [
        *_frame(panel, title, profile, theme),
        *(
            marks.text(
                _LEFT_PX - 8, _SCALE.y(m), with_own_marks(f"{m:,}"), theme.muted, anchor="end"
            )
            for m in _HEIGHT_TICKS_M
        ),
        panel.curve(standard, ends_m, standard_pen),
        panel.curve(m_units, height_m, pen),
    ]
    for duct in profile.ducts:
        inside = (height_m >= duct.trapping_from_m) & (height_m <= duct.top_m)
        at_top = np.full(2, m_units[inside][-1])
        drop = np.array([duct.base_m, duct.top_m]), Pen(theme.boundary_layer, 1, "2 2")
        trapping = panel.curve(m_units[inside], height_m[inside], Pen(theme.boundary_layer, 3.2))
        drawn.append(marks.group("duct", [panel.curve(at_top, *drop), trapping]))
    keys = {tr("This sounding"): pen, tr("Standard slope"): standard_pen}
    if profile.ducts:
        keys[tr("Trapping layer")] = Pen(theme.boundary_layer, 3.2)
    legend = _legend(keys, _MARGIN_PX + _AXIS_TITLE_PX, panel.right, theme)
    return [*drawn, *_captions(profile, panel, theme), *legend]


def _captions(profile: MProfile, panel: _Panel, theme: Theme) -> list[svg.Element]:
    """Name the strongest ducts, each on the side of the curve that has more room."""
    strongest = sorted(profile.ducts, key=lambda duct: -duct.strength_m_units)[:_MOST_CAPTIONS]
    drawn, floor_px = [], _SCALE.bottom + _CAPTION_PX / 2 - 1
    widths = [marks.width_px(duct.name, bold=True) for duct in strongest]
    width = 12 + max(widths + [marks.width_px(duct.detail) for duct in strongest], default=0)
    for index, duct in enumerate(sorted(strongest, key=lambda duct: duct.top_m)):
        ceiling_px = _SCALE.top + (len(strongest) - index - 0.5) * _CAPTION_PX
        middle_m = (duct.base_m + duct.top_m) / 2
        y = floor_px = max(ceiling_px, min(_SCALE.y(middle_m), floor_px - _CAPTION_PX))
        curve_x = panel.x(np.interp(middle_m, profile.height_m, profile.m_units))
        is_right = panel.right - curve_x > curve_x - panel.left
        x = panel.right - width - 6 if is_right else panel.left + 6
        layer_y = _SCALE.y((duct.trapping_from_m + duct.top_m) / 2)
        edge, outwards = (x, -1) if is_right else (x + width, 1)
        leader = marks.polyline([(edge, y), (edge + 24 * outwards, layer_y)])
        drawn += [
            marks.path(leader, Pen(theme.boundary_layer)),
            marks.box(x, y - 16, width, 32, theme.paper, opacity=0.88, radius=4),
            marks.text(x + 6, y - 7, duct.name, theme.boundary_layer, bold=True),
            marks.text(x + 6, y + 7, duct.detail),
        ]
    return drawn


def _temperatures(profile: MProfile, theme: Theme) -> list[svg.Element]:
    temperature_c, height_m = _shown(profile, profile.temperature_c)
    dew_point_c, _ = _shown(profile, profile.dew_point_c)
    both_c = np.append(temperature_c, dew_point_c)
    panel = _Panel.holding(both_c, _TEMPERATURE_LEFT_PX, _RIGHT_PX, (5, 10, 20, 50))
    dew_point, air = Pen(theme.launch, 1.8, "5 2"), Pen(theme.strong, 1.8)
    keys = {tr("Dew point"): dew_point, trc("its temperature", "Air"): air}
    return [
        *_frame(panel, tr("Temperature, °C"), profile, theme),
        panel.curve(dew_point_c, height_m, dew_point),
        panel.curve(temperature_c, height_m, air),
        *_legend(keys, panel.left, panel.right, theme),
    ]


def _legend(pens: dict[str, Pen], left: float, right: float, theme: Theme) -> list[svg.Element]:
    drawn, y = [], _SCALE.top - 14
    share = min(1, (right - left - 34 * len(pens) + 6) / sum(map(marks.width_px, pens)))
    for label, pen in reversed(pens.items()):
        right -= (room_px := share * marks.width_px(label))
        sample = marks.path(marks.level_line(right - 22, right - 5, y), pen)
        drawn += [sample, marks.text(right, y, label, theme.muted, room_px=room_px)]
        right -= 34
    return drawn


def _scores(scores: dict[Band, int], title: str, theme: Theme) -> list[svg.Element]:
    if not scores:
        return []
    colours = (theme.stability[-1], theme.rule, theme.stability[0], theme.heat, theme.sun)
    fills = dict(zip(TIERS, colours, strict=True))
    pitch, per_point = (_RIGHT_PX - _LEFT_PX) / len(scores), (_BARS_BOTTOM_PX - _BARS_TOP_PX) / 100
    standard_y = _BARS_BOTTOM_PX - _STANDARD_SCORE * per_point
    drawn = [
        marks.text(_MARGIN_PX, _BARS_TOP_PX - 30, title, anchor="start", bold=True),
        marks.text(_LEFT_PX - 8, standard_y, str(_STANDARD_SCORE), theme.muted, anchor="end"),
        marks.path(marks.level_line(_LEFT_PX, _RIGHT_PX, standard_y), Pen(theme.muted, 1, "5 4")),
    ]
    right: float = _RIGHT_PX
    for its_tier, fill in reversed(fills.items()):
        name = tier_name(its_tier)
        drawn.append(marks.text(right, _BARS_TOP_PX - 30, name, theme.muted, anchor="end"))
        right -= marks.width_px(name) + 28
        drawn.append(marks.box(right + 14, _BARS_TOP_PX - 35, 10, 10, fill, radius=2))
    for index, (band, score) in enumerate(scores.items()):
        x, top = _LEFT_PX + (index + 0.5) * pitch, _BARS_BOTTOM_PX - max(1, score * per_point)
        number, unit = band.number_and_unit
        drawn += [
            marks.box(x - 11, top - 15, 22, 15, theme.paper),
            marks.box(x - 16, top, 32, _BARS_BOTTOM_PX - top, fills[tier(score)], radius=2),
            marks.text(x, top - 8, str(score), bold=True),
            marks.text(x, _BARS_BOTTOM_PX + 12, with_own_marks(number)),
            marks.text(x, _BARS_BOTTOM_PX + 26, unit, theme.muted, size_px=10),
        ]
    return drawn
