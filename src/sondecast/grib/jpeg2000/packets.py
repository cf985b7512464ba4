"""Packet headers (T.800 B.10), which say where each code-block's bytes are."""

from typing import Any

import numpy as np
from numba import types

from sondecast.grib.bits import OCTETS, Integers, Octets, index
from sondecast.grib.jit import helper, inlined, kernel
from sondecast.grib.jpeg2000.instructions import borrowed

OFFSET, LENGTH, PASSES, ZERO_PLANES = range(4)
COLUMNS = 4

_UNKNOWN = -1
_MOST_ZERO_PLANES = 64
_MOST_LENGTH_BITS = 32


@inlined
def _read(body: Octets, at_bit: int, count: int) -> tuple[int, int]:
    """``count`` bits, and the position after them. Past the end there are only zeros."""
    value = 0
    for _ in range(count):
        octet = np.int64(body[index(at_bit >> 3)]) if at_bit >> 3 < len(body) else np.int64(0)
        value = value << 1 | int(octet >> (~at_bit & 7)) & 1
        # A zero bit is stuffed in after each 0xFF.
        at_bit += 2 if at_bit & 7 == 7 and octet == 0xFF else 1
    return value, at_bit


@inlined
def _node(tiers: Integers, tier: int, x: int, y: int) -> Any:
    return index(tiers[index(tier), 0] + (y >> tier) * tiers[index(tier), 1] + (x >> tier))


@inlined
def _tag(
    body: Octets, at_bit: int, tree: Integers, tiers: Integers, x: int, y: int, limit: int
) -> tuple[int, int]:
    """A leaf of a tag tree, or ``limit`` if it is that or more.

    With one layer a node is settled at its first visit, so only unsettled ones are walked.
    """
    tier = 0
    while tree[_node(tiers, tier, x, y)] == _UNKNOWN:
        tier += 1
    value = tree[_node(tiers, tier, x, y)]
    while tier:
        tier -= 1
        while value < limit:
            settled, at_bit = _read(body, at_bit, 1)
            if settled:
                break
            value += 1
        tree[_node(tiers, tier, x, y)] = value
    return value, at_bit


@helper
def _passes(body: Octets, at_bit: int) -> tuple[int, int]:
    """Table B.4: each field that is all ones hands on to a wider one."""
    passes = 1
    for width in (1, 1, 2, 5, 7):
        value, at_bit = _read(body, at_bit, width)
        passes += value
        if value != (1 << width) - 1:
            break
    return passes, at_bit


@helper
def _read_band(body: Octets, at_bit: int, precinct: Integers, segments: Integers) -> int:
    """One band's part of a header. Gives the position after it, or -1 if it is impossible."""
    first, across, down, stride = precinct[0], precinct[1], precinct[2], precinct[3]
    tiers = np.empty((32, 2), np.int64)
    nodes = tier = 0
    while True:
        width, height = -(-across >> tier), -(-down >> tier)
        tiers[tier, 0], tiers[tier, 1] = nodes, width
        nodes, tier = nodes + width * height, tier + 1
        if width * height == 1:
            break
    # Above the root stands one more node, settled at zero.
    tiers[tier, 0], tiers[tier, 1] = nodes, 1
    inclusion, zero_planes = np.empty(nodes + 1, np.int64), np.empty(nodes + 1, np.int64)
    for node in range(nodes + 1):
        inclusion[node] = zero_planes[node] = _UNKNOWN if node < nodes else 0

    for y in range(down):
        for x in range(across):
            left_out, at_bit = _tag(body, at_bit, inclusion, tiers, x, y, 1)
            if left_out:
                continue
            block = first + y * stride + x
            segments[block, ZERO_PLANES], at_bit = _tag(
                body, at_bit, zero_planes, tiers, x, y, _MOST_ZERO_PLANES
            )
            passes, at_bit = _passes(body, at_bit)
            length_bits, longer = 2, 1
            while longer:
                length_bits += 1
                longer, at_bit = _read(body, at_bit, 1)
            segments[block, PASSES] = passes
            while passes > 1:
                passes, length_bits = passes >> 1, length_bits + 1
            if length_bits > _MOST_LENGTH_BITS:
                return -1
            segments[block, LENGTH], at_bit = _read(body, at_bit, length_bits)
    return at_bit


@kernel((OCTETS, types.int64[:, :, ::1], types.int64[:, ::1]))
def locate_blocks(body: Octets, precincts: Integers, segments: Integers) -> bool:
    """Fill a zeroed row of ``segments`` for each block. False if they do not fill ``body``."""
    body, at = borrowed(body), 0
    for packet in range(len(precincts)):
        has_data, at_bit = _read(body, 8 * at, 1)
        for band in range(3):
            if has_data and precincts[packet, band, 1] * precincts[packet, band, 2]:
                at_bit = _read_band(body, at_bit, precincts[packet, band], segments)
                if at_bit < 0:
                    return False
        at = (at_bit + 7) >> 3
        for band in range(3):
            precinct = precincts[packet, band]
            for y in range(precinct[2]):
                for x in range(precinct[1]):
                    block = precinct[0] + y * precinct[3] + x
                    segments[block, OFFSET] = at
                    at += segments[block, LENGTH]
    return at == len(body)
