"""``sondecast propagation``: publish the radio map, lay radar over it, or prune it."""

import re
from datetime import datetime

import click

from sondecast.cli import option
from sondecast.cli._arguments import check_grib_usage, chosen_config


def _hour_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    hours: set[int] = set()
    for part in text.lower().replace("–", "-").split(","):
        span = re.fullmatch(r"\s*f?([0-9]{1,3})\s*(?:-\s*f?([0-9]{1,3})\s*)?", part)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise click.BadParameter(f"{text!r} is not forecast hours like 0-18, 6 or 0,3,6-9")
        hours |= {*range(int(span[1]), int(span[2] or span[1]) + 1)}
    return sorted(hours)


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--grib", is_flag=True, help="Score the GRIB FILEs or folders, on any levels.")
@click.option("--radar", is_flag=True, help="Only lay the newest radar over the current hour.")
@click.option("--prune", is_flag=True, help="Only remove old and superseded hours, and old radar.")
@option.output(help="The folder or s3:// place to fill.  [default: data]")
@option.model(help="Only this model; may be repeated.  [default: as configured]")
@option.time("--reference-time", help="This run, not the newest.")
@click.option(
    "--hours",
    metavar="A-B",
    callback=_hour_list,
    help="Forecast hours.  [default: each model's usual ones]",
)
@option.bounds(help="Only this area, in degrees.")
@option.time("--now", "at", help="With --radar, take this time as now.")
@option.mirror
@option.state
@option.config
def command(
    files: tuple[str, ...],
    grib: bool,
    radar: bool,
    prune: bool,
    models: tuple[str, ...],
    reference_time: datetime | None,
    hours: list[int] | None,
    bounds: tuple[float, float, float, float] | None,
    at: datetime | None,
    mirror: str | None,
) -> None:
    """Score 17 bands, from 50 MHz to 241 GHz, on every cell of each model's newest run.

    The models are those that cover the area. Each hour is published, with its map images, as soon
    as it is done. A rerun does only what is missing.

    \b
    Examples:
      sondecast propagation --hours 0-18 --output data
      sondecast propagation --model gfs --bounds 170,-48,-175,-34
      sondecast propagation --grib gfs.f006.grib2 --output data
      sondecast propagation --radar --output data
    """
    from msgspec.structs import replace

    from sondecast.config import FILE_NAME
    from sondecast.config.file import refuse_state_inside
    from sondecast.harvest.client import polite_client
    from sondecast.maps import pruning
    from sondecast.maps.plan import plans_of
    from sondecast.maps.store import WHOLE_EARTH, MapStore
    from sondecast.radio.map_kind import PROPAGATION

    if grib + radar + prune > 1:
        raise click.UsageError("give only one of --grib, --radar and --prune")
    check_grib_usage(grib, files)
    if (radar or prune) and (reference_time or hours or bounds):
        raise click.UsageError("--radar and --prune take no --reference-time, --hours or --bounds")
    if models and (grib or radar or prune):
        raise click.UsageError("--grib, --radar and --prune take no --model")
    if at and not radar:
        raise click.UsageError("--now goes with --radar; choose a run with --reference-time")
    config = chosen_config()
    is_asked = grib or radar or prune or reference_time or hours or models
    if not (config.propagation.enabled or is_asked):
        click.echo(
            f"Nothing to do: {FILE_NAME} has enabled = false under [propagation]. "
            "Set it to true, or give --hours."
        )
        return
    refuse_state_inside(config.output, config.state)
    store = MapStore(PROPAGATION, config.output)
    # Only settings that choose the models take any other off the map.
    is_chosen = not (models or bounds or grib) and PROPAGATION.settings(config).models
    kept = [plan.model for plan in plans_of(PROPAGATION, config)] if is_chosen else None
    if prune:
        click.echo(pruning.prune(store, config.propagation.keep_hours, models=kept).summary)
        return
    from sondecast.cli.propagation import sweep

    if grib:
        sweep.from_files(store, config, files, reference_time, hours, bounds)
        return
    area = replace(config.propagation, bounds=bounds or config.propagation.bounds)
    plans = plans_of(PROPAGATION, replace(config, propagation=area), models)
    feeds, state_path = [plan.feed for plan in plans], config.state_folder
    with polite_client(feeds, mirror, state_path, database=config.database) as client:
        if radar:
            sweep.lay_radar(store, client, at)
        else:
            # The settings say what the map's area is. A cut of it must not take the rest away.
            wanted = bounds and (PROPAGATION.settings(config).bounds or WHOLE_EARTH)
            sweep.from_feeds(store, plans, client, reference_time, hours, wanted, kept)
