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
from sondecast.physics.radio.refractivity import (
    LAPSE_LIMITS_N_PER_KM,
    vapour_density_gm3,
    vapour_from_density_hpa,
)
from sondecast.physics.radio.summary import Summary, at_points, duct_weight
from sondecast.units import UNITS, Unit, Units

STANDARD_PRESSURE_HPA, STANDARD_TEMPERATURE_K, STANDARD_VAPOUR_GM3 = 1013.25, 288.15, 7.5
STANDARD_N, STANDARD_LAPSE_N_PER_KM = 318.0, 40.0
MOISTURE_DB_PER_N = 0.15
GRADIENT_DB_PER_KM_PER_LAPSE = 0.573e-3
STEEP_LAYER_SHARE = 0.4
RAIN_CELL_KM = 10.0

SCALE_DB, SCALE_POINTS = (-20.0, 0.0, 10.0, 25.0, 45.0), (0.0, 40.0, 60.0, 80.0, 100.0)
TIERS = {"poor": 0, "normal": 30, "enhanced": 55, "strong": 70, "exceptional": 85}
"""Each tier's lowest score."""

NO_COLUMN = "no score: the air here is not known"
RAIN_UNKNOWN = "rain is unknown, so it is left out"
ORDINARY = "close to standard air"

_WORTH_SAYING_DB = 1.0
# Below this even a downpour costs less than a decibel or so.
_RAIN_MATTERS_FROM_GHZ = 5.0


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
    """Return the five gains over standard air that add up to a band's score."""
    ghz, path_km = band.frequency_ghz, band.reference_km
    lapse_n_per_km = np.clip(summary.lapse_n_per_km, *LAPSE_LIMITS_N_PER_KM)
    # Multiplying by zero keeps the NaN of a missing column.
    bends = 0.0 if band.is_line_of_sight else 1.0
    moisture = bends * MOISTURE_DB_PER_N * (summary.sea_level_n - STANDARD_N)
    gradient = (
        bends * GRADIENT_DB_PER_KM_PER_LAPSE * path_km * (lapse_n_per_km - STANDARD_LAPSE_N_PER_KM)
    )
    headroom_db = np.maximum(0, full_duct_gain_db(ghz, path_km) - moisture - gradient)
    duct = bends * layer_weights(summary, ghz).max(axis=0) * headroom_db
    dry_hpa = summary.pressure_hpa - summary.vapour_hpa
    absorbed_db_per_km = gas_db_per_km(ghz, dry_hpa, summary.temperature_k, summary.vapour_hpa)
    gas = path_km * (standard_gas_db_per_km(ghz) - absorbed_db_per_km)
    rain = -min(path_km, RAIN_CELL_KM) * rain_db_per_km(ghz, summary.rain_mm_h)
    rain = np.where(np.isnan(gas), np.nan, rain)
    # Adding zero turns −0 into 0.
    return Terms(*(term + 0.0 for term in (moisture, gradient, duct, gas, rain)))


def score(summary: Summary, band: Band) -> Floats:
    """Return a band's score from 0 to 100, not rounded. Standard air is 40, and no column NaN."""
    return score_from_gain(terms(summary, band).total_db)


def score_from_gain(gain_db: Floats) -> Floats:
    return np.interp(gain_db, SCALE_DB, SCALE_POINTS)


def tier(points: float) -> str:
    """Return the word for a score, which must not be NaN."""
    return [name for name, lowest in TIERS.items() if round(points) >= lowest][-1]


def layer_weights(summary: Summary, frequency_ghz: float) -> Floats:
    """Return the share, 0 to 1, of a full duct's gain that each layer gives, ``[layer, point]``.

    The summary's ducts come first, and then its steep layers. Only the best layer counts.
    """
    steep = STEEP_LAYER_SHARE * duct_weight(summary.steep_layers, frequency_ghz)
    return np.concatenate([duct_weight(summary.ducts, frequency_ghz), steep])


def troposcatter_base_db(frequency_ghz: float, path_km: float) -> float:
    """Return the terms of P.452's troposcatter loss that the air and the horizons do not change."""
    lg = math.log10
    return 190 + 25 * lg(frequency_ghz) - 2.5 * lg(frequency_ghz / 2) ** 2 + 20 * lg(path_km)


