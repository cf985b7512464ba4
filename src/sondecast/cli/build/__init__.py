"""``sondecast build``: fetch model runs, and publish a profile for each launch."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli._options import (
    config_option,
    contract_option,
    mirror_option,
    physics_option,
    pick_option,
    state_option,
    style_option,
    utc_instant,
)

if TYPE_CHECKING:
    from sondecast.contract.encoding import Version
    from sondecast.physics.thermals import Physics

_SECONDS = click.FloatRange(0, 10**6, min_open=True)


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--model", "models", multiple=True, metavar="SLUG", help="A model to build; may be repeated."
)
@click.option(
    "--all", "every_model", is_flag=True, help="Build every feed that is still published."
)
@click.option("--grib", is_flag=True, help="Build from the GRIB FILEs, as the model 'local'.")
@click.option(
    "--sites",
    metavar="F",
    envvar="METEO_SITES",
    help="The launch list, or 'dataset' for the published one.  [default: sites.json]",
)
@pick_option
@style_option
@click.option(
    "--output",
    metavar="D",
    help="The folder to publish in, or s3://bucket/prefix.  [default: data]",
)
@click.option(
    "--reference-time",
    metavar="T",
    callback=utc_instant,
    help="Build the model run of this time in UTC, like 2026-08-12T18:00Z.  [default: the newest]",
)
@click.option(
    "--max-steps", type=click.IntRange(1), metavar="N", help="Build only the first N time steps."
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Check the launches and the output, but fetch and write nothing.",
)
@click.option(
    "--history/--no-history",
    default=True,
    help="Whether to add the run to the monthly archives.  [default: history]",
)
@mirror_option
@state_option
@contract_option
@physics_option
@click.option(
    "--timeout",
    type=_SECONDS,
    metavar="S",
    help="Retry a download that is silent for this many seconds.  [default: 20]",
)
@click.option(
    "--deadline",
    type=_SECONDS,
    metavar="S",
    help="Give up on a run after this many seconds.  [default: 10800]",
)
@config_option
def command(
    config_file: Path | None,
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
    history: bool,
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
    from sondecast.cli.build.run import BuildRequest, run_build
    from sondecast.config import load_config
    from sondecast.feeds import FEEDS
    from sondecast.sites.waypoints import Selection
    from sondecast.wire import Patience

    config = load_config(config_file)
    chosen = bool(models) + every_model + grib
    if chosen > 1 or (chosen == 0 and config.soaring.models is None):
        raise click.UsageError(f"give one of --model ({', '.join(FEEDS)}), --all and --grib")
    if grib != bool(files):
        raise click.UsageError(
            "--grib needs files" if grib else f"unexpected argument {files[0]!r}"
        )
    request = BuildRequest(
        sites=sites or config.sites,
        output=output or config.output,
        state=state or config.state,
        models=[*FEEDS] if every_model else () if grib else models or config.soaring.models or (),
        skips_ended=not models,
        files=files,
        selection=Selection(names, styles),
        reference_time=reference_time,
        max_steps=max_steps,
        is_dry_run=dry_run,
        keeps_history=history,
        mirror=mirror,
        contract=contract,
        physics=physics,
        patience=Patience(
            read_s=timeout or Patience.read_s, session_s=deadline or Patience.session_s
        ),
    )
    run_build(request, config)
