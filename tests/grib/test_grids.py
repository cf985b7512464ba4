"""Nearest points and wind bearings, against brute force over ecCodes' coordinates."""

import numpy as np
import pytest

from sondecast import grib
from tests.grib import wmo_writer as wmo
from tests.grib.peer_decoder import coordinates, corners, encode

WESTWARD, NORTHWARD, COLUMN_MAJOR, ZIGZAG = 0x80, 0x40, 0x20, 0x10


def lat_lon(south, west, step_lat, step_lon, rows, columns, scan=NORTHWARD, **keys):
    lats, lons = [south, south + step_lat * (rows - 1)], [west, west + step_lon * (columns - 1)]
    lats, lons = lats[:: 1 if scan & NORTHWARD else -1], lons[:: -1 if scan & WESTWARD else 1]
    keys |= corners(lats[0], lons[0], lats[1], lons[1], step_lat, step_lon)
    return (rows, columns), keys | {"scanningMode": scan}


def rotated(pole_lat, pole_lon, *lattice, **keys):
    pole = {
        "latitudeOfSouthernPoleInDegrees": pole_lat,
        "longitudeOfSouthernPoleInDegrees": pole_lon,
    }
    return lat_lon(*lattice, gridType="rotated_ll", **pole, **keys)


def projected(kind, first_lat, first_lon, step_m, keys):
    return (25, 31), {
        "gridType": kind,
        "latitudeOfFirstGridPointInDegrees": first_lat,
        "longitudeOfFirstGridPointInDegrees": first_lon,
        "DxInMetres": step_m,
        "DyInMetres": step_m,
        "scanningMode": NORTHWARD,
        **keys,
    }


def lambert(first_lat, first_lon, central_lon, lat1, lat2, **keys):
    cone = {"LoVInDegrees": central_lon, "Latin1InDegrees": lat1, "Latin2InDegrees": lat2}
    return projected("lambert", first_lat, first_lon, 100_000, cone | {"LaDInDegrees": lat1} | keys)


def polar(first_lat, first_lon, central_lon, true_lat, **keys):
    plane = {
        "orientationOfTheGridInDegrees": central_lon,
        "projectionCentreFlag": 128 * (true_lat < 0),
    }
    if abs(true_lat) != 60 or keys.pop("edition", 2) == 2:
        plane["LaDInDegrees"] = true_lat
    return projected("polar_stereographic", first_lat, first_lon, 100_000, plane | keys)


