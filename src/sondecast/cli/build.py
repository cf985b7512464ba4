"""``sondecast build``."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from sondecast.cli._console import Console, describe
from sondecast.cli._options import (
    contract_option,
    mirror_option,
    physics_option,
    pick_option,
    state_option,
    style_option,
    user_path,
    utc_instant,
)
from sondecast.errors import InputError, SondecastError

if TYPE_CHECKING:
    from sondecast.contract.versions import Version
    from sondecast.physics.thermals import Physics
    from sondecast.soaring.cycle import Outcome

_SECONDS = click.FloatRange(0, 10**6, min_open=True)


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--model", "models", multiple=True, metavar="SLUG", help="A model to build; may be repeated."
)
@click.option(
    "--all", "every_model", is_flag=True, help="Build every live feed, a lane for each host."
)
@click.option("--grib", is_flag=True, help="Build from the GRIB FILEs, as the model 'local'.")
@click.option("--sites", metavar="F", help="The launch list.  [default: sites.json]")
@pick_option
@style_option
@click.option("--output", metavar="D", help="The folder to publish in.  [default: data]")
@click.option(
    "--reference-time", metavar="T", callback=utc_instant, help="This run, not the newest."
)
@click.option("--max-steps", type=click.IntRange(1), metavar="N", help="Only the first N steps.")
@click.option(
    "--dry-run", is_flag=True, help="Check the sites and the output; fetch and write nothing."
)
@mirror_option
@state_option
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
    names: tuple[str, ...],
    styles: tuple[str, ...],
    output: str | None,
    reference_time: datetime | None,
    max_steps: int | None,
    dry_run: bool,
    mirror: str | None,
    state: str | None,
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
    from sondecast.cli._fetching import polite_client
    from sondecast.config import load_config
    from sondecast.feeds import feed_named
    from sondecast.feeds.overrides import configured_feeds
    from sondecast.publish import Tree
    from sondecast.sites import Selection, configured_sites
    from sondecast.soaring.build import LOCAL_MODEL, Build
    from sondecast.soaring.catalogue import describe_tree
    from sondecast.soaring.cycle import Outcome, run_cycle, runnable
    from sondecast.wire import Patience

    config = load_config()
    catalogue = configured_feeds(config)
    chosen = bool(models) + every_model + grib
    if chosen > 1 or (chosen == 0 and config.soaring.models is None):
        raise click.UsageError(f"give one of --model ({', '.join(catalogue)}), --all and --grib")
    if grib != bool(files):
        raise click.UsageError(
            "--grib needs files" if grib else f"unexpected argument {files[0]!r}"
        )
    slugs = catalogue if every_model else () if grib else models or config.soaring.models or ()
    feeds = list(dict.fromkeys(feed_named(slug, catalogue) for slug in slugs))
    if feeds and not models:
        feeds = runnable(feeds, reference_time, click.echo)
    built = [LOCAL_MODEL] if grib else [feed.slug for feed in feeds]

    sites_path, output = user_path(sites or config.sites), output or config.output
    if "://" in output:
        raise InputError(f"the output {output} must be a folder on this machine")
    tree, state_path = Tree(user_path(output)), user_path(state or config.state)
    launches = configured_sites(config, sites_path, Selection(names, styles))
    build = Build(
        launches, tree, Console(), contract, physics, reference_time, max_steps, state_path
    )
    for name in built:
        tree.check_writable(name)
    paths = [user_path(file) for file in files]
    for path in paths:
        if path.is_dir() or not path.exists():
            raise InputError(f"{path} is not a file; name the GRIB files, as in folder/*.grib2")
    patience = Patience(read_s=timeout or Patience.read_s, session_s=deadline or Patience.session_s)

    with polite_client(catalogue.values(), mirror, state_path, patience) as client:
        if not built:
            click.echo("Nothing to build: sondecast.toml lists no model.")
            return
        if dry_run:
            capped = f", capped at {max_steps} step(s)" if max_steps else ""
            click.echo(
                f"Would build {', '.join(built)} for {len(launches)} site(s) "
                f"from {sites_path} into {tree.root}{capped}."
            )
            return
        outcome = Outcome() if grib else run_cycle(build, feeds, client)
    if grib:
        try:
            build.from_files(paths, config.soaring.column_top_hpa)
        except SondecastError as error:
            outcome.failed[LOCAL_MODEL] = error
    if any(tree.manifest_path(name).exists() for name in built if name not in outcome.failed):
        describe_tree(tree, catalogue.values(), launches, sites_path, build.version)
    _conclude(outcome, built)


def _conclude(outcome: "Outcome", built: list[str]) -> None:
    from sondecast.wire import UnreachableError

    failed = {name: outcome.failed[name] for name in built if name in outcome.failed}
    unreachable = [error for error in failed.values() if isinstance(error, UnreachableError)]
    if len(unreachable) == len(built) > 1:
        raise SondecastError(f"no model could be fetched: {unreachable[0]}")
    if len(built) > 1:
        groups = {
            "published": outcome.published,
            "nothing new": outcome.unchanged,
            "not covering the sites": outcome.skipped,
            "failed": list(failed),
        }
        parts = [
            f"{len(slugs)} {what} ({', '.join(sorted(slugs, key=built.index))})"
            for what, slugs in groups.items()
            if slugs
        ]
        click.echo(f"Summary: {'; '.join(parts)}.")
    for name, failure in failed.items():
        click.echo(f"error: {name} build failed: {describe(failure)}", err=True)
    if failed:
        raise click.exceptions.Exit(1)
