"""The stored numbers at some pixels, from only the chunks that hold them.

Chunks are inflated here and not by h5py, whose lock would let only one granule work at a time.
"""

import zlib
from collections import defaultdict
from functools import partial

import numpy as np

from sondecast.columns import Floats
from sondecast.observed.satellite.hdf5 import Chunk, GranuleError, Variable, find_chunks
from sondecast.observed.satellite.navigation import Indexes, Pixels
from sondecast.wire import ByteRange, ContentError, Session
from sondecast.wire.remote_file import RemoteFile

_DEFLATE, _SHUFFLE, _FLETCHER32 = 1, 2, 3
# Pieces of the index lie between neighbouring chunks, and cost less than another request.
_JOINED_GAP_BYTES = 8 * 1024
_LONGEST_REQUEST_BYTES = 4 * 2**20
_LARGEST_CHUNK_BYTES = 64 * 2**20


def read_pixels(session: Session, file: RemoteFile, variable: Variable, pixels: Pixels) -> Floats:
    """Unscaled, and NaN where the file has no value or one outside its valid range."""
    height, width = _chunk_shape(variable)
    by_corner: dict[tuple[int, int], list[int]] = defaultdict(list)
    for n, (row, column) in enumerate(zip(pixels.rows, pixels.columns, strict=True)):
        by_corner[int(row - row % height), int(column - column % width)].append(n)
    within = pixels.rows % height * width + pixels.columns % width
    stored = np.full(len(within), np.nan)

    def take(run: list[Chunk], body: bytes) -> None:
        for chunk in run:
            start, its = chunk.first_byte - run[0].first_byte, by_corner[chunk.corner]
            stored[its] = _unpack(variable, chunk, body[start:][: chunk.size_bytes], within[its])

    for run in _runs(find_chunks(file, variable.name, by_corner) if by_corner else [], file.size):
        span = ByteRange(run[0].first_byte, _end(run[-1]) - 1)
        session.get(file.url, partial(take, run), span)

    (fill,) = _as_stored(variable, variable.numbers("_FillValue", np.nan))
    low, high = _as_stored(variable, variable.numbers("valid_range", -np.inf, np.inf, count=2))
    return np.where((stored != fill) & (stored >= low) & (stored <= high), stored, np.nan)


def _chunk_shape(variable: Variable) -> tuple[int, int]:
    if len(variable.shape) != 2 or not variable.chunk_shape or variable.dtype[1] not in "iuf":
        raise GranuleError(f"{variable.name} is not an image stored in chunks")
    if unknown := set(variable.filters) - {_DEFLATE, _SHUFFLE, _FLETCHER32}:
        raise GranuleError(f"{variable.name} is packed with the unknown HDF5 filter {min(unknown)}")
    if _chunk_bytes(variable) > _LARGEST_CHUNK_BYTES:
        raise GranuleError(f"the chunks of {variable.name} are impossibly large")
    height, width = variable.chunk_shape
    return height, width


def _chunk_bytes(variable: Variable) -> int:
    height, width = variable.chunk_shape or (0, 0)
    return height * width * np.dtype(variable.dtype).itemsize


def _runs(chunks: list[Chunk], file_bytes: int) -> list[list[Chunk]]:
    """Chunks that one request can fetch together."""
    runs: list[list[Chunk]] = []
    for chunk in sorted(chunks, key=lambda chunk: chunk.first_byte or 0):
        if not chunk.first_byte or not chunk.first_byte < _end(chunk) <= file_bytes:
            raise GranuleError("it is damaged: its index points outside the file")
        if (
            runs
            and 0 <= chunk.first_byte - _end(runs[-1][-1]) <= _JOINED_GAP_BYTES
            and _end(chunk) - runs[-1][0].first_byte <= _LONGEST_REQUEST_BYTES
        ):
            runs[-1].append(chunk)
        else:
            runs.append([chunk])
    return runs


def _end(chunk: Chunk) -> int:
    return chunk.first_byte + chunk.size_bytes


def _unpack(variable: Variable, chunk: Chunk, content: bytes, at: Indexes) -> Floats:
    damaged = ContentError(f"a chunk of {variable.name} is damaged")
    if chunk.skipped_filters and len(content) < _chunk_bytes(variable):
        raise damaged  # A writer only ever skips compression, so such a chunk has its full length.
    applied = [
        kind for n, kind in enumerate(variable.filters) if not chunk.skipped_filters >> n & 1
    ]
    size, dtype = _chunk_bytes(variable), _dtype(variable)
    if _DEFLATE in applied:
        inflater = zlib.decompressobj()
        try:
            content = inflater.decompress(content, size + 8)
        except zlib.error as error:
            raise damaged from error
        if not inflater.eof:  # Its checksum comes last.
            raise damaged
    # A Fletcher checksum follows the numbers, whichever side of deflate it is on.
    if not size <= len(content) <= size + 4 * (_FLETCHER32 in applied):
        raise damaged
    octets = np.frombuffer(content, np.uint8)
    if _SHUFFLE in applied:
        checked_first = _FLETCHER32 in applied[: applied.index(_SHUFFLE)]
        planes = octets[: size + 4 * checked_first].reshape(dtype.itemsize, -1)
        picked = planes[:, at].T.copy()
    else:
        picked = octets[:size].reshape(-1, dtype.itemsize)[at]
    return picked.view(dtype).ravel().astype(float)


def _dtype(variable: Variable) -> np.dtype[np.generic]:
    """Older files store unsigned numbers in signed types, and say so in an attribute."""
    is_unsigned = variable.attributes.get("_Unsigned") == "true"
    return np.dtype(variable.dtype.replace("i", "u") if is_unsigned else variable.dtype)


def _as_stored(variable: Variable, numbers: list[float]) -> list[float]:
    dtype = _dtype(variable)
    wraps = dtype.kind == "u"
    return [n % 256**dtype.itemsize if wraps and isinstance(n, int) else n for n in numbers]
