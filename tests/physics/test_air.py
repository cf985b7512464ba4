"""Conversions against tabulated values."""

import numpy as np
import pytest

from sondecast.physics import air


@pytest.mark.parametrize(("pressure_hpa", "height_m"), [(1013.25, 0), (850, 1457), (500, 5574)])
def test_pressure_levels_lie_at_their_standard_heights(pressure_hpa, height_m):
    assert air.standard_height_m(100 * pressure_hpa) == pytest.approx(height_m, abs=1)


def test_the_standard_atmospheres_850_hpa_reduces_to_its_sea_level_pressure():
    pressure_pa = air.pressure_below_pa(*np.array([85000, 1457.3, (15 + 5.53) / 2]))
    assert pressure_pa == pytest.approx(101325, abs=5)


def test_air_at_20_degrees_is_saturated_by_14_7_grams_a_kilogram():
    humidity_percent = air.relative_humidity_from_specific(*np.array([20, 0.01467, 100_000]))
    assert humidity_percent == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize(
    ("east_mps", "north_mps", "from_deg"), [(0, -5, 0), (-5, 0, 90), (0, 5, 180), (3, 4, 216.87)]
)
def test_wind_is_named_for_where_it_comes_from(east_mps, north_mps, from_deg):
    found = air.speed_and_direction(*np.array([east_mps, north_mps], float))
    assert found == pytest.approx((5, from_deg), abs=0.01)


def test_wind_along_a_grid_that_points_east_blows_east():
    assert air.earth_wind(*np.array([0, 5, np.pi / 2])) == pytest.approx((5, 0))
