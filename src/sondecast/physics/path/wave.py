"""Solves the parabolic wave equation by the split-step Fourier method.

The field u(z) is marched along the path. Each step of length Δx multiplies it by
exp(i·k·M(z)·10⁻⁶·Δx), and its sine transform by exp(−i·p²·Δx/2k), where k is the wavenumber and p
its vertical part. The sine transform makes the ground a conductor, as any ground is at grazing
angles. M holds the Earth's curve. There are no gases and no scatter in the answer.

See Kuttler and Dockery (1991), Radio Science 26, 381–393, doi:10.1029/91RS00109.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sondecast.columns import Floats
from sondecast.physics.path import sines
from sondecast.physics.path.sines import Field
from sondecast.physics.radio.summary import LIGHT_M_GHZ, STANDARD_M_UNITS_PER_M
from sondecast.physics.radio.trapping import layer_scale_m

WINDOW_M = 20.0
"""A receiver is the mean power this far each way, or half its height, as points sit in nulls."""

# The share of the grid's angles that pass untouched. Steeper waves fade before they can alias.
_PASSED = 0.75
# What the steepest wave loses in crossing the absorber, and any wave in steepening off the grid.
_ABSORBED_NEPERS, _FADED_NEPERS = 9.0, 27.0
_READ_FINER, _FEWEST_SAMPLES = 4, 5
_SAMPLED_M, _ROUNDING_M, _SHORTEST_STEP_M = 3.0, 4.0, 50.0
_POINTS_AT_ONCE = 24_000


@dataclass(frozen=True, eq=False)
class Scenes:
    """Paths of one length, one in each row. Heights are above the ground, which is smooth.

    The air is given at nodes that are evenly spaced from end to end, and is linear in between.
    """

    length_km: float
    height_m: Floats
    """``[row, node, level]``, rising from the ground or under it to beyond the grid."""
    m_units: Floats
    source_m: Floats
    """``[row]``."""
    edges_m: Floats | None = None
    """``[row, node]``: the height of a knife edge at each node, or 0."""


@dataclass(frozen=True)
class Grid:
    """How finely a wave is followed."""

    top_m: float
    """The field is true up to here."""
    absorber_m: float
    """The depth above that in which it fades. One too thin reflects, and looks like an opening."""
    points: int
    step_km: float
    """The longest."""
    is_quick: bool = False
    """Whether the profile's corners are rounded, and the field is in single precision.

    That has a false floor some 100 dB under the strongest field.
    """

    @property
    def depth_m(self) -> float:
        return self.top_m + self.absorber_m

    def passed_mrad(self, frequency_ghz: float) -> float:
        """Return the steepest angle that is not weakened."""
        return 1000 * _PASSED * self.points * math.pi / (_wavenumber(frequency_ghz) * self.depth_m)


def grid_for(
    frequency_ghz: float, highest_m: float, angle_mrad: float, *, is_quick: bool = False
) -> Grid:
    """Return a grid for antennas and layers up to a height, and for rays up to an angle.

    Each step kicks the wave, and at a profile's corners that scatters it into shadows. So the
    steps are too short for any angle on the grid to keep time with them, unless the corners are
    rounded. Sizes go up in stages, so that like paths share a grid.
    """
    scale_m, k = layer_scale_m(frequency_ghz), _wavenumber(frequency_ghz)
    top_m = _staged(highest_m + WINDOW_M + 3 * scale_m)
    absorber_m = 100 + 16 * scale_m
    angle = (angle_mrad / 1000 + 4 / (k * scale_m)) / _PASSED
    points = int(_staged(max(32, (top_m + absorber_m) * k * angle / math.pi)))
    angle = points * math.pi / (k * (top_m + absorber_m))
    longest_m = min(1000.0, absorber_m / (6 * angle))
    if is_quick:
        return Grid(top_m, absorber_m, points, longest_m / 1000, is_quick)
    unkicked_m = max(_SHORTEST_STEP_M, 4 * math.pi / (k * angle**2))
    return Grid(top_m, absorber_m, points, min(longest_m, unkicked_m) / 1000)


def gain_db(
    scenes: Scenes,
    frequency_ghz: float,
    grid: Grid,
    ranges_km: Floats,
    receivers_m: Floats,
    *,
    window_m: float = WINDOW_M,
    skips_last_edge: bool = False,
) -> Floats:
    """Return the power over that in free space, ``[row, range, receiver]``.

    ``receivers_m`` broadcasts to that shape, and each range is read at the nearest step. With
    ``skips_last_edge``, no receiver is shaded by the edge at the last node before it.
    """
    rows = len(scenes.source_m)
    receivers_m = np.broadcast_to(receivers_m, (rows, len(ranges_km), np.shape(receivers_m)[-1]))
    march, power = _March(scenes, frequency_ghz, grid), np.empty(receivers_m.shape)
    steps = np.rint(1000 * ranges_km / march.step_m).clip(1, march.steps).astype(int)
    at_once = max(2, _POINTS_AT_ONCE // grid.points)
    for first in range(0, rows, at_once):
        some = slice(first, first + at_once)
        for step, field in march.fields(some, set(steps.tolist()), skips_last_edge):
            here = steps == step
            power[some, here] = march.power(field, receivers_m[some, here], window_m)
    # In free space, a point source's power is 1/λx.
    free = LIGHT_M_GHZ / frequency_ghz * march.step_m * steps[:, np.newaxis]
    return np.asarray(10 * np.log10(np.maximum(power * free, 1e-30)))


class _March:
    """The steps of some scenes on one grid."""

    def __init__(self, scenes: Scenes, frequency_ghz: float, grid: Grid) -> None:
        self._scenes, self._grid = scenes, grid
        self._kind = np.complex64 if grid.is_quick else np.complex128
        self._k = k = _wavenumber(frequency_ghz)
        stretches = scenes.height_m.shape[1] - 1
        self._steps_each = math.ceil(scenes.length_km / stretches / grid.step_km - 1e-9)
        self.steps = stretches * self._steps_each
        self.step_m = 1000 * scenes.length_km / self.steps
        self._spacing_m = grid.depth_m / grid.points
        self._fine_points = grid.points * math.ceil(self._spacing_m / _SAMPLED_M)
        self._p = p = np.arange(grid.points) * math.pi / grid.depth_m
        steepest = math.pi / self._spacing_m / k
        steep = ((p / k / steepest - _PASSED) / (1 - _PASSED)).clip(0)
        self._beam = np.cos(math.pi / 2 * steep) ** 2
        # Standard air steepens a ray through the fading angles in this distance.
        steepening_m = (1 - _PASSED) * steepest / (1e-6 * STANDARD_M_UNITS_PER_M)
        fading = _FADED_NEPERS * 4 * steep**3 / steepening_m
        self._drift = sines.scaling(np.exp((-0.5j * p**2 / k - fading) * self.step_m), self._kind)
        high = ((grid.depth_m * sines.heights(grid.points) - grid.top_m) / grid.absorber_m).clip(0)
        absorbing = _ABSORBED_NEPERS * 5 * high**4 * steepest / grid.absorber_m
        self._absorbing = np.exp(-absorbing * self.step_m)

    def fields(
        self, rows: slice, wanted: set[int], skips_last_edge: bool
    ) -> Iterator[tuple[int, Field]]:
        """Yield the field after each wanted step."""
        scenes, grid = self._scenes, self._grid
        point = 2 / grid.depth_m * self._beam * np.sin(self._p * scenes.source_m[rows, np.newaxis])
        phase, last = self._phase(rows, 0), max(wanted)
        field = (sines.field_of(point, grid.points) * np.exp(-0.5j * phase)).astype(self._kind)
        screen = (self._absorbing * np.exp(1j * phase)).astype(self._kind)
        for node, done in enumerate(range(0, last, self._steps_each)):
            turn, ends = None, np.s_[rows, node : node + 2]
            if any(np.ptp(it[ends], axis=1).any() for it in (scenes.height_m, scenes.m_units)):
                before, phase = phase, self._phase(rows, node + 1)
                turn = self._turn((phase - before) / self._steps_each)
            steps = range(done + 1, min(done + self._steps_each, last) + 1)
            read = wanted.intersection(steps)
            if scenes.edges_m is not None and scenes.edges_m[rows, node].any():
                if skips_last_edge and read:
                    yield from self._steps(field.copy(), screen.copy(), turn, steps, read)
                    read = set()
                self._cut(field, scenes.edges_m[rows, node])
            yield from self._steps(field, screen, turn, steps, read)

    def _steps(
        self, field: Field, screen: Field, turn: Field | None, steps: range, read: set[int]
    ) -> Iterator[tuple[int, Field]]:
        """Take steps in place. ``turn`` is what each does to the screen, as the air changes."""
        for step in steps:
            field *= screen
            self._drift(field)
            if step in read:
                yield step, field
            if turn is not None:
                screen *= turn

    def _turn(self, angle: Floats) -> Field:
        # In single precision, these two are several times faster than the exponential.
        turn = np.empty(angle.shape, self._kind)
        angle = angle.astype(turn.real.dtype)
        turn.real, turn.imag = np.cos(angle), np.sin(angle)
        return turn

    def _cut(self, field: Field, edge_m: Floats) -> None:
        """Shade the field in place with knife edges, which may end between two of its points."""
        points, fine, rows = self._grid.points, self._fine_points, edge_m > 0
        passed = fine * sines.heights(fine) + 0.5 - fine * edge_m[rows, None] / self._grid.depth_m
        passed = passed.astype(field.real.dtype).clip(0, 1)
        if fine == points:
            field[rows] *= passed
        else:
            behind = sines.field_of(sines.coefficients(field[rows]), fine) * passed
            field[rows] = sines.field_of(sines.coefficients(behind), points)

    def _phase(self, rows: slice, node: int) -> Floats:
        """Return the phase that one step through a node's air adds at each point.

        The profile is cut to the grid's own wavenumbers, so a thin layer counts wherever it falls.
        """
        z = (np.arange(self._fine_points) + 0.5) * self._grid.depth_m / self._fine_points
        profiles = self._scenes.height_m[rows, node], self._scenes.m_units[rows, node]
        m_units = np.array([np.interp(z, *each) for each in zip(*profiles, strict=True)])
        rounding = np.exp(-0.5 * (self._p * _ROUNDING_M * self._grid.is_quick) ** 2)
        return sines.filtered(m_units - m_units[:, :1], 1e-6 * self._k * self.step_m * rounding)

    def power(self, field: Field, receivers_m: Floats, window_m: float) -> Floats:
        """Return the mean power around each receiver, ``[row, range, receiver]``."""
        points = _READ_FINER * self._grid.points
        field = sines.field_of(sines.coefficients(field), points)
        half_m = np.minimum(window_m, receivers_m / 2)
        samples = max(_FEWEST_SAMPLES, math.ceil(4 * half_m.max() / self._spacing_m))
        offsets = (2 * np.arange(samples) + 1) / samples - 1
        heights_m = receivers_m[..., np.newaxis] + half_m[..., np.newaxis] * offsets
        place = (heights_m * points / self._grid.depth_m + 0.5).reshape(len(field), -1)
        under = place.astype(int).clip(0, points - 1)
        low, high = (sines.at_levels(field, under + up) for up in (0, 1))
        there = (low + (high - low) * (place - under)).reshape(heights_m.shape)
        return np.asarray((there.real**2 + there.imag**2).mean(axis=-1))


def _wavenumber(frequency_ghz: float) -> float:
    return 2 * math.pi * frequency_ghz / LIGHT_M_GHZ


def _staged(size: float) -> float:
    """Round up to 4, 5 or 6 times a power of two, which are also the sizes that transform fast."""
    unit = 2.0 ** math.floor(math.log2(size) - 2)
    return unit * next(times for times in (4, 5, 6, 8) if times * unit >= size)
