"""Draw a windgram's backdrop: stability in colour, cloud as a hatched veil, and isotherms.

The air is first put on a fine grid of time and height, and then contoured.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import cast

import numpy as np
import svg
from contourpy import ContourGenerator, FillType, LineType, contour_generator

from sondecast.chart import marks
from sondecast.chart.curves import resampled, simplified
from sondecast.chart.marks import Pen
from sondecast.chart.sheet import HeightScale, Sheet
from sondecast.columns import Floats
from sondecast.contract.profile import Surface
from sondecast.day.forecast import DayForecast
from sondecast.day.levels import LevelsAloft
from sondecast.day.numbers import number
from sondecast.language import marked

# Upper bounds, in °C per 1000 ft, of every stability class but the last.
_LAPSE_BOUNDS = (-3, -2.5, -2, -1.5, -1.2, 0, 0.5)
_THOUSAND_FEET_M = 304.8
# A ground layer can be ten times steeper than any class, and would tint its neighbours.
_LAPSE_LIMITS = (-3.4, 0.9)
# Cloudiness passes 1, 2 and 3 where cloud becomes light, medium and dense.
_CLOUDINESS_BY_DEPRESSION_K = ((0, 0.5, 1.5, 3, 9), (3.5, 3, 2, 1, -3))
_CLOUDINESS_BY_PERCENT = ((0, 30, 60, 85, 100), (0, 1, 2, 3, 3.6))
_GRID_PX = 3


_STABILITY_CLASSES = (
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
class AirGrid:
    """The air of an unbroken run of steps, as ``[across, up]``, up to the top level."""

    x: Floats
    y: Floats
    lapse: Floats
    temperature_c: Floats
    cloudiness: Floats


@dataclass(frozen=True)
class Isotherm:
    """One drawn piece of an isotherm, with the colour of its label."""

    value_c: float
    colour: str
    is_scrap: bool
    places: Floats
    """Where its label may stand."""


def gridded_air(forecast: DayForecast, sheet: Sheet, scale: HeightScale) -> list[AirGrid]:
    """Return a grid of the air for each unbroken run of steps that have levels."""
    grids = []
    for run in forecast.runs(np.isfinite(forecast.column_top_m)):
        tops_m = forecast.column_top_m[run]
        depth_px = scale.y(forecast.ground_m) - scale.y(float(tops_m.max()))
        heights_m = np.linspace(forecast.ground_m, tops_m.max(), int(depth_px / _GRID_PX) + 2)
        left, right = sheet.cell_left[run][0], sheet.cell_right[run][-1]
        x = np.linspace(left, right, int((right - left) / _GRID_PX) + 2)
        columns = np.array(
            [
                _column(forecast.ground_m, hour.surface, sounding, heights_m)
                for hour, sounding in zip(forecast.hours[run], forecast.soundings[run], strict=True)
            ]
        )
        step_x = sheet.step_x[run]
        y = scale.y(np.minimum(heights_m, resampled(step_x, tops_m[:, None], x)))
        fields = (resampled(step_x, columns[:, field], x) for field in range(3))
        grids.append(AirGrid(np.repeat(x[:, None], len(heights_m), axis=1), y, *fields))
    return grids


def draw_stability(sheet: Sheet, grids: list[AirGrid]) -> bool:
    """Colour the air by its stability, and return whether there was any to colour.

    Each class is painted over the more stable ones, so that no seam shows.
    """
    lower_bounds, upper_bounds = (-np.inf, *_LAPSE_BOUNDS), (*_LAPSE_BOUNDS, np.inf)
    classes = zip(
        _STABILITY_CLASSES, lower_bounds, upper_bounds, sheet.theme.stability, strict=True
    )
    contours = [(air.lapse, _contours(air, air.lapse)) for air in grids]
    painted = list(classes)[::-1]
    outlines = _outlines(
        [
            ring
            for lapse, generator in contours
            if (lapse > lower).any()
            for ring in _rings(generator, -np.inf, upper)
        ]
        for _, lower, upper, _ in painted
    )
    fills = [
        marks.group(name, [marks.path(outline, fill=colour)])
        for (name, _, _, colour), outline in zip(painted, outlines, strict=True)
        if outline
    ]
    sheet.draw("stability", fills)
    return bool(fills)


def draw_cloud(sheet: Sheet, grids: list[AirGrid]) -> None:
    """Veil and hatch damp air and cloud. Hatching tells it from stable air without using hue."""
    colour = sheet.theme.cloud
    hatch_pen = Pen(colour, 0.7, opacity=0.4)
    contours = [_contours(air, air.cloudiness) for air in grids if (air.cloudiness > 1).any()]
    outlines = _outlines(
        [ring for generator in contours for ring in _rings(generator, least, np.inf)]
        for least in (1, 2, 3)
    )
    veils: list[svg.Element] = []
    samples: list[svg.Element] = []
    for index, (name, opacity) in enumerate(zip(_CLOUD_CLASSES, _VEIL_OPACITY, strict=True)):
        if outline := outlines[index]:
            veils.append(marks.group(name, [marks.path(outline, fill=colour, opacity=opacity)]))
        samples.append(marks.box(8 * index - 12, -6, 24 - 8 * index, 12, colour, opacity=opacity))
    if veils:
        sheet.draw("cloud", [*veils, marks.path("".join(map(_hatching, grids)), hatch_pen)])
        strokes = "".join(f"M{x} 6l12-12" for x in (-12, -6, 0))
        sheet.explain(marked("Damp air to cloud"), *samples, marks.path(strokes, hatch_pen), rank=7)


def draw_isotherms(
    sheet: Sheet, grids: list[AirGrid], top: float, ground_y: float
) -> list[Isotherm]:
    """Draw the isotherms, and return their pieces, longest first, to be labelled later."""
    contours = [_contours(air, air.temperature_c) for air in grids]
    pieces = []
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
        data = "".join(map(marks.polyline, simplified(lines)))
        sheet.draw(f"isotherm-{value_c}", [marks.path(data, pen)])
        sample = marks.path(marks.level_line(-11, 11, 0), pen)
        sheet.explain(marked("Freezing level") if freezing else marked("Isotherm"), sample, rank=6)
        colour = pen.colour if freezing else sheet.theme.muted
        pieces += [_to_label(value_c, colour, line, top, ground_y) for line in lines]
    return sorted(pieces, key=lambda piece: -len(piece.places))


def _to_label(value_c: float, colour: str, line: Floats, top: float, ground_y: float) -> Isotherm:
    along = line[np.argsort(line[:, 0])]
    places = np.concatenate([along + np.array([0, rise]) for rise in (0, -6, 6)])
    places[:, 1] = places[:, 1].clip(top + 8, ground_y - 8)
    return Isotherm(value_c, colour, np.ptp(line, axis=0).max() < _SHORTEST_ISOTHERM_PX, places)


def label_isotherms(sheet: Sheet, pieces: list[Isotherm]) -> None:
    """Label each piece where that hides least. A very short piece needs no second label."""
    unit = sheet.units.temperature
    labelled: list[Isotherm] = []
    for piece in pieces:
        if piece.is_scrap and any(other.value_c == piece.value_c for other in labelled):
            continue
        words = unit.digits(piece.value_c) + unit.symbol
        sheet.draw("isotherm-label", sheet.label(words, piece.colour, piece.places))
        labelled.append(piece)


def _column(ground_m: float, surface: Surface, sounding: LevelsAloft, at_m: Floats) -> list[Floats]:
    """Return one step's lapse rate, temperature and cloudiness at the heights ``at_m``."""
    heights_m = np.append(ground_m, sounding.height_m)
    temperature_c = np.append(number(surface.temperature_c), sounding.temperature_c)
    dew_point_c = np.append(number(surface.dew_point_c), sounding.dew_point_c)

    depression_k = _between(at_m, heights_m, temperature_c - dew_point_c)
    cloudiness = np.interp(depression_k, *_CLOUDINESS_BY_DEPRESSION_K)
    carried_m = sounding.height_m[np.isfinite(sounding.cloud_percent)]
    if len(carried_m) >= 2:
        percent = _between(at_m, sounding.height_m, sounding.cloud_percent)
        covered = (at_m >= carried_m[0]) & (np.minimum(at_m, sounding.top_m) <= carried_m[-1])
        cloudiness = np.where(covered, np.interp(percent, *_CLOUDINESS_BY_PERCENT), cloudiness)
    return [
        _lapse(at_m, heights_m, temperature_c),
        _between(at_m, heights_m, temperature_c),
        cloudiness,
    ]


