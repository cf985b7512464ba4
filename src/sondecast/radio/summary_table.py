"""A column's summary as the store holds it: 16-bit integers, each with its step."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.maps import Shade
from sondecast.physics.radio import Ducts, Summary
from sondecast.physics.radio.summary import VAPOUR_RISES_M

SummaryTable = NDArray[np.int16]
"""``[plane, cell]``."""
Scores = NDArray[np.uint8]
"""``[band, cell]``."""

ABSENT, HIGHEST, NO_SCORE = -32768, 32767, 255
DUCT_LAYERS = ("duct_vhf", "duct_microwave", "steep_vhf", "steep_microwave")
"""The weightiest duct for each end of the spectrum, then the weightiest merely steep layer."""

GROUND, PRESSURE, TEMPERATURE, VAPOUR, SEA_LEVEL_N, LAPSE, RAIN = range(7)
BASE, TOP, STRENGTH, VAPOUR_ALOFT = range(7, 20, len(DUCT_LAYERS))
ROW_COUNT = VAPOUR_ALOFT + len(VAPOUR_RISES_M)


class Variable(NamedTuple):
    name: str
    planes: int | slice
    step: float
    """It moves a score by tenths of a point, or by one in drizzle on the highest bands."""
    units: str
    description: str
    dimension: str = "layer"
    """What its planes are, if it has several."""


RAIN_VARIABLE = Variable("rain_mm_h", RAIN, 0.01, "mm h-1", "the model's rain")
SCORED_VARIABLES = (
    Variable("ground_m", GROUND, 1, "m", "the model's ground, above sea level"),
    Variable("pressure_hpa", PRESSURE, 0.5, "hPa", "pressure at the lowest level"),
    Variable("temperature_k", TEMPERATURE, 0.1, "K", "temperature at the lowest level"),
    Variable("vapour_hpa", VAPOUR, 0.02, "hPa", "vapour pressure at the lowest level"),
    Variable("sea_level_n", SEA_LEVEL_N, 0.25, "1e-6", "refractivity, reduced to sea level"),
    Variable("lapse_n_per_km", LAPSE, 0.25, "1e-6 km-1", "fall of N over the lowest km"),
    RAIN_VARIABLE,
    Variable("duct_base_m", slice(BASE, TOP), 1, "m", "base, above the ground"),
    Variable("duct_top_m", slice(TOP, STRENGTH), 1, "m", "top, above the ground"),
    Variable("duct_strength_m_units", slice(STRENGTH, VAPOUR_ALOFT), 0.02, "1e-6", "fall of M"),
)
ALOFT_VARIABLE = Variable(
    "vapour_aloft_hpa",
    slice(VAPOUR_ALOFT, ROW_COUNT),
    0.1,
    "hPa",
    "vapour pressure above the lowest level",
    "rise_m",
)
"""Only paths need it, and hours from the first release lack it."""
VARIABLES = (*SCORED_VARIABLES, ALOFT_VARIABLE)
RADAR_VARIABLE = RAIN_VARIABLE._replace(name="radar_mm_h", description="rain measured by radar")


def row_steps() -> Floats:
    steps = np.empty(ROW_COUNT)
    for variable in VARIABLES:
        steps[variable.planes] = variable.step
    return steps


def summary_of(stored: Mapping[str, NDArray[Any]]) -> Summary:
    """From each variable's integers, by name. Radar's rain, where there is any, wins."""

    def physical(variable: Variable) -> Floats:
        integers = stored[variable.name]
        return np.where(integers == ABSENT, np.nan, integers * float(variable.step))

    values = {variable.name: physical(variable) for variable in VARIABLES}
    if RADAR_VARIABLE.name in stored:
        radar_mm_h = physical(RADAR_VARIABLE)
        values["rain_mm_h"] = np.where(np.isnan(radar_mm_h), values["rain_mm_h"], radar_mm_h)
    layers = np.array([values.pop(f"duct_{n}") for n in ("base_m", "top_m", "strength_m_units")])
    ducts, steep_layers = (Ducts(*half) for half in np.split(layers, 2, axis=1))
    return Summary(**values, ducts=ducts, steep_layers=steep_layers)


def _legend(colours: dict[float, str]) -> list[Shade]:
    return [Shade(lowest=lowest, colour=colour) for lowest, colour in colours.items()]


# Each tier has a hue of its own, and every tier begins a shade. Ordinary air is the palest.
SCORE_LEGEND = _legend(
    {0: "#5f6b85", 10: "#8490a8", 20: "#aab4c6"}
    | {30: "#d3dbe3", 35: "#e4ebea", 40: "#eff3e4", 45: "#dcedc4", 50: "#bfe0a0"}
    | {55: "#f6e36b", 60: "#f9c74a", 65: "#f7a438"}
    | {70: "#ee6f2e", 78: "#d63c2f"}
    | {85: "#b01d6f", 93: "#6e1287"}
)
RAIN_LEGEND = _legend(
    {0.1: "#b3e0f7", 0.5: "#7cc0ee", 1: "#4a98de", 2.5: "#2a6cc4", 5: "#2fa556"}
    | {10: "#e8d13a", 25: "#f08a24", 50: "#d92b2b", 100: "#b125c9"}
)
