"""Computes every band's score from the summary table, as ``physics.radio.score`` does."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.columns import Floats
from sondecast.grib.jit import Array, Singles, index, inlined, kernel
from sondecast.maps.variables import ABSENT, ABSENT_BYTE, HIGHEST
from sondecast.physics.radio import BANDS, scoring, trapping
from sondecast.physics.radio.gases import gas_db_per_km
from sondecast.physics.radio.rain import rain_db_per_km
from sondecast.physics.radio.refractivity import LAPSE_LIMITS_N_PER_KM, vapour_from_dew_point_hpa
from sondecast.physics.radio.scoring import standard_gas_db_per_km
from sondecast.radio import summary_table
from sondecast.radio.kernels.leaks import LEAK_DB, LIFTED_LEAK_DB, squared_cut_off
from sondecast.radio.summary_table import BASE, LAPSE, RAIN, STRENGTH, TOP, Scores, SummaryTable

_PRESSURES_HPA, _TEMPERATURES_K, _VAPOURS_HPA = (350.0, 1090.0), (195.0, 335.0), (0.0, 55.0)
"""Wider than the air just above any ground on earth."""
_PRESSURE_TERMS, _TEMPERATURE_TERMS, _VAPOUR_TERMS = 4, 5, 3
_NODES = 9
# Air that cannot exist counts for this little: only enough to keep the polynomial tame there.
_SUPERSATURATED_WEIGHT = 1e-3

_LEAK_ALOFT_DB, _STEEP_SHARE = trapping.FIT.leak_aloft_db, trapping.FIT.steep_share
_NEAR_DB = trapping.LIFTED_CUT_OFF2 * LEAK_DB - _LEAK_ALOFT_DB

_TILE = 256
_LAYERS = len(summary_table.DUCT_LAYERS)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)

_TABLE, _SCORES = Array(np.float32, 2), Array(np.uint8, 2)
_TABLES = Array(np.float64), *[_TABLE] * 5
_WORK_SPACE = _TABLE, Array(np.float32, 3), Array(np.bool_, 2), *[Array(np.float32)] * 5


@cache
def _gas_polynomials() -> Floats:
    """Fit each band's gas term as a polynomial, which spares each cell P.676's 79 lines.

    The result is in dB gained, ``[band, pressure, temperature, vapour]``, by the power of each
    input after it is scaled to ±1.
    """
    nodes = np.cos(np.linspace(0, np.pi, _NODES))
    x, y, w = (axis.ravel() for axis in np.meshgrid(nodes, nodes, nodes[::2]))
    pressure_hpa, temperature_k, anywhere_hpa = (
        np.interp(unit, (-1, 1), span)
        for unit, span in ((x, _PRESSURES_HPA), (y, _TEMPERATURES_K), (w, _VAPOURS_HPA))
    )
    saturated_hpa = vapour_from_dew_point_hpa(temperature_k - 273.15, pressure_hpa)
    possible_hpa = anywhere_hpa * np.minimum(1, 1.2 * saturated_hpa / _VAPOURS_HPA[1])
    vapour_hpa = np.concatenate([possible_hpa, anywhere_hpa])
    x, y, pressure_hpa, temperature_k = np.tile([x, y, pressure_hpa, temperature_k], 2)
    weights = np.repeat([1, _SUPERSATURATED_WEIGHT], len(w))[:, None]

    ghz = np.array([[band.frequency_ghz] for band in BANDS])
    absorbed = gas_db_per_km(ghz, pressure_hpa - vapour_hpa, temperature_k, vapour_hpa)
    gains_db = [
        band.reference_km * (standard_gas_db_per_km(band.frequency_ghz) - db_per_km)
        for band, db_per_km in zip(BANDS, absorbed, strict=True)
    ]
    shape = _PRESSURE_TERMS, _TEMPERATURE_TERMS, _VAPOUR_TERMS
    w = np.interp(vapour_hpa, _VAPOURS_HPA, (-1, 1))
    powers = np.polynomial.polynomial.polyvander3d(x, y, w, [terms - 1 for terms in shape])
    fitted = np.linalg.lstsq(weights * powers, weights * np.transpose(gains_db))[0]
    return np.reshape(fitted.T, (len(BANDS), *shape))


def score_into(out: Scores, hill_out: Scores, summaries: SummaryTable, cells: slice) -> None:
    """Fill in the scores on the ground, and those on a hill wherever they are higher."""
    shapes = [(len(bands), summaries.shape[1]) for bands in (BANDS, summary_table.HILL_BANDS)]
    if len(summaries) < summary_table.FOOT or [out.shape, hill_out.shape] != shapes:
        raise ValueError("the scores and the table are not of the same cells")
    first, last, _ = cells.indices(out.shape[1])
    work_space: list[Any] = [np.zeros((*it, _TILE), np.float32) for it in ([RAIN], [7, _LAYERS])]
    work_space += [np.empty((2, _LAYERS), np.bool_), *np.empty((5, _TILE), np.float32)]
    _score(summaries, out, hill_out, first, last, *tables(), *work_space)


@cache
def tables() -> tuple[Any, ...]:
    """Return the look-up tables that the kernel takes as arguments."""
    steps = summary_table.row_steps()
    linear = []
    for band in BANDS:
        bends, ghz, km = not band.is_line_of_sight, band.frequency_ghz, band.reference_km
        per_n, per_lapse = scoring.MOISTURE_DB_PER_N, scoring.GRADIENT_DB_PER_KM_PER_LAPSE * km
        tunnel_db_per_m = trapping.FIT.tunnel_db / trapping.layer_scale_m(ghz)
        ducting = scoring.free_space_gain_db(band), trapping.shadow_db(ghz), tunnel_db_per_m
        linear.append(
            (bends * per_n, bends * per_lapse, *ducting, 1 / trapping.layer_scale_m(ghz), ghz**-2)
        )
    rain_mm_h = steps[RAIN] * np.arange(HIGHEST + 1)
    rain_loss_db = [
        min(band.reference_km, scoring.RAIN_CELL_KM) * rain_db_per_km(band.frequency_ghz, rain_mm_h)
        for band in BANDS
    ]
    # For each input: what is taken off it, what it is then multiplied by, and its limits.
    inputs = np.zeros((RAIN, 4))
    spans = _PRESSURES_HPA, _TEMPERATURES_K, _VAPOURS_HPA
    for row, (low, high) in enumerate(spans, summary_table.PRESSURE):
        inputs[row] = (low + high) / 2, 2 / (high - low), -1, 1
    inputs[summary_table.SEA_LEVEL_N] = scoring.STANDARD_N, 1, -np.inf, np.inf
    usual = scoring.STANDARD_LAPSE_N_PER_KM
    inputs[LAPSE] = usual, 1, *(limit - usual for limit in LAPSE_LIMITS_N_PER_KM)
    widths_db = np.diff(scoring.SCALE_DB)
    scale = np.transpose(
        [scoring.SCALE_DB[:-1], widths_db, np.diff(scoring.SCALE_POINTS) / widths_db]
    )
    gas = _gas_polynomials().reshape(len(BANDS), -1)
    singles = (
        np.ascontiguousarray(it, np.float32) for it in (inputs, linear, gas, rain_loss_db, scale)
    )
    return steps, *singles


@inlined
def _add_gas(
    gain_db: Singles, terms: Singles, x: Singles, y: Singles, w: Singles, size: int
) -> None:
    """Add the gas term by Horner's rule.

    The inner loops have fixed lengths, so the outer one is vectorised.
    """
    for i in range(size):
        total = _ZERO
        for a in range(_PRESSURE_TERMS - 1, -1, -1):
            in_y = _ZERO
            for b in range(_TEMPERATURE_TERMS - 1, -1, -1):
                at = (a * _TEMPERATURE_TERMS + b) * _VAPOUR_TERMS
                in_y = in_y * y[i] + (terms[at] + w[i] * (terms[at + 1] + w[i] * terms[at + 2]))
            total = total * x[i] + in_y
        gain_db[i] += total


@inlined
def _rate(points: Singles, gain_db: Singles, scale: Singles, size: int) -> None:
    """Put gains on the scale, with a half added so that cutting them off rounds them."""
    points[:] = _HALF
    for from_db, width_db, per_db in scale:
        for i in range(size):
            points[i] += per_db * min(max(gain_db[i] - from_db, _ZERO), width_db)


@kernel(Array(np.int16, 2), _SCORES, _SCORES, int, int, *_TABLES, *_WORK_SPACE)
def _score(
    summaries: SummaryTable,
    out: Scores,
    hill_out: Scores,
    first: int,
    last: int,
    steps: Floats,
    inputs: Singles,
    linear: Singles,
    gas: Singles,
    rain_loss_db: Singles,
    scale: Singles,
    scaled: Singles,
    by_layer: Singles,
    counts: NDArray[np.bool_],
    gain_db: Singles,
    headroom_db: Singles,
    duct_db: Singles,
    hill_db: Singles,
    points: Singles,
) -> None:
    x, y = scaled[summary_table.PRESSURE], scaled[summary_table.TEMPERATURE]
    w = scaled[summary_table.VAPOUR]
    excess_n, excess_lapse = scaled[summary_table.SEA_LEVEL_N], scaled[LAPSE]
    # For the ground and for hills: what each layer would leak at 1 GHz, how much more if its base
    # were at the ground, and how far it counts.
    bases_m, leaks_db, nears_db, shares, hill_leaks_db, hill_nears_db, hill_shares = by_layer
    on_ground, on_hill = counts
    for start in range(first, last, _TILE):
        stop = min(start + _TILE, last)
        size = stop - start
        for row in range(summary_table.PRESSURE, RAIN):
            stored, into, step = summaries[row, start:stop], scaled[row], np.float32(steps[row])
            offset, factor, low, high = inputs[row]
            for i in range(size):
                into[i] = min(max((np.float32(stored[i]) * step - offset) * factor, low), high)
        for layer in range(_LAYERS):
            on_ground[layer] = on_hill[layer] = False
            shares[layer, :], hill_shares[layer, :] = _ZERO, _ZERO
            for i in range(size):
                cell = index(start + i)
                top = summaries[TOP + layer, cell]
                # The microwaves' best is nearly always VHF's too.
                if top == ABSENT or (layer % 2 and top == summaries[TOP + layer - 1, cell]):
                    continue
                base_m, top_m = summaries[BASE + layer, cell] * steps[BASE], top * steps[TOP]
                strength = summaries[STRENGTH + layer, cell] * steps[STRENGTH]
                cut_off = squared_cut_off(base_m, top_m, strength)
                is_duct = layer < _LAYERS // 2
                bases_m[layer, i], firmness = base_m, min(strength / trapping.FIRM_M_UNITS, 1)
                if is_duct:
                    leaks_db[layer, i], shares[layer, i] = LEAK_DB * cut_off, firmness
                    nears_db[layer, i] = cut_off * (LIFTED_LEAK_DB if base_m else 0)
                    on_ground[layer] = True
                height_m = (base_m + top_m) / 2 if is_duct else base_m
                if height_m > trapping.LOWEST_HILL_M:
                    hill_leaks_db[layer, i] = cut_off * (_LEAK_ALOFT_DB if base_m else LEAK_DB)
                    hill_nears_db[layer, i] = cut_off * (_NEAR_DB if base_m else 0)
                    share = firmness * min(height_m / trapping.LOWEST_HILL_M - 1, 1)
                    hill_shares[layer, i] = share if is_duct else _STEEP_SHARE * share
                    on_hill[layer] = True
        rain, present = summaries[RAIN, start:stop], summaries[LAPSE, start:stop]
        is_raining = False
        for i in range(size):
            is_raining |= rain[i] > 0

        for band in range(len(out)):
            per_n, per_lapse, free_db, shadow_db, tunnel_db_per_m, per_scale_m, per_ghz2 = linear[
                band
            ]
            for i in range(size):
                gain_db[i] = per_n * excess_n[i] + per_lapse * excess_lapse[i]
                headroom_db[i], duct_db[i], hill_db[i] = free_db - gain_db[i], _ZERO, _ZERO
            is_ducted = band < len(hill_out)
            for layer in range(_LAYERS if is_ducted else 0):
                base_of = bases_m[layer]
                for i in range(size if on_ground[layer] else 0):
                    nearness = max(_ZERO, _ONE - base_of[i] * per_scale_m)
                    leak_db = leaks_db[layer, i] + nearness * nears_db[layer, i]
                    lost_db = per_ghz2 * leak_db + tunnel_db_per_m * base_of[i] + shadow_db
                    duct_db[i] = max(duct_db[i], shares[layer, i] * (headroom_db[i] - lost_db))
                for i in range(size if on_hill[layer] else 0):
                    nearness = max(_ZERO, _ONE - base_of[i] * per_scale_m)
                    leak_db = hill_leaks_db[layer, i] + nearness * hill_nears_db[layer, i]
                    left_db = headroom_db[i] - per_ghz2 * leak_db
                    hill_db[i] = max(hill_db[i], hill_shares[layer, i] * left_db)
            _add_gas(gain_db, gas[band], x, y, w, size)
            loss_db = rain_loss_db[band]
            for i in range(size if is_raining and loss_db[-1] else 0):
                gain_db[i] -= loss_db[index(max(rain[i], 0))]
            for i in range(size):
                duct_db[i] += gain_db[i]
                hill_db[i] += gain_db[i]
            _rate(points, duct_db, scale, size)
            scores = out[band, start:stop]
            for i in range(size):
                scores[i] = ABSENT_BYTE if present[i] == ABSENT else np.int32(points[i])
            if is_ducted:
                _rate(points, hill_db, scale, size)
                hill_scores = hill_out[band, start:stop]
                for i in range(size):
                    higher = np.int32(points[i])
                    hill_scores[i] = higher if higher > scores[i] else ABSENT_BYTE
