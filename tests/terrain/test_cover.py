import math

import numpy as np
import pytest
from rasterio.transform import Affine

from tests.terrain.support import NORTH_M, cover_path, cover_tile, geotiff, grass, plane


def fine_cover(world, latitude, longitude, code):
    """10 m pixels, as the real tiles have, but only near the launch."""
    step = 1 / 12_000
    offsets = (np.arange(1200) - 599.5) * step
    values = np.broadcast_to(code(-offsets[:, None] * NORTH_M, offsets[None, :]), (1200, 1200))
    grid = Affine(step, 0, longitude - 0.05, 0, -step, latitude + 0.05)
    world.put(cover_path(45, 6), geotiff(values.astype(np.uint8), grid))
    world.heights(latitude, longitude, plane(latitude, longitude))


def beyond_chord(distance, radius):
    angle = 2 * math.acos(distance / radius)
    return (angle - math.sin(angle)) / (2 * math.pi)


def test_fractions_are_shares_of_each_disc_largest_first(world):
    fine_cover(world, 46.5, 7.5, lambda north_m, _: np.where(north_m > 500, 10, 70))
    cover = world.measure(46.5, 7.5)["landCover"]
    assert cover["atLaunch"] == "snowIce"
    for disc, radius_m in zip(cover["fractions"], (1000, 3000), strict=True):
        assert list(disc["byClass"]) == ["snowIce", "treeCover"]
        assert disc["byClass"]["treeCover"] == pytest.approx(beyond_chord(500, radius_m), abs=0.002)


def test_pixels_without_data_and_classes_too_rare_to_show_are_left_out(world):
    def code(north_m, east_deg):
        hut = (abs(north_m + 205) < 10) & (abs(east_deg) < 1e-4)
        return np.where(hut, 50, np.where(north_m > 500, 0, 30))

    fine_cover(world, 46.5, 7.5, code)
    fractions = world.measure(46.5, 7.5)["landCover"]["fractions"]
    assert [disc["byClass"] for disc in fractions] == [{"grassland": 1}] * 2


@pytest.mark.parametrize(("longitude", "west", "east"), [(9, 6, 9), (180, 177, -180)])
def test_four_tiles_at_a_corner_give_a_quarter_each_in_order_of_code(world, longitude, west, east):
    codes = {(45, west): 100, (45, east): 20, (42, west): 95, (42, east): 40}
    for corner, code in codes.items():
        world.put(cover_path(*corner), cover_tile(*corner, lambda *_, code=code: code))
    world.heights(45, longitude, plane(45, longitude))
    by_class = world.measure(45, longitude)["landCover"]["fractions"][1]["byClass"]
    assert list(by_class.items()) == [
        (name, 0.25) for name in ("shrubland", "cropland", "mangroves", "mossLichen")
    ]


def test_an_unpublished_tile_is_water_in_the_squares(world):
    latitude = 45 + 5000 / NORTH_M
    world.put(cover_path(45, 6), cover_tile(45, 6, grass, pixels=3000))
    world.heights(latitude, 7.5, plane(latitude, 7.5))
    squares = world.measure(latitude, 7.5)["waterSquares"]
    assert {square["sideKm"]: square["fraction"] for square in squares} == pytest.approx(
        {1: 0, 3: 0, 12: 1 / 12, 25: 7.5 / 25, 50: 20 / 50}, abs=0.01
    )


def test_thinned_pixels_keep_their_places(world):
    fine_cover(world, 46.5, 7.5, lambda north_m, _: np.where(north_m > 600, 80, 30))
    one, three, *_ = world.measure(46.5, 7.5)["waterSquares"]
    assert (one["fraction"], three["fraction"]) == (0, pytest.approx(0.3, abs=0.03))


@pytest.mark.parametrize(("code", "words"), [(42, "unknown class 42"), (0, "is it at sea?")])
def test_a_class_is_never_guessed(world, code, words):
    world.heights(46.5, 7.5, plane(46.5, 7.5))
    world.cover(46.5, 7.5, lambda *_: code)
    world.launches(hill=(46.5, 7.5))
    assert words in world.run(exit_code=1).stderr