GLOBAL = {
    "from Greenwich": lat_lon(-90, 0, 10, 10, 19, 36, 0),
    "from the dateline": lat_lon(-90, -180, 10, 10, 19, 36),
    "westward": lat_lon(-90, 0, 10, 10, 19, 36, WESTWARD),
    "with its first column repeated": lat_lon(-90, 0, 10, 10, 19, 37),
    "of cell centres": lat_lon(-86.4, 3.6, 7.2, 7.2, 25, 50),
    "of cell centres in rounded steps": lat_lon(-90 + 90 / 14, 0, 180 / 14, 360 / 28, 14, 28),
    "of wide cells": lat_lon(-90, 0, 1, 30, 181, 12),
    "rotated": rotated(-40, 20, -85, 0, 10, 10, 18, 36),
}
REGIONAL = {
    "lat-lon in the west": lat_lon(40, 235, 0.5, 0.5, 25, 31),
    "lat-lon over Greenwich": lat_lon(40, -7, 0.5, 0.5, 25, 31),
    "lat-lon over the dateline": lat_lon(-50, 172, 0.5, 0.5, 25, 31),
    "rotated over Canada": rotated(-36.08852, 245.305142, -12, -15, 1, 1, 25, 31),
    "rotated over Europe": rotated(-40, 10, -6, -7, 0.5, 0.5, 25, 31),
    "rotated over the dateline": rotated(-50, 178, -6, -7, 0.5, 0.5, 25, 31),
    "rotated in the south": rotated(-49.55, 351.77, -6, 173, 0.5, 0.5, 25, 31),
    "Lambert tangent": lambert(27, 247, 262.5, 38.5, 38.5),
    "Lambert secant": lambert(35, 350, 8, 30, 60),
    "Lambert nearly tangent": lambert(27, 247, 262.5, 38.5, 38.500001),
    "Lambert over the dateline": lambert(40, 165, 182, 45, 55),
    "Lambert in the south": lambert(-45, 117, 135, -20, -40),
    "Lambert on an ellipsoid": lambert(35, 350, 8, 35, 65, shapeOfTheEarth=5),
    "polar north": polar(42, 235, 249, 60),
    "polar north over the pole": polar(72, 200, 250, 60),
    "polar north true at the pole": polar(42, 350, 10, 90),
    "polar south": polar(-68, 100, 135, -60),
    "polar south over the pole": polar(-72, 230, 0, -71),
}
EDITION_1 = {
    "lat-lon": lat_lon(40, -7, 0.5, 0.5, 25, 31),
    "rotated": rotated(-40, 10, -6, -7, 0.5, 0.5, 25, 31),
    "Lambert": lambert(35, -10, 8, 30, 60),
    "polar north": polar(42, -125, 249, 60, edition=1),
}
EDITION_1["Lambert"][1].pop("LaDInDegrees")
BOUNDED = [pytest.param(*case, 2, id=name) for name, case in REGIONAL.items()] + [
    pytest.param(*case, 1, id=f"edition 1 {name}") for name, case in EDITION_1.items()
]


def written(shape, keys, edition=2):
    return encode(np.arange(np.prod(shape), dtype=float).reshape(shape), edition=edition, grid=keys)


def grid_of(message):
    return grib.read(message)[0].grid


def vectors(lats, lons):
    lat, lon = np.radians(lats), np.radians(lons)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def degrees(points):
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def distances_km(here, there):
    return 2 * 6371.229 * np.arcsin(np.linalg.norm(here - there, axis=-1).clip(0, 2) / 2)


def assert_nearest(message, lats, lons):
    """Ties are allowed, to the 20 m that ecCodes' rounding of coordinates may cost."""
    gridpoints, wanted = vectors(*coordinates(message)), vectors(lats, lons)
    least_km = distances_km(wanted, gridpoints[(wanted @ gridpoints.T).argmax(axis=1)])
    for spelling in (lons, lons % 360):
        placement = grid_of(message).locate(lats, spelling)
        assert (placement.indexes >= 0).all()
        chosen = gridpoints[placement.indexes]
        np.testing.assert_allclose(distances_km(wanted, chosen), least_km, atol=0.02)
        np.testing.assert_allclose(placement.distances_km, least_km, atol=0.02)
        reported = vectors(placement.latitudes, placement.longitudes)
        assert distances_km(reported, chosen).max() < 0.02


def places_within(message, shape, count=400):
    """Random places in random cells, and the grid's corners."""
    points = vectors(*coordinates(message)).reshape(*shape, 3)
    random = np.random.default_rng(0)
    row, column = (random.integers(size - 1, size=count) for size in shape)
    up, along = random.random((2, count, 1))
    low, high = (
        (1 - along) * points[r, column] + along * points[r, column + 1] for r in (row, row + 1)
    )
    return degrees(np.r_[(1 - up) * low + up * high, points[[0, 0, -1, -1], [0, -1, 0, -1]]])


@pytest.mark.parametrize("name", GLOBAL)
def test_a_global_grid_finds_the_nearest_point_to_anywhere(name):
    lats, lons = degrees(np.random.default_rng(0).normal(size=(600, 3)))
    seams = np.meshgrid([-90, -89.9, 0, 47, 89.9, 90], [-180, -179.9, -0.1, -1e-14, 0, 179.9, 180])
    assert_nearest(written(*GLOBAL[name]), np.r_[lats, seams[0].flat], np.r_[lons, seams[1].flat])


