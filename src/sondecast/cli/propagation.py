"""``sondecast propagation``."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from sondecast.cli._console import Console
from sondecast.cli._options import mirror_option, state_option, user_path, utc_instant
from sondecast.errors import InputError, SondecastError, describe

if TYPE_CHECKING:
    from sondecast.config import Config
    from sondecast.radio.store import ScoreStore
    from sondecast.radio.sweep import Swept
    from sondecast.wire import Client

_RAIN_NOTES = {
    "previousRun": "; rain from the previous run",
    "reflectivity": "; rain from reflectivity",
    "unknown": "; scored without rain, which is unknown",
}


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


def parse_bounds(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> tuple[float, float, float, float] | None:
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


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--grib", is_flag=True, help="Score the GRIB FILEs, on native or pressure levels.")
@click.option("--radar", is_flag=True, help="Only lay the newest radar over the current hour.")
@click.option("--prune", is_flag=True, help="Only remove old and superseded hours, and old radar.")
@click.option("--output", metavar="D", help="The folder or s3:// place to fill.  [default: data]")
@click.option(
    "--reference-time", metavar="T", callback=utc_instant, help="This run, not the newest."
)
@click.option(
    "--hours", metavar="A-B", callback=_hour_list, help="Forecast hours.  [default: 0-18]"
)
@click.option(
    "--bounds", metavar="W,S,E,N", callback=parse_bounds, help="Only this area, in degrees."
)
@click.option(
    "--at", metavar="T", callback=utc_instant, help="With --radar, take this time as now."
)
@mirror_option
@state_option
def command(
    files: tuple[str, ...],
    grib: bool,
    radar: bool,
    prune: bool,
    output: str | None,
    reference_time: datetime | None,
    hours: list[int] | None,
    bounds: tuple[float, float, float, float] | None,
    at: datetime | None,
    mirror: str | None,
    state: str | None,
) -> None:
    """Score 15 bands, from 144 MHz to 241 GHz, on every cell of HRRR's newest run.

    Each hour is published, with its map images, as soon as it is done. It is a download of about
    100 MB, whatever the area. A rerun does only what is missing.

    \b
    Examples:
      sondecast propagation --hours 0-18 --output data
      sondecast propagation --grib gfs.f006.grib2 --output data
      sondecast propagation --radar --output data
    """
    from msgspec.structs import replace

    from sondecast.config import FILE_NAME, load_config
    from sondecast.feeds.overrides import configured_map_feed
    from sondecast.harvest.fetching import polite_client
    from sondecast.radio.store import ScoreStore

    if grib + radar + prune > 1:
        raise click.UsageError("give only one of --grib, --radar and --prune")
    if grib != bool(files):
        raise click.UsageError(
            "--grib needs files" if grib else f"unexpected argument {files[0]!r}"
        )
    if (radar or prune) and (reference_time or hours or bounds):
        raise click.UsageError("--radar and --prune take no --reference-time, --hours or --bounds")
    if at and not radar:
        raise click.UsageError("--at goes with --radar; choose a run with --reference-time")
    config = load_config()
    if bounds:
        config = replace(config, propagation=replace(config.propagation, bounds=bounds))
    if not (config.propagation.enabled or grib or radar or prune or reference_time or hours):
        click.echo(
            f"Nothing to do: {FILE_NAME} has enabled = false under [propagation]. "
            "Set it to true, or give --hours."
        )
        return
    store = ScoreStore(output or config.output)
    if prune:
        click.echo(_pruned(store, config.propagation.keep_hours) or "Nothing to prune.")
    elif grib:
        _from_files(store, config, files, reference_time, hours)
    else:
        feeds = [configured_map_feed(config)]
        with polite_client(feeds, mirror, user_path(state or config.state)) as client:
            if radar:
                _update_radar(store, client, at)
            else:
                _from_feed(store, config, client, reference_time, hours)


def _from_feed(
    store: "ScoreStore",
    config: "Config",
    client: "Client",
    pinned: datetime | None,
    hours: list[int] | None,
) -> None:
    from dataclasses import replace

    from sondecast.clock import utc_text
    from sondecast.feeds.hrrr_native import HRRR_NATIVE
    from sondecast.feeds.overrides import configured_map_feed
    from sondecast.radio.sweep import newest_run, sweep_run
    from sondecast.wire import Meter

    feed, settings = configured_map_feed(config), config.propagation
    if pinned:
        feed = replace(feed, run_hours=HRRR_NATIVE.run_hours)
        if reason := feed.why_not(pinned):
            raise InputError(reason)
    last = feed.last_hour(pinned) if pinned else feed.forecast_hours[-1]
    hours = hours or list(range(min(settings.last_hour, last) + 1))
    if hours[-1] > last:
        which = f"the run of {utc_text(pinned)}" if pinned else feed.label
        raise InputError(f"{which} ends with hour {last}; ask for --hours 0-{last}")
    run = pinned or newest_run(feed, client, hours[-1], store.clock())
    if run is None:
        raise SondecastError(
            f"no {feed.label} run of today or yesterday has hour {hours[-1]}. If the provider has "
            f"moved its files, set base or path under [feeds.{feed.slug}] in sondecast.toml"
        )
    click.echo(f"Scoring {feed.label} {utc_text(run)}, {_named(hours)}…")
    meter = Meter()
    sweep = sweep_run(store, client, feed, run, hours, settings.bounds, meter)
    try:
        failed = _follow(store, sweep, len(hours), names_runs=False)
    finally:
        for line in meter.read().report():
            click.echo(line)
    _conclude(store, None if pinned else settings.keep_hours, failed)


def _from_files(
    store: "ScoreStore",
    config: "Config",
    files: tuple[str, ...],
    run: datetime | None,
    hours: list[int] | None,
) -> None:
    from sondecast.clock import utc_text
    from sondecast.harvest.forecast import forecast_hour
    from sondecast.harvest.local_hours import survey_files
    from sondecast.radio.sweep import sweep_files

    paths = list(dict.fromkeys(map(user_path, files)))
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is not a file; name the GRIB files, as in folder/*.grib2")
    with Console().progress("GRIB files", len(paths)) as on_file:
        held = survey_files(paths, on_file)
    if not held:
        raise InputError(
            "the files have no height (HGT), temperature (TMP) or humidity on pressure or "
            "native levels; a surface file is not enough"
        )
    numbered = [(step, forecast_hour(step.valid_at, step.reference_time)) for step in held]
    steps = [
        step
        for step, hour in numbered
        if run in (None, step.reference_time) and (hours is None or hour in hours)
    ]
    if not steps:
        newest = held[-1].reference_time
        its_hours = [hour for step, hour in numbered if step.reference_time == newest]
        raise InputError(
            "the files hold no such run and hours; their newest run is "
            f"{utc_text(newest)}, with {_named(its_hours)}"
        )
    sweep = sweep_files(store, steps, config.propagation.bounds)
    _conclude(store, None, _follow(store, sweep, len(steps), names_runs=True))


def _follow(store: "ScoreStore", sweep: "Iterator[Swept]", total: int, *, names_runs: bool) -> bool:
    """Tell of each hour as it ends, then of them all. True if the command has failed."""
    from sondecast.clock import utc_text
    from sondecast.radio.forecast import NotPublishedError

    console, counts, failed = Console(), Counter[str](), []
    with console.progress("Hours", total) as on_hour:
        for swept in sweep:
            result = swept.result
            name = f"f{swept.hour:02}" + (f" of {utc_text(swept.run)}" if names_runs else "")
            if isinstance(result, NotPublishedError) and store.clock() < result.deadline:
                counts["not published yet"] += 1
                console.say(f"{name}: not published yet")
            elif isinstance(result, Exception):
                failed.append(name)
                print(f"error: {name} failed: {describe(result)}", file=sys.stderr, flush=True)
            elif result.status == "published":
                counts["published"] += 1
                hour, label = result.hour, "; synthetic weather" * result.hour.synthetic
                console.say(
                    f"{name}: {utc_text(hour.valid_at)} published in {swept.seconds:.1f} s, "
                    f"{hour.size_bytes / 1e6:.1f} MB{_RAIN_NOTES.get(hour.rain, '')}{label}"
                )
            else:
                counts[
                    "already there" if result.status == "present" else "held by a newer run"
                ] += 1
            on_hour()
    parts = [f"{count} {what}" for what, count in counts.items()]
    parts += [f"{len(failed)} failed ({', '.join(failed)})"] if failed else []
    click.echo(f"Hours in {store.shelf.location}: {'; '.join(parts)}.")
    return bool(failed)


def _conclude(store: "ScoreStore", keep_hours: int | None, has_failed: bool) -> None:
    if line := _pruned(store, keep_hours):
        click.echo(line)
    if has_failed:
        raise click.exceptions.Exit(1)


def _pruned(store: "ScoreStore", keep_hours: int | None) -> str | None:
    from sondecast.radio.pruning import prune

    pruned = prune(store, keep_hours)
    counts = {
        "old hour(s)": pruned.expired_hours,
        "superseded hour(s)": pruned.superseded_hours,
        "radar layer(s)": pruned.radar_layers,
        "unfinished write(s)": pruned.abandoned_writes,
    }
    removed = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    return f"Pruned {removed}: {pruned.freed_bytes / 1e6:.1f} MB." if pruned else None


def _update_radar(store: "ScoreStore", client: "Client", now: datetime | None) -> None:
    from sondecast.radio.radar import update_radar
    from sondecast.wire import Meter

    meter = Meter()
    outcome = update_radar(store, client, now, meter=meter)
    if radar := outcome.radar:
        state = "now has" if outcome.status == "updated" else "already has"
        label = " The weather is synthetic." * radar.synthetic
        click.echo(f"The current hour {state} the rain of {radar.observed_at:%H:%M} UTC.{label}")
    elif outcome.status == "noHour":
        click.echo("There is no forecast for the current hour; run `sondecast propagation` first.")
    else:
        lack = (
            "does not cover the area" if outcome.status == "noCoverage" else "has no fresh picture"
        )
        click.echo(f"The radar {lack}, so the model's rain stands.")
    for line in meter.read().report():
        click.echo(line)


def _named(hours: list[int]) -> str:
    if len(hours) > 2 and hours[-1] - hours[0] == len(hours) - 1:
        return f"f{hours[0]:02}–f{hours[-1]:02}"
    return ", ".join(f"f{hour:02}" for hour in hours)
