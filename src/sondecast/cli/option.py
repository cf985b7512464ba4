"""The options that several commands share, as decorators like ``@option.mirror``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from sondecast.cli._arguments import area, circle, hour_name, remember, user_path, utc_instant
from sondecast.language import LANGUAGES

# Each command gives these a ``help`` of its own.
output = partial(click.option, "--output", metavar="D", expose_value=False, callback=remember)
json = partial(click.option, "--json", "as_json", is_flag=True)
model = partial(click.option, "--model", "models", multiple=True, metavar="SLUG")
sites = partial(click.option, "--sites", metavar="F")
time = partial(click.option, metavar="T", callback=utc_instant)
hour = partial(click.option, "--hour", metavar="TIME", callback=hour_name)
dry_run = partial(click.option, "--dry-run", "is_dry_run", is_flag=True)
bounds = partial(click.option, "--bounds", metavar="W,S,E,N", callback=area)
port = partial(
    click.option, "--port", type=click.IntRange(0, 65535), show_default=True, metavar="N"
)

config = click.option(
    "--config",
    metavar="F",
    type=user_path,
    expose_value=False,
    callback=remember,
    help="The settings file.  [default: sondecast.toml]",
)
published = output(help="The published forecasts: a folder or s3://bucket/prefix.  [default: data]")
launch_list = sites(
    envvar="METEO_SITES",
    help="The launch list, or 'dataset' for the published one.  [default: sites.json]",
)
sink = click.option(
    "--sink",
    "sink_mps",
    type=float,
    metavar="MPS",
    help="Your sink rate in m/s, which sets the top of lift.  [default: the craft's]",
)
contract = partial(
    click.option,
    "--contract",
    type=click.Choice((1, 2)),
    help="The version of the documents' format.  [default: the output's own, else 2]",
)
physics = click.option(
    "--physics",
    type=click.Choice(("corrected", "classic"), case_sensitive=False),
    default="corrected",
    show_default=True,
    help="How thermals are computed. classic gives the numbers of windgram 0.9, faults included.",
)
craft = click.option(
    "--craft",
    type=click.Choice(("paraglider", "hang-glider", "sailplane"), case_sensitive=False),
    help="The aircraft whose sink rate and wind limits are used.  [default: as configured]",
)
units = click.option(
    "--units",
    type=click.Choice(["metric", "imperial"]),
    default="metric",
    show_default=True,
    help="The units of heights, climb rates and wind speeds.",
)
theme = click.option(
    "--theme",
    type=click.Choice(["light", "dark"]),
    default="light",
    show_default=True,
    help="The colours of the chart.",
)
language = click.option(
    "--lang",
    "language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    show_default=True,
    help="The language of the chart's words.",
)
mirror = click.option(
    "--mirror",
    metavar="M",
    help="Download from this URL or folder instead: https://HOST/PATH becomes M/HOST/PATH.",
)
state = click.option(
    "--state",
    metavar="D",
    expose_value=False,
    callback=remember,
    help="The private folder for what is kept between runs.  [default: state]",
)
pick = click.option(
    "--pick",
    "names",
    multiple=True,
    metavar="PATTERN",
    help="Keep waypoints whose name, code or description has this text or fits this glob; may be"
    " repeated.",
)
style = click.option(
    "--style",
    "styles",
    multiple=True,
    metavar="STYLE",
    help="Keep waypoints of this SeeYou style: a number, or a word like takeoff or airfield; may"
    " be repeated.",
)
near = click.option(
    "--near",
    metavar="LAT,LON,KM",
    callback=circle,
    help="Keep waypoints within this many km of a place.",
)
within = bounds(help="Keep waypoints in this area, in degrees.")


def service(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say which service is meant."""
    return config(published(state(command)))


def database(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say which logbook is meant."""
    return config(state(command))
