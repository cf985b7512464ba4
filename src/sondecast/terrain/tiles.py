"""Heights from Copernicus GLO-90's tiles, which are fetched whole or as overviews, and cached."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.storage.cache import DiskCache
from sondecast.terrain import NoTileError, TerrainError
from sondecast.terrain.sources import GLO90, WITHHELD
from sondecast.wire import AbsentError, Client, ContentError, Session

TILES_AT_ONCE = 4
HIGHEST_SHORE_M = 50
"""A square with any land has a tile. So higher ground never runs up to one that is open sea."""

_ROWS_PER_DEGREE = 1200
_LARGEST_TILE_BYTES = 16 * 2**20
# A tile's last row and column lie a whole pixel short of its south and east edges.
_REACH_PIXELS = 1.001


class Tile(NamedTuple):
    south: int
    west: int
    thinning: int = 1
    """How many of its own pixels may make one, each way. It has overviews for 2 and 4."""

    @property
    def url(self) -> str:
        return GLO90.tile_url(self.south, self.west)


class TileHeights(NamedTuple):
    heights_m: Floats
    """NaN where there is no tile."""
    is_synthetic: bool = False


class Tiles:
    """The tiles of one host or mirror, behind a disk cache. Threads may share it."""

    def __init__(self, client: Client, cache: DiskCache) -> None:
        self.client, self._cache = client, cache

    def is_kept(self, session: Session, tile: Tile) -> bool:
        return self._cache.has(_name(session, tile))

    def heights(self, session: Session, tile: Tile, lats: Floats, lons: Floats) -> TileHeights:
        """Return the heights at places within a tile. Raise ``NoTileError`` if it is withheld."""
        found = self._kept_or_fetched(session, tile, lats, lons)
        if found is None and tile[:2] in WITHHELD:
            raise NoTileError(
                f"the elevation tile at {tile.south}° N, {tile.west}° E is withheld, and is not "
                "sea; give elevation files of your own for this path"
            )
        return found or TileHeights(np.full(len(lats), np.nan))

    def _kept_or_fetched(
        self, session: Session, tile: Tile, lats: Floats, lons: Floats
    ) -> TileHeights | None:
        name = _name(session, tile)

        def accept(content: bytes) -> TileHeights:
            try:
                found = _sampled(content, lats, lons)
            except TerrainError as error:
                raise ContentError(str(error)) from error
            self._cache.put(name, content)
            return found

        if (kept := self._cache.get(name)) is not None:
            with suppress(TerrainError):
                return _sampled(kept, lats, lons) if kept else None
        try:
            if tile.thinning == 1:
                return session.get(tile.url, accept, limit_bytes=_LARGEST_TILE_BYTES)
            return accept(_overview(session, tile))
        except AbsentError:
            if not isinstance(self.client.mirror, Path):
                self._cache.put(name, b"")
            return None


def tile_corners(lats: Floats, lons: Floats) -> Floats:
    """Return the south and west of each place's tile, as ``[place, 2]``.

    A tile owns its northern and western edges.
    """
    return np.stack([np.maximum(np.ceil(lats) - 1, -90), np.floor(lons)], axis=1)


def by_tile(lats: Floats, lons: Floats) -> Iterator[tuple[Tile, NDArray[np.intp]]]:
    """Yield each tile that holds some of the places, with their positions."""
    corners = tile_corners(lats, lons)
    # One number for each tile, as sorting rows takes ten times as long.
    numbers = corners[:, 0] * 1000 + corners[:, 1]
    order = np.argsort(numbers, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        if members.size:
            yield Tile(*map(int, corners[members[0]])), members


def _name(session: Session, tile: Tile) -> str:
    # Each mirror has its own copies, so that made-up ground never passes for the real one.
    address = session.address(tile.url).encode(errors="replace")
    origin, thinned = blake2b(address, digest_size=4).hexdigest(), f"by{tile.thinning}-"
    return f"{origin}-{thinned * (tile.thinning > 1)}{tile.url.rpartition('/')[2]}"


def _overview(session: Session, tile: Tile) -> bytes:
    from sondecast.terrain.raster import RemoteRaster

    raster = RemoteRaster(session, tile.url)
    try:
        return raster.overview(tile.thinning / _ROWS_PER_DEGREE, _LARGEST_TILE_BYTES)
    finally:
        raster.close()


def _sampled(content: bytes, lats: Floats, lons: Floats) -> TileHeights:
    from sondecast.terrain.raster import downloaded_raster

    with downloaded_raster(content) as raster:
        heights_m = raster.heights_m(lats, lons, _REACH_PIXELS)
    if np.isnan(heights_m).any():
        raise TerrainError("the tile has no heights for a part of its own square")
    return TileHeights(heights_m, raster.is_synthetic)
