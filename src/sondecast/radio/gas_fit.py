"""Each band's gas term as a polynomial, which spares a grid P.676's 79 lines in every cell."""

from functools import cache

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio import BANDS
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.refractivity import vapour_from_dew_point_hpa
from sondecast.physics.radio.scoring import standard_gas_db_per_km

PRESSURES_HPA, TEMPERATURES_K, VAPOURS_HPA = (350.0, 1090.0), (195.0, 335.0), (0.0, 55.0)
"""Wider than the air just above any ground on earth."""
PRESSURE_TERMS, TEMPERATURE_TERMS, VAPOUR_TERMS = 4, 5, 3
_NODES = 9
# Air that cannot exist counts for this little: only enough to keep the polynomial tame there.
_SUPERSATURATED_WEIGHT = 1e-3


@cache
def gas_polynomials() -> Floats:
    """dB gained, ``[band, pressure, temperature, vapour]`` by power of each, scaled to ±1."""
    nodes = np.cos(np.linspace(0, np.pi, _NODES))
    x, y, w = (axis.ravel() for axis in np.meshgrid(nodes, nodes, nodes[::2]))
    pressure_hpa, temperature_k, anywhere_hpa = (
        np.interp(unit, (-1, 1), span)
        for unit, span in ((x, PRESSURES_HPA), (y, TEMPERATURES_K), (w, VAPOURS_HPA))
    )
    saturated_hpa = vapour_from_dew_point_hpa(temperature_k - 273.15, pressure_hpa)
    possible_hpa = anywhere_hpa * np.minimum(1, 1.2 * saturated_hpa / VAPOURS_HPA[1])
    vapour_hpa = np.concatenate([possible_hpa, anywhere_hpa])
    x, y, pressure_hpa, temperature_k = np.tile([x, y, pressure_hpa, temperature_k], 2)
    weights = np.repeat([1, _SUPERSATURATED_WEIGHT], len(w))[:, None]

    ghz = np.array([[band.frequency_ghz] for band in BANDS])
    absorbed = gas_db_per_km(ghz, pressure_hpa - vapour_hpa, temperature_k, vapour_hpa)
    gains_db = [
        band.reference_km * (standard_gas_db_per_km(band.frequency_ghz) - db_per_km)
        for band, db_per_km in zip(BANDS, absorbed, strict=True)
    ]
    shape = PRESSURE_TERMS, TEMPERATURE_TERMS, VAPOUR_TERMS
    w = np.interp(vapour_hpa, VAPOURS_HPA, (-1, 1))
    powers = np.polynomial.polynomial.polyvander3d(x, y, w, [terms - 1 for terms in shape])
    fitted = np.linalg.lstsq(weights * powers, weights * np.transpose(gains_db))[0]
    return np.reshape(fitted.T, (len(BANDS), *shape))
