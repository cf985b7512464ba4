import numpy as np
import pytest

from sondecast.config import Config
from sondecast.standin import Server, faults
from sondecast.terrain import TerrainError, tiles
from sondecast.terrain.fan import Fan
from sondecast.terrain.profiles import ElevationData
from sondecast.terrain.radials import ground_around, radial_cache
from sondecast.wire import Client
from tests.coverage.support import SUMMIT, tile_resolver, unshown
from tests.paths.support import WHITE_MOUNTAINS, put_tile
from tests.reference import needs_reference_data

pytestmark = pytest.mark.usefixtures("short_pauses")
ROWS = 240
FAN = Fan((46.5, 7.5), 300, 4)


def waves_m(lats, lons):
    return 900 + 300 * np.sin(np.radians(lons) * 90) + 200 * np.cos(np.radians(lats) * 60)


resolve = tile_resolver(waves_m, ROWS)


@pytest.fixture
def around(tmp_path, monkeypatch):
    monkeypatch.setattr(tiles, "_ROWS_PER_DEGREE", ROWS)
    config = Config(state=str(tmp_path / "state"))

    def read(mirror, fan=FAN, own=(), **options):
        relief = ElevationData.of(config, Client(str(mirror)), own)
        return ground_around(relief, fan, radial_cache(config), unshown, **options)

    return read


@pytest.fixture
def server():
    with Server(resolve) as started:
        yield started


@pytest.mark.parametrize(
    "fan",
    [FAN, Fan((-16.5, 179.5), 300, 4), Fan((78.2, 15.6), 220, 3)],
    ids=["in the Alps", "over the date line", "on Svalbard"],
)
def test_the_ground_is_followed_through_tiles_and_their_overviews(around, server, fan):
    ground = around(server.url, fan)
    errors_m = np.abs(ground.ground_m - waves_m(*fan.at(ground.km)))
    assert np.median(errors_m) < 0.05
    assert errors_m.max() < 7
    assert "Airbus" in ground.credits[0]


def test_only_near_tiles_are_fetched_whole_and_nothing_twice(around, server, tmp_path):
    asked = []
    first = around(server.url, allow=asked.append)
    sent = {
        name: sum(it.sent_bytes for it in server.requests if f"{name}_00_E007" in it.path)
        for name in ("N46", "N48", "N49")
    }
    assert sent["N46"] > 2 * sent["N48"] > 2 * sent["N49"]
    assert asked == [len({it.path for it in server.requests})]
    server.requests.clear()
    around(server.url, Fan(FAN.centre, 290, 4), allow=asked.append)
    assert asked[1:] == [0]
    for tile in (tmp_path / "state/elevation").glob("*.tif"):
        tile.unlink()
    assert (around(server.url).ground_m == first.ground_m).all()
    assert not server.requests


def test_a_tile_that_fails_is_a_gap_and_is_asked_for_again(around, server):
    server.inject(faults.status(403), "N48_00_E007", method=None)
    ground = around(server.url)
    assert np.isnan(ground.ground_m).any(axis=1).tolist() == [True, False, False, False]
    assert "1 of 15 elevation tiles could not be had" in str(ground.notes[0])
    server.heal()
    assert not around(server.url).has_gaps


def test_a_host_that_is_down_is_given_up_on(around, server):
    server.inject(faults.status(503), method=None)
    with pytest.raises(TerrainError, match="the station's own elevation tile"):
        around(server.url, Fan(FAN.centre, 600, 36))
    assert len({it.path for it in server.requests}) < 10


def test_a_missing_tile_is_sea_only_beyond_a_shore_and_only_until_it_comes(around, tmp_path):
    mirror, fan = tmp_path / "mirror", Fan((40.5, 42.5), 100, 4)
    put_tile(mirror, 40, 42, lambda lats, lons: 1000 * (41 - lats))
    shore_m, withheld_m, *cut_off_m = around(mirror, fan).ground_m[:, -1]
    assert shore_m == 0
    assert np.isnan([withheld_m, *cut_off_m]).all()
    put_tile(mirror, 41, 42, waves_m)
    assert around(mirror, fan).ground_m[0, -1] > 300


@needs_reference_data
def test_own_files_need_no_tile_and_are_not_mistaken_for_other_ground(around, server):
    fan = Fan(SUMMIT, 20, 8)
    ground = around(server.url, fan, [WHITE_MOUNTAINS])
    assert ground.ground_m[0, 0] == pytest.approx(1917, abs=15)
    assert (ground.sources, server.requests) == (("N44W072.hgt",), [])
    assert around(server.url, fan).ground_m[0, 0] < 1500
