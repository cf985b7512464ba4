"""The ground along a radio path: from the user's own files where they reach, else Copernicus.

Copernicus GLO-90 tiles are fetched whole, and cached.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.config import Config
from sondecast.errors import InputError
from sondecast.physics.path.link import TerrainProfile
from sondecast.sites.locators import Place, square_of
from sondecast.sphere import GreatCircle
from sondecast.storage.cache import DiskCache
from sondecast.terrain import NoTileError, TerrainError, ground
from sondecast.terrain.raster import DRIVERS, downloaded_raster, own_raster
from sondecast.terrain.sources import GLO90, WITHHELD
from sondecast.wire import AbsentError, Client, ContentError, Session

_STEP_KM = 0.06
"""Finer than the tiles' 90 m, so that no ridge falls between two points."""

_FEWEST_POINTS = 101
_LONGEST_BRIDGE_KM = 1.0

_AT_ONCE = 4
_LARGEST_TILE_BYTES = 16 * 2**20
# A tile's last row and column lie a whole pixel short of its south and east edges.
_REACH_PIXELS = 1.001


class _TileHeights(NamedTuple):
    heights_m: Floats
    """NaN where there is no tile."""
    is_synthetic: bool = False


class ElevationData:
    """Heights for paths, from the user's files and from tiles. Threads may share it.

    ``own`` are GeoTIFF or ``.hgt`` files, or folders of them. The first with a height wins.
    """

    def __init__(self, client: Client, cache: DiskCache, own: Sequence[Path] = ()) -> None:
        self._client, self._cache, self._own = client, cache, own

    @classmethod
    def of(cls, config: Config, client: Client, own: Sequence[Path] = ()) -> Self:
        """Make one with the settings' cache, and with their files after those given."""
        folder = Path(config.state).expanduser() / "elevation"
        limit_bytes = config.paths.tile_cache_mib * 2**20
        cache = DiskCache(folder, limit_bytes, warning="an elevation tile was not kept")
        return cls(client, cache, [*own, *map(Path, config.paths.terrain)])

    def between(self, circle: GreatCircle) -> ground.GroundProfile:
        """Return the ground along a path.

        Raise ``InputError`` for a path out of bounds or a bad file, and ``wire.FetchError`` for a
        tile that cannot be fetched.
        """
        check_length(circle)
        km = circle.steps_km(_STEP_KM, _FEWEST_POINTS)
        (lats, lons), step_km = circle.at(km), float(km[1])
        ground_m, sources = self._own_heights_m(lats, lons)
        notes = []
        if (is_void := _short_gaps(km, ground_m)).any():
            is_known = ~np.isnan(ground_m)
            ground_m[is_void] = np.interp(km[is_void], km[is_known], ground_m[is_known])
            void_m = 1000 * step_km * is_void.sum()
            notes.append(f"Voids in the terrain files, {void_m:,.0f} m in all, are bridged.")
        if not (is_lacking := np.isnan(ground_m)).any():
            return ground.GroundProfile(
                TerrainProfile.bare(km, ground_m), tuple(sources), notes=tuple(notes)
            )
        tiles = self._tile_heights(lats[is_lacking], lons[is_lacking])
        ground_m[is_lacking] = tiles.heights_m
        if np.isnan(ground_m).all():
            notes.append(
                "No elevation tile exists anywhere on this path, so all of it is taken as sea. "
                "If it is land, check the places and any mirror."
            )
        elif untiled_km := np.trapezoid(np.isnan(ground_m).astype(float), km):
            notes.append(f"{untiled_km:,.1f} km have no elevation tile, and are taken as sea.")
        return ground.GroundProfile(
            profile=TerrainProfile.bare(km, np.nan_to_num(ground_m)),
            sources=(*sources, "synthetic hills" if tiles.is_synthetic else GLO90.source.product),
            credits=() if tiles.is_synthetic else (GLO90.source.attribution,),
            notes=tuple(notes),
            synthetic=tiles.is_synthetic,
        )

    def hilltop(self, place: Place) -> ground.Hilltop | None:
        """Return the hilltop of a locator of up to six characters, else ``None``.

        Own files that have the centre are searched alone, so that they still need no network. It
        raises what ``between`` does.
        """
        if len(place.locator) > ground.LONGEST_LOCATOR or not (square := square_of(place)):
            return None
        centre_m, _ = self._own_heights_m(np.array([place.latitude]), np.array([place.longitude]))
        if not np.isnan(centre_m[0]):
            return ground.highest_in(square, lambda *at: self._own_heights_m(*at)[0])
        return ground.highest_in(
            square, lambda *at: np.nan_to_num(self._tile_heights(*at).heights_m)
        )

    def _own_heights_m(self, lats: Floats, lons: Floats) -> tuple[Floats, list[str]]:
        ground_m, used = np.full(len(lats), np.nan), []
        for path in _files(self._own):
            if not (is_lacking := np.isnan(ground_m)).any():
                break
            with own_raster(path) as raster:
                ground_m[is_lacking] = raster.heights_m(lats[is_lacking], lons[is_lacking])
            if not np.isnan(ground_m[is_lacking]).all():
                used.append(path.name)
        return ground_m, used

    def _tile_heights(self, lats: Floats, lons: Floats) -> _TileHeights:
        every = tile_corners(lats, lons)
        # One number for each tile, as sorting rows takes ten times as long.
        _, firsts, owners = np.unique(every @ (1000, 1), return_index=True, return_inverse=True)
        corners = every[firsts]
        members = [np.flatnonzero(owners == index) for index in range(len(corners))]
        heights_m, is_synthetic = np.empty(len(lats)), False
        with self._client.session() as session, ThreadPoolExecutor(_AT_ONCE) as pool:

            def read(corner: Floats, places: Floats) -> _TileHeights:
                south, west = map(int, corner)
                url = GLO90.tile_url(south, west)
                found = self._from_tile(session, url, *places)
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
                session.cancel()  # One failure is the answer, so the rest need not be awaited.
                raise
        return _TileHeights(heights_m, is_synthetic)

    def _from_tile(self, session: Session, url: str, lats: Floats, lons: Floats) -> _TileHeights:
        # Each mirror has its own copies, so that made-up ground never passes for the real one.
        origin = blake2b(session.address(url).encode(errors="replace"), digest_size=4).hexdigest()
        name, no_tile = (
            f"{origin}-{url.rpartition('/')[2]}",
            _TileHeights(np.full(len(lats), np.nan)),
        )

        def accept(content: bytes) -> _TileHeights:
            try:
                found = _sampled(content, lats, lons)
            except TerrainError as error:
                raise ContentError(str(error)) from error
            self._cache.put(name, content)
            return found

        if (kept := self._cache.get(name)) is not None:
            with suppress(TerrainError):
                return _sampled(kept, lats, lons) if kept else no_tile
        try:
            return session.get(url, accept, limit_bytes=_LARGEST_TILE_BYTES)
        except AbsentError:
            if not isinstance(self._client.mirror, Path):
                self._cache.put(name, b"")
            return no_tile


