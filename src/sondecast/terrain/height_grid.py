"""Heights at places, from one GeoTIFF or SRTM file, of which only the windows needed are read."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import warp
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import MemoryFile

from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.terrain.errors import TerrainError
from sondecast.terrain.raster import GDAL_OPTIONS, SYNTHETIC_TAG
from sondecast.units import LAND_M

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT"}

LARGEST_BLOCK_BYTES = 2**30
"""GDAL unpacks a whole tile or strip to give one pixel of it, and a file may claim any size."""

_WINDOW_PIXELS = 512
_FEET = {"ft", "foot", "feet", "us survey foot", "ftus"}
_ADVICE = {
    "GTiff": "is damaged, or is not a GeoTIFF of heights with coordinates",
    "SRTMHGT": "is not a whole SRTM tile under its own name, like N44W072.hgt",
}


class _HugeBlocksError(RasterioError):  # type: ignore[misc]
    pass


class HeightGrid:
    def __init__(self, dataset: Any) -> None:
        if dataset.count != 1 or not dataset.crs or dataset.transform.is_degenerate:
            raise RasterioError("not one band with coordinates")
        # NumPy has no complex integers.
        pixel_bytes = np.dtype(dataset.dtypes[0].replace("complex_int16", "int32")).itemsize
        if math.prod(dataset.block_shapes[0]) * pixel_bytes > LARGEST_BLOCK_BYTES:
            raise _HugeBlocksError
        self._dataset = dataset
        self.is_synthetic = SYNTHETIC_TAG in dataset.tags()

    def heights_m(self, lats: Floats, lons: Floats, reach_pixels: float = 0.5) -> Floats:
        """Bilinear. NaN beside a void, or further than ``reach_pixels`` from the outer centres."""
        dataset, places = self._dataset, self._pixels(lats, lons)
        last = np.array(dataset.shape)[:, np.newaxis] - 1
        is_inside = ((places >= -reach_pixels) & (places <= last + reach_pixels)).all(axis=0)
        inside = np.flatnonzero(is_inside)
        places = places[:, inside].clip(0, last)
        windows = (places // _WINDOW_PIXELS).T @ (dataset.width, 1)
        found_m = np.full(len(lats), np.nan)
        for window in np.unique(windows):
            found_m[inside[windows == window]] = self._bilinear(places[:, windows == window])
        return found_m

    def _pixels(self, lats: Floats, lons: Floats) -> Floats:
        """Rows and columns, which are whole at the pixels' centres."""
        dataset, xs, ys = self._dataset, lons.copy(), lats.copy()
        if dataset.crs.is_geographic:
            middle = (dataset.bounds.left + dataset.bounds.right) / 2
            xs = middle + (lons - middle + 180) % 360 - 180
        else:
            # A projection may fail for a place that is far from its own area.
            west, south, east, north = warp.transform_bounds(
                dataset.crs, "EPSG:4326", *dataset.bounds
            )
            span_deg = (east - west) % 360 or 360
            near = (lats >= south) & (lats <= north) & ((lons - west) % 360 <= span_deg)
            xs[~near] = ys[~near] = np.nan
            xs[near], ys[near] = warp.transform("EPSG:4326", dataset.crs, lons[near], lats[near])
        grid = ~dataset.transform
        rows, columns = grid.d * xs + grid.e * ys + grid.f, grid.a * xs + grid.b * ys + grid.c
        return np.array([rows - 0.5, columns - 0.5])

    def _bilinear(self, places: Floats) -> Floats:
        dataset = self._dataset
        low, high = np.floor(places).astype(int), np.ceil(places).astype(int)
        corner = low.min(axis=1, keepdims=True)
        window = tuple(zip(corner[:, 0].tolist(), (high.max(axis=1) + 1).tolist(), strict=True))
        stored = dataset.read(1, window=window, masked=True).astype(float).filled(np.nan)
        unit_m = 0.3048 if (dataset.units[0] or "").lower() in _FEET else 1
        values_m = (stored * dataset.scales[0] + dataset.offsets[0]) * unit_m
        values_m[(values_m < LAND_M[0]) | (values_m > LAND_M[1])] = np.nan
        (top, left), (bottom, right), (down, across) = low - corner, high - corner, places - low
        upper, lower = (
            values_m[row, left] * (1 - across) + values_m[row, right] * across
            for row in (top, bottom)
        )
        return np.asarray(upper * (1 - down) + lower * down)


@contextmanager
def own_grid(path: Path) -> Iterator[HeightGrid]:
    """A user's file. Whatever is wrong with it is an ``InputError``."""
    driver = DRIVERS.get(path.suffix.lower(), "GTiff")
    path.open("rb").close()
    quietly = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
    try:
        with rasterio.Env(**GDAL_OPTIONS):
            with quietly:
                dataset = rasterio.open(path.resolve(), driver=driver)
            with dataset:
                yield HeightGrid(dataset)
    except _HugeBlocksError as error:
        raise InputError(
            f"{path} is stored in pieces that are over the limit of {LARGEST_BLOCK_BYTES // 2**30} "
            "GiB; rewrite it with `gdal_translate -co TILED=YES`"
        ) from error
    except (RasterioError, CRSError) as error:
        raise InputError(f"{path} {_ADVICE[driver]}") from error


@contextmanager
def tile_grid(content: bytes) -> Iterator[HeightGrid]:
    """A downloaded GeoTIFF. Whatever is wrong with it is a ``TerrainError``."""
    try:
        if not content:
            raise RasterioError("empty")
        with (
            rasterio.Env(**GDAL_OPTIONS),
            MemoryFile(content) as memory,
            memory.open(driver="GTiff") as dataset,
        ):
            yield HeightGrid(dataset)
    except (RasterioError, CRSError) as error:
        raise TerrainError(f"the tile {_ADVICE['GTiff']}") from error
