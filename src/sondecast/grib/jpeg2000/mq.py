"""The MQ arithmetic decoder (T.800 annex C), with no branch on the decision.

The interval and the code both sit at the top of 64-bit registers, so one count of leading zeros
renormalises them. A context's state is a word of ``_STATES``.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.bits import Octets, index
from sondecast.grib.jit import helper, inlined
from sondecast.grib.jpeg2000.instructions import choose, leading_zeros

Words = NDArray[np.uint64]
Coder = tuple[Any, Any, int, int]
"""The interval, the code, how many bits of it are in hand, and the next word to take."""

# Table C.2: Qe, then the next state after the likelier and the less likely symbol.
# fmt: off
_TABLE = (
    (0x5601, 1, 1), (0x3401, 2, 6), (0x1801, 3, 9), (0x0AC1, 4, 12), (0x0521, 5, 29),
    (0x0221, 38, 33), (0x5601, 7, 6), (0x5401, 8, 14), (0x4801, 9, 14), (0x3801, 10, 14),
    (0x3001, 11, 17), (0x2401, 12, 18), (0x1C01, 13, 20), (0x1601, 29, 21), (0x5601, 15, 14),
    (0x5401, 16, 14), (0x5101, 17, 15), (0x4801, 18, 16), (0x3801, 19, 17), (0x3401, 20, 18),
    (0x3001, 21, 19), (0x2801, 22, 19), (0x2401, 23, 20), (0x2201, 24, 21), (0x1C01, 25, 22),
    (0x1801, 26, 23), (0x1601, 27, 24), (0x1401, 28, 25), (0x1201, 29, 26), (0x1101, 30, 27),
    (0x0AC1, 31, 28), (0x09C1, 32, 29), (0x08A1, 33, 30), (0x0521, 34, 31), (0x0441, 35, 32),
    (0x02A1, 36, 33), (0x0221, 37, 34), (0x0141, 38, 35), (0x0111, 39, 36), (0x0085, 40, 37),
    (0x0049, 41, 38), (0x0025, 42, 39), (0x0015, 43, 40), (0x0009, 44, 41), (0x0005, 45, 42),
    (0x0001, 45, 43), (0x5601, 46, 46),
)
# fmt: on
_SWITCHING = (0, 6, 14)
_STATES = np.array(
    [
        qe << 48
        | likelier << 16
        | (2 * after_less + (likelier ^ (number in _SWITCHING))) << 8
        | (2 * after_more + likelier)
        for number, (qe, after_more, after_less) in enumerate(_TABLE)
        for likelier in (0, 1)
    ],
    np.uint64,
)
_QE = np.uint64(0xFFFF << 48)
_ALL_ONES = 0xFFFFFFFF


def initial_states(numbers: list[int]) -> Words:
    return _STATES[::2].take(numbers)


@helper
def unstuff(segment: Octets, words: Words) -> int:
    """Pack a block's bytes into 32-bit words, ones to the end, and count the bits that were real.

    The byte after 0xFF has seven bits and a carry, which is left to overflow its word.
    """
    pending = pending_bits = filled = 0
    previous = 0
    for at in range(len(segment)):
        octet = int(segment[index(at)])
        width = 7 if previous == 0xFF else 8
        pending, pending_bits, previous = (pending << width) + octet, pending_bits + width, octet
        if pending_bits >= 32:
            pending_bits -= 32
            words[index(filled)] = pending >> pending_bits
            pending &= (1 << pending_bits) - 1
            filled += 1
    words[filled] = (pending << 32 - pending_bits) + (_ALL_ONES >> pending_bits)
    for rest in range(filled + 1, len(words)):
        words[rest] = _ALL_ONES
    return 32 * filled + pending_bits


@inlined
def start(words: Words) -> Coder:
    return np.uint64(1 << 63), words[0] << np.uint64(31), 17, 1


@inlined
def bits_taken(coder: Coder) -> int:
    return 32 * coder[3] - coder[2]


@inlined
def decide(coder: Coder, state: Any, words: Words) -> tuple[int, Any, Coder]:
    """One decision, the context's next state, and the coder after it."""
    interval, code, in_hand, next_word = coder
    qe, fields = state & _QE, int(np.int64(state))
    after_more, after_less = _STATES[index(fields & 0xFF)], _STATES[index(fields >> 8 & 0xFF)]
    upper = interval - qe
    in_lower = code < qe
    less_likely = in_lower != (upper < qe)
    interval = choose(in_lower, qe, upper)
    code = choose(in_lower, code, code - qe)
    state = choose(less_likely, after_less, choose(np.int64(interval) < 0, state, after_more))

    shift = leading_zeros(interval)
    interval, code, in_hand = interval << shift, code << shift, in_hand - int(np.int64(shift))
    if in_hand < 16:
        code += words[index(min(next_word, len(words) - 1))] << np.uint64(16 - in_hand)
        in_hand, next_word = in_hand + 32, next_word + 1
    return fields >> 16 & 1 ^ less_likely, state, (interval, code, in_hand, next_word)
