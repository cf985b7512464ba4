"""``sondecast init``: choose feeds for a launch list, and write a commented ``sondecast.toml``."""

import csv
import io
import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sondecast.cli import option
from sondecast.cli._arguments import area as parse_area
from sondecast.cli._arguments import refuse_options_among, user_path
from sondecast.cli._console import counted
from sondecast.errors import InputError
from sondecast.text import printable

if TYPE_CHECKING:
    from sondecast.sites import Site
    from sondecast.soaring.build.offers import FeedOffer
    from sondecast.sphere import Bounds

log = logging.getLogger(__name__)

# With runs of 18 hours, the map then always reaches 10 hours ahead.
_MAP_EVERY_HOURS = 6
# These tell a place, even a mistyped one, from the name of a file.
_LOCATOR = re.compile(r"[A-Za-z]{2}\d\d[A-Za-z\d]*")
_POSITION = re.compile(r"[-−\d.+° ]+[NSns]?,[-−\d.+° ]+[EWew]?")
_OWN_LIST = "launches.csv"
_LOG_SUFFIXES = (".edi", ".adi", ".adif", ".adx", ".cbr")
_WHAT_TO_GIVE = (
    "Name a CSV, CUP, WPT, GPX, KML, KMZ or GeoJSON file of launches, one launch like "
    "49.29,-117.18, or a radio station's locator like JO62qm"
)
_NEXT_STEPS = """\
Next:
  sondecast run      make the forecasts, keep them current, and open the web app
With no service:
  sondecast build    fetch the newest runs and publish the forecasts
  sondecast today    see which launch, which day, which hours
If a download fails, `sondecast doctor` tells why."""