def full_duct_gain_db(frequency_ghz: float, path_km: float) -> float:
    """Return P.452's troposcatter loss less its duct loss, between 30 m masts in standard air."""
    horizons_km = 45
    angle_db = 0.067 * (path_km - horizons_km)
    moisture_db = MOISTURE_DB_PER_N * STANDARD_N
    scatter_db = troposcatter_base_db(frequency_ghz, path_km) + angle_db - moisture_db
    coupling_db = 102.45 + 20 * math.log10(horizons_km * frequency_ghz)
    return scatter_db - coupling_db - 0.05 * math.cbrt(frequency_ghz) * path_km


@cache
def standard_gas_db_per_km(frequency_ghz: float) -> float:
    temperature_k = np.array(STANDARD_TEMPERATURE_K)
    vapour_hpa = vapour_from_density_hpa(np.array(STANDARD_VAPOUR_GM3), temperature_k)
    dry_hpa = STANDARD_PRESSURE_HPA - vapour_hpa
    return float(gas_db_per_km(frequency_ghz, dry_hpa, temperature_k, vapour_hpa))


class Reason(NamedTuple):
    cause: str
    gain_db: float | None = None

    def __str__(self) -> str:
        gain = "" if self.gain_db is None else f" ({self.gain_db:+.0f} dB)".replace("-", "−")
        return self.cause + gain


def reasons(summary: Summary, band: Band, point: int = 0, gains: Terms | None = None) -> list[str]:
    """Explain a score in phrases like ``elevated duct at 430–700 m (+14 dB)``, largest first."""
    return [*map(str, explain(summary, band, point, gains or terms(summary, band)))]


def explain(
    summary: Summary, band: Band, point: int, gains: Terms, units: Units = UNITS["metric"]
) -> list[Reason]:
    """Return the reasons for one point's score, largest first. There is always at least one."""
    gain_db = {name: float(term[point]) for name, term in gains._asdict().items()}
    if math.isnan(gain_db["gas"]):
        return [Reason(NO_COLUMN)]
    rain = f"{units.rain.convert(summary.rain_mm_h[point]):.{units.rain.decimals}f}"
    causes = {
        "moisture": "moist or dense air scatters more"
        if gain_db["moisture"] > 0
        else "dry air scatters less",
        "gradient": f"the lowest km bends signals {'more' if gain_db['gradient'] > 0 else 'less'}",
        "duct": _layer(summary, band, point, units.height) if gain_db["duct"] > 0 else "",
        "gas": _absorber(summary, point, is_gain=gain_db["gas"] > 0),
        "rain": f"rain of {rain} {units.rain.symbol} absorbs",
    }
    notable = [name for name, db in gain_db.items() if abs(db) >= _WORTH_SAYING_DB]
    notable.sort(key=lambda name: -abs(gain_db[name]))
    said = [Reason(causes[name], gain_db[name]) for name in notable]
    lacks_rain = math.isnan(gain_db["rain"]) and band.frequency_ghz >= _RAIN_MATTERS_FROM_GHZ
    return (said or [Reason(ORDINARY)]) + ([Reason(RAIN_UNKNOWN)] if lacks_rain else [])


def _layer(summary: Summary, band: Band, point: int, height: Unit) -> str:
    """Describe the layer that the score was given for."""
    column = at_points(summary, point)
    best = int(layer_weights(column, band.frequency_ghz).argmax())
    is_steep, rank = divmod(best, len(column.ducts.top_m))
    if is_steep:
        top_m = column.steep_layers.top_m[rank]
        return f"sharply bending layer below {height.convert(top_m):,.0f} {height.symbol}"
    base_m, top_m = column.ducts.base_m[rank], column.ducts.top_m[rank]
    if base_m > 0:
        span = f"{height.convert(base_m):,.0f}–{height.convert(top_m):,.0f}"
        return f"elevated duct at {span} {height.symbol}"
    return f"duct from the ground to {height.convert(top_m):,.0f} {height.symbol}"


def _absorber(summary: Summary, point: int, *, is_gain: bool) -> str:
    density_gm3 = vapour_density_gm3(summary.vapour_hpa[point], summary.temperature_k[point])
    # Where the vapour points the other way, oxygen is what made the difference.
    if is_gain:
        return f"{'dry' if density_gm3 < STANDARD_VAPOUR_GM3 else 'thin'} air absorbs less"
    return f"{'humid' if density_gm3 > STANDARD_VAPOUR_GM3 else 'cold, dense'} air absorbs more"
