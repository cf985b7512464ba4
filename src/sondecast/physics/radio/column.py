"""Columns as radio waves see them, whether from model levels, pressure levels or a balloon."""

from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.air import ZERO_CELSIUS_K
from sondecast.physics.radio.refractivity import refractivity_n, vapour_from_dew_point_hpa


@dataclass(frozen=True)
class Air:
    """Arrays ``[level, point]``. Levels come in any order, with gaps, and may be underground."""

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
        """Complete levels at or above the ground, one to a height, lowest first, then NaN."""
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
    """Each point's value at its own level."""
    picked: Floats = np.take_along_axis(values, level[np.newaxis], axis=0)[0]
    return picked
