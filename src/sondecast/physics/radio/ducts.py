"""Finding ducts in a profile of modified refractivity, as ITU-R P.453 defines them."""

from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.radio.column import at_level

LIGHT_M_GHZ = 0.2998
"""The speed of light: a wavelength in metres times its frequency in GHz."""
# The longest trapped wavelength over depth·√strength: the first WKB mode of a triangular profile.
GROUND_MODE_FACTOR, ELEVATED_MODE_FACTOR = 2.514e-3, 3.771e-3


@dataclass(frozen=True)
class Ducts:
    """Arrays of one shape, NaN where there is no duct. Heights are above the ground."""

    base_m: Floats
    """Where M, going down, is back at its value at the top; 0 if it never is."""
    top_m: Floats
    strength_m_units: Floats
    """How far M falls across the trapping layer."""

    @property
    def depth_m(self) -> Floats:
        return self.top_m - self.base_m

    @property
    def lowest_trapped_ghz(self) -> Floats:
        """The cut-off, which is gradual."""
        factor = np.where(self.base_m > 0, ELEVATED_MODE_FACTOR, GROUND_MODE_FACTOR)
        with np.errstate(divide="ignore"):
            return LIGHT_M_GHZ / (factor * self.depth_m * np.sqrt(self.strength_m_units))


@dataclass(frozen=True)
class FoundDucts(Ducts):
    """Arrays ``[level, point]``, which hold each duct at the level of its top."""

    trapping_from_m: Floats
    """Where M begins to fall."""


def find_ducts(height_agl_m: Floats, m_units: Floats) -> FoundDucts:
    """One duct for each unbroken run of levels over which M falls.

    Both arrays are ``[level, point]``, lowest first and padded with NaN, as from ``Air.above``.
    """
    falls_to_next = np.diff(m_units, axis=0, append=np.nan) < 0
    fell_from_last = np.diff(m_units, axis=0, prepend=np.nan) < 0
    is_top = fell_from_last & ~falls_to_next
    levels = np.arange(len(m_units))[:, np.newaxis]
    start = np.maximum.accumulate(np.where(fell_from_last, 0, levels), axis=0)

    base_m = np.full(m_units.shape, np.nan)
    for level in np.flatnonzero(is_top.any(axis=1)):
        points = is_top[level]
        below = np.s_[: level + 1, points]
        base_m[level, points] = _base_m(height_agl_m[below], m_units[below])
    return FoundDucts(
        base_m=base_m,
        top_m=np.where(is_top, height_agl_m, np.nan),
        strength_m_units=np.where(is_top, np.take_along_axis(m_units, start, 0) - m_units, np.nan),
        trapping_from_m=np.where(is_top, np.take_along_axis(height_agl_m, start, 0), np.nan),
    )


def _base_m(height_m: Floats, m_units: Floats) -> Floats:
    """The base of a duct whose top is the last level given."""
    excess = m_units - m_units[-1]
    is_outside = excess[:-1] <= 0
    under = len(is_outside) - 1 - is_outside[::-1].argmax(axis=0)
    low_m, high_m = at_level(height_m, under), at_level(height_m, under + 1)
    low, high = at_level(excess, under), at_level(excess, under + 1)
    return np.where(is_outside.any(axis=0), low_m + (high_m - low_m) * low / (low - high), 0.0)
