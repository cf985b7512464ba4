"""Runs in the store: which one wins, what is pruned, and what others can read."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np
import pytest
import xarray

from sondecast.columns import Columns, Quantity
from sondecast.day.launch import Pilot
from sondecast.errors import SondecastError
from sondecast.grib.grid import Lattice
from sondecast.grib.projections import LatLon
from sondecast.maps.inventory import MadeUpWeatherError
from sondecast.maps.pruning import prune
from sondecast.maps.store import MapStore
from sondecast.soaring.map.kind import THERMALS
from sondecast.soaring.map.order import MapOrder
from sondecast.soaring.map.point import OffMapError, point_values
from sondecast.storage.folder import Folder
from tests.reference import needs_reference_data
from tests.soaring_map.support import point_at, publish, real_air, shuffled

pytestmark = needs_reference_data

HOUR = timedelta(hours=1)
NOON = datetime(2011, 1, 15, 12, tzinfo=UTC)
PATCH, BOUNDS, MIDDLE = Lattice(LatLon(), 3, 3, 10, 10, 1, 1), (10, 10, 12, 12), (11, 11)


def run_of(hours_later=0, synthetic=False):
    times = [NOON + (hours_later + step) * HOUR for step in range(2)]
    air = shuffled(real_air("africa"), PATCH, times)
    semantics = msgspec.structs.replace(air.semantics, synthetic=synthetic)
    return replace(air, bounds=BOUNDS, semantics=semantics)


def shown(store):
    return [(it.model, (it.reference_time - NOON) // HOUR) for it in store.manifest().runs]


def later(output, minutes):
    return MapStore(THERMALS, output, lambda: datetime.now(UTC) + timedelta(minutes=minutes))


def test_a_model_never_holds_more_than_its_run_and_the_one_just_replaced(tmp_path):
    for hours in range(4):
        store, run = publish(tmp_path, run_of(hours))
        assert len(store.folders()) == min(hours + 1, 2)
    assert publish(tmp_path, run_of(2))[1] is None
    assert shown(store) == [("local", 3)]
    assert prune(later(tmp_path, 6), 0).runs == 1
    assert [*store.folders()] == [run.folder]
    assert sum(it.size_bytes for it in store.storage.files_under("runs").values()) == run.size_bytes
    assert all(store.storage.info(name) for name in run.files)


def test_a_past_run_goes_only_when_another_model_has_a_later_one(tmp_path):
    store, _ = publish(tmp_path, run_of(), "one")
    publish(tmp_path, run_of(1), "two")
    assert shown(store) == [("one", 0), ("two", 1)]
    publish(tmp_path, run_of(24), "three")
    assert shown(store) == [("three", 24)]
    assert prune(store, 0, models=["other"]).runs == 1
    assert shown(store) == []


def test_real_weather_replaces_a_later_rehearsal_and_keeps_rehearsals_out(tmp_path):
    store, _ = publish(tmp_path, run_of(6, synthetic=True))
    publish(tmp_path, run_of(6, synthetic=True), "other")
    assert store.manifest().synthetic
    publish(tmp_path, run_of())
    assert (shown(store), store.manifest().synthetic) == ([("local", 0)], False)
    with pytest.raises(MadeUpWeatherError):
        publish(tmp_path, run_of(12, synthetic=True))


def test_an_order_is_met_only_by_its_own_area_craft_and_hours_or_a_newer_run(tmp_path):
    order, end = MapOrder(tmp_path, "local", "Local", BOUNDS), NOON + HOUR
    assert not order.is_met(NOON, end, is_real=True)
    publish(tmp_path, run_of())
    assert order.is_met(NOON, end, is_real=True)
    assert not order.is_met(NOON, end + HOUR, is_real=True)
    for change in ({"bounds": (10, 10, 12, 13)}, {"pilot": Pilot(craft="sailplane")}):
        assert not replace(order, **change).is_met(NOON, end, is_real=True)
        assert replace(order, **change).is_met(NOON - HOUR, end, is_real=True)
    store, _ = publish(tmp_path, run_of(), pilot=Pilot(craft="sailplane"))
    assert [run.craft for run in store.manifest().runs] == ["sailplane"]


def test_a_write_that_fails_leaves_the_last_run_and_nothing_else(tmp_path, monkeypatch):
    store, run = publish(tmp_path, run_of())
    write_all = Folder.write_all

    def filling_up(folder, files):
        write_all(folder, files)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Folder, "write_all", filling_up)
    with pytest.raises(OSError, match="No space"):
        publish(tmp_path, run_of(6))
    assert (shown(store), [*store.folders()]) == ([("local", 0)], [run.folder])


def test_a_cell_without_air_costs_only_itself(tmp_path):
    air = run_of()
    for step in air.steps:
        step.surface[Quantity.TEMPERATURE_C][0] = np.nan
    air.steps[0].surface[Quantity.SENSIBLE_HEAT_FLUX_WM2][4] = np.nan
    store, _ = publish(tmp_path, air)
    with pytest.raises(OffMapError, match="outside the area of local"):
        point_at(store, (10.1, 10.1))
    point = point_at(store, MIDDLE)
    assert [hour.valid_at for hour in point.profile.hours] == [NOON + HOUR]
    gap = point_values(store, point).hours[0]
    assert ({*gap.values.values()}, gap.hazards) == ({None}, [])
    empty = [
        Columns(it.valid_at, it.surface, {"height_m": it.levels["height_m"]}) for it in air.steps
    ]
    with pytest.raises(SondecastError, match="no forecast anywhere"):
        publish(tmp_path, replace(air, steps=empty))


def test_xarray_reads_the_layers_by_time_and_day(tmp_path):
    store, _ = publish(tmp_path, air := run_of())
    [run] = json.loads(store.storage.read("manifest.json"))["runs"]
    data = xarray.open_zarr(tmp_path / "thermals" / run["store"])
    rain = data.rain_mm_h.sel(time="2011-01-15T13").values.ravel()
    assert rain == pytest.approx(air.steps[1].surface[Quantity.PRECIPITATION_MM_H])
    assert (data.latitude[1, 1], data.longitude[1, 2], data.ground_m[0, 0]) == (11, 12, 200)
    [day] = point_values(store, point_at(store, MIDDLE)).days
    assert data.distance_km.sel(day="2011-01-15")[1, 1] == pytest.approx(day.distance_km)


def test_a_bucket_gives_the_same_profile_as_a_folder(tmp_path, bucket):
    stores = [publish(output, run_of())[0] for output in (tmp_path, bucket)]
    on_disk, in_bucket = (point_at(store, MIDDLE).profile.hours for store in stores)
    assert on_disk == in_bucket
