"""The options that several commands share, and the callbacks that parse their values."""

import re
from datetime import UTC, datetime
from pathlib import Path

import click

from sondecast.errors import InputError


def user_path(text: str) -> Path:
    """Return the path that a user typed, with ``~`` expanded."""
    return Path(text).expanduser()


config_option = click.option(
    "--config",
    "config_file",
    metavar="F",
    type=user_path,
    help="The settings file.  [default: sondecast.toml]",
)
contract_option = click.option(
    "--contract",
    type=click.Choice((1, 2)),
    help="The version of the documents' format.  [default: the output's own, else 2]",
)
physics_option = click.option(
    "--physics",
    type=click.Choice(("corrected", "classic"), case_sensitive=False),
    default="corrected",
    show_default=True,
    help="How thermals are computed. classic gives the numbers of windgram 0.9, faults included.",
)
craft_option = click.option(
    "--craft",
    type=click.Choice(("paraglider", "hang-glider", "sailplane"), case_sensitive=False),
    help="The aircraft whose sink rate and wind limits are used.  [default: as configured]",
)
units_option = click.option(
    "--units",
    type=click.Choice(["metric", "imperial"]),
    default="metric",
    show_default=True,
    help="The units of heights, climb rates and wind speeds.",
)
theme_option = click.option(
    "--theme",
    type=click.Choice(["light", "dark"]),
    default="light",
    show_default=True,
    help="The colours of the chart.",
)
mirror_option = click.option(
    "--mirror",
    metavar="M",
    help="Download from this URL or folder instead: https://HOST/PATH becomes M/HOST/PATH.",
)
state_option = click.option(
    "--state",
    metavar="D",
    help="The private folder for what is kept between runs.  [default: state]",
)
pick_option = click.option(
    "--pick",
    "names",
    multiple=True,
    metavar="PATTERN",
    help="Keep waypoints whose name, code or description has this text or fits this glob; may be"
    " repeated.",
)
style_option = click.option(
    "--style",
    "styles",
    multiple=True,
    metavar="STYLE",
    help="Keep waypoints of this SeeYou style: a number, or a word like takeoff or airfield; may"
    " be repeated.",
)


def tree_and_file(output: str, usual_name: str) -> tuple[str, str]:
    """Split an ``--output`` into a tree and a file name. It may name either of them."""
    if "://" in output or not output.lower().endswith(".json") or user_path(output).is_dir():
        return output, usual_name
    return str(Path(output).parent), Path(output).name


def utc_instant(ctx: object, param: object, text: str | None) -> datetime | None:
    """Parse a time in ISO 8601, or like NOAA's 2026081218. A time with no zone is UTC."""
    if text is None:
        return None
    spelled = re.sub(r"^(\d{8})(\d{2}|\d{4})Z?$", r"\1T\2", text.strip().upper())
    try:
        instant = datetime.fromisoformat(spelled)
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{text!r} is not a time like 2026-08-12T18:00Z") from None


def place(ctx: click.Context, param: click.Parameter, text: str) -> tuple[float, float]:
    """Parse LAT,LON in decimal degrees."""
    try:
        latitude, longitude = map(float, re.split(r"\s*[,; ]\s*", text.strip().replace("−", "-")))
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not LAT,LON in decimal degrees, like 49.29,-117.18"
        ) from None
    if not (-90 <= latitude <= 90 and -180 <= longitude <= 360):
        raise click.BadParameter(f"{text!r} is not on earth; latitude comes first")
    return latitude, longitude


def area(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[float, float, float, float] | None:
    """Parse W,S,E,N in decimal degrees."""
    if text is None:
        return None
    from sondecast.config import Propagation

    try:
        west, south, east, north = map(float, text.strip("[] ").replace("−", "-").split(","))
        return Propagation(bounds=(west, south, east, north)).bounds
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not west, south, east, north, like -106,25,-88,40"
        ) from None


def day_name(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    """Check the name of a day, and return it as it is, since each launch has its own today."""
    from sondecast.clock import parse_day

    try:
        if text is not None:
            parse_day(text, datetime.now(UTC).date())
    except InputError as error:
        raise click.BadParameter(f"{text!r} is not a day; {error}") from error
    return text
