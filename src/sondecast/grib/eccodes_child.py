"""The far end of ``eccodes_process``: answers each request with values, or with a reason."""

import os
import pickle
import sys
from typing import Any

import numpy as np

# No packing can yield this, so it cannot be mistaken for a value as the default 9999 can.
_MISSING = 1.7e308


def _decode(message: bytes, points: int, indexes: Any) -> Any:
    import eccodes

    handle = eccodes.codes_new_from_message(message)
    try:
        size = eccodes.codes_get_size(handle, "values")
        if size != points:
            return f"it holds {size} values for {points} gridpoints"
        eccodes.codes_set(handle, "missingValue", _MISSING)
        values = eccodes.codes_get_values(handle)
    finally:
        eccodes.codes_release(handle)
    if indexes is not None:
        values = values[indexes]
    values[values == _MISSING] = np.nan
    return values


def _serve() -> None:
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
