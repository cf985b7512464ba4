"""Heights from Copernicus GLO-90, whose tiles are fetched whole and cached."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.storage.cache import DiskCache
from sondecast.terrain.errors import NoTileError, TerrainError
from sondecast.terrain.height_grid import tile_grid
from sondecast.terrain.sources import PATH_TILES, WITHHELD
from sondecast.wire import AbsentError, Client, ContentError, Session

_AT_ONCE = 4
_LARGEST_TILE_BYTES = 16 * 2**20
# A tile's last row and column lie a whole pixel short of its south and east edges.
_REACH_PIXELS = 1.001


class TileHeights(NamedTuple):
    heights_m: Floats
    """NaN where there is no tile."""
    is_synthetic: bool = False


def tile_corners(lats: Floats, lons: Floats) -> Floats:
    """``[place, 2]``: the south and west of each place's tile, which owns its north-west edges."""
    return np.stack([np.maximum(np.ceil(lats) - 1, -90), np.floor(lons)], axis=1)


def tile_heights(client: Client, cache: DiskCache, lats: Floats, lons: Floats) -> TileHeights:
    every = tile_corners(lats, lons)
    # One number for each tile, as sorting rows takes ten times as long.
    _, firsts, owners = np.unique(every @ (1000, 1), return_index=True, return_inverse=True)
    corners = every[firsts]
    members = [np.flatnonzero(owners == index) for index in range(len(corners))]
    heights_m, is_synthetic = np.empty(len(lats)), False
    with client.session() as session, ThreadPoolExecutor(_AT_ONCE) as pool:

        def read(corner: Floats, places: Floats) -> TileHeights:
            south, west = map(int, corner)
            url = PATH_TILES.tile_url(south, west)
            found = _from_tile(client, session, cache, url, *places)
            if (south, west) in WITHHELD and np.isnan(found.heights_m).any():
                raise NoTileError(
                    f"the elevation tile at {south}° N, {west}° E is withheld, and is not sea; "
                    "give elevation files of your own for this path"
                )
            return found

        parts = pool.map(read, corners, (np.array([lats[at], lons[at]]) for at in members))
        try:
            for at, part in zip(members, parts, strict=True):
                heights_m[at], is_synthetic = part.heights_m, is_synthetic or part.is_synthetic
        except BaseException:
            session.cancel()  # One failure is the answer, so the other tiles need not be awaited.
            raise
    return TileHeights(heights_m, is_synthetic)


def _from_tile(
    client: Client, session: Session, cache: DiskCache, url: str, lats: Floats, lons: Floats
) -> TileHeights:
    # Each mirror has its own copies, so that an imitation's ground never passes for the real one.
    origin = blake2b(session.address(url).encode(errors="replace"), digest_size=4).hexdigest()
    name, no_tile = f"{origin}-{url.rpartition('/')[2]}", TileHeights(np.full(len(lats), np.nan))

    def accept(content: bytes) -> TileHeights:
        try:
            found = _sampled(content, lats, lons)
        except TerrainError as error:
            raise ContentError(str(error)) from error
        cache.put(name, content)
        return found

    if (kept := cache.get(name)) is not None:
        with suppress(TerrainError):
            return _sampled(kept, lats, lons) if kept else no_tile
    try:
        return session.get(url, accept, limit_bytes=_LARGEST_TILE_BYTES)
    except AbsentError:
        if not isinstance(client.mirror, Path):
            cache.put(name, b"")
        return no_tile


def _sampled(content: bytes, lats: Floats, lons: Floats) -> TileHeights:
    with tile_grid(content) as grid:
        heights_m = grid.heights_m(lats, lons, _REACH_PIXELS)
    if np.isnan(heights_m).any():
        raise TerrainError("the tile has no heights for a part of its own square")
    return TileHeights(heights_m, grid.is_synthetic)
