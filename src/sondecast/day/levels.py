"""The levels of some steps as arrays ``[step, level]``, and their values at any height."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.profile import Hour, Level, Value
from sondecast.day.numbers import number, numbers

_QUANTITIES = attrgetter(
    "height_m",
    "pressure_hpa",
    "temperature_c",
    "dew_point_c",
    "cloud_fraction_percent",
    "wind_speed_mps",
    "wind_direction_deg",
)
_NO_LEVEL = [np.nan] * 7


class LevelsAloft(NamedTuple):
    """The levels above the ground, lowest first: of one step, or as ``[step, level]``."""

    height_m: Floats
    pressure_hpa: Floats
    temperature_c: Floats
    dew_point_c: Floats
    cloud_percent: Floats
    wind_mps: Floats
    wind_from_deg: Floats

    @classmethod
    def above(cls, ground_m: float, hours: Sequence[Hour]) -> "LevelsAloft":
        """Read every step's levels. Each row ends in at least one NaN."""
        steps = [_rising(ground_m, hour.levels) for hour in hours]
        longest = max(map(len, steps))
        values: list[Value | None] = []
        for its in steps:
            values += chain.from_iterable(map(_QUANTITIES, its))
            values += _NO_LEVEL * (longest + 1 - len(its))
        table = numbers(values).reshape(len(steps), longest + 1, -1).transpose(2, 0, 1).copy()
        levels = cls(*table)
        # A classic profile's dew point can be over its temperature.
        is_over = levels.dew_point_c > levels.temperature_c
        np.copyto(levels.dew_point_c, levels.temperature_c, where=is_over)
        return levels

    def by_step(self) -> list["LevelsAloft"]:
        """Split ``[step, level]`` into each step's own levels."""
        counts = np.isfinite(self.height_m).sum(axis=1).tolist()
        return [LevelsAloft(*(it[step, :n] for it in self)) for step, n in enumerate(counts)]

    @property
    def top_m(self) -> Floats:
        """The height of the highest level. NaN if there is none."""
        return np.asarray(np.fmax.reduce(self.height_m, axis=-1, initial=np.nan))


def over_surface(surface: Sequence[Floats | float], aloft: Sequence[Floats] | Floats) -> Floats:
    """Return ``[quantity, step, level]``, with each quantity's surface value as level 0."""
    steps, levels = aloft[0].shape
    table = np.empty((len(aloft), steps, 1 + levels))
    table[..., 1:] = aloft
    for quantity, lowest in enumerate(surface):
        table[quantity, :, 0] = lowest
    return table


def between_levels(table: Floats, at_m: Floats) -> Floats:
    """Interpolate ``[quantity, step, level]`` linearly to the heights ``[..., step]``.

    The first quantity is the height, and the result has the others. Under the levels it is the
    lowest value, and above them it is NaN.
    """
    heights_m = table[0]
    at_m = np.maximum(at_m, heights_m[:, 0])
    levels_under = np.maximum((heights_m < at_m[..., None]).sum(axis=-1), 1)
    upper = levels_under + np.arange(0, heights_m.size, heights_m.shape[1])
    flat = table.reshape(len(table), -1)
    low, high = flat.take(upper - 1, axis=1), flat.take(upper, axis=1)
    rise = high - low
    found: Floats = low[1:] + rise[1:] * (at_m - low[0]) / rise[0]
    return np.where(at_m == low[0], low[1:], found)


def _rising(ground_m: float, levels: list[Level]) -> list[Level]:
    by_height = {m: level for level in levels if (m := number(level.height_m)) > ground_m}
    return [by_height[height_m] for height_m in sorted(by_height)]
