"""The height of the ground itself, under any trees, where Canada has surveyed it."""

import logging
import math
import re
from collections.abc import Iterator
from urllib.parse import quote

import msgspec
import numpy as np

from sondecast.contract.site_context import Elevation, Source
from sondecast.terrain import sources
from sondecast.terrain.errors import TerrainError
from sondecast.terrain.raster import Raster, Rasters
from sondecast.units import HIGHEST_LAND_M, LOWEST_LAND_M
from sondecast.wire import AbsentError, ContentError

log = logging.getLogger(__name__)

# A survey tile's outermost pixels are interpolated from one side only.
_EDGE_PIXELS = 2
_TILE_URL = re.compile(r"https://(\w[\w-]*\.)+[a-zA-Z]{2,}(:443)?(/[^/.\\][^/\\]*)+")


class _Tile(msgspec.Struct, rename="camel"):
    year: int | float | str | None = None
    s3_url: str | None = None


class _Feature(msgspec.Struct):
    attributes: _Tile


class _Answer(msgspec.Struct):
    features: list[_Feature] = []
    error: object = None


def bare_earth(rasters: Rasters, latitude: float, longitude: float) -> Elevation | None:
    """From the newest lidar that has the place, else from the national model."""
    for source, url in _candidates(rasters, latitude, longitude):
        raster = rasters.get(url)
        if raster and (height_m := bilinear_m(raster, latitude, longitude)) is not None:
            return Elevation(source.id, round(height_m, 1))
    return None


def bilinear_m(raster: Raster, latitude: float, longitude: float) -> float | None:
    """``None`` unless all four pixels around the place hold a height, clear of the edge."""
    row, column = raster.locate(latitude, longitude)
    if not all(
        _EDGE_PIXELS <= index < count - 1 - _EDGE_PIXELS
        for index, count in ((row, raster.rows), (column, raster.columns))
    ):
        return None
    top, left = math.floor(row), math.floor(column)
    heights_m = raster.read(range(top, top + 2), range(left, left + 2), math.nan)
    # Some tiles mark voids with a huge number that they do not declare.
    if not np.all((heights_m > LOWEST_LAND_M) & (heights_m < HIGHEST_LAND_M)):
        return None
    down, across = row - top, column - left
    return float(np.array([1 - down, down]) @ heights_m @ np.array([1 - across, across]))


def _is_within(bounds: tuple[float, ...], latitude: float, longitude: float) -> bool:
    west, south, east, north = bounds
    return south <= latitude <= north and west <= longitude <= east


def _candidates(
    rasters: Rasters, latitude: float, longitude: float
) -> Iterator[tuple[Source, str]]:
    if _is_within(sources.BRITISH_COLUMBIA, latitude, longitude):
        for url in _lidar_tiles(rasters, latitude, longitude):
            yield sources.LIDAR_BC, url
    if _is_within(sources.CANADA, latitude, longitude):
        yield sources.MRDEM30, sources.MRDEM_URL


def _lidar_tiles(rasters: Rasters, latitude: float, longitude: float) -> Iterator[str]:
    query = sources.LIDAR_INDEX_URL.format(latitude=latitude, longitude=longitude)
    try:
        with rasters.reaching(query):
            answer = rasters.session.get(query, _answer, limit_bytes=2**20)
    except AbsentError:
        log.warning("the LidarBC index was not found for %s, %s", latitude, longitude)
        return
    if answer.error is not None:
        # Passing over it would swap a good height for a worse one, which would then be kept.
        raise TerrainError(
            f"the LidarBC index reports an error, so try again later: {str(answer.error)[:200]}"
        )
    tiles = [feature.attributes for feature in answer.features]
    for tile in sorted(tiles, key=lambda tile: str(tile.year or ""), reverse=True):
        if tile.s3_url and _TILE_URL.fullmatch(tile.s3_url):
            yield quote(tile.s3_url, safe=":/%?&=+")
        elif tile.s3_url:
            log.warning("the LidarBC index names %r, which is not an https address", tile.s3_url)


def _answer(body: bytes) -> _Answer:
    try:
        return msgspec.json.decode(body, type=_Answer)
    except msgspec.DecodeError as error:
        raise ContentError(f"this is not the LidarBC index's answer ({error})") from error
