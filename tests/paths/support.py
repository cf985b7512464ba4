"""The ITU's examples, and paths whose answers are known."""

import csv

import numpy as np

from sondecast.physics.path.link import Link, TerrainProfile
from sondecast.physics.radio import Air, summarise
from tests.reference import CORPUS, ROOT
from tests.terrain.support import height_tile

P452 = ROOT / "radio-oracle" / "p452"
WHITE_MOUNTAINS = CORPUS / "terrain" / "N44W072.hgt"
ITU_PATHS = (
    *(f"b2iseac_{it}" for it in ("dense_urban_land_eqdist", "eqdist", "eqdist_no_clutter")),
    "b2iseac_land_eqdist_no_clutter",
    *("cebreros_3995", "cebreros_3995_no_clutter"),
    *(f"flat_land_{km}km" for km in (1000, 100, 5)),
    *(f"flat_land_5km_{it}" for it in ("Dense_Suburban", "Dense_Urban", "Industrial")),
    *("rburg_rural_no_clutter", "rburg_rural_with_clutter"),
)

# Metres, hPa, °C and dew point: the first is near the standard atmosphere.
PLAIN = [[100, 1001, 14.4, 6], [600, 943, 11.1, 2.5], [1100, 888, 7.9, -1], [1600, 835, 4.6, -5]]
DUCTING = [[100, 1001, 26, 23], [300, 978, 25, 22], [420, 965, 28, 6], [1600, 842, 19, 0]]


def columns(*kinds, rain_mm_h=0.0):
    """``None`` is a missing column."""
    levels = np.array([kind or np.full((4, 4), np.nan) for kind in kinds], float).T
    return summarise(
        Air.from_dew_point(*levels), np.full(len(kinds), 100.0), np.zeros(len(kinds)) + rain_mm_h
    )


def itu_profile_path(name):
    return P452 / "profiles" / f"test_profile_{name}.csv"


def itu_cases(name):
    """By each heading's first word."""
    with (P452 / "results" / f"test_result_{name}.csv").open() as file:
        return [
            {
                key.split()[0]: text.strip() if key in ("profile", "path") else float(text)
                for key, text in row.items()
            }
            for row in csv.DictReader(file)
        ]


def flat_link(length_km, ghz=10.368, heights_m=(10, 10), ridge_m=0, **options):
    """Over a plain 100 m high, with a knife edge half way."""
    km, ground_m = np.linspace(0, length_km, 1001), np.full(1001, 100.0)
    ground_m[500] += ridge_m
    return Link(TerrainProfile.bare(km, ground_m), heights_m, ghz, **options)


def tile_path(south, west):
    corner = f"{'NS'[south < 0]}{abs(south):02}_00_{'EW'[west < 0]}{abs(west):03}_00"
    name = f"Copernicus_DSM_COG_30_{corner}_DEM"
    return f"copernicus-dem-90m.s3.amazonaws.com/{name}/{name}.tif"


def hill(latitude, longitude, rise_m=600):
    """A cone 0.02° in radius, on a plain 500 m high."""

    def height_m(lats, lons):
        return 500 + rise_m * np.clip(1 - np.hypot(lats - latitude, lons - longitude) / 0.02, 0, 1)

    return height_m


def put_tile(mirror, south, west, height_m):
    path = mirror / tile_path(south, west)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(height_tile(south, west, height_m, rows=120))
    return path
