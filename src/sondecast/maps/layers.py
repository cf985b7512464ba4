"""Turns a grid's values into the files of a layer: a Zarr group that xarray opens, and images."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from sondecast.contract.maps import FORMAT_VERSION, Layer, MapHour
from sondecast.grib.grid import Lattice, cell_centres
from sondecast.maps.pictures import SYNTHETIC_LABEL, canvas_for
from sondecast.maps.reading import grid_attribute
from sondecast.maps.resources import thread_pool
from sondecast.maps.store import HOURS, RADAR, MapStore
from sondecast.maps.variables import Dimension, Picture, Variable

# A place is read from one small chunk of each array, and yet an array is only one file.
_CHUNK_CELLS = 180
_COMPRESSOR = BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")
_DEGREES_STEP = 1e-4
_COORDINATES = "latitude longitude valid_time reference_time"


def make_layer(
    store: MapStore,
    hour: MapHour,
    lattice: Lattice,
    values: Mapping[Variable, NDArray[Any]],
    pictures: Iterable[Picture],
    observed_at: datetime | None = None,
) -> tuple[Layer, dict[str, bytes]]:
    """Compress the stored integers in ``values``, and draw the ``pictures`` of them.

    Return the layer's record, and its files by their names, which are relative to the manifest.
    With ``observed_at``, it is a radar layer over the hour.
    """
    kind, synthetic = store.kind, hour.synthetic
    times = {"valid_time": hour.valid_at, "reference_time": hour.reference_time}
    if observed_at:
        times["observed_time"] = observed_at
        folder = store.new_folder(RADAR, f"{observed_at:%Y%m%dT%H%M}Z")
    else:
        folder = store.new_folder(HOURS, f"{hour.valid_at:%Y%m%dT%H}Z_f{hour.forecast_hour:02}")
    attributes = {
        "format_version": FORMAT_VERSION,
        "grid": grid_attribute(lattice),
        "title": SYNTHETIC_LABEL if synthetic else f"Sondecast {kind.folder} forecast",
        "synthetic": int(synthetic),
        "model": hour.model,
        "levels": hour.levels,
        "rain_source": "radar" if observed_at else hour.rain_source,
    }
    dimensions = tuple(dict.fromkeys(it.dimension for it in kind.variables if it.dimension))
    with thread_pool() as pool:
        group = pool.submit(_group_files, lattice, dimensions, values, times, attributes)
        canvas = canvas_for(lattice, hour.image_bounds)
        drawn = {
            it.name: pool.submit(canvas.png, it, values[it.variable], synthetic=synthetic)
            for it in pictures
        }
    images = {name: f"{folder}/{name}.png" for name in drawn}
    files = {f"{folder}/{kind.group_name}/{name}": it for name, it in group.result().items()}
    files |= {images[name]: png.result() for name, png in drawn.items()}
    layer = Layer(
        generated_at=store.now(),
        folder=folder,
        store=f"{folder}/{kind.group_name}",
        images=images,
        size_bytes=sum(map(len, files.values())),
        synthetic=synthetic,
    )
    return layer, files


def _group_files(
    lattice: Lattice,
    dimensions: tuple[Dimension, ...],
    values: Mapping[Variable, NDArray[Any]],
    times: Mapping[str, datetime],
    attributes: dict[str, Any],
) -> dict[str, bytes]:
    """Return the files of a Zarr group, by their names within it."""
    files = dict(_coordinate_files(lattice, dimensions))
    store = MemoryStore(files)
    group = zarr.open_group(store, mode="r+")
    group.update_attributes(attributes)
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
    attributes: dict[str, Any],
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
        attributes=attributes,
        chunk_key_encoding={"name": "default", "separator": "."},
        config={"write_empty_chunks": True},
        **layout,
    )
    array[...] = values