def _lapse(at_m: Floats, heights_m: Floats, temperature_c: Floats) -> Floats:
    """Return each layer's lapse rate, blended into the next over at most the thinner of the two."""
    thickness_m = np.diff(heights_m)
    lapse = np.clip(np.diff(temperature_c) / thickness_m * _THOUSAND_FEET_M, *_LAPSE_LIMITS)
    blend_m = np.concatenate([[0], np.minimum(thickness_m[:-1], thickness_m[1:]) / 2, [0]])
    knots_m = np.column_stack([heights_m[:-1] + blend_m[:-1], heights_m[1:] - blend_m[1:]])
    return _between(at_m, knots_m.ravel(), np.repeat(lapse, 2))


def _between(at_m: Floats, heights_m: Floats, values: Floats) -> Floats:
    known = np.isfinite(values)
    if not known.any():
        return np.full_like(at_m, np.nan)
    return np.interp(at_m, heights_m[known], values[known])


def _contours(air: AirGrid, field: Floats) -> ContourGenerator:
    return contour_generator(
        air.x, air.y, field, line_type=LineType.Separate, fill_type=FillType.OuterOffset
    )


def _rings(generator: ContourGenerator, lower: float, upper: float) -> list[Floats]:
    polygons, offsets = cast(tuple[list[Floats], list[list[int]]], generator.filled(lower, upper))
    return [
        points[start:end]
        for points, starts in zip(polygons, offsets, strict=True)
        for start, end in pairwise(starts)
    ]


def _outlines(regions: Iterable[list[Floats]]) -> list[str]:
    """Return the path data of each region, from its rings."""
    regions = [*regions]
    rings = iter(simplified([ring for its in regions for ring in its]))
    return [
        "".join(marks.polyline(it[:-1]) + "z" for it in islice(rings, len(its)) if len(it) > 3)
        for its in regions
    ]


def _hatching(air: AirGrid) -> str:
    """Return strokes along every other diagonal of the grid. A pattern fill would need an id."""
    across, up = air.x.shape
    below_top = np.diff(air.y, axis=1, prepend=np.inf) < 0
    cloudy = (air.cloudiness > 1) & below_top
    # A stroke starts at a cloudy point with none before it on its diagonal, and ends likewise.
    around = np.pad(cloudy, 1)
    drawn = cloudy & ((np.arange(up) - np.arange(across)[:, None] + across) % 2 == 0)
    ends = []
    for neighbour in (around[:-2, :-2], around[2:, 2:]):
        i, j = (drawn & ~neighbour).nonzero()
        ends.append(np.array([air.x[i, j], air.y[i, j]]).T[np.lexsort((i, j - i))].tolist())
    strokes = [marks.polyline(pair) for pair in zip(*ends, strict=True) if pair[0] != pair[1]]
    return "".join(strokes)
