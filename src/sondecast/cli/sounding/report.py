"""What ``sondecast sounding`` shows: ducts and band scores, as text and as a chart."""

from collections.abc import Sequence
from typing import Literal

from sondecast.cli._console import table_lines
from sondecast.language import tr, trn, with_own_marks
from sondecast.physics.radio import Terms, band
from sondecast.physics.radio.bands import TROPOSPHERE_ONLY
from sondecast.physics.radio.explaining import RAIN_UNKNOWN, Reason
from sondecast.physics.radio.summary import HIGHEST_TOP_M
from sondecast.physics.radio.trapping import FIRM_M_UNITS
from sondecast.radio.soundings import Assessment, SoundingDuct

_WHOSE = {
    False: "Scores are for stations on the ground. Add --hill for hills in the duct.",
    True: "Scores are for stations on hills, in the duct, wherever that beats the ground.",
}

_OVERVIEW_BANDS = tuple(map(band, ("144", "432", "1.2G", "10G", "24G")))


def details(assessment: Assessment, *, on_hill: bool) -> str:
    """Write the full report of one sounding: its ducts, and every band's score."""
    lines = [assessment.sounding.name, _air_summary(assessment), "", _ducts_summary(assessment)]
    if ducts := _clear_ducts(assessment):
        header = ("Kind", "Above ground", "Trapping layer", "M falls", "Traps from")
        lines += table_lines([header, *map(_duct_row, ducts)], right=range(1, 5))
    if assessment.lapse_n_per_km is None:
        return "\n".join([*lines, "", "No scores: they need humidity up to 1 km above the ground."])
    hills = assessment.hills
    hill_heading = ["Height" if on_hill else "On a hill"] * bool(hills)
    rows = [
        ("Band", "Score", "", *map(str.capitalize, Terms._fields), *hill_heading, "Main reason")
    ]
    for each, scored in assessment.scores(on_hill=on_hill).items():
        gains, hill = map(_gain, scored.terms_db.values()), hills.get(each)
        needs = f"{'' if on_hill else f'{hill.score} at '}{hill.height_m:,.0f} m" if hill else ""
        rating = each.label, str(scored.score), scored.tier or ""
        rows.append((*rating, *gains, *[needs] * bool(hills), scored.reasons[0].cause()))
    table = table_lines(rows, right=(0, 1, *range(3, 8 + bool(hills))))
    key = f"Moisture to Rain are decibels gained over standard air.\n{TROPOSPHERE_ONLY}"
    return "\n".join([*lines, "", *table, "", _WHOSE[on_hill], key, *_notes(assessment)])


def overview(numbered: Sequence[tuple[int, Assessment]], *, on_hill: bool) -> str:
    """Write a table with a line for each sounding."""
    rows = [("#", "Sounding", *(each.name for each in _OVERVIEW_BANDS), "Strongest duct")]
    for number, assessment in numbered:
        scores = (assessment.scores(on_hill=on_hill)[each].score for each in _OVERVIEW_BANDS)
        duct = max(_clear_ducts(assessment), key=lambda it: it.strength_m_units, default=None)
        rows.append(
            (
                str(number),
                assessment.sounding.name,
                *("-" if score is None else str(score) for score in scores),
                f"{_heights(duct)}, M falls {duct.strength_m_units:.0f}" if duct else "",
            )
        )
    advice = (
        f"{len(numbered):,} soundings. See one in full with --pick, such as --pick {rows[1][0]}."
    )
    return "\n".join(
        [
            *table_lines(rows, right=(0, *range(2, 7))),
            "",
            advice,
            _WHOSE[on_hill],
            *_notes(numbered[0][1]),
        ]
    )


def chart(assessment: Assessment, theme: Literal["light", "dark"], *, on_hill: bool) -> str:
    """Draw the M profile, with its ducts and scores, as SVG."""
    from sondecast.chart.m_profile import MarkedDuct, MProfile, render_m_profile

    sounding, scores = assessment.sounding, assessment.scores(on_hill=on_hill)
    ducts = [
        MarkedDuct(
            *(duct.base_m, duct.trapping_from_m, duct.top_m, duct.strength_m_units),
            name=_duct_name(duct),
            detail=tr(
                "M falls {fall}; traps from {frequency}",
                fall=_whole(duct.strength_m_units),
                frequency=_cut_off(duct),
            ),
        )
        for duct in _clear_ducts(assessment)
    ]
    profile = MProfile(
        title=sounding.name,
        subtitles=(_ducts_summary(assessment), _air_summary(assessment)),
        height_m=sounding.height_m - sounding.ground_m,
        m_units=assessment.m_units,
        temperature_c=sounding.temperature_c,
        dew_point_c=sounding.dew_point_c,
        ducts=ducts,
        scores={band: it.score for band, it in scores.items() if it.score is not None},
        scores_title=tr("Scores on a hill, in the duct") if on_hill else tr("Scores on the ground"),
        footnote=" ".join([_caveat(), *[tr("Rain is left out.")] * _lacks_rain(assessment)]),
    )
    return render_m_profile(profile, theme)


