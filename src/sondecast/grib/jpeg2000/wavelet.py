"""Invert the 5/3 wavelet transform (T.800 annex F) for a window, or for scattered pixels.

The transform is a list of lifting steps, each of which adds to a value a share of its two
neighbours. Walking that list backwards from the pixels gives exactly the coefficients that they
need. Rows are lifted before columns: the integer filter does not commute, so this matters.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sondecast.grib.grid import distinct
from sondecast.grib.jit import Integers
from sondecast.grib.jpeg2000.codestream import ImageLayout

_EVEN, _ODD = 0, 1


class Needed(NamedTuple):
    """Some coefficients, by their places in their sub-bands. The three are broadcast together."""

    band: Integers | int
    row: Integers
    column: Integers


class Window:
    """The pixels in all of some rows and all of some columns, which need not be neighbours.

    Each axis is traced by itself, so setting one up costs next to nothing at any size.
    """

    def __init__(self, layout: ImageLayout, rows: Integers, columns: Integers) -> None:
        self._levels: list[tuple[_Axis, _Axis]] = []
        for level in range(layout.levels):
            down = _Axis(rows, -(-layout.height >> level))
            across = _Axis(columns, -(-layout.width >> level))
            self._levels.insert(0, (down, across))
            rows, columns = down.lows, across.lows
        self.needs = [Needed(0, rows[:, None], columns)]
        for down, across in self._levels:
            halves = (
                (down.lows, across.highs),
                (down.highs, across.lows),
                (down.highs, across.highs),
            )
            for band_rows, band_columns in halves:
                self.needs.append(Needed(len(self.needs), band_rows[:, None], band_columns))

    def pixels(self, needed: Iterator[Integers]) -> Integers:
        """Return the window, flat, from the values of each of ``needs``, which are overwritten."""
        image = next(needed)
        for down, across in self._levels:
            low = across.merged(image, next(needed), axis=1)
            high = across.merged(next(needed), next(needed), axis=1)
            image = down.merged(low, high, axis=0)
        return image.ravel()


class _Axis:
    """One level of the transform along one axis, for the wanted samples of a signal."""

    def __init__(self, wanted: Integers, size: int) -> None:
        is_odd = wanted & 1 == 1
        odds, is_needed = wanted[is_odd], np.zeros(size, np.bool_)
        is_needed[wanted] = is_needed[_neighbours(odds, size)] = True
        self.lows = np.flatnonzero(is_needed[_EVEN::2])
        beside_lows = _neighbours(2 * self.lows, size) if size > 1 else np.empty((2, 0), np.int64)
        is_needed[beside_lows] = True
        self.highs = np.flatnonzero(is_needed[_ODD::2])
        self._beside_lows = np.searchsorted(self.highs, beside_lows >> 1)
        self._odds = np.searchsorted(self.highs, odds >> 1)
        self._beside_odds = np.searchsorted(self.lows, _neighbours(odds, size) >> 1)
        among_odds = len(self.lows) + is_odd.cumsum() - 1
        self._order = np.where(is_odd, among_odds, np.searchsorted(self.lows, wanted >> 1))

    def merged(self, low: Integers, high: Integers, axis: int) -> Integers:
        """Return the wanted samples, from the coefficients at ``lows`` and at ``highs``."""
        if len(self.highs):
            low -= _sum_of_pairs(high, self._beside_lows, axis) + 2 >> 2
        odd = _sum_of_pairs(low, self._beside_odds, axis) >> 1
        odd += high.take(self._odds, axis)
        return np.concatenate([low, odd], axis).take(self._order, axis)


def _sum_of_pairs(values: Integers, pairs: Integers, axis: int) -> Integers:
    sums: Integers = values.take(pairs[0], axis)
    sums += values.take(pairs[1], axis)
    return sums


def _neighbours(places: Integers, size: int, spacing: int = 1) -> Integers:
    """Return the places before and after each, as ``[2, place]``. A signal's ends are mirrors."""
    before, after = places - spacing, places + spacing
    return np.stack([np.where(before < 0, after, before), np.where(after < size, after, before)])


class _Lift(NamedTuple):
    parity: int
    targets: Integers
    neighbours: Integers
    """``[2, target]``."""


class Scatter:
    """Single pixels, each traced through the transform as it would be done in place."""

    def __init__(self, layout: ImageLayout, positions: Integers) -> None:
        needed, lifts = _trace_back(layout, positions)
        self.needs = [_in_bands(layout, needed)]
        self._lifts = [
            _Lift(parity, np.searchsorted(needed, own), np.searchsorted(needed, others))
            for parity, own, others in reversed(lifts)
        ]
        self._results = np.searchsorted(needed, positions)

    def pixels(self, needed: Iterator[Integers]) -> Integers:
        """Return the pixels, from the values of ``needs``, which are overwritten."""
        coefficients = next(needed)
        for parity, targets, neighbours in self._lifts:
            before, after = coefficients[neighbours]
            if parity == _EVEN:
                coefficients[targets] -= (before + after + 2) >> 2
            else:
                coefficients[targets] += (before + after) >> 1
        return coefficients[self._results]


def _trace_back(layout: ImageLayout, needed: Integers) -> tuple[Integers, list[_Lift]]:
    """Return every flat position that is needed, and the lifts on them from last to first."""
    lifts = []
    for level in range(layout.levels):
        spacing = 1 << level
        for axis, size, stride in ((0, layout.height, layout.width), (1, layout.width, 1)):
            for parity in (_ODD, _EVEN) if size > spacing else ():
                place = np.divmod(needed, layout.width)
                lifted = ((place[0] | place[1]) % spacing == 0) & (
                    place[axis] >> level & 1 == parity
                )
                targets, along = needed[lifted], place[axis][lifted]
                neighbours = targets + stride * (_neighbours(along, size, spacing) - along)
                lifts.append(_Lift(parity, targets, neighbours))
                needed = distinct(needed, neighbours)
    return needed, lifts


def _in_bands(layout: ImageLayout, positions: Integers) -> Needed:
    """Return the band of the coefficient at each position, and its row and column there."""
    y, x = np.divmod(positions, layout.width)
    either = y | x | 1 << layout.levels
    even_places: Integers = np.bitwise_count((either & -either) - 1).astype(np.int64)
    orientation = (x >> even_places & 1) + 2 * (y >> even_places & 1)
    band = np.where(
        even_places == layout.levels, 0, 3 * (layout.levels - 1 - even_places) + orientation
    )
    level = np.minimum(even_places + 1, layout.levels)
    return Needed(band, np.right_shift(y, level), np.right_shift(x, level))
