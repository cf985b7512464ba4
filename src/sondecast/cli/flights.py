"""``sondecast flights``: keep pilots' IGC flights, and score the forecast against them."""

import textwrap
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import service_settings, user_path
from sondecast.cli._console import Console, counted, echo_json, table_lines
from sondecast.errors import InputError
from sondecast.text import printable, quoted, suggestion

if TYPE_CHECKING:
    from sondecast.config import Config
    from sondecast.flights.flight import Flight
    from sondecast.flights.scores import Skill
    from sondecast.flights.store import FlightStore
    from sondecast.sites import Site
    from sondecast.units import UnitSystem

_launch = click.option("--site", "slug", metavar="SLUG", help="Only the flights from this launch.")
_day = click.option(
    "--day",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Only the flights of this day, on the launch's clock.",
)


@click.group()
def command() -> None:
    """Keep pilots' flights, and check the forecast against them.

    \b
    Example:
      sondecast flights import season.zip && sondecast flights skill
    """


@command.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=user_path)
@option.service
def import_flights(files: tuple[Path, ...]) -> None:
    """Add the flights of IGC files, or of folders and ZIP archives of them.

    A flight that is already here is not added again. No name is kept, not even the file's.

    \b
    Example:
      sondecast flights import 2026-07-15.igc season.zip logs/
    """
    from sondecast.flights.importing import count_logs, import_logs

    def refused(why: str) -> None:
        click.echo(f"error: {printable(why)}", err=True)

    with _opened() as (store, config):
        with Console().progress("Files", count_logs(files)) as on_file:
            done = import_logs(store, files, on_file, refused)
        said = [f"Added {counted(done.new, 'flight')} from {counted(done.files, 'file')}."]
        said += [f"Already here: {done.flights - done.new:,}."] * (done.new < done.flights)
        said += [f"Files with no flight in them: {done.without_flight:,}."] * bool(
            done.without_flight
        )
        said += [f"Files that cannot be read: {done.refused:,}."] * bool(done.refused)
        click.echo(" ".join(said))
        if done.new and (lost := _score(store, config).unscored.get("noLaunch")):
            click.echo(
                f"Flights from no listed launch: {lost:,}. They count once theirs is listed."
            )
    if done.refused:
        raise click.exceptions.Exit(1)


@command.command("list")
@_launch
@_day
@option.json(help="Print the flights as JSON, with their climbs.")
@option.service
def list_flights(slug: str | None, day: datetime | None, as_json: bool) -> None:
    """List the flights, with times in UTC and heights in metres above sea level.

    \b
    Example:
      sondecast flights list --site kasprowy
    """
    from msgspec.structs import replace

    with _opened() as (store, config):
        flights = [replace(it, barogram_m=[]) for it in _chosen(store, config, slug, day)]
    if as_json:
        from msgspec import to_builtins

        listed = [to_builtins(it) for it in flights]
        for flight in listed:
            del flight["barogramM"]
        echo_json({"flights": listed})
        return
    rows = [("Flight", "Take-off, UTC", "Landing", "Launch", "Top, m", "Climbs", "Best, m/s")]
    rows += [
        (
            it.id,
            f"{it.takeoff_at:%Y-%m-%d %H:%M}",
            f"{it.landing_at:%H:%M}",
            it.launch or f"none, at {it.latitude},{it.longitude}",
            f"{it.top_m}{' by pressure' * (it.heights == 'standard')}",
            str(len(it.climbs)),
            f"{max(climb.mean_mps for climb in it.climbs):.1f}" if it.climbs else "",
        )
        for it in flights
    ]
    lines = table_lines(rows, right=(4, 5, 6)) if flights else []
    click.echo("\n".join([*lines, counted(len(flights), "flight")]))


@command.command()
@click.argument("ids", nargs=-1, metavar="[FLIGHT]...")
@_launch
@_day
@click.option("--all", "everything", is_flag=True, help="Remove every flight.")
@option.service
def remove(ids: tuple[str, ...], slug: str | None, day: datetime | None, everything: bool) -> None:
    """Remove flights, and score the forecast again without them.

    FLIGHT is the name that `flights list` gives it.

    \b
    Example:
      sondecast flights remove --site kasprowy --day 2026-07-15
    """
    if bool(ids or slug or day) == everything:
        raise click.UsageError("name the flights, or give --site or --day, or else only --all")
    with _opened() as (store, config):
        chosen = {it.id for it in _chosen(store, config, slug, day) if not ids or it.id in ids}
        if unknown := [it for it in ids if it not in chosen]:
            raise InputError(f"there is no flight {quoted(unknown[0])}; `flights list` shows them")
        if chosen:
            store.remove(chosen)
        click.echo(f"Removed {counted(len(chosen), 'flight')}.")
        if chosen:
            _score(store, config)


@command.command()
@option.units
@option.json(help="Print the scores as JSON, in metres and m/s.")
@option.service
def skill(units: "UnitSystem", as_json: bool) -> None:
    """Score the published history against the flights: the top of lift, the climb, and bad calls.

    The web app shows the totals at /flights/. No published number is changed.

    \b
    Example:
      sondecast flights skill
    """
    from sondecast.day.wording import Words
    from sondecast.flights.wording import report_of

    with _opened() as (store, config):
        found = _score(store, config)
    if as_json:
        echo_json(found)
        return
    if not found.flights:
        click.echo("There are too few flights: none. Add some with `sondecast flights import`.")
        return
    report = report_of(found, {it.slug: printable(it.name) for it in _sites(config)}, Words(units))
    parts = [[textwrap.fill(it, 100) for it in report.summary]]
    for table in report.tables:
        rows = ([*map(str, row)] for row in table.rows)
        parts.append([table.title, *table_lines([table.headings, *rows], indent="  ")])
    parts += [[textwrap.fill(it, 100)] for it in report.key]
    click.echo("\n\n".join(map("\n".join, parts)).replace("\u00a0", " "))


@contextmanager
def _opened() -> "Iterator[tuple[FlightStore, Config]]":
    from sondecast.flights.store import FlightStore

    config = service_settings().config
    with closing(FlightStore(config)) as store:
        yield store, config


def _score(store: "FlightStore", config: "Config") -> "Skill":
    from sondecast.flights.skill import score_flights

    return score_flights(store, config, datetime.now(UTC), Console().progress)


def _sites(config: "Config") -> "list[Site]":
    from sondecast.flights.skill import launches_of
    from sondecast.reader import Reader

    with Reader(config.output) as reader:
        return launches_of(config, reader)


def _chosen(
    store: "FlightStore", config: "Config", slug: str | None, day: datetime | None
) -> "Iterator[Flight]":
    from sondecast.clock import time_zone

    sites = {site.slug: site for site in _sites(config)}
    if slug and slug not in sites:
        hint = suggestion(slug.lower(), sites, "`sondecast sites` lists the slugs")
        raise InputError(f"there is no launch {quoted(slug)}; {hint}")
    for flight in store.flights([*sites.values()], sites[slug] if slug else None):
        zone = time_zone(sites[flight.launch].time_zone) if flight.launch else UTC
        if day is None or flight.takeoff_at.astimezone(zone).date() == day.date():
            yield flight
