"""Meshes, on DWD's real files, against ecCodes' values and a search of every cell."""

import bz2
import json
from functools import cache

import numpy as np
import pytest
import scipy.spatial

from sondecast import grib
from sondecast.errors import InputError
from sondecast.feeds.dwd import D2_DOMAIN
from sondecast.grib import mesh as mesh_module
from sondecast.grib.grid import _remembered_placement, cell_centres
from sondecast.grib.mesh import MOST_RESAMPLED_CELLS, _lattice_over
from sondecast.harvest.plan import _within_outline
from sondecast.harvest.readings import Area, Points
from tests.grib.peer_decoder import assert_same_bits, decode
from tests.grib.test_command import run
from tests.reference import CORPUS, needs_reference_data

pytestmark = needs_reference_data


def paths(*names):
    return [CORPUS / f"world/{name}.grib2" for name in names]


D2 = paths("icon-d2/clat-2026092712", "icon-d2/clon-2026092712", "icon-d2/t_2m-2020072800")
EUROPE = paths(*(f"icon-other/eu-eps-{name}" for name in ("clat", "clon", "hsurf")))
GLOBE = paths(*(f"icon-other/coarse-global-{name}" for name in ("clat", "clon", "land")))
(OLDER_MESH,) = paths("icon-d2/t_2m-2020060400-older-mesh")
RIM_CELLS = 16_968


@cache
def located(clat, clon, path):
    lats, lons, field = (grib.read_file(it)[0] for it in (clat, clon, path))
    return field.on(grib.Mesh.of(lats, lons))


@cache
def by_eccodes(path):
    return decode(path.read_bytes())


def vectors(lats, lons):
    lats, lons = np.radians(lats), np.radians(lons)
    return np.array([np.cos(lats) * np.cos(lons), np.cos(lats) * np.sin(lons), np.sin(lats)])


def nearness(files, lats, lons):
    """The cosine of the arc from each place to every cell."""
    return vectors(lats, lons).T @ vectors(*map(by_eccodes, files[:2]))


def test_interlaken_is_cell_464037_and_places_beyond_the_mesh_have_no_cell():
    field = located(*D2)
    lats, lons = [46.68, 46.68, 43.2, 40, np.nan, 91], [7.85, 367.85, 10, 7.85, 0, 0]
    placement = field.grid.locate(lats, lons)
    assert placement.indexes.tolist() == [464037, 464037, -1, -1, -1, -1]
    assert (placement.latitudes[0], placement.longitudes[0]) == pytest.approx((46.6815, 7.84618))
    assert field.sample(lats, lons) == pytest.approx([295.412] * 2 + [np.nan] * 4, nan_ok=True)
    assert field.grid.mesh_id == grib.MeshId("c6b12daa91ad64045b26c1b6452a2a20", 542_040, 47)


@pytest.mark.parametrize(
    ("files", "lats", "lons"),
    [
        (D2, (44, 57), (0, 17)),
        (EUROPE, (32, 70), (-20, 60)),
        (GLOBE, (-60, 60), (178, 182)),
        (GLOBE, (88, 90), (0, 360)),
        (GLOBE, (-90, -88), (-180, 180)),
    ],
    ids=["ICON-D2", "Europe", "date line", "north pole", "south pole"],
)
@pytest.mark.parametrize("comparisons", [0, 10**9], ids=["in a tree", "by comparing"])
def test_a_place_has_the_value_of_the_nearest_centre_and_the_next_three_round_it(
    files, lats, lons, comparisons, monkeypatch
):
    monkeypatch.setattr(mesh_module, "_MOST_COMPARISONS", comparisons)
    mesh_module._remembered_corners.cache_clear()
    _remembered_placement.cache_clear()
    lats, lons = np.linspace(*lats, 9), np.random.default_rng(1).uniform(*lons, 9)
    field, cosines = located(*files), nearness(files, lats, lons)
    indexes = field.grid.locate(lats, lons).indexes
    assert cosines[range(9), indexes] == pytest.approx(cosines.max(axis=1), abs=1e-10)
    assert_same_bits(field.sample(lats, lons), by_eccodes(files[2])[indexes])
    corners = vectors(*field.grid.located().corners(lats, lons))
    ours = np.einsum("xcp,xp->pc", corners, vectors(lats, lons))
    assert ours == pytest.approx(-np.partition(-cosines, range(4))[:, :4], abs=1e-8)


