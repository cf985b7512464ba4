"""A made-up club's forecasts, built from the stand-in by the code that builds real ones."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from sondecast.chart import ChartOptions, read_companions, render
from sondecast.clock import time_zone
from sondecast.contract.profile import read_profile
from sondecast.demo.page import Section, gallery
from sondecast.errors import InputError, SondecastError
from sondecast.feeds import FEEDS, GATE_SIZES
from sondecast.publish import Tree
from sondecast.sites import Site, read_sites
from sondecast.soaring.build import Build, Reporter
from sondecast.soaring.catalogue import describe_tree
from sondecast.soaring.cycle import run_cycle
from sondecast.standin import Server, StandIn
from sondecast.store import write_atomically
from sondecast.wire import Client

_ZONE = "America/Vancouver"
_LAUNCHES = b"""name,latitude,longitude,height (m),wind,max wind (km/h),max gust (km/h)
Demo Ridge,49.29,-117.18,1050,S-W,25,32
Demo Peak,49.09,-117.82,1900,SE-SW,22,30
Demo Bowl,49.51,-117.31,1450,N-E,20,28
"""
_CONFIG = b'# The demo. Its launches and its weather are made up.\nsites = "launches.csv"\n'
# How many steps of each feed reach the days that are drawn.
_STEPS = {"hrrr-conus": 48, "raqdps": 60, "reps": 18, "gfs": 28}


def make_demo(folder: Path, reporter: Reporter) -> Path:
    """Write a configuration, a published tree, charts and a page, and give the page's path."""
    config, launches = folder / "sondecast.toml", folder / "launches.csv"
    is_ours = config.is_file() and config.read_bytes() == _CONFIG
    if not is_ours and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give the demo an empty --output")
    write_atomically(config, _CONFIG)
    write_atomically(launches, _LAUNCHES)
    sites, tree, zone = read_sites(launches), Tree(folder / "data"), time_zone(_ZONE)
    day = (datetime.now(zone) + timedelta(hours=16)).date()
    front_at = datetime.combine(day + timedelta(days=1), time(15), zone).astimezone(UTC)

    reporter.say("This weather is synthetic. Nothing is fetched from beyond this machine.")
    build = Build(sites, tree, reporter)
    with Server(StandIn(front_at=front_at).resolve) as server:
        client = Client(server.url, GATE_SIZES)
        for slug, steps in _STEPS.items():
            # An earlier demo of the same run had its front on another day.
            tree.manifest_path(slug).unlink(missing_ok=True)
            outcome = run_cycle(replace(build, max_steps=steps), [FEEDS[slug]], client)
            if outcome.failed:
                raise SondecastError(f"{slug} build failed: {outcome.failed[slug]}")
    describe_tree(tree, FEEDS.values(), sites, launches, build.version)

    def chart(model: str, site: Site, day: date) -> tuple[str, str]:
        profile = read_profile(tree.site_path(model, site.slug).read_bytes())
        smoke = read_companions([tree.site_path("raqdps", site.slug).read_bytes()])
        options = ChartOptions(day=day, launch_height_m=site.launch_height_m)
        name = f"charts/{site.slug}-{model}.svg"
        picture = render(profile, options, () if profile.semantics.smoke else smoke)
        write_atomically(folder / name, picture.encode())
        return name, f"Windgram of {site.name} on {day:%A}, from {FEEDS[model].label}"

    sections = [
        Section(
            f"{day:%A} at each launch",
            "HRRR, hour by hour. The blue line is how high a glider climbs.",
            [chart("hrrr-conus", site, day) for site in sites],
        ),
        Section(
            "How sure is it, and what comes next?",
            "The same day in the 21 members of REPS, and the next day's front in GFS.",
            [chart("reps", sites[0], day), chart("gfs", sites[0], day + timedelta(days=1))],
        ),
    ]
    write_atomically(folder / "index.html", gallery(sections).encode())
    return folder / "index.html"
