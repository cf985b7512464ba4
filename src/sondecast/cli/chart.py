"""``sondecast chart``: draw a site profile as a windgram."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, day_name, user_path
from sondecast.errors import InputError
from sondecast.storage.files import read_input

if TYPE_CHECKING:
    from sondecast.chart import ChartOptions
    from sondecast.config import Config, CraftName
    from sondecast.contract.profile import Profile


@click.command("chart")
@click.argument("profile_path", metavar="PROFILE.json", type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="FILE.svg",
    type=click.Path(path_type=Path),
    help="The file to write, or - for standard output.",
)
@click.option(
    "--launch-height",
    "launch_height_m",
    type=float,
    metavar="M",
    help="The launch's height in metres above sea level.  [default: from the launch list, else "
    "from site-context.json]",
)
@option.sites(
    help="The launch list, for heights, wind sectors and limits.  [default: as configured]"
)
@option.craft
@option.sink
@option.units
@click.option(
    "--day",
    metavar="DAY",
    callback=day_name,
    help="The day to draw: today, tomorrow, a weekday or YYYY-MM-DD.  [default: the first with "
    "enough daytime hours]",
)
@click.option(
    "--time-zone",
    metavar="ZONE",
    help="The time zone of the hours, like Europe/Zurich or UTC.  [default: the site's]",
)
@click.option("--all-hours", is_flag=True, help="Draw the whole day, not just 07:00 to 21:00.")
@click.option(
    "--width",
    "width_px",
    type=int,
    default=480,
    metavar="PX",
    help="The width in pixels: 480 suits a phone, 900 a desktop or paper.  [default: 480]",
)
@option.theme
@option.language
@click.option(
    "--forecast-only",
    is_flag=True,
    help="Leave out the smoke, sun and haze that other feeds have published for the site.",
)
@option.config
def command(
    profile_path: Path,
    output: Path,
    sites: str | None,
    craft: "CraftName | None",
    day: str | None,
    time_zone: str | None,
    forecast_only: bool,
    **choices: Any,
) -> None:
    """Draw one day of a site profile as a windgram.

    PROFILE.json is a file that `sondecast build` wrote, at MODEL/sites/SITE.json. The site's
    smoke forecast and satellite measurements are drawn too, if they are in the same tree.

    \b
    Example:
      sondecast chart data/gfs/sites/kasprowy.json --output kasprowy.svg --launch-height 1960
    """
    from sondecast import chart
    from sondecast.chart.selection import local_day
    from sondecast.clock import parse_day
    from sondecast.storage.outputs import CHART, write_output

    config = chosen_config()
    craft = craft or config.soaring.craft
    options = chart.ChartOptions(craft=craft, time_zone=time_zone, **choices)
    profile = _read(profile_path)
    _check_output(output, profile_path)
    if day:
        today = local_day(profile, time_zone, datetime.now(UTC))
        options = replace(options, day=parse_day(day, today))
    options, about_launch = _with_known_launch(options, profile, profile_path, config, sites)
    beside = () if forecast_only else _beside(profile_path, profile.site.id)
    picture = chart.render(profile, options, chart.read_companions(beside))
    days = chart.days(profile, time_zone)
    drawn = options.day or days[0]

    to_stdout = str(output) == "-"
    if to_stdout:
        click.echo(picture, nl=False)
    else:
        write_output(output, picture.encode(), CHART)
    report = [f"Drew {drawn} for {profile.site.id}{'' if to_stdout else f' in {output}'}."]
    report += about_launch
    if others := [str(other) for other in days if other != drawn]:
        report.append(f"Other days, with --day: {', '.join(others)}.")
    if not (time_zone or profile.site.time_zone):
        report.append("The profile names no time zone, so times are UTC; set one with --time-zone.")
    click.echo("\n".join(report), err=to_stdout)


def _read(path: Path) -> "Profile":
    from sondecast.contract.history import MEMBER_LIMIT_BYTES
    from sondecast.contract.profile import read_profile

    advice = "give one of the files that `sondecast build` writes, at MODEL/sites/SITE.json"
    try:
        content = read_input(path, MEMBER_LIMIT_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; {advice}") from error
    try:
        return read_profile(content)
    except (InputError, UnicodeError) as error:
        if b'"forecastHours"' in content:
            raise InputError(
                f"{path} is a manifest, not a site profile; "
                f"give one of the files in {path.parent / 'sites'}"
            ) from error
        raise InputError(f"{path}: {error}; {advice}") from error


def _tree_root(profile_path: Path) -> Path | None:
    folder = profile_path.resolve().parent
    return folder.parent.parent if folder.name == "sites" else None


def _beside(profile_path: Path, site: str) -> Iterator[bytes]:
    """Yield the documents that every feed of the profile's tree has published for the site."""
    from sondecast.contract.history import MEMBER_LIMIT_BYTES

    if root := _tree_root(profile_path):
        for path in sorted(root.glob(f"*/sites/{site}.json")):
            with suppress(OSError, InputError):
                yield read_input(path, MEMBER_LIMIT_BYTES)