def _clear_ducts(assessment: Assessment) -> list[SoundingDuct]:
    """Return the ducts that are stronger than the error of a radiosonde's humidity."""
    return [duct for duct in assessment.ducts if duct.strength_m_units >= FIRM_M_UNITS]


def _caveat() -> str:
    return tr(
        "Scores are an index, not a probability: 40 is standard air. Their skill is unmeasured."
    )


def _whole(value: float) -> str:
    return with_own_marks(f"{value:,.0f}")


def _heights(duct: SoundingDuct) -> str:
    return f"{_whole(duct.base_m)}–{_whole(duct.top_m)} m"


def _duct_name(duct: SoundingDuct) -> str:
    heights = _heights(duct)
    return {
        "surface": tr("Surface duct, {heights}", heights=heights),
        "surface-based": tr("Surface-based duct, {heights}", heights=heights),
        "elevated": tr("Elevated duct, {heights}", heights=heights),
    }[duct.kind]


def _cut_off(duct: SoundingDuct) -> str:
    """Write the lowest frequency that a duct traps, in MHz or GHz."""
    mhz = duct.lowest_trapped_mhz
    return with_own_marks(f"{mhz / 1000:,.1f} GHz" if mhz >= 1000 else f"{mhz:.0f} MHz")


def _air_summary(assessment: Assessment) -> str:
    known = {"height": _whole(assessment.sounding.ground_m), "n": _whole(assessment.surface_n)}
    if (lapse := assessment.lapse_n_per_km) is None:
        return tr("Ground {height} m. N is {n}.", **known)
    known["change"] = _whole(abs(lapse))
    if lapse >= 0:
        return tr(
            "Ground {height} m. N is {n} and falls {change} in the first km, "
            "where standard air's falls 40.",
            **known,
        )
    return tr(
        "Ground {height} m. N is {n} and rises {change} in the first km, "
        "where standard air's falls 40.",
        **known,
    )


def _ducts_summary(assessment: Assessment) -> str:
    """Say how many ducts there are, and where the sounding could not have seen one."""
    sounding, clear = assessment.sounding, len(_clear_ducts(assessment))
    reach = _whole(min(HIGHEST_TOP_M, sounding.height_m[-1] - sounding.ground_m))
    said = tr("No duct within {height} m of the ground", height=reach)
    if clear:
        said = trn(
            "{count} duct within {height} m of the ground",
            "{count} ducts within {height} m of the ground",
            clear,
            height=reach,
        )
    if faint := len(assessment.ducts) - clear:
        said = trn(
            "{ducts}, not counting {count} too faint to trust",
            "{ducts}, not counting {count} too faint to trust",
            faint,
            ducts=said,
        )
    if blind_m := sounding.height_m[0] - sounding.ground_m:
        return f"{said}. " + tr("The lowest {height} m has no humidity.", height=_whole(blind_m))
    return f"{said}."


def _lacks_rain(assessment: Assessment) -> bool:
    return any(Reason(RAIN_UNKNOWN) in scored.reasons for scored in assessment.bands.values())


def _notes(assessment: Assessment) -> list[str]:
    rain = "A radiosonde does not measure rain, so it is left out; give it with --rain."
    return [rain, _caveat()] if _lacks_rain(assessment) else [_caveat()]


def _duct_row(duct: SoundingDuct) -> tuple[str, ...]:
    layer = f"{duct.trapping_from_m:,.0f}–{duct.top_m:,.0f} m"
    return duct.kind, _heights(duct), layer, f"{duct.strength_m_units:.1f}", _cut_off(duct)


def _gain(gain_db: float | None) -> str:
    if gain_db is None:
        return "?"
    return f"{gain_db:+.0f}" if round(gain_db) else "0"
