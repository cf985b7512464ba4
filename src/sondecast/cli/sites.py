"""``sondecast sites`` and ``terrain``: list the launches, and measure the ground at each."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, tree_and_file, user_path
from sondecast.cli._console import Console, counted, filled_table_lines
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.contract.encoding import Version
    from sondecast.sites import Site

_KMH_IN_MPS = 3.6
_NUMBER_COLUMNS = ("Latitude", "Longitude", "Height")


@click.command()
@click.argument("file", required=False)
@option.pick
@option.style
@option.near
@option.within
@option.json(help="Print the launches as a sites.json.")
@option.config
def sites_command(
    file: str | None,
    names: tuple[str, ...],
    styles: tuple[str, ...],
    near: tuple[float, float, float] | None,
    bounds: tuple[float, float, float, float] | None,
    as_json: bool,
) -> None:
    """Show the launches that a list holds.

    FILE is CSV, SeeYou CUP, WPT, GPX, KML, KMZ, GeoJSON or sites.json. Without it, the launches
    are those of sondecast.toml.

    \b
    Examples:
      sondecast sites launches.csv
      sondecast sites club.cup --near 48.76,8.28,15
      sondecast sites club.cup --style takeoff --pick merkur --json > sites.json
    """
    from sondecast.sites.configured import configured_sites, published_sites
    from sondecast.sites.files import encode_sites, read_sites
    from sondecast.sites.waypoints import Selection

    selection = Selection(names, styles, near, bounds)
    config = chosen_config()
    if file is None:
        sites = configured_sites(config, user_path(config.sites), selection)
    else:
        sites = read_sites(
            user_path(file),
            selection,
            lambda wanted: published_sites(config, user_path(file), list, wanted),
        )
    if as_json:
        click.echo(encode_sites(sites), nl=False)
    else:
        click.echo("\n".join(filled_table_lines([*map(_row, sites)], _NUMBER_COLUMNS)))
        click.echo(counted(len(sites), "launch", "launches"))


@click.command()
@option.launch_list
@option.output(
    metavar="PATH",
    help="The published folder, or a file whose name ends in .json.  [default: data]",
)
@option.mirror
@option.state
@option.contract()
@click.option(
    "--check",
    is_flag=True,
    help="Print whether the measurements are 'fresh' or 'stale', and measure nothing.",
)
@click.option("--force", is_flag=True, help="Also measure the launches that have not moved.")
@option.config
def terrain_command(
    sites: str | None, mirror: str | None, contract: "Version | None", check: bool, force: bool
) -> None:
    """Measure the real ground at each launch, into site-context.json.

    It also flags the published models whose ground is far from a launch's height, or whose cell
    is water. Only new and moved launches are fetched, so it is cheap to run after a build.

    \b
    Example:
      sondecast terrain --sites sites.json --output data
    """
    from msgspec.structs import replace

    from sondecast.cli.publish import launch_list, upload_and_report
    from sondecast.contract.encoding import LATEST_VERSION
    from sondecast.contract.site_context import FILE_NAME, SiteContext
    from sondecast.publish.destinations import Destinations
    from sondecast.sites.configured import configured_sites
    from sondecast.storage.files import decoded
    from sondecast.terrain.context import is_fresh

    if check and force:
        raise click.UsageError("--check changes nothing, so it does not go with --force")
    config = chosen_config()
    root, name = tree_and_file(config.output, FILE_NAME)
    places = Destinations.of(root, config.state_folder, config.publish)
    tree, dataset, path = places.tree, places.dataset, places.tree.root / name
    with launch_list(sites or config.sites, dataset) as sites_path:
        if path.resolve() == sites_path.resolve():
            raise InputError(f"{path} is the launch list; choose another --output")
        config = replace(config, output=str(tree.root))
        launches = configured_sites(config, sites_path, None, dataset.sites if dataset else list)
    version = contract or tree.contract() or (dataset and dataset.contract()) or LATEST_VERSION
    published = dataset.read(FILE_NAME) if dataset and not path.exists() else None
    if check:
        context = decoded(published or tree.read(name), SiteContext)
        click.echo("fresh" if is_fresh(context, launches, version) else "stale")
        return
    if published:
        tree.refresh(name, published)
    try:
        measure_ground(launches, path, version, mirror, force)
    finally:
        if places.is_outbox and places.target and path.exists():
            upload_and_report(tree, places.target, config.publish, [])


def measure_ground(
    launches: "Sequence[Site]",
    path: Path,
    version: "Version",
    mirror: str | None,
    force: bool = False,
) -> None:
    """Bring the ``site-context.json`` at ``path`` up to date, showing progress."""
    from sondecast.publish.tree import Tree
    from sondecast.terrain.context import ContextUpdate
    from sondecast.wire import Client

    is_real = not all(Tree(path.parent).synthetic_by_model().values())
    console = Console()
    update = ContextUpdate(launches, path, version, console.say, console.progress, is_real)
    update.run(Client(mirror), force)


def _row(site: "Site") -> dict[str, str]:
    return {
        "Name": site.name,
        "Slug": site.slug,
        "Latitude": f"{site.latitude:.5f}",
        "Longitude": f"{site.longitude:.5f}",
        "Time zone": site.time_zone,
        "Height": "" if site.launch_height_m is None else f"{site.launch_height_m:.0f} m",
        "Wind from": ", ".join(f"{start:g}-{end:g}°" for start, end in site.wind_sectors),
        "Max wind": _speed(site.max_wind_mps),
        "Max gust": _speed(site.max_gust_mps),
        "Max wind aloft": _speed(site.max_wind_aloft_mps),
    }


def _speed(speed_mps: float | None) -> str:
    return "" if speed_mps is None else f"{speed_mps * _KMH_IN_MPS:.0f} km/h"
