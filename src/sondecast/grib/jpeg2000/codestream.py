"""Find each code-block's bytes in a JPEG 2000 codestream (T.800 annexes A and B).

The markers say how the image divides into sub-bands, precincts and code-blocks. The packet headers
(B.10) then say where each block lies.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sondecast.grib.framing import GribError
from sondecast.grib.jit import (
    OCTETS,
    Array,
    Integers,
    Octets,
    helper,
    index,
    inlined,
    kernel,
)

LL, HL, LH, HH = range(4)
"""A band's orientation: bit 0 is set if it is high-pass across, and bit 1 if down."""

_START = b"\xff\x4f\xff\x51"
_END = b"\xff\xd9"
_SIZ, _COD, _QCD, _QCC, _SOT, _SOD = 0xFF51, 0xFF52, 0xFF5C, 0xFF5D, 0xFF90, 0xFF93
# Comments, and tables of lengths that repeat what the packets say.
_IGNORED = (0xFF64, 0xFF55, 0xFF57, 0xFF58)
# With one layer and one component, these three all mean "by resolution, then by precinct".
_PLAIN_PROGRESSIONS = (0, 1, 2)
_LARGEST_PRECINCT = 0xFF
_MOST_LEVELS = 16

OFFSET, LENGTH, PASSES, ZERO_BIT_PLANES = range(4)
SEGMENT_COLUMNS = 4

_UNKNOWN = -1
_MOST_ZERO_BIT_PLANES = 64
_MOST_LENGTH_BITS = 32
_MOST_TIERS = 32


class SubBand(NamedTuple):
    """One sub-band of the wavelet transform, and its code-blocks."""

    orientation: int
    width: int
    height: int
    block_width_log2: int
    block_height_log2: int
    first_block: int
    """Blocks are numbered band by band, and row by row within each."""
    blocks_across: int


@dataclass(frozen=True, eq=False)
class ImageLayout:
    """How an image divides into sub-bands, precincts and code-blocks."""

    width: int
    height: int
    levels: int
    bands: list[SubBand]
    """In the codestream's order: the coarsest LL, then HL, LH and HH from coarse to fine."""
    block_count: int
    precincts: Integers
    """``[packet, band, 4]``: first block, blocks across, blocks down, and the band's row stride."""


@dataclass(frozen=True)
class Codestream:
    """What the markers say, and where the packets lie."""

    layout: ImageLayout
    depth: int
    bit_planes_by_band: list[int]
    body: slice


def read_codestream(data: memoryview, count: int) -> Codestream | None:
    """Return what the markers say, or ``None`` for a stream that our kernels cannot read.

    They read one component, one tile, one layer, the reversible filter and the default block style.
    """
    if data[:4] != _START:
        return None
    try:
        return _read_markers(data, count)
    except (struct.error, KeyError, IndexError) as error:
        raise GribError("the JPEG 2000 header is cut short or lacks a marker") from error


@inlined
def _read_bits(body: Octets, at_bit: int, count: int) -> tuple[int, int]:
    """Return ``count`` bits, and the position after them. Past the end there are only zeros."""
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
    """Return a tag tree's leaf, or ``limit`` if it is that or more, and the next position.

    With one layer a node is settled at its first visit, so only unsettled ones are walked.
    """
    tier = 0
    while tree[_node(tiers, tier, x, y)] == _UNKNOWN:
        tier += 1
    value = tree[_node(tiers, tier, x, y)]
    while tier:
        tier -= 1
        while value < limit:
            settled, at_bit = _read_bits(body, at_bit, 1)
            if settled:
                break
            value += 1
        tree[_node(tiers, tier, x, y)] = value
    return value, at_bit


@helper
def _passes(body: Octets, at_bit: int) -> tuple[int, int]:
    """Return the number of coding passes (table B.4), and the position after it.

    Each field that is all ones hands on to a wider one.
    """
    passes = 1
    for width in (1, 1, 2, 5, 7):
        value, at_bit = _read_bits(body, at_bit, width)
        passes += value
        if value != (1 << width) - 1:
            break
    return passes, at_bit