# A southern latitude begins with a minus sign, and is not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[LAUNCH_LIST | LAT,LON | LOCATOR]")
@option.sites(help="The launch list, if LAUNCH_LIST is not given.  [default: sites.json]")
@click.option("--name", metavar="NAME", help="Of the launch at LAT,LON.  [default: Launch]")
@option.pick
@option.style
@option.near
@option.within
@click.option("--output", metavar="D", help="The folder to publish in.  [default: data]")
@click.option(
    "--map",
    "area",
    metavar="W,S,E,N",
    callback=parse_area,
    help="The soaring map's area, in degrees.  [default: round the launches]",
)
@click.option("--no-map", is_flag=True, help="Make no soaring map.")
@click.option("--propagation", is_flag=True, help="Turn the microwave propagation map on.")
@click.option("--station", metavar="PLACE", help="Make that map round this locator or LAT,LON.")
@click.option(
    "--band", "bands", multiple=True, metavar="B", help="The station's band; may be repeated."
)
@option.model(help="Use this feed; may be repeated.")
@click.option("--all", "every_model", is_flag=True, help="Use every feed that covers a launch.")
@click.option(
    "--github-pages",
    "is_for_github",
    is_flag=True,
    help="Also write what GitHub needs to build and serve the site. Alone, it keeps the settings.",
)
@click.option("--force", is_flag=True, help="Replace an existing sondecast.toml.")
def command(
    words: tuple[str, ...],
    sites: str | None,
    name: str | None,
    names: tuple[str, ...],
    styles: tuple[str, ...],
    near: tuple[float, float, float] | None,
    bounds: "Bounds | None",
    output: str | None,
    area: "Bounds | None",
    no_map: bool,
    propagation: bool,
    station: str | None,
    bands: tuple[str, ...],
    models: tuple[str, ...],
    every_model: bool,
    is_for_github: bool,
    force: bool,
) -> None:
    """Write a sondecast.toml for your launches, or for your radio station.

    It chooses models that cover them, with a thrifty schedule for each, and says what they will
    download in a day. LAUNCH_LIST is CSV, SeeYou CUP, WPT, GPX, KML, KMZ, GeoJSON or sites.json.
    LAT,LON is one launch, and a LOCATOR is a radio station. Nothing is fetched.

    \b
    Examples:
      sondecast init launches.csv
      sondecast init 49.29,-117.18 --name Dundee
      sondecast init JO62qm --band 2m
      sondecast init club.wpt --github-pages
      sondecast init club.cup --style takeoff --model hrrr-conus --output public/weather
    """
    from sondecast.cli import _github
    from sondecast.cli._club import settings_text, top_text
    from sondecast.cli._costs import NAMES_SHOWN, cost_lines, map_text, names_text
    from sondecast.config import FILE_NAME, Config, MapSettings, Soaring, Station, StationBand
    from sondecast.feeds import USUAL_SLUGS
    from sondecast.feeds.overrides import configured_feeds
    from sondecast.physics.radio import band
    from sondecast.sites.files import read_sites
    from sondecast.sites.waypoints import Selection
    from sondecast.soaring.build.offers import column_top_hpa, offer_of, usual_choice
    from sondecast.soaring.build.thrift import thrifty_schedules
    from sondecast.storage.files import write_atomically

    launch_list = _one_argument(words)
    if is_for_github and os.path.lexists(FILE_NAME) and _is_alone("is_for_github"):
        _github.add_github_files()
        return
    if launch_list and sites:
        raise click.UsageError("give the launch list once: as LAUNCH_LIST or with --sites")
    if models and every_model:
        raise click.UsageError("give --model or --all, not both")
    if area and no_map:
        raise click.UsageError("give --map or --no-map, not both")
    if os.path.lexists(FILE_NAME) and not force:
        raise InputError(f"{FILE_NAME} is already here; edit it, or replace it with --force")
    position = None
    if launch_list and not os.path.lexists(launch_list):
        if _POSITION.fullmatch(launch_list):
            launch_list, position = _OWN_LIST, launch_list
        elif not station and _LOCATOR.fullmatch(launch_list):
            launch_list, station = None, launch_list
    if name and not position:
        raise click.UsageError("--name is for a launch at LAT,LON; --pick chooses among a list's")
    if is_for_github and (station or propagation):
        raise click.UsageError(
            "--github-pages is for launches; the radio map needs `sondecast run`"
        )
    if bands and not station:
        raise click.UsageError("--band is for a radio station; give its locator too")
    equipment = {band(it).name: StationBand() for it in bands}
    if station is not None:
        from sondecast.cli._station import write_station_settings
        from sondecast.sites.locators import parse_place

        parse_place(station)
        if not (launch_list or sites):
            if models or every_model or names or styles or near or bounds or area:
                raise click.UsageError(
                    "--model, --all, --pick, --style, --near, --bounds and --map are for "
                    "launches; the map's models and area are set under [propagation]"
                )
            _check_places(Config().sites, output or Config().output)
            own = Station(station, bands=equipment)
            write_station_settings(own, output or Config().output, _MAP_EVERY_HOURS)
            return
    if propagation and not (launch_list or sites or os.path.lexists(Config().sites)):
        raise InputError(
            "init needs a launch list, or for the map alone your locator, as in "
            "`sondecast init JO62qm`; in the US, `sondecast propagation` needs no init"
        )
    is_named = bool(launch_list or sites)
    sites, output = launch_list or sites or Config().sites, output or Config().output
    _check_places(sites, output)
    if not (position or user_path(sites).exists()):
        raise InputError(f"there is no file {printable(sites)}. " * is_named + _WHAT_TO_GIVE)
    if Path(sites).suffix.lower() in _LOG_SUFFIXES:
        raise InputError(
            f"{printable(sites)} is a radio log; give init your locator, like JO62qm, "
            "and then add the log with `sondecast contacts import`"
        )
    selection = Selection(names, styles, near, bounds)
    with (
        _list_of_one(position, name or "Launch")
        if position
        else nullcontext(user_path(sites)) as path
    ):
        launches, listed = read_sites(path, selection), path.read_bytes() if position else None

    top_hpa = column_top_hpa(launches)
    catalogue = configured_feeds(Config(soaring=Soaring(column_top_hpa=top_hpa)))
    offers = {slug: offer_of(feed, launches) for slug, feed in catalogue.items()}
    covering = [offer for offer in offers.values() if offer.is_live and offer.covered]
    if models:
        chosen = _named(models, offers)
    else:
        usual = [offer for offer in covering if offer.feed.slug in USUAL_SLUGS]
        chosen = usual if every_model else usual_choice(usual)
    others = [offer for offer in covering if offer not in chosen]
    slugs, is_asked_for = tuple(offer.feed.slug for offer in chosen), bool(models or every_model)
    area = None if no_map else _soaring_area(area, chosen, launches)
    schedules = thrifty_schedules(chosen, may_shorten=not is_asked_for, area=area)
    config = Config(
        sites=sites,
        output=output,
        soaring=Soaring(
            slugs,
            top_hpa,
            pick=names,
            styles=styles,
            near=near,
            bounds=bounds,
            map=area,
            schedule=schedules,
        ),
        propagation=MapSettings(
            enabled=propagation or bool(station),
            every_hours=_MAP_EVERY_HOURS,
            bounds=_bounds_around(launches) if propagation and not station else None,
        ),
        station=Station(station, bands=equipment),
    )
    scheduled = configured_feeds(config)
    chosen = [offer_of(scheduled[slug], launches, area=area) for slug in slugs]
    text = settings_text(config, launches[0])
    if is_for_github:
        _github.check_for_github(config)
        _github.write_github_files()
    if listed:
        write_atomically(Path(_OWN_LIST), listed)
    write_atomically(Path(FILE_NAME), text.encode())

    count = counted(len(launches), "launch", "launches")
    click.echo(f"Wrote {FILE_NAME} for {count}.")
    if position:
        click.echo(f"The launch is in {_OWN_LIST}. Add any others there.")
        if not config.propagation.enabled:
            click.echo(f"For a radio station there: sondecast init --force --station={position}")
    elif len(launches) > NAMES_SHOWN and selection == Selection():
        click.echo(
            "Every waypoint counts as a launch. If some are not, see them with `sondecast sites`,\n"
            "and run init again with --force and --pick, --style or --near."
        )
    click.echo("\n".join(cost_lines(chosen, others)))
    for offer in (it for it in chosen if it.uncovered):
        gap = f"{offer.feed.slug} does not cover {names_text(offer.uncovered)}"
        if is_asked_for:
            log.warning("%s", gap)
        else:
            click.echo(f"{gap}, but another chosen model does.")
    if area:
        click.echo(map_text(area, chosen, launches))
    if top_hpa != Soaring().column_top_hpa:
        click.echo(f"The launches stand high, so windgrams reach {top_text(top_hpa)}.")
    if config.propagation.enabled:
        from sondecast.cli._station import map_cost_lines

        click.echo("The propagation map is turned on; `sondecast propagation` builds it.")
        click.echo("\n".join(map_cost_lines(config)))
    click.echo(_github.NEXT_STEPS if is_for_github else _NEXT_STEPS)


