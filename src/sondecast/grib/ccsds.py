"""Read CCSDS packing (5.42): Rice codes in blocks, as CCSDS 121.0-B lays them out.

An interval of blocks starts from a plain value, so it decodes by itself. But nothing says where it
lies, so the blocks before it are walked: a block's length follows from counting its one-bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import (
    INTEGERS,
    OCTETS,
    Array,
    Integers,
    Octets,
    index,
    inlined,
    kernel,
    leading_zeros,
)
from sondecast.grib.ones import after_ones, shifted_down, word_at

Codes = NDArray[np.uint32]

_SEGMENT_BLOCKS = 64
_REST_OF_SEGMENT = 4
# An encoder may fill up its last interval, which takes a few runs of zero blocks.
_SPARE_BYTES = 16


class Stream(NamedTuple):
    """Where a field's codes start, and what section 5 says of them."""

    first_bit: int
    values: int
    width: int
    block_values: int
    interval_blocks: int
    predicted: int
    """1 if the codes are steps from the value before, and 0 if they are the values."""


def sample(octets: Octets, stream: Stream, positions: Integers, out: Integers) -> bool:
    """Fill ``out`` for ascending positions. Return whether the blocks add up to the field."""
    codes = np.empty(stream.block_values * stream.interval_blocks, np.uint32)
    return _is_end(octets, _decode(octets, stream, False, positions, out, codes))


def unpack(octets: Octets, stream: Stream, out: Codes) -> bool:
    """Fill ``out``, which needs room for whole blocks. Return whether they add up to the field."""
    none = np.empty(0, np.int64)
    return _is_end(octets, _decode(octets, stream, True, none, none, out))


def _is_end(octets: Octets, bit: int) -> bool:
    return 0 <= bit <= 8 * len(octets) and not octets[bit // 8 + _SPARE_BYTES :].any()


@inlined
def _bits_at(octets: Octets, bit: int, count: int) -> int:
    """Return 1 to 57 bits as a number."""
    return shifted_down(word_at(octets, bit >> 3) << (bit & 7), 64 - count)


@inlined
def _read_unary(octets: Octets, bit: int, codes: Codes, start: int, stop: int) -> int:
    """Write the number of zeros before each one, and return the place after the last."""
    byte = bit >> 3
    word = word_at(octets, byte) & shifted_down(-1, bit & 7)
    for slot in range(start, stop):
        while word == 0:
            byte += 8
            if byte >= len(octets):
                return 8 * byte + 1
            word = word_at(octets, byte)
        zeros = leading_zeros(word)
        word ^= 1 << (63 - zeros)
        codes[index(slot)] = 8 * byte + zeros - bit
        bit = 8 * byte + zeros + 1
    return bit


@inlined
def _split_pairs(codes: Codes, start: int, pairs: int) -> None:
    """Turn the codes in the second half of a block into two values each."""
    for pair in range(pairs):
        second, total = np.int64(codes[index(start + pairs + pair)]), 0
        while second > total:
            total += 1
            second -= total
        codes[index(start + 2 * pair)] = total - second
        codes[index(start + 2 * pair + 1)] = second


@inlined
def _leap(octets: Octets, bit: int, blocks: int, size: int, option_bits: int) -> tuple[int, int]:
    """Pass over blocks of the usual kind. Return the place of the first other, and the blocks left.

    Nearly all of a sample's time goes here, and a loop of its own stays in the registers.
    """
    while blocks and bit <= 8 * len(octets):
        option = _bits_at(octets, bit, option_bits)
        if not 0 < option < (1 << option_bits) - 1:
            break
        bit = after_ones(octets, bit + option_bits, size) + size * (option - 1)
        blocks -= 1
    return bit, blocks


@inlined
def _walk_interval(
    octets: Octets, stream: Stream, bit: int, blocks: int, wanted: int, codes: Codes
) -> int:
    """Write the first ``wanted`` codes, and return where the interval ends, or -1 if it cannot."""
    width, size = stream.width, stream.block_values
    option_bits = 3 if width <= 8 else 4 if width <= 16 else 5
    block, plain, reference = 0, stream.predicted, 0
    while block < blocks:
        start = block * size
        option = _bits_at(octets, bit, option_bits + 1)
        low_bits = (option >> 1) - 1
        bit += option_bits + (low_bits < 0)
        if plain:
            reference = _bits_at(octets, bit, width)
            bit += width
        block += 1
        if option == 0:  # A run of blocks in which every code is zero.
            run = after_ones(octets, bit, 1) - bit
            bit += run
            if run == _REST_OF_SEGMENT + 1:
                block = min(block + -block % _SEGMENT_BLOCKS, stream.interval_blocks)
            else:
                block += run - 1 - (run > _REST_OF_SEGMENT)
            for slot in range(start, min(block * size, wanted)):
                codes[index(slot)] = 0
        elif option == 1:  # One unary code for each pair.
            if start < wanted:
                bit = _read_unary(octets, bit, codes, start + size // 2, start + size)
                _split_pairs(codes, start, size // 2)
            else:
                bit = after_ones(octets, bit, size // 2)
        elif low_bits == (1 << option_bits) - 2:  # No compression.
            if start < wanted:
                for slot in range(plain, size):
                    codes[index(start + slot)] = _bits_at(octets, bit, width)
                    bit += width
            else:
                bit += (size - plain) * width
        elif start < wanted:  # The high parts in unary, and then the low bits.
            bit = _read_unary(octets, bit, codes, start + plain, start + size)
            for slot in range(start + plain, start + size if low_bits else 0):
                low = _bits_at(octets, bit, low_bits)
                codes[index(slot)] = codes[index(slot)] << low_bits | low
                bit += low_bits
        else:
            bit = after_ones(octets, bit, size - plain) + (size - plain) * low_bits
        if wanted <= block * size and block < blocks:
            bit, left = _leap(octets, bit, blocks - block, size, option_bits)
            block = blocks - left
        if bit > 8 * len(octets) or block > stream.interval_blocks:
            return -1
        plain = 0
    if stream.predicted:
        codes[0] = reference
    return bit


@inlined
def _add_up(codes: Codes, count: int, top: int) -> None:
    """Turn steps into values. Up and down take turns, until one of them has no more room."""
    value = np.int64(codes[0])
    for slot in range(1, count):
        code = np.int64(codes[index(slot)])
        if code <= 2 * min(value, top - value):
            value += (code >> 1) ^ -(code & 1)
        else:
            value = (code if 2 * value < top else top - code) & top
        codes[index(slot)] = value


@kernel(OCTETS, Stream, bool, INTEGERS, Array(np.int64), Array(np.uint32))
def _decode(
    octets: Octets, stream: Stream, whole: bool, positions: Integers, out: Integers, codes: Codes
) -> int:
    """Fill ``codes`` with the whole field, or ``out`` for ``positions``. Return the last bit.

    GRIB has no checksum, but a damaged stream rarely ends where it should, so all of it is walked.
    """
    bit, found, size = stream.first_bit, 0, stream.block_values
    for start in range(0, stream.values, size * stream.interval_blocks):
        count, first = min(size * stream.interval_blocks, stream.values - start), found
        wanted = count if whole else 0
        while found < len(positions) and positions[found] < start + count:
            wanted = positions[found] - start + 1
            found += 1
        interval = codes[start if whole else 0 :]
        bit = _walk_interval(octets, stream, bit, -(-count // size), wanted, interval)
        if bit < 0:
            break
        if stream.predicted:
            _add_up(interval, wanted, (1 << stream.width) - 1)
        for slot in range(first, found):
            out[slot] = interval[positions[slot] - start]
    return bit
