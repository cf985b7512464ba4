"""The ground along a radio path: from the user's own files where they reach, else Copernicus."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np

from sondecast.columns import Floats
from sondecast.config import Config
from sondecast.errors import InputError
from sondecast.language import Phrase, marked, tr, tr_later, with_own_marks
from sondecast.physics.path.link import TerrainProfile
from sondecast.sites.locators import Place, square_of
from sondecast.sphere import GreatCircle
from sondecast.storage.cache import DiskCache
from sondecast.terrain import DRIVERS, NoTileError, ground
from sondecast.terrain.sources import GLO90
from sondecast.terrain.tiles import (
    HIGHEST_SHORE_M,
    TILES_AT_ONCE,
    Tile,
    TileHeights,
    Tiles,
    by_tile,
)
from sondecast.wire import Client

_PARTLY_SEA = marked("{length} km have no elevation tile, and are taken as sea.")
_ALL_SEA = tr_later(
    "No elevation tile exists anywhere on this path, so all of it is taken as sea. "
    "If it is land, check the places and any mirror."
)

_FEWEST_POINTS = 101
_LONGEST_BRIDGE_KM = 1.0
# Polders, and the noise along a coast, stay above this.
_SEA_FLOOR_M = -15


class ElevationData:
    """Heights for paths, from the user's files and from tiles. Threads may share it.

    ``own`` are GeoTIFF or ``.hgt`` files, or folders of them. The first with a height wins.
    """

    def __init__(self, client: Client, cache: DiskCache, own: Sequence[Path] = ()) -> None:
        self.tiles, self._own = Tiles(client, cache), own

    @classmethod
    def of(cls, config: Config, client: Client, own: Sequence[Path] = ()) -> Self:
        """Make one with the settings' cache, and with their files after those given."""
        folder = config.state_folder / "elevation"
        limit_bytes = config.paths.tile_cache_mib * 2**20
        cache = DiskCache(folder, limit_bytes, warning="an elevation tile was not kept")
        return cls(client, cache, [*own, *map(Path, config.paths.terrain)])

    def between(self, circle: GreatCircle) -> ground.GroundProfile:
        """Return the ground along a path.

        Raise ``InputError`` for a path out of bounds or a bad file, and ``wire.FetchError`` for a
        tile that cannot be fetched.
        """
        check_length(circle)
        km = circle.steps_km(ground.STEP_KM, _FEWEST_POINTS)
        (lats, lons), step_km = circle.at(km), float(km[1])
        ground_m, sources = self.own_heights_m(lats, lons)
        notes = []
        if void_m := 1000 * step_km * bridge_voids(km, ground_m):
            notes.append(
                tr_later(
                    "Voids in the terrain files, {length} m in all, are bridged.", length=void_m
                )
            )
        if not (is_lacking := np.isnan(ground_m)).any():
            return ground.GroundProfile(
                TerrainProfile.bare(km, ground_m), tuple(sources), notes=tuple(notes)
            )
        tiles = self._tile_heights(lats[is_lacking], lons[is_lacking])
        ground_m[is_lacking] = tiles.heights_m
        _check_shores(ground_m, lats, lons)
        if np.isnan(ground_m).all():
            notes.append(_ALL_SEA)
        elif untiled_km := np.trapezoid(np.isnan(ground_m).astype(float), km):
            notes.append(Phrase(_PARTLY_SEA, {"length": f"{untiled_km:,.1f}"}))
        names, credits = tile_credits(tiles.is_synthetic)
        return ground.GroundProfile(
            profile=TerrainProfile.bare(km, np.nan_to_num(ground_m)),
            sources=(*sources, *names),
            credits=credits,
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
        centre_m, _ = self.own_heights_m(np.array([place.latitude]), np.array([place.longitude]))
        if not np.isnan(centre_m[0]):
            return ground.highest_in(square, lambda *at: self.own_heights_m(*at)[0])
        return ground.highest_in(
            square, lambda *at: np.nan_to_num(self._tile_heights(*at).heights_m)
        )

    def own_heights_m(self, lats: Floats, lons: Floats) -> tuple[Floats, list[str]]:
        """Return the heights in the user's files, NaN where they have none, and the files used.

        A depth may be the sea's floor, where radio meets its surface, so it is left to the tiles.
        """
        ground_m, used = np.full(len(lats), np.nan), []
        for path in _files(self._own):
            from sondecast.terrain.raster import own_raster

            if not (is_lacking := np.isnan(ground_m)).any():
                break
            with own_raster(path) as raster:
                ground_m[is_lacking] = raster.heights_m(lats[is_lacking], lons[is_lacking])
            if not np.isnan(ground_m[is_lacking]).all():
                used.append(path.name)
        if (ground_m < _SEA_FLOOR_M).any():
            ground_m[ground_m < 0] = np.nan
        return ground_m, used

    def basis(self) -> tuple[object, ...]:
        """Return what changes when the heights may: the mirror, and the user's files."""
        stats = {path.resolve(): path.stat() for path in _files(self._own)}
        files = ((str(path), it.st_size, it.st_mtime_ns) for path, it in stats.items())
        return str(self.tiles.client.mirror), *files

    def _tile_heights(self, lats: Floats, lons: Floats) -> TileHeights:
        members = dict(by_tile(lats, lons))
        heights_m, is_synthetic = np.empty(len(lats)), False
        with self.tiles.client.session() as session, ThreadPoolExecutor(TILES_AT_ONCE) as pool:

            def read(tile: Tile) -> TileHeights:
                return self.tiles.heights(session, tile, lats[members[tile]], lons[members[tile]])

            try:
                for at, part in zip(members.values(), pool.map(read, members), strict=True):
                    heights_m[at], is_synthetic = part.heights_m, is_synthetic or part.is_synthetic
            except BaseException:
                session.cancel()  # One failure is the answer, so the rest need not be awaited.
                raise
        return TileHeights(heights_m, is_synthetic)


def check_length(circle: GreatCircle, longest_km: float = ground.LONGEST_KM) -> None:
    if circle.length_km < ground.SHORTEST_KM:
        raise InputError(
            tr(
                "the two ends are at the same place; give longer locators, or LAT,LON, "
                "at least {distance} m apart",
                distance=f"{1000 * ground.SHORTEST_KM:.0f}",
            )
        )
    if circle.length_km > longest_km:
        length, limit = (with_own_marks(f"{km:,.0f}") for km in (circle.length_km, longest_km))
        raise InputError(
            tr(
                "the path is {length} km long, and the limit is {limit} km",
                length=length,
                limit=limit,
            )
        )


def _check_shores(ground_m: Floats, lats: Floats, lons: Floats) -> None:
    """Refuse to take a missing tile as sea, if high ground runs up to it."""
    beside_m = np.pad(ground_m, 1)
    is_land = np.isnan(ground_m) & (np.fmax(beside_m[:-2], beside_m[2:]) > HIGHEST_SHORE_M)
    for tile, _ in by_tile(lats[is_land], lons[is_land]):
        raise NoTileError(
            f"there is no elevation tile at {tile.south}° N, {tile.west}° E, which is land; check "
            "any mirror, or give --terrain files that cover the whole path"
        )


def tile_credits(is_synthetic: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the tiles' name as a source, and what their licence asks to be shown."""
    if is_synthetic:
        return (marked("synthetic hills"),), ()
    return (GLO90.source.product,), (GLO90.source.attribution,)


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


def bridge_voids(km: Floats, ground_m: Floats) -> int:
    """Fill in a profile's short gaps, and return how many points that took.

    SRTM has small voids on steep slopes, which should not call for a download.
    """
    is_void = np.isnan(ground_m)
    before_km = np.maximum.accumulate(np.where(is_void, -np.inf, km))
    after_km = np.minimum.accumulate(np.where(is_void, np.inf, km)[::-1])[::-1]
    if (is_short := is_void & (after_km - before_km <= _LONGEST_BRIDGE_KM)).any():
        ground_m[is_short] = np.interp(km[is_short], km[~is_void], ground_m[~is_void])
    return int(is_short.sum())
