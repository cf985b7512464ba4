"""``sondecast build``."""

import logging
from datetime import datetime
from typing import TYPE_CHECKING

import click

from sondecast.cli._console import Console, describe
from sondecast.cli._options import contract_option, physics_option, user_path, utc_instant
from sondecast.errors import InputError, SondecastError

if TYPE_CHECKING:
    from sondecast.contract.versions import Version
    from sondecast.feeds.declaration import Feed
    from sondecast.physics.thermals import Physics
    from sondecast.soaring.build import Build
    from sondecast.wire import Client

log = logging.getLogger(__name__)

_SECONDS = click.FloatRange(0, 10**6, min_open=True)


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--model", "models", multiple=True, metavar="SLUG", help="A model to build; may be repeated."
)
@click.option("--all", "every_model", is_flag=True, help="Build every model.")
@click.option("--grib", is_flag=True, help="Build from the GRIB FILEs, as the model 'local'.")
@click.option("--sites", metavar="F", help="The launch list.  [default: sites.json]")
@click.option("--output", metavar="D", help="The folder to publish in.  [default: data]")
@click.option(
    "--reference-time", metavar="T", callback=utc_instant, help="This run, not the newest."
)
@click.option("--max-steps", type=click.IntRange(1), metavar="N", help="Only the first N steps.")
@click.option(
    "--dry-run", is_flag=True, help="Check the sites and the output; fetch and write nothing."
)
@click.option(
    "--mirror", metavar="M", help="A URL or folder: https://HOST/PATH becomes M/HOST/PATH."
)
@contract_option
@physics_option
@click.option(
    "--timeout",
    type=_SECONDS,
    metavar="S",
    help="Retry a download that is silent this long.  [default: 20]",
)
@click.option(
    "--deadline",
    type=_SECONDS,
    metavar="S",
    help="Give up on a run after this long.  [default: 10800]",
)
def command(
    files: tuple[str, ...],
    models: tuple[str, ...],
    every_model: bool,
    grib: bool,
    sites: str | None,
    output: str | None,
    reference_time: datetime | None,
    max_steps: int | None,
    dry_run: bool,
    mirror: str | None,
    contract: "Version | None",
    physics: "Physics",
    timeout: float | None,
    deadline: float | None,
) -> None:
    """Fetch a model's newest run and publish a profile for each launch.

    With none of --model, --all and --grib, it builds the models in sondecast.toml.

    \b
    Examples:
      sondecast build --model hrrr-conus --sites sites.json --output data
      sondecast build --grib gfs.f006.grib2 gfs.f012.grib2 --sites sites.json --output data
    """
    from sondecast.config import load_config
    from sondecast.feeds import FEEDS, GATE_SIZES, feed_named
    from sondecast.publish import Tree
    from sondecast.sites import read_sites
    from sondecast.soaring.build import LOCAL_MODEL, Build
    from sondecast.wire import Client, Patience

    config = load_config()
    chosen = bool(models) + every_model + grib
    if chosen > 1 or (chosen == 0 and config.soaring.models is None):
        raise click.UsageError(f"give one of --model ({', '.join(FEEDS)}), --all and --grib")
    if grib != bool(files):
        raise click.UsageError(
            "--grib needs files" if grib else f"unexpected argument {files[0]!r}"
        )
    slugs = FEEDS if every_model else () if grib else models or config.soaring.models or ()
    feeds = list(dict.fromkeys(feed_named(slug) for slug in slugs))
    names = [LOCAL_MODEL] if grib else [feed.slug for feed in feeds]

    sites_path, output = user_path(sites or config.sites), output or config.output
    if "://" in output:
        raise InputError(f"the output {output} must be a folder on this machine")
    tree = Tree(user_path(output))
    build = Build(
        read_sites(sites_path), tree, Console(), contract, physics, reference_time, max_steps
    )
    for name in names:
        tree.check_writable(name)
    paths = [user_path(file) for file in files]
    for path in paths:
        if path.is_dir() or not path.exists():
            raise InputError(f"{path} is not a file; name the GRIB files, as in folder/*.grib2")
    patience = Patience(read_s=timeout or Patience.read_s, session_s=deadline or Patience.session_s)
    client = Client(mirror, GATE_SIZES, patience)

    if dry_run:
        capped = f", capped at {max_steps} step(s)" if max_steps else ""
        click.echo(
            f"Would build {', '.join(names)} for {len(build.sites)} site(s) "
            f"from {sites_path} into {tree.root}{capped}."
        )
    elif grib:
        try:
            build.from_files(paths)
        except SondecastError as error:
            raise SondecastError(f"{LOCAL_MODEL} build failed: {error}") from error
    elif not feeds:
        click.echo("Nothing to build: sondecast.toml lists no model.")
    else:
        _build_feeds(build, feeds, client)


def _build_feeds(build: "Build", feeds: "list[Feed]", client: "Client") -> None:
    """A failed model is named, and the rest carry on."""
    from sondecast.soaring.build import NoSiteCoveredError
    from sondecast.wire import UnreachableError

    failures: dict[str, Exception] = {}
    for feed in feeds:
        try:
            build.from_feed(feed, client)
        except (SondecastError, OSError) as error:
            if isinstance(error, NoSiteCoveredError) and len(feeds) > 1:
                log.warning("%s is skipped: %s", feed.slug, error)
            else:
                failures[feed.slug] = error
    unreachable = [error for error in failures.values() if isinstance(error, UnreachableError)]
    if len(unreachable) == len(feeds) > 1:
        raise SondecastError(f"no model could be fetched: {unreachable[0]}")
    for slug, failure in failures.items():
        click.echo(f"error: {slug} build failed: {describe(failure)}", err=True)
    if failures:
        raise click.exceptions.Exit(1)
