"""The pixels around a place, from as many tiles as that takes.

Nothing is resampled: each tile's part keeps its own coordinates, because GLO-30's columns grow
wider at 50°, 60°, 70°, 80° and 85°. Its rows are the same distance apart everywhere.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.terrain import NoGroundError, NoTileError
from sondecast.terrain.raster import RemoteRaster, RemoteRasters
from sondecast.terrain.sources import TileSet

METRES_PER_DEGREE_NORTH = 111_132.0
METRES_PER_DEGREE_EAST_AT_EQUATOR = 111_320.0
_HIGHEST_LATITUDE = 88.0
# Far less than any pixel, and far more than the rounding of its coordinates.
_HAIR_DEG = 1e-7


class _PixelAxis(NamedTuple):
    first_deg: float
    step_deg: float

    def between(self, one_deg: float, other_deg: float, count: int | None = None) -> range:
        """Return the indexes of the pixels between two coordinates, within any ``count``."""
        low, high = sorted((end - self.first_deg) / self.step_deg for end in (one_deg, other_deg))
        start, stop = math.ceil(low), math.floor(high) + 1
        return range(start, stop) if count is None else range(max(start, 0), min(stop, count))

    def at(self, indexes: range) -> Floats:
        """Return the centres of the equal parts into which a range's step divides its span."""
        width = (indexes.stop - indexes.start) / len(indexes)
        centres = indexes.start - 0.5 + width * (np.arange(len(indexes), dtype=np.float64) + 0.5)
        return self.first_deg + self.step_deg * centres

    def nearest(self, degrees: float) -> float:
        index = math.floor((degrees - self.first_deg) / self.step_deg + 0.5)
        return self.first_deg + self.step_deg * index


class _Patch(NamedTuple):
    """One tile's part of a mosaic."""

    latitudes: Floats
    longitudes: Floats
    values: NDArray[Any]
    missing_tile: tuple[int, int] | None
    """The south and west of the tile, if it is not there."""


@dataclass(frozen=True)
class Mosaic:
    """The pixels around one place, as a patch from each tile."""

    tiles: TileSet
    latitude: float
    longitude: float
    rows: _PixelAxis
    columns: _PixelAxis
    """Those of the tile that holds the place."""
    patches: list[_Patch]

    def disc(self, radius_m: float) -> NDArray[Any]:
        """Return the pixels whose centres lie within a distance of the place."""
        parts = [
            values[north_m[:, None] ** 2 + east_m**2 <= radius_m**2]
            for north_m, east_m, values in self._within(radius_m)
        ]
        return np.concatenate(parts)

    def square(self, side_m: float) -> NDArray[Any]:
        """Return the pixels of a square that is centred on the place."""
        return np.concatenate([values.ravel() for *_, values in self._within(side_m / 2)])

    def nearest(self) -> float:
        """Return the pixel that holds the place, or NaN if there is none."""
        longitudes, values = self._row(self.rows.nearest(self.latitude))
        away_deg = np.abs(longitudes - self.columns.nearest(self.longitude))
        if not values.size or away_deg.min() > self.columns.step_deg:
            return math.nan
        return float(values[away_deg.argmin()])

    def bilinear(self) -> float:
        """Interpolate the value at the place, across the edge of a tile if need be."""
        step_deg = -self.rows.step_deg
        nearest = self.rows.nearest(self.latitude)
        south = nearest if nearest <= self.latitude else nearest - step_deg
        low, high = (self._along(row, [self.longitude])[0] for row in (south, south + step_deg))
        return float(low + (high - low) * (self.latitude - south) / step_deg)

    def neighbourhood(self) -> Floats:
        """Return the nearest pixel and the eight around it, north-west first."""
        steps = np.array([-1, 0, 1])
        latitudes = self.rows.nearest(self.latitude) + steps * self.rows.step_deg
        longitudes = self.columns.nearest(self.longitude) + steps * self.columns.step_deg
        return np.array([self._along(row, longitudes.tolist()) for row in latitudes])

    def _along(self, latitude: float, longitudes: list[float]) -> Floats:
        """Interpolate along a row, since the next tile may have other columns than ours."""
        known, values = self._row(latitude)
        if not values.size:
            return np.full(len(longitudes), np.nan)
        return np.interp(longitudes, known, values, left=np.nan, right=np.nan)

    def _row(self, latitude: float) -> tuple[Floats, Floats]:
        """Return one row of pixels through every patch, west to east."""
        longitudes, values = [np.empty(0)], [np.empty(0)]
        for patch in self.patches:
            for row in np.flatnonzero(abs(patch.latitudes - latitude) < -self.rows.step_deg / 2):
                longitudes.append(patch.longitudes)
                values.append(patch.values[row])
        return np.concatenate(longitudes), np.concatenate(values)

    def _within(self, reach_m: float) -> Iterator[tuple[Floats, Floats, NDArray[Any]]]:
        for patch in self.patches:
            north_m = (patch.latitudes - self.latitude) * METRES_PER_DEGREE_NORTH
            east_m = (patch.longitudes - self.longitude) * metres_per_degree_east(self.latitude)
            rows, columns = abs(north_m) <= reach_m, abs(east_m) <= reach_m
            yield north_m[rows], east_m[columns], patch.values[rows][:, columns]


