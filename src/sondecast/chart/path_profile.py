"""Draw a radio path from the side: the ground on the Earth's bulge, the ray, its Fresnel zone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.sheet import HeightScale, Scalable
from sondecast.chart.theme import THEMES, Theme, ThemeName
from sondecast.columns import Floats
from sondecast.physics.path.link import Link, Sight, radius_km, sight
from sondecast.text import printable
from sondecast.units import UNITS, Unit, UnitSystem

WIDTHS_PX = (320, 2000)

_MARGIN_PX, _GUTTER_PX, _LINE_PX = 12, 56, 17
_LONGEST_NAME = 20


@dataclass(frozen=True)
class _Plot:
    link: Link
    seen: Sight
    bulge_m: Floats
    scale: HeightScale
    right: float
    theme: Theme
    height: Unit
    distance: Unit

    @property
    def line_pen(self) -> Pen:
        return Pen(self.theme.lift, 1.8)

    @property
    def horizon_pen(self) -> Pen | None:
        """``None`` when the stations see each other."""
        is_hidden = self.seen.horizons[0].distance_km < self.link.profile.length_km
        return Pen(self.theme.boundary_layer, 1.5, "5 3") if is_hidden else None

    def x(self, km: Scalable) -> Scalable:
        return _GUTTER_PX + km * (self.right - _GUTTER_PX) / self.link.profile.length_km

    def line(self, heights_m: Floats, every_px: float = 1) -> str:
        """Return path data through the highest point of each few pixels, so no peak is lost."""
        xs = self.x(self.link.profile.distance_km)
        columns = xs // every_px
        by_height = np.lexsort((heights_m, columns))
        highest = by_height[np.diff(columns[by_height], append=np.inf) > 0]
        kept = np.unique([0, *highest, len(xs) - 1])
        ys = self.scale.y(heights_m[kept]).clip(self.scale.top, self.scale.bottom)
        return marks.polyline(zip(xs[kept], ys, strict=True))

    def under(self, heights_m: Floats) -> str:
        return f"{self.line(heights_m)}V{marks.px(self.scale.bottom)}H{_GUTTER_PX}z"

    def on_ground(self, km: float, heights_m: Floats) -> tuple[float, float]:
        lifted_m = np.interp(km, self.link.profile.distance_km, heights_m + self.bulge_m)
        return self.x(km), self.scale.y(float(lifted_m))


def render_path_profile(
    link: Link,
    lapse_n_per_km: float,
    names: tuple[str, str] = ("A", "B"),
    *,
    footnotes: Sequence[str] = (),
    theme_name: ThemeName = "light",
    units: UnitSystem = "metric",
    width_px: int = 900,
) -> str:
    """Return the chart of a path as an SVG document.

    ``names`` are those of its two ends. ``footnotes`` are for the ground's credits, and for saying
    that it is made up.
    """
    theme, profile, seen = THEMES[theme_name], link.profile, sight(link, lapse_n_per_km)
    bulge_m = profile.bulge_m(radius_km(lapse_n_per_km))
    first, last = (printable(name)[:_LONGEST_NAME] for name in names)
    height, distance = UNITS[units].height, UNITS[units].distance
    title = f"{first} to {last}: {seen.verdict}"
    facts = (
        f"{distance.text(profile.length_km)} · {1000 * link.frequency_ghz:,.6g}\u00a0MHz · "
        f"Earth's bulge {height.text(bulge_m.max())} at ΔN\u00a0{lapse_n_per_km:.0f}"
    )
    room_px = width_px - 2 * _MARGIN_PX
    heading, y = _paragraphs([title], 20, room_px, theme.ink, 16, bold=True)
    subheading, y = _paragraphs([facts], y, room_px, theme.muted, marks.SMALL_PX)
    scale = _scale(link, bulge_m, y + 22, min(340, max(210, 0.36 * width_px)))
    plot = _Plot(link, seen, bulge_m, scale, width_px - _MARGIN_PX - 6, theme, height, distance)
    legend, y = _legend(plot, scale.bottom + 42)
    small_print, y = _paragraphs(footnotes, y + 4, room_px, theme.muted, 10)
    parts: list[svg.Element] = [
        svg.Title(text=svg.escape(title)),
        svg.Desc(text=svg.escape(facts)),
        marks.box(0, 0, width_px, y, theme.paper),
        marks.group("heading", heading + subheading),
        marks.group("axes", _axes(plot)),
        marks.group("ground", _ground(plot)),
        marks.group("levels", _levels(plot)),
        marks.group("rays", _rays(plot)),
        marks.group("stations", _stations(plot, (first, last))),
        marks.group("tightest", _tightest(plot)),
        marks.group("legend", legend),
        marks.group("footnotes", small_print),
    ]
    style = {"font-family": marks.FONT_FAMILY, "font-size": "12", "fill": theme.ink}
    document = svg.SVG(
        width=width_px,
        height=marks.px(y),
        viewBox=svg.ViewBoxSpec(0, 0, width_px, marks.px(y)),
        elements=parts,
        extra={"role": "img", "stroke-linejoin": "round", **style},
    )
    return marks.document_text(document)


def _paragraphs(
    texts: Sequence[str], y: float, room_px: float, colour: str, size_px: int, bold: bool = False
) -> tuple[list[svg.Element], float]:
    drawn = []
    for text in texts:
        for line in marks.wrapped(text, room_px, size_px, bold=bold):
            drawn.append(marks.text(_MARGIN_PX, y, line, colour, size_px=size_px, bold=bold))
            y += 1.35 * size_px
    return drawn, y


def _scale(link: Link, bulge_m: Floats, top: float, tall_px: float) -> HeightScale:
    ray_m, zone_m = link.profile.chord_m(*link.altitudes_m), link.fresnel_radius_m
    lowest_m = min((link.profile.ground_m + bulge_m).min(), (ray_m - zone_m).min())
    highest_m = max((link.profile.surface_m + bulge_m).max(), (ray_m + zone_m).max())
    span_m = max(highest_m - lowest_m, 10)
    return HeightScale(lowest_m - 0.08 * span_m, highest_m + 0.2 * span_m, top, top + tall_px)


def _ticks(low: float, high: float, most: float, unit: Unit) -> Iterator[tuple[float, str]]:
    """Yield ticks at round numbers of the unit: each one's place in metres or km, and its label."""
    step = marks.round_step((high - low) * unit.factor / most) / unit.factor
    for count in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1):
        yield count * step, f"{count * step * unit.factor:,.6g}".replace("-", "−")


