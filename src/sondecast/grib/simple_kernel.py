"""Simple packing (5.0): a point is one read."""

from numba import types

from sondecast.grib.bits import INTEGERS, OCTETS, Integers, Octets, bits_ending_at
from sondecast.grib.jit import kernel


@kernel((OCTETS, types.int64, types.int64, INTEGERS, types.int64[::1]))
def sample(octets: Octets, first_bit: int, width: int, positions: Integers, out: Integers) -> None:
    for slot in range(len(positions)):
        out[slot] = bits_ending_at(octets, first_bit + (positions[slot] + 1) * width, width)
