import json
import shutil

import numpy as np
import pytest

from sondecast.contract.site_context import SiteContext
from sondecast.sites import Site
from sondecast.storage.files import read_document
from sondecast.terrain.context import PublishedGround, doubts, model_flags
from tests.reader.support import catalogue
from tests.terrain.support import plane

PLACE = 46.5, 7.5


def flags(world):
    return world.measure(*PLACE).get("modelFlags", [])


def water_beyond(world, code, height_m=600):
    world.heights(*PLACE, plane(*PLACE, height_m))
    world.cover(*PLACE, code)
    world.tree.mkdir()
    (world.tree / "models.json").write_text(json.dumps(catalogue({"gfs": 25, "hrrr-conus": 3})))


def island(lats, lons):
    return np.where((abs(lats - 46.5) < 0.04) & (abs(lons - 7.5) < 0.04), 30, 80)


def coast(lats, lons):
    return np.where(lats < 46.46, 80, 30)


@pytest.mark.parametrize(("ground_m", "words"), [(1450, "550 m below"), (2250, "250 m above")])
def test_a_model_whose_ground_is_far_from_the_launch_is_flagged(world, ground_m, words):
    world.land(*PLACE, height_m=2000)
    world.profile("gfs", "hill", PLACE, ground_m)
    world.profile("hrrr-conus", "hill", PLACE, 1751)
    assert flags(world) == [
        {
            "model": "gfs",
            "kind": "terrainMismatch",
            "modelElevationM": ground_m,
            "groundAboveLaunchM": ground_m - 2000,
        }
    ]
    assert f"warning: Hill (hill): the ground in gfs is {words} the launch" in world.said


def test_an_island_is_water_to_a_coarse_model_and_land_to_a_fine_one(world):
    water_beyond(world, island)
    for model in ("gfs", "hrrr-conus", "local"):
        world.profile(model, "hill", PLACE, 500)
    (flag,) = flags(world)
    assert (flag["model"], flag["kind"]) == ("gfs", "waterCell")
    assert flag["waterFraction"] == pytest.approx(1 - 8.9 * 6.1 / 25**2, abs=0.01)
    assert "cell in gfs is probably water" in world.said


@pytest.mark.parametrize(("ground_m", "kinds"), [(0, ["waterCell"]), (40, [])])
def test_on_a_coast_a_cell_at_sea_level_is_water(world, ground_m, kinds):
    water_beyond(world, coast, height_m=60)
    world.profile("gfs", "hill", PLACE, ground_m)
    assert [flag["kind"] for flag in flags(world)] == kinds


def test_flags_follow_the_published_profiles_with_no_download(world):
    water_beyond(world, island)
    assert flags(world) == []
    world.profile("gfs", "hill", PLACE, 100)
    assert [flag["kind"] for flag in flags(world)] == ["terrainMismatch", "waterCell"]
    assert "[wire]" not in world.said
    (world.tree / "gfs/sites/hill.json").write_text("{")
    assert flags(world) == []


def test_a_model_that_was_built_on_another_machine_keeps_its_flags(world):
    water_beyond(world, island)
    world.profile("gfs", "hill", PLACE, 100)
    before = flags(world)
    shutil.rmtree(world.tree / "gfs")
    assert flags(world) == before != []


def test_a_profile_from_before_the_launch_moved_flags_nothing(world):
    world.land(*PLACE)
    world.profile("gfs", "hill", (46.6, 7.5), 100)
    assert flags(world) == []


def test_the_launch_lists_own_height_is_believed_but_checked(world):
    world.land(*PLACE, height_m=2000)
    world.measure(*PLACE)
    entry = read_document(world.output, SiteContext).sites["hill"]
    site = Site("hill", "Hill", *PLACE, "UTC", launch_height_m=2300)
    (flag,) = model_flags(site, entry, [PublishedGround("gfs", 2000, 25, 2000)])
    assert flag.ground_above_launch_m == -300
    assert "gives 2300 m, but the ground there is at 2000 m" in next(doubts(site, entry))


def test_a_launch_in_a_lake_is_questioned(world):
    water_beyond(world, lambda *_: 80)
    world.measure(*PLACE)
    assert "shows water there; check its coordinates" in world.said
