"""Reading elevation and land-cover files: on a server, downloaded whole, or the user's own.

GDAL decodes them, but it never fetches: every byte from a server comes through our own session.
"""

import io
import json
import math
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio import warp
from rasterio.crs import CRS
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import MemoryFile
from rasterio.transform import Affine

from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.terrain import DRIVERS, TerrainError
from sondecast.units import LAND_M
from sondecast.wire import AbsentError, Session, UnreachableError, host_of
from sondecast.wire.remote_file import RemoteFile

_SYNTHETIC_TAG = "SYNTHETIC"
"""The stand-in's tiles have it."""

_OPEN_FILES = 12
# GDAL is never told a URL, and may follow nothing that a file points to: only the GTiff driver,
# no side-car files, and no overviews but the file's own.
_NAME = "raster.tif"
_GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GDAL_CACHEMAX": 96 * 2**20,
}

LARGEST_BLOCK_BYTES = 2**30
"""GDAL unpacks a whole tile or strip to give one pixel of it, and a file may claim any size."""

_WINDOW_PIXELS = 512
_FEET = {"ft", "foot", "feet", "us survey foot", "ftus"}
_ADVICE = {
    "GTiff": "is damaged, or is not a GeoTIFF of heights with coordinates",
    "SRTMHGT": "is not a whole SRTM tile under its own name, like N44W072.hgt",
}


class Raster:
    """The first band of an open file. Whole rows and columns fall on the centres of pixels."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.is_synthetic = _SYNTHETIC_TAG in dataset.tags()

    def heights_m(self, lats: Floats, lons: Floats, reach_pixels: float = 0.5) -> Floats:
        """Interpolate the heights at places bilinearly, reading only the windows needed.

        The result is NaN beside a void, and further than ``reach_pixels`` outside the outermost
        pixels' centres. A negative reach keeps that far inside them.
        """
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
        """Return the rows and the columns of places, with their fractions."""
        (xs, ys), grid = self._coordinates(lats, lons), ~self._dataset.transform
        rows, columns = grid.d * xs + grid.e * ys + grid.f, grid.a * xs + grid.b * ys + grid.c
        return np.array([rows - 0.5, columns - 0.5])

    def _coordinates(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        """Return the x and the y of places in the file's own system."""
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
        return xs, ys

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


