import json
import shutil

import jsonschema
import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

from sondecast.contract.site_context import SiteContext, launch_elevation_m
from sondecast.storage.files import read_document
from tests.reference import ORACLE, needs_reference_data, oracle
from tests.terrain.support import geotiff, height_path, height_tile, plane

HILL, PEAK, SEA = (46.5, 7.5), (46.5, 8.5), (30.5, -40.5)


@pytest.fixture
def alps(world):
    world.land(*HILL, height_m=1234.56, east=0.01)
    world.land(*PEAK, height_m=2500)
    world.launches(peak=PEAK, hill=HILL)
    return world


@needs_reference_data
@pytest.mark.parametrize("contract", ["1", "2"])
def test_the_document_fits_its_schema_and_carries_the_licences(alps, contract):
    alps.profile("gfs", "hill", HILL, 100)
    alps.run("--contract", contract)
    document = alps.document()
    jsonschema.validate(document, oracle(f"v{contract}/site-context.schema.json"))
    assert ("point" in document["sites"]["hill"]) == (contract == "2")
    glo30, *_, worldcover = oracle("data-sample/site-context.json")["sources"]
    assert document["sources"] == [glo30, worldcover]


@needs_reference_data
def test_the_reference_tools_document_is_read_and_written_back_unchanged():
    path = ORACLE / "data-sample/site-context.json"
    assert read_document(path, SiteContext).encode() == path.read_bytes()
    assert launch_elevation_m(path.parent, "test-hill", 49, -117) == 1225.1


def test_launches_keep_their_order_and_the_traffic_is_reported(alps):
    assert "[wire]" in alps.run().stdout
    assert list(alps.document()["sites"]) == ["peak", "hill"]
    assert [path.name for path in alps.tree.iterdir()] == ["site-context.json"]


def test_the_version_follows_the_tree_unless_told_otherwise(alps):
    alps.profile("gfs", "hill", HILL, 1200, version=1)
    alps.run()
    assert alps.document()["schemaVersion"] == 2
    assert "[wire]" not in alps.run("--contract", "2").stdout
    assert alps.document()["schemaVersion"] == 3


def test_the_output_may_be_a_file_or_come_from_the_settings(alps):
    alps.run("--output", "deep/ground.json")
    (alps.root / "sondecast.toml").write_text('output = "www"')
    alps.run()
    for name in ("deep/ground.json", "www/site-context.json"):
        assert len(json.loads((alps.root / name).read_text())["sites"]) == 2


@pytest.mark.parametrize("contract", ["1", "2"])
def test_a_repeat_fetches_and_writes_nothing(alps, contract):
    alps.run("--contract", contract)
    written = alps.output.stat()
    shutil.rmtree(next(alps.mirror.iterdir()))
    assert alps.run("--contract", contract).output == "data/site-context.json is unchanged.\n"
    assert alps.output.stat().st_ino == written.st_ino


def test_only_a_moved_launch_is_measured_again_unless_forced(alps):
    def heights_m():
        return [entry["elevation"]["elevationM"] for entry in alps.document()["sites"].values()]

    alps.run()
    alps.land(*HILL, height_m=1000)
    alps.land(*PEAK, height_m=2000)
    alps.launches(peak=(46.5001, 8.5), hill=HILL)
    alps.run()
    assert heights_m() == [2000, 1234.6]
    alps.run("--force")
    assert heights_m() == [2000, 1000]


def test_a_launch_taken_off_the_list_is_dropped(alps):
    alps.run()
    alps.launches(hill=HILL)
    alps.run()
    assert list(alps.document()["sites"]) == ["hill"]


def test_check_says_whether_every_launch_is_described(alps):
    assert alps.run("--check").output == "stale\n"
    assert not alps.tree.exists()
    alps.run()
    assert alps.run("--check").output == "fresh\n"
    assert alps.run("--check", "--contract", "1").output == "stale\n"
    alps.launches(hill=(46.5, 7.500001))
    assert alps.run("--check").output == "stale\n"


@pytest.mark.parametrize("content", [b"", b'{"schemaVersion": 3', b"[]", b'{"\xff": "\xff"}'])
def test_a_damaged_document_is_written_anew(alps, content):
    alps.tree.mkdir()
    alps.output.write_bytes(content)
    alps.run()
    assert len(alps.document()["sites"]) == 2


def test_others_can_read_a_launchs_elevation_until_it_moves(alps):
    assert launch_elevation_m(alps.tree, "hill", *HILL) is None
    alps.run()
    assert launch_elevation_m(alps.tree, "hill", *HILL) == 1234.6
    assert launch_elevation_m(alps.tree, "hill", *PEAK) is None
    assert launch_elevation_m(alps.tree, "dale", *HILL) is None


@pytest.mark.parametrize(("place", "words"), [(SEA, "is it at sea"), ((90, 0), "near a pole")])
def test_a_launch_with_no_ground_is_a_warning(alps, place, words):
    alps.launches(buoy=place, hill=HILL)
    said = alps.run().stderr
    assert "warning: Buoy (buoy) is left out" in said
    assert words in said
    assert list(alps.document()["sites"]) == ["hill"]


def test_with_nothing_measured_nothing_is_written(alps):
    alps.launches(buoy=SEA)
    assert alps.run(exit_code=1).stderr.startswith("error: could not measure buoy: ")
    assert not alps.tree.exists()


def upside_down(_):
    return geotiff(np.ones((9, 9), np.float32), Affine(0.1, 0, 8, 0, 0.1, 46), driver="GTiff")


DAMAGE = {
    "empty": lambda tile: b"",
    "a web page": lambda tile: b"<html>Sign in to use this network</html>",
    "cut in its header": lambda tile: tile[:300],
    "cut in its pixels": lambda tile: tile[: len(tile) // 2],
    "scrambled": lambda tile: tile[:2000] + tile[:1999:-1],
    "upside down": upside_down,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_tile_is_named_and_costs_only_its_own_launch(alps, damage, capfd):
    alps.put(height_path(46, 8), damage(height_tile(46, 8, plane(*PEAK, east=0.1, north=0.1))))
    error = alps.run(exit_code=1).stderr.splitlines()[-1]
    assert error.startswith("error: could not measure peak: ")
    assert "N46_00_E008_00_DEM.tif" in error
    assert list(alps.document()["sites"]) == ["hill"]
    assert capfd.readouterr().err == ""


def test_a_tile_may_not_send_gdal_to_another_file(alps):
    path = alps.mirror / height_path(46, 8)
    grid = Affine(0.01, 0, 8, 0, -0.01, 47)
    path.write_bytes(geotiff(np.ones((100, 100), np.float32), grid, driver="GTiff"))
    with rasterio.open(path, "r+") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(alps.root / "other.tif"))
    assert "overviews in another file" in alps.run(exit_code=1).stderr


def test_a_forced_run_that_fails_keeps_what_was_known(alps):
    alps.run()
    before = alps.output.read_bytes()
    alps.put(height_path(46, 8), b"damaged")
    alps.run("--force", exit_code=1)
    assert alps.output.read_bytes() == before


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("sites.json", "is the launch list"),
        ("sites.json/data", "choose another --output"),
        ("https://club.example/data", "must be a folder or s3:"),
    ],
)
def test_an_unusable_output_is_refused_before_any_download(alps, output, words):
    result = alps.run("--output", output, exit_code=1)
    assert words in result.stderr
    assert result.stdout == ""


def test_check_does_not_go_with_force(alps):
    alps.run("--check", "--force", exit_code=2)
