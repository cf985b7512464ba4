"""How a duct leaks, for the summaries' and the scores' kernels, which are compiled apart."""

from sondecast.grib.jit import inlined
from sondecast.physics.radio import summary, trapping

LEAK_DB = trapping.FIT.leak_db
LIFTED_LEAK_DB = (trapping.LIFTED_CUT_OFF2 - 1) * LEAK_DB


@inlined
def squared_cut_off(base_m: float, top_m: float, strength: float) -> float:
    """Return the square of a duct's cut-off in GHz."""
    mode_factor = summary.ELEVATED_MODE_FACTOR if base_m > 0 else summary.GROUND_MODE_FACTOR
    cut_off = summary.LIGHT_M_GHZ / mode_factor / (top_m - base_m)
    return cut_off * cut_off / strength
