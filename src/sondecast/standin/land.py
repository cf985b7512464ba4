"""Made-up ground: mountains in western North America, hills elsewhere, and two coasts."""

import numpy as np

from sondecast.columns import Floats

# Ridges as (wavelength in km, bearing in degrees, height in m).
_RIDGES = ((210, 65, 260), (75, 110, 210), (29, 60, 170), (11, 150, 120), (4.3, 80, 60))
_KM_PER_DEGREE = 111.2


def inland_km(lats: Floats, lons: Floats) -> Floats:
    """How far from the sea, and negative at sea. The seas are a Pacific and a Gulf of Mexico."""
    lons = (lons + 180) % 360 - 180
    pacific = np.where(lons < -170, 50, lons + 124.2)
    pacific -= 0.75 * np.clip(40 - lats, 0, 20)
    gulf = np.maximum(np.maximum(lats - 29.5, 19 - lats), np.abs(lons + 90) - 7.3)
    return np.asarray(np.minimum(pacific, gulf) * _KM_PER_DEGREE)


def ground_m(lats: Floats, lons: Floats, cell_km: float = 0.0) -> Floats:
    """Height above sea level, without the ridges that a cell of this size would smooth away."""
    lons = (lons + 180) % 360 - 180
    ruggedness = 0.2 + 0.8 * np.exp(-(((lons + 113) / 9) ** 4))
    north_km, east_km = lats * _KM_PER_DEGREE, lons * _KM_PER_DEGREE * 0.7
    height_m = np.full(np.shape(north_km + east_km), 1250.0)
    for wavelength_km, bearing_deg, ridge_m in _RIDGES:
        bearing = np.radians(bearing_deg)
        along_km = east_km * np.sin(bearing) + north_km * np.cos(bearing)
        kept = np.exp(-((2 * cell_km / wavelength_km) ** 2))
        height_m += kept * ridge_m * np.sin(2 * np.pi * along_km / wavelength_km)
    return np.asarray(height_m * ruggedness * np.clip(inland_km(lats, lons) / 250, 0, 1))
