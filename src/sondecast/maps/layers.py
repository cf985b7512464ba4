"""A layer's arrays as the files of a Zarr group, which xarray opens with its coordinates."""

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
from sondecast.maps.pictures import SYNTHETIC_LABEL, canvas_for
from sondecast.maps.reading import described
from sondecast.physics.radio import BANDS, Band
from sondecast.physics.radio.summary import VAPOUR_RISES_M
from sondecast.radio.scoring import workers
from sondecast.radio.summary_table import ABSENT, DUCT_LAYERS, NO_SCORE, Scores, Variable


@dataclass(frozen=True)
class Drawn:
    """Names are relative to the manifest."""

    files: dict[str, bytes]
    store: str
    images: dict[str, str]

    @property
    def size_bytes(self) -> int:
        return sum(map(len, self.files.values()))


def draw_layer(
    folder: str,
    lattice: Lattice,
    extent: Bounds,
    scores: Scores,
    variables: Iterable[tuple[Variable, NDArray[np.int16]]],
    times: Mapping[str, datetime],
    about: Mapping[str, str],
    *,
    synthetic: bool,
    pictured: Iterable[Band] = BANDS,
) -> Drawn:
    store, images = f"{folder}/scores.zarr", {it.name: f"{folder}/{it.name}.png" for it in pictured}
    title = SYNTHETIC_LABEL if synthetic else "Sondecast propagation forecast"
    attributes = {"title": title, "synthetic": int(synthetic), **about}
    with workers() as pool:
        group = pool.submit(group_files, lattice, scores, variables, times, attributes)
        canvas = canvas_for(lattice, extent)
        pictures = {
            images[band.name]: pool.submit(canvas.score_png, row, synthetic=synthetic)
            for band, row in zip(BANDS, scores, strict=True)
            if band.name in images
        }
        files = {f"{store}/{name}": content for name, content in group.result().items()}
        return Drawn(files | {name: png.result() for name, png in pictures.items()}, store, images)


Files = dict[str, Any]

# A place is read from one small chunk of each array, and yet an array is only one file.
_CHUNK_CELLS = 180
_COMPRESSOR = BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")
_DEGREES_STEP = 1e-4
_COORDINATES = "latitude longitude valid_time reference_time"


def group_files(
    lattice: Lattice,
    scores: Scores,
    variables: Iterable[tuple[Variable, NDArray[np.int16]]],
    times: Mapping[str, datetime],
    attributes: Mapping[str, Any],
) -> dict[str, bytes]:
    """By name within the group. ``times`` has at least the valid and the reference time."""
    files = dict(_coordinate_files(lattice))
    store = MemoryStore(files)
    header = {"format_version": FORMAT_VERSION, "grid": described(lattice), **attributes}
    group = zarr.open_group(store, mode="r+")
    group.update_attributes(header)
    for name, instant in times.items():
        clock = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        _add(group, name, np.array(int(instant.timestamp())), (), clock)

    shape = lattice.rows, lattice.columns
    about = {"long_name": "propagation index, 0 to 100", "coordinates": _COORDINATES}
    _add(group, "score", scores.reshape(-1, *shape), ("band", "y", "x"), about, NO_SCORE)
    for variable, integers in variables:
        about = {"long_name": variable.description, "units": variable.units}
        packing = {"scale_factor": float(variable.step), "coordinates": _COORDINATES}
        dimensions = (variable.dimension, "y", "x")[-integers.ndim - 1 :]
        values = integers.reshape(*integers.shape[:-1], *shape)
        _add(group, variable.name, values, dimensions, about | packing, ABSENT)
    # Zarr warns that this is not yet in its specification. Without it, xarray warns instead.
    warnings.filterwarnings("ignore", "Consolidated metadata is currently not part", UserWarning)
    zarr.consolidate_metadata(store)
    return {name: content.to_bytes() for name, content in files.items()}


@lru_cache(maxsize=2)
def _coordinate_files(lattice: Lattice) -> Files:
    """Every hour of a sweep has the same, so they are compressed once."""
    files: Files = {}
    group = zarr.create_group(MemoryStore(files))
    _add(group, "band", np.array([band.name for band in BANDS], "T"), ("band",), {})
    _add(group, "layer", np.array(DUCT_LAYERS, "T"), ("layer",), {})
    _add(group, "rise_m", np.array(VAPOUR_RISES_M), ("rise_m",), {"units": "m"})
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
