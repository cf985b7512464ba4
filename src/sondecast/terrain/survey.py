"""Measuring a launch: its height, slope and relief, its land cover, and the water around it."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

import msgspec
import numpy as np

from sondecast.columns import Floats
from sondecast.contract.site_context import (
    COVER_CLASSES,
    CoverFractions,
    Elevation,
    LandCover,
    Relief,
    SiteEntry,
    Source,
    Terrain,
    WaterSquare,
)
from sondecast.sites import Site
from sondecast.terrain import NoGroundError, NoTileError, TerrainError
from sondecast.terrain.mosaic import (
    METRES_PER_DEGREE_NORTH,
    Mosaic,
    metres_per_degree_east,
    read_mosaic,
)
from sondecast.terrain.raster import RemoteRasters
from sondecast.terrain.sources import (
    COVER_TILES,
    GLO30,
    GLO90,
    LIDAR_BC,
    MRDEM30,
    NO_COVER,
    WATER,
    WITHHELD,
    WORLDCOVER,
)
from sondecast.wire import AbsentError, ContentError

log = logging.getLogger(__name__)

_RELIEF_RADII_KM = (1, 3, 10)
_SHORE_M = 10

_COVER_RADII_KM = (1, 3)
# Every model's cell is near one of these, so a model added later needs no new download.
_SQUARE_SIDES_KM = (1, 3, 12, 25, 50)
_SQUARE_SPACING_M = 100

_MRDEM_URL = "https://canelevation-dem.s3.ca-central-1.amazonaws.com/mrdem-30/mrdem-30-dtm.tif"
_LIDAR_INDEX_URL = (
    "https://services6.arcgis.com/ubm4tcTYICKBpist/arcgis/rest/services/LiDAR_BC_S3_Public"
    "/FeatureServer/6/query?geometry={longitude},{latitude}&geometryType=esriGeometryPoint"
    "&inSR=4326&spatialRel=esriSpatialRelIntersects&outFields=year,s3Url&returnGeometry=false&f=json"
)

# West, south, east, north, with a margin. A launch in the Alps asks nothing of Canada's servers.
_BRITISH_COLUMBIA = (-139.5, 48.0, -113.5, 60.5)
_CANADA = (-142.0, 41.0, -52.0, 84.0)
# A survey tile's outermost pixels are interpolated from one side only.
_EDGE_PIXELS = 2
_TILE_URL = re.compile(r"https://(\w[\w-]*\.)+[a-zA-Z]{2,}(:443)?(/[^/.\\][^/\\]*)+")


class _LidarTile(msgspec.Struct, rename="camel"):
    year: int | float | str | None = None
    s3_url: str | None = None


class _Feature(msgspec.Struct):
    attributes: _LidarTile


class _IndexAnswer(msgspec.Struct):
    features: list[_Feature] = []
    error: object = None


def measure(rasters: RemoteRasters, site: Site) -> SiteEntry:
    """Measure one launch. Raise ``NoGroundError`` if the sources have nothing there."""
    place = site.latitude, site.longitude - (360 if site.longitude > 180 else 0)
    terrain = _terrain_at(rasters, *place)
    return SiteEntry(
        terrain=terrain,
        land_cover=_land_cover(rasters, *place),
        water_squares=_water_squares(rasters, *place),
        elevation=_bare_earth(rasters, *place) or Elevation(terrain.source, terrain.elevation_m),
        synthetic=rasters.any_synthetic,
    )


def _terrain_at(rasters: RemoteRasters, latitude: float, longitude: float) -> Terrain:
    heights = _heights_around(rasters, latitude, longitude)
    source = heights.tiles.source
    _flood_missing_tiles(heights)
    elevation_m, around_m = heights.bilinear(), heights.neighbourhood()
    if not np.isfinite([elevation_m, *around_m.flat]).all():
        raise NoGroundError(f"{source.product} has no data there")
    slope_deg, aspect_deg = _slope_and_aspect_deg(
        around_m,
        step_east_m=heights.columns.step_deg * metres_per_degree_east(latitude),
        step_north_m=-heights.rows.step_deg * METRES_PER_DEGREE_NORTH,
    )
    relief = [_relief(heights, radius_km, elevation_m) for radius_km in _RELIEF_RADII_KM]
    return Terrain(
        source.id, round(elevation_m, 1), round(slope_deg, 1), round(aspect_deg) % 360, relief
    )


def _slope_and_aspect_deg(
    heights_m: Floats, step_east_m: float, step_north_m: float
) -> tuple[float, float]:
    """Return slope and aspect by Horn's (1981) weighted differences of 3 × 3 heights.

    The heights begin in the north-west. The aspect is the bearing of steepest descent, and means
    nothing on level ground.
    """
    (a, b, c), (d, _, f), (g, h, i) = heights_m.tolist()
    rise_east = ((c + 2 * f + i) - (a + 2 * d + g)) / (8 * step_east_m)
    rise_north = ((a + 2 * b + c) - (g + 2 * h + i)) / (8 * step_north_m)
    return (
        math.degrees(math.atan(math.hypot(rise_east, rise_north))),
        math.degrees(math.atan2(-rise_east, -rise_north)) % 360,
    )


def _land_cover(rasters: RemoteRasters, latitude: float, longitude: float) -> LandCover:
    cover = read_mosaic(rasters, COVER_TILES, latitude, longitude, 1000 * max(_COVER_RADII_KM))
    at_launch = cover.nearest()
    if math.isnan(at_launch) or at_launch == NO_COVER:
        raise NoGroundError(f"{WORLDCOVER.product} has no data there; is it at sea?")
    fractions = [_fractions(cover, radius_km) for radius_km in _COVER_RADII_KM]
    return LandCover(WORLDCOVER.id, _class_name(at_launch), fractions)


def _water_squares(rasters: RemoteRasters, latitude: float, longitude: float) -> list[WaterSquare]:
    """Measure the share of water in squares around a place.

    No data counts as water, since WorldCover leaves the open sea unclassified.
    """
    reach_m = 500 * max(_SQUARE_SIDES_KM)
    cover = read_mosaic(rasters, COVER_TILES, latitude, longitude, reach_m, _SQUARE_SPACING_M)
    return [
        WaterSquare(side_km, round(float(np.isin(codes, (WATER, NO_COVER)).mean()), 2))
        for side_km in _SQUARE_SIDES_KM
        if (codes := cover.square(1000 * side_km)).size
    ]


def _bare_earth(rasters: RemoteRasters, latitude: float, longitude: float) -> Elevation | None:
    """Return the height under any trees, where Canada has surveyed it.

    It comes from the newest lidar that has the place, or else from the national model.
    """
    lats, lons = np.array([[latitude], [longitude]], float)
    for source, url in _surveys_at(rasters, latitude, longitude):
        raster = rasters.get(url)
        if raster and np.isfinite(height_m := raster.heights_m(lats, lons, -_EDGE_PIXELS)[0]):
            return Elevation(source.id, round(float(height_m), 1))
    return None


def _heights_around(rasters: RemoteRasters, latitude: float, longitude: float) -> Mosaic:
    """Read the heights around a place from GLO-30, or from GLO-90 if that has more tiles.

    GLO-30 withholds some land, and GLO-90 has all of it.
    """
    around = latitude, longitude, 1000 * max(_RELIEF_RADII_KM)
    try:
        fine = read_mosaic(rasters, GLO30, *around)
    except NoTileError:
        return read_mosaic(rasters, GLO90, *around)
    missing = [patch.missing_tile for patch in fine.patches if patch.missing_tile]
    if any(rasters.get(GLO90.tile_url(*corner)) for corner in missing):
        with suppress(NoTileError):
            return read_mosaic(rasters, GLO90, *around)
    return fine


def _flood_missing_tiles(heights: Mosaic) -> None:
    """Fill missing tiles with sea if a shore is in sight, and otherwise warn of them.

    A tile with no land is not published.
    """
    has_shore = any((patch.values < _SHORE_M).any() for patch in heights.patches)
    for patch in heights.patches:
        if patch.missing_tile and has_shore and patch.missing_tile not in WITHHELD:
            patch.values.fill(0)
        elif patch.missing_tile:
            log.warning(
                "%s is missing, so the relief at %s, %s leaves out that side",
                heights.tiles.tile_url(*patch.missing_tile),
                heights.latitude,
                heights.longitude,
            )


def _relief(heights: Mosaic, radius_km: int, elevation_m: float) -> Relief:
    disc_m = heights.disc(1000 * radius_km).astype(np.float64)
    disc_m = disc_m[np.isfinite(disc_m)]
    if not disc_m.size:
        raise NoGroundError(f"Copernicus has no data within {radius_km} km")
    rank = np.sum(disc_m < elevation_m) + np.sum(disc_m == elevation_m) / 2
    percentile = float(100 * rank / disc_m.size)
    return Relief(radius_km, round(disc_m.min()), round(disc_m.max()), round(percentile))


def _fractions(cover: Mosaic, radius_km: int) -> CoverFractions:
    disc = cover.disc(1000 * radius_km)
    codes, counts = np.unique(disc[disc != NO_COVER], return_counts=True)
    shares = {
        _class_name(codes[index]): round(float(counts[index] / counts.sum()), 3)
        for index in np.argsort(-counts, kind="stable")
    }
    return CoverFractions(radius_km, {name: share for name, share in shares.items() if share})


def _class_name(code: float) -> str:
    if code not in COVER_CLASSES:
        raise TerrainError(
            f"{WORLDCOVER.product} holds the unknown class {code:g}; check the mirror"
        )
    return COVER_CLASSES[int(code)]


def _is_within(bounds: tuple[float, ...], latitude: float, longitude: float) -> bool:
    west, south, east, north = bounds
    return south <= latitude <= north and west <= longitude <= east


def _surveys_at(
    rasters: RemoteRasters, latitude: float, longitude: float
) -> Iterator[tuple[Source, str]]:
    if _is_within(_BRITISH_COLUMBIA, latitude, longitude):
        for url in _lidar_tiles(rasters, latitude, longitude):
            yield LIDAR_BC, url
    if _is_within(_CANADA, latitude, longitude):
        yield MRDEM30, _MRDEM_URL


def _lidar_tiles(rasters: RemoteRasters, latitude: float, longitude: float) -> Iterator[str]:
    query = _LIDAR_INDEX_URL.format(latitude=latitude, longitude=longitude)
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


def _answer(body: bytes) -> _IndexAnswer:
    try:
        return msgspec.json.decode(body, type=_IndexAnswer)
    except msgspec.DecodeError as error:
        raise ContentError(f"this is not the LidarBC index's answer ({error})") from error
