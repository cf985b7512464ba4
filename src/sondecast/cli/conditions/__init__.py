"""``sondecast conditions``."""

import logging
from datetime import datetime
from pathlib import Path

import click

from sondecast.cli._options import config_option, utc_instant

log = logging.getLogger(__name__)


# A southern latitude begins with a minus sign, and is not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("place")
@click.option("--output", metavar="D", help="The folder or s3:// place to read.  [default: data]")
@click.option("--band", "band_text", metavar="B", help="Give this band's reasons for every hour.")
@click.option("--now", "at", metavar="T", callback=utc_instant, help="Take this time as now.")
@click.option("--json", "as_json", is_flag=True, help="Print every hour, with terms and ducts.")
@config_option
def command(
    config_file: Path | None,
    place: str,
    output: str | None,
    band_text: str | None,
    at: datetime | None,
    as_json: bool,
) -> None:
    """Show which bands will open at a place, at what hour, and why.

    PLACE is a Maidenhead locator or LAT,LON. Run `sondecast propagation` first.

    \b
    Examples:
      sondecast conditions EM13qc
      sondecast conditions 29.3,-94.8 --band 10G --output data
    """
    from sondecast.cli._console import echo_json
    from sondecast.cli.conditions.report import report_lines, staleness
    from sondecast.config import load_config
    from sondecast.maps.store import MapStore
    from sondecast.physics.radio import band
    from sondecast.radio.conditions import conditions_at
    from sondecast.radio.map_kind import PROPAGATION
    from sondecast.sites.locators import parse_place

    if place.startswith("--"):
        raise click.NoSuchOption(place)
    where, chosen = parse_place(place), band(band_text) if band_text else None
    conditions = conditions_at(
        MapStore(PROPAGATION, output or load_config(config_file).output), where, at
    )
    if as_json and (warning := staleness(conditions)):
        log.warning(warning)
    if as_json:
        echo_json(conditions)
    else:
        click.echo("\n".join(report_lines(conditions, chosen)))
