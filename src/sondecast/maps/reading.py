"""A few cells of a layer, straight from its shards, as the Zarr 3 specification lays them out.

A click on the map reads two hundred arrays, and Zarr's own machinery costs several times what
their bytes do. ``zarr_group`` writes every array the one way that is read here.
"""

from typing import Any

import google_crc32c
import msgspec
import numpy as np
from numcodecs import blosc
from numpy.typing import NDArray

from sondecast.grib.grid import Indexes, Lattice
from sondecast.grib.projections import ConformalCone, LatLon, Projection, RotatedPole
from sondecast.storage import Storage

_ENTRY_BYTES, _CHECKSUM_BYTES = 16, 4


def cells_of(
    storage: Storage, folder: str, metadata: dict[str, Any], cells: Indexes
) -> NDArray[Any]:
    """``[..., cell]``, with the fill value where a cell is negative. Each chunk is read once."""
    *leading, height, width = metadata["shape"]
    chunk_shape = metadata["codecs"][0]["configuration"]["chunk_shape"]
    *_, chunk_height, chunk_width = chunk_shape
    down, across = -(-height // chunk_height), -(-width // chunk_width)
    shard = f"{folder}/c{'.0' * len(chunk_shape)}"
    index = _index(storage, shard, down * across)

    found = np.full((*leading, len(cells)), metadata["fill_value"], metadata["data_type"])
    rows, columns = np.divmod(cells, width)
    chunks = np.where(cells < 0, -1, rows // chunk_height * across + columns // chunk_width)
    for chunk in np.unique(chunks[chunks >= 0]):
        packed = _part(storage, shard, *map(int, index[chunk]))
        values = np.frombuffer(blosc.decompress(packed), found.dtype.newbyteorder("<"))
        its = chunks == chunk
        ys, xs = rows[its] % chunk_height, columns[its] % chunk_width
        found[..., its] = values.reshape(chunk_shape)[..., ys, xs]
    return found


def _index(storage: Storage, shard: str, chunk_count: int) -> NDArray[np.uint64]:
    """Each chunk's offset and length, from the shard's end."""
    size = chunk_count * _ENTRY_BYTES + _CHECKSUM_BYTES
    tail = _part(storage, shard, -size, size)
    entries, checksum = tail[:-_CHECKSUM_BYTES], tail[-_CHECKSUM_BYTES:]
    if google_crc32c.value(entries) != int.from_bytes(checksum, "little"):
        raise ValueError(f"the index of {shard} is damaged")
    return np.frombuffer(entries, "<u8").reshape(chunk_count, 2)


def _part(storage: Storage, shard: str, start: int, length: int) -> bytes:
    if (content := storage.read(shard, start, length)) is None:
        raise FileNotFoundError(f"{shard} is missing")
    return content


_PROJECTIONS: dict[str, type[Projection]] = {
    "latitude_longitude": LatLon,
    "rotated_pole": RotatedPole,
    "conformal_cone": ConformalCone,
}
_KEYS = ("columns", "rows", "first_x", "first_y", "step_x", "step_y")


def described(lattice: Lattice) -> dict[str, Any]:
    name = next(name for name, kind in _PROJECTIONS.items() if type(lattice.projection) is kind)
    layout = {key: getattr(lattice, key) for key in _KEYS}
    description = {"projection": name, "parameters": lattice.projection, **layout}
    return dict(msgspec.to_builtins(description, enc_hook=float))


def lattice_of(description: dict[str, Any]) -> Lattice:
    projection = msgspec.convert(description["parameters"], _PROJECTIONS[description["projection"]])
    return Lattice(projection, *(description[key] for key in _KEYS))
