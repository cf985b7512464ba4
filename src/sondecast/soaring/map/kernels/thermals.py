"""``physics.thermals.derive_thermals``, as corrected, fused into one pass over each column."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.grib.jit import Array, Singles, helper, kernel
from sondecast.physics import air
from sondecast.physics.air import (
    DRY_AIR_GAS_CONSTANT_JKGK,
    DRY_AIR_HEAT_CAPACITY_JKGK,
    DRY_LAPSE_K_PER_M,
    GRAVITY_MPS2,
    ZERO_CELSIUS_K,
)
from sondecast.physics.thermals import (
    LATENT_BUOYANCY_PER_K,
    MOST_MIXED_M,
    NO_LID_UNDER_M,
    PEAK_FRACTION,
    SATURATED_DEPRESSION_K,
    core_updraft_mps,
)

_BUOYANCY_PA = GRAVITY_MPS2 * DRY_AIR_GAS_CONSTANT_JKGK / DRY_AIR_HEAT_CAPACITY_JKGK
_PEAK_PER_MPS, _AT_TOP_PER_MPS = core_updraft_mps(np.ones(2), np.array([PEAK_FRACTION, 1])).tolist()
_GRID = Array(np.float32, 2, readonly=True)
_DOUBLES, _ROWS = Array(np.float64, readonly=True), Array(np.float64, 2)

# The plain formulas work on single numbers too, so the kernel calls those very functions.
for _formula in (
    air.magnus_exponent,
    air.mixing_ratio_kgkg,
    air.dew_point_from_mixing_ratio_c,
    air.pressure_below_pa,
    air.saturation_temperature_k,
):
    helper(_formula)
_plain: Any = air


@helper
def _depth_m(
    above_m: Floats, celsius: Floats, count: int, heating_wm2: float, own_depth_m: float
) -> float:
    """Return the boundary layer's depth. The ground is the first of the ``count`` heights."""
    for level in range(1, count):
        if celsius[0] - DRY_LAPSE_K_PER_M * above_m[level] > celsius[level]:
            continue
        if level == 1:
            if heating_wm2 <= 0:
                return 0.0
            most_m = max(above_m[1], NO_LID_UNDER_M)
            return float(
                above_m[1] if math.isnan(own_depth_m) else min(max(own_depth_m, 0), most_m)
            )
        below_m, below_c = above_m[level - 1], celsius[level - 1]
        lapse = (celsius[level] - below_c) / (above_m[level] - below_m)
        closing = DRY_LAPSE_K_PER_M + lapse
        if not 1e-5 <= abs(closing) < math.inf:
            return float(below_m)
        return float(max(0.0, (celsius[0] - below_c + lapse * below_m) / closing))
    return float(above_m[count - 1])


@helper
def _condensation_m(celsius: float, depression_k: float) -> float:
    kelvin = celsius + ZERO_CELSIUS_K
    rise_m = (
        kelvin - _plain.saturation_temperature_k(kelvin, kelvin - depression_k)
    ) / DRY_LAPSE_K_PER_M
    return 0.0 if depression_k <= 0 or rise_m < 0 else float(rise_m)


@helper
def _mixed_condensation_m(column: Floats, count: int, depth_m: float) -> float:
    above_m, celsius, depressions_k, pressures_pa = column[0], column[1], column[2], column[3]
    mixed_m = min(depth_m, MOST_MIXED_M)
    mean_c = mean_kgkg = last_c = last_kgkg = 0.0
    for level in range(count):
        dry_c = celsius[level] + DRY_LAPSE_K_PER_M * above_m[level]
        dew_point_c = celsius[level] - max(depressions_k[level], 0.0)
        ratio_kgkg = _plain.mixing_ratio_kgkg(dew_point_c, pressures_pa[level])
        if level and above_m[level] > above_m[level - 1]:
            within_m = min(above_m[level], mixed_m) - above_m[level - 1]
            middle = within_m / (2 * (above_m[level] - above_m[level - 1]))
            mean_c += (last_c + (dry_c - last_c) * middle) * within_m / mixed_m
            mean_kgkg += (last_kgkg + (ratio_kgkg - last_kgkg) * middle) * within_m / mixed_m
        if above_m[level] >= mixed_m:
            break
        last_c, last_kgkg = dry_c, ratio_kgkg
    dew_point_c = _plain.dew_point_from_mixing_ratio_c(mean_kgkg, pressures_pa[0])
    return _condensation_m(mean_c, mean_c - dew_point_c)


