"""Single pixels of a JPEG 2000 image (ITU-T T.800), without decoding the rest of it.

A pixel depends on a few wavelet coefficients at each level, and they lie in some sixteen of the
image's hundreds of code-blocks. Only those go through the arithmetic decoder, which is the cost.
"""

import numpy as np

from sondecast.grib.bits import Integers, Octets
from sondecast.grib.errors import GribError
from sondecast.grib.jpeg2000 import blocks, packets
from sondecast.grib.jpeg2000.codestream import read_codestream
from sondecast.grib.jpeg2000.synthesis import synthesis_for

# Past this, working out what each pixel needs costs more than decoding them all.
_MOST_PIXELS = 20_000
_MOST_PLANES = 30


def sample(octets: Octets, count: int, positions: Integers) -> Integers | None:
    """The pixels at ascending flat positions, or ``None`` for a stream that ecCodes must read."""
    stream = read_codestream(octets.data, count)
    if stream is None or len(positions) > _MOST_PIXELS:
        return None
    layout, body = stream.layout, octets[stream.body]
    segments = np.zeros((layout.block_count, packets.COLUMNS), np.int64)
    if not packets.locate_blocks(body, layout.precincts, segments):
        raise GribError("the JPEG 2000 packets do not fit their data")

    synthesis = synthesis_for(layout, positions.tobytes())
    segments = segments[synthesis.block_numbers]
    passes = segments[:, packets.PASSES]
    planes = np.take(stream.planes_by_band, synthesis.bands) - segments[:, packets.ZERO_PLANES]
    whole = (passes == 0) | ((passes == 3 * planes - 2) & (planes <= _MOST_PLANES))
    if not whole.all():
        return None  # Lossy: each decoder has its own guess at the bits that were left out.

    coefficients = np.empty(len(synthesis.picks), np.int64)
    if not blocks.decode(body, segments, synthesis.shapes, synthesis.picks, coefficients):
        raise GribError("a JPEG 2000 code-block is damaged")
    pixels = synthesis.pixels(coefficients) + (1 << stream.depth - 1)
    if (pixels >> stream.depth).any():
        raise GribError("the JPEG 2000 image is damaged: a value does not fit its bit depth")
    return pixels
