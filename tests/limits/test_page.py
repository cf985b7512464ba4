"""The manual's size limits are those in the code."""

from pathlib import Path

from sondecast.contacts import logs
from sondecast.grib.field import LIMIT_BYTES, MOST_FIELDS
from sondecast.grib.grid import MOST_POINTS
from sondecast.grib.grid_section import MAX_POINTS
from sondecast.observed import soundings
from sondecast.sites import waypoints
from sondecast.terrain import profile_file
from sondecast.terrain.ground import LONGEST_KM
from sondecast.web import path
from sondecast.web.middleware import MOST_EVENT_STREAMS

PAGE = Path(__file__).parents[2] / "docs/reference/input-files.md"


def mib(module):
    return f"{module.LIMIT_BYTES / 2**20:g} MiB"


def test_every_documented_limit_is_the_one_in_the_code():
    section = PAGE.read_text().partition("## Size limits")[2]
    assert [line[2:] for line in section.splitlines() if line.startswith("- ")] == [
        f"Launch list: {mib(waypoints)}, and {waypoints.MOST_WAYPOINTS:,} waypoints.",
        f"Contact log: {mib(logs)}, and {logs.MOST_RECORDS:,} contacts.",
        f"Sounding file: {mib(soundings)}, {soundings.MOST_SOUNDINGS:,} soundings, "
        f"and {soundings.MOST_LINES:,} lines.",
        f"Path profile: {mib(profile_file)}, and {profile_file.MOST_LINES:,} lines.",
        f"GRIB file: {LIMIT_BYTES / 2**30:g} GiB, and {MOST_FIELDS:,} fields.",
        f"GRIB grid: {MAX_POINTS:,} points, or {MOST_POINTS:,} for a map.",
        f"Path: {LONGEST_KM:,g} km, or {path.LONGEST_KM:,g} km on the web.",
        f"Open pages that follow one server: {MOST_EVENT_STREAMS}.",
    ]
