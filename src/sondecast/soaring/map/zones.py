"""The time zones of a grid's cells."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.clock import zone_at
from sondecast.columns import Floats


class Zones(NamedTuple):
    names: list[str]
    longitudes: list[float]
    """Of a cell in each."""
    of_cells: NDArray[np.intp]
    """Each cell's position among them."""


def zones_of(latitudes: Floats, longitudes: Floats) -> Zones:
    found = [*map(zone_at, latitudes.tolist(), longitudes.tolist())]
    cells = {name: cell for cell, name in enumerate(found)}
    positions = {name: position for position, name in enumerate(cells)}
    of_cells = np.array([positions[name] for name in found])
    return Zones([*cells], longitudes[[*cells.values()]].tolist(), of_cells)
