"""``sondecast sounding``: list a radiosonde's ducts and band scores."""

import json
import math
from typing import Literal

import click

from sondecast.cli import option
from sondecast.cli._arguments import svg_name, user_path
from sondecast.errors import InputError
from sondecast.language import Language, speaking


@click.command()
@click.argument("file")
@click.option(
    "--pick",
    "picks",
    multiple=True,
    metavar="WHICH",
    help="Choose among several soundings by station, by a time like 2026-08-15T12, or by number;"
    " may be repeated.",
)
@click.option(
    "--rain",
    "rain_mm_h",
    type=click.FloatRange(0, 500),
    metavar="MM_H",
    help="The rain at the time, in mm/h.  [default: unknown]",
)
@click.option("--hill", is_flag=True, help="Score for a hill in the duct, and give its height.")
@option.json(help="Print every duct, score and term as JSON.")
@click.option(
    "--output",
    "-o",
    metavar="FILE.svg",
    callback=svg_name,
    help="Also draw the M profile in this file.",
)
@option.theme
@option.language
def command(
    file: str,
    picks: tuple[str, ...],
    rain_mm_h: float | None,
    hill: bool,
    as_json: bool,
    output: str | None,
    theme: Literal["light", "dark"],
    language: Language,
) -> None:
    """List the ducts and band scores of a radiosonde.

    FILE is IEM JSON, IGRA (zipped or not), a University of Wyoming CSV or text list, or SPC text.

    \b
    Examples:
      sondecast sounding norman.csv --output norman.svg
      sondecast sounding all-stations.json --pick KBRO --json
    """
    if rain_mm_h is not None and math.isnan(rain_mm_h):
        raise click.BadParameter("give mm/h, from 0 to 500", param_hint="--rain")
    from sondecast.cli.sounding import report
    from sondecast.observed.soundings import listed_choices, pick_soundings
    from sondecast.radio.soundings import assess, document
    from sondecast.storage.outputs import CHART, write_output

    chosen = pick_soundings(user_path(file), picks)
    if output and len(chosen) > 1:
        choices = listed_choices(chosen)
        raise InputError(f"a chart shows one sounding; add --pick for one of {choices}")
    assessments = assess(list(chosen.values()), rain_mm_h)
    if output:
        with speaking(language):
            drawing = report.chart(assessments[0], theme, on_hill=hill)
        write_output(user_path(output), drawing.encode(), CHART)
    if as_json:
        click.echo(json.dumps({"soundings": list(map(document, assessments))}, indent=2))
    elif len(assessments) == 1:
        click.echo(report.details(assessments[0], on_hill=hill))
    else:
        click.echo(report.overview(list(zip(chosen, assessments, strict=True)), on_hill=hill))
    if output:
        click.echo(f"Drew the M profile in {output}.", err=as_json)
