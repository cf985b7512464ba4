import numpy as np
import pytest
from numpy.testing import assert_allclose

from sondecast.physics.path.link import radius_km
from sondecast.physics.radio import gases, rain, refractivity
from tests.physics.radio.support import table
from tests.reference import needs_reference_data


def _air(rows):
    vapour_hpa = refractivity.vapour_from_density_hpa(rows.rho_g_m3, rows.t_k)
    return [it.to_numpy() for it in (rows.f_ghz, rows.p_dry_hpa, rows.t_k, vapour_hpa)]


@needs_reference_data
def test_gases_match_the_itu_examples_from_1_to_350_ghz():
    rows = table("p676/gamma.csv")
    assert_allclose(gases.oxygen_db_per_km(*_air(rows)), rows.gamma_oxygen, rtol=1e-9)
    assert_allclose(gases.water_db_per_km(*_air(rows)), rows.gamma_water, rtol=1e-9)
    assert_allclose(gases.gas_db_per_km(*_air(rows)), rows.gamma, rtol=1e-9)


@needs_reference_data
def test_gases_match_itur_on_every_band_in_four_atmospheres():
    rows = table("computed/gas_by_band.csv")
    assert_allclose(gases.gas_db_per_km(*_air(rows)), rows.gamma, rtol=1e-6)


@needs_reference_data
def test_rain_matches_the_itu_examples_on_slant_paths():
    for row in table("p838/gamma.csv").itertuples():
        path = row.elevation_deg, row.tilt_deg
        assert_allclose(rain.rain_coefficients(row.f_ghz, *path), (row.k, row.alpha), rtol=1e-6)
        assert_allclose(rain.rain_db_per_km(row.f_ghz, row.rain_mm_h, *path), row.gamma, rtol=1e-6)


@needs_reference_data
def test_rain_matches_itur_on_every_band_in_both_polarisations():
    for row in table("computed/rain_cloud_by_band.csv").itertuples():
        assert_allclose(rain.rain_coefficients(row.f_ghz), (row.k_h, row.alpha_h), rtol=1e-6)
        assert_allclose(rain.rain_coefficients(row.f_ghz, 0, 90), (row.k_v, row.alpha_v), rtol=1e-6)


@needs_reference_data
def test_refractivity_matches_itur():
    rows = table("computed/refractivity.csv")
    vapour_hpa = refractivity.vapour_from_dew_point_hpa(rows.dewpoint_c, rows.p_total_hpa)
    n_units = refractivity.refractivity_n(rows.p_total_hpa, rows.t_c + 273.15, vapour_hpa)
    assert_allclose(vapour_hpa, rows.e_hpa, rtol=0, atol=1e-4)
    assert_allclose(n_units, rows.n_units, rtol=0, atol=1e-4)


def test_every_measure_of_moisture_gives_the_tabulated_vapour_pressure():
    # Saturated air at 20 °C and 1000 hPa holds 23.4 hPa, 17.3 g/m³ and 14.7 g/kg.
    found_hpa = [
        refractivity.vapour_from_dew_point_hpa(20, 1000),
        2 * refractivity.vapour_from_relative_humidity_hpa(50, 20, 1000),
        refractivity.vapour_from_specific_humidity_hpa(0.0147, 1000),
        refractivity.vapour_from_density_hpa(17.3, 293.15),
    ]
    assert found_hpa == pytest.approx([23.4] * 4, abs=0.1)


def test_standard_air_makes_a_four_thirds_earth_and_a_duct_no_infinite_one():
    standard_km, ducting_km = radius_km(39.25), radius_km(refractivity.LAPSE_LIMITS_N_PER_KM[1])
    assert standard_km == pytest.approx(6371 * 4 / 3)
    assert standard_km < ducting_km < 30_000


def test_rain_scatter_matches_the_radar_equation_worked_out_separately():
    assert rain.rain_scatter_loss_db(10.368, 40, 100, 100, 1) == pytest.approx(227.7, abs=0.05)


def test_rain_rates_and_reflectivities_follow_marshall_and_palmer():
    assert rain.rain_from_reflectivity_mm_h(40) == pytest.approx(11.53, abs=0.01)
    assert rain.reflectivity_from_rain_dbz(np.array([1, 0])) == pytest.approx(
        [23.01, -np.inf], 1e-3
    )
