"""Ranking members, against NumPy and by hand."""

import numpy as np
import pytest

from sondecast.physics import ensembles

pytestmark = pytest.mark.filterwarnings("error")


def test_percentiles_equal_numpys_over_the_members_that_have_a_value():
    random = np.random.default_rng(1)
    values = random.normal(size=(21, 40, 3))
    values[1:][random.random((20, 40, 3)) < 0.6] = np.nan
    expected = np.nanpercentile(values, [10, 25, 50, 75, 90], axis=0)
    assert ensembles.percentiles(values) == pytest.approx(expected, abs=1e-12)


def test_no_members_give_no_percentiles():
    assert np.isnan(ensembles.percentiles(np.full((3, 2), np.nan))).all()


@pytest.mark.parametrize(
    ("bearings_deg", "median_deg"),
    [([350, 10, 20], 10), ([340, 350, 30], 350), ([350, np.nan, 20], 5), ([170, 190, 200], 190)],
)
def test_the_median_direction_does_not_break_at_north(bearings_deg, median_deg):
    found = ensembles.median_direction_deg(np.array(bearings_deg, float)[:, None])
    assert found == pytest.approx([median_deg])


def test_a_member_is_ceiled_within_half_a_metre_of_its_own_top_level():
    heights_m = np.array([2999.4, 2999.5, 3100, 3100, np.nan])
    assert ensembles.ceiled_count(heights_m, np.array([3000, 3000, 3000, 3200, 3000])) == 2
