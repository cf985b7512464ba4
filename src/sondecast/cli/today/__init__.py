"""``sondecast today``: show which launch will work, at which hours, and why."""

import logging
import shutil
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, day_name, parsing, user_path
from sondecast.cli._console import echo_json

if TYPE_CHECKING:
    from sondecast.config import CraftName
    from sondecast.units import UnitSystem

log = logging.getLogger(__name__)

_BARE_SPEED_UNITS = {"metric": "kmh", "imperial": "mph"}
_MOST_DAYS = 17
_NARROWEST, _WIDEST = 40, 100


@click.command()
@click.option(
    "--output",
    metavar="D",
    help="The published forecasts to read: a folder, a URL or s3://bucket/prefix.  [default: data]",
)
@option.sites(help="The launch list, for heights and wind limits.  [default: as configured]")
@click.option(
    "--day",
    default="today",
    callback=day_name,
    metavar="DAY",
    help="The first day: today, tomorrow, a weekday or YYYY-MM-DD, in each launch's time zone.  "
    "[default: today]",
)
@click.option(
    "--days",
    type=click.IntRange(1, _MOST_DAYS),
    default=1,
    metavar="N",
    help="How many days to show.  [default: 1]",
)
@click.option(
    "--site",
    "slugs",
    multiple=True,
    metavar="SLUG",
    help="Show this launch in full, with its hours and reasons; may be repeated.",
)
@option.model(help="Use only this model; may be repeated.")
@option.units
@option.craft
@option.sink
@click.option("--max-wind", metavar="SPEED", help="Your limit for the wind at launch.")
@click.option("--max-gust", metavar="SPEED", help="Your limit for gusts.")
@click.option(
    "--max-instant-gust",
    metavar="SPEED",
    help="Your limit for gusts in models that give the gust of one instant, which is weaker than"
    " the hour's strongest.",
)
@click.option("--max-wind-aloft", metavar="SPEED", help="Your limit for the wind in the climb.")
@option.json(help="Print every finding as JSON, with its numbers in SI units.")
@option.config
def command(
    output: str | None,
    sites: str | None,
    day: str,
    days: int,
    slugs: tuple[str, ...],
    models: tuple[str, ...],
    units: "UnitSystem",
    craft: "CraftName | None",
    sink_mps: float | None,
    as_json: bool,
    **limits: str | None,
) -> None:
    """Show each launch's thermals, wind and hazards for the day.

    A SPEED is like 25km/h, 15mph, 13kt or 7m/s. A bare number is km/h, or mph in imperial units.

    \b
    Examples:
      sondecast today
      sondecast today --day tomorrow --days 3 --max-wind 25 --max-gust 35
      sondecast today --site kasprowy --craft hang-glider
      sondecast today --output https://club.example/data
    """
    from sondecast.cli.today.launch import launch_lines
    from sondecast.cli.today.layout import TextPage
    from sondecast.cli.today.overview import overview_lines
    from sondecast.day.wording import Words
    from sondecast.reader import Reader
    from sondecast.sites.configured import configured_sites, current_sites
    from sondecast.sites.values import parse_speed_mps
    from sondecast.soaring.findings import FindingOptions
    from sondecast.soaring.outlook import OutlookRequest, gather
    from sondecast.soaring.tree import TreeForecasts, published_launches, unread_launch_list

    config = chosen_config()
    limits_mps: dict[str, Any] = {}
    for name, text in limits.items():
        if text is not None:
            with parsing(f"--{name.replace('_', '-')}"):
                limits_mps[f"{name}_mps"] = parse_speed_mps(text, _BARE_SPEED_UNITS[units])
    craft = craft or config.soaring.craft
    options = FindingOptions(units=units, craft=craft, sink_mps=sink_mps, **limits_mps)
    reader = click.get_current_context().with_resource(Reader(output or config.output))
    in_tree = partial(published_launches, reader)
    published = TreeForecasts(reader, models)
    if sites:
        listed = configured_sites(config, user_path(sites), elsewhere=in_tree)
    else:
        listed, why_unread = current_sites(config, elsewhere=in_tree)
        published.problems += [unread_launch_list(why_unread)] if why_unread else []

    try:
        request = OutlookRequest(day, days, slugs, options, _now(), brief=not (slugs or as_json))
        outlook = gather(published, listed, request)
    finally:
        for problem in published.problems:
            log.warning("%s", problem)
    if as_json:
        echo_json(outlook)
        return
    page = TextPage(min(_WIDEST, max(_NARROWEST, shutil.get_terminal_size().columns)), Words(units))
    click.echo("\n".join((launch_lines if slugs else overview_lines)(outlook, page)))


def _now() -> datetime:
    return datetime.now(UTC)
