"""Reads the ground along a fan's radials, in less detail far out, and keeps it on disk."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.config import Config
from sondecast.errors import SondecastError, describe
from sondecast.language import Phrase, marked, tr_later
from sondecast.progress import Progress, no_progress
from sondecast.storage.cache import DiskCache, hashed_name
from sondecast.terrain import NoTileError, TerrainError
from sondecast.terrain.fan import Fan, FanGround
from sondecast.terrain.profiles import ElevationData, bridge_voids, tile_credits
from sondecast.terrain.tiles import (
    HIGHEST_SHORE_M,
    TILES_AT_ONCE,
    Tile,
    TileHeights,
    Tiles,
    by_tile,
)
from sondecast.wire import ContentError, RefusedError, Session

log = logging.getLogger(__name__)


FULL_DETAIL_KM, HALF_DETAIL_KM = 60.0, 200.0
"""A tile that comes this near is read at 90 m, or at 180 m. The others are read at 360 m."""

_KEPT_MIB, _KEPT_S = 64, 30 * 24 * 3600
# A host that is down would otherwise be awaited for each of a hundred tiles.
_MOST_FAILURES = 4
_MOST_NEAR_TILES = 12

_ALL_SEA = tr_later(
    "No elevation tile exists anywhere here, so it is taken as sea. If it is land, check the place "
    "and any mirror."
)
_SEA_BEYOND_FILES = tr_later(
    "No elevation tile exists beyond your own files, so it is taken as sea. If it is land, check "
    "the place and any mirror."
)


class _Kept(msgspec.Struct):
    ground_m: bytes
    sources: tuple[str, ...]
    credits: tuple[str, ...]
    notes: tuple[Phrase, ...]
    synthetic: bool


class _Wanted(NamedTuple):
    tile: Tile
    points: NDArray[np.intp]


def radial_cache(config: Config, name: str = "radials") -> DiskCache:
    limit_bytes = min(_KEPT_MIB, config.paths.tile_cache_mib) * 2**20
    folder = config.state_folder / name
    return DiskCache(folder, limit_bytes, _KEPT_S, warning="the radials' ground was not kept")


def ground_around(
    relief: ElevationData,
    fan: Fan,
    cache: DiskCache,
    progress: Progress,
    allow: Callable[[int], None] = lambda _: None,
) -> FanGround:
    """Return the ground along a fan's radials. A tile that cannot be had leaves a gap.

    ``allow`` is told how many tiles must be fetched, and may raise. ``TerrainError`` means that
    not even the centre's height is known.
    """
    name = hashed_name(repr((fan, relief.basis())))
    with suppress(msgspec.DecodeError, ValueError):
        kept = msgspec.msgpack.decode(cache.get(name) or b"", type=_Kept)
        shape = fan.radials, len(fan.steps_km(fan.points_per_range))
        ground_m = np.frombuffer(kept.ground_m, "<f4").reshape(shape).astype(float)
        return FanGround(fan, ground_m, kept.sources, kept.credits, kept.notes, kept.synthetic)
    found, is_settled = _read(relief, fan, progress, allow)
    if is_settled:
        heights = found.ground_m.astype("<f4").tobytes()
        kept = _Kept(heights, found.sources, found.credits, found.notes, found.synthetic)
        cache.put(name, msgspec.msgpack.encode(kept))
    return found


def near_ground(relief: ElevationData, config: Config) -> Callable[[Fan], FanGround]:
    """Return a reader of the few tiles around a path's end. Near a pole it refuses the many."""

    def allow(tiles: int) -> None:
        if tiles > _MOST_NEAR_TILES:
            raise TerrainError(f"so near a pole, a skyline needs {tiles} elevation tiles")

    cache = radial_cache(config, "skylines")
    return lambda fan: ground_around(relief, fan, cache, no_progress, allow)


