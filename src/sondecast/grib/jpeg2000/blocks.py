"""Decode code-blocks: the MQ arithmetic decoder and three coding passes (T.800 annexes C, D).

Samples are scanned in columns of four, and one word holds all that a column needs to know. Its
low 18 bits are the significance of the 6 × 3 samples around it, three bits to a row; the next 18
are their signs. A set of the column's own rows is a mask of every third bit, so a row's ``shift``
is 0, 3, 6 or 9, and a pass visits only the rows in its mask.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import (
    OCTETS,
    Array,
    Integers,
    Octets,
    choose,
    helper,
    index,
    inlined,
    kernel,
    leading_zeros,
    trailing_zeros,
)
from sondecast.grib.jpeg2000.codestream import HH, HL, LENGTH, OFFSET, PASSES

_Words = NDArray[np.uint64]
_Coder = tuple[Any, Any, int, int]
"""The interval, the code, how many bits of it are in hand, and the next word to take."""

# Table C.2: Qe, then the next state after the likelier and the less likely symbol.
# fmt: off
_MQ_TABLE = (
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
_MQ_STATES = np.array(
    [
        qe << 48
        | likelier << 16
        | (2 * after_less + (likelier ^ (number in _SWITCHING))) << 8
        | (2 * after_more + likelier)
        for number, (qe, after_more, after_less) in enumerate(_MQ_TABLE)
        for likelier in (0, 1)
    ],
    np.uint64,
)
_QE = np.uint64(0xFFFF << 48)
_ALL_ONES = 0xFFFFFFFF


@helper
def _unstuff(segment: Octets, words: _Words) -> int:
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
def _mq_start(words: _Words) -> _Coder:
    return np.uint64(1 << 63), words[0] << np.uint64(31), 17, 1


@inlined
def _bits_taken(coder: _Coder) -> int:
    return 32 * coder[3] - coder[2]


@inlined
def _mq_decide(coder: _Coder, state: Any, words: _Words) -> tuple[int, Any, _Coder]:
    """Return one decision, the context's next state, and the coder after it.

    There is no branch on the decision. The interval and the code both sit at the top of 64-bit
    registers, so one count of leading zeros renormalises them. A context's state is a word of
    ``_MQ_STATES``.
    """
    interval, code, in_hand, next_word = coder
    qe, fields = state & _QE, int(np.int64(state))
    after_more, after_less = _MQ_STATES[index(fields & 0xFF)], _MQ_STATES[index(fields >> 8 & 0xFF)]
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


_FIRST_REFINEMENT, _LATER_REFINEMENT, _RUN, _UNIFORM = 14, 16, 17, 18
_INITIAL_STATES = _MQ_STATES[::2].take([4] + [0] * 16 + [3, 46])

# A neighbourhood is nine bits, three to a row from the top left, with the sample itself at bit 4.
_NORTH, _WEST, _EAST, _SOUTH = 1, 3, 5, 7


def _significance_context(orientation: int, neighbourhood: int) -> int:
    """Return the context of a significance decision (table D.1)."""
    along, across, diagonal = (
        (neighbourhood & mask).bit_count() for mask in (0b000101000, 0b010000010, 0b101000101)
    )
    if orientation == HH:
        straight = along + across
        return (min(straight, 2), 3 + min(straight, 2), 6 + min(straight, 1), 8, 8)[diagonal]
    if orientation == HL:
        along, across = across, along
    if along == 2:
        return 8
    if along == 1:
        return 7 if across else 6 if diagonal else 5
    return 2 + across if across else min(diagonal, 2)


def _sign_context(neighbours: int) -> int:
    """Return twice the context of a sign, plus 1 if it is to be flipped (tables D.2 and D.3).

    Each neighbour's significance is at its usual bit, and its sign one bit lower.
    """

    def pull(*places: int) -> int:
        total = sum((neighbours >> at & 1) * (1 - 2 * (neighbours >> at - 1 & 1)) for at in places)
        return max(-1, min(1, total))

    balance = 3 * pull(_WEST, _EAST) + pull(_NORTH, _SOUTH)
    return 2 * (9 + abs(balance)) + (balance < 0)


_SIGNIFICANCE_CONTEXTS = np.array(
    [_significance_context(o, n) for o in range(4) for n in range(512)], np.uint8
)
_SIGN_CONTEXTS = np.array([_sign_context(neighbours) for neighbours in range(256)], np.uint8)


_ALL_ROWS = 0o1111
_OWN, _SIGNS, _VISITED, _REFINED = 4, 18, 40, 41
_SIGNIFICANCE_BITS = (1 << _SIGNS) - 1
# An intact block ends within a few bytes of where its decoder stops. A damaged one seldom does.
_SLACK_BITS = 96

_Block = tuple[Integers, Any, _Words, _Words, int, int]
"""Columns, magnitude bits (of one plane, or all), context states, coded words, width, height."""


@inlined
def _decide(coder: _Coder, context: int, states: _Words, words: _Words) -> tuple[int, _Coder]:
    decision, states[index(context)], coder = _mq_decide(coder, states[index(context)], words)
    return decision, coder


@inlined
def _rows_left(height: int, stripe: int) -> int:
    return _ALL_ROWS >> 3 * max(0, 4 * stripe + 4 - height)


@inlined
def _next_to_significant(column: int) -> int:
    in_row = column | column >> 1 | column >> 2
    return in_row | in_row >> 3 | in_row >> 6


@inlined
def _tell_neighbours(columns: Integers, at: int, stride: int, shift: int, mark: int) -> None:
    columns[index(at - 1)] |= mark << shift + 5
    columns[index(at + 1)] |= mark << shift + 3
    # The middle rows have no stripe above or below to tell, and tell it nothing.
    beyond = choose(shift == 0, at - stride, at + stride)
    mark = choose(shift == 0, mark << 15, choose(shift == 9, mark, 0))
    columns[index(beyond - 1)] |= mark << 2
    columns[index(beyond)] |= mark << 1
    columns[index(beyond + 1)] |= mark


@inlined
def _significance_pass(coder: _Coder, block: _Block, table_at: int, is_cleanup: bool) -> _Coder:
    """Run the propagation pass, on samples next to significant ones, or cleanup, on the rest."""
    columns, bits, states, words, width, height = block
    stride = width + 2
    for stripe in range((height + 3) >> 2):
        present = _rows_left(height, stripe)
        first = (stripe + 1) * stride + 1
        for at in range(first, first + width):
            column = columns[index(at)]
            open_rows = present & ~(column >> _OWN)
            known_significant = False
            if is_cleanup:
                rows = open_rows & ~(column >> _VISITED)
                column &= ~(_ALL_ROWS << _VISITED)
                if rows == _ALL_ROWS and column & _SIGNIFICANCE_BITS == 0:
                    run_ends, coder = _decide(coder, _RUN, states, words)
                    if not run_ends:
                        continue
                    run = 0
                    for _ in range(2):
                        digit, coder = _decide(coder, _UNIFORM, states, words)
                        run = 2 * run + digit
                    rows &= _ALL_ROWS << 3 * run
                    known_significant = True
            else:
                rows = open_rows & _next_to_significant(column)

            while rows:
                shift = trailing_zeros(rows)
                rows &= rows - 1
                around = column >> shift
                if not is_cleanup:
                    column |= 1 << _VISITED << shift
                if not known_significant:
                    context = _SIGNIFICANCE_CONTEXTS[index(table_at + (around & 0x1FF))]
                    significant, coder = _decide(coder, context, states, words)
                    if not significant:
                        continue
                known_significant = False
                sign = _SIGN_CONTEXTS[index(around & 0xAA | around >> _SIGNS + 1 & 0x55)]
                decision, coder = _decide(coder, sign >> 1, states, words)
                mark = 1 | (decision ^ sign & 1) << _SIGNS
                column |= mark << shift + _OWN
                bits[index(at)] |= 1 << shift
                _tell_neighbours(columns, at, stride, shift, mark)
                if not is_cleanup:
                    rows |= open_rows & 8 << shift
            columns[index(at)] = column
    return coder


@inlined
def _refinement_pass(coder: _Coder, block: _Block) -> _Coder:
    columns, bits, states, words, width, height = block
    for stripe in range((height + 3) >> 2):
        first = (stripe + 1) * (width + 2) + 1
        for at in range(first, first + width):
            column = columns[index(at)]
            found = 0
            if column >> _REFINED & _ALL_ROWS == _ALL_ROWS:
                # Most of a weather field's decisions are made here, in its noisy low bits.
                state = states[_LATER_REFINEMENT]
                for shift in range(0, 12, 3):
                    decision, state, coder = _mq_decide(coder, state, words)
                    found |= decision << shift
                states[_LATER_REFINEMENT] = state
            else:
                rows = column >> _OWN & ~(column >> _VISITED) & _ALL_ROWS
                columns[index(at)] = column | rows << _REFINED
                while rows:
                    shift = trailing_zeros(rows)
                    rows &= rows - 1
                    around = column >> shift
                    context = choose(
                        around >> _REFINED & 1 == 1,
                        _LATER_REFINEMENT,
                        _FIRST_REFINEMENT + (around & 0x1EF != 0),
                    )
                    decision, coder = _decide(coder, context, states, words)
                    found |= decision << shift
            bits[index(at)] |= found
    return coder


@helper
def _run_passes(block: _Block, orientation: int) -> int:
    """Decode every bit-plane, most significant first, and count the bits consumed."""
    columns, bit_planes, states, words, width, height = block
    coder = _mq_start(words)
    for plane in range(len(bit_planes)):
        layer = columns, bit_planes[plane], states, words, width, height
        if plane:
            coder = _significance_pass(coder, layer, 512 * orientation, False)
            coder = _refinement_pass(coder, layer)
        coder = _significance_pass(coder, layer, 512 * orientation, True)
    return _bits_taken(coder)


@helper
def _write_out(block: _Block, out: NDArray[np.int32]) -> None:
    """Gather each sample's bits and sign into a zeroed ``out``, row by row."""
    columns, bit_planes, _, _, width, height = block
    for row in range(height):
        at, shift, first = (row // 4 + 1) * (width + 2) + 1, 3 * (row % 4), row * width
        for plane in range(len(bit_planes)):
            for x in range(width):
                bit = bit_planes[index(plane), index(at + x)] >> shift & 1
                out[index(first + x)] = out[index(first + x)] << 1 | bit
        for x in range(width):
            is_negative = columns[index(at + x)] >> _SIGNS + _OWN + shift & 1
            out[index(first + x)] *= 1 - 2 * is_negative


def decode(body: Octets, segments: Integers, shapes: Integers, out: NDArray[np.int32]) -> bool:
    """Fill a zeroed ``out`` with each block's coefficients. Return false if one is damaged."""
    most = segments.max(axis=0, initial=0)
    size = ((shapes[:, 0] + 2) * ((shapes[:, 1] + 3) // 4 + 2)).max(initial=0)
    columns = np.empty(size, np.int64)
    bit_planes = np.empty(((most[PASSES] + 2) // 3, size), np.uint16)
    states, words = np.empty_like(_INITIAL_STATES), np.empty(most[LENGTH] // 4 + 2, np.uint64)
    return _decode(body, segments, shapes, out, columns, bit_planes, states, words)


_TABLE = Array(np.int64, 2)
_WORK_SPACE = Array(np.int64), Array(np.uint16, 2), Array(np.uint64), Array(np.uint64)


@kernel(OCTETS, _TABLE, _TABLE, Array(np.int32), *_WORK_SPACE)
def _decode(
    body: Octets,
    segments: Integers,
    shapes: Integers,
    out: NDArray[np.int32],
    columns: Integers,
    bit_planes: NDArray[np.uint16],
    states: _Words,
    words: _Words,
) -> bool:
    for block in range(len(segments)):
        if segments[block, PASSES] == 0:
            continue
        width, height = shapes[block, 0], shapes[block, 1]
        offset, length = segments[block, OFFSET], segments[block, LENGTH]
        planes, coded = bit_planes[: (segments[block, PASSES] + 2) // 3], words[: length // 4 + 2]
        for at in range(len(columns)):
            columns[index(at)] = 0
        for plane in range(len(planes)):
            for at in range(len(columns)):
                planes[index(plane), index(at)] = 0
        for context in range(len(states)):
            states[context] = _INITIAL_STATES[context]
        coded_bits = _unstuff(body[offset : offset + length], coded)
        work = columns, planes, states, coded, width, height
        if abs(_run_passes(work, shapes[block, 2]) - coded_bits) > _SLACK_BITS:
            return False
        _write_out(work, out[shapes[block, 3] :])
    return True