def check_length(circle: GreatCircle, longest_km: float = ground.LONGEST_KM) -> None:
    if circle.length_km < ground.SHORTEST_KM:
        raise InputError(
            "the two ends are at the same place; give longer locators, or LAT,LON, "
            f"at least {1000 * ground.SHORTEST_KM:.0f} m apart"
        )
    if circle.length_km > longest_km:
        raise InputError(
            f"the path is {circle.length_km:,.0f} km long, and the limit is {longest_km:,.0f} km"
        )


def tile_corners(lats: Floats, lons: Floats) -> Floats:
    """Return the south and west of each place's tile, as ``[place, 2]``.

    A tile owns its northern and western edges.
    """
    return np.stack([np.maximum(np.ceil(lats) - 1, -90), np.floor(lons)], axis=1)


def _files(places: Sequence[Path]) -> Iterator[Path]:
    for place in places:
        if not place.is_dir():
            yield place
        elif found := sorted(
            path for path in place.glob("[!.]*") if path.suffix.lower() in DRIVERS
        ):
            yield from found
        else:
            raise InputError(f"{place} holds no .tif or .hgt file")


def _short_gaps(km: Floats, ground_m: Floats) -> NDArray[np.bool_]:
    """Mark the gaps that are short enough to bridge.

    SRTM has small voids on steep slopes, which should not call for a download.
    """
    is_void = np.isnan(ground_m)
    before_km = np.maximum.accumulate(np.where(is_void, -np.inf, km))
    after_km = np.minimum.accumulate(np.where(is_void, np.inf, km)[::-1])[::-1]
    return np.asarray(is_void & (after_km - before_km <= _LONGEST_BRIDGE_KM))


def _sampled(content: bytes, lats: Floats, lons: Floats) -> _TileHeights:
    with downloaded_raster(content) as raster:
        heights_m = raster.heights_m(lats, lons, _REACH_PIXELS)
    if np.isnan(heights_m).any():
        raise TerrainError("the tile has no heights for a part of its own square")
    return _TileHeights(heights_m, raster.is_synthetic)
