"""Assessments written out, for people and for programs."""

from collections.abc import Sequence
from typing import Any

from sondecast.physics.radio import Terms, band
from sondecast.physics.radio.explanation import RAIN_UNKNOWN
from sondecast.physics.radio.summary import HIGHEST_TOP_M
from sondecast.radio.soundings.assessment import Assessment, Duct

CAVEAT = "Scores are an index, not a probability: 40 is standard air. Their skill is unmeasured."
FAINT_M_UNITS = 1.0
"""A weaker duct is within the error of a radiosonde's humidity."""

_OVERVIEW_BANDS = tuple(map(band, ("144", "432", "1.2G", "10G", "24G")))


def clear_ducts(assessment: Assessment) -> list[Duct]:
    return [duct for duct in assessment.ducts if duct.strength_m_units >= FAINT_M_UNITS]


def heights(duct: Duct) -> str:
    return f"{duct.base_m:,.0f}–{duct.top_m:,.0f} m"


def cut_off(duct: Duct) -> str:
    mhz = duct.lowest_trapped_mhz
    return f"{mhz / 1000:,.1f} GHz" if mhz >= 1000 else f"{mhz:.0f} MHz"


def air_summary(assessment: Assessment) -> str:
    said = f"Ground {assessment.sounding.ground_m:,.0f} m. N is {assessment.surface_n:.0f}"
    if (lapse := assessment.lapse_n_per_km) is None:
        return f"{said}."
    change = f"{'falls' if lapse >= 0 else 'rises'} {abs(lapse):.0f}"
    return f"{said} and {change} in the first km, where standard air's falls 40."


def ducts_summary(assessment: Assessment) -> str:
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
    """A line for each sounding."""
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
    return any(RAIN_UNKNOWN in scored.reasons for scored in assessment.bands.values())


def _notes(assessment: Assessment) -> list[str]:
    rain = "A radiosonde does not measure rain, so it is left out; give it with --rain."
    return [rain, CAVEAT] if lacks_rain(assessment) else [CAVEAT]


def _duct_row(duct: Duct) -> tuple[str, ...]:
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
