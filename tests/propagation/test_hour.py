"""One forecast hour, from the provider to the store and the images."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sondecast.errors import InputError
from sondecast.harvest.download import NotPublishedError
from sondecast.physics.radio import BANDS, Air, score, summarise
from sondecast.physics.radio.summary import STEEP_N_PER_M
from sondecast.radio.reading import sample_hours
from sondecast.standin import Area, StandIn, faults
from sondecast.standin.atmosphere import DUCT_TOP_M
from sondecast.standin.items import HYBRID_HEIGHTS_M, hybrid_pressures_pa
from sondecast.wire import ContentError
from tests.propagation.support import (
    HOUR,
    INLAND,
    RUN,
    SEA,
    assert_same_scores,
    coast,
    nearest,
    shades_at,
)


def true_levels(air):
    """The stand-in's weather before it was packed, with its own pressures."""
    height_m = air.ground_m + np.array(HYBRID_HEIGHTS_M[:14])[:, None]
    kelvins = air.temperature_k(height_m), air.dew_point_k(height_m)
    temperature_k, dew_point_c = kelvins[0], kelvins[1] - 273.15
    vapour_hpa = 6.112 * np.exp(17.67 * dew_point_c / (dew_point_c + 243.5))
    return Air(height_m, hybrid_pressures_pa(air)[:14] / 100, temperature_k, vapour_hpa)


def true_summary(air):
    return summarise(true_levels(air), air.ground_m, air.rain_mm_h)


def without(*words):
    def change(index):
        return b"".join(it for it in index.splitlines(True) if not any(w in it for w in words))

    return faults.edited(change)


def test_xarray_opens_every_cells_score_with_its_coordinates(rig):
    rig.publish(2)
    air, data = coast().air("hrrr-native", RUN, 2), rig.dataset(rig.hours()[0])
    assert data.score.dims == ("band", "y", "x")
    assert data.valid_time == np.datetime64("2026-08-12T14:00")
    assert data.reference_time == np.datetime64("2026-08-12T12:00")
    assert data.attrs["format_version"] == 1
    np.testing.assert_allclose(data.score.latitude.values.ravel(), air.places.lats, atol=1e-4)
    np.testing.assert_allclose(data.score.longitude.values.ravel(), air.places.lons, atol=1e-4)
    np.testing.assert_allclose(data.rain_mm_h.values.ravel(), air.rain_mm_h, atol=0.01)
    truth, levels = true_summary(air), true_levels(air)
    # The score has a step where a layer just reaches the ground, and 0.05 hPa can cross it.
    m_units = levels.refractivity_n + STEEP_N_PER_M * levels.height_m
    is_clear = (abs(m_units[3:] - m_units[0]) > 0.02).all(axis=0)
    assert is_clear.mean() > 0.99
    for band in BANDS:
        found = data.score.sel(band=band.name).values.ravel()[is_clear]
        assert_same_scores(found, score(truth, band)[is_clear], band)


def test_only_the_lowest_levels_are_fetched_and_by_range(rig):
    rig.publish(2)
    assert len(rig.gets(".idx")) == 1
    assert all(it.range for it in rig.gets() if not it.path.endswith(".idx"))
    assert {it.path.split(".")[3] for it in rig.gets()} == {"wrfnatf02"}


