"""The band score: decibels gained over standard air on a smooth path, put on a scale of 0 to 100.

The sensitivities are those of ITU-R P.452's troposcatter, and a duct's gain is fitted to the wave
solver. The score is an index, not a probability.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio.bands import Band
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.rain import rain_db_per_km
from sondecast.physics.radio.refractivity import (
    LAPSE_LIMITS_N_PER_KM,
    vapour_from_density_hpa,
)
from sondecast.physics.radio.summary import Ducts, Summary
from sondecast.physics.radio.trapping import (
    FIT,
    Fit,
    firmness,
    ground_loss_db,
    hill_loss_db,
    hill_share,
)

STANDARD_PRESSURE_HPA, STANDARD_TEMPERATURE_K, STANDARD_VAPOUR_GM3 = 1013.25, 288.15, 7.5
STANDARD_N, STANDARD_LAPSE_N_PER_KM = 318.0, 40.0
MOISTURE_DB_PER_N = 0.15
GRADIENT_DB_PER_KM_PER_LAPSE = 0.573e-3
RAIN_CELL_KM = 10.0

SCALE_DB, SCALE_POINTS = (-20.0, 0.0, 10.0, 25.0, 45.0), (0.0, 40.0, 60.0, 80.0, 100.0)
TIERS = {"poor": 0, "normal": 30, "enhanced": 55, "strong": 70, "exceptional": 85}
"""Each tier's lowest score."""

# P.452's 0.573 dB for each mrad of scatter angle, on the standard Earth, beyond both horizons.
_ANGLE_DB_PER_KM, _MASTS_HORIZONS_KM = 0.067, 26.0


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


class DuctGains(NamedTuple):
    """What each of a summary's ducts, and then each steep layer, adds in dB, ``[layer, point]``."""

    ground_db: Floats
    hill_db: Floats
    """Between hills that reach its middle."""

    def best_db(self, *, on_hill: bool) -> Floats:
        """Return the duct term. Where the ground serves better, nobody need climb."""
        return np.asarray((np.maximum(*self) if on_hill else self.ground_db).max(axis=0))


def bending_db(summary: Summary, band: Band) -> tuple[Floats, Floats]:
    """Return what the air's moisture, and its gradient, add to troposcatter."""
    excess_lapse = np.clip(summary.lapse_n_per_km, *LAPSE_LIMITS_N_PER_KM) - STANDARD_LAPSE_N_PER_KM
    # Multiplying by zero keeps the NaN of a missing column.
    bends = 0.0 if band.is_line_of_sight else 1.0
    return (
        bends * MOISTURE_DB_PER_N * (summary.sea_level_n - STANDARD_N),
        bends * GRADIENT_DB_PER_KM_PER_LAPSE * band.reference_km * excess_lapse,
    )


def duct_gains(summary: Summary, band: Band, fit: Fit = FIT) -> DuctGains:
    """Return how far the signal by each layer tops this air's own troposcatter."""
    ghz, ducts, steep = band.frequency_ghz, summary.ducts, summary.steep_layers
    headroom_db = free_space_gain_db(band) - sum(bending_db(summary, band))

    def over_scatter(layers: Ducts, loss_db: Floats, share: Floats | float) -> Floats:
        gain_db = share * firmness(layers.strength_m_units) * np.maximum(0, headroom_db - loss_db)
        return np.where((layers.top_m > 0) | np.isnan(headroom_db), gain_db, 0)

    from_ground = ground_loss_db(ducts.base_m, ducts.lowest_trapped_ghz, ghz, fit)
    in_ducts, in_steep = (
        hill_loss_db(it.base_m, it.lowest_trapped_ghz, ghz, fit) for it in (ducts, steep)
    )
    ground_db = over_scatter(ducts, from_ground, 1)
    hill_db = (
        over_scatter(ducts, in_ducts, hill_share(ducts.middle_m)),
        over_scatter(steep, in_steep, fit.steep_share * hill_share(steep.base_m)),
    )
    return DuctGains(np.vstack([ground_db, np.zeros_like(hill_db[1])]), np.vstack(hill_db))


