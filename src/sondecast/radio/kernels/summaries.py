"""Fills the summary table from a grid's levels, as ``summarise`` does."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.grib.jit import Array, Integers, Singles, helper, index, inlined, kernel
from sondecast.maps.variables import ABSENT, HIGHEST
from sondecast.physics.radio import Air, summary, trapping
from sondecast.physics.radio.refractivity import CURVATURE_N_PER_M
from sondecast.radio import summary_table
from sondecast.radio.kernels.leaks import LEAK_DB, LIFTED_LEAK_DB, squared_cut_off
from sondecast.radio.summary_table import BASE, FOOT, STRENGTH, TOP, SummaryTable

# Cells at a time, so that their levels stay in the first-level cache.
_TILE = 256


_MATRIX, _VECTOR = Array(np.float32, 2), Array(np.float32)
_WORK_SPACE = _MATRIX, *map(Array, (np.bool_, np.bool_, np.bool_, np.float64, np.float64, np.int64))
_PER_STEP = 1 / summary_table.row_steps()
_RISES_M = summary.VAPOUR_RISES_M
_VHF_GHZ, _MICROWAVE_GHZ = summary.RANKED_AT_GHZ
_MICROWAVE_SCALE_M = trapping.layer_scale_m(_MICROWAVE_GHZ)
_TUNNEL_DB_PER_M = trapping.FIT.tunnel_db / _MICROWAVE_SCALE_M


def summarise_into(
    out: SummaryTable, first: int, air: Air, ground_m: Floats, rain_mm_h: Floats
) -> None:
    """Fill the table from cell ``first`` on."""
    levels = air.height_m, air.pressure_hpa, air.temperature_k, air.vapour_hpa
    singles = [np.ascontiguousarray(it, np.float32) for it in (*levels, ground_m, rain_mm_h)]
    shapes = [air.height_m.shape] * 4 + [air.height_m.shape[1:]] * 2
    is_room = len(out) == summary_table.ROW_COUNT and 0 <= first <= out.shape[1] - len(ground_m)
    if [array.shape for array in singles] != shapes or not is_room:
        raise ValueError("the levels, the ground and the table are not of the same cells")
    z, p, t, e, ground, rain = singles
    work_space: list[Any] = [np.empty((len(z), _TILE), np.float32), *np.empty((3, _TILE), np.bool_)]
    work_space += [np.empty(len(z), dtype) for dtype in (np.float64, np.float64, np.int64)]
    _summarise(z, p, t, e, ground, rain, _PER_STEP, out, first, *work_space)


@inlined
def _weight(base_m: float, top_m: float, strength: float) -> float:
    """Return a duct's weight at an infinite frequency."""
    depth_m = top_m - base_m
    weight = (1 - math.exp(-strength / summary.STRENGTH_SCALE_M_UNITS)) * depth_m
    weight /= depth_m + summary.HALF_WEIGHT_DEPTH_M
    return weight * math.exp(-base_m / summary.BASE_SCALE_M) if base_m > 0 else weight


@inlined
def _stored(value: float) -> int:
    return math.floor(min(max(value + 0.5, -HIGHEST), HIGHEST)) if value == value else ABSENT


@inlined
def _keep_ducts(
    z: Floats,
    n: Floats,
    count: int,
    n_per_m: float,
    per_step: Floats,
    out: SummaryTable,
    layer: int,
    cell: int,
) -> None:
    """Store the duct of most weight for VHF at ``layer``, and then the best for microwaves."""
    best_spare = best_vhf = best_microwave = -math.inf
    spare = vhf = microwave = ABSENT, ABSENT, ABSENT, ABSENT
    level = 1
    while level < count:
        start_m_units = n[level - 1] + n_per_m * z[level - 1]
        top_m_units, top, foot_m = start_m_units, level - 1, z[level - 1]
        while top + 1 < count and n[top + 1] + n_per_m * z[top + 1] < top_m_units:
            top += 1
            top_m_units = n[top] + n_per_m * z[top]
        is_duct, level = top >= level, max(level, top + 1) + 1
        if not is_duct or z[top] > summary.HIGHEST_TOP_M:
            continue
        base_m, above = 0.0, 0.0
        for under in range(top - 1, -1, -1):
            excess = n[under] + n_per_m * z[under] - top_m_units
            if excess <= 0:
                base_m = z[under] + (z[under + 1] - z[under]) * excess / (excess - above)
                break
            above = excess
        strength = start_m_units - top_m_units
        weight = _weight(base_m, z[top], strength)
        cut_off = squared_cut_off(base_m, z[top], strength)
        # Rounding must not put an elevated duct on the ground, or leave a duct no depth.
        base = max(_stored(base_m * per_step[BASE]), int(base_m > 0))
        ceiling = max(_stored(z[top] * per_step[TOP]), base + 1)
        foot = min(max(_stored(foot_m * per_step[FOOT]), base), ceiling - 1)
        duct = base, ceiling, max(_stored(strength * per_step[STRENGTH]), 1), foot
        for_spare = weight / (1 + cut_off / summary.SPARE_RANKED_AT_GHZ**2)
        for_vhf = weight / (1 + cut_off / _VHF_GHZ**2)
        nearness = max(0.0, 1 - base_m / _MICROWAVE_SCALE_M) if base_m > 0 else 0.0
        leak_db = LEAK_DB + nearness * LIFTED_LEAK_DB
        leak_db *= cut_off / _MICROWAVE_GHZ**2
        for_microwave = -leak_db - _TUNNEL_DB_PER_M * base_m
        spare = duct if for_spare > best_spare else spare
        vhf = duct if for_vhf > best_vhf else vhf
        microwave = duct if for_microwave > best_microwave else microwave
        best_spare, best_vhf = max(best_spare, for_spare), max(best_vhf, for_vhf)
        best_microwave = max(best_microwave, for_microwave)
    for slot, duct in ((layer, spare if vhf == microwave else vhf), (layer + 1, microwave)):
        out[BASE + slot, cell], out[TOP + slot, cell] = duct[0], duct[1]
        out[STRENGTH + slot, cell], out[FOOT + slot, cell] = duct[2], duct[3]


