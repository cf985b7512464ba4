"""PNG packing (5.41) of a whole field. Radar mosaics are too large to send to ecCodes and back."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

_GREY_MODES = {8: "L", 16: "I;16"}
_DEPTH_AT = 24


def pixels(payload: memoryview, width_bits: int) -> NDArray[Any] | None:
    """The coded values, flat. ``None`` leaves an unusual or damaged image to ecCodes."""
    try:
        # Decoding alone would not notice a wrong checksum.
        PngImageFile(io.BytesIO(payload)).verify()
        image = PngImageFile(io.BytesIO(payload))
        if image.mode != _GREY_MODES.get(width_bits) or payload[_DEPTH_AT] != width_bits:
            return None
        return np.asarray(image).ravel()
    except Exception:  # Pillow has no one type for "this is not a sound image".
        return None
