"""Write out the commented ``sondecast.toml`` that ``init`` has chosen for a club."""

from datetime import UTC, datetime

from sondecast.clock import HOUR, time_zone
from sondecast.config import USUAL_TOP_HPA, Config
from sondecast.config.file import SETTINGS_HEADING, toml_value
from sondecast.feeds import MODEL_FEEDS
from sondecast.feeds.declaration import Feed
from sondecast.physics.air import standard_height_m
from sondecast.sites import Site


def settings_text(config: Config, example: Site) -> str:
    soaring, propagation = config.soaring, config.propagation
    lines = [
        SETTINGS_HEADING,
        "# Every key is optional, and paths are relative to this file.",
        "",
        f"sites = {toml_value(config.sites)}",
        "# The folder that is published.",
        f"output = {toml_value(config.output)}",
        "# Request counts and hosts' speeds. Never published.",
        f"state = {toml_value(config.state)}",
        "",
        "[soaring]",
        "# Give a model that you add a schedule, below. Whole, it can take 40 GiB a day or more.",
        f"models = {toml_value(soaring.models or ())}",
        "",
        f"# The least top of a windgram: from {top_text(USUAL_TOP_HPA)}, up to {top_text(400)}.",
        f"column_top_hpa = {soaring.column_top_hpa}",
        "",
        "# The soaring map: west, south, east, north. Without this line, there is none.",
        f"map = {toml_value(soaring.map)}" if soaring.map else "# map = [5.5, 45.5, 11, 48]",
        "",
        "# Whose sink rate and wind limits to judge by: paraglider, hang-glider or sailplane.",
        f"craft = {toml_value(soaring.craft)}",
        "",
        "# Which waypoints of the list are launches: by name or glob, and by SeeYou style.",
        f"pick = {toml_value(soaring.pick)}" if soaring.pick else '# pick = ["ridge*"]',
        f"styles = {toml_value(soaring.styles)}" if soaring.styles else '# styles = ["takeoff"]',
        *[f"near = {toml_value(it)}  # latitude, longitude, km" for it in [soaring.near] if it],
        *[
            f"bounds = {toml_value(it)}  # west, south, east, north"
            for it in [soaring.bounds]
            if it
        ],
        "",
        *_schedule_lines(config, example),
        "# What the list does not say of a launch. `sondecast sites` shows the slugs.",
        f"# [launches.{example.slug}]",
        '# height = "1200 m"',
        '# wind = "SW-W"',
        '# max_wind = "25 km/h"',
        '# max_gust = "35 km/h"',
        '# max_wind_aloft = "35 km/h"',
        "",
        "# The propagation map, for radio amateurs. `sondecast propagation` builds it.",
        "[propagation]",
        f"enabled = {toml_value(propagation.enabled)}",
        "# The least hours between its runs. Fewer are fresher, and a larger download.",
        f"every_hours = {propagation.every_hours}",
    ]
    if propagation.bounds:
        lines.append(f"bounds = {toml_value(propagation.bounds)}  # west, south, east, north")
    if config.station.place:
        from sondecast.cli._station import station_lines

        lines += ["", *station_lines(config.station)[:-1]]
    return "\n".join(lines) + "\n"


def top_text(top_hpa: int) -> str:
    return f"{top_hpa} hPa, about {round(standard_height_m(100 * top_hpa), -2):,.0f} m"


def _schedule_lines(config: Config, example: Site) -> list[str]:
    lines = [
        "# How much of each model is fetched. `sondecast build --dry-run` tells what it comes to.",
        "#   runs       The runs to build, by their hours in UTC. Two cost twice what one does.",
        "#   last_hour  How many hours ahead the forecast goes.",
        '#   hours      "daylight" skips the night. "all" costs about half as much again.',
        '#   fields     "essential" is all that the verdict uses. "all" adds vertical velocity,',
        "#              and the chart's rows of low, middle and high cloud where a model has them.",
    ] * bool(config.soaring.schedule)
    for slug, schedule in config.soaring.schedule.items():
        feed, runs = MODEL_FEEDS[slug], schedule.runs or ()
        ready = " and ".join(sorted(_ready_text(feed, run, example) for run in runs))
        lines += [
            f"[soaring.schedule.{slug}]",
            f"# There are runs at {_runs_text(feed)}.",
            f"runs = {toml_value(runs)}  # ready at about {ready}, {example.time_zone} time",
            f"last_hour = {schedule.last_hour}",
            f"hours = {toml_value(schedule.hours)}",
            f"fields = {toml_value(schedule.fields)}",
            "",
        ]
    return lines


def _runs_text(feed: Feed) -> str:
    """Return a feed's runs, grouped by their last hour, such as "[0, 12], to hour 384"."""
    by_last_hour: dict[int, list[int]] = {}
    for hour in feed.run_hours:
        last_hour = feed.last_hour(datetime.now(UTC).replace(hour=hour))
        by_last_hour.setdefault(last_hour, []).append(hour)
    return ", and at ".join(f"{runs}, to hour {last}" for last, runs in by_last_hour.items())


def _ready_text(feed: Feed, run_hour: int, site: Site) -> str:
    """Return when today's run of this hour has usually arrived, on the site's clock."""
    run = datetime.now(UTC).replace(hour=run_hour, minute=0)
    return f"{(run + feed.lag_hours * HOUR).astimezone(time_zone(site.time_zone)):%H:%M}"