def test_the_duct_lands_at_its_true_place_in_the_image(rig):
    """Over 22° of latitude, an image that was not in Mercator would be some 70 km out."""
    wide = StandIn(Area(-100, 26, -90, 48), now=RUN + 9 * HOUR, front_at=RUN + 60 * HOUR)
    rig.server.resolve = wide.resolve
    rig.publish(1)
    manifest = json.loads((rig.root / "manifest.json").read_text())
    hour, legend, air = (
        manifest["hours"][0],
        manifest["scoreLegend"],
        wide.air("hrrr-native", RUN, 1),
    )
    truth, path = true_summary(air), rig.root / hour["images"]["1.2G"]
    shown = shades_at(path, hour["imageBounds"], air.places.lats, air.places.lons, legend)

    lowest = np.array([shade["lowest"] for shade in legend])
    points = score(truth, BANDS[6])
    at_least, at_most = (
        lowest[np.searchsorted(lowest, points + by, "right") - 1] for by in (-1, 1.5)
    )
    assert ((at_least <= shown) & (shown <= at_most)).all()
    is_ducted = truth.ducts.strength_m_units[0] > 15
    assert is_ducted.sum() > 500
    assert (shown[is_ducted] >= 85).all()
    assert (shown[air.places.coastal_share == 0] < 70).all()
    west, south, *_ = hour["imageBounds"]
    assert np.isnan(shades_at(path, hour["imageBounds"], south + 0.01, west + 0.01, legend))


def test_a_place_has_its_cells_ducts_and_terms(rig):
    rig.server.resolve = coast(60).resolve
    rig.publish(1)
    air = coast(60).air("hrrr-native", RUN, 1)
    cell = nearest(air.places.lats, air.places.lons, SEA)
    (hour,) = rig.conditions(SEA)["hours"]
    (duct,) = hour["ducts"]
    assert abs(duct["topM"] - DUCT_TOP_M) < 100
    assert duct["strengthMUnits"] == pytest.approx(
        true_summary(air).ducts.strength_m_units[0, cell], abs=0.1
    )
    assert duct["lowestTrappedMhz"] < 144
    assert list(hour["bands"]) == [band.name for band in BANDS]
    for found in hour["bands"].values():
        assert list(found["terms"]) == ["moisture", "gradient", "duct", "gas", "rain"]
        scale = (-20, 0, 10, 25, 45), (0, 40, 60, 80, 100)
        assert np.interp(sum(found["terms"].values()), *scale) == pytest.approx(
            found["score"], abs=0.7
        )
    assert rig.conditions(INLAND)["hours"][0]["ducts"] == []


def test_summaries_along_a_path_are_absent_beyond_the_grid(rig):
    rig.publish(1)
    lats, lons = np.linspace(29.1, 35, 40), np.linspace(-95.5, -94.5, 40)
    (path,) = sample_hours(rig.store, rig.store.manifest().hours, lats, lons, RUN)
    air = coast().air("hrrr-native", RUN, 1)
    on_grid = np.flatnonzero(path.is_covered)
    cells = [nearest(air.places.lats, air.places.lons, (lats[n], lons[n])) for n in on_grid]
    assert 10 < len(cells) < 20
    expected = true_summary(air).sea_level_n[cells]
    np.testing.assert_allclose(path.summary.sea_level_n[on_grid], expected, atol=0.2)
    assert np.isnan(path.summary.sea_level_n[~path.is_covered]).all()
    assert np.isnan(path.scores["10G"][~path.is_covered]).all()


