"""Find a sounding's ducts and score each band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sondecast.columns import Floats
from sondecast.contract.maps import json_number
from sondecast.observed.soundings.sounding import Sounding
from sondecast.physics.radio import Band, find_ducts, summarise
from sondecast.physics.radio.explaining import Reason, Scored
from sondecast.physics.radio.refractivity import modified_refractivity_m
from sondecast.physics.radio.scoring import score_from_gain, tier
from sondecast.physics.radio.summary import HIGHEST_TOP_M, side_by_side, without_steep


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
    height_m: float | None = None
    """The height needed above the ground, if it is for a hill."""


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
    """On the ground."""
    hills: dict[Band, BandScore]
    """On a hill in the duct, for the bands on which that scores more."""

    def scores(self, *, on_hill: bool) -> dict[Band, BandScore]:
        return self.bands | self.hills if on_hill else self.bands


def assess(soundings: Sequence[Sounding], rain_mm_h: float | None = None) -> list[Assessment]:
    """Assess each sounding. A radiosonde does not measure rain, so that is unknown unless given."""
    rain = None if rain_mm_h is None else np.array([rain_mm_h])
    summary = side_by_side([summarise(it.air, np.array([it.ground_m]), rain) for it in soundings])
    every = Scored.on_every_band(without_steep(summary))
    assessments = []
    for point, sounding in enumerate(soundings):
        n_units = sounding.air.refractivity_n[:, 0]
        m_units = modified_refractivity_m(n_units, sounding.height_m)
        bands, hills = (
            {it.band: _score(it, point, on_hill=on_hill) for it in every}
            for on_hill in (False, True)
        )
        assessments.append(
            Assessment(
                sounding,
                m_units,
                surface_n=float(n_units[0]),
                lapse_n_per_km=_known(summary.lapse_n_per_km[point]),
                ducts=_ducts(sounding.height_m - sounding.ground_m, m_units),
                bands=bands,
                hills={b: it for b, it in hills.items() if (it.score or 0) > (bands[b].score or 0)},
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
            each.name: _listed(scored)
            | {"onHill": hill and _listed(hill) | {"heightM": hill.height_m}}
            for each, scored in assessment.bands.items()
            for hill in [assessment.hills.get(each)]
        },
    }


def _listed(scored: BandScore) -> dict[str, Any]:
    return {
        "score": scored.score,
        "tier": scored.tier,
        "terms": {name: json_number(db) for name, db in scored.terms_db.items()},
        "reasons": [*map(str, scored.reasons)],
    }


def _score(scored: Scored, point: int, *, on_hill: bool) -> BandScore:
    terms_db = {name: _known(db) for name, db in scored.gains_db(point, on_hill=on_hill).items()}
    total_db = np.array(sum(db or 0 for db in terms_db.values()))
    points = None if terms_db["gas"] is None else round(float(score_from_gain(total_db)))
    return BandScore(
        score=points,
        tier=None if points is None else tier(points),
        terms_db=terms_db,
        reasons=scored.explain(point, on_hill=on_hill),
        height_m=scored.hill_m(point) if on_hill else None,
    )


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
