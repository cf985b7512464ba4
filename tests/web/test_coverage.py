import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3
from click.testing import CliRunner
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from sondecast.cli import sondecast
from sondecast.config import Config, MapSettings, Paths, Station, StationBand
from sondecast.radio.coverage.forecast import Coverer
from sondecast.web import coverage
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend
from tests.shouting import shout
from tests.web.browsing import PHONE
from tests.web.club import KEY, WITH_KEY
from tests.web.map_support import NOW, show_sidebar

STATION = Station("29.21234,-95.41234", bands={"432": StationBand(power="123 W")})
SHORE = {"place": "EL29he", "band": "432", "range": "100"}
WEAK = "map/?layers=coverage&from=EL29he&band=1.2G&range=180&power=0.02&gains=10&heights=30"


class Site:
    """Over an empty mirror, so all is sea."""

    def __init__(self, url):
        self.url = url

    def once(self, name="coverage.json", headers=None, **changes):
        fields = {name: it for name, it in (SHORE | changes).items() if it}
        url = f"{self.url}api/{name}"
        return urllib3.request("GET", url, fields=fields, headers=headers, retries=False)

    def get(self, *arguments, **changes):
        while (answer := self.once(*arguments, **changes)).status == 202:
            time.sleep(0.05)
        return answer


@pytest.fixture
def start(map_tree, tmp_path, monkeypatch):
    monkeypatch.setattr(coverage, "USUAL_RADIALS", 12)
    (tmp_path / "mirror").mkdir()
    with ExitStack() as servers:

        def serve(station=STATION, **tables):
            tables |= {"station": station, "propagation": MapSettings(enabled=True)}
            config, mirror = Config(state=str(tmp_path / "state"), **tables), tmp_path / "mirror"
            backend = Backend(config, str(map_tree), now=lambda: NOW, mirror=str(mirror), key=KEY)
            return Site(servers.enter_context(serving_backend(backend)))

        yield serve


@pytest.fixture
def hours_held(monkeypatch):
    """No hour is solved until this is set."""
    release, solve = Event(), Coverer.hour
    monkeypatch.setattr(Coverer, "hour", lambda *given: release.wait(60) and solve(*given))
    monkeypatch.setattr(coverage, "_WAIT_S", 0.1)
    yield release
    release.set()


