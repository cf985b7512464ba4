"""The ITU's examples, and paths whose answers are known."""

import csv

import numpy as np

from sondecast.physics.path import Link, Profile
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
    return Link(Profile.bare(km, ground_m), heights_m, ghz, **options)


def tile_path(south, west):
    corner = f"{'NS'[south < 0]}{abs(south):02}_00_{'EW'[west < 0]}{abs(west):03}_00"
    name = f"Copernicus_DSM_COG_30_{corner}_DEM"
    return f"copernicus-dem-90m.s3.amazonaws.com/{name}/{name}.tif"


def put_tile(mirror, south, west, height_m):
    path = mirror / tile_path(south, west)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(height_tile(south, west, height_m, rows=120))
    return path
