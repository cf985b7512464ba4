"""Read a field's values from sections 5 to 7: its packing, its bitmap and its data.

Kernel modules are imported where they are used, as importing one loads or compiles it.
"""

import io
import math
import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sondecast.columns import Floats
from sondecast.grib.framing import GribError, Require, signed, unsigned
from sondecast.grib.grid import Indexes
from sondecast.grib.groups import MAX_WIDTH, MISSING, Groups, read_groups

SIMPLE, COMPLEX, DIFFERENCED, IEEE, JPEG_2000, PNG, CCSDS = 0, 2, 3, 4, 40, 41, 42
NAMES = {
    SIMPLE: "simple",
    COMPLEX: "complex",
    DIFFERENCED: "complex with differencing",
    JPEG_2000: "JPEG 2000",
    IEEE: "IEEE",
    PNG: "PNG",
    CCSDS: "CCSDS",
}
_OWN_TEMPLATES = (SIMPLE, COMPLEX, DIFFERENCED, JPEG_2000, PNG, CCSDS)
_CHUNK_VALUES = 1 << 16
_SUSPECT_VALUES_PER_BYTE = 1000
# Measured on real messages: past these shares of a grid, unpacking all of it is as quick.
_MOST_SAMPLED_SHARE = {SIMPLE: 0.15, COMPLEX: 0.3, DIFFERENCED: 0.3, JPEG_2000: 0.6, CCSDS: 0.4}

_BITMAP_PRESENT, _NO_BITMAP = 0, 255

_IEEE_BYTES = {1: 4, 2: 8, 3: 16}
_CODESTREAM_START = b"\xff\x4f\xff\x51"
# Neither deflate over one-bit pixels nor CCSDS's runs of zero blocks can do better.
_MAX_VALUES_PER_BYTE = 10_000

_CCSDS_PREDICTED = 8
# These say how an encoder's input lay in memory, which changes nothing in the stream.
_CCSDS_BYTE_LAYOUT = 2 | 4
_CCSDS_BLOCK_VALUES = (8, 16, 32, 64)
_CCSDS_MOST_BLOCKS = 4096

_GREY_MODES = {8: "L", 16: "I;16"}
_DEPTH_AT = 24


