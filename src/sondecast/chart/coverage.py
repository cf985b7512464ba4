"""Draw a station's margins from above, with bearings and ranges true from the middle."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import contourpy
import numpy as np
import svg

from sondecast.chart import marks
from sondecast.chart.marks import Pen
from sondecast.chart.path_sheet import PathSheet, PathStyle, ticks
from sondecast.chart.theme import ThemeName
from sondecast.columns import Floats
from sondecast.language import tr
from sondecast.sites.locators import locator_of
from sondecast.sphere import Position, along

SHADE_EDGES_DB = (-10, 0, 10, 20, 30, 45, 60)
SHADES: dict[ThemeName, tuple[str, ...]] = {
    "light": (
        "#eceef0",
        "#cfd3d9",
        "#fde98a",
        "#b9e08e",
        "#72c7b0",
        "#4aa8d4",
        "#5583d6",
        "#7a5cc4",
    ),
    "dark": (
        "#1b2128",
        "#333b45",
        "#3b4a8f",
        "#2b7296",
        "#23998a",
        "#6bb85a",
        "#d6cf3e",
        "#fbf3b0",
    ),
}
"""Greys where no contact can be made. Then lightness runs one way, for colour-blind readers."""

_WIDTH_PX, _RIM_PX = 760, 44
_RADIUS_PX = _WIDTH_PX / 2 - _RIM_PX
_MOST_SQUARES = 260


@dataclass(frozen=True)
class Sweep:
    """Margins on radials at even bearings from north."""

    centre: Position
    ranges_km: Floats
    margin_db: Floats
    """``[radial, range]``, and NaN in a gap."""
    standard_reach_km: Floats | None
    new_squares: frozenset[str]


@dataclass(frozen=True)
class _Dial:
    sweep: Sweep
    sheet: PathSheet
    middle_y: float

    def at(self, bearing_deg: Floats | float, km: Floats | float) -> Floats:
        """Return x and y, along the last axis."""
        away_px, angle = km * _RADIUS_PX / self.sweep.ranges_km[-1], np.radians(bearing_deg)
        x, y = _WIDTH_PX / 2 + away_px * np.sin(angle), self.middle_y - away_px * np.cos(angle)
        return np.stack([x, y], axis=-1)


def render_coverage(
    sweep: Sweep, title: str, facts: str, footnotes: Sequence[str], theme: ThemeName = "light"
) -> str:
    """Return the chart as an SVG document."""
    sheet = PathSheet(PathStyle(theme, width_px=_WIDTH_PX), title, facts)
    dial = _Dial(sweep, sheet, sheet.y + _WIDTH_PX / 2 - 14)
    sheet.y += _WIDTH_PX - 10
    sheet.draw("margins", _margins(dial))
    pen = Pen(sheet.theme.strong, 1.6)
    if sweep.standard_reach_km is not None:
        sheet.draw("standard", [marks.path(_outline(dial, sweep.standard_reach_km), pen)])
    sheet.draw("squares", _squares(dial))
    sheet.draw("rings", _rings(dial))
    edges: dict[float, str] = {
        at + 1: f"{db:+}".replace("-", "−").replace("+0", "0")
        for at, db in enumerate(SHADE_EDGES_DB)
    }
    key = [tr("Margin in dB: a contact needs 0 or more. Rings are in km.")]
    key += [tr("Hatching is a gap.")] * bool(np.isnan(sweep.margin_db).any())
    key += [tr("Boxed squares are new.")] * bool(sweep.new_squares)
    sheet.colour_key(" ".join(key), SHADES[theme], edges)
    if sweep.standard_reach_km is not None:
        sheet.legend({tr("The reach in a standard atmosphere"): pen})
    return sheet.finished(footnotes)


def _margins(dial: _Dial) -> Iterator[svg.Element]:
    """Yield one path for each shade, in which a run of ranges is one piece."""
    margin_db, ranges_km = dial.sweep.margin_db, dial.sweep.ranges_km
    shades = np.where(np.isnan(margin_db), -1, np.digitize(margin_db, SHADE_EDGES_DB))
    edges_km = np.concatenate([[0], (ranges_km[1:] + ranges_km[:-1]) / 2, ranges_km[-1:]])
    pieces: dict[int, list[str]] = {}
    across = np.linspace(-0.5, 0.5, 1 + math.ceil(72 / len(shades)))
    for radial, row in enumerate(shades.tolist()):
        sides_deg, near = (radial + across) * 360 / len(shades), 0
        for shade, run in groupby(row):
            far = near + len([*run])
            corners = [
                *dial.at(sides_deg, edges_km[near]),
                *dial.at(sides_deg[::-1], edges_km[far]),
            ]
            pieces.setdefault(shade, []).append(marks.polyline(corners) + "z")
            near = far
    theme, colours = dial.sheet.theme, SHADES[dial.sheet.style.theme]
    if gaps := pieces.pop(-1, None):
        stroke = marks.path("M-1 8L8-1", Pen(theme.rule))
        yield svg.Pattern(
            id="gap", width=7, height=7, patternUnits="userSpaceOnUse", elements=[stroke]
        )
        yield marks.path("".join(gaps), fill="url(#gap)")
    for shade, its in sorted(pieces.items()):
        # The pen hides the hairlines between neighbours.
        yield marks.path("".join(its), Pen(colours[shade], 0.5), fill=colours[shade])


def _squares(dial: _Dial) -> Iterator[svg.Element]:
    """Yield the grid squares' edges and names. Near a pole they are too many to show."""
    sweep, theme = dial.sweep, dial.sheet.theme
    bearings_deg, km = np.meshgrid(np.arange(361.0), np.linspace(0, sweep.ranges_km[-1], 121))
    (lats, lons), places = along(sweep.centre, bearings_deg, km), dial.at(bearings_deg, km)
    lons = sweep.centre[1] + (lons - sweep.centre[1] + 180) % 360 - 180
    corners, owners = np.unique((lats // 1 + 1j * (lons // 2)).ravel(), return_inverse=True)
    if len(corners) <= _MOST_SQUARES and np.ptp(lons) < 180:
        lines = [
            marks.polyline(line[[*range(0, len(line) - 1, 6), -1]])
            for steps in (lats, lons / 2)
            for contours in [contourpy.contour_generator(places[..., 0], places[..., 1], steps)]
            for level in range(math.ceil(steps.min()), math.ceil(steps.max()))
            for line in map(np.asarray, contours.lines(level))
        ]
        yield marks.path("".join(lines), Pen(theme.ink, 0.6, opacity=0.35))
    areas = np.bincount(owners, km.ravel() + 1e-9)
    xs, ys = (np.bincount(owners, (km * places[..., it]).ravel()) / areas for it in (0, 1))
    for corner, area, x, y in zip(corners, areas, xs, ys, strict=True):
        name = locator_of(corner.real + 0.5, 2 * corner.imag + 1)[:4]
        if name in sweep.new_squares:
            yield marks.box(x - 17, y - 8, 34, 16, theme.ink, radius=3)
            yield marks.text(x, y, name, theme.paper, anchor="middle", size_px=10, bold=True)
        elif area > 0.35 * areas.max() and len(corners) <= _MOST_SQUARES:
            yield marks.box(x - 15, y - 6, 30, 12, theme.paper, opacity=0.6, radius=3)
            yield marks.text(x, y, name, anchor="middle", size_px=10)


def _rings(dial: _Dial) -> Iterator[svg.Element]:
    theme, range_km = dial.sheet.theme, float(dial.sweep.ranges_km[-1])
    x, y = dial.at(0, 0)
    # The labels run up the nearest edge between squares, where no name is.
    latitude, longitude = dial.sweep.centre
    east_km = (2 * round(longitude / 2) - longitude) * 111.2 * math.cos(math.radians(latitude))
    for km, label in [*ticks(0, range_km, 6, dial.sheet.units.distance)][1:]:
        radius_px = marks.px(km * _RADIUS_PX / range_km)
        yield marks.path(marks.circle(x, y, radius_px), Pen(theme.ink, 0.6, "2 3"))
        bearing_deg = math.degrees(math.asin(east_km / km)) if abs(east_km) < km / 2 else 0
        at_x, at_y = dial.at(bearing_deg, km)
        yield marks.box(at_x - 12, at_y - 6, 24, 12, theme.paper, radius=3)
        yield marks.text(at_x, at_y, label, theme.muted, anchor="middle", size_px=10)
    for bearing_deg in range(0, 360, 10):
        ends = dial.at(bearing_deg, range_km * np.array([1, 1.018, 1.07]))
        yield marks.path(marks.polyline(ends[:2]), Pen(theme.muted))
        if bearing_deg % 30 == 0:
            yield marks.text(ends[2, 0], ends[2, 1], f"{bearing_deg:03}°", anchor="middle")
    yield marks.path(marks.circle(x, y, 4), Pen(theme.paper, 1.5), fill=theme.ink)


def _outline(dial: _Dial, reach_km: Floats) -> str:
    bearings_deg = np.arange(len(reach_km)) * 360 / len(reach_km)
    return marks.polyline(dial.at(bearings_deg, np.nan_to_num(reach_km))) + "z"
