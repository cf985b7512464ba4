"""Find a sounding's ducts and score each band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.maps import json_number
from sondecast.observed.soundings.sounding import Sounding
from sondecast.physics.radio import (
    BANDS,
    Band,
    Summary,
    find_ducts,
    summarise,
    terms,
)
from sondecast.physics.radio.refractivity import modified_refractivity_m
from sondecast.physics.radio.scoring import Reason, explain, score_from_gain, tier
from sondecast.physics.radio.summary import HIGHEST_TOP_M, side_by_side

# A sounding need not fit a store, so each band has its own best duct.
_EVERY_BAND_GHZ = tuple(band.frequency_ghz for band in BANDS)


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
    reasons: list[Reason]


@dataclass(frozen=True)
class Assessment:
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
    summary = side_by_side(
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


def document(assessment: Assessment) -> dict[str, Any]:
    """Return an assessment as ``sounding --json`` prints it."""
    sounding = assessment.sounding
    return {
        "station": sounding.station or None,
        "validAt": sounding.valid_at and f"{sounding.valid_at:%Y-%m-%dT%H:%M:%SZ}",
        "groundM": json_number(sounding.ground_m),
        "levels": len(sounding.height_m),
        "surfaceN": json_number(assessment.surface_n),
        "lapseNPerKm": json_number(assessment.lapse_n_per_km),
        "ducts": [
            {
                "kind": duct.kind,
                "baseM": json_number(duct.base_m),
                "trappingFromM": json_number(duct.trapping_from_m),
                "topM": json_number(duct.top_m),
                "strengthMUnits": round(duct.strength_m_units, 2),
                "lowestTrappedMhz": json_number(duct.lowest_trapped_mhz),
            }
            for duct in assessment.ducts
        ],
        "bands": {
            each.name: {
                "score": scored.score,
                "tier": scored.tier,
                "terms": {name: json_number(db) for name, db in scored.terms_db.items()},
                "reasons": [*map(str, scored.reasons)],
            }
            for each, scored in assessment.bands.items()
        },
    }


def _scores(summary: Summary, band: Band) -> list[BandScore]:
    gains = terms(summary, band)
    return [
        BandScore(
            score=None if math.isnan(points) else round(points),
            tier=None if math.isnan(points) else tier(points),
            terms_db={name: _known(term[point]) for name, term in gains._asdict().items()},
            reasons=explain(summary, band, point, gains),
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
