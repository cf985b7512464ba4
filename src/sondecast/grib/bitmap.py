"""Section 6: which gridpoints have a coded value."""

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.errors import GribError
from sondecast.grib.grid import Indexes
from sondecast.grib.octets import unsigned

_PRESENT, _NONE = 0, 255


class Bitmap:
    def __init__(self, octets: memoryview, points: int, coded_values: int) -> None:
        if 8 * len(octets) < points:
            raise GribError("the bitmap is shorter than the grid")
        self._octets = np.frombuffer(octets, np.uint8, count=-(-points // 8))
        self._points, self._coded_values = points, coded_values

    @classmethod
    def read(cls, section: memoryview, points: int, coded_values: int) -> "Bitmap | None":
        indicator = unsigned(section, 6)
        if indicator == _PRESENT:
            return cls(section[6:], points, coded_values)
        if indicator != _NONE:
            raise GribError(
                f"the field uses predefined bitmap {indicator}, which is not in the file"
            )
        if coded_values != points:
            raise GribError(f"the field has {coded_values} values for {points} gridpoints")
        return None

    def mask(self) -> NDArray[np.bool_]:
        mask = np.unpackbits(self._octets, count=self._points).view(np.bool_)
        self._check(int(np.count_nonzero(mask)))
        return mask

    def rank(self, indexes: Indexes) -> tuple[NDArray[np.bool_], Indexes]:
        """Which of these gridpoints have a value, and where those lie among the coded values."""
        padded = np.zeros(8 * (self._points // 64 + 1), np.uint8)
        padded[: len(self._octets)] = self._octets
        words = padded.view(">u8")
        counts = np.bitwise_count(padded.view(np.uint64))
        before = np.cumsum(counts, dtype=np.int64) - counts

        def set_bits_before(index: Indexes) -> Indexes:
            # Two shifts, as one of 64 places is undefined.
            leading = words[index >> 6] >> np.uint64(1) >> (63 - (index & 63)).astype(np.uint64)
            total: Indexes = before[index >> 6] + np.bitwise_count(leading)
            return total

        self._check(set_bits_before(np.array([self._points])).item())
        positions = set_bits_before(indexes)
        present = set_bits_before(indexes + 1) > positions
        return present, positions[present]

    def _check(self, set_bits: int) -> None:
        if set_bits != self._coded_values:
            raise GribError(f"the bitmap marks {set_bits} values, not {self._coded_values}")