@helper
def _saturated_m(above_m: Floats, depressions_k: Floats, count: int) -> float:
    for level in range(count):
        if depressions_k[level] <= SATURATED_DEPRESSION_K:
            if level == 0:
                return 0.0
            below_m, below_k = above_m[level - 1], depressions_k[level - 1]
            fraction = (below_k - SATURATED_DEPRESSION_K) / (below_k - depressions_k[level])
            return float(below_m + fraction * (above_m[level] - below_m))
    return math.inf


@kernel(_ROWS, _GRID, Array(np.bool_, 2), _ROWS, *[_GRID] * 4)
def derive_into(
    derived: Floats,
    surface: Singles,
    is_kept: NDArray[np.bool_],
    column: Floats,
    heights_m: Singles,
    temperatures_c: Singles,
    depressions_k: Singles,
    pressures_pa: Singles,
) -> None:
    """Give each cell that has a kept level its layer's depth, w* and cloud base, as three rows.

    The rows of ``surface`` are the ground's height, the temperature, the depression, the sensible
    and the latent flux, and the model's own depth, and then 1 for water. Levels are in any order.
    ``column`` is work space, ``[4, levels + 1]``.
    """
    above_m, celsius = column[0], column[1]
    for cell in range(derived.shape[1]):
        ground_m, count = float(surface[0, cell]), 1
        above_m[0], celsius[0], column[2, 0] = 0, surface[1, cell], surface[2, cell]
        for level in range(len(heights_m)):
            if is_kept[level, cell]:
                place, height_m = count, np.float64(heights_m[level, cell]) - ground_m
                while above_m[place - 1] > height_m:
                    for row in range(4):
                        column[row, place] = column[row, place - 1]
                    place -= 1
                above_m[place], celsius[place] = height_m, temperatures_c[level, cell]
                column[2, place] = depressions_k[level, cell]
                column[3, place] = pressures_pa[level, cell]
                count += 1
        if count == 1:
            continue
        kelvin = celsius[0] + ZERO_CELSIUS_K
        heating_wm2 = surface[3, cell] + LATENT_BUOYANCY_PER_K * kelvin * surface[4, cell]
        depth_m = _depth_m(above_m, celsius, count, heating_wm2, np.float64(surface[5, cell]))
        column[3, 0] = _plain.pressure_below_pa(
            column[3, 1], above_m[1], (celsius[0] + celsius[1]) / 2
        )
        if depth_m > 0:
            rise_m = _mixed_condensation_m(column, count, depth_m)
        else:
            rise_m = _condensation_m(celsius[0], column[2, 0])
        convects = depth_m > 0 and heating_wm2 > 0 and surface[6, cell] == 0
        cubed = _BUOYANCY_PA / column[3, 0] * heating_wm2 * depth_m
        base_m = 0.0 if math.isnan(rise_m) else min(rise_m, _saturated_m(above_m, column[2], count))
        derived[0, cell] = depth_m
        derived[1, cell] = cubed ** (1 / 3) if convects else 0.0
        derived[2, cell] = ground_m + base_m


@kernel(Array(np.float64), _DOUBLES, float)
def fractions_at_sink_into(fractions: Floats, thermals_mps: Floats, sink_mps: float) -> None:
    """Find how far up its layer each core still beats the sink, or NaN if it never does.

    With t = ∛x the updraft is 4·w*·t·(1 − 0.8·t³), which is concave, so Newton's method comes down
    from the top without overshooting.
    """
    for cell in range(len(fractions)):
        share = sink_mps / thermals_mps[cell]
        root, step = 1.0, 1.0 if _AT_TOP_PER_MPS < share <= _PEAK_PER_MPS else 0.0
        while step > 1e-7:
            step = (4 * root * (1 - 0.8 * root**3) - share) / (4 - 12.8 * root**3)
            root -= step
        fractions[cell] = root**3 if share <= _PEAK_PER_MPS else math.nan
