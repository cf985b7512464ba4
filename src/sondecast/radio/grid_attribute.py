"""A layer's grid as a JSON attribute, so that a reader finds a place without its coordinates."""

from typing import Any

import msgspec

from sondecast.grib.grid import Lattice
from sondecast.grib.projections import ConformalCone, LatLon, Projection, RotatedPole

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
