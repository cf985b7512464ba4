"""Publish a map's hours, from the feed or from files, or its radar, and print each result."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

import click

from sondecast.cli._arguments import grib_paths
from sondecast.cli._console import Console
from sondecast.clock import forecast_hour, utc_text
from sondecast.config import Config
from sondecast.contract.maps import Bounds
from sondecast.errors import InputError, SondecastError, describe
from sondecast.harvest.download import NotPublishedError
from sondecast.harvest.files import survey_files
from sondecast.maps.inventory import MadeUpWeatherError
from sondecast.maps.plan import MapPlan
from sondecast.maps.pruning import prune
from sondecast.maps.publishing import SweptHour, newest_run, sweep_files, sweep_run
from sondecast.maps.store import WHOLE_EARTH, FormatError, MapStore
from sondecast.storage.bucket import BucketError
from sondecast.units import size_text
from sondecast.wire import Client, Meter

log = logging.getLogger(__name__)

_LEFT_ALONE = {
    "present": "already there",
    "superseded": "held by a newer run",
    "outranked": "held by a finer or wider layer (another --output keeps them apart)",
}
_NO_RADAR = {
    "madeUpHour": "The current hour is synthetic, so real radar is not laid over it.",
    "noHour": "There is no forecast for the current hour; run `sondecast propagation` first.",
    "noCoverage": "The radar does not cover the area, so the model's rain stands.",
}
_STALE_RADAR = "The radar has no fresh picture, so the model's rain stands."
_RAIN_NOTES = {
    "previousRun": "; rain from the previous run",
    "reflectivity": "; rain from reflectivity",
    "unknown": "; scored without rain, which is unknown",
}


def from_feeds(
    store: MapStore,
    plans: list[MapPlan],
    client: Client,
    pinned: datetime | None,
    hours: list[int] | None,
    wanted: Bounds | None,
    kept: list[str] | None,
) -> None:
    """Publish each model's ``pinned`` or newest run. A bad model costs only itself.

    Then prune, and with ``kept`` take every other model off the map.
    """
    has_failed, asked = False, _hours_asked(plans, pinned, hours)
    for plan, its_hours in asked:
        try:
            has_failed |= _from_feed(store, plan, client, pinned, its_hours, wanted)
        except SondecastError as error:
            if len(asked) == 1 or isinstance(error, BucketError | FormatError | MadeUpWeatherError):
                raise
            has_failed = True
            print(f"error: {plan.model} failed: {describe(error)}", file=sys.stderr, flush=True)
    _conclude(store, None if pinned else plans[0].settings.keep_hours, has_failed, kept)


def _hours_asked(
    plans: list[MapPlan], pinned: datetime | None, hours: list[int] | None
) -> list[tuple[MapPlan, list[int]]]:
    """Return the hours to make of each model. Of several models, each makes what it has."""
    asked, reasons = [], []
    for plan in plans:
        feed = plan.feed
        last = feed.last_hour(pinned) if pinned else feed.forecast_hours[-1]
        offered = [
            it for it in hours or plan.hours(pinned) if it in feed.forecast_hours and it <= last
        ]
        if pinned and (reason := feed.why_not(pinned)):
            reasons.append(reason)
        elif hours and hours[-1] > last and (len(plans) == 1 or not offered):
            which = f"the run of {utc_text(pinned)}" if pinned else feed.label
            reasons.append(f"{which} ends with hour {last}; ask for --hours 0-{last}")
        elif not offered:
            reasons.append(f"{feed.label} has none of those hours; it has {_named(plan.hours())}")
        else:
            asked.append((plan, [hour for hour in offered if hour in plan.steps] or offered))
    if not asked:
        raise InputError("; ".join(reasons))
    for reason in reasons:
        log.warning("%s", reason)
    return asked


def _from_feed(
    store: MapStore,
    plan: MapPlan,
    client: Client,
    pinned: datetime | None,
    hours: list[int],
    wanted: Bounds | None,
) -> bool:
    """Publish some hours of one model, and return whether any failed."""
    feed = plan.scheduled_feed
    run = pinned or newest_run(feed, client, hours[-1], store.clock())
    if run is None:
        raise SondecastError(
            f"no {feed.label} run of today or yesterday has hour {hours[-1]}. If the provider has "
            f"moved its files, set base or path under [feeds.{feed.slug}] in sondecast.toml"
        )
    cost = size_text(max(1, len(hours) * plan.mib_a_step))
    click.echo(
        f"Scoring {feed.label} {utc_text(run)}, {_named(hours)}, a download of about {cost}…"
    )
    meter = Meter()
    sweep = sweep_run(store, client, plan, run, hours, meter, wanted)
    try:
        return _follow(store, sweep, len(hours), names_runs=False)
    finally:
        for line in meter.read().report():
            click.echo(line)


def from_files(
    store: MapStore,
    config: Config,
    files: tuple[str, ...],
    run: datetime | None,
    hours: list[int] | None,
    cut: Bounds | None,
) -> None:
    """Publish the hours that GRIB files hold, and then prune. ``cut`` is ``--bounds``."""
    paths = grib_paths(files)
    with Console().progress("GRIB files", len(paths)) as on_file:
        surveyed = survey_files(paths, on_file)
    if not surveyed:
        raise InputError(
            "the files have no height (HGT), temperature (TMP) or humidity on pressure or "
            "native levels; a surface file is not enough"
        )
    numbered = [(step, forecast_hour(step.valid_at, step.reference_time)) for step in surveyed]
    steps = [
        step
        for step, hour in numbered
        if run in (None, step.reference_time) and (hours is None or hour in hours)
    ]
    if not steps:
        newest = surveyed[-1].reference_time
        its_hours = [hour for step, hour in numbered if step.reference_time == newest]
        raise InputError(
            "the files hold no such run and hours; their newest run is "
            f"{utc_text(newest)}, with {_named(its_hours)}"
        )
    own = store.kind.settings(config).bounds
    sweep = sweep_files(store, steps, cut or own, own or WHOLE_EARTH)
    _conclude(store, None, _follow(store, sweep, len(steps), names_runs=True))


def lay_radar(store: MapStore, client: Client, now: datetime | None) -> None:
    """Lay the newest radar over the current hour, and print what came of it."""
    from sondecast.radio.radar import update_radar

    meter = Meter()
    outcome = update_radar(store, client, now, meter=meter)
    if radar := outcome.radar:
        state = "now has" if outcome.status == "updated" else "already has"
        label = " The weather is synthetic." * radar.synthetic
        click.echo(f"The current hour {state} the rain of {radar.observed_at:%H:%M} UTC.{label}")
    else:
        click.echo(_NO_RADAR.get(outcome.status, _STALE_RADAR))
    for line in meter.read().report():
        click.echo(line)


def _follow(store: MapStore, sweep: Iterator[SweptHour], total: int, *, names_runs: bool) -> bool:
    """Print a line for each hour as it ends, then a summary. Return whether any hour failed."""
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
                    f"{hour.size_bytes / 1e6:.1f} MB{_RAIN_NOTES.get(hour.rain_source, '')}{label}"
                )
            else:
                counts[_LEFT_ALONE[result.status]] += 1
            on_hour()
    parts = [f"{count} {what}" for what, count in counts.items()]
    parts += [f"{len(failed)} failed ({', '.join(failed)})"] if failed else []
    click.echo(f"Hours in {store.storage.location}: {'; '.join(parts)}.")
    return bool(failed)


def _conclude(
    store: MapStore, keep_hours: int | None, has_failed: bool, models: list[str] | None = None
) -> None:
    if pruned := prune(store, keep_hours, models=models):
        click.echo(pruned.summary)
    if has_failed:
        raise click.exceptions.Exit(1)


def _named(hours: list[int]) -> str:
    strides = {later - earlier for earlier, later in pairwise(hours)}
    if len(hours) > 2 and strides == {1}:
        return f"f{hours[0]:02}–f{hours[-1]:02}"
    if len(hours) > 4 and len(strides) == 1:
        return f"f{hours[0]:02}–f{hours[-1]:02} in steps of {strides.pop()}"
    return ", ".join(f"f{hour:02}" for hour in hours)
