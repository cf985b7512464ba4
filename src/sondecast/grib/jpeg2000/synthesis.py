"""The inverse 5/3 wavelet transform (T.800 annex F), for chosen pixels alone.

Done in place, the transform is a list of lifting steps, each of which adds to a value a share of
its two neighbours. Walking that list backwards from the pixels gives exactly the coefficients
that they need. It depends only on the image's shape, so a whole run of fields shares it.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sondecast.grib.bits import Integers
from sondecast.grib.jpeg2000.layout import Layout

_EVEN, _ODD = 0, 1


class _Lift(NamedTuple):
    parity: int
    targets: Integers
    neighbours: Integers
    """``[2, target]``."""


@dataclass(frozen=True)
class Synthesis:
    block_numbers: Integers
    bands: Integers
    shapes: Integers
    """``[block, 4]``: width, height, orientation, and where its part of ``picks`` ends."""
    picks: Integers
    """``[coefficient, 2]``: the row and column within its block."""
    lifts: list[_Lift]
    results: Integers

    def pixels(self, coefficients: Integers) -> Integers:
        """Overwrites ``coefficients``, which come in the order of ``picks``."""
        for parity, targets, neighbours in self.lifts:
            before, after = coefficients[neighbours]
            if parity == _EVEN:
                coefficients[targets] -= (before + after + 2) >> 2
            else:
                coefficients[targets] += (before + after) >> 1
        return coefficients[self.results]


@lru_cache(maxsize=32)
def synthesis_for(layout: Layout, position_bytes: bytes) -> Synthesis:
    positions = np.frombuffer(position_bytes, np.int64)
    needed, lifts = _trace_back(layout, positions)

    band, row, column = _band_coordinates(layout, needed)
    orientation, width, height, x_log2, y_log2, first, across = np.array(layout.bands)[band].T
    block_row, block_column = row >> y_log2, column >> x_log2
    top, left = block_row << y_log2, block_column << x_log2
    block = first + block_row * across + block_column

    by_block = np.argsort(block, kind="stable")
    slots = np.argsort(by_block)
    numbers, one, counts = np.unique(block, return_index=True, return_counts=True)
    sizes = np.minimum(width - left, 1 << x_log2), np.minimum(height - top, 1 << y_log2)

    def slot_of(places: Integers) -> Integers:
        return slots[np.searchsorted(needed, places)]

    return Synthesis(
        block_numbers=numbers,
        bands=band[one],
        shapes=np.column_stack([sizes[0][one], sizes[1][one], orientation[one], counts.cumsum()]),
        picks=np.column_stack([row - top, column - left])[by_block],
        lifts=[_Lift(parity, slot_of(own), slot_of(others)) for parity, own, others in lifts[::-1]],
        results=slot_of(positions),
    )


def _trace_back(layout: Layout, needed: Integers) -> tuple[Integers, list[_Lift]]:
    """Every flat position that is needed, and the lifts on them from last to first."""
    lifts = []
    for level in range(layout.levels):
        spacing = 1 << level
        # Rows are lifted before columns. The integer filter does not commute, so this matters.
        for axis, size, stride in ((0, layout.height, layout.width), (1, layout.width, 1)):
            for parity in (_ODD, _EVEN) if size > spacing else ():
                place = np.divmod(needed, layout.width)
                lifted = ((place[0] | place[1]) % spacing == 0) & (
                    place[axis] >> level & 1 == parity
                )
                targets, along = needed[lifted], place[axis][lifted]
                # The signal is mirrored at its ends.
                back = np.where(along >= spacing, -spacing, spacing)
                ahead = np.where(along + spacing < size, spacing, -spacing)
                neighbours = targets + stride * np.stack([back, ahead])
                lifts.append(_Lift(parity, targets, neighbours))
                needed = np.union1d(needed, neighbours)
    return needed, lifts


def _band_coordinates(layout: Layout, positions: Integers) -> tuple[Integers, Integers, Integers]:
    """The band of the coefficient that lies at each position, and its row and column there."""
    y, x = np.divmod(positions, layout.width)
    either = y | x | 1 << layout.levels
    even_places: Integers = np.bitwise_count((either & -either) - 1).astype(np.int64)
    orientation = (x >> even_places & 1) + 2 * (y >> even_places & 1)
    band = np.where(
        even_places == layout.levels, 0, 3 * (layout.levels - 1 - even_places) + orientation
    )
    level = np.minimum(even_places + 1, layout.levels)
    return band, np.right_shift(y, level), np.right_shift(x, level)