def _one_argument(words: tuple[str, ...]) -> str | None:
    """Return the only argument. A position that was pasted with a space comes as two."""
    refuse_options_among(words)
    if len(words) == 2 and _POSITION.fullmatch(position := f"{words[0].rstrip(',')},{words[1]}"):
        return position
    if len(words) > 1:
        raise click.UsageError("give one launch list or place; put a name with spaces in quotes")
    return words[0] if words else None


def _is_alone(name: str) -> bool:
    values = click.get_current_context().params
    return not any(value for key, value in values.items() if key != name)


@contextmanager
def _list_of_one(position: str, name: str) -> Iterator[Path]:
    """Yield a temporary launch list with one place, if it can then be kept as ``_OWN_LIST``."""
    from sondecast.sites.locators import parse_place

    latitude, longitude, _ = parse_place(position)
    rows = [
        ("name", "latitude", "longitude"),
        (printable(name), f"{latitude:.5f}", f"{longitude:.5f}"),
    ]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    content = text.getvalue().encode(errors="replace")
    own = Path(_OWN_LIST)
    if os.path.lexists(own) and not (own.is_file() and own.read_bytes() == content):
        raise InputError(f"{own} is already here; put the place in it, and give init that file")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, own)).write_bytes(content)
        yield path


def _check_places(sites: str, output: str) -> None:
    """Refuse a launch list or an output that the next build would refuse."""
    from sondecast.config.file import checked_place

    try:
        sites_path, output_path = checked_place("sites", sites), checked_place("output", output)
    except ValueError as error:
        raise InputError(str(error)) from error
    if "://" in output or (output_path.exists() and not output_path.is_dir()):
        raise InputError(f"the output {output} must be a folder on this machine")
    if sites_path.exists() and not sites_path.is_file():
        raise InputError(f"the launch list {sites} must be a file, as every build reads it again")


def _named(models: tuple[str, ...], offers: dict[str, "FeedOffer"]) -> list["FeedOffer"]:
    """Return the offers of the models that the user named, if they can be used."""
    from sondecast.feeds import feeds_named
    from sondecast.feeds.declaration import Feed

    feeds = feeds_named(models)
    for feed in feeds:
        if isinstance(feed, Feed) and feed.sunset:
            raise InputError(f"{feed.label} has ended; use {feed.sunset.successor}")
    chosen = [offers[feed.slug] for feed in feeds]
    if not any(offer.covered for offer in chosen):
        covering = [slug for slug, offer in offers.items() if offer.is_live and offer.covered]
        raise InputError(
            f"no launch is covered by {' or '.join(feed.slug for feed in feeds)}; "
            f"choose from {', '.join(covering)}"
        )
    return chosen


def _soaring_area(
    asked: "Bounds | None", chosen: "Sequence[FeedOffer]", launches: list["Site"]
) -> "Bounds | None":
    """Return the soaring map's area, or ``None`` if none of the chosen models gives a map."""
    from sondecast.soaring.build.coverage import area_round, can_map, map_models

    covered = {site for offer in chosen if can_map(offer.feed) for site in offer.covered}
    if not (area := asked or (covered and area_round([it for it in launches if it in covered]))):
        return None
    feeds = [offer.feed for offer in chosen]
    return area if map_models(feeds, area, launches, is_needed=bool(asked)) else None


def _bounds_around(launches: list["Site"]) -> "Bounds":
    """Return the bounds of a propagation map that surrounds the launches."""
    from sondecast.cli._costs import names_text
    from sondecast.radio.station import area_around
    from sondecast.soaring.build.offers import map_bounds
    from sondecast.sphere import is_within

    bounds, outside = map_bounds(launches)
    if not bounds:
        bounds = area_around(launches[0].latitude, launches[0].longitude)
        outside = [it for it in launches if not is_within(it, bounds)]
    if outside:
        log.warning("the propagation map does not cover %s", names_text(outside))
    return bounds
