"""What the summaries' and the scores' kernels share, so that each can be compiled alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.jit import inlined
from sondecast.physics.radio import refractivity, summary, trapping

Singles = NDArray[np.float32]


class Rules(NamedTuple):
    """The constants of the physics, as one argument for a kernel."""

    scale_height_m: float = summary.REFRACTIVITY_SCALE_HEIGHT_M
    lapse_depth_m: float = summary.LAPSE_DEPTH_M
    highest_top_m: float = summary.HIGHEST_TOP_M
    trapping_n_per_m: float = refractivity.CURVATURE_N_PER_M
    steep_n_per_m: float = summary.STEEP_N_PER_M
    spare_ghz: float = summary.SPARE_RANKED_AT_GHZ
    vhf_ghz: float = summary.RANKED_AT_GHZ[0]
    microwave_ghz: float = summary.RANKED_AT_GHZ[1]
    leak_db: float = trapping.FIT.leak_db
    lifted_leak_db: float = (trapping.LIFTED_CUT_OFF2 - 1) * leak_db
    microwave_scale_m: float = trapping.layer_scale_m(microwave_ghz)
    tunnel_db_per_m: float = trapping.FIT.tunnel_db / microwave_scale_m
    firm_m_units: float = trapping.FIRM_M_UNITS
    half_weight_depth_m: float = summary.HALF_WEIGHT_DEPTH_M
    strength_scale: float = summary.STRENGTH_SCALE_M_UNITS
    base_scale_m: float = summary.BASE_SCALE_M
    ground_cut_off: float = summary.LIGHT_M_GHZ / summary.GROUND_MODE_FACTOR
    elevated_cut_off: float = summary.LIGHT_M_GHZ / summary.ELEVATED_MODE_FACTOR


@inlined
def squared_cut_off(rules: Rules, base_m: float, top_m: float, strength: float) -> float:
    """Return the square of a duct's cut-off in GHz."""
    cut_off = (rules.elevated_cut_off if base_m > 0 else rules.ground_cut_off) / (top_m - base_m)
    return cut_off * cut_off / strength
