"""Real files, checked against the plainest reading of each one's own layout."""

import csv
from xml.etree import ElementTree

import pytest

from sondecast.sites.files import read_sites
from sondecast.sites.waypoints import Selection
from tests.reference import CORPUS, needs_reference_data
from tests.sites.support import names, places

pytestmark = needs_reference_data
WAYPOINTS = CORPUS / "waypoints"


def rows(file):
    table = csv.DictReader((WAYPOINTS / file).read_text().splitlines())
    return [row for row in table if None not in row.values()]


def cup_degrees(text):
    return (int(text[:-7]) + float(text[-7:-1]) / 60) * (-1 if text[-1] in "SW" else 1)


@pytest.mark.parametrize(
    ("file", "count", "name_column"),
    [("nordschwarzwald.cup", 119, "desc"), ("canada-airfields.cup", 1102, "name")],
)
def test_every_cup_waypoint_has_its_name_place_and_height(file, count, name_column):
    sites = read_sites(WAYPOINTS / file)
    assert len({site.slug for site in sites}) == count
    for site, row in zip(sites, rows(file), strict=True):
        assert site.name.split() == row[name_column].split()
        assert site.latitude == pytest.approx(cup_degrees(row["lat"]), abs=1e-7)
        assert site.longitude == pytest.approx(cup_degrees(row["lon"]), abs=1e-7)
        assert site.launch_height_m == (float(row["elev"][:-1]) or None)


def test_the_gpx_gives_every_waypoint_and_the_same_slugs_as_its_cup():
    path = WAYPOINTS / "nordschwarzwald.gpx"
    sites = read_sites(path)
    assert len(sites) == 119
    assert places(sites) == [
        (point.findtext("{*}desc"), float(point.get("lat")), float(point.get("lon")))
        for point in ElementTree.parse(path).iterfind("{*}wpt")
    ]
    assert {it.slug for it in sites} == {it.slug for it in read_sites(path.with_suffix(".cup"))}
    assert {site.time_zone for site in sites} == {"Europe/Berlin"}


def test_the_csv_gives_every_launch_including_both_silver_stars():
    file = "pacific-northwest-launches.csv"
    sites = read_sites(WAYPOINTS / file)
    assert len({site.slug for site in sites}) == 225
    assert names(sites).count("Silver_Star") == 2
    for site, row in zip(sites, rows(file), strict=True):
        assert site.name == row["Site"].strip()
        expected = float(row["Lat"]), float(row["Lon"])
        assert (site.latitude, site.longitude) == pytest.approx(expected, abs=1e-7)


def test_launches_and_airfields_can_be_picked_out():
    launches = read_sites(WAYPOINTS / "nordschwarzwald.cup", Selection(names=("S[0-9]*",)))
    assert len(launches) == 10
    airfields = read_sites(WAYPOINTS / "canada-airfields.cup", Selection(styles=("airfield",)))
    assert len(airfields) == sum(row["desc"] == "Flugplatz" for row in rows("canada-airfields.cup"))


def test_a_leagues_wpt_gives_every_turnpoint():
    sites = read_sites(WAYPOINTS / "california-xc-league-2024.wpt")
    assert len(sites) == 125
    # RUTH      N 36 43 49.08    W 119 11 30.77   814  RUTH RUTH HILL
    ruth = next(site for site in sites if site.name == "RUTH HILL")
    assert (ruth.latitude, ruth.longitude) == pytest.approx((36.7303, -119.19188), abs=1e-5)
    assert ruth.launch_height_m == 814