def test_a_clubs_launches_need_no_tree_and_many_places_none_of_the_whole_mesh(monkeypatch):
    sizes, tree = [], scipy.spatial.cKDTree
    monkeypatch.setattr(
        scipy.spatial,
        "cKDTree",
        lambda cells, **how: sizes.append(len(cells)) or tree(cells, **how),
    )
    field = located.__wrapped__(*D2)
    for count, trees in ((40, 0), (2000, 1), (2000, 1)):
        assert np.isfinite(field.sample(np.linspace(46, 47, count), np.linspace(6, 9, count))).all()
        assert len(sizes) == trees
    assert max(sizes) < field.grid.points / 5


def test_an_area_is_a_regular_grid_of_the_nearest_values_with_none_on_the_rim_or_beyond():
    field, area = located(*D2), Area((9.9, 43.3, 10.1, 43.9))
    lattice = area.cells_on(field.grid).lattice
    assert 111.2 * lattice.step_y == pytest.approx(2.1, abs=0.15)
    lats, lons = (axis[:, 2] for axis in cell_centres(lattice))
    nearest = nearness(D2, lats, lons).argmax(axis=1)
    values = area.values_of(field).reshape(lattice.rows, -1)[:, 2]
    assert_same_bits(values, by_eccodes(D2[2])[nearest].astype(np.float32))
    assert 0 < (nearest < RIM_CELLS).sum() < len(nearest)
    assert area.cells_on(field.grid) is area.cells_on(located.__wrapped__(*D2).grid)


def test_an_area_gives_no_edge_cells_value_to_places_beyond_a_mesh_with_no_rim():
    field, area = located(*EUROPE), Area((-40, 20, -20, 35))
    lats, lons = map(by_eccodes, EUROPE[:2])
    places, values = area.points_on(field.grid), area.values_of(field)
    assert places.longitudes.min() > lons.min() - 0.5
    assert places.latitudes.min() > lats.min() - 0.5
    corner = Area((-24.8, 28.9, -24, 29.2)).values_of(field)
    assert np.isnan(corner).any()
    assert np.isfinite(values[-1])
    with pytest.raises(InputError, match="outside the model's area"):
        Area((100, 40, 110, 50)).cells_on(field.grid)


@pytest.mark.parametrize("bounds", [(170, -48, -170, -34), (170, -48, 190, -34), None])
def test_an_area_may_cross_the_date_line_or_circle_the_earth(bounds):
    field, area = located(*GLOBE), Area(bounds)
    lattice, values = area.cells_on(field.grid).lattice, area.values_of(field)
    assert np.isfinite(values).all()
    assert lattice.wraps == (bounds is None)
    assert bounds is None or lattice.columns < 20
    new_zealand = Area((170, -48, 190, -34)).points_on(field.grid)
    cells = np.unique(lattice.nearest_cells(new_zealand.latitudes, new_zealand.longitudes))
    lats, lons = (axis.ravel()[cells] for axis in cell_centres(lattice))
    assert (cells[0] >= 0, lons.min() < -171, values[cells].max() > 0.5) == (True, True, True)
    assert values[cells] == pytest.approx(
        by_eccodes(GLOBE[2])[nearness(GLOBE, lats, lons).argmax(1)]
    )


def test_the_whole_of_the_global_model_is_resampled_no_larger_than_a_map_can_be():
    lattice = _lattice_over((-180, -90, 180, 90), 13 / 111.2)
    assert lattice.wraps
    assert 0.9 < lattice.rows * lattice.columns / MOST_RESAMPLED_CELLS <= 1


