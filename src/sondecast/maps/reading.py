"""Reads a published layer's stored integers, at some places or whole. It loads no kernel."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import google_crc32c
import msgspec
import numpy as np
from numcodecs import blosc
from numpy.typing import NDArray
from zarr.api.asynchronous import open_group
from zarr.core.sync import sync

from sondecast.columns import Floats
from sondecast.contract.maps import Layer
from sondecast.grib.grid import Indexes, Lattice
from sondecast.grib.projections import ConformalCone, LatLon, Projection, RotatedPole
from sondecast.maps.store import MapStore, StoreError
from sondecast.maps.variables import Arrays, Variable
from sondecast.storage import Storage
from sondecast.storage.bucket import explained

_ENTRY_BYTES, _CHECKSUM_BYTES = 16, 4
_PROJECTIONS: dict[str, type[Projection]] = {
    "latitude_longitude": LatLon,
    "rotated_pole": RotatedPole,
    "conformal_cone": ConformalCone,
}
_GRID_KEYS = ("columns", "rows", "first_x", "first_y", "step_x", "step_y")


def read_places(
    store: MapStore, layer: Layer, variables: Sequence[Variable], lats: Floats, lons: Floats
) -> tuple[NDArray[np.bool_], Arrays]:
    """Return which places are on the grid, and the variables in the nearest cell to each.

    Raises ``StoreError`` if the layer is damaged or gone.
    """
    with _as_store_error(store, layer):
        group = msgspec.json.decode(_required(store.storage, f"{layer.store}/zarr.json"))
        cells = _lattice_of(group["attributes"]["grid"]).place(lats, lons).indexes
        arrays = group["consolidated_metadata"]["metadata"]

        def read(variable: Variable) -> NDArray[Any]:
            name, dimension = variable.name, variable.dimension
            if name not in arrays and variable.may_be_missing:
                rows = [len(dimension.labels)] if dimension else []
                return np.full((*rows, len(cells)), variable.absent)
            return read_cells(store.storage, f"{layer.store}/{name}", arrays[name], cells)

        return cells >= 0, {variable.name: read(variable) for variable in variables}


def read_grid(
    store: MapStore, layer: Layer, variables: Sequence[Variable]
) -> tuple[Lattice, Arrays]:
    """Return the layer's grid, and the variables in every cell of it, row by row.

    Raises ``StoreError`` if the layer is damaged or gone.
    """
    return sync(_read_grid(store, layer, [variable.name for variable in variables]))


def read_cells(
    storage: Storage, folder: str, metadata: dict[str, Any], cells: Indexes
) -> NDArray[Any]:
    """Return some cells of one array, ``[..., cell]``. A negative cell gets the fill value.

    This reads the shard itself, as the Zarr 3 specification lays it out and ``layers`` writes it.
    A click on the map reads two hundred arrays, and Zarr's own machinery costs several times what
    their bytes do.
    """
    *leading, height, width = metadata["shape"]
    chunk_shape = metadata["codecs"][0]["configuration"]["chunk_shape"]
    *_, chunk_height, chunk_width = chunk_shape
    down, across = -(-height // chunk_height), -(-width // chunk_width)
    shard = f"{folder}/c{'.0' * len(chunk_shape)}"
    index = _shard_index(storage, shard, down * across)

    found = np.full((*leading, len(cells)), metadata["fill_value"], metadata["data_type"])
    rows, columns = np.divmod(cells, width)
    chunks = np.where(cells < 0, -1, rows // chunk_height * across + columns // chunk_width)
    for chunk in np.unique(chunks[chunks >= 0]):
        packed = _required(storage, shard, *map(int, index[chunk]))
        values = np.frombuffer(blosc.decompress(packed), found.dtype.newbyteorder("<"))
        its = chunks == chunk
        ys, xs = rows[its] % chunk_height, columns[its] % chunk_width
        found[..., its] = values.reshape(chunk_shape)[..., ys, xs]
    return found


def grid_attribute(lattice: Lattice) -> dict[str, Any]:
    """Describe a grid in JSON, so that a reader can find a place without reading coordinates."""
    name = next(name for name, kind in _PROJECTIONS.items() if type(lattice.projection) is kind)
    layout = {key: getattr(lattice, key) for key in _GRID_KEYS}
    description = {"projection": name, "parameters": lattice.projection, **layout}
    return dict(msgspec.to_builtins(description, enc_hook=float))


def _lattice_of(attribute: dict[str, Any]) -> Lattice:
    projection = msgspec.convert(attribute["parameters"], _PROJECTIONS[attribute["projection"]])
    return Lattice(projection, *(attribute[key] for key in _GRID_KEYS))


async def _read_grid(store: MapStore, layer: Layer, names: list[str]) -> tuple[Lattice, Arrays]:
    with _as_store_error(store, layer):
        files = store.storage.zarr_store()
        group = await open_group(files, path=layer.store, mode="r", zarr_format=3)
        lattice = _lattice_of(group.attrs["grid"])

        async def values(name: str) -> NDArray[Any]:
            array: Any = await group.getitem(name)
            # Zarr takes a lost file for an array with no values in it.
            if not await files.exists(f"{layer.store}/{name}/c{'.0' * array.ndim}"):
                raise FileNotFoundError(f"{name} is missing")
            return np.asarray(await array.getitem(...)).reshape(*array.shape[:-2], -1)

        return lattice, dict(zip(names, await asyncio.gather(*map(values, names)), strict=True))


def _shard_index(storage: Storage, shard: str, chunk_count: int) -> NDArray[np.uint64]:
    """Read each chunk's offset and length from the end of a shard."""
    size = chunk_count * _ENTRY_BYTES + _CHECKSUM_BYTES
    tail = _required(storage, shard, -size, size)
    entries, checksum = tail[:-_CHECKSUM_BYTES], tail[-_CHECKSUM_BYTES:]
    if google_crc32c.value(entries) != int.from_bytes(checksum, "little"):
        raise ValueError(f"the index of {shard} is damaged")
    return np.frombuffer(entries, "<u8").reshape(chunk_count, 2)


def _required(storage: Storage, name: str, start: int = 0, length: int | None = None) -> bytes:
    if (content := storage.read(name, start, length)) is None:
        raise FileNotFoundError(f"{name} is missing")
    return content


@contextmanager
def _as_store_error(store: MapStore, layer: Layer) -> Iterator[None]:
    with explained(store.storage.location):
        try:
            yield
        except (OSError, ValueError, LookupError, RuntimeError, msgspec.DecodeError) as error:
            raise StoreError(
                f"{store.storage.location}/{layer.folder} cannot be read ({error}); if it has not "
                f"just been pruned, delete that folder and run `{store.kind.fill_command}` again"
            ) from error