def gas_gains_db(summary: Summary, bands: Sequence[Band]) -> Floats:
    """Return the gas term, ``[band, point]``. Many bands cost little more than one."""
    dry_hpa = summary.pressure_hpa - summary.vapour_hpa
    by_band = [
        (it.frequency_ghz, it.reference_km, standard_gas_db_per_km(it.frequency_ghz))
        for it in bands
    ]
    ghz, path_km, standard_db_per_km = np.transpose(by_band).reshape(3, -1, *[1] * np.ndim(dry_hpa))
    absorbed_db_per_km = gas_db_per_km(ghz, dry_hpa, summary.temperature_k, summary.vapour_hpa)
    return np.asarray(path_km * (standard_db_per_km - absorbed_db_per_km))


def terms(
    summary: Summary,
    band: Band,
    *,
    on_hill: bool = False,
    by_layer: DuctGains | None = None,
    gas_db: Floats | None = None,
) -> Terms:
    """Return the five gains over standard air that add up to a band's score.

    They are for stations on the ground, or else on hills of the height that serves best.
    ``by_layer`` and ``gas_db`` are worked out unless they are given.
    """
    ghz, path_km = band.frequency_ghz, band.reference_km
    moisture, gradient = bending_db(summary, band)
    duct = (by_layer or duct_gains(summary, band)).best_db(on_hill=on_hill)
    gas = gas_gains_db(summary, [band])[0] if gas_db is None else gas_db
    rain = -min(path_km, RAIN_CELL_KM) * rain_db_per_km(ghz, summary.rain_mm_h)
    rain = np.where(np.isnan(gas), np.nan, rain)
    # Adding zero turns −0 into 0.
    return Terms(*(term + 0.0 for term in (moisture, gradient, duct, gas, rain)))


def score(summary: Summary, band: Band, *, on_hill: bool = False) -> Floats:
    """Return a band's score from 0 to 100, not rounded. Standard air is 40, and no column NaN."""
    return score_from_gain(terms(summary, band, on_hill=on_hill).total_db)


def score_from_gain(gain_db: Floats) -> Floats:
    return np.interp(gain_db, SCALE_DB, SCALE_POINTS)


def tier(points: float) -> str:
    """Return the word for a score, which must not be NaN."""
    return [name for name, lowest in TIERS.items() if round(points) >= lowest][-1]


def troposcatter_base_db(frequency_ghz: float, path_km: float) -> float:
    """Return the terms of P.452's troposcatter loss that the air and the horizons do not change."""
    lg = math.log10
    return 190 + 25 * lg(frequency_ghz) - 2.5 * lg(frequency_ghz / 2) ** 2 + 20 * lg(path_km)


def free_space_gain_db(band: Band) -> float:
    """Return what free space gains over standard troposcatter, between two masts."""
    if band.is_line_of_sight:
        return 0.0
    ghz, path_km = band.frequency_ghz, band.reference_km
    angle_db = _ANGLE_DB_PER_KM * (path_km - _MASTS_HORIZONS_KM)
    scatter_db = troposcatter_base_db(ghz, path_km) + angle_db - MOISTURE_DB_PER_N * STANDARD_N
    return scatter_db - 92.4 - 20 * math.log10(ghz * path_km)


@cache
def standard_gas_db_per_km(frequency_ghz: float) -> float:
    temperature_k = np.array(STANDARD_TEMPERATURE_K)
    vapour_hpa = vapour_from_density_hpa(np.array(STANDARD_VAPOUR_GM3), temperature_k)
    dry_hpa = STANDARD_PRESSURE_HPA - vapour_hpa
    return float(gas_db_per_km(frequency_ghz, dry_hpa, temperature_k, vapour_hpa))
