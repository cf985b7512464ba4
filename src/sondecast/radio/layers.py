"""Scores to the files of a layer: a Zarr group, and an image for each band."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from sondecast.contract.propagation import Bounds
from sondecast.grib.grid import Lattice
from sondecast.physics.radio import BANDS, Band
from sondecast.radio.images import SYNTHETIC_LABEL, canvas_for
from sondecast.radio.planes import Scores, Variable
from sondecast.radio.scoring import workers
from sondecast.radio.zarr_group import group_files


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
