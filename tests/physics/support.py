"""Source hours to feed the physics, and ways to compare what comes out."""

import json

import numpy as np

from sondecast.columns import Columns, Quantity
from sondecast.soaring.source import columns_of
from tests.reference import validate


def level(pressure_hpa, height_m, temperature_c, depression_k=15, **changes):
    return {
        "pressureHpa": pressure_hpa,
        "heightM": height_m,
        "temperatureC": temperature_c,
        "dewPointDepressionC": depression_k,
        "windSpeedMps": 5,
        "windDirectionDeg": 270,
    } | changes


def afternoon(**changes):
    """Over ground at 1000 m: a parcel of 25 °C is 0.8 K warm at 2000 m and 3 K cold at 3000 m."""
    return {
        "validAt": "2026-07-15T13:00:00Z",
        "seaLevelPressureHpa": 1015,
        "temperatureC": 25,
        "dewPointDepressionC": 20,
        "windSpeedMps": 2,
        "windDirectionDeg": 180,
        "cloudCoverPercent": 10,
        "precipitationMm": 0,
        "sensibleHeatFluxWm2": 300,
        "latentHeatFluxWm2": 100,
        "levels": [level(850, 1500, 19.3), level(800, 2000, 14.4), level(700, 3000, 8.4)],
    } | changes


def side_by_side(points):
    """One ``Columns`` of many single points, whose levels are padded to the same number."""
    depth = max(len(point.levels[Quantity.HEIGHT_M]) for point in points)

    def padded(values):
        return np.pad(values, ((0, depth - len(values)), (0, 0)), constant_values=np.nan)

    held = {quantity for point in points for quantity in point.surface}
    return Columns(
        points[0].valid_at,
        {q: np.concatenate([point.at_surface(q) for point in points]) for q in held},
        {q: np.hstack([padded(point.aloft(q)) for point in points]) for q in points[0].levels},
    )


def case_columns(case):
    return columns_of(case["source"], case["modelElevationM"])


def spelled(node):
    """As text, so that a comparison also sees the order of keys, and 5 against 5.0."""
    return json.dumps(node, indent=1)


def validate_profile(document):
    validate(document, document["schemaVersion"], "profile")
