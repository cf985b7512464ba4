"""Rain as an absorber (Recommendation ITU-R P.838-3) and as a reflector."""

import math
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio.summary import LIGHT_M_GHZ

ABSORBS_FROM_GHZ = 1.0
"""Where P.838 begins. Below it, rain takes too little to count."""

# Z = 200·R^1.6 (Marshall and Palmer).
_Z_AT_ONE_MM_H, _Z_EXPONENT = 200, 1.6
_RAIN_ECHO_DBZ = (5, 53)
_WATER_DIELECTRIC_FACTOR = 0.93
# Air that absorbs this much takes from a beam 1 m² for each m³.
_DB_PER_KM_AT_ONE_PER_M = 10_000 / math.log(10)


class _Fit(NamedTuple):
    """Gaussians in lg f, on a straight line. The numbers are Tables 1 to 4 of P.838-3."""

    heights: tuple[float, ...]
    centres: tuple[float, ...]
    widths: tuple[float, ...]
    slope: float
    offset: float

    def at(self, frequency_ghz: float) -> float:
        lg = math.log10(frequency_ghz)
        bells = zip(self.heights, self.centres, self.widths, strict=True)
        curve = sum(a * math.exp(-(((lg - b) / c) ** 2)) for a, b, c in bells)
        return curve + self.slope * lg + self.offset


_LG_K_HORIZONTAL = _Fit(
    heights=(-5.3398, -0.35351, -0.23789, -0.94158),
    centres=(-0.10008, 1.2697, 0.86036, 0.64552),
    widths=(1.13098, 0.454, 0.15354, 0.16817),
    slope=-0.18961,
    offset=0.71147,
)
_LG_K_VERTICAL = _Fit(
    heights=(-3.80595, -3.44965, -0.39902, 0.50167),
    centres=(0.56934, -0.22911, 0.73042, 1.07319),
    widths=(0.81061, 0.51059, 0.11899, 0.27195),
    slope=-0.16398,
    offset=0.63297,
)
_ALPHA_HORIZONTAL = _Fit(
    heights=(-0.14318, 0.29591, 0.32177, -5.3761, 16.1721),
    centres=(1.82442, 0.77564, 0.63773, -0.9623, -3.2998),
    widths=(-0.55187, 0.19822, 0.13164, 1.47828, 3.4399),
    slope=0.67849,
    offset=-1.95537,
)
_ALPHA_VERTICAL = _Fit(
    heights=(-0.07771, 0.56727, -0.20238, -48.2991, 48.5833),
    centres=(2.3384, 0.95545, 1.1452, 0.791669, 0.791459),
    widths=(-0.76284, 0.54039, 0.26809, 0.116226, 0.116479),
    slope=-0.053739,
    offset=0.83433,
)


def rain_coefficients(
    frequency_ghz: float, elevation_deg: float = 0, tilt_deg: float = 0
) -> tuple[float, float]:
    """Return k and α of γ = k·R^α. A tilt of 0 is horizontal polarisation, and 90 vertical."""
    if frequency_ghz < ABSORBS_FROM_GHZ:
        return 0.0, 1.0
    lean = math.cos(math.radians(elevation_deg)) ** 2 * math.cos(math.radians(2 * tilt_deg))
    horizontal = (1 + lean) / 2 * 10 ** _LG_K_HORIZONTAL.at(frequency_ghz)
    vertical = (1 - lean) / 2 * 10 ** _LG_K_VERTICAL.at(frequency_ghz)
    k = horizontal + vertical
    alpha_h, alpha_v = _ALPHA_HORIZONTAL.at(frequency_ghz), _ALPHA_VERTICAL.at(frequency_ghz)
    return k, (horizontal * alpha_h + vertical * alpha_v) / k


def rain_db_per_km(
    frequency_ghz: float, rain_mm_h: Floats, elevation_deg: float = 0, tilt_deg: float = 0
) -> Floats:
    k, alpha = rain_coefficients(frequency_ghz, elevation_deg, tilt_deg)
    return k * np.maximum(rain_mm_h, 0) ** alpha


def reflectivity_from_rain_dbz(rain_mm_h: Floats) -> Floats:
    """Return the reflectivity of a rain rate, which is minus infinity where it is dry."""
    with np.errstate(divide="ignore"):
        return 10 * np.log10(_Z_AT_ONE_MM_H * rain_mm_h**_Z_EXPONENT)


def rain_from_reflectivity_mm_h(reflectivity_dbz: Floats) -> Floats:
    return (10 ** (reflectivity_dbz / 10) / _Z_AT_ONE_MM_H) ** (1 / _Z_EXPONENT)


def rain_from_echo_mm_h(reflectivity_dbz: Floats) -> Floats:
    """Return the rain in an echo. As NEXRAD does, take under 5 dBZ as cloud and over 53 as hail."""
    weakest, strongest = _RAIN_ECHO_DBZ
    rain_mm_h = rain_from_reflectivity_mm_h(reflectivity_dbz.clip(max=strongest))
    return np.where(reflectivity_dbz < weakest, 0, rain_mm_h)


def rain_scatter_loss_db(
    frequency_ghz: float,
    reflectivity_dbz: Floats,
    first_leg_km: Floats | float,
    second_leg_km: Floats | float,
    volume_km3: Floats | float,
) -> Floats:
    """Return the basic loss by way of rain that both beams see, by the bistatic radar equation.

    What is absorbed on the two legs is not in it.
    """
    wavelength_m = LIGHT_M_GHZ / frequency_ghz
    spreading_m2 = (4 * math.pi) ** 3 * (1e6 * first_leg_km * second_leg_km / wavelength_m) ** 2
    section_m2 = rain_section_per_m(frequency_ghz, reflectivity_dbz) * 1e9 * volume_km3
    return 10 * np.log10(spreading_m2 / section_m2)


def rain_section_per_m(frequency_ghz: float, reflectivity_dbz: Floats) -> Floats:
    """Return the scattering cross-section of a cubic metre of rain, from 1 GHz up.

    It is Rayleigh's, which holds for drops far smaller than the wave, but never more than the rain
    takes out of the beam by P.838. That limit first binds in a downpour at 24 GHz.
    """
    # 0 dBZ is 1 mm⁶/m³.
    sixth_powers_m3 = 1e-18 * 10 ** (reflectivity_dbz / 10)
    rayleigh = _WATER_DIELECTRIC_FACTOR * math.pi**5 * (frequency_ghz / LIGHT_M_GHZ) ** 4
    taken = rain_db_per_km(frequency_ghz, rain_from_reflectivity_mm_h(reflectivity_dbz))
    return np.minimum(rayleigh * sixth_powers_m3, taken / _DB_PER_KM_AT_ONE_PER_M)