@pytest.mark.parametrize(("shape", "keys", "edition"), BOUNDED)
def test_a_regional_grid_finds_the_nearest_point(shape, keys, edition):
    message = written(shape, keys, edition)
    assert_nearest(message, *places_within(message, shape))


@pytest.mark.parametrize(("shape", "keys", "edition"), BOUNDED)
def test_a_regional_grid_ends_half_a_cell_beyond_each_edge(shape, keys, edition):
    message = written(shape, keys, edition)
    (field,) = grib.read(message)
    points = vectors(*coordinates(message)).reshape(*shape, 3)
    numbers = np.arange(np.prod(shape)).reshape(shape)
    for quarters in range(4):
        edge, inner = np.rot90(points, quarters)[:2]
        near, far = (field.sample(*degrees(edge + n * (edge - inner))) for n in (0.45, 0.55))
        assert near.tolist() == np.rot90(numbers, quarters)[0].tolist()
        assert np.isnan(far).all()
    assert np.isnan(field.sample(*degrees(-points))).all()


@pytest.mark.parametrize(("shape", "keys", "edition"), BOUNDED)
def test_the_bearing_is_that_of_the_grids_columns_all_over_the_domain(shape, keys, edition):
    message = written(shape, keys, edition)
    lats, lons = (angles.reshape(shape) for angles in coordinates(message))
    points = vectors(lats, lons)
    up_the_column, lats, lons = points[2:] - points[:-2], lats[1:-1], lons[1:-1]
    east, north = vectors(0 * lats, lons + 90), vectors(lats + 90, lons)
    expected = np.arctan2((up_the_column * east).sum(-1), (up_the_column * north).sum(-1))
    error = grid_of(message).locate(lats, lons).bearings_rad - expected.ravel()
    # The differences above are taken on a sphere.
    tolerance_deg = 0.1 if "shapeOfTheEarth" in keys else 0.02
    assert np.degrees(np.abs(np.angle(np.exp(1j * error)))).max() < tolerance_deg


def test_a_southern_polar_grid_of_edition_1_is_true_at_60_south():
    # ecCodes takes 60° N for these, against the manual, so it locates the same in edition 2.
    edition2 = written(*polar(-68, 100, 135, -60, shapeOfTheEarth=0))
    grid = grid_of(written(*polar(-68, 100, 135, -60, edition=1), 1))
    placement = grid.locate(*coordinates(edition2))
    assert placement.indexes.tolist() == list(range(grid.points))
    assert placement.distances_km.max() < 0.02


def test_rounded_corners_leave_no_hole_at_the_poles():
    for rows in range(7, 30):
        grid = grid_of(written(*lat_lon(-90 + 90 / rows, 0, 180 / rows, 30, rows, 12), 1))
        assert (grid.locate([-90, 90], [0, 0]).indexes // 12).tolist() == [0, rows - 1]


@pytest.mark.parametrize("scan", range(0, 256, 32))
@pytest.mark.parametrize("edition", [1, 2])
def test_a_lat_lon_grid_is_found_in_every_scan_order(scan, edition):
    message = written(*lat_lon(40, -3, 0.5, 0.75, 6, 9, scan), edition)
    assert grid_of(message).locate(*coordinates(message)).indexes.tolist() == list(range(54))


@pytest.mark.parametrize("scan", range(0, 256, 16))
@pytest.mark.parametrize(
    "name", ["lat-lon over Greenwich", "rotated over Europe", "Lambert secant", "polar south"]
)
def test_every_scan_order_numbers_the_same_points_as_flag_table_3_4_says(name, scan):
    # ecCodes ignores some flags on some grids, so it only locates the points in the usual order.
    shape, keys = REGIONAL[name]
    lats, lons = coordinates(written(shape, keys))
    order = np.arange(len(lats)).reshape(shape)
    order = order[:: 1 if scan & NORTHWARD else -1, :: -1 if scan & WESTWARD else 1]
    order = (order.T if scan & COLUMN_MAJOR else order).copy()
    if scan & ZIGZAG:
        order[1::2] = order[1::2, ::-1]
    order, keys = order.ravel(), keys | {"scanningMode": scan}
    first, last = ("OfFirstGridPointInDegrees", "OfLastGridPointInDegrees")
    if "latitude" + last not in keys:
        keys |= {"latitude" + first: lats[order[0]], "longitude" + first: lons[order[0]] % 360}
    else:
        for axis, flipped in (("latitude", not scan & NORTHWARD), ("longitude", scan & WESTWARD)):
            if flipped:
                keys[axis + first], keys[axis + last] = keys[axis + last], keys[axis + first]
    placement = grid_of(written(shape, keys)).locate(lats[order], lons[order])
    assert placement.indexes.tolist() == list(range(len(order)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1)])
