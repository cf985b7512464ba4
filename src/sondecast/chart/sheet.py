"""The page that a windgram is drawn on: its scales, what is on it, and where there is room."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import svg
from numpy.typing import NDArray

from sondecast.chart import marks
from sondecast.chart.selection import ChartOptions
from sondecast.chart.theme import RECOLOURABLE, THEMES
from sondecast.columns import Floats
from sondecast.day.forecast import DayForecast, Flags
from sondecast.drafts import shared_draft
from sondecast.language import spoken
from sondecast.sharing import Made, once
from sondecast.units import UNITS

Scalable = TypeVar("Scalable", float, Floats)
Bounds = tuple[float, float, float, float]
"""Left, top, right, bottom."""
LegendKeys = dict[str, tuple[int, Sequence[svg.Element]]]
"""The legend's ranks and samples, by English label."""

MARGIN_PX = 10
_LEFT_GUTTER_PX, _RIGHT_GUTTER_PX = 62, 46
_LABEL_HEIGHT_PX = 14
_MOST_HIDDEN = 0.03
# A barb can give way to a label, but another label cannot.
_COVERED_WEIGHT = 10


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


class Rows(NamedTuple):
    """A block of a chart, drawn from y = 0 down."""

    markup: str
    height_px: float
    keys: LegendKeys = {}  # noqa: RUF012


