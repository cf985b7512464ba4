import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine
from rasterio.warp import transform

from sondecast.config import Config, Paths
from sondecast.sphere import GreatCircle
from sondecast.standin import Server, land
from sondecast.terrain.profiles import ElevationData
from sondecast.wire import Client
from tests.paths.support import WHITE_MOUNTAINS, put_tile, tile_path
from tests.reference import CORPUS, needs_reference_data
from tests.terrain.support import geotiff, plane

ENDS = "46.5,7.5", "46.5,8.5"
NEAR = "46.5,7.1", "46.5,7.2"


def level(lats, lons):
    return 500


def between(paths, start, end, *own):
    relief = ElevationData.of(Config(), Client(str(paths.mirror)), own)
    return relief.between(GreatCircle(start, end))


def own_file(paths, values, **options):
    """Pixels of 0.002° from 46.6 N, 7 E."""
    path = paths.folder / "own.tif"
    path.write_bytes(geotiff(values, Affine(0.002, 0, 7, 0, -0.002, 46.6), **options))
    return path


@pytest.mark.parametrize(
    ("start", "end", "corners"),
    [
        ((49.8, 7.7), (50.2, 8.4), [(49, 7), (49, 8), (50, 8)]),
        ((-16.5, 179.8), (-16.6, -179.7), [(-17, 179), (-17, -180)]),
    ],
    ids=["where columns widen", "over the date line"],
)
def test_a_slope_is_followed_from_tile_to_tile(paths, start, end, corners):
    slope = plane(*start, 1000, east=0.01, north=0.02)
    for corner in corners:
        put_tile(paths.mirror, *corner, slope)
    ground = between(paths, start, end)
    errors_m = ground.profile.ground_m - slope(
        *GreatCircle(start, end).at(ground.profile.distance_km)
    )
    # A tile's last pixel, here 900 m wide, stands for the strip beyond it.
    assert np.abs(errors_m).max() < 28
    assert np.median(np.abs(errors_m)) < 0.01
    assert not ground.notes
    assert "Airbus" in ground.credits[0]


def test_where_there_is_no_tile_it_is_sea_and_says_so(paths):
    assert "all of it is taken as sea" in paths.json(*ENDS)["notes"][1]
    put_tile(paths.mirror, 46, 7, lambda lats, lons: 20)
    found = paths.json(*ENDS)
    assert (found["from"]["groundM"], found["to"]["groundM"]) == (20, 0)
    assert found["terrain"]["seaFraction"] == pytest.approx(0.5, abs=0.01)
    assert "38.3 km have no elevation tile, and are taken as sea." in found["notes"]


@pytest.mark.parametrize("ends", [ENDS, ENDS[::-1]])
def test_a_missing_tile_beside_high_ground_is_never_sea(paths, ends):
    put_tile(paths.mirror, 46, 7, level)
    assert "no elevation tile at 46° N, 8° E, which is land" in paths.run(*ends, exits=1).stderr


def test_land_whose_tile_is_withheld_is_never_sea(paths):
    assert "40° N, 44° E is withheld" in paths.run("40.2,44.5", "40.5,44.2", exits=1).stderr


def test_a_tile_and_an_absence_are_each_asked_for_once_and_made_up_ground_is_labelled(paths):
    with Server(land.PLAIN.resolve) as server:
        for _ in range(2):
            said = paths.run("29.9,-94.5", "28.5,-94.5", "--mirror", server.url).output
        asked = sorted(request.host + request.path for request in server.requests)
    assert asked == [tile_path(28, -95), tile_path(29, -95)]
    assert "SYNTHETIC GROUND" in said
    assert "Copernicus" not in said
    assert paths.json("29.9,-94.5", "28.5,-94.5")["from"]["groundM"] == 0, "another mirror's"


def test_a_damaged_copy_is_fetched_again(paths):
    put_tile(paths.mirror, 46, 7, level)
    paths.run(*NEAR)
    (kept,) = (paths.folder / "state/elevation").iterdir()
    kept.write_bytes(kept.read_bytes()[:300])
    assert paths.json(*NEAR)["to"]["groundM"] == 500


@pytest.mark.parametrize("fault", ["cut short", "empty", "a web page", "of another square"])
def test_a_bad_tile_is_an_error_and_is_neither_sea_nor_kept(paths, fault):
    tile, other = (put_tile(paths.mirror, 46, west, level) for west in (7, 9))
    contents = {"cut short": tile.read_bytes()[:-200], "empty": b"", "a web page": b"<html>"}
    tile.write_bytes(contents.get(fault, other.read_bytes()))
    assert "error: an elevation tile could not be fetched" in paths.run(*NEAR, exits=1).stderr
    assert not (paths.folder / "state").exists()