def _height_ticks(plot: _Plot) -> list[tuple[float, str]]:
    return list(_ticks(plot.scale.lowest_m, plot.scale.highest_m, 7, plot.height))


def _axes(plot: _Plot) -> Iterator[svg.Element]:
    scale, muted, wide_px = plot.scale, plot.theme.muted, plot.right - _GUTTER_PX
    yield marks.box(_GUTTER_PX, scale.top, wide_px, scale.bottom - scale.top, plot.theme.cell)
    yield marks.text(_GUTTER_PX - 8, scale.top - 12, plot.height.symbol, muted, anchor="end")
    for height_m, label in _height_ticks(plot):
        yield marks.text(_GUTTER_PX - 8, scale.y(height_m), label, muted, anchor="end")
    for km, label in _ticks(0, plot.link.profile.length_km, wide_px / 55, plot.distance):
        yield marks.path(f"M{marks.px(plot.x(km))} {marks.px(scale.bottom)}v5", Pen(muted))
        words = label if km else f"0 {plot.distance.symbol}"
        yield marks.text(plot.x(km), scale.bottom + 16, words, muted, anchor="middle")


def _levels(plot: _Plot) -> Iterator[svg.Element]:
    """Yield lines of equal height above the sea, which bend with it and break off at the top."""
    km = np.linspace(0, plot.link.profile.length_km, 241)
    bulge_m = np.interp(km, plot.link.profile.distance_km, plot.bulge_m)
    for height_m, _ in _height_ticks(plot):
        points = np.stack([plot.x(km), plot.scale.y(height_m + bulge_m)], axis=1)
        shown = np.flatnonzero(
            (points[:, 1] >= plot.scale.top) & (points[:, 1] <= plot.scale.bottom)
        )
        for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
            if len(run) > 1:
                thinned = points[np.unique([*run[::6], run[-1]])]
                yield marks.path(marks.polyline(thinned), Pen(plot.theme.muted, opacity=0.22))


def _ground(plot: _Plot) -> Iterator[svg.Element]:
    profile, theme = plot.link.profile, plot.theme
    ground_m = profile.ground_m + plot.bulge_m
    if profile.clutter_m.any():
        yield marks.path(
            plot.under(profile.surface_m + plot.bulge_m), fill=theme.launch, opacity=0.5
        )
    yield marks.path(plot.under(ground_m), fill=theme.ground)
    if profile.is_sea.any():
        sea_m = np.where(profile.is_sea, ground_m, plot.scale.lowest_m)
        yield marks.path(plot.under(sea_m), fill=theme.freezing, opacity=0.45)
    yield marks.path(plot.line(ground_m), Pen(theme.haze, 1.2))


