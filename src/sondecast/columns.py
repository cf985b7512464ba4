"""Columns of air: where every source of weather meets every piece of physics."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Quantity(StrEnum):
    """What a column can hold, with its unit.

    Temperatures are in °C and moisture is a dew-point depression, because a detour through
    kelvins or dew points would move the last bit, and with it a rounded published digit.
    """

    HEIGHT_M = auto()
    """Above sea level: of the model's ground at the surface, of the level aloft."""
    PRESSURE_PA = auto()
    TEMPERATURE_C = auto()
    DEW_POINT_DEPRESSION_K = auto()
    WIND_SPEED_MPS = auto()
    WIND_DIRECTION_DEG = auto()
    """Where the wind comes from, clockwise from true north."""
    CLOUD_PERCENT = auto()
    """Of the whole sky at the surface, of the level aloft."""
    OMEGA_PA_S = auto()
    SEA_LEVEL_PRESSURE_PA = auto()
    PRECIPITATION_MM_H = auto()
    SENSIBLE_HEAT_FLUX_WM2 = auto()
    LATENT_HEAT_FLUX_WM2 = auto()
    GUST_MPS = auto()
    CAPE_JKG = auto()
    CIN_JKG = auto()
    PBL_DEPTH_M = auto()
    LAND_SHARE = auto()
    """From 0 for a cell of water to 1 for one of land."""
    LOW_CLOUD_PERCENT = auto()
    MID_CLOUD_PERCENT = auto()
    HIGH_CLOUD_PERCENT = auto()
    FINE_PARTICLES_UGM3 = auto()
    SMOKE_SURFACE_UGM3 = auto()
    SMOKE_COLUMN_MGM2 = auto()
    AEROSOL_OPTICAL_THICKNESS = auto()


REQUIRED_ALOFT = (
    Quantity.HEIGHT_M,
    Quantity.TEMPERATURE_C,
    Quantity.DEW_POINT_DEPRESSION_K,
    Quantity.WIND_SPEED_MPS,
    Quantity.WIND_DIRECTION_DEG,
)
"""A level that lacks one of these at a point is not part of that point's column."""

REQUIRED_AT_SURFACE = (
    *REQUIRED_ALOFT,
    Quantity.SEA_LEVEL_PRESSURE_PA,
    Quantity.CLOUD_PERCENT,
    Quantity.PRECIPITATION_MM_H,
    Quantity.SENSIBLE_HEAT_FLUX_WM2,
    Quantity.LATENT_HEAT_FLUX_WM2,
)
"""A windgram's hour cannot be made without these."""

LEAST_LAND_SHARE = 0.5
"""A cell with less land than this is water."""

GROUND_CLEARANCE_M = 20.0
"""A level belongs to a column only when it is more than this far above the model's ground."""


@dataclass(frozen=True)
class Columns:
    """The air over some points at one instant. NaN, or a missing key, means absent.

    ``surface`` arrays are ``[point]`` and ``levels`` arrays are ``[level, point]``. Both always
    hold ``HEIGHT_M``. Levels come in any order, and may lie under the ground.
    """

    valid_at: datetime
    surface: Mapping[Quantity, Floats]
    levels: Mapping[Quantity, Floats]

    def at_surface(self, quantity: Quantity) -> Floats:
        """Return the quantity at each point, all NaN where the source has none."""
        return _held_or_absent(self.surface, quantity)

    def aloft(self, quantity: Quantity) -> Floats:
        """Return the quantity at each level and point, all NaN where the source has none."""
        return _held_or_absent(self.levels, quantity)

    def above_ground(self) -> "Columns":
        """Keep the complete levels that clear the ground, lowest first, padded with NaN."""
        height_m = self.levels[Quantity.HEIGHT_M]
        kept = height_m > self.surface[Quantity.HEIGHT_M] + GROUND_CLEARANCE_M
        for quantity in REQUIRED_ALOFT:
            kept &= np.isfinite(self.aloft(quantity))
        order = np.argsort(np.where(kept, height_m, np.inf), axis=0, kind="stable")
        levels = {
            quantity: np.take_along_axis(np.where(kept, values, np.nan), order, axis=0)
            for quantity, values in self.levels.items()
        }
        return Columns(self.valid_at, self.surface, levels)


def _held_or_absent(arrays: Mapping[Quantity, Floats], quantity: Quantity) -> Floats:
    if quantity in arrays:
        return arrays[quantity]
    return np.full_like(arrays[Quantity.HEIGHT_M], np.nan)
