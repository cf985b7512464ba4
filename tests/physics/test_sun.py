"""The sun's height, and mean heating brought to its own time, on a real day of hourly HRRR."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from sondecast import grib
from sondecast.grib.grid import cell_centres
from sondecast.physics import thermals
from tests.reference import CORPUS, needs_reference_data


def test_the_sun_stands_where_nrels_worked_example_has_it():
    # Reda and Andreas (2008), appendix A.5: Golden, Colorado, with a zenith angle of 50.11°.
    at = datetime(2003, 10, 17, 19, 30, 30, tzinfo=UTC)
    sine = thermals.sun_height_sine(at, np.array([39.742476]), np.array([-105.1786]))
    assert np.degrees(np.arccos(sine)) == pytest.approx([50.11], abs=0.05)


@needs_reference_data
@pytest.mark.parametrize("hours", [3, 6])
@pytest.mark.parametrize(
    ("code", "night_wm2", "most_share"),
    [((0, 0, 11), thermals.NIGHT_SENSIBLE_WM2, 0.5), ((0, 0, 10), 0, 0.7)],
)
def test_a_mean_brought_to_its_end_is_nearer_that_hours_flux(hours, code, night_wm2, most_share):
    paths = sorted((CORPUS / "hrrr-cutouts/hrrr.20180722").glob("*.grib2"))
    fields = [
        field for path in paths for field in grib.read_file(path) if field.product.code == code
    ]
    true_wm2 = np.array([field.values() for field in fields])
    lats, lons = (axis.ravel() for axis in cell_centres(fields[0].grid.lattice))
    plain, referred = [], []
    for end in range(hours, 24):
        mean_wm2 = np.trapezoid(true_wm2[end - hours : end + 1], axis=0) / hours
        ratio = thermals.sunshine_ratio(
            fields[end].product.valid_at, timedelta(hours=hours), lats, lons
        )
        plain.append(mean_wm2 - true_wm2[end])
        referred.append(thermals.flux_at_end_wm2(mean_wm2, ratio, night_wm2) - true_wm2[end])
    plain_wm2, referred_wm2 = (np.sqrt(np.mean(np.square(errors))) for errors in (plain, referred))
    assert referred_wm2 < most_share * plain_wm2
