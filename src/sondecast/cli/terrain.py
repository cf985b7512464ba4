"""``sondecast terrain``."""

from typing import TYPE_CHECKING

import click

from sondecast.cli._console import Console
from sondecast.cli._options import contract_option, user_path
from sondecast.errors import InputError

if TYPE_CHECKING:
    from sondecast.contract.versions import Version


@click.command()
@click.option("--sites", metavar="F", help="The launch list.  [default: sites.json]")
@click.option(
    "--output",
    metavar="PATH",
    help="The published folder, or a file whose name ends in .json.  [default: data]",
)
@click.option(
    "--mirror", metavar="M", help="A URL or folder: https://HOST/PATH becomes M/HOST/PATH."
)
@contract_option
@click.option("--check", is_flag=True, help="Print 'fresh' or 'stale'; fetch and write nothing.")
@click.option("--force", is_flag=True, help="Measure again the launches that have not moved.")
def command(
    sites: str | None,
    output: str | None,
    mirror: str | None,
    contract: "Version | None",
    check: bool,
    force: bool,
) -> None:
    """Measure the real ground at each launch, into site-context.json.

    It also flags the published models whose ground is far from a launch's height, or whose cell
    is water. Only new and moved launches are fetched, so it is cheap to run after a build.

    \b
    Example:
      sondecast terrain --sites sites.json --output data
    """
    from sondecast.config import load_config
    from sondecast.contract.site_context import FILE_NAME, read_site_context
    from sondecast.contract.versions import LATEST_VERSION
    from sondecast.publish import Tree
    from sondecast.sites import configured_sites
    from sondecast.terrain.context import is_fresh

    if check and force:
        raise click.UsageError("--check changes nothing, so it does not go with --force")
    config = load_config()
    sites_path, output = user_path(sites or config.sites), output or config.output
    if "://" in output:
        raise InputError(f"the output {output} must be a folder or a file on this machine")
    path = user_path(output)
    if path.suffix.lower() != ".json" or path.is_dir():
        path /= FILE_NAME
    if path.resolve() == sites_path.resolve():
        raise InputError(f"{path} is the launch list; choose another --output")
    launches, tree = configured_sites(config, sites_path), Tree(path.parent)
    version = contract or tree.contract() or LATEST_VERSION
    if check:
        click.echo("fresh" if is_fresh(read_site_context(path), launches, version) else "stale")
        return

    from sondecast.terrain.update import ContextUpdate
    from sondecast.wire import Client

    ContextUpdate(launches, tree, path, version, Console()).run(Client(mirror), force)
