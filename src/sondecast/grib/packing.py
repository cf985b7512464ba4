"""Sections 5 and 7: coded values, read by the kernel for their packing.

Kernel modules are imported where they are used, as importing one loads or compiles it.
"""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sondecast.columns import Floats
from sondecast.grib import foreign_payload
from sondecast.grib.errors import GribError
from sondecast.grib.grid import Indexes
from sondecast.grib.groups import MAX_WIDTH, MISSING, read_groups
from sondecast.grib.octets import signed, unsigned

SIMPLE, COMPLEX, DIFFERENCED, JPEG_2000, PNG = 0, 2, 3, 40, 41
NAMES = {
    SIMPLE: "simple",
    COMPLEX: "complex",
    DIFFERENCED: "complex with differencing",
    JPEG_2000: "JPEG 2000",
    4: "IEEE",
    PNG: "PNG",
    42: "CCSDS",
}
_OWN_TEMPLATES = (SIMPLE, COMPLEX, DIFFERENCED, JPEG_2000, PNG)
_CHUNK_VALUES = 1 << 16
_SUSPECT_VALUES_PER_BYTE = 1000


class Packing:
    """A field's coded values. Methods return ``None`` for what no kernel of ours can read."""

    def __init__(
        self, section: memoryview, message: memoryview, payload_at: int, size: int
    ) -> None:
        self.count, self.template = unsigned(section, 6, 4), unsigned(section, 10, 2)
        self._octets = np.frombuffer(message, np.uint8, count=payload_at + size)
        self._payload_at = payload_at
        self.constant: float | None = None
        """The one value of a field that has no data bits."""
        self._groups = None
        payload = message[payload_at : payload_at + size]
        if self.count:
            foreign_payload.check_size(section, payload)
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
        elif self.template == SIMPLE and 8 * size < self.count * self._width:
            raise GribError("the data section is too short for its values")

    def sample(self, positions: Indexes) -> Floats | None:
        """The values at distinct, ascending positions among the coded ones."""
        if self.constant is not None or self.count == 0:
            return np.full(len(positions), self.constant, np.float64)
        coded = self._coded(positions)
        if coded is None:
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            values: Floats = (coded * self._binary + self._reference) * self._decimal
        if self._groups and self._groups.missing_markers:
            values[coded == MISSING] = np.nan
        return values

    def unpack(self, dtype: DTypeLike) -> NDArray[Any] | None:
        """Every coded value."""
        if self.constant is not None or self.count == 0:
            return np.full(self.count, self.constant, dtype)
        if self._groups:
            from sondecast.grib import group_unpacker

            if self.count > _SUSPECT_VALUES_PER_BYTE * len(self._octets):
                self._coded(np.empty(0, np.int64))  # Add the groups up before making room.
            out = np.empty(self.count, dtype)
            scaling = self._binary, self._reference, self._decimal
            _require_sound(group_unpacker.unpack(self._octets, self._groups, scaling, out))
            return out
        if self.template == SIMPLE and self._width <= MAX_WIDTH:
            out = np.empty(self.count, dtype)
            for start in range(0, self.count, _CHUNK_VALUES):
                stop = min(start + _CHUNK_VALUES, self.count)
                out[start:stop] = self.sample(np.arange(start, stop))
            return out
        return self._unpack_png(dtype) if self.template == PNG else None

    def _unpack_png(self, dtype: DTypeLike) -> NDArray[Any] | None:
        from sondecast.grib import png_payload

        coded = png_payload.pixels(self._octets[self._payload_at :].data, self._width)
        if coded is None:
            return None
        meanings = (np.arange(1 << self._width) * self._binary + self._reference) * self._decimal
        values: NDArray[Any] = meanings.astype(dtype)[coded]
        return values

    def _coded(self, positions: Indexes) -> Indexes | None:
        out = np.empty(len(positions), np.int64)
        if self._groups:
            from sondecast.grib import group_sampler

            _require_sound(group_sampler.sample(self._octets, self._groups, positions, out))
            return out
        if self.template == SIMPLE and self._width <= MAX_WIDTH:
            from sondecast.grib import simple_kernel

            simple_kernel.sample(self._octets, 8 * self._payload_at, self._width, positions, out)
            return out
        if self.template == JPEG_2000:
            from sondecast.grib import jpeg2000

            return jpeg2000.sample(self._octets[self._payload_at :], self.count, positions)
        return None


def _power(base: int, exponent: int) -> float:
    """By repeated multiplying or dividing, which is how ecCodes gets its last bit."""
    result = 1.0
    for _ in range(abs(exponent)):
        result = result * base if exponent > 0 else result / base
    return result


def _require_sound(sound: bool) -> None:
    if not sound:
        raise GribError("the packed groups do not add up to the field")
