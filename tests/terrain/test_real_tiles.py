"""Real heights, against the same measures taken plainly from one whole array."""

import math

import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

from tests.reference import CORPUS, needs_reference_data
from tests.terrain.support import EAST_M, NORTH_M, geotiff, height_path

pytestmark = needs_reference_data


def plainly(heights, north, west, step, latitude, longitude):
    """``north`` and ``west`` are the centre of the first pixel."""
    z = heights.astype(float)
    y, x = (north - latitude) / step, (longitude - west) / step
    r, c, v, u = int(y), int(x), y % 1, x % 1
    elevation = (1 - v) * ((1 - u) * z[r, c] + u * z[r, c + 1]) + v * (
        (1 - u) * z[r + 1, c] + u * z[r + 1, c + 1]
    )
    dy, dx = step * NORTH_M, step * EAST_M * math.cos(math.radians(latitude))
    near = z[round(y) - 1 : round(y) + 2, round(x) - 1 : round(x) + 2]
    east = (near[:, 2] - near[:, 0]) @ [1, 2, 1] / (8 * dx)
    up = (near[0] - near[2]) @ [1, 2, 1] / (8 * dy)
    rows, columns = np.indices(z.shape)
    away = np.hypot((rows - y) * dy, (columns - x) * dx)
    discs = {km: z[away <= 1000 * km] for km in (1, 3, 10)}
    return {
        "source": "glo30",
        "elevationM": round(elevation, 1),
        "slopeDeg": round(math.degrees(math.atan(math.hypot(east, up))), 1),
        "aspectDeg": round(math.degrees(math.atan2(-east, -up))) % 360,
        "relief": [
            {
                "radiusKm": km,
                "minM": round(disc.min()),
                "maxM": round(disc.max()),
                "percentile": round(50 * ((disc < elevation).mean() + (disc <= elevation).mean())),
            }
            for km, disc in discs.items()
        ],
    }


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("glo30-los-angeles.tif", [(33, -119), (33, -118), (34, -119), (34, -118)]),
        ("rome-30m.tif", [(41, 12), (42, 12)]),
        ("glo90-cut.tif", [(40, 43)]),
    ],
)
def test_real_files_give_the_values_of_a_whole_file_read(world, name, corners):
    path = CORPUS / "terrain" / name
    for corner in corners:
        world.put(height_path(*corner), path.read_bytes())
    with rasterio.open(path) as dataset:
        heights, (west, north), step = dataset.read(1), dataset.xy(0, 0), dataset.res[0]
    rows, columns = heights.shape
    pixels = [(rows // 2 - 0.3, columns // 2 - 0.4), (rows // 2 + 0.6, columns // 2 + 0.2)]
    pixels += np.random.default_rng(0).uniform(2, (rows - 3, columns - 3), (8, 2)).tolist()
    places = {f"s{n}": (north - y * step, west + x * step) for n, (y, x) in enumerate(pixels)}
    world.cover(north, west)
    world.launches(**places)
    world.run()
    assert {slug: entry["terrain"] for slug, entry in world.document()["sites"].items()} == {
        slug: plainly(heights, north, west, step, *place) for slug, place in places.items()
    }


def test_mount_washington_cut_in_four_is_stitched_whole_again(world):
    heights = np.fromfile(CORPUS / "terrain/N44W072.hgt", ">i2").reshape(1201, 1201)
    step = 1 / 1200
    row, column = map(int, np.unravel_index(heights.argmax(), heights.shape))
    heights = heights[row - 200 : row + 200, column - 200 : column + 200].astype(np.int16)
    # Moved so that the summit is on the corner at 44° N, 10° E.
    for south, top in ((44, 0), (43, 200)):
        for west, left in ((9, 0), (10, 200)):
            grid = Affine(step, 0, 10 + (left - 200.5) * step, 0, -step, 44 + (200.5 - top) * step)
            part = heights[top : top + 200, left : left + 200]
            world.put(height_path(south, west), geotiff(part, grid))
    world.cover(44, 10)
    place = 44.0002, 9.9997
    terrain = world.measure(*place)["terrain"]
    assert terrain == plainly(heights, 44 + 200 * step, 10 - 200 * step, step, *place)
    assert terrain["relief"][0]["maxM"] == 1908
