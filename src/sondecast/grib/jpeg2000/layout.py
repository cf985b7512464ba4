"""How an image divides into sub-bands, precincts and code-blocks (T.800 annex B)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sondecast.grib.bits import Integers

LL, HL, LH, HH = range(4)
"""A band's orientation: bit 0 is set if it is high-pass across, and bit 1 if down."""


class Band(NamedTuple):
    orientation: int
    width: int
    height: int
    block_width_log2: int
    block_height_log2: int
    first_block: int
    """Blocks are numbered band by band, and row by row within each."""
    blocks_across: int


@dataclass(frozen=True, eq=False)
class Layout:
    width: int
    height: int
    levels: int
    bands: list[Band]
    """In the codestream's order: the coarsest LL, then HL, LH and HH from coarse to fine."""
    block_count: int
    precincts: Integers
    """``[packet, band, 4]``: first block, blocks across, blocks down, and the band's row stride."""


@lru_cache(maxsize=64)
def layout_of(
    width: int, height: int, block_width_log2: int, block_height_log2: int, precinct_sizes: bytes
) -> Layout:
    levels = len(precinct_sizes) - 1
    bands: list[Band] = []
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
                Band(orientation, band_width, band_height, block_x, block_y, block_count, stride)
            )
            block_count += stride * rows
        packets.append(table)
    return Layout(width, height, levels, bands, block_count, np.concatenate(packets))


def _ceil_shift(value: int, places: int) -> int:
    return -(-value >> places)