def test_the_declared_outline_of_icon_d2_holds_nearly_all_its_cells_and_none_of_the_rim():
    inside = _within_outline(D2_DOMAIN, Points(*map(by_eccodes, D2[:2])))
    assert not inside[:RIM_CELLS].any()
    assert inside[RIM_CELLS:].mean() > 0.98


def test_coordinates_of_another_mesh_are_refused():
    with pytest.raises(grib.GribError, match=r"mesh 44 .*another mesh, mesh 47"):
        grib.read_file(OLDER_MESH)[0].on(located(*D2).grid.mesh)
    with pytest.raises(grib.GribError, match="not of one mesh"):
        grib.Mesh.of(grib.read_file(EUROPE[0])[0], grib.read_file(GLOBE[1])[0])


def sampled(files, at, *options):
    return run(files[2], at, "--mesh", *map(str, files[:2]), *options)


def test_sample_reads_a_mesh_and_calls_its_rim_off_the_grid():
    (row,) = json.loads(sampled(D2, "46.68,7.85", "--json").stdout)
    assert (row["gridpoint"]["index"], round(row["value"], 3)) == (464037, 295.412)
    rim = ",".join(str(by_eccodes(path)[9000]) for path in D2[:2])
    assert "off the grid" in sampled(D2, rim).stdout


def test_sample_gives_the_same_from_bzip2_in_either_order_and_from_one_joined_file(tmp_path):
    packed = [tmp_path / f"{path.name}.bz2" for path in GLOBE]
    for path, copy in zip(GLOBE, packed, strict=True):
        copy.write_bytes(bz2.compress(path.read_bytes(), 1))
    (joined := tmp_path / "all").write_bytes(b"".join(path.read_bytes() for path in packed))
    (row,) = json.loads(sampled(GLOBE, "50,10", "--json").stdout)
    assert row["value"] == by_eccodes(GLOBE[2])[nearness(GLOBE, [50], [10]).argmax()]
    assert json.loads(sampled([*packed[1::-1], packed[2]], "50,10", "--json").stdout) == [row]
    assert json.loads(run(joined, "50,10", "--json").stdout)[2] == row


@pytest.mark.parametrize(
    ("mesh", "words"),
    [
        ((), "needs the CLAT and CLON of the same run. Name the mesh's own with --mesh"),
        (EUROPE[:2], "are of another mesh, mesh 37"),
        ((GLOBE[0], GLOBE[0]), "needs the CLON"),
        (GLOBE[1:], "land.grib2: it holds neither CLAT nor CLON"),
    ],
)
def test_sample_says_what_is_wrong_with_the_coordinates(mesh, words):
    result = run(GLOBE[2], "50,10", *(["--mesh", *map(str, mesh)] if mesh else []))
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr


def test_bzip2_that_is_cut_short_or_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    packed, path = bz2.compress(bytes(2**21), 1), tmp_path / "a.bz2"
    monkeypatch.setattr(grib.field, "UNPACKED_LIMIT_BYTES", 2**20)
    for content, words in (packed, "limit of 1 MiB"), (packed[:20], "damaged or cut short"):
        path.write_bytes(content)
        assert words in run(path).stderr


@pytest.mark.exhaustive
def test_every_real_message_on_icon_d2s_mesh_is_sampled_as_eccodes_reads_it():
    cells = np.r_[0, RIM_CELLS - 1, RIM_CELLS, np.linspace(0, 542_039, 300, dtype=int)]
    lats, lons = (by_eccodes(path)[cells] for path in D2[:2])
    files = {*D2[0].parent.glob("*.grib2")} - {OLDER_MESH}
    assert len(files) == 8
    for path in files:
        field = grib.read_file(path)[0].on(located(*D2).grid.mesh)
        assert_same_bits(field.sample(lats, lons), by_eccodes(path)[cells])
