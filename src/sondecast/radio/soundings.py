"""Find a sounding's ducts and score each band, and report them as text or JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sondecast.columns import Floats
from sondecast.observed.soundings.sounding import Sounding
from sondecast.physics.radio import (
    BANDS,
    Band,
    Summary,
    Terms,
    band,
    find_ducts,
    reasons,
    summarise,
    terms,
)
from sondecast.physics.radio.refractivity import modified_refractivity_m
from sondecast.physics.radio.scoring import RAIN_UNKNOWN, score_from_gain, tier
from sondecast.physics.radio.summary import HIGHEST_TOP_M, side_by_side

# A sounding need not fit a store, so each band has its own best duct.
_EVERY_BAND_GHZ = tuple(band.frequency_ghz for band in BANDS)

CAVEAT = "Scores are an index, not a probability: 40 is standard air. Their skill is unmeasured."
FAINT_M_UNITS = 1.0
"""A weaker duct is within the error of a radiosonde's humidity."""

_OVERVIEW_BANDS = tuple(map(band, ("144", "432", "1.2G", "10G", "24G")))


@dataclass(frozen=True)
class SoundingDuct:
    """A duct in a sounding. Heights are above the ground."""

    kind: Literal["surface", "surface-based", "elevated"]
    base_m: float
    trapping_from_m: float
    top_m: float
    strength_m_units: float
    lowest_trapped_mhz: float


@dataclass(frozen=True)
class BandScore:
    """One band's score, with its terms and reasons. ``None`` stands for what is not known."""

    score: int | None
    tier: str | None
    terms_db: dict[str, float | None]
    reasons: list[str]


@dataclass(frozen=True)
class Assessment:
    """What one sounding says about propagation."""

    sounding: Sounding
    m_units: Floats
    """At each of the sounding's levels."""
    surface_n: float
    lapse_n_per_km: float | None
    ducts: list[SoundingDuct]
    """Those that are low enough to count, lowest first."""
    bands: dict[Band, BandScore]


def assess(soundings: Sequence[Sounding], rain_mm_h: float | None = None) -> list[Assessment]:
    """Assess each sounding. A radiosonde does not measure rain, so that is unknown unless given."""
    rain = None if rain_mm_h is None else np.array([rain_mm_h])
    summary: Summary = side_by_side(
        [summarise(it.air, np.array([it.ground_m]), rain, _EVERY_BAND_GHZ) for it in soundings]
    )
    scores = {band: _scores(summary, band) for band in BANDS}
    assessments = []
    for point, sounding in enumerate(soundings):
        n_units = sounding.air.refractivity_n[:, 0]
        m_units = modified_refractivity_m(n_units, sounding.height_m)
        assessments.append(
            Assessment(
                sounding,
                m_units,
                surface_n=float(n_units[0]),
                lapse_n_per_km=_known(summary.lapse_n_per_km[point]),
                ducts=_ducts(sounding.height_m - sounding.ground_m, m_units),
                bands={band: scores[band][point] for band in BANDS},
            )
        )
    return assessments


def clear_ducts(assessment: Assessment) -> list[SoundingDuct]:
    """Return the ducts that are stronger than the error of a radiosonde's humidity."""
    return [duct for duct in assessment.ducts if duct.strength_m_units >= FAINT_M_UNITS]


def heights(duct: SoundingDuct) -> str:
    """Write a duct's base and top, like ``520–660 m``."""
    return f"{duct.base_m:,.0f}–{duct.top_m:,.0f} m"


def cut_off(duct: SoundingDuct) -> str:
    """Write the lowest frequency that a duct traps, in MHz or GHz."""
    mhz = duct.lowest_trapped_mhz
    return f"{mhz / 1000:,.1f} GHz" if mhz >= 1000 else f"{mhz:.0f} MHz"


def air_summary(assessment: Assessment) -> str:
    """Say how high the ground is, and how the refractivity changes above it."""
    said = f"Ground {assessment.sounding.ground_m:,.0f} m. N is {assessment.surface_n:.0f}"
    if (lapse := assessment.lapse_n_per_km) is None:
        return f"{said}."
    change = f"{'falls' if lapse >= 0 else 'rises'} {abs(lapse):.0f}"
    return f"{said} and {change} in the first km, where standard air's falls 40."


def ducts_summary(assessment: Assessment) -> str:
    """Say how many ducts there are, and where the sounding could not have seen one."""
    sounding, clear = assessment.sounding, len(clear_ducts(assessment))
    reach_m = min(HIGHEST_TOP_M, sounding.height_m[-1] - sounding.ground_m)
    blind_m = sounding.height_m[0] - sounding.ground_m
    faint = len(assessment.ducts) - clear
    return (
        f"{clear or 'No'} {'ducts' if clear > 1 else 'duct'} within {reach_m:,.0f} m of the ground"
        + (f", not counting {faint} too faint to trust" if faint else "")
        + (f". The lowest {blind_m:,.0f} m has no humidity." if blind_m else ".")
    )