@helper
def _read_band(
    body: Octets,
    at_bit: int,
    precinct: Integers,
    segments: Integers,
    tiers: Integers,
    trees: Integers,
) -> int:
    """Read one band's part of a header. Return the position after it, or −1 if it is impossible."""
    first, across, down, stride = precinct[0], precinct[1], precinct[2], precinct[3]
    nodes = tier = 0
    while True:
        width, height = -(-across >> tier), -(-down >> tier)
        tiers[tier, 0], tiers[tier, 1] = nodes, width
        nodes, tier = nodes + width * height, tier + 1
        if width * height == 1:
            break
    # Above the root stands one more node, settled at zero.
    tiers[tier, 0], tiers[tier, 1] = nodes, 1
    inclusion, zero_bit_planes = trees[0], trees[1]
    for node in range(nodes + 1):
        inclusion[node] = zero_bit_planes[node] = _UNKNOWN if node < nodes else 0

    for y in range(down):
        for x in range(across):
            left_out, at_bit = _tag(body, at_bit, inclusion, tiers, x, y, 1)
            if left_out:
                continue
            block = first + y * stride + x
            segments[block, ZERO_BIT_PLANES], at_bit = _tag(
                body, at_bit, zero_bit_planes, tiers, x, y, _MOST_ZERO_BIT_PLANES
            )
            passes, at_bit = _passes(body, at_bit)
            length_bits, longer = 2, 1
            while longer:
                length_bits += 1
                longer, at_bit = _read_bits(body, at_bit, 1)
            segments[block, PASSES] = passes
            while passes > 1:
                passes, length_bits = passes >> 1, length_bits + 1
            if length_bits > _MOST_LENGTH_BITS:
                return -1
            segments[block, LENGTH], at_bit = _read_bits(body, at_bit, length_bits)
    return at_bit


def locate_blocks(
    body: Octets, precincts: Integers, segments: Integers, at: int
) -> tuple[int, int]:
    """Fill a zeroed row of ``segments`` for each block of the packets that begin at byte ``at``.

    Return where the last packet's header ends, and where its blocks do: −1 if it is impossible.
    """
    # Each tier of a tag tree has at most two thirds of the nodes of the one below.
    trees = np.empty((2, 3 * len(segments) + 1), np.int64)
    tiers = np.empty((_MOST_TIERS, 2), np.int64)
    return _locate_blocks(body, precincts, segments, at, tiers, trees)


_TABLE = Array(np.int64, 2)


@kernel(OCTETS, Array(np.int64, 3), _TABLE, int, _TABLE, _TABLE)
def _locate_blocks(
    body: Octets, precincts: Integers, segments: Integers, at: int, tiers: Integers, trees: Integers
) -> tuple[int, int]:
    header_end = at
    for packet in range(len(precincts)):
        has_data, at_bit = _read_bits(body, 8 * at, 1)
        for band in range(3):
            if has_data and precincts[packet, band, 1] * precincts[packet, band, 2]:
                at_bit = _read_band(body, at_bit, precincts[packet, band], segments, tiers, trees)
                if at_bit < 0:
                    return -1, -1
        at = header_end = (at_bit + 7) >> 3
        for band in range(3):
            precinct = precincts[packet, band]
            for y in range(precinct[2]):
                for x in range(precinct[1]):
                    block = precinct[0] + y * precinct[3] + x
                    segments[block, OFFSET] = at
                    at += segments[block, LENGTH]
    return header_end, at