class RemoteRaster(Raster):
    """A north-up GeoTIFF on a server, of which only the blocks that are read are fetched."""

    def __init__(self, session: Session, url: str) -> None:
        self.address = session.address(url)
        self._remote = RemoteFile(session, url, block_bytes=32 * 1024, cache_bytes=2**20)
        with ExitStack() as on_failure:
            with self._decoding():
                dataset = _open(_NAME, "GTiff", opener=self._open_remote)
                on_failure.callback(dataset.close)
                grid, self._crs = dataset.transform, dataset.crs
            if not self._crs or grid.b or grid.d or grid.a <= 0 or grid.e >= 0:
                raise self._unusable("is not a north-up map with coordinates")
            if dataset.tags(ns="OVERVIEWS"):
                raise self._unusable("keeps its overviews in another file")
            on_failure.pop_all()
        super().__init__(dataset)
        self.rows, self.columns = dataset.shape
        self.step_x: float = grid.a
        self.step_y: float = -grid.e
        # GDAL gives the outer corner, also for a file that ties its pixels by their centres.
        self.first_x: float = grid.c + grid.a / 2
        self.first_y: float = grid.f + grid.e / 2

    def heights_m(self, lats: Floats, lons: Floats, reach_pixels: float = 0.5) -> Floats:
        with self._decoding():
            return super().heights_m(lats, lons, reach_pixels)

    def read(self, rows: range, columns: range, void_value: float) -> NDArray[Any]:
        """Read a window that lies inside the file, with ``void_value`` where it has no data.

        Ranges with steps are thinned evenly, from the file's overviews if it has any.
        """
        with self._decoding():
            values: NDArray[Any] = self._dataset.read(
                1,
                window=((rows.start, rows.stop), (columns.start, columns.stop)),
                out_shape=(len(rows), len(columns)),
            )
        no_data = self._dataset.nodata
        if no_data is None or math.isnan(no_data) or no_data == void_value:
            return values
        return np.where(values == no_data, void_value, values)

    def overview(self, spacing_deg: float, limit_bytes: int) -> bytes:
        """Return the coarsest overview with rows no further apart, as a GeoTIFF of its own.

        A file that has none gives all of itself.
        """
        dataset = self._dataset
        fitting = (it for it in dataset.overviews(1) if it * self.step_y <= 1.01 * spacing_deg)
        factor = max(fitting, default=1)
        rows, columns = range(0, self.rows, factor), range(0, self.columns, factor)
        if 4 * len(rows) * len(columns) > limit_bytes:
            raise self._unusable("is too large for an elevation tile")
        values = self.read(rows, columns, math.nan).astype(np.float32)
        wider, taller, own = self.columns / len(columns), self.rows / len(rows), dataset.transform
        grid = Affine(own.a * wider, 0, own.c, 0, own.e * taller, own.f)
        with MemoryFile() as memory:
            with memory.open("GTiff", len(columns), len(rows), 1, self._crs, grid, "float32") as it:
                it.write(values, 1)
                it.update_tags(**{_SYNTHETIC_TAG: "yes"} if self.is_synthetic else {})
            return bytes(memory.read())

    def close(self) -> None:
        self._dataset.close()

    def _open_remote(self, path: str, mode: str = "rb") -> io.RawIOBase:
        """Open a file for GDAL, which can get no other file than this one."""
        if path != _NAME:
            raise FileNotFoundError(path)
        return self._remote.open()

    def _coordinates(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        projected = _horizontal(self._crs.to_dict(projjson=True))
        if "base_crs" not in projected:
            return lons, lats
        # From the file's own datum, which is within 2 m of WGS 84. A shift between datums could
        # make PROJ download a grid.
        base = {"type": "GeographicCRS"} | projected["base_crs"]
        source, target = (CRS.from_user_input(json.dumps(c)) for c in (base, projected))
        xs, ys = warp.transform(source, target, lons, lats)
        return np.array(xs), np.array(ys)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            with rasterio.Env(**_GDAL_OPTIONS), self._remote.guarded():
                yield
        except (RasterioError, CRSError) as error:
            raise self._unusable("is damaged, or is not a GeoTIFF") from error

    def _unusable(self, why: str) -> TerrainError:
        return TerrainError(f"{self.address} {why}; check the mirror, or try again later")


class RemoteRasters:
    """The files used lately, kept open because neighbouring launches share them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.any_synthetic = False
        self._open: OrderedDict[str, RemoteRaster] = OrderedDict()
        self._absent: set[str] = set()
        self._unreachable: dict[str, UnreachableError] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def get(self, url: str) -> RemoteRaster | None:
        """Return an open file, good until the next call, or ``None`` if the server lacks it."""
        if url in self._absent:
            return None
        if url not in self._open:
            try:
                with self.reaching(url):
                    self._open[url] = RemoteRaster(self.session, url)
            except AbsentError:
                self._absent.add(url)
                return None
            if len(self._open) > _OPEN_FILES:
                self._open.popitem(last=False)[1].close()
        self._open.move_to_end(url)
        self.any_synthetic |= self._open[url].is_synthetic
        return self._open[url]

    @contextmanager
    def reaching(self, url: str) -> Iterator[None]:
        """Fail at once for a host that could not be reached, so that it is awaited only once."""
        host = host_of(url)
        if host in self._unreachable:
            raise self._unreachable[host].with_traceback(None)
        try:
            yield
        except UnreachableError as error:
            self._unreachable[host] = error
            raise


class _HugeBlocksError(RasterioError):  # type: ignore[misc]
    """The file's blocks are over ``LARGEST_BLOCK_BYTES``."""


@contextmanager
def own_raster(path: Path) -> Iterator[Raster]:
    """Open a user's file. Whatever is wrong with it raises ``InputError``."""
    driver = DRIVERS.get(path.suffix.lower(), "GTiff")
    path.open("rb").close()
    try:
        with rasterio.Env(**_GDAL_OPTIONS), _open(path.resolve(), driver) as dataset:
            yield _checked(dataset)
    except _HugeBlocksError as error:
        raise InputError(
            f"{path} is stored in pieces that are over the limit of {LARGEST_BLOCK_BYTES // 2**30} "
            "GiB; rewrite it with `gdal_translate -co TILED=YES`"
        ) from error
    except (RasterioError, CRSError) as error:
        raise InputError(f"{path} {_ADVICE[driver]}") from error


@contextmanager
def downloaded_raster(content: bytes) -> Iterator[Raster]:
    """Open a GeoTIFF in memory. Whatever is wrong with it raises ``TerrainError``."""
    try:
        if not content:
            raise RasterioError("empty")
        with (
            rasterio.Env(**_GDAL_OPTIONS),
            MemoryFile(content) as memory,
            memory.open(driver="GTiff") as dataset,
        ):
            yield _checked(dataset)
    except (RasterioError, CRSError) as error:
        raise TerrainError(f"the tile {_ADVICE['GTiff']}") from error


def _open(path: str | Path, driver: str, **options: object) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(path, driver=driver, **options)


def _checked(dataset: Any) -> Raster:
    if dataset.count != 1 or not dataset.crs or dataset.transform.is_degenerate:
        raise RasterioError("not one band with coordinates")
    # NumPy has no complex integers.
    pixel_bytes = np.dtype(dataset.dtypes[0].replace("complex_int16", "int32")).itemsize
    if math.prod(dataset.block_shapes[0]) * pixel_bytes > LARGEST_BLOCK_BYTES:
        raise _HugeBlocksError
    return Raster(dataset)


def _horizontal(crs: dict[str, Any]) -> dict[str, Any]:
    """Return a PROJJSON system without the heights or datum shift that may be wrapped round it."""
    if "components" in crs:
        return _horizontal(crs["components"][0])
    return _horizontal(crs["source_crs"]) if "source_crs" in crs else crs
