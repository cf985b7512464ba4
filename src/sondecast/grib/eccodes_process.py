"""Decode with ecCodes, in a child process, the packings that no kernel of ours reads.

The library aborts on some damaged messages, and some builds of it are not thread-safe. In a child,
the worst that it can do is to cost one message.
"""

import numpy as np

from sondecast.child import Child, ChildCrashError, ChildError
from sondecast.columns import Floats
from sondecast.grib.framing import GribError
from sondecast.grib.grid import Indexes

_DEADLINE_S = 60
_BASE_MEMORY_BYTES, _MEMORY_BYTES_PER_POINT = 1 << 30, 64
# No packing can yield this, so it cannot be mistaken for a value as the default 9999 can.
_MISSING = 1.7e308
_FILLER = b"\xff" * 512

_child = Child()


def decode(message: bytes, points: int, indexes: Indexes | None = None) -> Floats:
    """Return all ``points`` values of a one-field message, or only those at ``indexes``."""
    memory_bytes = _BASE_MEMORY_BYTES + 4 * len(message) + _MEMORY_BYTES_PER_POINT * points
    try:
        return _child.call(
            _decode, message, points, indexes, deadline_s=_DEADLINE_S, memory_bytes=memory_bytes
        )
    except ChildCrashError as error:
        raise GribError("ecCodes crashed on this message") from error
    except ChildError as error:
        raise GribError(f"ecCodes cannot decode this message: {error}") from error


def _decode(message: bytes, points: int, indexes: Indexes | None) -> Floats:
    """Do the work of ``decode``. This and the functions below run in the child."""
    values, ccsds_at = _values(message, points)
    if ccsds_at and _ends_early(message, ccsds_at, values):
        raise ValueError("its data end before its last value")
    if indexes is not None:
        values = values[indexes]
    values[values == _MISSING] = np.nan
    return values


def _values(message: bytes, points: int) -> tuple[Floats, int | None]:
    """Return the values, and the data section's offset if it is packed with CCSDS."""
    import eccodes

    handle = eccodes.codes_new_from_message(message)
    try:
        size = eccodes.codes_get_size(handle, "values")
        if size != points:
            raise ValueError(f"it holds {size} values for {points} gridpoints")
        eccodes.codes_set(handle, "missingValue", _MISSING)
        values = eccodes.codes_get_values(handle)
        if message[7] == 2 and eccodes.codes_get(handle, "packingType") == "grid_ccsds":
            return values, eccodes.codes_get(handle, "offsetSection7")
        return values, None
    finally:
        eccodes.codes_release(handle)


def _ends_early(message: bytes, data_at: int, values: Floats) -> bool:
    """Return whether a CCSDS stream ends before its last value.

    ecCodes gives the least value for all that the stream lacks, and reports nothing. So when a
    field ends on that value, this tests whether more bytes would have changed it.
    """
    coded = values[values != _MISSING]
    if len(coded) == 0 or coded[-1] != coded.min():
        return False
    longer = bytearray(message[:-4] + _FILLER + message[-4:])
    longer[8:16] = len(longer).to_bytes(8)
    longer[data_at : data_at + 4] = (len(longer) - 4 - data_at).to_bytes(4)
    return not np.array_equal(values, _values(bytes(longer), len(values))[0], equal_nan=True)