class Packing:
    """A field's coded values. Methods return ``None`` for what no kernel of ours can read."""

    def __init__(
        self,
        section: memoryview,
        message: memoryview,
        payload_at: int,
        size: int,
        require: Require | None = None,
    ) -> None:
        self._require, self._message_bytes = require, len(message)
        self.count, self.template = unsigned(section, 6, 4), unsigned(section, 10, 2)
        self._octets = np.frombuffer(message, np.uint8, count=payload_at + size)
        self._payload_at = payload_at
        self.constant: float | None = None
        """The one value of a field that has no data bits."""
        self._groups = self._ccsds = None
        payload = message[payload_at : payload_at + size]
        if self.count:
            _check_size(section, payload)
        if self.template not in _OWN_TEMPLATES:
            return

        self._width = unsigned(section, 20)
        (self._reference,) = struct.unpack_from(">f", section, 11)
        self._binary = _power(2, signed(section, 16, 2))
        self._decimal = _power(10, -signed(section, 18, 2))
        if not (math.isfinite(self._reference + self._binary * self._decimal)) or self._width > 64:
            raise GribError("the packing's scale or width is impossible")
        grouped = self.template in (COMPLEX, DIFFERENCED)
        if (unsigned(section, 32, 4) if grouped else self._width) == 0:
            self.constant = self._reference
        elif grouped and self.count:  # With no values, ecCodes leaves a stale header.
            self._groups = read_groups(section, payload, payload_at)
        elif self.template == SIMPLE:
            _require_room(8 * size >= self.count * self._width)
        elif self.template == CCSDS and self._width <= MAX_WIDTH:
            self._ccsds = _read_ccsds(section, payload_at)

    def is_cheaper_to_sample(self, share: float) -> bool:
        """Return whether ``sample`` beats ``unpack`` for an area that is this share of the grid."""
        return share <= _MOST_SAMPLED_SHARE.get(self.template, 0)

    def sample(self, positions: Indexes) -> Floats | None:
        """Return the values at distinct, ascending positions among the coded ones."""
        if self.constant is not None or self.count == 0:
            return np.full(len(positions), self.constant, np.float64)
        coded = self._coded(positions)
        if coded is None:
            return None
        values = self._scaled(coded)
        if self._groups and self._groups.missing_markers:
            values[coded == MISSING] = np.nan
        return values

    def unpack(self, dtype: DTypeLike, wanted: int) -> NDArray[Any] | None:
        """Return every coded value. Those after the first ``wanted`` may be NaN."""
        if self.constant is not None or self.count == 0:
            return np.full(self.count, self.constant, dtype)
        suspect = self.count > _SUSPECT_VALUES_PER_BYTE * len(self._octets)
        if suspect and (self._groups or self._ccsds):
            self._coded(np.empty(0, np.int64))  # Add the groups up before making room.
        if self._groups:
            from sondecast.grib import group_unpacker

            groups = self._groups_through(self._groups, wanted)
            out = np.empty(self.count, dtype)
            scaling = self._binary, self._reference, self._decimal
            _require_sound(group_unpacker.unpack(self._octets, groups, scaling, out))
            out[groups.values :] = np.nan
            return out
        self.require_all()
        if self.template == SIMPLE and self._width <= MAX_WIDTH:
            out = np.empty(self.count, dtype)
            for start in range(0, self.count, _CHUNK_VALUES):
                stop = min(start + _CHUNK_VALUES, self.count)
                out[start:stop] = self.sample(np.arange(start, stop))
            return out
        if self._ccsds:
            return self._unpack_ccsds(self._ccsds, dtype)
        if self.template == JPEG_2000:
            from sondecast.grib import jpeg2000

            pixels = jpeg2000.unpack(self._octets[self._payload_at :], self.count)
            return None if pixels is None else self._all_scaled(pixels, dtype)
        if self.template != PNG:
            return None
        coded = _png_values(self._octets[self._payload_at :].data, self._width)
        if coded is None:
            return None
        values: NDArray[Any] = self._scaled(np.arange(1 << self._width)).astype(dtype)[coded]
        return values

    def _unpack_ccsds(self, settings: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        from sondecast.grib import ccsds

        coded = np.empty(self.count + max(_CCSDS_BLOCK_VALUES), np.uint32)
        _require_sound(ccsds.unpack(self._octets, ccsds.Stream(*settings), coded))
        return self._all_scaled(coded, dtype)

    def _all_scaled(self, coded: NDArray[np.integer[Any]], dtype: DTypeLike) -> NDArray[Any]:
        out = np.empty(self.count, dtype)
        for start in range(0, self.count, _CHUNK_VALUES):
            chunk = slice(start, min(start + _CHUNK_VALUES, self.count))
            out[chunk] = self._scaled(coded[chunk])
        return out

    def _scaled(self, coded: NDArray[np.integer[Any]]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            values: Floats = coded * self._binary
            values += self._reference
            values *= self._decimal
        return values

    def require_all(self) -> None:
        """Require the whole of a message that is being read in part."""
        if self._require:
            self._require([(0, self._message_bytes)])

    def _groups_through(self, groups: Groups, values: int) -> Groups:
        """Require the groups that hold the first ``values``, and return them as a shorter field.

        Each value is a difference from those before it, so none of those can be left out.
        """
        if values >= self.count:
            self.require_all()
            return groups
        from sondecast.grib import group_unpacker

        if self._require:
            self._require([(0, groups.packed_at // 8)], 1)
        leading = group_unpacker.leading_groups(self._octets, groups, values)
        _require_sound(leading.values > 0)
        if self._require:
            self._require([(0, -(-leading.end // 8))])
        return leading

    def _coded(self, positions: Indexes) -> Indexes | None:
        out = np.empty(len(positions), np.int64)
        if self._groups:
            from sondecast.grib import group_sampler

            groups = self._groups
            if self._require:
                groups = self._groups_through(groups, int(positions.max(initial=0)) + 1)
            _require_sound(group_sampler.sample(self._octets, groups, positions, out))
            return out
        if self.template == JPEG_2000:
            from sondecast.grib import jpeg2000

            at, require = self._payload_at, self._require
            return jpeg2000.sample(self._octets[at:], self.count, positions, require, at)
        self.require_all()
        if self.template == SIMPLE and self._width <= MAX_WIDTH:
            return _simply_packed(self._octets, 8 * self._payload_at, self._width, positions)
        if self._ccsds:
            from sondecast.grib import ccsds

            _require_sound(ccsds.sample(self._octets, ccsds.Stream(*self._ccsds), positions, out))
            return out
        return None


def _simply_packed(
    octets: NDArray[np.uint8], first_bit: int, width: int, positions: Indexes
) -> Indexes:
    """Return the coded values at ``positions``, each from the eight bytes that end with it.

    It needs no kernel, so a model that is packed so never waits for one to be compiled.
    """
    words = np.ndarray(len(octets) - 7, ">i8", octets, strides=1)
    end_bits = first_bit + (positions + 1) * width
    coded: Indexes = (words[((end_bits + 7) >> 3) - 8] >> (-end_bits & 7)) & ((1 << width) - 1)
    return coded


class Bitmap:
    """Section 6, which marks the gridpoints that have a coded value."""

    def __init__(self, octets: memoryview, points: int, coded_values: int) -> None:
        if 8 * len(octets) < points:
            raise GribError("the bitmap is shorter than the grid")
        self._octets = np.frombuffer(octets, np.uint8, count=-(-points // 8))
        self._points, self._coded_values = points, coded_values

    @classmethod
    def read(cls, section: memoryview, points: int, coded_values: int) -> "Bitmap | None":
        """Return the section's bitmap, or ``None`` if every gridpoint has a value."""
        indicator = unsigned(section, 6)
        if indicator == _BITMAP_PRESENT:
            return cls(section[6:], points, coded_values)
        if indicator != _NO_BITMAP:
            raise GribError(
                f"the field uses predefined bitmap {indicator}, which is not in the file"
            )
        if coded_values != points:
            raise GribError(f"the field has {coded_values} values for {points} gridpoints")
        return None

    def mask(self) -> NDArray[np.bool_]:
        """Return whether each gridpoint has a value."""
        mask = np.unpackbits(self._octets, count=self._points).view(np.bool_)
        self._check(int(np.count_nonzero(mask)))
        return mask

    def rank(self, indexes: Indexes) -> tuple[NDArray[np.bool_], Indexes]:
        """Return which ascending gridpoints have a value, and its position among the coded ones."""
        from sondecast.grib import ones

        present, positions = np.empty(len(indexes), np.bool_), np.empty(len(indexes), np.int64)
        octets = self._octets if len(self._octets) >= 8 else np.pad(self._octets, (0, 8))
        self._check(ones.rank(octets, self._points, indexes, present, positions))
        return present, positions[present]

    def _check(self, set_bits: int) -> None:
        if set_bits != self._coded_values:
            raise GribError(f"the bitmap marks {set_bits} values, not {self._coded_values}")


def _read_ccsds(section: memoryview, payload_at: int) -> tuple[int, ...] | None:
    """Return the parts of a ``ccsds.Stream``, or ``None`` to leave a rare form to ecCodes.

    Those are signed values, the restricted set of options, padded intervals and odd block sizes.
    """
    flags, size, blocks = unsigned(section, 22), unsigned(section, 23), unsigned(section, 24, 2)
    if size == 0 or blocks == 0:
        raise GribError("the packing's blocks are empty")
    usual = size in _CCSDS_BLOCK_VALUES and blocks <= _CCSDS_MOST_BLOCKS
    if not usual or flags & ~(_CCSDS_PREDICTED | _CCSDS_BYTE_LAYOUT):
        return None
    predicted = int(flags & _CCSDS_PREDICTED > 0)
    return 8 * payload_at, unsigned(section, 6, 4), unsigned(section, 20), size, blocks, predicted


def _power(base: int, exponent: int) -> float:
    """Return a power by repeated multiplying or dividing, to match ecCodes in the last bit."""
    result = 1.0
    for _ in range(abs(exponent)):
        result = result * base if exponent > 0 else result / base
    return result


def _require_sound(sound: bool) -> None:
    if not sound:
        raise GribError("the packed groups do not add up to the field")


def _check_size(section: memoryview, payload: memoryview) -> None:
    """Raise unless ``payload`` can hold as many values as ``section`` (5) declares.

    ecCodes trusts the count, and invents the values that are lacking.
    """
    count, template = unsigned(section, 6, 4), unsigned(section, 10, 2)
    if template == IEEE:
        _require_room(count * _IEEE_BYTES.get(unsigned(section, 12), 4) <= len(payload))
    if template not in (JPEG_2000, PNG, CCSDS) or unsigned(section, 20) == 0:
        return
    if template != JPEG_2000:
        _require_room(count <= _MAX_VALUES_PER_BYTE * len(payload))
    pixels = _count_pixels(template, payload)
    if pixels not in (None, count):
        raise GribError(f"the image has {pixels:,} pixels for {count:,} values")


def _count_pixels(template: int, image: memoryview) -> int | None:
    if template == PNG:
        _require_room(len(image) >= 24)
        return unsigned(image, 17, 4) * unsigned(image, 21, 4)
    if template == JPEG_2000 and image[:4] == _CODESTREAM_START:
        _require_room(len(image) >= 24)
        right, bottom, left, top = (unsigned(image, octet, 4) for octet in (9, 13, 17, 21))
        return (right - left) * (bottom - top)
    return None


def _require_room(enough: bool) -> None:
    if not enough:
        raise GribError("the data section is too short for its values")


def _png_values(payload: memoryview, width_bits: int) -> NDArray[Any] | None:
    """Return a PNG's coded values, flat, or ``None`` to leave an odd or damaged image to ecCodes.

    Pillow reads the usual ones, as radar mosaics are too large to send to ecCodes and back.
    """
    from PIL.PngImagePlugin import PngImageFile

    try:
        # Decoding alone would not notice a wrong checksum.
        PngImageFile(io.BytesIO(payload)).verify()
        image = PngImageFile(io.BytesIO(payload))
        if image.mode != _GREY_MODES.get(width_bits) or payload[_DEPTH_AT] != width_bits:
            return None
        return np.asarray(image).ravel()
    except Exception:  # Pillow has no one type for "this is not a sound image".
        return None
