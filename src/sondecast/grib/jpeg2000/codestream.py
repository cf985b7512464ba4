"""The markers before the packets (T.800 annex A), and whether they describe our fast path.

That is one component, one tile, one layer, the reversible filter and the default block style.
"""

import struct
from dataclasses import dataclass

from sondecast.grib.errors import GribError
from sondecast.grib.jpeg2000.layout import Layout, layout_of

_START = b"\xff\x4f\xff\x51"
_END = b"\xff\xd9"
_SIZ, _COD, _QCD, _QCC, _SOT, _SOD = 0xFF51, 0xFF52, 0xFF5C, 0xFF5D, 0xFF90, 0xFF93
# Comments, and tables of lengths that repeat what the packets say.
_IGNORED = (0xFF64, 0xFF55, 0xFF57, 0xFF58)
# With one layer and one component, these three all mean "by resolution, then by precinct".
_PLAIN_PROGRESSIONS = (0, 1, 2)
_LARGEST_PRECINCT = 0xFF
_MOST_LEVELS = 16


@dataclass(frozen=True)
class Codestream:
    layout: Layout
    depth: int
    planes_by_band: list[int]
    body: slice


def read_codestream(data: memoryview, count: int) -> Codestream | None:
    if data[:4] != _START:
        return None
    try:
        return _read(data, count)
    except (struct.error, KeyError, IndexError) as error:
        raise GribError("the JPEG 2000 header is cut short or lacks a marker") from error


def _read(data: memoryview, count: int) -> Codestream | None:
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
        and data[end : end + 2] == _END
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
        layout=layout_of(width, height, block_x + 2, block_y + 2, precincts),
        depth=depth + 1,
        planes_by_band=[guard_bits + (step >> 3) - 1 for step in quantisation[1:]],
        body=slice(at + 2, end),
    )
