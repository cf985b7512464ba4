from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.config import Config, Soaring
from sondecast.contract.site_context import launch_elevation_m
from sondecast.jobs.job import Job, Settings
from sondecast.jobs.soaring_work import run_soaring
from sondecast.standin import faults, land
from sondecast.standin.server import Server
from tests.terrain.support import cover_path, height_path, height_tile

CORNER = 46.001, 8.999


@pytest.fixture
def server(world):
    def from_folder(host, path):
        file = world.mirror / (host + path)
        return file.read_bytes() if file.is_file() else None

    with Server(from_folder) as server:
        yield server


def over_http(world, server, *options, **expected):
    return world.run(*options, mirror=server.url, **expected)


def test_a_server_gives_what_a_folder_gives(world, server):
    world.land(*CORNER, east=0.1)
    from_folder = world.measure(*CORNER)
    world.output.unlink()
    over_http(world, server)
    assert world.document()["sites"]["hill"] == from_folder
    server.requests.clear()
    over_http(world, server)
    assert server.requests == []


def test_only_ranges_are_fetched_and_neighbours_share_them(world, server):
    noise = np.random.default_rng(0)
    tile = height_tile(46, 7, lambda lats, _: noise.uniform(500, 900, lats.shape), rows=1200)
    world.put(height_path(46, 7), tile)
    world.cover(46.5, 7.5)
    world.launches(north=(46.5001, 7.5), south=(46.5, 7.5))
    over_http(world, server)
    assert all(request.range or request.method == "HEAD" for request in server.requests)
    assert all(request.user_agent.startswith("sondecast/") for request in server.requests)
    ranges = [r.range for r in server.requests if r.range and "copernicus" in r.host]
    spans = [map(int, text.removeprefix("bytes=").split("-")) for text in ranges]
    assert len(set(ranges)) == len(ranges)
    assert sum(last - first for first, last in spans) < len(tile) / 6


@pytest.mark.parametrize("fault", [faults.status(503), faults.cut_off, faults.range_ignored])
def test_a_passing_fault_changes_no_value(world, server, fault):
    world.land(46.5, 7.5, height_m=1500)
    world.launches(hill=(46.5, 7.5))
    server.inject(fault, "copernicus", times=1)
    over_http(world, server)
    assert world.document()["sites"]["hill"]["elevation"]["elevationM"] == 1500


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_a_refused_neighbour_is_an_error_and_not_sea(world, server, method):
    world.land(46.02, 7.5, height_m=5)
    world.launches(shore=(46.02, 7.5), inland=(46.5, 7.5))
    server.inject(faults.status(403), "N45_00_E007", method=method)
    error = over_http(world, server, exit_code=1).stderr.splitlines()[-1]
    assert error.startswith("error: could not measure shore: ")
    assert "HTTP 403" in error
    assert list(world.document()["sites"]) == ["inland"]


def test_a_server_that_is_down_is_named_once_for_all_launches(world):
    world.launches(hill=(46.5, 7.5), peak=(47.5, 8.5))
    with Server(lambda *_: None) as stopped:
        pass
    (error,) = over_http(world, stopped, exit_code=1).stderr.splitlines()
    assert error.startswith("error: could not measure hill, peak: cannot reach 127.0.0.1")


@pytest.mark.parametrize("place", [(49.29, -117.18), (46.0, 9.0), (-33.4, -70.2), (45, -124.15)])
def test_the_stand_in_serves_its_own_ground_anywhere(world, place):
    world.launches(hill=place)
    with Server(land.PLAIN.resolve) as server:
        said = over_http(world, server).stderr
    found_m = world.document()["sites"]["hill"]["elevation"]["elevationM"]
    assert found_m == pytest.approx(land.ground_m(*map(np.array, place)), abs=5)
    assert "LidarBC" not in said


def test_made_up_ground_is_marked_and_unused_and_gives_way_to_the_real(world, server):
    world.land(*CORNER, east=0.1)
    real = world.measure(*CORNER)
    with Server(land.PLAIN.resolve) as stand_in:
        assert "holds real data" in over_http(world, stand_in, "--force", exit_code=1).stderr
        assert world.document()["sites"]["hill"] == real
        world.output.unlink()
        assert "SYNTHETIC" in over_http(world, stand_in).stderr
    assert world.document()["sites"]["hill"]["synthetic"] is True
    assert launch_elevation_m(world.output.parent, "hill", *CORNER) is None
    assert world.run("--check").stdout == "stale\n"
    over_http(world, server)
    assert world.document()["sites"]["hill"] == real
    assert launch_elevation_m(world.output.parent, "hill", *CORNER) is not None


def test_the_stand_in_has_no_tile_for_the_open_sea_or_a_wrong_name():
    for address in (height_path(40, -140), cover_path(39, -141), cover_path(46, 7)):
        host, _, path = address.partition("/")
        assert land.PLAIN.resolve(host, f"/{path}") is None


def by_the_service(server):
    config = Config(soaring=Soaring(models=("hrrr-conus",), last_hour=12))
    run_soaring(Job.periodic("soaring"), Settings(config, server.url), print)


def by_a_plain_build(server):
    Path("sondecast.toml").write_text('[soaring]\nmodels = ["hrrr-conus"]')
    CliRunner().invoke(sondecast, ["build", "--mirror", server.url], catch_exceptions=False)


@pytest.mark.parametrize("build", [by_the_service, by_a_plain_build])
def test_a_new_launch_is_measured_once_and_is_built_even_if_it_cannot_be(world, server, build):
    def cycle():
        server.requests.clear()
        build(server)
        hosts = [it.host for it in server.requests]
        assert any("hrrr" in host for host in hosts)
        return any("copernicus" in host for host in hosts)

    server.is_stand_in = False
    world.launches(hill=(30.5, -98.5))
    assert cycle()
    assert not world.output.exists()
    world.land(30.5, -98.5, height_m=500)
    assert cycle()
    assert world.document()["sites"]["hill"]["elevation"]["elevationM"] == 500
    assert not cycle()
