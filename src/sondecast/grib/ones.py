"""Count and find the one-bits of a bitmap or of unary codes, 64 at a time."""

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import (
    INTEGERS,
    OCTETS,
    Array,
    Integers,
    Octets,
    choose,
    count_ones,
    deposit,
    index,
    inlined,
    kernel,
    trailing_zeros,
)
from sondecast.grib.kernel_cache import CPU, CPU_FEATURES

# AMD's processors before Zen 3 have the instruction, but take hundreds of cycles over it.
_CAN_DEPOSIT = "+bmi2" in CPU_FEATURES and CPU not in ("bdver4", "znver1", "znver2")


@inlined
def _place_by_deposit(word: int, count: int) -> int:
    """Return how many bits follow the ``count``-th one of a word."""
    return trailing_zeros(deposit(1 << (count_ones(word) - count), word))


@inlined
def _place_by_halving(word: int, count: int) -> int:
    rest = 64
    for half in (32, 16, 8, 4, 2, 1):
        rest = choose(count_ones(shifted_down(word, rest - half)) < count, rest - half, rest)
    return rest - 1


_place_of_one = _place_by_deposit if _CAN_DEPOSIT else _place_by_halving


@inlined
def _load(octets: Octets, byte: int) -> int:
    word = 0
    for at in range(8):
        word = word << 8 | octets[index(byte + at)]
    return word


@inlined
def shifted_down(word: int, places: int) -> int:
    """Return a word shifted by under 64 places, with zeros coming in at the top."""
    return np.int64(np.uint64(word) >> np.uint64(places))  # type: ignore[return-value]


@inlined
def word_at(octets: Octets, byte: int) -> int:
    """Return eight bytes as a number, with zeros beyond the end of at least eight ``octets``."""
    last = len(octets) - 8
    if byte <= last:
        return _load(octets, byte)
    return _load(octets, last) << 8 * (byte - last) if byte < len(octets) else 0


@inlined
def after_ones(octets: Octets, bit: int, count: int) -> int:
    """Return the place after the ``count``-th one from ``bit`` on, or one beyond the end."""
    byte: int = bit >> 3
    word = word_at(octets, byte) & shifted_down(-1, bit & 7)
    # It is as often in the second word as in the first, so a branch would be mispredicted.
    ones = count_ones(word)
    later = ones < count
    word = choose(later, word_at(octets, byte + 8), word)
    count, byte = choose(later, count - ones, count), choose(later, byte + 8, byte)
    while count_ones(word) < count:
        count -= count_ones(word)
        byte += 8
        if byte >= len(octets):
            return 8 * byte + 1
        word = word_at(octets, byte)
    return 8 * byte + 64 - _place_of_one(word, count)


@kernel(OCTETS, int, INTEGERS, Array(np.bool_), Array(np.int64))
def rank(
    octets: Octets, bits: int, places: Integers, is_one: NDArray[np.bool_], out: Integers
) -> int:
    """Say of ascending places whether each is a one, and how many precede it. Return the total."""
    counted = ones = before = 0
    for slot in range(len(places) + 1):
        place = places[slot] if slot < len(places) else bits
        for number in range(counted, place >> 6):
            ones += count_ones(word_at(octets, 8 * number))
        counted = place >> 6
        word = word_at(octets, 8 * counted)
        before = ones + count_ones(word & ~shifted_down(-1, place & 63))
        if slot < len(places):
            is_one[slot], out[slot] = word << (place & 63) < 0, before
    return before
