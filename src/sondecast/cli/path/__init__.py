"""``sondecast path``: forecast the losses of a radio path between two places."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

import click

from sondecast.cli import option
from sondecast.cli._arguments import chosen_config, refuse_options_among, svg_name, user_path
from sondecast.cli._console import echo_json
from sondecast.cli._equipment import blaming_options, equipment_options
from sondecast.errors import InputError
from sondecast.language import Language, speaking

if TYPE_CHECKING:
    from sondecast.observed.soundings.sounding import Sounding


# A southern latitude begins with a minus sign, and is not an option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("ends", nargs=-1, metavar="[[A] B]")
@equipment_options(usual_mode="CW")
@click.option(
    "--hilltop",
    type=click.Choice(["from", "to", "both"], case_sensitive=False),
    help="Move A, B or both from the centre of its locator to the square's highest point.",
)
@click.option(
    "--profile",
    metavar="F.csv",
    help="A file of the ground's profile, in rows of km and metres, in place of A and B.",
)
@click.option(
    "--sounding",
    metavar="FILE",
    help="Solve the path through this radiosonde's air, in place of the forecast.",
)
@click.option(
    "--pick",
    "picks",
    multiple=True,
    metavar="WHICH",
    help="Choose among that file's soundings by station, time or number; may be repeated.",
)
@click.option(
    "--terrain",
    multiple=True,
    metavar="F",
    help="Your own GeoTIFF or .hgt file, or a folder of them. May be repeated.",
)
@click.option(
    "--delta-n",
    metavar="DN",
    help="How far the refractivity N falls in the lowest km of standard air.  [default: 40]",
)
@click.option(
    "--sea-level-n",
    metavar="N",
    help="The refractivity N of standard air at sea level.  [default: 318]",
)
@option.published
@option.time("--now", "at", help="Take this time, in UTC, as now.")
@option.mirror
@option.state
@click.option(
    "--svg",
    metavar="FILE.svg",
    callback=svg_name,
    help="Also draw the path in this file: the wave if there is a duct, or else the profile.",
)
@option.hour(
    help="The hour to draw, in UTC, like 14 or 2026-08-12T14, or standard.  [default: the best]",
)
@click.option(
    "--rover",
    type=click.Choice(["from", "to"], case_sensitive=False),
    help="Also give the margin by the height of A's or B's antenna, to choose a hill by.",
)
@click.option(
    "--rover-svg",
    metavar="FILE.svg",
    callback=svg_name,
    help="Draw the margin by height in this file, for A unless --rover says otherwise.",
)
@option.theme
@option.language
@option.json(help="Print every figure as JSON.")
@option.config
def command(
    ends: tuple[str, ...],
    hilltop: str | None,
    profile: str | None,
    sounding: str | None,
    picks: tuple[str, ...],
    terrain: tuple[str, ...],
    delta_n: str | None,
    sea_level_n: str | None,
    at: datetime | None,
    mirror: str | None,
    svg: str | None,
    hour: str | None,
    rover: Literal["from", "to"] | None,
    rover_svg: str | None,
    theme: Literal["light", "dark"],
    language: Language,
    as_json: bool,
    **equipment: Any,
) -> None:
    """Show whether a radio path will open, by what means, and at which hours.

    A and B are Maidenhead locators or LAT,LON, at most 3,000 km apart, and A is by default the
    station's place. The hours come from `sondecast propagation`; without them, the figures are for
    a standard atmosphere. One value serves both ends. Your own end has the equipment that is under
    `[station]` in the settings.

    \b
    Examples:
      sondecast path EM13qc EM12kx --band 10G
      sondecast path FN44ig 43.7,-70.3 --hilltop from --band 2m --power 100 --svg path.svg
      sondecast path --profile hills.csv --mhz 1296 --heights 12,19 --delta-n 45 --json
      sondecast path EM13qc EM29ra --band 2m --rover from --rover-svg hills.svg
      sondecast path DN91pd EN11kd --band 2m --heights 10,800 --sounding north-platte.csv
    """
    _check_usage(ends, profile, bool(terrain or hilltop))
    if svg and rover_svg and user_path(svg).resolve() == user_path(rover_svg).resolve():
        raise click.UsageError("give --svg and --rover-svg a file each")
    from sondecast.cli.path.report import report_lines
    from sondecast.cli.path.why import solved_hours, with_rover, write_drawings
    from sondecast.maps.store import MapStore
    from sondecast.radio.map_kind import PROPAGATION
    from sondecast.radio.paths.ascent import moment_of, with_sounding
    from sondecast.radio.paths.forecast import (
        STANDARD,
        PathWeather,
        Refraction,
        forecast_path,
        wanted_hours,
        weather_along,
    )
    from sondecast.radio.paths.moments import chosen_hour, hourly_moments
    from sondecast.radio.paths.options import number
    from sondecast.radio.paths.stations import (
        End,
        Stations,
        circle_between,
        ground_and_ends,
        own_end,
    )
    from sondecast.radio.station import own_place
    from sondecast.sites.locators import parse_place
    from sondecast.terrain.profile_file import read_profile

    with blaming_options():
        config, places = chosen_config(), [parse_place(end) for end in ends]
        places = [own_place(config), *places] if len(places) == 1 else places
        stations = Stations.parse(**equipment, own=own_end(config, places))
        air = Refraction(
            number("delta-n", delta_n, STANDARD.lapse_n_per_km),
            number("sea-level-n", sea_level_n, STANDARD.sea_level_n),
        )
        now, ascent = at or datetime.now(UTC), _one_sounding(sounding, picks)
        weather = PathWeather(is_wanted=False) if ascent else None
        if profile is not None:
            ground, stands = read_profile(user_path(profile)), list[End]()
        else:
            from sondecast.terrain.profiles import ElevationData
            from sondecast.terrain.radials import near_ground
            from sondecast.wire import Client

            relief = ElevationData.of(config, Client(mirror), [*map(user_path, terrain)])
            ground, stands = ground_and_ends(relief, places, hilltop)
        if stands and not ascent:
            store = MapStore(PROPAGATION, config.output)
            hours = wanted_hours(store.manifest(), now)
            weather = weather_along(
                store, hours, circle_between(stands), now, near_ground(relief, config)
            )
    link = stations.over(ground.profile)
    forecast = forecast_path(
        ground, stations, now, stands, weather, air, solved_hours(link, weather)
    )
    moments = hourly_moments(forecast, weather.samples if weather else ())
    if ascent:
        forecast, moments = (
            with_sounding(forecast, ascent, link, stations.budget),
            [moment_of(ascent)],
        )
    with blaming_options():
        shown = chosen_hour(forecast, hour)
    if rover or rover_svg:
        forecast = with_rover(forecast, link, stations.budget, moments, rover or "from")
    if svg or rover_svg:
        with speaking(language):
            write_drawings(forecast, link, ground, moments, hour, theme, svg, rover_svg)
    if as_json:
        echo_json(forecast)
    else:
        click.echo("\n".join(report_lines(forecast, shown if hour else None)))


def _one_sounding(file: str | None, picks: tuple[str, ...]) -> "Sounding | None":
    if file is None:
        if picks:
            raise click.UsageError("--pick chooses among the soundings of --sounding FILE")
        return None
    from sondecast.observed.soundings import listed_choices, pick_soundings

    chosen = pick_soundings(user_path(file), picks)
    if len(chosen) > 1:
        raise InputError(
            f"a path takes one sounding; add --pick for one of {listed_choices(chosen)}"
        )
    return next(iter(chosen.values()))


def _check_usage(ends: tuple[str, ...], profile: str | None, needs_places: bool) -> None:
    refuse_options_among(ends)
    if profile is not None and (ends or needs_places):
        raise click.UsageError(
            "--profile is the whole path, so give no places, --terrain or --hilltop"
        )
    if (
        profile is None
        and len(ends) != 2
        and not (len(ends) == 1 and chosen_config().station.place)
    ):
        raise click.UsageError(
            "give two places, like EM13qc 32.9,-97.1 (with no space after the comma), or --profile"
        )
