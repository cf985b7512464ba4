"""``sondecast today``: show which launch will work, at which hours, and why."""

import logging
import shutil
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli._console import echo_json
from sondecast.cli._options import config_option, craft_option, day_name, units_option, user_path
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.config import CraftName
    from sondecast.units import UnitSystem

log = logging.getLogger(__name__)

_MOST_DAYS = 17
_NARROWEST, _WIDEST = 40, 100


@click.command()
@click.option(
    "--output",
    metavar="D",
    help="The published forecasts to read: a folder, a URL or s3://bucket/prefix.  [default: data]",
)
@click.option(
    "--sites",
    metavar="F",
    help="The launch list, for heights and wind limits.  [default: as configured]",
)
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
@click.option(
    "--model", "models", multiple=True, metavar="SLUG", help="Use only this model; may be repeated."
)
@units_option
@craft_option
@click.option(
    "--sink",
    type=float,
    metavar="MPS",
    help="Your sink rate in m/s, which sets the top of lift.  [default: the craft's]",
)
@click.option("--max-wind", metavar="SPEED", help="Your limit for the wind at launch.")
@click.option("--max-gust", metavar="SPEED", help="Your limit for gusts.")
@click.option(
    "--max-instant-gust",
    metavar="SPEED",
    help="Your limit for gusts in models that give the gust of one instant, which is weaker than"
    " the hour's strongest.",
)
@click.option("--max-wind-aloft", metavar="SPEED", help="Your limit for the wind in the climb.")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print every finding as JSON, with its numbers in SI units.",
)
@config_option
def command(
    config_file: Path | None,
    output: str | None,
    sites: str | None,
    day: str,
    days: int,
    slugs: tuple[str, ...],
    models: tuple[str, ...],
    units: "UnitSystem",
    craft: "CraftName | None",
    sink: float | None,
    max_wind: str | None,
    max_gust: str | None,
    max_instant_gust: str | None,
    max_wind_aloft: str | None,
    as_json: bool,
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
    from sondecast.config import load_config
    from sondecast.day.wording import Words
    from sondecast.reader import Reader
    from sondecast.sites.configured import configured_sites, current_sites
    from sondecast.soaring.findings import FindingOptions
    from sondecast.soaring.outlook import (
        OutlookRequest,
        TreeForecasts,
        gather,
        published_launches,
        unread_launch_list,
    )

    config = load_config(config_file)
    options = FindingOptions(
        units=units,
        craft=craft or config.soaring.craft,
        sink_mps=sink,
        max_wind_mps=_speed_mps("--max-wind", max_wind, units),
        max_gust_mps=_speed_mps("--max-gust", max_gust, units),
        max_instant_gust_mps=_speed_mps("--max-instant-gust", max_instant_gust, units),
        max_wind_aloft_mps=_speed_mps("--max-wind-aloft", max_wind_aloft, units),
    )
    reader = click.get_current_context().with_resource(Reader(output or config.output))
    in_tree = partial(published_launches, reader)
    published = TreeForecasts(reader, models)
    if sites:
        listed = configured_sites(config, user_path(sites), elsewhere=in_tree)
    else:
        listed, why_unread = current_sites(config, elsewhere=in_tree)
        published.problems += [unread_launch_list(why_unread)] if why_unread else []

    try:
        outlook = gather(published, listed, OutlookRequest(day, days, slugs, options, _now()))
    finally:
        for problem in published.problems:
            log.warning("%s", problem)
    if as_json:
        echo_json(outlook)
        return
    page = TextPage(min(_WIDEST, max(_NARROWEST, shutil.get_terminal_size().columns)), Words(units))
    click.echo("\n".join((launch_lines if slugs else overview_lines)(outlook, page)))


def _speed_mps(flag: str, text: str | None, units: "UnitSystem") -> float | None:
    from sondecast.sites.values import parse_speed_mps

    try:
        return (
            None if text is None else parse_speed_mps(text, "kmh" if units == "metric" else "mph")
        )
    except InputError as error:
        raise click.BadParameter(str(error), param_hint=flag) from error


def _now() -> datetime:
    return datetime.now(UTC)
