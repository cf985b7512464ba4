"""The map's routes, and the storms behind one of them."""

import shutil

import numpy as np
import pytest
import urllib3
import xarray

from sondecast.config import Config
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import LatLon
from sondecast.maps.store import MapStore
from sondecast.radio.conditions import conditions_at, conditions_at_each
from sondecast.radio.map_kind import PROPAGATION
from sondecast.radio.storms import find_storms
from sondecast.sites.locators import parse_place
from sondecast.web.backend import Backend
from sondecast.web.propagation import export_propagation
from tests.propagation.support import MINUTE
from tests.web.map_support import NOW, listed_hours


@pytest.fixture
def get(serve, map_tree):
    def answer(path, *, tree=map_tree, now=NOW):
        return urllib3.request("GET", f"{serve(tree, now=now)}api/propagation/{path}")

    return answer


def test_conditions_are_what_the_command_prints(get, map_rig):
    assert get("conditions.json?place=EL29og").json() == map_rig.conditions("EL29og", at=NOW)


def test_a_lost_hour_costs_only_itself_in_the_panel_the_command_and_the_export(get, map_rig):
    tree = map_rig.folder / "data"
    shutil.rmtree(map_rig.root / listed_hours(tree)[2]["folder"])
    found = get("conditions.json?place=EL29og", tree=tree).json()
    assert [hour["forecastHour"] for hour in found["hours"]] == [0, 1, 5]
    assert "cannot be read" in map_rig.run("conditions", "EL29og").stderr
    backend = Backend(Config(), str(tree), now=lambda: NOW)
    exported = (name for name, _ in export_propagation(backend))
    assert any(name.startswith("api/propagation/conditions/") for name in exported)
    for hour in listed_hours(tree):
        shutil.rmtree(map_rig.root / hour["folder"], ignore_errors=True)
    assert "can be read for EL29og" in map_rig.run("conditions", "EL29og", exits=1).stderr


def test_a_bad_parameter_is_refused_by_name(serve, map_tree):
    url = serve(map_tree, now=NOW)
    for path, status, name in [
        ("conditions.json", 400, "place"),
        ("conditions.json?place=", 400, "place"),
        ("conditions.json?place=ZZ99", 400, "place"),
        ("conditions.json?place=91,0", 400, "place"),
        ("conditions.json?place=nan,nan", 400, "place"),
        ("conditions.json?place=JO01", 404, "place"),
        ("storms.json?validAt=noon", 400, "validAt"),
        ("storms.json?validAt=2026-08-12T13:00", 400, "validAt"),
        ("storms.json?validAt=2026-08-12T15:00Z", 404, "validAt"),
        ("storms.json?validAt=0001-01-01T00:00%2B05:00", 404, "validAt"),
        ("storms.json?radar=perhaps", 400, "radar"),
    ]:
        answer = urllib3.request("GET", f"{url}api/propagation/{path}")
        assert (answer.status, answer.json()["parameter"]) == (status, name), path


def test_before_the_first_hour_the_manifest_is_null_and_a_place_is_not_found(get, tmp_path):
    assert get("manifest.json", tree=tmp_path).json() is None
    assert get("conditions.json?place=EL29", tree=tmp_path).status == 404


def test_storms_come_from_the_radar_only_while_it_is_fresh(get, map_tree):
    hour = listed_hours(map_tree)[1]
    for path, now, layer, variable, source in [
        ("storms.json", NOW, hour["radar"], "radar_mm_h", "radar"),
        ("storms.json?radar=false", NOW, hour, "rain_mm_h", "model"),
        ("storms.json", NOW + 15 * MINUTE, hour, "rain_mm_h", "model"),
    ]:
        strongest = get(path, now=now).json()["storms"][0]
        with xarray.open_zarr(map_tree / "propagation" / layer["store"], chunks=None) as stored:
            wettest_mm_h = float(stored[variable].max())
        assert strongest["source"] == source
        assert strongest["rainMmH"] == pytest.approx(wettest_mm_h, abs=0.051)


def test_a_storm_is_a_core_of_30_dbz_with_no_stronger_one_within_40_km():
    # Cells of 0.1°, about 11 km. By Z = 200 R^1.6, 30 dBZ is 2.73 mm/h and 40 dBZ 11.53.
    lattice, rain_mm_h = Lattice(LatLon(), 20, 20, 260.0, 0.0, 0.1, 0.1), np.zeros((20, 20))
    rain_mm_h[5, 5], rain_mm_h[5, 8], rain_mm_h[5, 12] = 11.53, 9, 5
    rain_mm_h[19, 0], rain_mm_h[18, 0], rain_mm_h[15, 15] = 2.8, np.nan, 2.7
    storms = find_storms(lattice, rain_mm_h.ravel(), np.zeros(400, bool))
    places = [(storm.latitude, storm.longitude) for storm in storms]
    assert places == [(0.5, -99.5), (0.5, -98.8), (1.9, -100.0)]
    assert storms[0].reflectivity_dbz == 40
    assert find_storms(lattice, np.full(400, np.nan), np.zeros(400, bool)) == []


def test_many_places_at_once_get_what_each_would_alone(map_tree):
    store = MapStore(PROPAGATION, map_tree, lambda: NOW)
    sea, inland, europe = map(parse_place, ["EL29og", "EM20kp", "JO01"])
    together = conditions_at_each(store, store.manifest().hours, [sea, europe, inland])
    alone = [conditions_at(store, place) for place in (sea, inland)]
    assert [*together] == alone
