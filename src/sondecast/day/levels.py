"""The air over a launch: one step's values at any height, and all levels as arrays."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import lt
from typing import Any, NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.profile import Hour, Level
from sondecast.day.numbers import dew_point_c, number, numbers

ANEMOMETER_M = 10
_NO_LEVEL = Level(math.nan, math.nan, math.nan, math.nan, math.nan, math.nan)


class Column:
    """One step's air, interpolated linearly between the surface and the levels above the ground.

    Under them a value is the surface's, and over them it is NaN. A verdict reads so few of a step's
    values that plain numbers are quicker than arrays.
    """

    def __init__(self, ground_m: float, hour: Hour) -> None:
        self._surface = surface = hour.surface
        levels = hour.levels
        heights_m = numbers([it.height_m for it in levels])
        if not all(map(lt, [ground_m, *heights_m], heights_m)):
            by_height = {m: it for m, it in zip(heights_m, levels, strict=True) if m > ground_m}
            heights_m = sorted(by_height)
            levels = [by_height[m] for m in heights_m]
        self.levels = levels
        """Lowest first."""
        self.top_m = heights_m[-1] if levels else math.nan
        self._heights_m = [ground_m, *heights_m]

        lowest_m, speeds_mps = (
            ground_m + ANEMOMETER_M,
            numbers([it.wind_speed_mps for it in levels]),
        )
        if levels and (heights_m[0] <= lowest_m or math.isnan(sum(speeds_mps))):
            kept = [
                n for n, m in enumerate(heights_m) if m > lowest_m and not math.isnan(speeds_mps[n])
            ]
            heights_m, speeds_mps = [heights_m[n] for n in kept], [speeds_mps[n] for n in kept]
            levels = [levels[n] for n in kept]
        self.wind_heights_m = [lowest_m, *heights_m]
        self.wind_mps = [number(surface.wind_speed_mps), *speeds_mps]
        self._from_deg = [surface.wind_direction_deg, *[it.wind_direction_deg for it in levels]]

    def wind_at(self, height_m: float) -> tuple[float, float, float]:
        """Return the speed, and the east and north parts of a vector that points into the wind.

        The speed is interpolated on its own: as vectors, two opposed winds would promise a calm
        between them.
        """
        if (found := _place(self.wind_heights_m, height_m)) is None:
            return math.nan, math.nan, math.nan
        under, rise_m, depth_m = found
        speed, east, north = self._wind(under)
        if not rise_m:
            return speed, east, north
        upper_speed, upper_east, upper_north = self._wind(under + 1)
        return (
            speed + (upper_speed - speed) * rise_m / depth_m,
            east + (upper_east - east) * rise_m / depth_m,
            north + (upper_north - north) * rise_m / depth_m,
        )

    def strongest_wind(
        self, bottom_m: float, top_m: float, bottom_mps: float, top_mps: float
    ) -> tuple[float, float]:
        """Return the speed and height of the strongest wind in a layer, given those at its ends."""
        best_mps, best_m = bottom_mps, bottom_m
        inside = slice(
            bisect_right(self.wind_heights_m, bottom_m), bisect_left(self.wind_heights_m, top_m)
        )
        for mps, m in zip(
            [*self.wind_mps[inside], top_mps], [*self.wind_heights_m[inside], top_m], strict=True
        ):
            if mps > best_mps or (math.isnan(best_mps) and not math.isnan(mps)):
                best_mps, best_m = mps, m
        return best_mps, best_m

    def dampness_at(self, height_m: float) -> tuple[float, float]:
        """Return the dew point's depression in kelvin, and the cloud in percent."""
        if (found := _place(self._heights_m, height_m)) is None:
            return math.nan, math.nan
        under, rise_m, depth_m = found
        depression_k, percent = self._dampness(under)
        if not rise_m:
            return depression_k, percent
        upper_k, upper_percent = self._dampness(under + 1)
        return (
            depression_k + (upper_k - depression_k) * rise_m / depth_m,
            percent + (upper_percent - percent) * rise_m / depth_m,
        )

    def _wind(self, index: int) -> tuple[float, float, float]:
        speed_mps, angle = self.wind_mps[index], math.radians(self._from_deg[index])
        return speed_mps, speed_mps * math.sin(angle), speed_mps * math.cos(angle)

    def _dampness(self, index: int) -> tuple[float, float]:
        air = self.levels[index - 1] if index else self._surface
        percent = number(air.cloud_fraction_percent) if isinstance(air, Level) else math.nan
        return number(air.temperature_c) - dew_point_c(air), percent


def _place(heights_m: list[float], at_m: float) -> tuple[int, float, float] | None:
    """Return the level under a height, the rise from it, and the depth of the layer over it."""
    if at_m <= heights_m[0]:
        return 0, 0, 0
    if not at_m <= heights_m[-1]:
        return None
    under = bisect_left(heights_m, at_m) - 1
    return under, at_m - heights_m[under], heights_m[under + 1] - heights_m[under]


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
    def of(cls, columns: Sequence[Column]) -> "LevelsAloft":
        """Read every step's levels. Each row ends in at least one NaN."""
        width = max(len(it.levels) for it in columns) + 1
        padded: list[Level] = []
        for column in columns:
            padded += column.levels + [_NO_LEVEL] * (width - len(column.levels))
        rows: list[list[Any]] = [
            [it.height_m for it in padded],
            [it.pressure_hpa for it in padded],
            [it.temperature_c for it in padded],
            [it.dew_point_c for it in padded],
            [it.cloud_fraction_percent for it in padded],
            [it.wind_speed_mps for it in padded],
            [it.wind_direction_deg for it in padded],
        ]
        levels = cls(*np.array([*map(numbers, rows)], float).reshape(len(rows), -1, width))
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
