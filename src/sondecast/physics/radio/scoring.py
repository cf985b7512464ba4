"""The band score: decibels gained over standard air on a smooth path, put on a scale of 0 to 100.

The sensitivities are those of ITU-R P.452's troposcatter and duct losses. The score is an index,
not a probability.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio.bands import Band
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.rain import rain_db_per_km
from sondecast.physics.radio.refractivity import LAPSE_LIMITS_N_PER_KM, vapour_from_density_hpa
from sondecast.physics.radio.summary import Summary, duct_weight

STANDARD_PRESSURE_HPA, STANDARD_TEMPERATURE_K, STANDARD_VAPOUR_GM3 = 1013.25, 288.15, 7.5
STANDARD_N, STANDARD_LAPSE_N_PER_KM = 318.0, 40.0
MOISTURE_DB_PER_N = 0.15
GRADIENT_DB_PER_KM_PER_LAPSE = 0.573e-3
STEEP_LAYER_SHARE = 0.4
RAIN_CELL_KM = 10.0

SCALE_DB, SCALE_POINTS = (-20.0, 0.0, 10.0, 25.0, 45.0), (0.0, 40.0, 60.0, 80.0, 100.0)
TIERS = {"poor": 0, "normal": 30, "enhanced": 55, "strong": 70, "exceptional": 85}
"""Each tier's lowest score."""


class Terms(NamedTuple):
    """Gains in dB over standard air, ``[point]``. Rain alone is NaN where only it is unknown."""

    moisture: Floats
    gradient: Floats
    duct: Floats
    gas: Floats
    rain: Floats

    @property
    def total_db(self) -> Floats:
        return self.moisture + self.gradient + self.duct + self.gas + np.nan_to_num(self.rain)


def terms(summary: Summary, band: Band) -> Terms:
    ghz, path_km = band.frequency_ghz, band.reference_km
    lapse_n_per_km = np.clip(summary.lapse_n_per_km, *LAPSE_LIMITS_N_PER_KM)
    # Multiplying by zero keeps the NaN of a missing column.
    bends = 0.0 if band.is_line_of_sight else 1.0
    moisture = bends * MOISTURE_DB_PER_N * (summary.sea_level_n - STANDARD_N)
    gradient = (
        bends * GRADIENT_DB_PER_KM_PER_LAPSE * path_km * (lapse_n_per_km - STANDARD_LAPSE_N_PER_KM)
    )
    headroom_db = np.maximum(0, full_duct_gain_db(ghz, path_km) - moisture - gradient)
    duct = bends * ducting_weight(summary, ghz) * headroom_db
    dry_hpa = summary.pressure_hpa - summary.vapour_hpa
    absorbed_db_per_km = gas_db_per_km(ghz, dry_hpa, summary.temperature_k, summary.vapour_hpa)
    gas = path_km * (standard_gas_db_per_km(ghz) - absorbed_db_per_km)
    rain = -min(path_km, RAIN_CELL_KM) * rain_db_per_km(ghz, summary.rain_mm_h)
    rain = np.where(np.isnan(gas), np.nan, rain)
    # Adding zero turns −0 into 0.
    return Terms(*(term + 0.0 for term in (moisture, gradient, duct, gas, rain)))


def score(summary: Summary, band: Band) -> Floats:
    """0 to 100, not rounded. Standard air scores 40, and a missing column NaN."""
    return score_from_gain(terms(summary, band).total_db)


def score_from_gain(gain_db: Floats) -> Floats:
    return np.interp(gain_db, SCALE_DB, SCALE_POINTS)


def tier(points: float) -> str:
    """The word for a score, which must not be NaN."""
    return [name for name, lowest in TIERS.items() if round(points) >= lowest][-1]


def ducting_weight(summary: Summary, frequency_ghz: float) -> Floats:
    """The share, 0 to 1, of a full duct's gain that the column's best layer gives."""
    trapping = duct_weight(summary.ducts, frequency_ghz).max(axis=0)
    steep = duct_weight(summary.steep_layers, frequency_ghz).max(axis=0)
    weight: Floats = np.maximum(trapping, STEEP_LAYER_SHARE * steep)
    return weight


def full_duct_gain_db(frequency_ghz: float, path_km: float) -> float:
    """P.452's troposcatter loss less its duct loss, between 30 m masts in standard air."""
    lg = math.log10
    horizons_km = 45
    scatter_db = (
        190
        + 25 * lg(frequency_ghz)
        - 2.5 * lg(frequency_ghz / 2) ** 2
        + 20 * lg(path_km)
        + 0.067 * (path_km - horizons_km)
        - MOISTURE_DB_PER_N * STANDARD_N
    )
    coupling_db = 102.45 + 20 * lg(horizons_km * frequency_ghz)
    return scatter_db - coupling_db - 0.05 * math.cbrt(frequency_ghz) * path_km


@cache
def standard_gas_db_per_km(frequency_ghz: float) -> float:
    temperature_k = np.array(STANDARD_TEMPERATURE_K)
    vapour_hpa = vapour_from_density_hpa(np.array(STANDARD_VAPOUR_GM3), temperature_k)
    dry_hpa = STANDARD_PRESSURE_HPA - vapour_hpa
    return float(gas_db_per_km(frequency_ghz, dry_hpa, temperature_k, vapour_hpa))
