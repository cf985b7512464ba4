"""Bit reading for the kernels, and the array types that they share.

Every buffer starts with the message's header, so a value can be read from the eight bytes
that end with it. That needs no spare bytes after the payload, and so no copy of it.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from sondecast.grib.jit import inlined

Octets = NDArray[np.uint8]
Integers = NDArray[np.int64]

OCTETS = types.Array(types.uint8, 1, "C", readonly=True)
INTEGERS = types.Array(types.int64, 1, "C", readonly=True)

MAX_READ_BITS = 56


@inlined
def index(position: int) -> Any:
    """An unsigned index spares Numba's test for negative ones."""
    return np.uint64(position)


@inlined
def bits_ending_at(octets: Octets, end_bit: int, count: int) -> int:
    """The ``count`` bits before ``end_bit``, as a number. LLVM makes one load of the eight."""
    first = ((end_bit + 7) >> 3) - 8
    word = (
        np.int64(octets[index(first)]) << 56
        | np.int64(octets[index(first + 1)]) << 48
        | np.int64(octets[index(first + 2)]) << 40
        | np.int64(octets[index(first + 3)]) << 32
        | np.int64(octets[index(first + 4)]) << 24
        | np.int64(octets[index(first + 5)]) << 16
        | np.int64(octets[index(first + 6)]) << 8
        | np.int64(octets[index(first + 7)])
    )
    return (word >> (-end_bit & 7)) & ((1 << count) - 1)  # type: ignore[return-value]