def _with_known_launch(
    options: "ChartOptions",
    profile: "Profile",
    profile_path: Path,
    config: "Config",
    sites: str | None,
) -> tuple["ChartOptions", list[str]]:
    """Add what the launch list and the tree know to the options. Also return lines that say so."""
    from sondecast.contract import catalogue, site_context
    from sondecast.day.launch import as_built, surveyed
    from sondecast.day.values import ModelFacts
    from sondecast.sites.configured import configured_sites, current_sites
    from sondecast.sphere import is_same_place
    from sondecast.storage.files import read_document
    from sondecast.units import UNITS

    listed, why_unread = (
        (configured_sites(config, user_path(sites)), None) if sites else current_sites(config)
    )
    report = [f"The launch list cannot be read, so its last good copy is used: {why_unread}"]
    report *= why_unread is not None
    # A namesake somewhere else is another launch.
    named = (it for it in listed if it.slug == profile.site.id or it.name == profile.site.name)
    own = (it for it in named if is_same_place(it, profile.site))
    built = as_built(profile, None)
    launch = in_list = next(own, replace(built, launch_height_m=None))
    if in_list not in listed:
        report.append("No launch list has this launch, so its own limits are unknown; see --sites.")
    if root := _tree_root(profile_path):
        context = read_document(root / site_context.FILE_NAME, site_context.SiteContext)
        launch = surveyed(launch, context)
        models = read_document(root / catalogue.FILE_NAME, catalogue.Catalogue)
        if model := models and models.by_slug().get(profile.model):
            options = replace(options, schedule=ModelFacts.of(model))
    heights_m = {
        "the launch list": in_list.launch_height_m,
        site_context.FILE_NAME: launch.launch_height_m,
        "the build": built.launch_height_m,
    }
    said = (
        f"Launch height {UNITS[options.units].height.text(height_m)}, from {source}."
        for source, height_m in heights_m.items()
        if height_m is not None
    )
    if options.launch_height_m is None:
        unknown = "No launch height is known; give one with --launch-height."
        report.append(next(said, unknown).replace("\u00a0", " "))
    return replace(options, launch=launch), report


def _check_output(output: Path, profile_path: Path) -> None:
    if str(output) == "-":
        return
    if output.is_dir():
        raise InputError(f"{output} is a directory; name a file, such as {output / 'chart.svg'}")
    if output.exists() and output.samefile(profile_path):
        raise InputError(f"the chart would replace the profile {output}; name an .svg file")
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a plain file; use --output - for standard output")
    if output.suffix.lower() in (".png", ".jpg", ".jpeg", ".pdf"):
        raise InputError(f"charts are SVG; write {output.with_suffix('.svg')} and convert that")
