"""The page that a windgram is drawn on: its scales, what is on it, and where there is room."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.selection import ChartOptions
from sondecast.chart.theme import RECOLOURABLE, THEMES
from sondecast.columns import Floats
from sondecast.day.forecast import DayForecast
from sondecast.day.wording import Words
from sondecast.units import UNITS

Scalable = TypeVar("Scalable", float, Floats)
Bounds = tuple[float, float, float, float]
"""Left, top, right, bottom."""

MARGIN_PX = 10
_LEFT_GUTTER_PX, _RIGHT_GUTTER_PX = 62, 46
_LABEL_HEIGHT_PX = 14
_MOST_HIDDEN = 0.03
# A barb can give way to a label, but another label cannot.
_COVERED_WEIGHT = 9


@dataclass(frozen=True)
class HeightScale:
    """Maps a range of heights onto the rows of pixels from ``top`` to ``bottom``."""

    lowest_m: float
    highest_m: float
    top: float
    bottom: float

    def y(self, height_m: Scalable) -> Scalable:
        per_m = (self.bottom - self.top) / (self.highest_m - self.lowest_m)
        return self.bottom - (height_m - self.lowest_m) * per_m


class Sheet:
    """A page that is filled from the top down, in pixels. ``cursor`` is the next free row."""

    def __init__(self, forecast: DayForecast, options: ChartOptions) -> None:
        may_be_recoloured = options.with_geometry and options.theme == "light"
        self.theme = RECOLOURABLE if may_be_recoloured else THEMES[options.theme]
        self.options, self.units = options, UNITS[options.units]
        self.words = Words(options.units, with_minutes=True)
        self.width = options.width_px
        self.room_px = self.width - 2 * MARGIN_PX
        self.left, self.right = _LEFT_GUTTER_PX, self.width - _RIGHT_GUTTER_PX
        span_s, span_px = (forecast.starts_s[0], forecast.ends_s[-1]), (self.left, self.right)
        self.step_x: Floats = np.interp(forecast.elapsed_s, span_s, span_px)
        self.cell_left: Floats = np.interp(forecast.starts_s, span_s, span_px)
        self.cell_right: Floats = np.interp(forecast.ends_s, span_s, span_px)
        self.column_px = float((self.cell_right - self.cell_left).min())
        self.cursor: float = MARGIN_PX
        self.elements: list[svg.Element] = []
        self.keys: dict[str, tuple[int, Sequence[svg.Element]]] = {}
        """The legend's ranks and samples, by label."""
        self._taken: list[Bounds] = []
        self._covered: list[Bounds] = []

    def advance(self, height_px: float) -> float:
        """Claim a row, and return its middle."""
        self.cursor += height_px
        return self.cursor - height_px / 2

    def draw(
        self,
        name: str,
        elements: Iterable[svg.Element],
        *,
        anchor: marks.Anchor | None = None,
        at: int | None = None,
    ) -> None:
        """Add a named group on top, or behind all added since the sheet held ``at`` elements."""
        if elements := list(elements):
            place = len(self.elements) if at is None else at
            self.elements.insert(place, marks.group(name, elements, anchor=anchor))

    def explain(self, label: str, *sample: svg.Element, rank: int) -> None:
        """Add to the legend, lowest ranks first. Draw the sample about the origin, 24 px wide."""
        self.keys[label] = rank, sample

    def reserve(self, x: float, y: float, half_width: float, half_height: float) -> None:
        """Keep labels away from here."""
        self._taken.append((x - half_width, y - half_height, x + half_width, y + half_height))

    def cover(self, x: float, y: float, half_width: float, half_height: float) -> None:
        """Reserve the place of a symbol or a label, which nothing may overprint."""
        self.reserve(x, y, half_width, half_height)
        self._covered.append(self._taken[-1])

    def is_covered(self, x: float, y: float, half_width: float, half_height: float) -> bool:
        """Return whether a box would overprint a symbol or a label."""
        return any(
            left - half_width < x < right + half_width
            and top - half_height < y < bottom + half_height
            for left, top, right, bottom in self._covered
        )

    def find_room(
        self, places: Floats, half_width: float, half_height: float
    ) -> tuple[float, float, float]:
        """Return the first of ``places[n, 2]`` where a box hides least: x, y, the share hidden."""
        x = np.clip(places[:, :1], self.left + half_width + 1, self.right - half_width - 1)
        y = places[:, 1:]
        taken = self._taken + self._covered * _COVERED_WEIGHT
        left, top, right, bottom = np.array(taken).reshape(-1, 4).T
        across = np.minimum(right, x + half_width) - np.maximum(left, x - half_width)
        down = np.minimum(bottom, y + half_height) - np.maximum(top, y - half_height)
        hidden_px2 = (across.clip(0) * down.clip(0)).sum(axis=1).round()
        best = int(hidden_px2.argmin())
        return x[best, 0], y[best, 0], hidden_px2[best] / (4 * half_width * half_height)

    def label(
        self, words: str, colour: str, places: Floats, *, optional: bool = False, bold: bool = False
    ) -> list[svg.Element]:
        """Return a label at the best of ``places``. An optional one is dropped if it hides much."""
        half_width, half_height = marks.width_px(words, bold=bold) / 2 + 2, _LABEL_HEIGHT_PX / 2
        x, y, hiding = self.find_room(places, half_width, half_height)
        if optional and hiding > _MOST_HIDDEN:
            return []
        self.cover(x, y, half_width - 1, half_height - 1)
        corner, size = (x - half_width, y - half_height), (2 * half_width, 2 * half_height)
        return [
            marks.box(*corner, *size, self.theme.paper, opacity=0.85, radius=3),
            marks.text(x, y, words, colour, anchor="middle", bold=bold),
        ]
