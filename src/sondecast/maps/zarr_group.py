"""Writes arrays as the files of a Zarr 3 group that xarray opens.

We write them ourselves, as ``reading`` reads them: Zarr's own machinery costs more than the
compression does, and takes half a second to load.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import Any

import google_crc32c
import msgspec
import numpy as np
from numcodecs import VLenUTF8, blosc
from numpy.typing import NDArray

from sondecast.contract.maps import FORMAT_VERSION
from sondecast.grib.grid import Lattice, cell_centres
from sondecast.maps.reading import grid_attribute
from sondecast.maps.variables import Dimension, Variable

# A place is read from one small chunk of each array, and yet an array is only one file.
_CHUNK_CELLS = 90
_DEGREES_STEP = 1e-4
_CLOCK = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
_LITTLE_ENDIAN = {"name": "bytes", "configuration": {"endian": "little"}}
_BLOSC = {"cname": "zstd", "clevel": 1, "shuffle": "shuffle", "blocksize": 0}

Files = dict[str, bytes]
_Array = tuple[dict[str, Any], bytes]
"""An array's metadata, and its one file."""


class Group:
    """A group in a ``folder``. Each method returns the files to write, by their full names."""

    def __init__(self, folder: str, lattice: Lattice, chunk_cells: int = _CHUNK_CELLS) -> None:
        self._folder, self._lattice, self._chunk_cells = folder, lattice, chunk_cells
        self._arrays: dict[str, dict[str, Any]] = {}
        self._coordinates = ["latitude", "longitude"]

    def instant(self, name: str, instant: datetime) -> Files:
        """Add a time that holds for every variable that is added after it."""
        self._coordinates.append(name)
        return self._added(name, _plain(np.array(int(instant.timestamp())), (), _CLOCK))

    def times(self, name: str, instants: Sequence[datetime]) -> Files:
        """Add a dimension of time."""
        seconds = np.array([int(it.timestamp()) for it in instants], np.int64)
        return self._added(name, _plain(seconds, (name,), _CLOCK))

    def dimension(self, dimension: Dimension) -> Files:
        name, labels, units = dimension
        values = np.array(labels, object if isinstance(labels[0], str) else None)
        return self._added(name, _plain(values, (name,), {"units": units} if units else {}))

    def variable(
        self, variable: Variable, integers: NDArray[Any], along: str = "", **attributes: Any
    ) -> Files:
        """Add stored integers, ``[cell]``, or ``[row, cell]`` for its dimension or ``along``."""
        scale = {"units": variable.units, "scale_factor": float(variable.step)}
        about = {
            "long_name": variable.description,
            **(scale if variable.units else {}),
        } | attributes
        about |= {"coordinates": " ".join(self._coordinates), "_FillValue": variable.absent}
        rows = [variable.dimension.name] if variable.dimension else [along] if along else []
        grid = integers.reshape(*integers.shape[:-1], self._lattice.rows, self._lattice.columns)
        array = _sharded(grid, (*rows, "y", "x"), about, variable.absent, self._chunk_cells)
        return self._added(variable.name, array)

    def close(self, attributes: Mapping[str, Any]) -> Files:
        """Add the cells' places, and the group's own file, which describes every array."""
        files: Files = {}
        for name, array in _places(self._lattice).items():
            files |= self._added(name, array)
        grid = {"format_version": FORMAT_VERSION, "grid": grid_attribute(self._lattice)}
        listed = {"kind": "inline", "must_understand": False, "metadata": self._arrays}
        group = {"zarr_format": 3, "node_type": "group", "attributes": grid | dict(attributes)}
        described = msgspec.json.encode(group | {"consolidated_metadata": listed})
        return files | {f"{self._folder}/zarr.json": described}

    def _added(self, name: str, array: _Array) -> Files:
        self._arrays[name], content = array
        folder, chunk = f"{self._folder}/{name}", "c" + ".0" * len(array[0]["shape"])
        return {f"{folder}/zarr.json": msgspec.json.encode(array[0]), f"{folder}/{chunk}": content}


def compressed(values: NDArray[Any]) -> bytes:
    """Compress an array with Blosc and Zstandard, its numbers' bytes sorted by their place."""
    little = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
    return bytes(blosc.compress(little, b"zstd", 1, blosc.SHUFFLE, 0, typesize=values.itemsize))


@lru_cache(maxsize=2)
def _places(lattice: Lattice) -> dict[str, _Array]:
    """Return the cells' latitudes and longitudes. They are cached, as a run's hours share them."""
    arrays, names = {}, (("latitude", "degrees_north"), ("longitude", "degrees_east"))
    for (name, units), degrees in zip(names, cell_centres(lattice), strict=True):
        about = {"standard_name": name, "units": units, "scale_factor": _DEGREES_STEP}
        steps = np.rint(degrees / _DEGREES_STEP).astype(np.int32)
        arrays[name] = _sharded(steps, ("y", "x"), about, 0, _CHUNK_CELLS)
    return arrays


def _plain(values: NDArray[Any], dimensions: tuple[str, ...], about: Mapping[str, Any]) -> _Array:
    """Return a small array, which is not compressed."""
    metadata = _metadata(values, values.shape, dimensions, about)
    if values.dtype == object:
        text = {"data_type": "string", "fill_value": ""}
        codecs = [{"name": "vlen-utf8", "configuration": {}}]
        return metadata | text | {"codecs": codecs}, bytes(VLenUTF8().encode(values))
    content = values.astype(values.dtype.newbyteorder("<")).tobytes()
    return metadata | {"fill_value": 0, "codecs": [_LITTLE_ENDIAN]}, content


def _sharded(
    values: NDArray[Any],
    dimensions: tuple[str, ...],
    about: Mapping[str, Any],
    fill: int,
    chunk_cells: int,
) -> _Array:
    """Return a grid as one shard: its chunks, and then their index with its checksum."""
    *leading, rows, columns = values.shape
    down, across = -(-rows // chunk_cells), -(-columns // chunk_cells)
    height, width = -(-rows // down), -(-columns // across)
    padded = np.full((*leading, down * height, across * width), fill, values.dtype)
    padded[..., :rows, :columns] = values
    chunks = [
        compressed(padded[..., y : y + height, x : x + width])
        for y, x in product(range(0, down * height, height), range(0, across * width, width))
    ]
    sizes = np.array([*map(len, chunks)])
    index = np.column_stack([sizes.cumsum() - sizes, sizes]).astype("<u8").tobytes()
    checksum = google_crc32c.value(index).to_bytes(4, "little")
    packing = {"name": "blosc", "configuration": {"typesize": values.itemsize, **_BLOSC}}
    sharding = {
        "chunk_shape": [*leading, height, width],
        "codecs": [_LITTLE_ENDIAN, packing],
        "index_codecs": [_LITTLE_ENDIAN, {"name": "crc32c"}],
        "index_location": "end",
    }
    codecs = [{"name": "sharding_indexed", "configuration": sharding}]
    metadata = _metadata(values, padded.shape, dimensions, about)
    return metadata | {"fill_value": fill, "codecs": codecs}, b"".join([*chunks, index, checksum])


def _metadata(
    values: NDArray[Any],
    file_shape: tuple[int, ...],
    dimensions: tuple[str, ...],
    about: Mapping[str, Any],
) -> dict[str, Any]:
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": values.dtype.name,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": file_shape}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "dimension_names": dimensions,
        "attributes": about,
    }
