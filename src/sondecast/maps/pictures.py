"""A grid's values as Web Mercator PNGs, which a map can lay over its tiles unstretched."""

import io
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, PngImagePlugin

from sondecast.columns import Floats
from sondecast.contract.maps import Bounds, Shade
from sondecast.errors import InputError
from sondecast.grib.grid import Lattice
from sondecast.radio.kernels.resampling import Lookup, paint
from sondecast.radio.summary_table import NO_SCORE, RADAR_VARIABLE, RAIN_LEGEND, SCORE_LEGEND

SYNTHETIC_LABEL = "Synthetic weather, not a forecast"

_CLEAR = 15
_HIGHEST_LATITUDE = 85.05112878
# A coarse grid gets several pixels to a cell, so that its cells keep their true shapes.
_FEWEST_PIXELS, _MOST_PIXELS_ACROSS = 512 * 512, 4096
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Canvas:
    bounds: Bounds
    size: tuple[int, int]
    cells: Lookup
    """The cell under each pixel's centre, from the top left, or −1."""

    def score_png(self, scores: NDArray[np.uint8], *, synthetic: bool) -> bytes:
        shades = _shades(SCORE_LEGEND, np.arange(256.0))
        shades[NO_SCORE] = _CLEAR
        return self._png(scores, shades, SCORE_LEGEND, synthetic)

    def rain_png(self, stored_rain: NDArray[np.int16], *, synthetic: bool) -> bytes:
        steps = np.arange(max(0, int(stored_rain.max())) + 1)
        shades = _shades(RAIN_LEGEND, (steps + 0.5) * RADAR_VARIABLE.step)[stored_rain.clip(0)]
        return self._png(shades, np.arange(256, dtype=np.uint8), RAIN_LEGEND, synthetic)

    def _png(
        self,
        values: NDArray[np.uint8],
        shades: NDArray[np.uint8],
        legend: list[Shade],
        synthetic: bool,
    ) -> bytes:
        pixels = np.empty(len(self.cells), np.uint8)
        paint(values, shades, self.cells, _CLEAR, pixels)
        image = Image.frombuffer("P", self.size, pixels, "raw", "P", 0, 1)
        colours = [channel for shade in legend for channel in ImageColor.getrgb(shade.colour)]
        image.putpalette(bytes(colours).ljust(3 * (_CLEAR + 1), b"\xff"))
        notes, file = PngImagePlugin.PngInfo(), io.BytesIO()
        if synthetic:
            notes.add_text("Warning", SYNTHETIC_LABEL)
        image.save(file, "PNG", bits=4, transparency=_CLEAR, pnginfo=notes, compress_level=2)
        return file.getvalue()


@lru_cache(maxsize=2)
def canvas_for(lattice: Lattice, extent: Bounds) -> Canvas:
    """``extent`` is from ``image_bounds``."""
    west, south, east, north = extent
    top, bottom = _mercator_deg(north), _mercator_deg(south)
    pixel_deg = min(_pixel_deg(lattice), math.sqrt((east - west) * (top - bottom) / _FEWEST_PIXELS))
    pixel_deg = max(pixel_deg, max(east - west, top - bottom) / _MOST_PIXELS_ACROSS)
    width, height = math.ceil((east - west) / pixel_deg), math.ceil((top - bottom) / pixel_deg)
    lons = west + (east - west) * (np.arange(width) + 0.5) / width
    ys = top + (bottom - top) * (np.arange(height) + 0.5) / height
    lats = np.degrees(np.arctan(np.sinh(np.radians(ys))))[:, None]
    cells = np.empty((height, width), np.int32)
    for row in range(0, height, _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        cells[rows] = lattice.nearest_cells(lats[rows], lons)
    return Canvas(extent, (width, height), cells.ravel())


def image_bounds(lattice: Lattice, within: Bounds | None) -> Bounds:
    """The box around a grid's outer edge, as far as Mercator reaches."""
    across, up = (np.linspace(-0.5, count - 0.5, 257) for count in (lattice.columns, lattice.rows))
    columns = np.concatenate([across, np.full(257, across[-1]), across[::-1], np.full(257, -0.5)])
    rows = np.concatenate([np.full(257, -0.5), up, np.full(257, up[-1]), up[::-1]])
    lats, lons = lattice.places_at(columns, rows)
    lons = np.unwrap(lons, period=360)
    lons -= 360 * ((lons.min() + 180) // 360)
    west, south, east, north = lons.min(), lats.min(), lons.max(), lats.max()
    has_south, has_north = lattice.nearest_cells(np.array([-90.0, 90.0]), np.zeros(2)) >= 0
    if east - west > 359:
        west, east = -180, 180
        south, north = -90 if has_south else south, 90 if has_north else north
    if within:
        if east <= 180:
            west, east = max(west, within[0]), min(east, within[2])
        else:
            west, east = within[0], within[2]
        south, north = max(south, within[1]), min(north, within[3])
    south, north = max(south, -_HIGHEST_LATITUDE), min(north, _HIGHEST_LATITUDE)
    west, south, east, north = (round(float(edge), 6) for edge in (west, south, east, north))
    if west >= east or south >= north:
        raise InputError("the area is too small, or too near a pole, to be drawn on a web map")
    return west, south, east, north


def cell_size_deg(lattice: Lattice, across: float = 0.5, up: float = 0.5) -> tuple[float, float]:
    """The degrees of latitude and of longitude that a cell spans: by default, the middle one."""
    columns = across * (lattice.columns - 1) + np.array([0, 1, 0])
    rows = up * (lattice.rows - 1) + np.array([0, 0, 1])
    lats, lons = lattice.places_at(columns, rows)
    return math.hypot(*(lats[1:] - lats[0])), math.hypot(*((lons[1:] - lons[0] + 180) % 360 - 180))


def _pixel_deg(lattice: Lattice) -> float:
    """The middle cell's width, unless the grid is so wide that others are far narrower."""
    widths = [cell_size_deg(lattice, across, up)[1] for across in (0, 0.5, 1) for up in (0, 0.5, 1)]
    return min(widths[4], 1.3 * min(widths))


def _mercator_deg(latitude: float) -> float:
    return math.degrees(math.asinh(math.tan(math.radians(latitude))))


def _shades(legend: list[Shade], values: Floats) -> NDArray[np.uint8]:
    positions = np.searchsorted([shade.lowest for shade in legend], values, side="right") - 1
    return np.where(positions < 0, _CLEAR, positions).astype(np.uint8)