def test_the_routes_give_what_the_command_does(start, map_tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site, flags = start(), ["--mirror", "mirror", "--output", str(map_tree), "--radials", "12"]
    flags += ["--band", "432", "--range", "100", "--now", NOW.isoformat(), "--hours", "1"]
    printed = json.loads(
        CliRunner().invoke(sondecast, ["coverage", "EL29he", *flags, "--json"]).stdout
    )
    assert site.get().json()["standard"] == printed["standard"]
    assert site.get("coverage/hour.json").json() == printed["hours"][0]
    described = site.get("openapi.json").json()
    for name in ("coverage.json", "coverage/hour.json"):
        content = described["paths"][f"/api/{name}"]["get"]["responses"]["200"]["content"]
        schema = content["application/json"]["schema"] | {"components": described["components"]}
        Draft202012Validator(schema).validate(site.get(name).json())
    assert site.get("coverage/hour.json", place="JO62qm").status == 404
    assert site.get("coverage/hour.json", validAt="2026-08-12T15:00:00Z").status == 404


def test_the_stations_place_and_equipment_need_the_key(start):
    site = start()
    for name in ("coverage.json", "coverage/hour.json"):
        assert site.get(name, place=None).status == 401
    for place in (None, "EL29hf"):
        own = site.get(headers=WITH_KEY, place=place)
        assert (own.json()["latitude"], own.json()["here"]["powerW"]) == (29.21234, 123)
        assert own.headers["cache-control"].startswith("private")
    for place in ("EL29hf", STATION.place):
        guess = site.get(place=place).json()
        assert (guess["isOwn"], guess["here"]["powerW"]) == (False, 50)


def test_visitors_have_a_range_and_a_days_tiles_and_the_operator_has_no_such_limit(start):
    site = start(paths=Paths(visitor_tiles_a_day=12))
    assert site.get(range="700").json()["reason"] == "a visitor may look up to 600 km"
    assert "a visitor may have 12; ask for a shorter range" in site.get(range="300").json()["error"]
    assert site.get().status == 200
    spent = site.get(place="JO62qm")
    assert (spent.status, spent.headers["retry-after"]) == (429, "86400")
    assert site.get(band="144").status == 200, "ground that it has costs nothing"
    assert site.get(headers=WITH_KEY, place="JO62qm", range="300").status == 200


def test_languages_share_the_work_but_not_its_words_or_failures(start, monkeypatch):
    shout(monkeypatch)
    made, make = [], Coverer.coverage
    monkeypatch.setattr(Coverer, "coverage", lambda *given: made.append(1) or make(*given))
    site = start(paths=Paths(visitor_tiles_a_day=12))
    german, english = (site.get(lang=it).json() for it in ("de", "en"))
    assert english["notes"][0].startswith("No elevation tile exists")
    assert german == english | {"notes": [note.upper() for note in english["notes"]]}
    assert len(made) == 1

    # The German leaves before the failure, which is kept for the next to ask.
    gone, allow = Event(), coverage.VisitorsDesk.allow
    monkeypatch.setattr(coverage.VisitorsDesk, "allow", lambda *it: gone.wait(60) and allow(*it))
    monkeypatch.setattr(coverage, "_WAIT_S", 0.05)
    assert site.once(range="300", lang="de").json()["doing"].isupper()
    gone.set()
    assert site.get(range="300", lang="en").json()["reason"].startswith("this needs")


def test_a_crowd_is_refused_at_once_and_holds_up_nobody_else(start, hours_held):
    site = start()
    site.get()
    with ThreadPoolExecutor(50) as crowd:
        answers = [
            *crowd.map(lambda it: site.once("coverage/hour.json", power=f"{it}"), range(1, 51))
        ]
    statuses = [it.status for it in answers]
    assert (statuses.count(202), statuses.count(429)) == (4, 46)
    assert site.once().status == site.once("propagation/manifest.json").status == 200
    assert site.get(headers=WITH_KEY, place=None).status == 200
    hours_held.set()
    assert site.get("coverage/hour.json", power=f"{statuses.index(202) + 1}").status == 200


def test_the_map_shows_standard_air_at_once_and_then_each_hour(start, visit, hours_held, width):
    seen = visit(start().url + WEAK, now=NOW, width=width, dark=width == PHONE)
    page, picture = seen.page, seen.page.locator("#coverage-picture")
    expect(picture).to_have_attribute("data-air", "standard")
    expect(page.locator("#notices")).to_contain_text("Standard air, while this hour is worked out")
    expect(page.locator("#coverage-progress")).to_contain_text("0 of 3")
    expect(page.locator("#legends")).to_contain_text("Margin in dB")
    hours_held.set()
    expect(picture).to_have_attribute("data-air", "2026-08-12T13:00:00Z")
    page.keyboard.press("ArrowRight")
    expect(picture).to_have_attribute("data-air", "2026-08-12T14:00:00Z")

    show_sidebar(page)
    expect(page.locator("#coverage-summary")).to_contain_text(
        re.compile(r"to \d+.km, \+\d+\u00a0dB by duct")
    )
    page.get_by_role("button", name="EM20").click()
    point = page.locator("#coverage-point")
    expect(point).to_contain_text(
        re.compile(r"Margin \+\d+\u00a0dB on [\d.]+ .Hz.*By duct; −\d+\u00a0dB in standard air")
    )
    expect(point).to_contain_text(re.compile(r"EM20\w\w is at 0\d\d°, \d+.km from EL29he"))
    asked = parse_qs(urlsplit(point.get_by_role("link").get_attribute("href")).query)
    assert (asked["from"], asked["band"], asked["power"]) == (["EL29he"], ["1.2G"], ["0.02"])
    assert asked["mode"] == ["SSB"], "or the path's margin would be 13 dB higher"
    seen.check_accessibility()

    said = point.inner_text()
    page.reload()
    expect(point).to_have_text(said, use_inner_text=True)


def test_the_map_asks_for_a_locator_and_explains_a_refusal(start, visit):
    site = start(Station())
    page = visit(f"{site.url}map/?band=432&range=100", now=NOW, tolerate="40[01]").page
    page.get_by_role("switch", name="My coverage").check()
    expect(page.locator("#notices")).to_contain_text("Coverage needs your locator")
    page.locator("#home").fill("EL29he")
    page.keyboard.press("Enter")
    expect(page.locator("#coverage-summary")).to_contain_text("From EL29he")
    page.get_by_label("Heights").fill("12,7")
    page.keyboard.press("Enter")
    expect(page.locator("#coverage-summary")).to_contain_text(re.compile(r"13.m up.+13.m up"))
    page.get_by_label("Watts").fill("<b>lots")
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("<b>lots")
    expect(page.locator("#legends")).to_contain_text("Score")
    assert "coverage" in parse_qs(urlsplit(page.url).query)["layers"][0]


def test_with_the_key_the_map_shows_the_station_and_keeps_it_out_of_the_link(start, visit):
    url = start().url
    page = visit(f"{url}map/?key={KEY}", now=NOW).page
    page.goto(f"{url}map/?layers=coverage&band=432&range=100")
    expect(page.locator("#coverage-summary")).to_contain_text("123 W")
    assert not re.search(r"29\.2[12]|123", urlsplit(page.url).query)


def test_with_the_key_the_map_and_the_path_page_start_from_the_station_and_its_band(start, visit):
    url = start().url
    page = visit(f"{url}map/?key={KEY}", now=NOW).page
    expect(page.locator("#home")).to_have_value(re.compile(r"29\.21"))
    expect(page.get_by_role("radio", name="432 MHz")).to_be_checked()
    page.get_by_role("button", name="Zoom in").click()
    page.wait_for_url(re.compile("view="))
    assert not re.search(r"from|29\.2[12]|95\.41", urlsplit(page.url).query)
    page.goto(f"{url}path/")
    expect(page.locator("[name=band]")).to_have_value("432")
