"""Turns a grid's values into the files of a layer: a Zarr group that xarray opens, and images."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from sondecast.contract.maps import FORMAT_VERSION, Bounds
from sondecast.grib.grid import Lattice, cell_centres
from sondecast.maps.kind import MapKind
from sondecast.maps.pictures import SYNTHETIC_LABEL, canvas_for
from sondecast.maps.reading import grid_attribute
from sondecast.maps.resources import thread_pool
from sondecast.maps.variables import Dimension, Picture, Variable

# A place is read from one small chunk of each array, and yet an array is only one file.
_CHUNK_CELLS = 180
_COMPRESSOR = BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")
_DEGREES_STEP = 1e-4
_COORDINATES = "latitude longitude valid_time reference_time"


@dataclass(frozen=True)
class LayerFiles:
    """A layer in memory, ready to be added to the store. Names are relative to the manifest."""

    files: dict[str, bytes]
    store: str
    images: dict[str, str]

    @property
    def size_bytes(self) -> int:
        return sum(map(len, self.files.values()))


def layer_files(
    kind: MapKind,
    folder: str,
    lattice: Lattice,
    extent: Bounds,
    values: Mapping[Variable, NDArray[Any]],
    pictures: Iterable[Picture],
    times: Mapping[str, datetime],
    about: Mapping[str, str],
    *,
    synthetic: bool,
) -> LayerFiles:
    """Compress the stored integers in ``values``, and draw the ``pictures`` of them.

    ``times`` become coordinates, and must have ``valid_time`` and ``reference_time``. ``about``
    becomes attributes of the group.
    """
    store = f"{folder}/{kind.group_name}"
    title = SYNTHETIC_LABEL if synthetic else f"Sondecast {kind.folder} forecast"
    attributes = {"title": title, "synthetic": int(synthetic), **about}
    dimensions = tuple(dict.fromkeys(it.dimension for it in kind.variables if it.dimension))
    with thread_pool() as pool:
        group = pool.submit(_group_files, lattice, dimensions, values, times, attributes)
        canvas = canvas_for(lattice, extent)
        drawn = {
            it.name: pool.submit(canvas.png, it, values[it.variable], synthetic=synthetic)
            for it in pictures
        }
        images = {name: f"{folder}/{name}.png" for name in drawn}
        files = {f"{store}/{name}": content for name, content in group.result().items()}
        files |= {images[name]: png.result() for name, png in drawn.items()}
    return LayerFiles(files, store, images)


def _group_files(
    lattice: Lattice,
    dimensions: tuple[Dimension, ...],
    values: Mapping[Variable, NDArray[Any]],
    times: Mapping[str, datetime],
    attributes: Mapping[str, Any],
) -> dict[str, bytes]:
    """Return the files of a Zarr group, by their names within it."""
    files = dict(_coordinate_files(lattice, dimensions))
    store = MemoryStore(files)
    header = {"format_version": FORMAT_VERSION, "grid": grid_attribute(lattice), **attributes}
    group = zarr.open_group(store, mode="r+")
    group.update_attributes(header)
    for name, instant in times.items():
        clock = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        _add(group, name, np.array(int(instant.timestamp())), (), clock)

    for variable, integers in values.items():
        scale = {"units": variable.units, "scale_factor": float(variable.step)}
        about = {"long_name": variable.description, **(scale if variable.units else {})}
        rows = {it.name: len(it.labels) for it in [variable.dimension] if it}
        grid = integers.reshape(*rows.values(), lattice.rows, lattice.columns)
        about["coordinates"] = _COORDINATES
        _add(group, variable.name, grid, (*rows, "y", "x"), about, variable.absent)
    # Zarr warns that this is not yet in its specification. Without it, xarray warns instead.
    warnings.filterwarnings("ignore", "Consolidated metadata is currently not part", UserWarning)
    zarr.consolidate_metadata(store)
    return {name: content.to_bytes() for name, content in files.items()}


@lru_cache(maxsize=2)
def _coordinate_files(lattice: Lattice, dimensions: tuple[Dimension, ...]) -> dict[str, Any]:
    """Return a group that has only the coordinates. It is cached, as a run's hours share them."""
    files: dict[str, Any] = {}
    group = zarr.create_group(MemoryStore(files))
    for name, labels, units in dimensions:
        dtype = "T" if isinstance(labels[0], str) else None
        _add(group, name, np.array(labels, dtype), (name,), {"units": units} if units else {})
    names = ("latitude", "degrees_north"), ("longitude", "degrees_east")
    for (name, units), degrees in zip(names, cell_centres(lattice), strict=True):
        about = {"standard_name": name, "units": units, "scale_factor": _DEGREES_STEP}
        _add(group, name, np.rint(degrees / _DEGREES_STEP).astype(np.int32), ("y", "x"), about)
    return files


def _add(
    group: zarr.Group,
    name: str,
    values: NDArray[Any],
    dimensions: tuple[str, ...],
    attributes: Mapping[str, Any],
    absent: int | None = None,
) -> None:
    layout: dict[str, Any] = {}
    if values.ndim >= 2:
        counts = [-(-size // _CHUNK_CELLS) for size in values.shape[-2:]]
        chunk = [-(-size // count) for size, count in zip(values.shape[-2:], counts, strict=True)]
        layout = {
            "chunks": (*values.shape[:-2], *chunk),
            "shards": (*values.shape[:-2], *np.multiply(chunk, counts).tolist()),
            "compressors": _COMPRESSOR,
        }
    if absent is not None:
        layout["fill_value"], attributes = absent, {**attributes, "_FillValue": absent}
    array = group.create_array(
        name,
        shape=values.shape,
        dtype=values.dtype,
        dimension_names=dimensions,
        attributes=dict(attributes),
        chunk_key_encoding={"name": "default", "separator": "."},
        config={"write_empty_chunks": True},
        **layout,
    )
    array[...] = values
