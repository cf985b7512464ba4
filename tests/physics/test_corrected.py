"""Corrected physics against values worked by hand, or by another method."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sondecast.physics.thermals import derive_thermals, usable_lift_top_m
from sondecast.soaring.profiles import derive_step
from sondecast.soaring.source import columns_of
from tests.physics.support import afternoon, case_columns, level, side_by_side
from tests.reference import needs_reference_data, oracle

pytestmark = pytest.mark.filterwarnings("error")

INVERSION = [level(850, 1500, 22), level(800, 2000, 18)]


def derived(physics="corrected", ground_m=1000, **changes):
    step = derive_step(columns_of(afternoon(**changes), ground_m), physics, 2)
    return step.hour(0)["derived"]


def well_mixed(depression_k):
    """In a mixed layer the dew point nears the temperature by 8 K in each kilometre."""
    levels = [
        level(850, 1500, 20, depression_k - 4),
        level(800, 2000, 15.1, max(1, depression_k - 8)),
        level(700, 3000, 8.4),
    ]
    return {"dewPointDepressionC": depression_k, "levels": levels}


def fraction_at_sink(velocity_mps, sink_mps):
    """With y = ∛x, u(x) = sink is the quartic 0.8·y⁴ − y + sink/(4·w*) = 0."""
    roots = np.roots([0.8, 0, 0, -1, sink_mps / (4 * velocity_mps)])
    real = roots[abs(roots.imag) < 1e-9].real
    return min(1, real.max() ** 3) if len(real) else math.nan


def lift_top_m(velocity_mps, sink_mps=1.0, base_m=9000.0):
    ground, depth, velocity, base = np.array([[1000.0], [2000.0], [velocity_mps], [base_m]])
    no_levels = np.empty((0, 1))
    return usable_lift_top_m(ground, depth, velocity, base, no_levels, "corrected", sink_mps)[0]


def test_an_afternoon_comes_out_as_worked_by_hand():
    # D = 1000 + 1000 · 0.8 / 3.8 = 1210.5 m.
    # ps = 850 · exp(9.807 · 500 / (287.05 · 295.3)) = 900.6 hPa, so ρ = ps / (Rd·T) = 1.0523.
    # Qv = 300 + 0.0731 · 100 = 307.3 W/m², and w*³ = 9.807 · Qv · D / (ρ · 1005.2 · T) = 11.568.
    # At the layer's top the core still rises at 4 · 2.2616 · (1 − 0.8) = 1.8 m/s.
    result = derived()
    assert result["boundaryLayerTopM"] == 2210.5
    assert result["thermalVelocityMps"] == 2.26
    assert result["usableLiftTopM"] == 2210.5


def test_cloud_base_rises_about_125_m_for_each_degree_of_dryness():
    assert derived(**well_mixed(8))["cloudBaseM"] == pytest.approx(2000, abs=40)


def test_damp_air_at_two_metres_hardly_lowers_the_cloud_base():
    damp = well_mixed(12) | {"dewPointDepressionC": 8}
    assert derived("classic", **damp)["cloudBaseM"] == pytest.approx(2000, abs=15)
    assert 2300 < derived(**damp)["cloudBaseM"] < 2500


def test_a_dew_point_never_exceeds_its_temperature():
    hour = afternoon(dewPointDepressionC=-0.4, levels=[level(850, 1500, 19.3, -1)])
    published = derive_step(columns_of(hour, 1000), "corrected", 2).hour(0)
    assert (published["surface"]["dewPointC"], published["levels"][0]["dewPointC"]) == (25, 19.3)


@pytest.mark.parametrize(
    ("pressure_hpa", "density_kgm3", "theta_k"),
    [(1000, 1.212, 289.4), (850, 1.030, 303.1), (700, 0.848, 320.3)],
)
def test_thin_air_makes_thermals_stronger_than_the_classic_ones(
    pressure_hpa, density_kgm3, theta_k
):
    # Classic divides by 1.292 kg/m³ and θ, where the real density and temperature belong.
    levels = [level(pressure_hpa, 1021, 14.5), level(pressure_hpa - 100, 2000, 8)]
    columns = columns_of(afternoon(temperatureC=15, levels=levels), 1000).above_ground()
    classic, corrected = (
        derive_thermals(columns, physics).thermal_velocity_mps[0]
        for physics in ("classic", "corrected")
    )
    assert (corrected / classic) ** 3 == pytest.approx(
        1.292 * theta_k / (density_kgm3 * 288.15), rel=1e-3
    )


@pytest.mark.parametrize("velocity_mps", [0.3, 0.49, 0.5, 0.8, 1.5, 4])
@pytest.mark.parametrize("sink_mps", [0.5, 1, 1.6])
def test_lift_ends_where_the_core_equals_the_sink_or_with_the_boundary_layer(
    velocity_mps, sink_mps
):
    expected_m = 1000 + 2000 * fraction_at_sink(velocity_mps, sink_mps)
    assert lift_top_m(velocity_mps, sink_mps) == pytest.approx(expected_m, abs=1e-3, nan_ok=True)


def test_lift_that_dies_under_the_cloud_is_not_carried_up_to_it():
    weak = {
        "sensibleHeatFluxWm2": 20,
        "dewPointDepressionC": 15,
        "levels": [level(850, 1500, 19.3), level(700, 3000, 8.4)],
    }
    classic, corrected = derived("classic", **weak), derived(**weak)
    assert classic["usableLiftTopM"] == classic["cloudBaseM"] > 2800
    assert corrected["usableLiftTopM"] < corrected["boundaryLayerTopM"] < 1900


def test_a_night_has_no_boundary_layer():
    night = {"levels": INVERSION, "sensibleHeatFluxWm2": -20, "pblHeightM": 80}
    assert derived("classic", **night)["boundaryLayerTopM"] == 1500
    assert derived(**night) | {"cloudBaseM": 0} == {
        "boundaryLayerTopM": None,
        "thermalVelocityMps": 0,
        "cloudBaseM": 0,
        "usableLiftTopM": None,
    }


@pytest.mark.parametrize(
    ("models_depth_m", "top_m"), [(120, 1120), (900, 1500), (None, 1500), (0, None), (-3, None)]
)
def test_heating_under_a_warm_lowest_level_takes_the_models_depth_up_to_it(models_depth_m, top_m):
    assert derived(levels=INVERSION, pblHeightM=models_depth_m)["boundaryLayerTopM"] == top_m


def test_a_level_just_over_the_ground_is_no_lid_on_the_models_own_depth():
    levels = [level(897, 1025, 24.8), level(850, 1500, 20.5)]
    assert derived(levels=levels, pblHeightM=900)["boundaryLayerTopM"] == 1300


def test_the_models_depth_is_ignored_once_the_parcel_passes_a_level():
    assert derived(pblHeightM=120) == derived()


@pytest.mark.parametrize("levels", [[], [level(925, 700, 27), level(900, 1020, 25)]])
def test_a_column_with_no_level_above_the_ground_has_no_thermals(levels):
    result = derived(levels=levels, pblHeightM=800)
    assert (result["boundaryLayerTopM"], result["thermalVelocityMps"]) == (None, 0)


@pytest.mark.parametrize("physics", ["classic", "corrected"])
def test_cumulus_below_the_boundary_layer_top_ends_the_climb(physics):
    result = derived(physics, **well_mixed(5) | {"temperatureC": 25.5})
    assert result["usableLiftTopM"] == result["cloudBaseM"] < result["boundaryLayerTopM"] - 400


@settings(max_examples=60, deadline=None)
@given(
    physics=st.sampled_from(["classic", "corrected"]),
    temperature_c=st.floats(5, 45),
    depression_k=st.floats(-1, 40),
    flux_wm2=st.floats(-100, 800),
    aloft_k=st.floats(-1, 20),
)
def test_lift_lies_between_the_ground_and_cloud_base(
    physics, temperature_c, depression_k, flux_wm2, aloft_k
):
    result = derived(
        physics,
        temperatureC=temperature_c,
        dewPointDepressionC=depression_k,
        sensibleHeatFluxWm2=flux_wm2,
        levels=[level(850, 1500, 19.3), level(800, 2000, 14.4, aloft_k), level(700, 3000, 8.4)],
    )
    assert 1000 <= (result["usableLiftTopM"] or 1000) <= result["cloudBaseM"]


@needs_reference_data
def test_every_reference_hour_agrees_with_a_scalar_second_working():
    cases = oracle("derive-cases.json")["cases"]
    columns = side_by_side([case_columns(case) for case in cases]).above_ground()
    ours = derive_thermals(columns, "corrected")
    for point, case in enumerate(cases):
        found = [
            ours.boundary_layer_top_m[point],
            ours.thermal_velocity_mps[point],
            ours.usable_lift_top_m[point],
        ]
        expected = mended(case, ours.cloud_base_m[point])
        assert found == pytest.approx(expected, rel=1e-5, nan_ok=True), case["id"]


def mended(case, cloud_base_m):
    """The reference's own depth, with its faults put right. MetPy checks the cloud base."""
    hour, ground_m, classic = case["source"], case["modelElevationM"], case["derivedUnrounded"]
    kept = [level for level in hour["levels"] if level["heightM"] > ground_m + 20]
    if not kept:
        return [math.nan, 0, math.nan]
    lowest = min(kept, key=lambda level: level["heightM"])
    clearance_m, kelvin = lowest["heightM"] - ground_m, hour["temperatureC"] + 273.15
    flux = hour["sensibleHeatFluxWm2"] + 0.61 * 1005.2 / 2.5e6 * kelvin * hour["latentHeatFluxWm2"]
    depth_m = (classic["boundaryLayerTopM"] or ground_m) - ground_m
    if hour["temperatureC"] - 0.0098 * clearance_m <= lowest["temperatureC"]:
        own_m = min(hour.get("pblHeightM", clearance_m), max(300, clearance_m))
        depth_m = own_m if flux > 0 else 0
    if depth_m <= 0:
        return [math.nan, 0, math.nan]
    if flux <= 0:
        return [ground_m + depth_m, 0, math.nan]
    mean_kelvin = (kelvin + lowest["temperatureC"] + 273.15) / 2
    station_pa = (
        100 * lowest["pressureHpa"] * math.exp(9.80665 * clearance_m / 287.05 / mean_kelvin)
    )
    density = station_pa / (287.05 * kelvin)
    velocity = (9.80665 / kelvin * flux / (density * 1005.2) * depth_m) ** (1 / 3)
    top_m = ground_m + depth_m * fraction_at_sink(velocity, 1)
    return [ground_m + depth_m, velocity, np.minimum(top_m, cloud_base_m)]