class Sheet:
    """A page that is filled from the top down, in pixels. ``cursor`` is the next free row."""

    def __init__(self, forecast: DayForecast, options: ChartOptions) -> None:
        may_be_recoloured = options.with_geometry and options.theme == "light"
        self.theme = RECOLOURABLE if may_be_recoloured else THEMES[options.theme]
        self.options, self.units = options, UNITS[options.units]
        self.width = options.width_px
        self.room_px = self.width - 2 * MARGIN_PX
        self.left, self.right = _LEFT_GUTTER_PX, self.width - _RIGHT_GUTTER_PX
        span_s, span_px = (forecast.starts_s[0], forecast.ends_s[-1]), (self.left, self.right)
        self.step_x: Floats = np.interp(forecast.elapsed_s, span_s, span_px)
        self.cell_left: Floats = np.interp(forecast.starts_s, span_s, span_px)
        self.cell_right: Floats = np.interp(forecast.ends_s, span_s, span_px)
        self.column_px = float((self.cell_right - self.cell_left).min())
        self._layout = options.width_px, options.theme, options.with_geometry
        key = Sheet, options.scene, self._layout, options.flights
        self._variants = once(forecast.profile, key, object)
        """Stands for all the charts that differ from this in units, clock, craft or language."""
        self.draft = shared_draft()
        self._clear()

    def _clear(self) -> None:
        self.cursor: float = 0
        self.elements: list[svg.Element] = []
        self.keys: LegendKeys = {}
        self._taken = array("d")
        """Each box's bounds and weight, in a row that NumPy reads at once."""
        self._covered: list[Bounds] = []

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """Return what ``make`` gives, which the chart's variants share if their keys are equal.

        A key must hold all that the result owes to the units, the clock and the craft. All
        languages share the result, so its words and numbers must be those of a draft.
        """
        return once(self._variants, key, make)

    def add_layer(self, key: Hashable, draw: Callable[["Sheet"], Made]) -> Made:
        """Draw ``once`` on a blank sheet, lay that on top, and return what ``draw`` returned."""
        layer, result = self.once(key, lambda: self._apart(draw))
        self.elements += layer.elements
        self.keys |= layer.keys
        self._taken += layer._taken
        self._covered += layer._covered
        return result

    def rows(self, key: Hashable, draw: Callable[["Sheet"], Made]) -> tuple[Rows, Made]:
        """Draw ``once`` from the top of a blank sheet, and return that with ``draw``'s result."""
        return self.once(key, lambda: self.rows_apart(draw))

    def common_rows(self, key: Hashable, draw: Callable[["Sheet"], None]) -> Rows:
        """Return rows that owe nothing to the forecast, laid out for the language spoken.

        They are drawn ``once`` for all charts with this key and these units.
        """
        key = key, self._layout, self.options.units, spoken()
        return once(Sheet, key, lambda: self.rows_apart(draw))[0]

    def rows_apart(self, draw: Callable[["Sheet"], Made]) -> tuple[Rows, Made]:
        """Draw from the top of a blank sheet, and return that with ``draw``'s result."""
        blank, result = self._apart(draw)
        return Rows(
            "".join([it.as_str() for it in blank.elements]), blank.cursor, blank.keys
        ), result

    def _apart(self, draw: Callable[["Sheet"], Made]) -> tuple["Sheet", Made]:
        blank = object.__new__(Sheet)  # `copy` takes several times as long.
        vars(blank).update(vars(self))
        blank._clear()
        return blank, draw(blank)

    def english_px(self, words: str, *, bold: bool = False) -> float:
        """Return the width of a draft's words in English. Translations are fitted to it."""
        return marks.width_px(self.draft.in_english(words), bold=bold)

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
        """Add to the legend, lowest ranks first. Draw the sample about the origin, 24 px wide.

        The label is a ``marked`` message, which the legend translates.
        """
        self.keys[label] = rank, sample

    def row_label(
        self, y: float, words: str, colour: str | None = None, *, bold: bool = False
    ) -> svg.Element:
        """Return a row's label, fitted to the gutter, which is as wide in every language."""
        x = self.left - 6
        return marks.text(x, y, words, colour, anchor="end", bold=bold, room_px=x - 2)

    def reserve(self, x: float, y: float, half_width: float, half_height: float) -> None:
        """Keep labels away from here."""
        self._taken.extend((x - half_width, y - half_height, x + half_width, y + half_height, 1))

    def reserve_each(
        self, x: Floats, y: Floats, half_width: Floats | float, half_height: Floats | float
    ) -> None:
        """Keep labels away from many boxes."""
        bounds = x - half_width, y - half_height, x + half_width, y + half_height
        self._taken.frombytes(np.array([*bounds, np.ones(len(x))]).T.tobytes())

    def cover(self, x: float, y: float, half_width: float, half_height: float) -> None:
        """Reserve the place of a symbol or a label, which nothing may overprint."""
        x, y = float(x), float(y)
        self._covered.append((x - half_width, y - half_height, x + half_width, y + half_height))
        self._taken.extend((*self._covered[-1], _COVERED_WEIGHT))

    def are_covered(self, boxes: Floats) -> Flags:
        """Return whether each ``[x, y, half width, half height]`` overprints a symbol or label."""
        x, y, half_width, half_height = boxes.T[..., None]
        left, top, right, bottom = np.array(self._covered).reshape(-1, 4).T
        is_level = (top - half_height < y) & (y < bottom + half_height)
        is_across = (left - half_width < x) & (x < right + half_width)
        return np.asarray((is_level & is_across).any(axis=1))

    def find_room(self, places: Floats, half_widths: Floats, half_height: float) -> Floats:
        """Find the first of each box's ``places[box, n, 2]`` where it hides least.

        Return ``[box, 3]``: x, y, and the share that is hidden. Boxes take no room from each other.
        """
        half_width = half_widths[:, None]
        x = places[..., 0].clip(self.left + half_width + 1, self.right - half_width - 1)
        y = places[..., 1]
        boxes = np.array([x - half_width, y - half_height, x + half_width, y + half_height])
        taken = np.frombuffer(self._taken).reshape(-1, 5).T.copy()
        # Most of what is taken lies far from all of a box's places, and hides nothing.
        first, last = boxes[:2].min(axis=2, keepdims=True), boxes[2:].max(axis=2, keepdims=True)
        is_across = (taken[0] < last[0]) & (taken[2] > first[0])
        box, near = (is_across & (taken[1] < last[1]) & (taken[3] > first[1])).nonzero()
        theirs = taken[:, near, None]
        key = _hidden_px2, boxes.shape, boxes.tobytes(), box.tobytes(), theirs.tobytes()
        hidden_px2 = self.once(key, lambda: _hidden_px2(boxes, box, theirs))
        best = np.arange(len(x)), hidden_px2.argmin(axis=1)
        return np.array([x[best], y[best], hidden_px2[best] / (4 * half_widths * half_height)]).T

    def label(
        self, words: str, colour: str, places: Floats, *, optional: bool = False, bold: bool = False
    ) -> list[svg.Element]:
        """Return a label at the best of ``places``. An optional one is dropped if it hides much."""
        half_width, half_height = self.english_px(words, bold=bold) / 2 + 2, _LABEL_HEIGHT_PX / 2
        x, y, hiding = self.find_room(places[None], np.array([half_width]), half_height)[0].tolist()
        if optional and hiding > _MOST_HIDDEN:
            return []
        self.cover(x, y, half_width - 1, half_height - 1)
        corner, size = (x - half_width, y - half_height), (2 * half_width, 2 * half_height)
        return [
            marks.box(*corner, *size, self.theme.paper, opacity=0.85, radius=3),
            marks.text(x, y, words, colour, anchor="middle", bold=bold, room_px=size[0] - 2),
        ]


def _hidden_px2(boxes: Floats, box: NDArray[np.intp], theirs: Floats) -> Floats:
    """Return what each box hides at each of its places. ``theirs[:, n]`` is near ``box[n]``."""
    hidden_px2 = np.zeros(boxes.shape[1:])
    if len(box):
        mine = boxes if boxes.shape[1] == 1 else boxes[:, box]
        overlaps = np.minimum(mine[2:], theirs[2:4])
        overlaps -= np.maximum(mine[:2], theirs[:2])
        across, down = np.maximum(overlaps, 0, out=overlaps)
        across *= down
        across *= theirs[4]
        starts = np.concatenate([[0], (box[1:] != box[:-1]).nonzero()[0] + 1])
        hidden_px2[box[starts]] = np.add.reduceat(across, starts).round()
    return hidden_px2
