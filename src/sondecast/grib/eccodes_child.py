"""The far end of ``eccodes_process``: answers each request with values, or with a reason."""

import os
import pickle
import sys
from contextlib import suppress
from typing import Any

import numpy as np

# No packing can yield this, so it cannot be mistaken for a value as the default 9999 can.
_MISSING = 1.7e308
_BASE_MEMORY_BYTES, _MEMORY_BYTES_PER_POINT = 1 << 30, 64
_FILLER = b"\xff" * 512


def _decode(message: bytes, points: int, indexes: Any) -> Any:
    _limit("RLIMIT_DATA", _BASE_MEMORY_BYTES + 4 * len(message) + _MEMORY_BYTES_PER_POINT * points)
    values, ccsds_at = _values(message, points)
    if ccsds_at and _ends_early(message, ccsds_at, values):
        return "its data end before its last value"
    if indexes is not None:
        values = values[indexes]
    values[values == _MISSING] = np.nan
    return values


def _values(message: bytes, points: int) -> tuple[Any, int | None]:
    """The values, and the data section's offset if it is packed with CCSDS."""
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


def _ends_early(message: bytes, data_at: int, values: Any) -> bool:
    """ecCodes gives the least value for all that a CCSDS stream lacks, and reports nothing.

    So when a field ends on that value, see whether more bytes would have changed it.
    """
    coded = values[values != _MISSING]
    if len(coded) == 0 or coded[-1] != coded.min():
        return False
    longer = bytearray(message[:-4] + _FILLER + message[-4:])
    longer[8:16] = len(longer).to_bytes(8)
    longer[data_at : data_at + 4] = (len(longer) - 4 - data_at).to_bytes(4)
    return not np.array_equal(values, _values(bytes(longer), len(values))[0], equal_nan=True)


def _limit(name: str, most: int) -> None:
    """Where the system allows it. Windows has no such limits."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        kind = getattr(resource, name)
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _serve() -> None:
    _limit("RLIMIT_CORE", 0)  # An abort is expected, and must not leave a dump behind.
    # The library prints to standard output, which must not reach the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        try:
            answer = _decode(*request)
        except Exception as error:
            answer = str(error) or type(error).__name__
        pickle.dump(answer, answers, protocol=5)
        answers.flush()


if __name__ == "__main__":
    _serve()
