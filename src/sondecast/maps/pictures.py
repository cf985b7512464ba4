"""Draws a grid's values as Web Mercator PNGs, which a web map shows unstretched.

Importing this module loads a kernel.
"""

import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.maps import Bounds
from sondecast.errors import InputError
from sondecast.grib.grid import Lattice
from sondecast.grib.jit import Array, index, kernel
from sondecast.grib.mesh import Resampled
from sondecast.grib.projections import ConformalCone
from sondecast.maps.variables import MOST_SHADES, Picture, Variable
from sondecast.sphere import signed_deg, unwrapped

SYNTHETIC_LABEL = "Synthetic weather, not a forecast"

_CLEAR = MOST_SHADES
_HIGHEST_LATITUDE = 85.05112878
# A coarse grid gets several pixels to a cell, so that its cells keep their true shapes.
_FEWEST_PIXELS, _MOST_PIXELS_ACROSS = 512 * 512, 4096
_ROWS_AT_ONCE = 64
_WITH_PALETTE, _LESS_THE_LINE_ABOVE = 3, 2
_KM_PER_DEGREE = 111.2

_Bytes = NDArray[np.uint8]
_BYTES = Array(np.uint8)


@dataclass(frozen=True)
class Canvas:
    """The pixels of an image of one grid, which all of its pictures share."""

    bounds: Bounds
    size: tuple[int, int]
    cells: NDArray[np.int32]
    """The cell under each pixel's centre, from the top left, or −1."""

    def png(
        self,
        picture: Picture,
        integers: NDArray[Any],
        marked: Sequence[NDArray[np.bool_]] = (),
        *,
        synthetic: bool,
    ) -> bytes:
        """Draw a picture from the stored integers of its variable.

        ``marked`` has the cells of each of its marks. A later mark hides an earlier one.
        """
        values = integers if picture.row is None else integers[picture.row]
        shades = _shades(picture.variable, (*picture.colours,))
        if marked or not picture.variable.is_byte:
            values, shades = shades.take(values), np.arange(256, dtype=np.uint8)
        for shade, cells in enumerate(marked, len(picture.colours)):
            values[cells] = shade
        width, height = self.size
        lines = np.empty((height, 1 + (width + 1) // 2), np.uint8)
        _paint(
            np.ascontiguousarray(values), shades, self.cells, _CLEAR, lines, np.zeros_like(lines[0])
        )
        return _png(lines, width, picture.palette, synthetic=synthetic)


@lru_cache(maxsize=2)
def canvas_for(lattice: Lattice, extent: Bounds, mesh: Resampled | None = None) -> Canvas:
    """Find the cell under every pixel. ``extent`` comes from ``image_bounds``.

    Given the ``mesh`` that the lattice was laid over, its cells keep their true shapes.
    """
    west, south, east, north = extent
    top, bottom = mercator_deg(north), mercator_deg(south)
    pixel_deg = min(_pixel_deg(lattice), math.sqrt((east - west) * (top - bottom) / _FEWEST_PIXELS))
    pixel_deg = max(pixel_deg, max(east - west, top - bottom) / _MOST_PIXELS_ACROSS)
    width, height = math.ceil((east - west) / pixel_deg), math.ceil((top - bottom) / pixel_deg)
    return Canvas(extent, (width, height), cells_under(mesh or lattice, extent, width, height))


def image_bounds(lattice: Lattice, within: Bounds | None) -> Bounds:
    """Return the box around a grid's outer edge, cut to ``within`` and to Mercator's reach."""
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
        within = unwrapped(within)
        spans = [(max(west + by, within[0]), min(east + by, within[2])) for by in (-360, 0, 360)]
        spans = [(low, high) for low, high in spans if low < high] or [(0, 0)]
        west, east = spans[0][0], spans[-1][1]
        if west >= 180:
            west, east = west - 360, east - 360
        south, north = max(south, within[1]), min(north, within[3])
    south, north = max(south, -_HIGHEST_LATITUDE), min(north, _HIGHEST_LATITUDE)
    west, south, east, north = (round(float(edge), 6) for edge in (west, south, east, north))
    if west >= east or south >= north:
        raise InputError("the area is too small, or too near a pole, to be drawn on a web map")
    return west, south, east, north


def pixel_centres(extent: Bounds, width: int, height: int) -> tuple[Floats, Floats]:
    """Return the latitudes of an image's rows, as a column, and the longitudes of its columns."""
    west, south, east, north = extent
    top, bottom = mercator_deg(north), mercator_deg(south)
    lons = west + (east - west) * (np.arange(width) + 0.5) / width
    ys = top + (bottom - top) * (np.arange(height) + 0.5) / height
    return np.degrees(np.arctan(np.sinh(np.radians(ys))))[:, None], lons


def cells_under(
    grid: Lattice | Resampled, extent: Bounds, width: int, height: int
) -> NDArray[np.int32]:
    """Return the cell at the centre of each of an image's equal tiles, from the top left, or −1."""
    lats, lons = pixel_centres(extent, width, height)
    cells = np.empty((height, width), np.int32)
    for row in range(0, height, _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        cells[rows] = grid.nearest_cells(lats[rows], lons)
    return cells.ravel()


def cell_km(lattice: Lattice) -> float:
    """Return a grid's step. A cone gives it in metres, and the other projections in degrees."""
    is_cone = isinstance(lattice.projection, ConformalCone)
    return round(abs(float(lattice.step_y)) * (0.001 if is_cone else _KM_PER_DEGREE), 1)


def cell_size_deg(lattice: Lattice, across: float = 0.5, up: float = 0.5) -> tuple[float, float]:
    """Return the degrees of latitude and longitude that a cell spans: by default, the middle."""
    columns = across * (lattice.columns - 1) + np.array([0, 1, 0])
    rows = up * (lattice.rows - 1) + np.array([0, 0, 1])
    lats, lons = lattice.places_at(columns, rows)
    return math.hypot(*(lats[1:] - lats[0])), math.hypot(*signed_deg(lons[1:] - lons[0]))


def _pixel_deg(lattice: Lattice) -> float:
    """Return the middle cell's width, or less if the grid has far narrower cells."""
    widths = [cell_size_deg(lattice, across, up)[1] for across in (0, 0.5, 1) for up in (0, 0.5, 1)]
    return min(widths[4], 1.3 * min(widths))


def mercator_deg(latitude: float) -> float:
    return math.degrees(math.asinh(math.tan(math.radians(latitude))))


@lru_cache(maxsize=32)
def _shades(variable: Variable, lowest: tuple[float, ...]) -> _Bytes:
    """Return the colour's number for every integer that can be stored. Negative ones come last."""
    integers = np.arange(256) if variable.is_byte else np.arange(2**16).astype(np.int16)
    # Half a step more, so that rounding cannot put a legend's own edge in the shade below.
    positions = np.searchsorted(lowest, (integers + 0.5) * variable.step, "right") - 1
    is_clear = (positions < 0) | (integers == variable.absent)
    return np.where(is_clear, _CLEAR, positions).astype(np.uint8)


def _png(lines: _Bytes, width: int, palette: Sequence[str], *, synthetic: bool) -> bytes:
    """Return the file for what ``_paint`` made.

    Pillow would take four times as long and half as many bytes again, as it never filters the
    lines of an image with a palette.
    """
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, len(lines), 4, _WITH_PALETTE, 0, 0, 0),
        b"PLTE": bytes.fromhex("".join(palette).replace("#", "")).ljust(3 * (_CLEAR + 1), b"\xff"),
        b"tRNS": b"\xff" * _CLEAR + b"\0",
        b"tEXt": f"Warning\0{SYNTHETIC_LABEL}".encode() if synthetic else None,
        b"IDAT": packer.compress(lines.data) + packer.flush(),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
        for name, body in chunks.items()
        if body is not None
    )


@kernel(_BYTES, _BYTES, Array(np.int32), int, Array(np.uint8, 2), _BYTES)
def _paint(
    values: _Bytes,
    shades: _Bytes,
    cells: NDArray[np.int32],
    clear: int,
    lines: _Bytes,
    above: _Bytes,
) -> None:
    """Give each pixel the shade of its cell's value. ``shades`` has 256; a cell of −1 is clear.

    The lines are a PNG's: two pixels to a byte, less the byte above, which ``above`` keeps from 0.
    """
    width = len(cells) // len(lines)
    for y in range(len(lines)):
        lines[y, 0] = _LESS_THE_LINE_ABOVE
        for x in range(0, width, 2):
            left, right = (
                cells[index(y * width + x)],
                cells[index(y * width + min(x + 1, width - 1))],
            )
            pair = (clear if left < 0 else shades[values[index(left)]]) << 4
            pair |= clear if right < 0 else shades[values[index(right)]]
            place = index(1 + (x >> 1))
            lines[y, place], above[place] = pair - above[place], pair
