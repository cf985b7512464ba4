"""The three coding passes of a code-block (T.800 annex D).

Samples are scanned in columns of four, and one word holds all that a column needs to know. Its
low 18 bits are the significance of the 6 × 3 samples around it, three bits to a row; the next 18
are their signs. A set of the column's own rows is a mask of every third bit, so a row's ``shift``
is 0, 3, 6 or 9, and a pass visits only the rows in its mask.
"""

from typing import Any

import numpy as np
from numba import types

from sondecast.grib.bits import OCTETS, Integers, Octets, index
from sondecast.grib.jit import helper, inlined, kernel
from sondecast.grib.jpeg2000 import contexts, mq
from sondecast.grib.jpeg2000.instructions import borrowed, choose, trailing_zeros
from sondecast.grib.jpeg2000.mq import Coder, Words
from sondecast.grib.jpeg2000.packets import LENGTH, OFFSET, PASSES

_ALL_ROWS = 0o1111
_OWN, _SIGNS, _VISITED, _REFINED = 4, 18, 40, 41
_SIGNIFICANCE_BITS = (1 << _SIGNS) - 1
# An intact block ends within a few bytes of where its decoder stops. A damaged one seldom does.
_SLACK_BITS = 96

_Block = tuple[Integers, Any, Words, Words, int, int]
"""Columns, magnitude bits (of one plane, or all), context states, coded words, width, height."""


@inlined
def _decide(coder: Coder, context: int, states: Words, words: Words) -> tuple[int, Coder]:
    decision, states[index(context)], coder = mq.decide(coder, states[index(context)], words)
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
def _significance_pass(coder: Coder, block: _Block, table_at: int, is_cleanup: bool) -> Coder:
    """Propagation tries the samples next to significant ones, and cleanup tries the rest."""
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
                    run_ends, coder = _decide(coder, contexts.RUN, states, words)
                    if not run_ends:
                        continue
                    run = 0
                    for _ in range(2):
                        digit, coder = _decide(coder, contexts.UNIFORM, states, words)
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
                    context = contexts.SIGNIFICANCE[index(table_at + (around & 0x1FF))]
                    significant, coder = _decide(coder, context, states, words)
                    if not significant:
                        continue
                known_significant = False
                sign = contexts.SIGN[index(around & 0xAA | around >> _SIGNS + 1 & 0x55)]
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
def _refinement_pass(coder: Coder, block: _Block) -> Coder:
    columns, bits, states, words, width, height = block
    for stripe in range((height + 3) >> 2):
        first = (stripe + 1) * (width + 2) + 1
        for at in range(first, first + width):
            column = columns[index(at)]
            found = 0
            if column >> _REFINED & _ALL_ROWS == _ALL_ROWS:
                # Most of a weather field's decisions are made here, in its noisy low bits.
                state = states[contexts.LATER_REFINEMENT]
                for shift in range(0, 12, 3):
                    decision, state, coder = mq.decide(coder, state, words)
                    found |= decision << shift
                states[contexts.LATER_REFINEMENT] = state
            else:
                rows = column >> _OWN & ~(column >> _VISITED) & _ALL_ROWS
                columns[index(at)] = column | rows << _REFINED
                while rows:
                    shift = trailing_zeros(rows)
                    rows &= rows - 1
                    around = column >> shift
                    context = choose(
                        around >> _REFINED & 1 == 1,
                        np.int64(contexts.LATER_REFINEMENT),
                        contexts.FIRST_REFINEMENT + (around & 0x1EF != 0),
                    )
                    decision, coder = _decide(coder, context, states, words)
                    found |= decision << shift
            bits[index(at)] |= found
    return coder


@helper
def _run_passes(block: _Block, orientation: int) -> int:
    """Decode every bit-plane, most significant first, and count the bits consumed."""
    columns, planes, states, words, width, height = block
    columns, planes = borrowed(columns), borrowed(planes)
    states, words = borrowed(states), borrowed(words)
    coder = mq.start(words)
    for plane in range(len(planes)):
        layer = columns, planes[plane], states, words, width, height
        if plane:
            coder = _significance_pass(coder, layer, 512 * orientation, False)
            coder = _refinement_pass(coder, layer)
        coder = _significance_pass(coder, layer, 512 * orientation, True)
    return mq.bits_taken(coder)


_TABLE = types.int64[:, ::1]


@kernel((OCTETS, _TABLE, _TABLE, _TABLE, types.int64[::1]))
def decode(
    body: Octets, segments: Integers, shapes: Integers, picks: Integers, out: Integers
) -> bool:
    """The picked coefficients of each block, as ``Synthesis`` lists them. False if damaged."""
    begin = 0
    for block in range(len(segments)):
        width, height, end = shapes[block, 0], shapes[block, 1], shapes[block, 3]
        offset, length = segments[block, OFFSET], segments[block, LENGTH]
        columns = np.zeros((width + 2) * ((height + 3) // 4 + 2), np.int64)
        planes = np.zeros(((segments[block, PASSES] + 2) // 3, len(columns)), np.uint16)
        if len(planes):
            words = np.empty(length // 4 + 2, np.uint64)
            coded_bits = mq.unstuff(body[offset : offset + length], words)
            work = columns, planes, np.copy(contexts.INITIAL_STATES), words, width, height
            taken_bits = _run_passes(work, shapes[block, 2])
            if abs(taken_bits - coded_bits) > _SLACK_BITS:
                return False
        for pick in range(begin, end):
            row = picks[pick, 0]
            at, shift = (row // 4 + 1) * (width + 2) + picks[pick, 1] + 1, 3 * (row % 4)
            magnitude = 0
            for plane in range(len(planes)):
                magnitude = magnitude << 1 | planes[plane, at] >> shift & 1
            out[pick] = -magnitude if columns[at] >> _SIGNS + _OWN + shift & 1 else magnitude
        begin = end
    return True
