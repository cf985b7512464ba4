"""Derives a step's thermals in every cell, and packs its columns for the store."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import (
    GROUND_CLEARANCE_M,
    REQUIRED_ALOFT,
    REQUIRED_AT_SURFACE,
    Columns,
    Floats,
    Quantity,
)
from sondecast.grib.grid import Lattice
from sondecast.grib.jit import Singles
from sondecast.maps.variables import ABSENT
from sondecast.maps.zarr_group import compressed
from sondecast.physics.thermals import DEFAULT_SINK_MPS, Thermals
from sondecast.soaring.map.kernels.packing import pack_into, tile_into
from sondecast.soaring.map.kernels.thermals import derive_into, fractions_at_sink_into
from sondecast.soaring.map.table import (
    AT,
    AT_LEVEL,
    DERIVED,
    HEAD,
    LEVEL,
    SURFACE,
    Row,
    Table,
    levels_of,
)
from sondecast.soaring.map.tiles import SIDE, tile_counts
from sondecast.soaring.profiles import LEVEL_KEYS, SURFACE_KEYS

Flags = NDArray[np.bool_]

_KEYS = SURFACE_KEYS | LEVEL_KEYS
_IN_PASCALS = (Quantity.PRESSURE_PA, Quantity.SEA_LEVEL_PRESSURE_PA)
_HEATING = (Quantity.SENSIBLE_HEAT_FLUX_WM2, Quantity.LATENT_HEAT_FLUX_WM2, Quantity.PBL_DEPTH_M)
_AIR = (Quantity.HEIGHT_M, Quantity.TEMPERATURE_C, Quantity.DEW_POINT_DEPRESSION_K)


def table_of(columns: Columns, is_water: Flags) -> Table:
    """Return a step's table. A cell that lacks what a windgram needs has no values at all."""
    surface = {quantity: _singles(values) for quantity, values in columns.surface.items()}
    levels = {quantity: _singles(values) for quantity, values in columns.levels.items()}
    is_kept = kept_levels(columns)
    has_air = np.asarray(is_kept.any(axis=0))
    table = np.full((len(HEAD) + len(is_kept) * len(LEVEL), len(has_air)), ABSENT, np.int16)

    def pack(
        rows: Table, at: dict[str, int], row: Row, held: dict[Quantity, Any], kept: Flags
    ) -> None:
        quantity, (low, high) = _KEYS[row.key]
        if (values := held.get(quantity)) is None:
            return
        if quantity is Quantity.DEW_POINT_DEPRESSION_K:
            values = held[Quantity.TEMPERATURE_C] - values.clip(0)
        elif quantity is Quantity.WIND_DIRECTION_DEG:
            values = np.rint(values)
            values -= 360 * np.floor(values / 360)
        factor = row.per_unit / (100 if quantity in _IN_PASCALS else 1)
        pack_into(rows[at[row.key]], values, kept, low, high, factor, -row.zero * row.per_unit)

    for row in SURFACE:
        pack(table, AT, row, surface, has_air)
    for number, rows in enumerate(levels_of(table)):
        level = {quantity: values[number] for quantity, values in levels.items()}
        for row in LEVEL:
            pack(rows, AT_LEVEL, row, level, is_kept[number])
    thermals = fused(columns, is_kept, is_water)
    for row, values in zip(DERIVED, vars(thermals).values(), strict=True):
        pack_into(table[AT[row.key]], _singles(values), has_air, -np.inf, np.inf, row.per_unit, 0)
    return table


def kept_levels(columns: Columns) -> Flags:
    """Return the levels that ``Columns.above_ground`` keeps, where the surface is complete."""
    ground_m = columns.surface[Quantity.HEIGHT_M]
    is_kept: Flags = columns.levels[Quantity.HEIGHT_M] > ground_m + GROUND_CLEARANCE_M
    for quantity in (*REQUIRED_ALOFT, Quantity.PRESSURE_PA):
        is_kept &= np.isfinite(columns.aloft(quantity))
    is_kept &= np.all([np.isfinite(columns.at_surface(it)) for it in REQUIRED_AT_SURFACE], axis=0)
    return np.ascontiguousarray(is_kept)


def fused(columns: Columns, is_kept: Flags, is_water: Flags) -> Thermals:
    """Return what the corrected ``derive_thermals`` does, with NaN where no level is kept."""
    surface = _singles([*map(columns.at_surface, (*_AIR, *_HEATING)), is_water])
    aloft = (_singles(columns.aloft(quantity)) for quantity in (*_AIR, Quantity.PRESSURE_PA))
    derived = np.full((3, len(is_water)), np.nan)
    derive_into(derived, surface, is_kept, np.empty((4, len(is_kept) + 1)), *aloft)
    ground_m, (depth_m, thermal_mps, base_m) = surface[0].astype(float), derived
    top_m = lift_top_m(ground_m, depth_m, thermal_mps, base_m, DEFAULT_SINK_MPS)
    return Thermals(np.where(depth_m > 0, ground_m + depth_m, np.nan), thermal_mps, base_m, top_m)


def lift_top_m(
    ground_m: Floats, depth_m: Floats, thermal_mps: Floats, base_m: Floats, sink_mps: float
) -> Floats:
    """Return what the corrected ``usable_lift_top_m`` does."""
    fractions_at_sink_into(fractions := np.empty_like(depth_m), thermal_mps, sink_mps)
    return np.where(depth_m > 0, np.minimum(ground_m + depth_m * fractions, base_m), np.nan)


def pieces_of(table: Table, lattice: Lattice) -> Iterator[bytes]:
    """Yield the step's piece of each tile, row by row."""
    tile = np.empty((len(table), SIDE**2), np.uint16)
    for down, across in np.ndindex(tile_counts(lattice)):
        tile_into(tile, table, lattice.columns, down * SIDE, across * SIDE)
        yield compressed(tile)


def _singles(values: Any) -> Singles:
    return np.ascontiguousarray(values, np.float32)
