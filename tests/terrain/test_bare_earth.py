import json

import numpy as np
import pytest
from rasterio import warp
from rasterio.transform import Affine

from tests.terrain.support import MRDEM, geotiff

# On zone 11's central meridian. The northing is 0.9996 of GRS 80's meridian arc to 49.5°.
PLACE, UTM = (49.5, -117), (500_000, 5_483_040.83)
INDEX = (
    "services6.arcgis.com/ubm4tcTYICKBpist/arcgis/rest/services/LiDAR_BC_S3_Public/FeatureServer"
    "/6/query?geometry=-117.0,49.5&geometryType=esriGeometryPoint&inSR=4326"
    "&spatialRel=esriSpatialRelIntersects&outFields=year,s3Url&returnGeometry=false&f=json"
)


def slope_around(x, y, height_m, crs, step_m, left_pixels=20.3, **options):
    """Rises by 0.3 to the east and 0.1 to the north."""
    east_m = (np.arange(40) + 0.5 - left_pixels) * step_m
    north_m = (20.6 - np.arange(40) - 0.5) * step_m
    values = (height_m + 0.3 * east_m + 0.1 * north_m[:, None]).astype(np.float32)
    grid = Affine(step_m, 0, x - left_pixels * step_m, 0, -step_m, y + 20.6 * step_m)
    return geotiff(values, grid, crs, **options)


def lidar(height_m, crs="EPSG:2955", **options):
    return slope_around(*UTM, height_m, crs, 1, **options)


def index(world, tiles_by_year):
    features = []
    for year, tile in tiles_by_year.items():
        features.append(
            {"attributes": {"year": year, "s3Url": f"https://lidar.example/{year}.tif"}}
        )
        if tile:
            world.put(f"lidar.example/{year}.tif", tile)
    world.put(INDEX, json.dumps({"features": features}).encode())


@pytest.fixture
def kootenays(world):
    world.land(*PLACE, height_m=1230)
    (x,), (y,) = warp.transform("EPSG:4617", "EPSG:3979", [PLACE[1]], [PLACE[0]])
    world.put(MRDEM, slope_around(x, y, 1215, "EPSG:3979", 30))
    return world


def elevation(world):
    found = world.measure(*PLACE)["elevation"]
    return found["source"], found["elevationM"]


@pytest.mark.parametrize("crs", ["EPSG:2955", "EPSG:2955+6647"])
def test_the_newest_lidar_gives_the_elevation(kootenays, crs):
    index(kootenays, {2017: lidar(1201), 2022: lidar(1202, crs), 2019: lidar(1203)})
    assert elevation(kootenays) == ("lidarbc", 1202)
    used = [source["id"] for source in kootenays.document()["sources"]]
    assert used == ["glo30", "lidarbc", "worldcover2021"]
    assert "warning" not in kootenays.said


def test_lidar_that_is_gone_void_or_at_its_edge_gives_way_to_older(kootenays):
    tiles = {2024: None, 2023: lidar(-3e38), 2022: lidar(1202, left_pixels=1.7), 2017: lidar(1201)}
    index(kootenays, tiles)
    assert elevation(kootenays) == ("lidarbc", 1201)


def test_without_lidar_the_national_model_gives_it(kootenays):
    index(kootenays, {})
    assert elevation(kootenays) == ("mrdem30", 1215)


def test_without_either_the_surface_model_gives_it_with_a_warning(kootenays):
    (kootenays.mirror / MRDEM).unlink()
    assert elevation(kootenays) == ("glo30", 1230)
    assert "includes trees" in kootenays.said


def test_sources_that_disagree_by_over_100_m_are_reported(kootenays):
    index(kootenays, {2022: lidar(1100)})
    elevation(kootenays)
    assert "lidarbc puts it at 1100 m and glo30 at 1230 m" in kootenays.said


def test_an_error_from_the_index_is_not_taken_for_no_lidar(kootenays):
    kootenays.put(INDEX, b'{"error": {"message": "Too busy"}}')
    kootenays.launches(hill=PLACE)
    assert "Too busy" in kootenays.run(exit_code=1).stderr


@pytest.mark.parametrize("url", ["ftp://lidar.example/a.tif", "https://lidar.example/../a.tif"])
def test_a_tile_without_a_plain_https_address_is_passed_over(kootenays, url):
    kootenays.put(INDEX, json.dumps({"features": [{"attributes": {"s3Url": url}}]}).encode())
    assert elevation(kootenays) == ("mrdem30", 1215)
    assert "not an https address" in kootenays.said


def test_a_launch_in_the_alps_asks_nothing_of_canada(world):
    world.land(46.5, 8.5)
    world.put(MRDEM, b"would fail if it were read")
    assert world.measure(46.5, 8.5)["elevation"]["source"] == "glo30"
