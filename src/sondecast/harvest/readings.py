"""What a harvest passes along: the fields that it wants, and what they read at the points."""

import logging
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from sondecast.columns import Floats
from sondecast.feeds.declaration import Row, Window
from sondecast.feeds.parameters import Parameter
from sondecast.grib import Field
from sondecast.physics.air import standard_height_m
from sondecast.sites import Site

log = logging.getLogger(__name__)

SYNTHETIC_MARK = b"sondecast synthetic"
_MARKER_TOLERANCE = 0.5
_HEIGHT_TOLERANCE_M = 1500


class Key(NamedTuple):
    """A parameter on a pressure level, or at its own surface when ``hpa`` is ``None``."""

    parameter: Parameter
    hpa: float | None = None

    def __str__(self) -> str:
        label = self.parameter.label
        return f"surface {label}" if self.hpa is None else f"{label} at {self.hpa:g} hPa"


TERRAIN = Key(Parameter.HEIGHT)


class Want(NamedTuple):
    row: Row
    hpa: int | None = None

    @property
    def key(self) -> Key:
        return Key(self.row.parameter, self.hpa)

    @property
    def name(self) -> str:
        return self.row.name.format(hpa=self.hpa)


@dataclass(frozen=True)
class Points:
    latitudes: Floats
    longitudes: Floats

    @classmethod
    def of(cls, sites: Iterable[Site]) -> "Points":
        return cls(*np.array([(site.latitude, site.longitude) for site in sites]).T.copy())


@dataclass(frozen=True, slots=True)
class Reading:
    """A field at the points, in the provider's units. ``start`` is where its window begins."""

    values: Floats
    window: Window
    start: datetime
    grid_bearings_rad: Floats | None
    """Set when wind components in this message run along the grid's axes."""
    synthetic: bool


Readings = dict[Key, Reading]


def join_members(readings: list[Reading]) -> Reading:
    """One reading whose points are every site of member 0, then of member 1, and so on."""
    bearings = [r.grid_bearings_rad for r in readings if r.grid_bearings_rad is not None]
    return replace(
        readings[0],
        values=np.concatenate([reading.values for reading in readings]),
        grid_bearings_rad=np.concatenate(bearings) if bearings else None,
    )


class ImplausibleError(ValueError):
    """A value that the parameter cannot physically have."""


def take_reading(
    field: Field,
    key: Key,
    points: Points,
    window: Window,
    start: datetime,
    markers: tuple[float, ...],
    factor: float = 1.0,
) -> Reading:
    """Sample a field, mask its "no value" markers, and hold the rest to physical limits."""
    values = field.sample(points.latitudes, points.longitudes)
    for marker in markers:
        values[np.abs(values - marker) <= _MARKER_TOLERANCE] = np.nan
    values *= factor
    low, high = key.parameter.limits
    if key.parameter is Parameter.HEIGHT and key.hpa:
        usual_m = standard_height_m(100 * key.hpa)
        low, high = usual_m - _HEIGHT_TOLERANCE_M, usual_m + _HEIGHT_TOLERANCE_M
    judged = values
    if window is Window.TOTAL and key.parameter is not Parameter.RAIN_TOTAL:
        judged = values / (field.product.valid_at - start).total_seconds()
    beyond = (judged < low) | (judged > high)
    if beyond.any():
        raise ImplausibleError(
            f"{key} is {judged[beyond][0]:g}, beyond the physical limits of {low:.6g} to {high:.6g}"
        )
    bearings = None
    if field.grid.winds_follow_grid:
        bearings = field.grid.locate(points.latitudes, points.longitudes).bearings_rad
    return Reading(values, window, start, bearings, field.local_use.startswith(SYNTHETIC_MARK))


class Warnings:
    """Says each thing once, however many hours or levels it holds for."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._said: dict[Hashable, object] = {}

    def once(self, topic: Hashable, message: str) -> None:
        token = object()  # setdefault is atomic, so only one thread gets its own token back.
        if self._said.setdefault(topic, token) is token:
            log.warning("%s: %s", self._source, message)
