"""Water vapour and refractivity after Recommendation ITU-R P.453, and columns of such air."""

from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.air import ZERO_CELSIUS_K

CURVATURE_N_PER_M = 0.157
"""A ray follows the Earth's curve where N falls this fast."""
LAPSE_LIMITS_N_PER_KM = (0.0, 120.0)
"""An effective Earth radius means nothing as the lapse nears 157."""

_VAPOUR_GRAM_KELVINS_PER_HPA_M3 = 216.7


def vapour_from_dew_point_hpa(dew_point_c: Floats, pressure_hpa: Floats) -> Floats:
    """Return the saturation pressure over water at the dew point, enhanced as in moist air."""
    enhancement = 1 + 1e-4 * (7.2 + pressure_hpa * (0.032 + 5.9e-6 * dew_point_c**2))
    exponent = (18.678 - dew_point_c / 234.5) * dew_point_c / (dew_point_c + 257.14)
    return enhancement * 6.1121 * np.exp(exponent)


def dew_point_from_vapour_c(vapour_hpa: Floats, pressure_hpa: Floats) -> Floats:
    """Invert ``vapour_from_dew_point_hpa``, leaving out the enhancement's smallest term."""
    exponent = np.log(vapour_hpa / 6.1121 / (1 + 1e-4 * (7.2 + 0.032 * pressure_hpa)))
    half = 234.5 * (18.678 - exponent) / 2
    return np.asarray(half - np.sqrt(half**2 - 234.5 * 257.14 * exponent))


def vapour_from_relative_humidity_hpa(
    humidity_percent: Floats, temperature_c: Floats, pressure_hpa: Floats
) -> Floats:
    return humidity_percent / 100 * vapour_from_dew_point_hpa(temperature_c, pressure_hpa)


def vapour_from_specific_humidity_hpa(humidity_kgkg: Floats, pressure_hpa: Floats) -> Floats:
    return humidity_kgkg * pressure_hpa / (0.622 + 0.378 * humidity_kgkg)


def vapour_from_density_hpa(density_gm3: Floats, temperature_k: Floats) -> Floats:
    return density_gm3 * temperature_k / _VAPOUR_GRAM_KELVINS_PER_HPA_M3


def vapour_density_gm3(vapour_hpa: Floats, temperature_k: Floats) -> Floats:
    return _VAPOUR_GRAM_KELVINS_PER_HPA_M3 * vapour_hpa / temperature_k


def refractivity_n(pressure_hpa: Floats, temperature_k: Floats, vapour_hpa: Floats) -> Floats:
    """Return N = (n − 1)·10⁶. ``pressure_hpa`` is the total pressure."""
    dry_hpa = pressure_hpa - vapour_hpa
    return (77.6 * dry_hpa + (72 + 3.75e5 / temperature_k) * vapour_hpa) / temperature_k


def modified_refractivity_m(n_units: Floats, height_m: Floats) -> Floats:
    """Return M, which is N over a flattened Earth. Where M falls with height, rays are trapped."""
    return n_units + CURVATURE_N_PER_M * height_m


@dataclass(frozen=True)
class Air:
    """Columns as radio waves see them, from model levels, pressure levels or a balloon.

    Arrays are ``[level, point]``. Levels come in any order, with gaps, and may be underground.
    """

    height_m: Floats
    """Above sea level."""
    pressure_hpa: Floats
    temperature_k: Floats
    vapour_hpa: Floats

    @classmethod
    def from_dew_point(
        cls, height_m: Floats, pressure_hpa: Floats, temperature_c: Floats, dew_point_c: Floats
    ) -> "Air":
        vapour_hpa = vapour_from_dew_point_hpa(dew_point_c, pressure_hpa)
        return cls(height_m, pressure_hpa, temperature_c + ZERO_CELSIUS_K, vapour_hpa)

    @property
    def refractivity_n(self) -> Floats:
        return refractivity_n(self.pressure_hpa, self.temperature_k, self.vapour_hpa)

    def above(self, ground_m: Floats) -> "Air":
        """Keep the complete levels above the ground, one to a height, lowest first, then NaN."""
        usable = (self.height_m >= ground_m) & np.isfinite(self.refractivity_n)
        rising = self._sorted_by(np.where(usable, self.height_m, np.nan))
        repeated = np.diff(rising.height_m, axis=0, prepend=np.nan) == 0
        return rising._sorted_by(np.where(repeated, np.nan, rising.height_m))

    def _sorted_by(self, height_m: Floats) -> "Air":
        order = np.argsort(height_m, axis=0, kind="stable")
        return Air(
            *(
                np.take_along_axis(np.where(np.isnan(height_m), np.nan, values), order, axis=0)
                for values in (height_m, self.pressure_hpa, self.temperature_k, self.vapour_hpa)
            )
        )


def at_level(values: Floats, level: np.typing.NDArray[np.intp]) -> Floats:
    """Return each point's value at its own level."""
    picked: Floats = np.take_along_axis(values, level[np.newaxis], axis=0)[0]
    return picked