@helper
def _sort_usable(
    height_m: Singles, n_units: Singles, ground_m: float, z: Floats, n: Floats, order: Integers
) -> int:
    """Order a column's levels as ``Air.above`` does, and return their count.

    ``order`` gets the place that each level had before.
    """
    count = 0
    for level in range(len(height_m)):
        above_m = np.float64(height_m[level]) - ground_m
        if not (above_m >= 0 and math.isfinite(n_units[level])):
            continue
        at = count
        while at and z[at - 1] > above_m:
            at -= 1
        if at and z[at - 1] == above_m:
            continue
        for moved in range(count, at, -1):
            z[moved], n[moved], order[moved] = z[moved - 1], n[moved - 1], order[moved - 1]
        z[at], n[at], order[at] = above_m, n_units[level], level
        count += 1
    return count


@kernel(*[_MATRIX] * 4, _VECTOR, _VECTOR, Array(np.float64), Array(np.int16, 2), int, *_WORK_SPACE)
def _summarise(
    height_m: Singles,
    pressure_hpa: Singles,
    temperature_k: Singles,
    vapour_hpa: Singles,
    ground_m: Singles,
    rain_mm_h: Singles,
    per_step: Floats,
    out: SummaryTable,
    first: int,
    n_units: Singles,
    is_irregular: NDArray[np.bool_],
    is_steep: NDArray[np.bool_],
    is_trapping: NDArray[np.bool_],
    z: Floats,
    n: Floats,
    order: Integers,
) -> None:
    levels, cells = height_m.shape
    # A little wide, as they only decide where to look.
    steep = np.float32(0.99 * summary.STEEP_N_PER_M)
    traps = np.float32(0.99 * CURVATURE_N_PER_M)
    for start in range(0, cells, _TILE):
        stop = min(start + _TILE, cells)
        size = stop - start
        is_irregular[:], is_steep[:], is_trapping[:] = False, False, False
        for level in range(levels):
            p, t = pressure_hpa[level, start:stop], temperature_k[level, start:stop]
            e, here = vapour_hpa[level, start:stop], n_units[level]
            for i in range(size):
                moist = (np.float32(72) + np.float32(3.75e5) / t[i]) * e[i]
                here[i] = (np.float32(77.6) * (p[i] - e[i]) + moist) / t[i]
            if level:
                low_m, high_m = height_m[level - 1, start:stop], height_m[level, start:stop]
                below = n_units[level - 1]
                for i in range(size):
                    rise_m, fall = high_m[i] - low_m[i], below[i] - here[i]
                    is_irregular[i] |= not ((rise_m > 0) & (abs(fall) < np.float32(np.inf)))
                    is_steep[i] |= fall > steep * rise_m
                    is_trapping[i] |= fall > traps * rise_m
        for row in range(len(out)):
            out[row, first + start : first + stop] = ABSENT

        for i in range(size):
            cell, at, ground = index(start + i), index(first + start + i), ground_m[start + i]
            out[summary_table.GROUND, at] = _stored(ground * per_step[summary_table.GROUND])
            out[summary_table.RAIN, at] = _stored(rain_mm_h[cell] * per_step[summary_table.RAIN])
            count = levels
            if is_irregular[i] or not height_m[0, cell] >= ground:
                count = _sort_usable(height_m[:, cell], n_units[:, i], ground, z, n, order)
                is_steep[i] = is_trapping[i] = True
            else:
                for level in range(levels):
                    z[level] = np.float64(height_m[level, cell]) - ground
                    n[level], order[level] = n_units[level, i], level
            over = 1
            while over < count and z[over] < z[0] + summary.LAPSE_DEPTH_M:
                over += 1
            if over >= count:
                continue
            share = (z[0] + summary.LAPSE_DEPTH_M - z[over - 1]) / (z[over] - z[over - 1])
            lapse = n[0] - n[over - 1] - (n[over] - n[over - 1]) * share
            sea_level_n = n[0] * math.exp((z[0] + ground) / summary.REFRACTIVITY_SCALE_HEIGHT_M)
            lowest = order[0]
            for row, value in (
                (summary_table.PRESSURE, np.float64(pressure_hpa[lowest, cell])),
                (summary_table.TEMPERATURE, np.float64(temperature_k[lowest, cell])),
                (summary_table.VAPOUR, np.float64(vapour_hpa[lowest, cell])),
                (summary_table.SEA_LEVEL_N, sea_level_n),
                (summary_table.LAPSE, lapse),
            ):
                out[row, at] = _stored(value * per_step[row])
            over = 1
            for step in range(len(_RISES_M)):
                target_m, row = z[0] + _RISES_M[step], summary_table.VAPOUR_ALOFT + step
                while over < count and z[over] < target_m:
                    over += 1
                if over < count:
                    low, high = vapour_hpa[order[over - 1], cell], vapour_hpa[order[over], cell]
                    share = (target_m - z[over - 1]) / (z[over] - z[over - 1])
                    out[row, at] = _stored((low + (high - low) * share) * per_step[row])
            if is_trapping[i]:
                _keep_ducts(z, n, count, CURVATURE_N_PER_M, per_step, out, 0, at)
            if is_steep[i]:
                _keep_ducts(z, n, count, summary.STEEP_N_PER_M, per_step, out, 2, at)