def test_a_limit_of_zero_or_an_unwritable_state_only_turns_the_cache_off(paths):
    put_tile(paths.mirror, 46, 7, level)
    relief = ElevationData.of(Config(paths=Paths(tile_cache_mib=0)), Client(str(paths.mirror)))
    relief.between(GreatCircle((46.5, 7.1), (46.5, 7.2)))
    assert not (paths.folder / "state").exists()
    (paths.folder / "state").write_text("a file")
    assert "warning: an elevation tile was not kept" in paths.run(*NEAR).stderr


def test_own_files_win_where_they_reach_and_the_settings_can_name_their_folder(paths):
    put_tile(paths.mirror, 46, 7, level)
    own_file(paths, np.full((100, 75), 900, np.int16))
    (paths.folder / "sondecast.toml").write_text('[paths]\nterrain = ["."]\n')
    found = paths.json(*NEAR)
    assert (found["from"]["groundM"], found["to"]["groundM"]) == (900, 500)
    assert found["terrain"]["sources"] == ["own.tif", "Copernicus GLO-90 DEM"]


@pytest.mark.parametrize("options", [{"nodata": -1}, {}], ids=["declared", "undeclared"])
def test_a_small_void_is_bridged_and_is_never_a_height(paths, options):
    values = np.full((100, 150), 900, np.int16)
    values[:, 70] = options.get("nodata", -32768)
    ground = between(paths, (46.5, 7.1), (46.5, 7.2), own_file(paths, values, **options))
    assert ground.profile.ground_m == pytest.approx(900)
    assert "are bridged" in str(ground.notes[0])


@pytest.mark.parametrize(
    ("own_m", "tile_m", "ground_m"),
    [(-80, 0, 0), (-80, -80, -80), (-6, 0, -6)],
    ids=["sea floor", "depression", "polder"],
)
def test_a_path_runs_over_the_sea_and_not_along_its_floor(paths, own_m, tile_m, ground_m):
    put_tile(paths.mirror, 46, 7, lambda *_: tile_m)
    own = own_file(paths, np.full((100, 150), own_m, np.int16))
    assert between(paths, (46.5, 7.1), (46.5, 7.2), own).profile.ground_m == pytest.approx(ground_m)


def test_a_projected_file_is_read_in_its_own_coordinates(paths):
    eastings_m = 350_000 + 20 * (np.arange(700) + 0.5)
    values = np.tile((eastings_m - 350_000) / 10, (100, 1)).astype(np.float32)
    path = paths.folder / "utm.tif"
    path.write_bytes(geotiff(values, Affine(20, 0, 350_000, 0, -20, 5_152_000), "EPSG:32632"))
    ends_m, _ = transform("EPSG:4326", "EPSG:32632", [7.1, 7.2], [46.5, 46.5])
    ground_m = between(paths, (46.5, 7.1), (46.5, 7.2), path).profile.ground_m
    assert ground_m[[0, -1]] == pytest.approx((np.array(ends_m) - 350_000) / 10, abs=0.01)
    assert "utm.tif" not in between(paths, (0, -80), (0, -81), path).sources


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("N46E007.hgt", bytes(1000), "is not a whole SRTM tile"),
        ("map.tif", b"<VRTDataset rasterXSize='1' rasterYSize='1'/>", "is not a GeoTIFF"),
        ("gone.tif", None, "no such file"),
    ],
)
def test_an_unusable_file_is_named(paths, name, content, complaint):
    if content:
        (paths.folder / name).write_bytes(content)
    said = paths.run(*NEAR, "--terrain", name, exits=1).stderr
    assert said.startswith(f"error: {name}")
    assert complaint in said


@needs_reference_data
def test_the_real_srtm_tile_is_read_as_its_format_says(paths):
    rows = np.fromfile(WHITE_MOUNTAINS, ">i2").reshape(1201, 1201)
    profile = between(paths, (44.9, -71.25), (44.1, -71.25), WHITE_MOUNTAINS).profile
    expected_m = np.interp(np.linspace(120, 1080, len(profile.ground_m)), range(1201), rows[:, 900])
    assert profile.ground_m == pytest.approx(expected_m, abs=0.01)


@needs_reference_data
@pytest.mark.parametrize("name", ["glo30-los-angeles.tif", "glo90-cut.tif", "rome-30m.tif"])
def test_real_geotiffs_give_their_own_pixels(paths, name):
    with rasterio.open(CORPUS / "terrain" / name) as dataset:
        start, end = (dataset.xy(n, n)[::-1] for n in (5, 50))
        expected_m = dataset.read(1)[[5, 50], [5, 50]]
    ground = between(paths, start, end, CORPUS / "terrain" / name)
    assert ground.profile.ground_m[[0, -1]] == pytest.approx(expected_m, abs=0.01)
    assert ground.sources == (name,)
