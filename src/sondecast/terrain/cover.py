"""What covers the ground around a launch, and how much of a model's cell is water."""

import math

import numpy as np

from sondecast.contract.site_context import CoverFractions, LandCover, WaterSquare
from sondecast.terrain.errors import NoGroundError, TerrainError
from sondecast.terrain.mosaic import Mosaic, read_mosaic
from sondecast.terrain.raster import Rasters
from sondecast.terrain.sources import COVER_CLASSES, COVER_TILES, NO_COVER, WATER, WORLDCOVER

COVER_RADII_KM = (1, 3)
# Every model's cell is near one of these, so a model added later needs no new download.
SQUARE_SIDES_KM = (1, 3, 12, 25, 50)
_SQUARE_SPACING_M = 100


def land_cover(rasters: Rasters, latitude: float, longitude: float) -> LandCover:
    cover = read_mosaic(rasters, COVER_TILES, latitude, longitude, 1000 * max(COVER_RADII_KM))
    at_launch = cover.nearest()
    if math.isnan(at_launch) or at_launch == NO_COVER:
        raise NoGroundError(f"{WORLDCOVER.product} has no data there; is it at sea?")
    fractions = [_fractions(cover, radius_km) for radius_km in COVER_RADII_KM]
    return LandCover(WORLDCOVER.id, _class_name(at_launch), fractions)


def water_squares(rasters: Rasters, latitude: float, longitude: float) -> list[WaterSquare]:
    """No data counts as water, since WorldCover leaves the open sea unclassified."""
    reach_m = 500 * max(SQUARE_SIDES_KM)
    cover = read_mosaic(rasters, COVER_TILES, latitude, longitude, reach_m, _SQUARE_SPACING_M)
    return [
        WaterSquare(side_km, round(float(np.isin(codes, (WATER, NO_COVER)).mean()), 2))
        for side_km in SQUARE_SIDES_KM
        if (codes := cover.square(1000 * side_km)).size
    ]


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