def test_reading_and_help_load_no_heavy_library(rig):
    rig.publish(1)
    script = (
        "import sys; from sondecast.cli import sondecast as run\n"
        "for name in 'propagation', 'conditions': run([name, '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'zarr'} & {*sys.modules}\n"
        "run(['conditions', 'EL29'], standalone_mode=False); assert 'llvmlite' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_synthetic_weather_is_labelled_everywhere(rig):
    assert "synthetic" in rig.sweep("1").stdout
    (hour,) = rig.hours()
    assert hour["synthetic"]
    assert rig.store.manifest().synthetic
    assert "Synthetic" in rig.dataset(hour).attrs["title"]
    with Image.open(rig.root / hour["images"]["10G"]) as image:
        assert "Synthetic" in image.text["Warning"]
    assert rig.conditions(SEA)["synthetic"]
    assert "SYNTHETIC" in rig.run("conditions", "EL29").stdout


def test_bounds_limit_the_area_and_leave_its_scores_alone(rig):
    rig.publish(1)
    whole, expected = rig.dataset(rig.hours()[0]), rig.conditions((29.31, -95.19))
    assert rig.publish(1, bounds=(-95.2, 29.3, -94.8, 29.9)).status == "published"
    (hour,) = rig.hours()
    assert hour["imageBounds"] == [-95.2, 29.3, -94.8, 29.9]
    assert rig.dataset(hour).ground_m.size < whole.ground_m.size / 6
    assert rig.conditions((29.31, -95.19))["hours"] == expected["hours"]
    assert rig.publish(1).status == "published"
    assert rig.dataset(rig.hours()[0]).ground_m.size == whole.ground_m.size


def test_hour_zero_takes_its_rain_from_the_run_before(rig):
    assert rig.publish(0).hour.rain_source == "previousRun"
    expected = coast().air("hrrr-native", RUN - HOUR, 1).rain_mm_h
    assert expected.min() > 1
    np.testing.assert_allclose(
        rig.dataset(rig.hours()[0]).rain_mm_h.values.ravel(), expected, atol=0.01
    )


def test_without_the_run_before_it_takes_it_from_reflectivity(rig):
    rig.server.inject(faults.absent, "t11z")
    assert rig.publish(0).hour.rain_source == "reflectivity"
    expected = coast().air("hrrr-native", RUN, 0).rain_mm_h
    np.testing.assert_allclose(
        rig.dataset(rig.hours()[0]).rain_mm_h.values.ravel(), expected, atol=0.02
    )


def test_with_no_rain_at_all_it_is_scored_without_and_says_so(rig):
    rig.server.inject(without(b"PRATE", b"REFC"), r"\.idx")
    assert "without rain" in rig.sweep("1").stdout
    (hour,) = rig.conditions(INLAND)["hours"]
    assert (hour["rainSource"], hour["rainMmH"]) == ("unknown", None)
    assert hour["bands"]["10G"]["terms"]["rain"] is None
    assert hour["bands"]["10G"]["score"] > 0
    assert "rain is unknown" in " ".join(hour["bands"]["10G"]["reasons"])


@pytest.mark.parametrize(
    ("fault", "where"),
    [
        (faults.absent, "f03"),
        (without(b":14 hybrid", b":surface"), r"f03.*idx"),
        (faults.edited(lambda file: file[: len(file) // 2]), r"f03.grib2$"),
    ],
    ids=["no file", "half an index", "half a file"],
)
def test_an_hour_that_has_not_fully_arrived_is_late_and_not_failed(rig, fault, where):
    rig.server.inject(fault, where)
    with pytest.raises(NotPublishedError) as raised:
        rig.publish(3)
    assert pickle.loads(pickle.dumps(raised.value)).deadline == RUN + 3 * HOUR
    assert rig.store.manifest() is None
    assert rig.store.folders() == {}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (faults.mixed_up(coast().resolve, ("f03", "f04")), "another step|index points"),
        (faults.edited(lambda file: file.replace(b"GRIB", b"<!--")), "index points"),
    ],
)
def test_a_broken_hour_is_a_failure_and_not_late(rig, fault, words):
    rig.server.inject(fault, r"f03.grib2$")
    with pytest.raises(ContentError, match=words):
        rig.publish(3)


def test_an_index_that_names_another_level_is_refused(rig):
    def swap(index):
        return (
            index.replace(b"TMP:3 ", b"TMP:x ")
            .replace(b"TMP:4 ", b"TMP:3 ")
            .replace(b"TMP:x", b"TMP:4")
        )

    rig.server.inject(faults.edited(swap), r"\.idx")
    with pytest.raises(ContentError, match="another field came for TMP"):
        rig.publish(3)


def test_an_hour_beyond_a_short_run_is_refused_without_a_request(rig):
    with pytest.raises(InputError, match="ends with hour 18"):
        rig.publish(19, RUN + HOUR)
    assert rig.server.requests == []
