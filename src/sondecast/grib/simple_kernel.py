"""Read single points from simple packing (5.0), each with one read.

Importing a kernel compiles or loads it, so this one is apart from those that other packings need.
"""

from numba import types

from sondecast.grib.jit import INTEGERS, OCTETS, Integers, Octets, bits_ending_at, kernel


@kernel((OCTETS, types.int64, types.int64, INTEGERS, types.int64[::1]))
def sample(octets: Octets, first_bit: int, width: int, positions: Integers, out: Integers) -> None:
    """Fill ``out`` with the coded values at ``positions``."""
    for slot in range(len(positions)):
        out[slot] = bits_ending_at(octets, first_bit + (positions[slot] + 1) * width, width)