@lru_cache(maxsize=64)
def _layout_of(
    width: int, height: int, block_width_log2: int, block_height_log2: int, precinct_sizes: bytes
) -> ImageLayout:
    levels = len(precinct_sizes) - 1
    bands: list[SubBand] = []
    packets, block_count = [], 0
    for resolution, size in enumerate(precinct_sizes):
        shrink, halved = levels - resolution, int(resolution > 0)
        span_x, span_y = size & 15, size >> 4
        down, across = np.indices(
            (_ceil_shift(height, shrink + span_y), _ceil_shift(width, shrink + span_x))
        ).reshape(2, -1)
        block_x = min(block_width_log2, span_x - halved)
        block_y = min(block_height_log2, span_y - halved)
        per_x, per_y = 1 << (span_x - halved - block_x), 1 << (span_y - halved - block_y)

        table = np.zeros((len(across), 3, 4), np.int64)
        for slot, orientation in enumerate((HL, LH, HH) if resolution else (LL,)):
            band_width = _ceil_shift(_ceil_shift(width, shrink) - (orientation & 1), halved)
            band_height = _ceil_shift(_ceil_shift(height, shrink) - (orientation >> 1), halved)
            stride, rows = _ceil_shift(band_width, block_x), _ceil_shift(band_height, block_y)
            table[:, slot, 0] = block_count + down * per_y * stride + across * per_x
            table[:, slot, 1] = np.clip(stride - across * per_x, 0, per_x)
            table[:, slot, 2] = np.clip(rows - down * per_y, 0, per_y)
            table[:, slot, 3] = stride
            bands.append(
                SubBand(orientation, band_width, band_height, block_x, block_y, block_count, stride)
            )
            block_count += stride * rows
        packets.append(table)
    return ImageLayout(width, height, levels, bands, block_count, np.concatenate(packets))


def _ceil_shift(value: int, places: int) -> int:
    return -(-value >> places)


def _read_markers(data: memoryview, count: int) -> Codestream | None:
    segments: dict[int, memoryview] = {}
    quantisation, at, tile_at = data[:0], 2, 0
    while (marker := struct.unpack_from(">H", data, at)[0]) != _SOD:
        (length,) = struct.unpack_from(">H", data, at + 2)
        if marker not in (_SIZ, _COD, _QCD, _QCC, _SOT, *_IGNORED):
            return None
        segment = data[at + 4 : at + 2 + length]
        # A tile's marker outranks the image's, and within each a component's outranks the default.
        if marker == _SOT:
            tile_at = at
            segments.pop(_QCC, None)
        elif marker == _QCC:
            quantisation = segment[1:]
        elif marker == _QCD and _QCC not in segments:
            quantisation = segment
        segments[marker] = segment
        at += 2 + length

    width, height, left, top, tile_width, tile_height, *origin, components, depth, dx, dy = (
        struct.unpack_from(">2x8IH3B", segments[_SIZ])
    )
    if left or top or any(origin) or (components, dx, dy) != (1, 1, 1) or depth > 30:
        return None
    if width * height != count:
        raise GribError(f"the JPEG 2000 image is {width} × {height}, for {count} values")

    style, progression, layers, levels, block_x, block_y, block_style, reversible = (
        struct.unpack_from(">BBHx5B", segments[_COD])
    )
    precincts = bytes(segments[_COD][10:]) if style else bytes([_LARGEST_PRECINCT] * (levels + 1))
    (tile_bytes,) = struct.unpack_from(">2xI", segments[_SOT])
    end = tile_at + tile_bytes if tile_bytes else len(data) - len(_END)
    if end > len(data):
        raise GribError("the JPEG 2000 data is cut short")
    is_plain = (
        tile_width >= width
        and tile_height >= height
        and (end + len(_END) == len(data) or data[end : end + 2] == _END)
        and style <= 1
        and progression in _PLAIN_PROGRESSIONS
        and (layers, block_style, reversible) == (1, 0, 1)
        and levels <= _MOST_LEVELS
        and block_x + block_y <= 8
        and len(precincts) == levels + 1
        and all(size & 15 >= 4 and size >> 4 >= 4 for size in precincts)
        and quantisation[0] & 31 == 0
        and len(quantisation) >= 3 * levels + 2
    )
    if not is_plain:
        return None
    guard_bits = quantisation[0] >> 5
    return Codestream(
        layout=_layout_of(width, height, block_x + 2, block_y + 2, precincts),
        depth=depth + 1,
        bit_planes_by_band=[guard_bits + (step >> 3) - 1 for step in quantisation[1:]],
        body=slice(at + 2, end),
    )