@pytest.mark.parametrize(("step_lat", "step_lon"), [(2, 1), (0.01, 0.03)])
@pytest.mark.parametrize("edition", [1, 2])
def test_a_single_row_or_column_is_as_wide_as_its_stated_step(shape, step_lat, step_lon, edition):
    grid = grid_of(written(*lat_lon(40, 10, step_lat, step_lon, *shape), edition))
    south, west = np.array([[0.45, 0, 0.55, 0], [0, 0.45, 0, 0.55]])
    placement = grid.locate(40 - south * step_lat, 10 - west * step_lon)
    assert placement.indexes.tolist() == [0, 0, -1, -1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "case", [GLOBAL["from Greenwich"], GLOBAL["rotated"], REGIONAL["polar north over the pole"]]
)
def test_places_that_are_not_on_earth_give_nan(case):
    (field,) = grib.read(written(*case))
    lats, lons = [np.nan, 85, np.inf, 85, 91, -91, 445], [0, np.nan, 0, -np.inf, 0, 0, 0]
    assert np.isnan(field.sample(lats, lons)).all()
    placement = field.grid.locate(lats, lons)
    assert (placement.indexes == -1).all()
    assert np.isnan([placement.latitudes, placement.distances_km, placement.bearings_rad]).all()


def test_a_long_list_of_places_is_found_like_a_short_one():
    message = written(*REGIONAL["Lambert secant"])
    lats, lons = (np.tile(angles, 30) for angles in coordinates(message))
    assert grid_of(message).locate(lats, lons).indexes.tolist() == list(range(25 * 31)) * 30


@pytest.mark.parametrize(
    ("name", "octet", "value", "size", "words"),
    [
        ("lat-lon in the west", 13, 40, 2, "Gaussian"),
        ("lat-lon in the west", 72, 0x48, 1, "staggered"),
        ("rotated over Europe", 81, 15_000_000, 4, "angle of rotation"),
    ],
)
def test_a_grid_that_cannot_be_located_is_named_and_still_gives_its_values(
    name, octet, value, size, words
):
    (field,) = grib.read(wmo.edited(written(*REGIONAL[name]), 3, octet, value, size))
    assert field.values().tolist() == list(range(25 * 31))
    with pytest.raises(grib.UnsupportedGridError, match=words):
        field.sample([45], [10])


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("lat-lon in the west", {47: 91_000_000}),
        ("lat-lon in the west", {56: 120_000_000}),
        ("lat-lon in the west", {56: 40_000_000}),
        ("Lambert secant", {56: 0}),
        ("Lambert secant", {66: 90_000_000}),
        ("Lambert secant", {66: -60_000_000}),
        ("Lambert secant", {66: 1, 70: 0}),
        ("polar north", {39: -90_000_000}),
        ("polar north", {48: 200_000_000}),
    ],
)
def test_impossible_geometry_is_refused(name, edits):
    message = written(*REGIONAL[name])
    for octet, value in edits.items():
        message = wmo.edited(message, 3, octet, value, 4)
    with pytest.raises(grib.GribError, match="impossible"):
        grib.read(message)
