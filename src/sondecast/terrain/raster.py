"""GeoTIFFs on servers. GDAL decodes them, but every byte reaches it through our own session."""

import io
import json
import math
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio import warp
from rasterio.abc import FileContainer
from rasterio.crs import CRS
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from sondecast.terrain.errors import TerrainError
from sondecast.wire import AbsentError, Session, UnreachableError
from sondecast.wire.remote_file import RemoteFile

SYNTHETIC_TAG = "SYNTHETIC"
"""The stand-in's tiles have it."""

_OPEN_FILES = 12
# GDAL is never told a URL, and may follow nothing that a file points to: only the GTiff driver,
# no side-car files, and no overviews but the file's own.
_NAME = "raster.tif"
GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_GEOREF_SOURCES": "INTERNAL",
    "GDAL_CACHEMAX": 96 * 2**20,
}


class _OneFile(FileContainer):  # type: ignore[misc]
    """A file system that holds one remote file."""

    def __init__(self, remote: RemoteFile) -> None:
        self._remote = remote

    def open(self, path: str, mode: str = "rb", **_: object) -> io.RawIOBase:
        if not self.isfile(path):
            raise FileNotFoundError(path)
        return self._remote.open()

    def isfile(self, path: str) -> bool:
        return path == _NAME

    def isdir(self, path: str) -> bool:
        return False

    def ls(self, path: str) -> list[str]:
        return []

    def mtime(self, path: str) -> int:
        return 0

    def size(self, path: str) -> int:
        return self._remote.size if self.isfile(path) else 0

    def rm(self, path: str) -> None:
        raise PermissionError(path)


class Raster:
    """The first band of one file. Whole rows and columns fall on the centres of pixels."""

    def __init__(self, session: Session, url: str) -> None:
        self.address = session.address(url)
        self._remote = RemoteFile(session, url, block_bytes=32 * 1024, cache_bytes=2**20)
        with ExitStack() as on_failure:
            quietly = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
            with self._decoding(), quietly:
                self._dataset = rasterio.open(_NAME, driver="GTiff", opener=_OneFile(self._remote))
                on_failure.callback(self.close)
                grid, self._crs = self._dataset.transform, self._dataset.crs
            if not self._crs or grid.b or grid.d or grid.a <= 0 or grid.e >= 0:
                raise self._unusable("is not a north-up map with coordinates")
            if self._dataset.tags(ns="OVERVIEWS"):
                raise self._unusable("keeps its overviews in another file")
            on_failure.pop_all()
        self.is_synthetic = SYNTHETIC_TAG in self._dataset.tags()
        self.rows, self.columns = self._dataset.shape
        self.step_x: float = grid.a
        self.step_y: float = -grid.e
        # GDAL gives the outer corner, also for a file that ties its pixels by their centres.
        self.first_x: float = grid.c + grid.a / 2
        self.first_y: float = grid.f + grid.e / 2

    def locate(self, latitude: float, longitude: float) -> tuple[float, float]:
        """The row and column of a place, with their fractions."""
        x, y = longitude, latitude
        with self._decoding():
            projected = _horizontal(self._crs.to_dict(projjson=True))
            if "base_crs" in projected:
                # From the file's own datum, which is within 2 m of WGS 84. A shift between
                # datums could make PROJ download a grid.
                base = {"type": "GeographicCRS"} | projected["base_crs"]
                source, target = (CRS.from_user_input(json.dumps(c)) for c in (base, projected))
                (x,), (y,) = warp.transform(source, target, [x], [y])
        return (self.first_y - y) / self.step_y, (x - self.first_x) / self.step_x

    def read(self, rows: range, columns: range, void_value: float) -> NDArray[Any]:
        """A window that lies inside the file, with ``void_value`` where it has no data.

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

    def close(self) -> None:
        self._dataset.close()

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            with rasterio.Env(**GDAL_OPTIONS), self._remote.guarded():
                yield
        except (RasterioError, CRSError) as error:
            raise self._unusable("is damaged, or is not a GeoTIFF") from error

    def _unusable(self, why: str) -> TerrainError:
        return TerrainError(f"{self.address} {why}; check the mirror, or try again later")


def _horizontal(crs: dict[str, Any]) -> dict[str, Any]:
    """A PROJJSON system without the heights or the datum shift that may be wrapped round it."""
    if "components" in crs:
        return _horizontal(crs["components"][0])
    return _horizontal(crs["source_crs"]) if "source_crs" in crs else crs


class Rasters:
    """The files used lately, kept open because neighbouring launches share them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.any_synthetic = False
        self._open: OrderedDict[str, Raster] = OrderedDict()
        self._absent: set[str] = set()
        self._unreachable: dict[str, UnreachableError] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def get(self, url: str) -> Raster | None:
        """``None`` when the server has no such file. Good until the next call."""
        if url in self._absent:
            return None
        if url not in self._open:
            try:
                with self.reaching(url):
                    self._open[url] = Raster(self.session, url)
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
        """A host that cannot be reached is waited for once, and not once for every launch."""
        host = url.split("/")[2]
        if host in self._unreachable:
            raise self._unreachable[host].with_traceback(None)
        try:
            yield
        except UnreachableError as error:
            self._unreachable[host] = error
            raise
