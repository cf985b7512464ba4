"""Absorption by oxygen and water vapour, line by line: Recommendation ITU-R P.676-13, Annex 1."""

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio.gas_lines import OXYGEN_LINES, WATER_LINES

_DB_PER_KM_GHZ = 0.182


def gas_db_per_km(
    frequency_ghz: Floats | float, dry_hpa: Floats, temperature_k: Floats, vapour_hpa: Floats
) -> Floats:
    """Both gases together. ``dry_hpa`` is the total pressure less the vapour's."""
    air = dry_hpa, temperature_k, vapour_hpa
    return oxygen_db_per_km(frequency_ghz, *air) + water_db_per_km(frequency_ghz, *air)


def oxygen_db_per_km(
    frequency_ghz: Floats | float, dry_hpa: Floats, temperature_k: Floats, vapour_hpa: Floats
) -> Floats:
    """Dry air: the oxygen lines, and the continuum beneath them."""
    theta = 300 / temperature_k
    collisions = (dry_hpa + vapour_hpa) * theta**0.8
    total = _dry_continuum(frequency_ghz, dry_hpa, theta, 5.6e-4 * collisions)
    for centre_ghz, a1, a2, a3, a4, a5, a6 in OXYGEN_LINES:
        strength = 1e-7 * a1 * dry_hpa * theta**3 * np.exp(a2 * (1 - theta))
        pressure_width_ghz = 1e-4 * a3 * (dry_hpa * theta ** (0.8 - a4) + 1.1 * vapour_hpa * theta)
        zeeman_width_ghz = np.sqrt(pressure_width_ghz**2 + 2.25e-6)
        mixing = 1e-4 * (a5 + a6 * theta) * collisions
        total = total + strength * _line_shape(frequency_ghz, centre_ghz, zeeman_width_ghz, mixing)
    return _DB_PER_KM_GHZ * frequency_ghz * total


def water_db_per_km(
    frequency_ghz: Floats | float, dry_hpa: Floats, temperature_k: Floats, vapour_hpa: Floats
) -> Floats:
    theta = 300 / temperature_k
    total = np.zeros_like(theta)
    for centre_ghz, b1, b2, b3, b4, b5, b6 in WATER_LINES:
        strength = 0.1 * b1 * vapour_hpa * theta**3.5 * np.exp(b2 * (1 - theta))
        pressure_width_ghz = 1e-4 * b3 * (dry_hpa * theta**b4 + b5 * vapour_hpa * theta**b6)
        doppler_ghz2 = 2.1316e-12 * centre_ghz**2 / theta
        width_ghz = 0.535 * pressure_width_ghz + np.sqrt(
            0.217 * pressure_width_ghz**2 + doppler_ghz2
        )
        total = total + strength * _line_shape(frequency_ghz, centre_ghz, width_ghz, 0.0)
    return _DB_PER_KM_GHZ * frequency_ghz * total


def _line_shape(
    frequency_ghz: Floats | float, centre_ghz: float, width_ghz: Floats, mixing: Floats | float
) -> Floats:
    near, far = (
        (width_ghz - mixing * offset_ghz) / (offset_ghz**2 + width_ghz**2)
        for offset_ghz in (centre_ghz - frequency_ghz, centre_ghz + frequency_ghz)
    )
    return frequency_ghz / centre_ghz * (near + far)


def _dry_continuum(
    frequency_ghz: Floats | float, dry_hpa: Floats, theta: Floats, width_ghz: Floats
) -> Floats:
    debye = 6.14e-5 / (width_ghz * (1 + (frequency_ghz / width_ghz) ** 2))
    nitrogen: Floats = 1.4e-12 * dry_hpa * theta**1.5 / (1 + 1.9e-5 * frequency_ghz**1.5)
    return frequency_ghz * dry_hpa * theta**2 * (debye + nitrogen)
