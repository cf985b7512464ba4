"""Made-up columns with a chosen profile of N, and the published validation tables."""

import numpy as np
import pandas as pd

from sondecast.physics.radio import Air, band, score, summarise
from tests.reference import ROOT

STANDARD, COLD, HUMID = (15, 7.5), (-5, 2), (28, 19)
"""°C, and g/m³ of vapour."""


def table(name):
    return pd.read_csv(ROOT / "radio-oracle" / name)


def column(*values):
    return np.array(values, dtype=float)[:, np.newaxis]


def air_with(surface=STANDARD, layer=(600, 800, -40)):
    """From sea level. N falls 40 a km, but for a layer: its base, top and gradient per km."""
    base_m, top_m, gradient = layer
    height_m = column(*sorted({0, base_m, top_m, 1000, 2000, 3500}))
    temperature_k = np.full_like(height_m, surface[0] + 273.15)
    vapour_hpa = surface[1] * temperature_k / 216.7 * (height_m == 0)
    wet_n = (3.75e5 / temperature_k - 5.6) * vapour_hpa / temperature_k
    inside_m = np.clip(height_m, base_m, top_m) - base_m
    surface_n = 77.6 * 1013.25 / temperature_k[0] + wet_n[0]
    n_units = surface_n - 0.04 * (height_m - inside_m) + gradient / 1000 * inside_m
    # Aloft only N matters, so the air there is dry, at whatever pressure gives it.
    return Air(height_m, (n_units - wet_n) * temperature_k / 77.6, temperature_k, vapour_hpa)


def summary_of(air, rain_mm_h=0.0, ground_m=0.0):
    return summarise(air, np.array([ground_m]), np.array([rain_mm_h]))


def points(name, surface=STANDARD, layer=(600, 800, -40), rain_mm_h=0.0):
    return score(summary_of(air_with(surface, layer), rain_mm_h), band(name))[0]


def radiosondes():
    """117 real ascents side by side, and the height of each one's lowest complete level."""
    rows = table("soundings/raob_1999-05-04T00Z.csv")
    wide = rows.assign(level=rows.groupby("station").cumcount()).pivot(
        index="level", columns="station"
    )
    arrays = (wide[name].to_numpy() for name in ("height_m", "p_hpa", "t_c", "dewpoint_c"))
    ground_m = rows.dropna().groupby("station").height_m.min()
    return Air.from_dew_point(*arrays), ground_m.to_numpy(), list(ground_m.index)