def read_mosaic(
    rasters: RemoteRasters,
    tiles: TileSet,
    latitude: float,
    longitude: float,
    reach_m: float,
    spacing_m: float = 0,
) -> Mosaic:
    """Read the pixels within ``reach_m`` to each side of a place, thinned to ``spacing_m``."""
    if abs(latitude) > _HIGHEST_LATITUDE:
        raise NoGroundError("it is too near a pole")
    size = tiles.degrees
    home = _corner(latitude, size), _corner(longitude, size)
    home_raster = rasters.get(tiles.tile_url(*home))
    if home_raster is None:
        raise NoTileError(
            "Copernicus has no tile there; is it at sea, or are its coordinates swapped?"
        )
    home_axes = _axes(home_raster, home[1])
    stride = max(1, int(spacing_m / METRES_PER_DEGREE_NORTH / home_raster.step_y))
    reach_north_deg = reach_m / METRES_PER_DEGREE_NORTH
    reach_east_deg = reach_m / metres_per_degree_east(latitude)
    south, north = latitude - reach_north_deg, latitude + reach_north_deg
    west, east = longitude - reach_east_deg, longitude + reach_east_deg

    patches = []
    for tile_south, tile_west in product(_corners(south, north, size), _corners(west, east, size)):
        # A pixel centred on an edge belongs to the tile south or east of it, as in GLO-30.
        latitudes = max(south, tile_south + _HAIR_DEG), min(north, tile_south + size + _HAIR_DEG)
        longitudes = max(west, tile_west - _HAIR_DEG), min(east, tile_west + size - _HAIR_DEG)
        raster = rasters.get(tiles.tile_url(tile_south, tile_west))
        down, across = _axes(raster, tile_west) if raster else home_axes
        rows = down.between(*latitudes, raster.rows if raster else None)
        columns = across.between(*longitudes, raster.columns if raster else None)
        rows, columns = (range(span.start, span.stop, stride) for span in (rows, columns))
        if not (rows and columns):
            continue
        if raster:
            values = raster.read(rows, columns, tiles.void_value)
        else:
            values = np.full((len(rows), len(columns)), tiles.void_value)
        missing = None if raster else (tile_south, tile_west)
        patches.append(_Patch(down.at(rows), across.at(columns), values, missing))
    if not patches:
        raise NoGroundError(f"{tiles.source.product} has no data there")
    return Mosaic(tiles, latitude, longitude, *home_axes, patches)


def metres_per_degree_east(latitude: float) -> float:
    return METRES_PER_DEGREE_EAST_AT_EQUATOR * math.cos(math.radians(latitude))


def _axes(raster: RemoteRaster, tile_west: int) -> tuple[_PixelAxis, _PixelAxis]:
    """Return a tile's rows and columns. Beyond the date line, longitudes run on past 180°."""
    first_x = raster.first_x + 360 * ((tile_west + 180) // 360)
    return _PixelAxis(raster.first_y, -raster.step_y), _PixelAxis(first_x, raster.step_x)


def _corner(degrees: float, size: int) -> int:
    return size * math.floor(degrees / size)


def _corners(low_deg: float, high_deg: float, size: int) -> range:
    return range(_corner(low_deg, size), _corner(high_deg, size) + 1, size)
