"""Read a source document, which is one site's raw weather as JSON, and derive its profile."""

import json
from datetime import datetime
from typing import Annotated, Any

import msgspec
import numpy as np

from sondecast.clock import time_zone
from sondecast.columns import REQUIRED_ALOFT, REQUIRED_AT_SURFACE, Columns, Floats, Quantity
from sondecast.contract.encoding import VERSION_1_NAMES, Version
from sondecast.contract.profile import (
    Block,
    Instant,
    ProfileHead,
    ProfileSite,
    Run,
    Semantics,
    Slug,
)
from sondecast.errors import InputError, naming
from sondecast.physics.thermals import Physics
from sondecast.soaring.profiles import (
    LEVEL_KEYS,
    SMOKE_KEYS,
    SURFACE_KEYS,
    derive_step,
    encode_profile,
)

LIMIT_BYTES = 16 * 2**20
_LARGEST_NUMBER = 1e7
# Wider than any weather, but they catch the wrong unit and keep the physics finite.
_LIMITS = {
    "temperatureC": (-150, 100, "°C"),
    "dewPointDepressionC": (-50, 150, "°C"),
    "pressureHpa": (1, 1200, "hPa"),
    "seaLevelPressureHpa": (500, 1200, "hPa"),
    "pressurePa": (50_000, 120_000, "Pa"),
}
_IN_HECTOPASCALS = ("seaLevelPressureHpa", "pressureHpa")
# A source's names for a published key, where they differ from it.
_SOURCE_NAMES = {key: (key, old) for key, old in VERSION_1_NAMES.items()} | {
    "dewPointC": ("dewPointDepressionC",),
    "precipitationMmHr": ("precipitationMm", "precipitationMmHr"),
}


class _SourceJson(Block, frozen=True):
    reference_time: Instant
    generated_at: Instant
    site_id: Slug
    site_name: Annotated[str, msgspec.Meta(min_length=1)]
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)]
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=360)]
    model_elevation_m: Annotated[float, msgspec.Meta(ge=-1000, le=9500)]
    hours: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]
    time_zone: str | None = None


class _HourJson(Block, frozen=True):
    valid_at: Instant
    levels: list[dict[str, Any]]
    smoke: dict[str, Any] | None = None


def derive_profile(
    content: bytes, model: str, semantics: Semantics | None, version: Version, physics: Physics
) -> bytes:
    """Check a source document, in the names of either contract version, and return its profile.

    Gusts and rain are taken as instant, and smoke as passive, unless ``semantics`` says otherwise.
    """
    try:
        document = msgspec.convert(json.loads(content), _SourceJson)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        if b'"derived"' in content:
            raise InputError("this is a profile already; give the raw hours behind it") from error
        raise InputError(
            f"not a source document: {error}; see Input files in the manual"
        ) from error
    steps: dict[datetime, Columns] = {}
    for number, hour in enumerate(document.hours, 1):
        with naming(f"hour {number}"):
            columns = columns_of(hour, document.model_elevation_m)
            if steps.setdefault(columns.valid_at, columns) is not columns:
                raise InputError("an earlier hour has the same validAt")
    site = ProfileSite(
        document.site_id,
        document.site_name,
        document.latitude,
        document.longitude,
        document.model_elevation_m,
        time_zone(document.time_zone).key if document.time_zone else None,
    )
    run = Run(document.reference_time, document.generated_at)
    declared = semantics or Semantics()
    held = {quantity for columns in steps.values() for quantity in columns.surface}
    semantics = msgspec.structs.replace(
        declared,
        gust=(declared.gust or "instant") if Quantity.GUST_MPS in held else None,
        precipitation=declared.precipitation or "instantRate",
        smoke=(declared.smoke or "passive") if Quantity.SMOKE_SURFACE_UGM3 in held else None,
        physics=physics,
    )
    head = ProfileHead(schema_version=version, model=model, run=run, site=site, semantics=semantics)
    derived = (derive_step(steps[at], physics, version) for at in sorted(steps))
    return encode_profile(head, derived, 0)


def columns_of(hour: dict[str, Any], ground_m: float) -> Columns:
    """Check one source hour, and return it as the columns of a single point."""
    try:
        parts = msgspec.convert(hour, _HourJson)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from error
    surface = _numbers(hour, SURFACE_KEYS, REQUIRED_AT_SURFACE)
    surface[Quantity.HEIGHT_M] = ground_m
    if parts.smoke:
        surface |= _numbers(parts.smoke, SMOKE_KEYS, tuple(q for q, _ in SMOKE_KEYS.values()))
    levels = []
    for number, level in enumerate(parts.levels, 1):
        with naming(f"level {number}"):
            levels.append(_numbers(level, LEVEL_KEYS, (*REQUIRED_ALOFT, Quantity.PRESSURE_PA)))

    def stacked(quantity: Quantity) -> Floats:
        return np.array([level.get(quantity, np.nan) for level in levels], float).reshape(-1, 1)

    return Columns(
        parts.valid_at,
        {quantity: np.array([value], float) for quantity, value in surface.items()},
        {quantity: stacked(quantity) for quantity, _ in LEVEL_KEYS.values()},
    )


def _numbers(
    block: dict[str, Any], keys: dict[str, tuple[Quantity, Any]], required: tuple[Quantity, ...]
) -> dict[Quantity, float]:
    numbers = {}
    for key, (quantity, _) in keys.items():
        names = _SOURCE_NAMES.get(key, (key,))
        name = next((name for name in names if block.get(name) is not None), None)
        if name is None:
            if quantity in required:
                raise InputError(f"{names[0]} is missing")
            continue
        value = block[name]
        if type(value) not in (int, float) or not abs(value) < _LARGEST_NUMBER:
            raise InputError(f"{name} must be an ordinary number, not {value!r}")
        if name in _LIMITS:
            low, high, unit = _LIMITS[name]
            if not low <= value <= high:
                raise InputError(f"{name} is {value:g}; give it in {unit}, from {low} to {high}")
        # Rounding undoes the error of the product, so that 1013.215 hPa is still a tie in Pa.
        numbers[quantity] = round(100 * value, 6) if name in _IN_HECTOPASCALS else value
    return numbers
