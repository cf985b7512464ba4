"""Check an ascent, as any format gives it, and make it into a column of air."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from sondecast.clock import in_utc
from sondecast.columns import Floats
from sondecast.errors import InputError
from sondecast.language import tr
from sondecast.physics.air import (
    DRY_AIR_GAS_CONSTANT_JKGK,
    GRAVITY_MPS2,
    ZERO_CELSIUS_K,
    rough_height_m,
)
from sondecast.physics.radio import Air
from sondecast.text import printable

_YEAR_LAST_TIMES = tuple(
    f"{date} {time}"
    for date in ("%d.%m.%Y", "%d %b %Y", "%d-%m-%Y", "%m-%d-%Y")
    for time in ("%H:%M", "%H:%M:%S")
)

_log = logging.getLogger(__name__)
_MOST_SUPERSATURATION_K = 1.0
_LONGEST_NAME = 40
# Real air, from polar to tropical, keeps well within these multiples of the usual thickness.
_THICKNESS_LIMITS = (0.6, 1.4)
_LEAST_CHECKED_M = 500


class AscentLevel(NamedTuple):
    """The values at one level of an ascent. NaN where the file has none."""

    pressure_hpa: float
    height_m: float
    temperature_c: float
    dew_point_c: float


@dataclass
class Ascent:
    """A launch as its file gives it, before any check."""

    station: str = ""
    valid_at: datetime | None = None
    levels: list[AscentLevel] = field(default_factory=list)


_LEAST, _MOST = AscentLevel(0.1, -500, -120, -150), AscentLevel(1100, 60_000, 60, 40)


@dataclass(frozen=True)
class Sounding:
    """A checked ascent. Its arrays hold the levels that have all four values, lowest first."""

    station: str
    valid_at: datetime | None
    ground_m: float
    """The lowest height with a temperature: files list levels under the ground without one."""
    pressure_hpa: Floats
    height_m: Floats
    temperature_c: Floats
    dew_point_c: Floats

    @property
    def name(self) -> str:
        return _name_of(self.station, self.valid_at)

    @property
    def air(self) -> Air:
        arrays = self.height_m, self.pressure_hpa, self.temperature_c, self.dew_point_c
        return Air.from_dew_point(*(values[:, np.newaxis] for values in arrays))


def parse_instant(text: str) -> datetime | None:
    """Parse a time, which is UTC unless it says otherwise.

    Return ``None`` for other text, and for 05/04/1999, which could be either of two days.
    """
    spelled = text.strip().upper().removesuffix("UTC").strip().replace("/", "-")
    with suppress(ValueError, OverflowError):
        return in_utc(datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", spelled, count=1)))
    readings = set()
    for form in _YEAR_LAST_TIMES:
        with suppress(ValueError):
            readings.add(datetime.strptime(spelled, form).replace(tzinfo=UTC))
    return readings.pop() if len(readings) == 1 else None


def checked_sounding(ascent: Ascent) -> Sounding:
    """Make a sounding from an ascent, or raise ``InputError`` if it cannot be used.

    Impossible levels are left out, with a warning.
    """
    name = _name_of(ascent.station, ascent.valid_at)
    if not ascent.levels:
        raise InputError(f"{name} has no levels; most stations launch only at 00 and 12 UTC")
    pressure_hpa, height_m, temperature_c, dew_point_c = _possible(np.array(ascent.levels), name).T
    height_m = _with_gaps_filled(height_m, pressure_hpa, temperature_c)
    is_measured = np.isfinite(pressure_hpa + height_m + temperature_c)
    whole = np.flatnonzero(is_measured & np.isfinite(dew_point_c))
    kept = whole[np.unique(height_m[whole], return_index=True)[1]]
    if len(kept) < 2:
        raise InputError(
            f"{name} has fewer than two levels with pressure, height, temperature and dew point; "
            "ducts cannot be found without all four, so try another launch"
        )
    _check_thickness(pressure_hpa[kept], height_m[kept], name)
    return Sounding(
        printable(ascent.station[:_LONGEST_NAME]),
        ascent.valid_at,
        float(height_m[is_measured].min()),
        *(values[kept] for values in (pressure_hpa, height_m, temperature_c, dew_point_c)),
    )


def _name_of(station: str, valid_at: datetime | None) -> str:
    time = f"{valid_at:%Y-%m-%d %H:%M} UTC" if valid_at else ""
    return printable(f"{station[:_LONGEST_NAME]} {time}") or tr("Sounding")


def _possible(levels: Floats, name: str) -> Floats:
    """Blank the levels with impossible values. Raise ``InputError`` if over a third have them."""
    is_wrong = ((levels < _LEAST) | (levels > _MOST)).any(axis=1)
    is_wrong |= levels[:, 3] > levels[:, 2] + _MOST_SUPERSATURATION_K
    if is_wrong.any():
        first = "{:g} hPa, {:g} m, {:g} °C, dew point {:g} °C".format(*levels[is_wrong][0])
        count = f"{is_wrong.sum():,} of {len(levels):,} levels"
        if is_wrong.mean() > 1 / 3:
            raise InputError(
                f"{name} has impossible values at {count}, such as {first}; check the columns, "
                "and name other units in the header, like temperature_F"
            )
        _log.warning("%s: left out %s as impossible, such as %s", name, count, first)
    return np.where(is_wrong[:, np.newaxis], np.nan, levels)


def _with_gaps_filled(height_m: Floats, pressure_hpa: Floats, temperature_c: Floats) -> Floats:
    """Work out missing heights from the pressure.

    Significant levels, which are the ones that show ducts, are often sent without a height.
    """
    rise = -np.log(pressure_hpa)
    known = np.flatnonzero(np.isfinite(height_m + rise))
    if not known.size:
        return height_m
    known = known[np.argsort(rise[known])]
    between_m = np.interp(rise, rise[known], height_m[known], left=np.nan, right=np.nan)
    # So is the surface, which lies under every known height, by the hypsometric equation.
    scale_m = DRY_AIR_GAS_CONSTANT_JKGK / GRAVITY_MPS2 * (temperature_c + ZERO_CELSIUS_K)
    drop = rise[known[0]] - rise
    between_m = np.where(drop > 0, height_m[known[0]] - scale_m * drop, between_m)
    return np.where(np.isnan(height_m), between_m, height_m)


def _check_thickness(pressure_hpa: Floats, height_m: Floats, name: str) -> None:
    """Refuse heights that do not fit the pressures. Feet would pass every other check."""
    usual_m = float(np.ptp(rough_height_m(100 * pressure_hpa)))
    least, most = _THICKNESS_LIMITS
    if usual_m > _LEAST_CHECKED_M and not least < np.ptp(height_m) / usual_m < most:
        raise InputError(
            f"{name} has heights that do not fit its pressures: {np.ptp(height_m):,.0f} m from "
            f"{pressure_hpa.max():g} to {pressure_hpa.min():g} hPa; give metres, or head the "
            "column height_ft"
        )
