"""What ``init`` writes: the commented configuration, and the feeds' costs."""

from collections.abc import Sequence

from sondecast.config import USUAL_TOP_HPA, Config, toml_value
from sondecast.feeds.declaration import Feed
from sondecast.physics.air import standard_height_m
from sondecast.sites import Site
from sondecast.soaring.build.offers import FeedOffer
from sondecast.text import printable
from sondecast.units import size_text

_NAMES_SHOWN = 12


def top_text(top_hpa: int) -> str:
    return f"{top_hpa} hPa, about {round(standard_height_m(100 * top_hpa), -2):,.0f} m"


def names_text(sites: Sequence[Site]) -> str:
    more = f" and {len(sites) - _NAMES_SHOWN:,} more" if len(sites) > _NAMES_SHOWN else ""
    return ", ".join(printable(site.name) for site in sites[:_NAMES_SHOWN]) + more


def cost_lines(chosen: Sequence[FeedOffer], others: Sequence[FeedOffer]) -> list[str]:
    total = size_text(sum(offer.mib_a_day for offer in chosen))
    lines = [f"Chosen, with an expected download of about {total} a day:", *map(_row, chosen)]
    if others:
        lines += ["Other feeds that cover the launches:", *map(_row, others)]
    return lines


def _row(offer: FeedOffer) -> str:
    feed = offer.feed
    if isinstance(feed, Feed):
        kind = "ensemble" if feed.members else "windgrams" if feed.terrain else "smoke"
        words = [f"{kind} to {feed.forecast_hours[-1]} h", *["experimental"] * feed.experimental]
    else:
        words = ["satellite measurements"]
    if offer.uncovered:
        words.append(f"{len(offer.covered)} of {len(offer.covered + offer.uncovered)} launches")
    cost = size_text(offer.mib_a_day)
    return f"  {feed.slug:<18}{cost:>9} a day {feed.grid_km:>4g} km  {', '.join(words)}"


def configuration_text(config: Config, costs: list[str], example: Site) -> str:
    soaring, propagation = config.soaring, config.propagation
    lines = [
        "# Sondecast's settings; docs/configuration.md describes them all.",
        "# Every key is optional, and paths are relative to this file.",
        "",
        f"sites = {toml_value(config.sites)}",
        "# The folder that is published.",
        f"output = {toml_value(config.output)}",
        "# Request counts and hosts' speeds. Never published.",
        f"state = {toml_value(config.state)}",
        "",
        "[soaring]",
        *(f"# {line}" for line in costs),
        f"models = {toml_value(soaring.models or ())}",
        "",
        f"# The least top of a windgram: from {top_text(USUAL_TOP_HPA)}, up to {top_text(400)}.",
        f"column_top_hpa = {soaring.column_top_hpa}",
        "",
        "# Whose sink rate and wind limits to judge by: paraglider, hang-glider or sailplane.",
        f"craft = {toml_value(soaring.craft)}",
        "",
        "# A shorter forecast is a smaller download.",
        "# last_hour = 72",
        "",
        "# Which waypoints of the list are launches: by name or glob, and by SeeYou style.",
        f"pick = {toml_value(soaring.pick)}" if soaring.pick else '# pick = ["ridge*"]',
        f"styles = {toml_value(soaring.styles)}" if soaring.styles else '# styles = ["takeoff"]',
        "",
        "# What the list does not say of a launch. `sondecast sites` shows the slugs.",
        f"# [launches.{example.slug}]",
        '# height = "1200 m"',
        '# wind = "SW-W"',
        '# max_wind = "25 km/h"',
        '# max_gust = "35 km/h"',
        '# max_wind_aloft = "35 km/h"',
        "",
        "# The microwave propagation map, from HRRR. `sondecast propagation` builds it.",
        "[propagation]",
        f"enabled = {toml_value(propagation.enabled)}",
    ]
    if propagation.bounds:
        lines.append(f"bounds = {toml_value(propagation.bounds)}  # west, south, east, north")
    return "\n".join(lines) + "\n"
