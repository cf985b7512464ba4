"""``sondecast coverage``: where a station can be heard, by bearing and range, hour by hour."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, refuse_options_among, svg_name, user_path
from sondecast.cli._console import Console
from sondecast.cli._equipment import blaming_options, equipment_options
from sondecast.errors import InputError
from sondecast.language import Language, speaking

if TYPE_CHECKING:
    from sondecast.contract.maps import ListedHour
    from sondecast.maps.store import MapStore
    from sondecast.radio.coverage.document import Coverage

_USUAL_HOURS = 24


# A southern latitude begins with a minus sign, and is not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("places", nargs=-1, metavar="[PLACE]")
@equipment_options(usual_mode="SSB")
@click.option(
    "--range",
    "range_text",
    metavar="KM",
    help="How far to look, up to 1,500 km.  [default: 600 to 23 cm, 400 to 10 GHz, then less]",
)
@click.option(
    "--radials",
    type=click.IntRange(8, 360),
    default=72,
    show_default=True,
    metavar="N",
    help="The number of bearings.",
)
@option.hour(help="Only this hour, in UTC, like 14 or 2026-08-12T14, or standard.")
@click.option(
    "--hours",
    "ahead",
    type=click.IntRange(0),
    metavar="N",
    help=f"How many hours ahead. With 0, only standard air.  [default: {_USUAL_HOURS}]",
)
@click.option(
    "--hilltop",
    is_flag=True,
    help="Move PLACE from the centre of its locator to the highest point.",
)
@click.option(
    "--terrain",
    multiple=True,
    metavar="F",
    help="Your own GeoTIFF or .hgt file, or a folder of them. May be repeated.",
)
@option.published
@option.time("--now", "at", help="Take this time, in UTC, as now.")
@option.mirror
@option.state
@click.option(
    "--svg",
    metavar="FILE.svg",
    callback=svg_name,
    help="Also draw the best hour, or --hour, in this file.",
)
@option.theme
@option.language
@option.json(help="Print every margin as JSON.")
@option.config
def command(
    places: tuple[str, ...],
    range_text: str | None,
    radials: int,
    hour: str | None,
    ahead: int | None,
    hilltop: bool,
    terrain: tuple[str, ...],
    at: datetime | None,
    mirror: str | None,
    svg: str | None,
    theme: Literal["light", "dark"],
    language: Language,
    as_json: bool,
    **equipment: Any,
) -> None:
    """Show how far a station reaches on each bearing, and which hours open new grid squares.

    PLACE is a Maidenhead locator or LAT,LON. By default it is the station, on the lowest band that
    it lists. Of two values, A is yours and B the other station's. The first run fetches about
    100 MiB of elevation tiles.

    \b
    Examples:
      sondecast coverage --band 2m
      sondecast coverage FN44ig --hilltop --band 10G --heights 3,10 --svg coverage.svg
      sondecast coverage JO62qm --band 70cm --power 400/25 --mode CW --range 800 --hours 48
    """
    _check_usage(places, hour is not None and ahead is not None)
    import msgspec

    from sondecast.cli.coverage.report import report_lines
    from sondecast.maps.store import MapStore
    from sondecast.radio.coverage.forecast import (
        COVERAGE_MODE,
        Coverer,
        Site,
        forecast_notes,
        usual_range_km,
    )
    from sondecast.radio.coverage.sightlines import Sightlines
    from sondecast.radio.map_kind import PROPAGATION
    from sondecast.radio.paths.options import asked_hour, number
    from sondecast.radio.paths.stations import Stations, own_end, standing
    from sondecast.radio.station import own_place
    from sondecast.sites.locators import parse_place
    from sondecast.terrain.fan import Fan
    from sondecast.terrain.profiles import ElevationData
    from sondecast.terrain.radials import ground_around, radial_cache
    from sondecast.wire import Client

    if isinstance(asked := asked_hour(hour), str):
        asked, ahead = None, 0
    config, now, console = chosen_config(), at or datetime.now(UTC), Console()
    place = parse_place(places[0]) if places else own_place(config)
    relief = ElevationData.of(config, Client(mirror), [*map(user_path, terrain)])
    store = MapStore(PROPAGATION, config.output)
    with blaming_options():
        own = own_end(config, [place])
        stations = Stations.parse(**equipment, own=own, usual_mode=COVERAGE_MODE)
        range_km = number("range", range_text, usual_range_km(stations.frequency_mhz))
        steps = _steps(store, now, asked, _USUAL_HOURS if ahead is None else ahead)
        end = standing(place, relief.hilltop, on_hilltop=hilltop)
    fan = Fan(end.place[:2], range_km, radials)
    ground = ground_around(relief, fan, radial_cache(config), console.progress)
    coverer = Coverer(Site(end, Sightlines(ground, stations.heights_m), not places), stations)
    hours = []
    with console.progress("Hours", len(steps)) as on_step:
        for step in steps:
            if found := coverer.hour(store, step, now):
                hours.append(found)
            on_step()
    models = store.kind.listed_models(layer for step in steps for layer in step.layers)

    def worded() -> "Coverage":
        notes = [] if ahead == 0 else forecast_notes(len(steps), hours)
        return coverer.coverage(now, hours, models, notes)

    if svg:
        from sondecast.cli.coverage.drawing import drawing_of
        from sondecast.storage.outputs import CHART, write_output

        with speaking(language):
            write_output(user_path(svg), drawing_of(worded(), theme).encode(), CHART)
    coverage = worded()
    # Indented, every margin would have a line of its own.
    click.echo(msgspec.json.encode(coverage) if as_json else "\n".join(report_lines(coverage)))


def _steps(
    store: "MapStore", now: datetime, hour: datetime | int | None, ahead: int
) -> "list[ListedHour]":
    from sondecast.radio.coverage.forecast import steps_of
    from sondecast.radio.paths.forecast import wanted_hours

    manifest = store.manifest()
    if hour is None:
        hours = wanted_hours(manifest, now)
        spans = ((it, it.valid_at - hours[0].valid_at) for it in hours)
        return steps_of([it for it, span in spans if span / timedelta(hours=1) < ahead], now)
    if not (manifest and manifest.hours):
        raise InputError("there is no forecast; run `sondecast propagation`, or leave out --hour")
    if isinstance(hour, int):
        hour = now.replace(minute=0) + timedelta(hours=(hour - now.hour) % 24)
    if held := manifest.current(hour):
        return [held]
    first, last = manifest.hours[0].valid_at, manifest.hours[-1].valid_at
    raise InputError(
        f"the forecast has no hour for {hour:%Y-%m-%d %H:%M} UTC; it runs from "
        f"{first:%Y-%m-%d %H} to {last:%Y-%m-%d %H}"
    )


def _check_usage(places: tuple[str, ...], has_both_times: bool) -> None:
    refuse_options_among(places)
    if len(places) > 1:
        raise click.UsageError(
            "give one place, like EM13qc or 32.9,-97.1 (with no space after the comma)"
        )
    if not places and not chosen_config().station.place:
        raise click.UsageError("give a place, like EM13qc, or set place under [station]")
    if has_both_times:
        raise click.UsageError("give --hour for one hour, or --hours for several, and not both")
