"""Classic physics against the answers of the two reference programs."""

import numpy as np
import pytest

from sondecast.physics.air import depression_from_relative_humidity
from sondecast.physics.thermals import derive_thermals
from sondecast.soaring.profiles import derive_step
from tests.physics.support import case_columns, side_by_side, spelled
from tests.reference import needs_reference_data, oracle

pytestmark = [needs_reference_data, pytest.mark.filterwarnings("error")]


@pytest.fixture(scope="module")
def cases():
    cases = oracle("derive-cases.json")["cases"]
    assert len(cases) == 300
    return cases


def test_unrounded_values_match_the_reference_within_a_nanometre(cases):
    for case in cases:
        thermals = derive_thermals(case_columns(case).above_ground(), "classic")
        ours = {
            "boundaryLayerTopM": thermals.boundary_layer_top_m,
            "thermalVelocityMs": thermals.thermal_velocity_mps,
            "cloudBaseM": thermals.cloud_base_m,
            "usableLiftTopM": thermals.usable_lift_top_m,
        }
        ours = {key: None if np.isnan(value[0]) else value[0] for key, value in ours.items()}
        assert ours == pytest.approx(case["derivedUnrounded"], abs=1e-9), case["id"]


@pytest.mark.parametrize("version", [1, 2])
def test_published_hours_match_the_reference_exactly(cases, version):
    for case in cases:
        hour = derive_step(case_columns(case), "classic", version).hour(0)
        assert spelled(hour) == spelled(case[f"v{version}"]), case["id"]


@pytest.mark.parametrize("physics", ["classic", "corrected"])
def test_many_points_at_once_equal_each_alone(cases, physics):
    points = [case_columns(case) for case in cases]
    together = derive_step(side_by_side(points), physics, 2)
    for number, point in enumerate(points):
        alone = derive_step(point, physics, 2).hour(0)
        assert together.hour(number) | {"validAt": ""} == alone | {"validAt": ""}


def test_humidity_becomes_the_references_dew_point():
    cases = oracle("derive-cases.json")["dewPointCases"]
    temperature_c, humidity_percent, expected_k = (
        np.array([case[key] for case in cases], float)
        for key in ("temperatureC", "relativeHumidityPercent", "dewPointDepressionC")
    )
    ours_k = depression_from_relative_humidity(temperature_c, humidity_percent)
    assert len(cases) == 30
    assert ours_k == pytest.approx(expected_k, rel=0, abs=1e-9)
