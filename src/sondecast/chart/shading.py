"""The backdrop: stability in colour, cloud as a hatched veil, and isotherms."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import svg
from contourpy import ContourGenerator, FillType, LineType, contour_generator

from sondecast.chart import marks
from sondecast.chart.air import LAPSE_BOUNDS, Air
from sondecast.chart.curves import simplified
from sondecast.chart.marks import Pen
from sondecast.chart.sheet import Sheet
from sondecast.columns import Floats

STABILITY_CLASSES = (
    "very-unstable",
    "unstable",
    "conditional-strong",
    "conditional",
    "near-neutral",
    "stable",
    "inverted",
    "strong-inversion",
)
_CLOUD_CLASSES = ("light", "medium", "dense")
_VEIL_OPACITY = (0.1, 0.18, 0.3)
_ISOTHERMS_C = (0, 10, 20)
_SHORTEST_ISOTHERM_PX = 36  # Any shorter would vanish under its own label.


@dataclass(frozen=True)
class Isotherm:
    words: str
    colour: str
    points: Floats


def draw_stability(sheet: Sheet, grids: list[Air]) -> bool:
    """Each class is painted over the more stable ones, so no seam shows. False if none is."""
    lower_bounds, upper_bounds = (-np.inf, *LAPSE_BOUNDS), (*LAPSE_BOUNDS, np.inf)
    classes = zip(STABILITY_CLASSES, lower_bounds, upper_bounds, sheet.theme.stability, strict=True)
    contours = [(air.lapse, _contours(air, air.lapse)) for air in grids]
    fills = []
    for name, lower, upper, colour in reversed(list(classes)):
        outline = "".join(
            _region(generator, -np.inf, upper)
            for lapse, generator in contours
            if (lapse > lower).any()
        )
        if outline:
            fills.append(marks.group(name, [marks.path(outline, fill=colour)]))
    sheet.draw("stability", fills)
    return bool(fills)


def draw_cloud(sheet: Sheet, grids: list[Air]) -> None:
    """Hatching tells cloud from the blues of stable air without relying on hue."""
    colour = sheet.theme.cloud
    hatch_pen = Pen(colour, 0.7, opacity=0.4)
    contours = [_contours(air, air.cloudiness) for air in grids]
    veils: list[svg.Element] = []
    samples: list[svg.Element] = []
    for index, (name, opacity) in enumerate(zip(_CLOUD_CLASSES, _VEIL_OPACITY, strict=True)):
        if outline := "".join(_region(generator, index + 1, np.inf) for generator in contours):
            veils.append(marks.group(name, [marks.path(outline, fill=colour, opacity=opacity)]))
        samples.append(marks.box(8 * index - 12, -6, 24 - 8 * index, 12, colour, opacity=opacity))
    if veils:
        sheet.draw("cloud", [*veils, marks.path("".join(map(_hatching, grids)), hatch_pen)])
        strokes = "".join(f"M{x} 6l12-12" for x in (-12, -6, 0))
        sheet.explain("Damp air to cloud", *samples, marks.path(strokes, hatch_pen), rank=7)


def draw_isotherms(sheet: Sheet, grids: list[Air]) -> list[Isotherm]:
    """Returns each piece, to be labelled once the rest is drawn."""
    contours = [_contours(air, air.temperature_c) for air in grids]
    unit, pieces = sheet.units.temperature, []
    for value_c in _ISOTHERMS_C:
        freezing = value_c == 0
        lines = [
            line
            for each in contours
            for line in cast(list[Floats], each.lines(value_c))
            if freezing or np.ptp(line, axis=0).max() >= _SHORTEST_ISOTHERM_PX
        ]
        if not lines:
            continue
        pen = Pen(sheet.theme.freezing, 1.7) if freezing else Pen(sheet.theme.isotherm, 0.6)
        data = "".join(marks.polyline(simplified(line)) for line in lines)
        sheet.draw(f"isotherm-{value_c}", [marks.path(data, pen)])
        sample = marks.path(marks.level_line(-11, 11, 0), pen)
        sheet.explain("Freezing level" if freezing else "Isotherm", sample, rank=6)
        colour = pen.colour if freezing else sheet.theme.muted
        pieces += [Isotherm(unit.digits(value_c) + unit.symbol, colour, line) for line in lines]
    return pieces


def label_isotherms(sheet: Sheet, pieces: list[Isotherm], top: float, ground_y: float) -> None:
    """On the line or touching it, wherever that hides least. A scrap needs no second label."""
    labelled: list[Isotherm] = []
    for piece in sorted(pieces, key=lambda piece: -len(piece.points)):
        is_scrap = np.ptp(piece.points, axis=0).max() < _SHORTEST_ISOTHERM_PX
        if is_scrap and any(other.words == piece.words for other in labelled):
            continue
        along = piece.points[np.argsort(piece.points[:, 0])]
        places = np.concatenate([along + np.array([0, rise]) for rise in (0, -6, 6)])
        places[:, 1] = places[:, 1].clip(top + 8, ground_y - 8)
        sheet.draw("isotherm-label", sheet.label(piece.words, piece.colour, places))
        labelled.append(piece)


def _contours(air: Air, field: Floats) -> ContourGenerator:
    return contour_generator(
        air.x, air.y, field, line_type=LineType.Separate, fill_type=FillType.OuterOffset
    )


def _region(generator: ContourGenerator, lower: float, upper: float) -> str:
    polygons, offsets = cast(tuple[list[Floats], list[list[int]]], generator.filled(lower, upper))
    rings = (
        simplified(ring)
        for points, starts in zip(polygons, offsets, strict=True)
        for ring in np.split(points, starts[1:-1])
    )
    return "".join(marks.polyline(ring[:-1]) + "z" for ring in rings if len(ring) > 3)


def _hatching(air: Air) -> str:
    """Strokes along every other diagonal of the grid. A pattern fill would need an id."""
    across, up = air.x.shape
    below_top = np.diff(air.y, axis=1, prepend=np.inf) < 0
    cloudy = (air.cloudiness > 1) & below_top
    strokes = []
    for offset in range(-across, up, 2):
        x, y = air.x.diagonal(offset), air.y.diagonal(offset)
        edges = np.flatnonzero(np.diff(cloudy.diagonal(offset), prepend=False, append=False))
        strokes += [
            marks.polyline([(x[first], y[first]), (x[stop - 1], y[stop - 1])])
            for first, stop in edges.reshape(-1, 2)
            if stop - first > 1
        ]
    return "".join(strokes)
