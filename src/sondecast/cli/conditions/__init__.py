"""``sondecast conditions``: show which bands will open at a place."""

import logging
from datetime import datetime

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, given, refuse_options_among
from sondecast.cli._console import echo_json

log = logging.getLogger(__name__)


# A southern latitude begins with a minus sign, and is not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("place", required=False)
@option.published
@click.option("--band", "band_text", metavar="B", help="Give this band's reasons for every hour.")
@click.option("--hill", is_flag=True, help="Score for a hill in the duct, and give its height.")
@option.time("--now", "at", help="Take this time as now.")
@option.json(help="Print every hour, with terms, ducts and both scores.")
@option.config
def command(
    place: str | None, band_text: str | None, hill: bool, at: datetime | None, as_json: bool
) -> None:
    """Show which bands will open at a place, at what hour, and why.

    PLACE is a Maidenhead locator or LAT,LON, and by default the station's. Run
    `sondecast propagation` first. Scores are for a station on the ground.

    \b
    Examples:
      sondecast conditions EM13qc
      sondecast conditions 29.3,-94.8 --band 10G --output data
      sondecast conditions FN44ig --band 2m --hill
    """
    from sondecast.cli.conditions.report import report_lines, staleness
    from sondecast.maps.store import MapStore
    from sondecast.physics.radio import band
    from sondecast.radio.conditions import conditions_at
    from sondecast.radio.map_kind import PROPAGATION
    from sondecast.radio.station import own_place
    from sondecast.sites.locators import parse_place

    refuse_options_among([place or ""])
    where = own_place(chosen_config()) if place is None else parse_place(place)
    chosen = band(band_text) if band_text else None
    store = MapStore(PROPAGATION, given("output") or chosen_config().output)
    conditions = conditions_at(store, where, at)
    if as_json:
        if warning := staleness(conditions):
            log.warning(warning)
        echo_json(conditions)
    else:
        click.echo("\n".join(report_lines(conditions, chosen, on_hill=hill)))
