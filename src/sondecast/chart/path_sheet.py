"""The page that a radio path's charts share: its heading, axes, legend and small print."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.sheet import HeightScale, Scalable
from sondecast.chart.theme import THEMES, ThemeName
from sondecast.columns import Floats
from sondecast.language import tr, with_own_marks
from sondecast.physics.path.link import Link
from sondecast.text import printable
from sondecast.units import UNITS, Unit, UnitSystem

WIDTHS_PX = (320, 2000)
MARGIN_PX, GUTTER_PX = 12, 56

_LINE_PX, _LONGEST_NAME, _SWATCH_PX = 17, 20, 10


@dataclass(frozen=True)
class PathStyle:
    theme: ThemeName = "light"
    units: UnitSystem = "metric"
    width_px: int = 900


USUAL_STYLE = PathStyle()


class PathSheet:
    """A page that is filled from the top down. ``y`` is the middle of the next line of text."""

    def __init__(self, style: PathStyle, title: str, facts: str) -> None:
        self.style, self.theme, self.units = style, THEMES[style.theme], UNITS[style.units]
        self.right = style.width_px - MARGIN_PX - 6
        self.y = 20.0
        self._title, self._facts = title, facts
        self._groups: list[svg.Element] = []
        heading = self._paragraphs([title], self.theme.ink, 16, bold=True)
        self.draw("heading", heading + self._paragraphs([facts], self.theme.muted, marks.SMALL_PX))

    def draw(self, name: str, elements: Iterable[svg.Element]) -> None:
        self._groups.append(marks.group(name, elements))

    def height_scale(self, lowest_m: float, highest_m: float) -> HeightScale:
        """Claim the rows of the plot, with a line of labels above it and below."""
        top = self.y + 22
        bottom = top + min(340, max(210, 0.36 * self.style.width_px))
        self.y = bottom + 42
        return HeightScale(lowest_m, highest_m, top, bottom)

    def height_ticks(self, scale: HeightScale) -> list[tuple[float, str]]:
        return list(ticks(scale.lowest_m, scale.highest_m, 7, self.units.height))

    def height_axis(self, scale: HeightScale) -> Iterator[svg.Element]:
        x, muted = GUTTER_PX - 8, self.theme.muted
        yield marks.text(x, scale.top - 12, self.units.height.symbol, muted, anchor="end")
        for height_m, label in self.height_ticks(scale):
            yield marks.text(x, scale.y(height_m), label, muted, anchor="end")

    def tick(self, x: float, scale: HeightScale, words: str) -> Iterator[svg.Element]:
        yield marks.path(f"M{marks.px(x)} {marks.px(scale.bottom)}v5", Pen(self.theme.muted))
        yield marks.text(x, scale.bottom + 16, words, self.theme.muted, anchor="middle")

    def legend(self, pens: Mapping[str, Pen]) -> None:
        drawn, x = [], float(MARGIN_PX)
        for label, pen in pens.items():
            wide_px = 24 + marks.width_px(label)
            if x + wide_px > self.right:
                x, self.y = MARGIN_PX, self.y + _LINE_PX
            drawn.append(marks.path(marks.level_line(x, x + 18, self.y), pen))
            drawn.append(marks.text(x + 24, self.y, label, self.theme.muted))
            x += wide_px + 14
        self.y += _LINE_PX
        self.draw("legend", drawn)

    def colour_key(self, title: str, colours: Sequence[str], labels: Mapping[float, str]) -> None:
        """Draw a row of swatches. Each label is keyed by how many swatches lie to its left."""
        muted, each_px = self.theme.muted, min(34, (self.right - MARGIN_PX) // len(colours))
        first, *more = marks.wrapped(title, self.style.width_px - MARGIN_PX - 2)
        drawn = [marks.text(MARGIN_PX, self.y, first, muted)]
        for line in more:
            self.y += _LINE_PX
            drawn.append(marks.text(MARGIN_PX, self.y, line, muted))
        top = self.y + 10
        for at, colour in enumerate(colours):
            drawn.append(marks.box(MARGIN_PX + at * each_px, top, each_px, _SWATCH_PX, colour))
        outline = f"M{MARGIN_PX} {marks.px(top)}h{each_px * len(colours)}v{_SWATCH_PX}H{MARGIN_PX}z"
        drawn.append(marks.path(outline, Pen(self.theme.rule)))
        for place, label in labels.items():
            drawn.append(
                marks.text(MARGIN_PX + place * each_px, top + 20, label, muted, anchor="middle")
            )
        self.y = top + 42
        self.draw("colours", drawn)

    def finished(self, footnotes: Sequence[str]) -> str:
        """Add the small print, and return the SVG document."""
        self.y += 4
        self.draw("footnotes", self._paragraphs(footnotes, self.theme.muted, 10))
        width_px, height_px = self.style.width_px, marks.px(self.y)
        font = {"font-family": marks.FONT_FAMILY, "font-size": "12", "fill": self.theme.ink}
        document = svg.SVG(
            width=width_px,
            height=height_px,
            viewBox=svg.ViewBoxSpec(0, 0, width_px, height_px),
            elements=[
                svg.Title(text=svg.escape(self._title)),
                svg.Desc(text=svg.escape(self._facts)),
                marks.box(0, 0, width_px, self.y, self.theme.paper),
                *self._groups,
            ],
            extra={"role": "img", "stroke-linejoin": "round", **font},
        )
        return marks.document_text(document)

    def _paragraphs(
        self, texts: Sequence[str], colour: str, size_px: int, bold: bool = False
    ) -> list[svg.Element]:
        drawn, room_px = [], self.style.width_px - 2 * MARGIN_PX
        for text in texts:
            for line in marks.wrapped(text, room_px, size_px, bold=bold):
                drawn.append(
                    marks.text(MARGIN_PX, self.y, line, colour, size_px=size_px, bold=bold)
                )
                self.y += 1.35 * size_px
        return drawn


@dataclass(frozen=True)
class SideView:
    """A plot of heights along a link."""

    sheet: PathSheet
    link: Link
    scale: HeightScale

    def x(self, km: Scalable) -> Scalable:
        return GUTTER_PX + km * (self.sheet.right - GUTTER_PX) / self.link.profile.length_km

    def line(self, heights_m: Floats) -> str:
        """Return path data through the highest point of each pixel, so no peak is lost."""
        xs = self.x(self.link.profile.distance_km)
        columns = xs // 1
        by_height = np.lexsort((heights_m, columns))
        highest = by_height[np.diff(columns[by_height], append=np.inf) > 0]
        kept = np.unique([0, *highest, len(xs) - 1])
        ys = self.scale.y(heights_m[kept]).clip(self.scale.top, self.scale.bottom)
        return marks.polyline(zip(xs[kept], ys, strict=True))

    def under(self, heights_m: Floats) -> str:
        return f"{self.line(heights_m)}V{marks.px(self.scale.bottom)}H{GUTTER_PX}z"

    @property
    def antennas(self) -> list[tuple[float, float]]:
        ends = zip((GUTTER_PX, self.sheet.right), self.link.altitudes_m, strict=True)
        return [(x, self.scale.y(altitude_m)) for x, altitude_m in ends]

    def axes(self) -> Iterator[svg.Element]:
        sheet, scale, wide_px = self.sheet, self.scale, self.sheet.right - GUTTER_PX
        unit = sheet.units.distance
        yield marks.box(GUTTER_PX, scale.top, wide_px, scale.bottom - scale.top, sheet.theme.cell)
        yield from sheet.height_axis(scale)
        for km, label in ticks(0, self.link.profile.length_km, wide_px / 55, unit):
            yield from sheet.tick(self.x(km), scale, label if km else f"0 {unit.symbol}")

    def stations(self, names: Sequence[str]) -> Iterator[svg.Element]:
        anchors: tuple[marks.Anchor, ...] = ("start", "end")
        theme, feet_m = self.sheet.theme, self.link.profile.ground_m[[0, -1]]
        for (x, y), foot_m, name, anchor in zip(self.antennas, feet_m, names, anchors, strict=True):
            yield marks.path(marks.polyline([(x, y), (x, self.scale.y(foot_m))]), Pen(theme.ink, 2))
            yield marks.path(marks.circle(x, y, 3.5), Pen(theme.paper), fill=theme.ink)
            yield marks.text(x, self.scale.top - 12, name, anchor=anchor, bold=True)


def shown_names(names: Sequence[str]) -> list[str]:
    return [printable(name)[:_LONGEST_NAME] for name in names]


def link_facts(link: Link, distance: Unit) -> str:
    mhz = with_own_marks(f"{1000 * link.frequency_ghz:,.6g}")
    return f"{distance.text(link.profile.length_km)} · {mhz}\u00a0MHz"


def path_title(names: Sequence[str], outcome: str) -> str:
    first, last = names
    return tr("{station} to {other}: {outcome}", station=first, other=last, outcome=outcome)


def ticks(low: float, high: float, most: float, unit: Unit) -> Iterator[tuple[float, str]]:
    """Yield ticks at round numbers of the unit: each one's place in metres or km, and its label."""
    step = marks.round_step((high - low) * unit.factor / most) / unit.factor
    for count in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1):
        yield count * step, with_own_marks(f"{count * step * unit.factor:,.6g}".replace("-", "−"))
