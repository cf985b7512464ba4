"""IEM's radar mosaics: a palette image, whose indexes are reflectivities, and a world file."""

import io
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from sondecast.columns import Floats
from sondecast.wire import ContentError

_MOST_PIXELS = 100_000_000
_ROWS_AT_ONCE = 400
# A storm fills a cell of 2 km. A mast or a wind farm does not.
_CELL_DEG = 0.02


class World(NamedTuple):
    """Where the centre of the top left pixel is, and a pixel's size."""

    north: float
    west: float
    step_deg: float


USUAL_WORLD = World(50, -126, 0.005)


def read_world(body: bytes) -> World:
    try:
        across, _, _, down, west, north = map(float, body.split())
    except ValueError as error:
        raise ContentError(f"the world file is not six numbers: {body[:60]!r}") from error
    if not (across > 0 and math.isclose(across, -down, rel_tol=1e-6) and abs(west + north) < 360):
        raise ContentError(f"the world file is not of square pixels on the earth: {body[:60]!r}")
    return World(north, west, -down)


def read_image(body: bytes) -> Image.Image | None:
    """``None`` for the blank that stands where a mosaic could not be made."""
    try:
        image = PngImagePlugin.PngImageFile(io.BytesIO(body))
        if image.width * image.height > _MOST_PIXELS:
            raise ContentError(f"the mosaic is {image.width} by {image.height}, which is too large")
        image.load()
    except (OSError, SyntaxError, ValueError) as error:
        raise ContentError(f"the mosaic is not a whole PNG image: {error}") from error
    return image if image.mode in ("P", "L") else None


def dbz_of(indexes: NDArray[np.uint8]) -> Floats:
    """NaN for index 0, which is both no echo and no radar."""
    return np.where(indexes > 0, indexes / 2 - 32.5, np.nan)


@dataclass(frozen=True)
class Mosaic:
    indexes: NDArray[np.uint8]
    world: World

    @classmethod
    def of(cls, image: Image.Image, world: World, cell_deg: float = _CELL_DEG) -> "Mosaic":
        """Pixels are averaged into cells, a strip at a time, as the image alone is 66 MB."""
        size = max(1, round(cell_deg / world.step_deg))
        rows, strips = size * math.ceil(_ROWS_AT_ONCE / size), []
        for top in range(0, image.height, rows):
            strip = image.crop((0, top, image.width, min(top + rows, image.height)))
            strips.append(np.asarray(Image.fromarray(np.asarray(strip)).reduce(size)))
        inset_deg = world.step_deg * (size - 1) / 2
        cells = World(world.north - inset_deg, world.west + inset_deg, size * world.step_deg)
        return cls(np.vstack(strips), cells)

    def indexes_at(self, lats: Floats, lons: Floats) -> NDArray[np.uint8]:
        """0 off the image."""
        (north, west, step_deg), (height, width) = self.world, self.indexes.shape
        rows, columns = np.rint([(north - lats) / step_deg, (lons - west) / step_deg]).astype(int)
        is_on = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        return np.where(is_on, self.indexes[rows * is_on, columns * is_on], 0).astype(np.uint8)

    def echoes(self, weakest_dbz: float) -> tuple[Floats, Floats, Floats]:
        """The latitudes, longitudes and reflectivities of the cells that are this strong."""
        north, west, step_deg = self.world
        rows, columns = np.nonzero(self.indexes >= 2 * (weakest_dbz + 32.5))
        return (
            north - step_deg * rows,
            west + step_deg * columns,
            dbz_of(self.indexes[rows, columns]),
        )
