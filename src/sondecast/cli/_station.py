"""The radio amateur's half of ``init``: a station's settings, and what its map will download."""

from pathlib import Path

import click

from sondecast.cli._console import table_lines
from sondecast.config import FILE_NAME, Config, MapSettings, Soaring, Station
from sondecast.config.file import SETTINGS_HEADING, toml_value
from sondecast.maps.plan import plans_of
from sondecast.radio.map_kind import PROPAGATION
from sondecast.storage.files import write_atomically
from sondecast.units import size_text


def write_station_settings(station: Station, output: str, every_hours: int) -> None:
    """Write the settings of a radio amateur who has no launches, and say what comes next."""
    config = Config(
        output=output,
        soaring=Soaring(models=()),
        station=station,
        propagation=MapSettings(every_hours=every_hours),
    )
    plans, costs = plans_of(PROPAGATION, config), map_cost_lines(config)
    bounds = plans[0].settings.bounds
    assert bounds
    lines = [
        SETTINGS_HEADING,
        "",
        "# The folder that is published.",
        f"output = {toml_value(output)}",
        "",
        *station_lines(station),
        "[propagation]",
        *(f"# {line}" for line in costs),
        "# The area and the models follow from your place. To choose others, remove the #.",
        f"# bounds = {toml_value(bounds)}  # west, south, east, north",
        f"# models = {toml_value(tuple(plan.model for plan in plans))}",
        *[
            "# The least time between runs. With 1, HRRR is fresher, and six times the download.",
            f"every_hours = {every_hours}",
        ]
        * any(plan.model == PROPAGATION.feed.slug for plan in plans),
        "",
        "# To take more or less of a model:",
        f"# [propagation.schedule.{plans[0].model}]",
        f"# runs = {toml_value(plans[0].run_hours)}",
        f"# last_hour = {plans[0].hours()[-1]}",
        "",
        "# No windgrams.",
        "[soaring]",
        "models = []",
    ]
    write_atomically(Path(FILE_NAME), "\n".join([*lines, ""]).encode())
    west, south, east, north = bounds
    click.echo(
        f"Wrote {FILE_NAME} for {station.place}, with a map of latitudes {south:g} to {north:g} "
        f"and longitudes {west:g} to {east:g}."
    )
    click.echo("\n".join(costs))
    click.echo(
        "Next:\n"
        "  sondecast run           make the map, keep it current, and open the web app\n"
        "  sondecast contacts      import your logs, and the service explains each contact\n"
        "With no service:\n"
        "  sondecast propagation   fetch the newest runs and make the map\n"
        "  sondecast conditions    see which band opens when\n"
        "  sondecast coverage      see where you reach, with --band or the bands under [station]\n"
        "If a download fails, `sondecast doctor` tells why."
    )


def station_lines(station: Station) -> list[str]:
    tables = [f"[station.bands.{toml_value(name)}]" for name in station.bands]
    equipment = '# power = "50 W"', '# gain = "15 dBi"'
    return [
        "[station]",
        "# It is never published. The map's edges tell it only to within two degrees.",
        f"place = {toml_value(station.place or '')}",
        "# Paths and coverage take usual equipment. To give yours, with a table for each band:",
        '# height = "10 m"',
        '# noise = "rural"  # or city, residential, quiet',
        "# The lowest band that has a table is the one shown first.",
        *(line for table in tables or ["# [station.bands.144]"] for line in (table, *equipment)),
        "",
    ]


def map_cost_lines(config: Config) -> list[str]:
    plans = plans_of(PROPAGATION, config)
    rows = [
        (
            plan.model,
            f"{size_text(plan.mib_a_day)} a day",
            f"{plan.feed.grid_km:g} km",
            f"{len(plan.run_hours)} runs a day, to {plan.hours()[-1]} h"
            + ", but it misses thin ducts" * (not plan.feed.model_levels),
        )
        for plan in plans
    ]
    total = size_text(sum(plan.mib_a_day for plan in plans))
    heading = f"The map's models, with an expected download of about {total} a day:"
    return [heading, *table_lines(rows, right=(1, 2), indent="  ")]
