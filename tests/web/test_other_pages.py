import re
import shutil
from contextlib import closing
from datetime import timedelta

import pytest
import urllib3
from msgspec.structs import replace
from playwright.sync_api import expect

from sondecast.config import MapSettings, Soaring, Station, Web
from sondecast.contacts.database import ContactsDatabase
from sondecast.jobs.status import report as service
from sondecast.web import status as status_routes
from tests.web.browsing import PHONE
from tests.web.club import HOSTILE, KEY, NOW

HOUR = timedelta(hours=1)
RUN = NOW.replace(hour=6, minute=0)
HRRR = "propagation", "hrrr-native"
STATES = "published", "failed", "retrying", "late", "running", "queued", "ahead"
HOURS = [service.SweepHour(n, RUN + n * HOUR, state, 1) for n, state in enumerate(STATES)]
SWEEP = service.Sweep(*HRRR, "HRRR", RUN, HOURS)
TROUBLED = service.Status(
    generated_at=NOW,
    service="running",
    problems=[f"gfs: {HOSTILE}"],
    headlines=["gfs: timed out"],
    workers=[service.WorkerStatus("shed", ["soaring"], NOW, True)],
    feeds=[service.FeedStatus("gfs", "GFS", RUN - 30 * HOUR, 31.5, "overdue", "failed")],
    sweep=SWEEP,
    sweeps=[SWEEP],
    gaps=[service.Gap(*HRRR, RUN, 1, RUN + HOUR, 3, "the body was cut short", RUN - HOUR)],
    queues=[service.QueueStatus("soaring", 1, 2, 0), service.QueueStatus("radar", 0, 0, 0)],
    failures=[service.FailureGroup("provider error", 3, NOW, ["gfs"], "x" * 300)],
    transport=[
        service.Transport(RUN - n * HOUR, "gfs", "provider.example", 100, 2, 2**20 * 50, 20, 5)
        for n in range(3)
    ],
    downloads=[
        service.FeedDownloads("hrdps-continental", 21_400, 900 * 2**20, 14 * 2**30),
        service.FeedDownloads("mrms", 1440, 400 * 2**20, 0),
        service.FeedDownloads("gfs", 12, 2**19, 0, is_rehearsal=True),
    ],
)


@pytest.mark.parametrize("width", [320, PHONE])
def test_every_tab_is_whole_on_a_phone_without_scrolling(site, visit, width):
    tabs = visit(f"{site}guide/", width=width, now=NOW).page.locator(".masthead nav a")
    assert tabs.count() >= 6
    for tab in tabs.all():
        box = tab.bounding_box()
        assert 0 <= box["x"] <= width - box["width"]
        assert tab.evaluate("a => [a, a.parentNode].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_club_can_hide_the_tabs_that_it_has_no_use_for(club, serve, visit):
    config = replace(club.config, web=Web(hidden_tabs=("map", "path", "contacts")))
    page = visit(f"{serve(club.tree, config, NOW)}guide/", now=NOW).page
    assert page.locator(".masthead nav a").all_inner_texts() == ["Launches", "Guide", "Status"]


def test_a_station_with_no_windgrams_opens_on_its_map_with_no_tab_for_launches(club, serve):
    config = replace(club.config, soaring=Soaring(models=()), station=Station("JO62qm"))
    html = urllib3.request("GET", serve(club.tree, config, NOW)).data.decode()
    assert "<title>Propagation map" in html
    tabs = re.search(r"<nav.*?</nav>", html, re.DOTALL)[0]
    assert ("Launches" in tabs, "Propagation" in tabs) == (False, True)


@pytest.mark.parametrize("sign", ["a map", "a logbook"])
def test_a_club_with_no_radio_has_no_radio_tabs_until_it_has_some(club, serve, map_tree, sign):
    config = replace(club.config, propagation=MapSettings(enabled=False))
    url = serve(club.tree, config, NOW)

    def tabs(page="guide/"):
        html = urllib3.request("GET", url + page).data.decode()
        return re.findall(r">(\w+)</a>", re.search(r"<nav.*?</nav>", html, re.DOTALL)[0])

    assert tabs() == ["Launches", "Guide", "Status"]
    assert tabs("path/") == ["Launches", "Path", "Guide", "Status"]
    if sign == "a map":
        shutil.copytree(map_tree / "propagation", club.tree / "propagation")
    else:
        with closing(ContactsDatabase(config)) as logbook:
            logbook.migrate()
    assert tabs() == ["Launches", "Propagation", "Path", "Contacts", "Guide", "Status"]


def test_the_status_page_shows_what_the_service_knows(site, visit, width, monkeypatch):
    monkeypatch.setattr(status_routes, "read_status", lambda *_: TROUBLED)
    tab = visit(f"{site}status/?key={KEY}", width=width, now=NOW, dark=width == PHONE)
    page = tab.page
    for words in (
        "Running, with 1 problem",
        f"gfs: {HOSTILE}",
        "overdue",
        "the body was cut short",
    ):
        expect(page.get_by_text(words)).to_be_visible()
    expect(page.locator(".sweep li").nth(1)).to_contain_text("failed")
    expect(page.get_by_role("row", name="provider.example").locator("td")).to_have_text(
        ["150", "300", "6", "200"]
    )
    for feed, cells in (("mrms", ["400", "1,440", "–"]), ("In all", ["1,300", "22,840", "14,336"])):
        expect(page.get_by_role("row", name=feed).locator("td")).to_have_text(cells)
    page.get_by_role("radio", name="Mean wait").check()
    expect(page.locator(".bars rect title")).to_have_text(
        ["23:00: 50 ms", "00:00: 50 ms", "01:00: 50 ms"]
    )
    tab.check_accessibility()


def test_the_guide_and_the_api_reference_open_on_a_phone(site, visit):
    tab = visit(f"{site}guide/?lesson=blue-day", width=PHONE)
    page = tab.page
    expect(page.get_by_role("img", name="Windgram for A blue day")).to_be_visible()
    expect(page.get_by_text("no cumulus marks them")).to_be_visible()
    tab.check()
    tab.check_accessibility()
    page.goto(f"{site}api/")
    expect(page.get_by_role("heading", name="/charts/{launch}/{model}/{day}.svg")).to_be_visible()
    tab.check_accessibility()