def details(assessment: Assessment) -> str:
    """Write the full report of one sounding: its ducts, and every band's score."""
    lines = [assessment.sounding.name, air_summary(assessment), "", ducts_summary(assessment)]
    if ducts := clear_ducts(assessment):
        header = ("Kind", "Above ground", "Trapping layer", "M falls", "Traps from")
        lines += _aligned([header, *map(_duct_row, ducts)], "<>>>>")
    if assessment.lapse_n_per_km is None:
        return "\n".join([*lines, "", "No scores: they need humidity up to 1 km above the ground."])
    rows = [("Band", "Score", "", *map(str.capitalize, Terms._fields), "Main reason")]
    for each, scored in assessment.bands.items():
        gains = map(_gain, scored.terms_db.values())
        main_reason = scored.reasons[0].partition(" (")[0]
        rows.append((each.label, str(scored.score), scored.tier or "", *gains, main_reason))
    key = "Moisture to Rain are decibels gained over standard air."
    return "\n".join([*lines, "", *_aligned(rows, ">><>>>>><"), "", key, *_notes(assessment)])


def overview(numbered: Sequence[tuple[int, Assessment]]) -> str:
    """Write a table with a line for each sounding."""
    rows = [("#", "Sounding", *(each.name for each in _OVERVIEW_BANDS), "Strongest duct")]
    for number, assessment in numbered:
        scores = (assessment.bands[each].score for each in _OVERVIEW_BANDS)
        duct = max(clear_ducts(assessment), key=lambda it: it.strength_m_units, default=None)
        rows.append(
            (
                str(number),
                assessment.sounding.name,
                *("-" if score is None else str(score) for score in scores),
                f"{heights(duct)}, M falls {duct.strength_m_units:.0f}" if duct else "",
            )
        )
    advice = (
        f"{len(numbered):,} soundings. See one in full with --pick, such as --pick {rows[1][0]}."
    )
    return "\n".join([*_aligned(rows, "><>>>>><"), "", advice, *_notes(numbered[0][1])])


def document(assessment: Assessment) -> dict[str, Any]:
    """Return an assessment as ``sounding --json`` prints it."""
    sounding = assessment.sounding
    return {
        "station": sounding.station or None,
        "validAt": sounding.valid_at and f"{sounding.valid_at:%Y-%m-%dT%H:%M:%SZ}",
        "groundM": _tenths(sounding.ground_m),
        "levels": len(sounding.height_m),
        "surfaceN": _tenths(assessment.surface_n),
        "lapseNPerKm": _tenths(assessment.lapse_n_per_km),
        "ducts": [
            {
                "kind": duct.kind,
                "baseM": _tenths(duct.base_m),
                "trappingFromM": _tenths(duct.trapping_from_m),
                "topM": _tenths(duct.top_m),
                "strengthMUnits": round(duct.strength_m_units, 2),
                "lowestTrappedMhz": _tenths(duct.lowest_trapped_mhz),
            }
            for duct in assessment.ducts
        ],
        "bands": {
            each.name: {
                "score": scored.score,
                "tier": scored.tier,
                "terms": {name: _tenths(db) for name, db in scored.terms_db.items()},
                "reasons": scored.reasons,
            }
            for each, scored in assessment.bands.items()
        },
    }


def lacks_rain(assessment: Assessment) -> bool:
    """Return whether a score leaves out rain that could matter."""
    return any(RAIN_UNKNOWN in scored.reasons for scored in assessment.bands.values())


def _scores(summary: Summary, band: Band) -> list[BandScore]:
    gains = terms(summary, band)
    return [
        BandScore(
            score=None if math.isnan(points) else round(points),
            tier=None if math.isnan(points) else tier(points),
            terms_db={name: _known(term[point]) for name, term in gains._asdict().items()},
            reasons=reasons(summary, band, point, gains),
        )
        for point, points in enumerate(score_from_gain(gains.total_db))
    ]


def _ducts(height_agl_m: Floats, m_units: Floats) -> list[SoundingDuct]:
    found = find_ducts(height_agl_m[:, np.newaxis], m_units[:, np.newaxis])
    lowest_trapped_mhz = 1000 * found.lowest_trapped_ghz
    arrays = found.base_m, found.trapping_from_m, found.top_m, found.strength_m_units
    rows = np.hstack([*arrays, lowest_trapped_mhz])[found.top_m[:, 0] <= HIGHEST_TOP_M]
    return [
        SoundingDuct(
            "elevated" if base_m else "surface" if foot_m == height_agl_m[0] else "surface-based",
            base_m,
            foot_m,
            *rest,
        )
        for base_m, foot_m, *rest in rows.tolist()
    ]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _notes(assessment: Assessment) -> list[str]:
    rain = "A radiosonde does not measure rain, so it is left out; give it with --rain."
    return [rain, CAVEAT] if lacks_rain(assessment) else [CAVEAT]


def _duct_row(duct: SoundingDuct) -> tuple[str, ...]:
    layer = f"{duct.trapping_from_m:,.0f}–{duct.top_m:,.0f} m"
    return duct.kind, heights(duct), layer, f"{duct.strength_m_units:.1f}", cut_off(duct)


def _gain(gain_db: float | None) -> str:
    if gain_db is None:
        return "?"
    return f"{gain_db:+.0f}" if round(gain_db) else "0"


def _aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [template.format(*row).rstrip() for row in rows]


def _tenths(value: float | None) -> float | None:
    return None if value is None else round(value, 1) + 0.0