def _pens(plot: _Plot) -> dict[str, Pen]:
    theme = plot.theme
    pens = {"Straight line": plot.line_pen, "Fresnel zone": Pen(theme.lift, 9, opacity=0.2)}
    if plot.horizon_pen:
        pens["To the horizon"] = plot.horizon_pen
    if plot.link.profile.clutter_m.any():
        pens["Clutter"] = Pen(theme.launch, 9, opacity=0.5)
    if plot.link.profile.is_sea.any():
        pens["Sea"] = Pen(theme.freezing, 9, opacity=0.55)
    return pens


def _antennas(plot: _Plot) -> list[tuple[float, float]]:
    ends = zip((_GUTTER_PX, plot.right), plot.link.altitudes_m, strict=True)
    return [(x, plot.scale.y(altitude_m)) for x, altitude_m in ends]


def _rays(plot: _Plot) -> Iterator[svg.Element]:
    link, length_km = plot.link, plot.link.profile.length_km
    turn = np.linspace(0, 2 * math.pi, 73)
    km = length_km * (1 - np.cos(turn)) / 2
    widest_m = math.sqrt(250 * link.wavelength_m * length_km)
    zone_m = np.interp(km, (0, length_km), link.altitudes_m) + widest_m * np.sin(turn)
    outline = marks.polyline(zip(plot.x(km), plot.scale.y(zone_m), strict=True))
    yield marks.path(outline, fill=plot.theme.lift, opacity=0.2)
    yield marks.path(marks.polyline(_antennas(plot)), plot.line_pen)
    if pen := plot.horizon_pen:
        first, last = plot.seen.horizons
        horizons_km = first.distance_km, length_km - last.distance_km
        for antenna, horizon_km in zip(_antennas(plot), horizons_km, strict=True):
            horizon = plot.on_ground(horizon_km, link.profile.ground_m)
            yield marks.path(marks.polyline([antenna, horizon]), pen)


def _stations(plot: _Plot, names: tuple[str, str]) -> Iterator[svg.Element]:
    anchors: tuple[marks.Anchor, ...] = ("start", "end")
    feet_m = plot.link.profile.ground_m[[0, -1]]
    for (x, y), foot_m, name, anchor in zip(_antennas(plot), feet_m, names, anchors, strict=True):
        yield marks.path(
            marks.polyline([(x, y), (x, plot.scale.y(foot_m))]), Pen(plot.theme.ink, 2)
        )
        yield marks.path(marks.circle(x, y, 3.5), Pen(plot.theme.paper), fill=plot.theme.ink)
        yield marks.text(x, plot.scale.top - 12, name, anchor=anchor, bold=True)


def _tightest(plot: _Plot) -> Iterator[svg.Element]:
    seen, theme = plot.seen, plot.theme
    colour = theme.launch if seen.verdict == "clear" else theme.strong
    x, y = plot.on_ground(seen.tightest_km, plot.link.profile.surface_m)
    side = "above" if seen.clearance_m < 0 else "below"
    words = (
        f"{plot.height.text(abs(seen.clearance_m))} {side} the line "
        f"at {plot.distance.text(seen.tightest_km)}"
    )
    half_px, label_y = marks.width_px(words, bold=True) / 2 + 4, plot.scale.top + 14
    middle = min(max(x, _GUTTER_PX + half_px), plot.right - half_px)
    yield marks.path(marks.polyline([(x, y), (x, label_y + 9)]), Pen(colour, 1, "2 2"))
    yield marks.path(marks.circle(x, y, 3.5), Pen(theme.paper), fill=colour)
    yield marks.text(middle, label_y, words, colour, anchor="middle", bold=True)


def _legend(plot: _Plot, y: float) -> tuple[list[svg.Element], float]:
    drawn, x = [], float(_MARGIN_PX)
    for label, pen in _pens(plot).items():
        wide_px = 24 + marks.width_px(label)
        if x + wide_px > plot.right:
            x, y = _MARGIN_PX, y + _LINE_PX
        drawn.append(marks.path(marks.level_line(x, x + 18, y), pen))
        drawn.append(marks.text(x + 24, y, label, plot.theme.muted))
        x += wide_px + 14
    return drawn, y + _LINE_PX
