"""Reads a published layer's stored integers, at some places or whole. It loads no kernel."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import google_crc32c
import msgspec
import numpy as np
from numcodecs import blosc
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.contract.maps import Layer, ListedHour, MapHour
from sondecast.grib.grid import Indexes, Lattice
from sondecast.grib.projections import ConformalCone, LatLon, Projection, RotatedPole
from sondecast.maps.store import MapStore, StoreError
from sondecast.maps.variables import Arrays, Variable
from sondecast.storage import Storage

_log = logging.getLogger(__name__)

_ENTRY_BYTES, _CHECKSUM_BYTES = 16, 4
_PROJECTIONS: dict[str, type[Projection]] = {
    "latitude_longitude": LatLon,
    "rotated_pole": RotatedPole,
    "conformal_cone": ConformalCone,
}
_GRID_KEYS = ("columns", "rows", "first_x", "first_y", "step_x", "step_y")


class Shard:
    """The one file of an array, as the Zarr 3 specification lays it out and ``layers`` writes it.

    We read it ourselves: a click on the map reads two hundred arrays, and Zarr's own machinery
    costs several times what their bytes do.
    """

    def __init__(self, storage: Storage, folder: str, metadata: dict[str, Any]) -> None:
        *self._leading, self._height, self._width = metadata["shape"]
        self._chunk_shape = metadata["codecs"][0]["configuration"]["chunk_shape"]
        self._fill_value, self._dtype = metadata["fill_value"], np.dtype(metadata["data_type"])
        self.attributes: dict[str, Any] = metadata["attributes"]
        self._storage, self._name = storage, f"{folder}/c{'.0' * len(self._chunk_shape)}"

    def at(self, cells: Indexes) -> NDArray[Any]:
        """Return some cells, ``[..., cell]``. A negative cell gets the fill value."""
        index, (chunk_height, chunk_width) = self._index(), self._chunk_shape[-2:]
        if len(cells) == 1 and (cell := int(cells[0])) >= 0:  # A click, which needs no sorting out.
            row, column = divmod(cell, self._width)
            (down, y), (across, x) = divmod(row, chunk_height), divmod(column, chunk_width)
            packed = required(self._storage, self._name, *index[down, across].tolist())
            return self._unpacked(packed)[..., y, [x]]
        found = np.full((*self._leading, len(cells)), self._fill_value, self._dtype)
        rows, columns = np.divmod(cells, self._width)
        chunks = rows // chunk_height * index.shape[1] + columns // chunk_width
        for chunk in np.unique(chunks[cells >= 0]):
            packed = required(self._storage, self._name, *index.reshape(-1, 2)[chunk].tolist())
            its = chunks == chunk
            ys, xs = rows[its] % chunk_height, columns[its] % chunk_width
            found[..., its] = self._unpacked(packed)[..., ys, xs]
        return found

    def whole(self) -> NDArray[Any]:
        """Return every cell, ``[..., cell]``, row by row."""
        index, content = self._index().tolist(), required(self._storage, self._name)
        chunks = [[self._unpacked(content[at : at + size]) for at, size in row] for row in index]
        return np.block(chunks)[..., : self._height, : self._width].reshape(*self._leading, -1)

    def _index(self) -> NDArray[np.uint64]:
        """Read each chunk's offset and length, ``[down, across, 2]``, from the end of the file."""
        chunk_height, chunk_width = self._chunk_shape[-2:]
        down, across = -(-self._height // chunk_height), -(-self._width // chunk_width)
        size = down * across * _ENTRY_BYTES + _CHECKSUM_BYTES
        tail = required(self._storage, self._name, -size, size)
        entries, checksum = tail[:-_CHECKSUM_BYTES], tail[-_CHECKSUM_BYTES:]
        if google_crc32c.value(entries) != int.from_bytes(checksum, "little"):
            raise ValueError(f"the index of {self._name} is damaged")
        return np.frombuffer(entries, "<u8").reshape(down, across, 2)

    def _unpacked(self, packed: bytes) -> NDArray[Any]:
        values = np.frombuffer(blosc.decompress(packed), self._dtype.newbyteorder("<"))
        return values.reshape(self._chunk_shape)


def read_places(
    store: MapStore, layer: Layer, variables: Sequence[Variable], lats: Floats, lons: Floats
) -> tuple[NDArray[np.bool_], Arrays]:
    """Return which places are on the grid, and the variables in the nearest cell to each.

    Raises ``StoreError`` if the layer is damaged or gone.
    """
    return read_cells(store, layer, variables, lambda lattice: lattice.place(lats, lons).indexes)


def read_cells(
    store: MapStore,
    layer: Layer,
    variables: Sequence[Variable],
    cells_on: Callable[[Lattice], Indexes],
) -> tuple[NDArray[np.bool_], Arrays]:
    """Do as ``read_places`` does, for a caller that finds the cells itself. −1 is off the grid."""
    with opened(store, layer) as (lattice, shards):
        cells = cells_on(lattice)

        def read(variable: Variable) -> NDArray[Any]:
            if variable.name not in shards and variable.may_be_missing:
                return _no_values(variable, len(cells))
            return shards[variable.name].at(cells)

        return cells >= 0, {variable.name: read(variable) for variable in variables}


class Finest(NamedTuple):
    """One time at some places, each from the finest layer that has it."""

    sources: NDArray[np.int64]
    """Each place's layer, as its position in ``ListedHour.layers``, or −1 if none has the place."""
    stored: Arrays


def read_finest(
    store: MapStore, hour: ListedHour, read: Callable[[MapHour], tuple[NDArray[np.bool_], Arrays]]
) -> Finest | None:
    """Read an hour's layers, finest first, until each place has a value.

    ``read`` gives what ``read_places`` does, for all of the map's variables. A layer that cannot
    be read is passed over with a warning, and ``None`` means that none could be.
    """
    found, variables = None, store.kind.variables
    for number, layer in enumerate(hour.layers):
        try:
            is_on_grid, stored = read(layer)
        except StoreError as error:
            _log.warning("%s", error)
            continue
        # A mesh is stored on a rectangle, whose corners have nothing.
        is_taken = is_on_grid & np.any([_has_value(it, stored) for it in variables], axis=0)
        if found is None:
            found = Finest(np.where(is_taken, number, -1), stored)
        else:
            is_better = _has_value(variables[0], stored) & ~_has_value(variables[0], found.stored)
            is_taken &= is_better | (found.sources < 0)
            merged = {
                name: np.where(is_taken, stored[name], it) for name, it in found.stored.items()
            }
            found = Finest(np.where(is_taken, number, found.sources), merged)
        if _has_value(variables[0], found.stored).all():
            break
    return found


def read_grid(
    store: MapStore, layer: Layer, variables: Sequence[Variable]
) -> tuple[Lattice, list[NDArray[Any]]]:
    """Return the layer's grid, and each variable in every cell of it, row by row.

    Raises ``StoreError`` if the layer is damaged or gone.
    """
    with opened(store, layer) as (lattice, shards), ThreadPoolExecutor() as pool:

        def read(variable: Variable) -> NDArray[Any]:
            if variable.name not in shards and variable.may_be_missing:
                return _no_values(variable, lattice.rows * lattice.columns)
            return shards[variable.name].whole()

        return lattice, [*pool.map(read, variables)]


def grid_attribute(lattice: Lattice) -> dict[str, Any]:
    """Describe a grid in JSON, so that a reader can find a place without reading coordinates."""
    name = next(name for name, kind in _PROJECTIONS.items() if type(lattice.projection) is kind)
    layout = {key: getattr(lattice, key) for key in _GRID_KEYS}
    description = {"projection": name, "parameters": lattice.projection, **layout}
    return dict(msgspec.to_builtins(description, enc_hook=float))


def _no_values(variable: Variable, cells: int) -> NDArray[Any]:
    rows = [len(variable.dimension.labels)] if variable.dimension else []
    return np.full((*rows, cells), variable.absent, np.uint8 if variable.is_byte else np.int16)


def _has_value(variable: Variable, stored: Arrays) -> NDArray[np.bool_]:
    return np.asarray((np.atleast_2d(stored[variable.name]) != variable.absent).any(axis=0))


def required(storage: Storage, name: str, start: int = 0, length: int | None = None) -> bytes:
    """Read a layer's file, or a part of it, within ``opened``."""
    if (content := storage.read(name, start, length)) is None:
        raise FileNotFoundError(f"{name} is missing")
    return content


@contextmanager
def opened(store: MapStore, layer: Layer) -> Iterator[tuple[Lattice, dict[str, Shard]]]:
    """Give a layer's grid and its arrays by name. Damage that the block meets is a StoreError."""
    try:
        group = msgspec.json.decode(required(store.storage, f"{layer.store}/zarr.json"))
        grid = group["attributes"]["grid"]
        projection = msgspec.convert(grid["parameters"], _PROJECTIONS[grid["projection"]])
        shards = {
            name: Shard(store.storage, f"{layer.store}/{name}", metadata)
            for name, metadata in group["consolidated_metadata"]["metadata"].items()
            if len(metadata["shape"]) >= 2
        }
        yield Lattice(projection, *(grid[key] for key in _GRID_KEYS)), shards
    except (OSError, ValueError, LookupError, RuntimeError, msgspec.DecodeError) as error:
        raise StoreError(
            f"{store.storage.location}/{layer.folder} cannot be read ({error}); if it has not "
            f"just been pruned, delete that folder and run `{store.kind.fill_command}` again"
        ) from error