def _read(
    relief: ElevationData, fan: Fan, progress: Progress, allow: Callable[[int], None]
) -> tuple[FanGround, bool]:
    """Return the ground, and whether asking again soon would give the same."""
    km = fan.steps_km(fan.points_per_range)
    lats, lons = (degrees.ravel() for degrees in fan.at(km))
    flat_m, sources = relief.own_heights_m(lats, lons)
    ground_m = flat_m.reshape(fan.radials, -1)
    for radial_m in ground_m if sources else ():
        bridge_voids(km, radial_m)
    lacking = np.flatnonzero(np.isnan(flat_m))
    wanted = sorted(
        (
            _Wanted(tile._replace(thinning=_thinning(km[lacking[at] % len(km)].min())), lacking[at])
            for tile, at in by_tile(lats[lacking], lons[lacking])
        ),
        key=lambda it: (it.points % len(km)).min(),
    )
    parts = _fetched(relief.tiles, wanted, (lats, lons), progress, allow) if wanted else []
    for (_, points), part in zip(wanted, parts, strict=True):
        if isinstance(part, TileHeights):
            flat_m[points] = part.heights_m
    parts = [
        _unless_land(part, it, flat_m, len(km)) for it, part in zip(wanted, parts, strict=True)
    ]
    failures = [part for part in parts if isinstance(part, SondecastError)]
    found = [part for part in parts if isinstance(part, TileHeights)]
    for (_, points), part in zip(wanted, parts, strict=True):
        if isinstance(part, TileHeights):
            flat_m[points] = np.nan_to_num(part.heights_m)
    if np.isnan(ground_m[:, 0]).any():
        raise TerrainError(
            f"the station's own elevation tile could not be had: {describe(failures[0])}; to work "
            "offline, give --terrain files"
        )
    notes, untiled = [], sum(np.isnan(part.heights_m).all() for part in found)
    if failures:
        log.warning("an elevation tile could not be had: %s", describe(failures[0]))
        notes.append(
            tr_later(
                "{some} of {all} elevation tiles could not be had. What lies on or behind "
                "them is left blank.",
                some=len(failures),
                all=len(wanted),
            )
        )
    if is_all_sea := bool(found) and untiled == len(found):
        notes.append(_SEA_BEYOND_FILES if sources else _ALL_SEA)
    is_synthetic = any(part.is_synthetic for part in found)
    names, credits = tile_credits(is_synthetic) if len(found) > untiled else ((), ())
    # Rounded as on disk, so that the first answer is the same as the later ones.
    rounded_m = ground_m.astype("<f4").astype(float)
    ground = FanGround(fan, rounded_m, (*sources, *names), credits, tuple(notes), is_synthetic)
    may_gain_tiles = is_all_sea or (untiled and isinstance(relief.tiles.client.mirror, Path))
    return ground, not may_gain_tiles and all(isinstance(it, NoTileError) for it in failures)


def _unless_land(
    part: TileHeights | SondecastError, wanted: _Wanted, flat_m: Floats, per_radial: int
) -> TileHeights | SondecastError:
    """Refuse to take a tile that is not published as sea, if high ground runs up to its edge."""
    if isinstance(part, TileHeights) and np.isnan(part.heights_m[0]):
        before_m = flat_m[wanted.points[wanted.points % per_radial > 0] - 1]
        if (before_m > HIGHEST_SHORE_M).any():
            south, west, _ = wanted.tile
            return TerrainError(f"there is none at {south}° N, {west}° E, which is land")
    return part


def _thinning(nearest_km: float) -> int:
    return 1 if nearest_km <= FULL_DETAIL_KM else 2 if nearest_km <= HALF_DETAIL_KM else 4


def _fetched(
    tiles: Tiles,
    wanted: list[_Wanted],
    places: tuple[Floats, Floats],
    progress: Progress,
    allow: Callable[[int], None],
) -> list[TileHeights | SondecastError]:
    """Return each tile's heights, or why it has none."""
    outages: list[SondecastError] = []

    def read(
        session: Session, tile: Tile, points: NDArray[np.intp]
    ) -> TileHeights | SondecastError:
        if len(outages) >= _MOST_FAILURES and not tiles.is_kept(session, tile):
            return outages[0]
        try:
            return tiles.heights(session, tile, places[0][points], places[1][points])
        except (TerrainError, ContentError, RefusedError) as error:
            return error
        except SondecastError as error:
            outages.append(error)
            return error

    with tiles.client.session() as session, ThreadPoolExecutor(TILES_AT_ONCE) as pool:
        allow(sum(not tiles.is_kept(session, it.tile) for it in wanted))
        parts = []
        try:
            with progress(marked("Elevation tiles"), len(wanted)) as on_tile:
                for part in pool.map(lambda it: read(session, *it), wanted):
                    parts.append(part)
                    on_tile()
        except BaseException:
            session.cancel()
            pool.shutdown(cancel_futures=True)
            raise
    return parts
