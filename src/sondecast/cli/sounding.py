"""``sondecast sounding``."""

import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from sondecast.cli._options import user_path
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.observed.soundings.sounding import Sounding
    from sondecast.radio.soundings import Assessment


@click.command()
@click.argument("file")
@click.option(
    "--pick",
    "picks",
    multiple=True,
    metavar="WHICH",
    help="Of several soundings: a station, a time like 2026-08-15T12, or a number from the list.",
)
@click.option(
    "--rain",
    "rain_mm_h",
    type=click.FloatRange(0, 500),
    metavar="MM_H",
    help="The rain at the time, in mm/h.  [default: unknown]",
)
@click.option("--json", "as_json", is_flag=True, help="Print every duct, score and term as JSON.")
@click.option("--output", "-o", metavar="FILE.svg", help="Also draw the M profile.")
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light", show_default=True)
def command(
    file: str,
    picks: tuple[str, ...],
    rain_mm_h: float | None,
    as_json: bool,
    output: str | None,
    theme: Literal["light", "dark"],
) -> None:
    """List the ducts and band scores of a radiosonde.

    FILE is IEM JSON, IGRA (zipped or not), a University of Wyoming CSV or text list, or SPC text.

    \b
    Examples:
      sondecast sounding norman.csv --output norman.svg
      sondecast sounding all-stations.json --pick KBRO --json
    """
    if output is not None and not output.lower().endswith(".svg"):
        raise click.BadParameter(
            "charts are SVG; name a file like ducts.svg", param_hint="--output"
        )
    if rain_mm_h is not None and math.isnan(rain_mm_h):
        raise click.BadParameter("give mm/h, from 0 to 500", param_hint="--rain")
    from sondecast.observed.soundings import read_soundings
    from sondecast.radio import soundings as report

    times = [time for time in map(_as_time, picks) if re.match(r"\d{4}-", time)]
    chosen = dict(enumerate(read_soundings(user_path(file), times), start=1))
    for which in picks:
        chosen = _picked(chosen, which)
    if output and len(chosen) > 1:
        raise InputError(f"a chart shows one sounding; add --pick for one of {_choices(chosen)}")
    assessments = report.assess(list(chosen.values()), rain_mm_h)
    if output:
        _draw(assessments[0], user_path(output), theme)
    if as_json:
        click.echo(json.dumps({"soundings": list(map(report.document, assessments))}, indent=2))
    elif len(assessments) == 1:
        click.echo(report.details(assessments[0]))
    else:
        click.echo(report.overview(list(zip(chosen, assessments, strict=True))))
    if output:
        click.echo(f"Drew the M profile in {output}.", err=as_json)


def _as_time(which: str) -> str:
    return which.strip().upper().replace(" ", "T").removesuffix("Z")


def _picked(numbered: dict[int, "Sounding"], which: str) -> dict[int, "Sounding"]:
    """The first reading of ``which`` that fits any: a station, then a number, then a time."""
    wanted, time = which.strip().upper(), _as_time(which)
    # One archive's KOUN is another's OUN.
    stations = {wanted, f"K{wanted}", wanted.removeprefix("K")} - {""}
    found = (
        [at for at, each in numbered.items() if stations & _names(each.station)]
        or [at for at in numbered if str(at) == wanted]
        or [
            at
            for at, each in numbered.items()
            if "-" in time and each.valid_at and each.valid_at.isoformat().startswith(time)
        ]
    )
    if not found:
        raise InputError(f"no sounding fits --pick {which!r}; choose from {_choices(numbered)}")
    return {at: numbered[at] for at in found}


def _names(station: str) -> set[str]:
    """IGRA's USM00072558 is the WMO's 72558."""
    return {station.upper(), re.sub(r"^[A-Z]{2}M000(?=\d{5}$)", "", station.upper())}


def _choices(numbered: dict[int, "Sounding"], most: int = 5) -> str:
    first = ", ".join(f"{at} ({each.name})" for at, each in list(numbered.items())[:most])
    return first + (f" and {len(numbered) - most:,} more" if len(numbered) > most else "")


def _draw(assessment: "Assessment", path: Path, theme: Literal["light", "dark"]) -> None:
    from sondecast.chart.m_profile import MarkedDuct, MProfile, render_m_profile
    from sondecast.radio import soundings as report
    from sondecast.storage.outputs import CHART, write_output

    sounding = assessment.sounding
    ducts = [
        MarkedDuct(
            *(duct.base_m, duct.trapping_from_m, duct.top_m, duct.strength_m_units),
            name=f"{duct.kind.capitalize()} duct, {report.heights(duct)}",
            detail=f"M falls {duct.strength_m_units:.0f}; traps from {report.cut_off(duct)}",
        )
        for duct in report.clear_ducts(assessment)
    ]
    profile = MProfile(
        title=sounding.name,
        subtitles=(report.ducts_summary(assessment), report.air_summary(assessment)),
        height_m=sounding.height_m - sounding.ground_m,
        m_units=assessment.m_units,
        temperature_c=sounding.temperature_c,
        dew_point_c=sounding.dew_point_c,
        ducts=ducts,
        scores={band: it.score for band, it in assessment.bands.items() if it.score is not None},
        footnote=report.CAVEAT + (" Rain is left out." if report.lacks_rain(assessment) else ""),
    )
    write_output(path, render_m_profile(profile, theme).encode(), CHART)
