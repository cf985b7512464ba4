import re
from datetime import timedelta

import pytest
import urllib3
from msgspec.structs import replace
from playwright.sync_api import expect

from sondecast.web.backend import Backend
from sondecast.web.flights import export_flights
from tests.flights.conftest import Season
from tests.flights.support import NOON
from tests.shouting import shout
from tests.web.club import KEY, WITH_KEY

NOW = NOON + timedelta(days=19, hours=-2)
"""The morning of the last of twelve flown days."""


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    season = Season(tmp_path_factory.mktemp("season"))
    season.fly(12, top_bias_m=400)
    season.skill()
    return season


@pytest.fixture
def site(season, serve):
    return serve(season.folder / "data", season.config, NOW)


def test_a_visitor_sees_the_bias_and_the_totals_but_no_flight(site, visit, width):
    tab = visit(f"{site}launch/?launch=hill", width=width, now=NOW)
    page = tab.page
    expect(page.locator("#biases")).to_contain_text("On 12 flown days, GFS’s top of lift was about")
    expect(page.locator("#windgram svg")).to_be_visible()
    expect(page.locator("#flown select, [data-part=flights]")).to_have_count(0)
    page.get_by_role("link", name="See the scores").click()
    expect(page.get_by_role("heading", level=2)).to_have_count(3)
    expect(page.locator("#scores")).to_contain_text("Pilots choose their days")
    bias = page.locator("#scores td:has(small)").first
    expect(bias).to_have_text(re.compile(r"^\+\d+ \(\d+ to \d+\)$"))
    expect(bias.locator("small")).to_have_text(re.compile(r"^ ?\(\d+ to \d+\)$"))
    tab.check_accessibility()


def test_with_the_key_a_flown_day_is_drawn_over_what_was_forecast_for_it(season, site, visit):
    page = visit(f"{site}launch/?launch=hill&key={KEY}", now=NOW).page
    page.get_by_label("Flown days").select_option("2026-07-04")
    expect(page.locator("#run-line")).to_contain_text("Run of 4 Jul 00:00")
    expect(page.locator("#windgram svg")).to_have_attribute("aria-label", re.compile("4 Jul"))
    top_m = page.locator("#windgram svg").evaluate(
        """(svg) => {
          const { plot } = JSON.parse(svg.dataset.geometry);
          const flights = svg.querySelector("[data-part=flights]");
          const y = flights.getBBox().y + flights.parentNode.transform.baseVal[0].matrix.f;
          const down = (y - plot.top) / (plot.bottom - plot.top);
          return plot.highestM - down * (plot.highestM - plot.lowestM);
        }"""
    )
    assert top_m == pytest.approx(season.listed()[1]["topM"], abs=40)


def test_flights_need_the_key(site):
    chart = f"{site}api/flights/launches/hill/gfs/2026-07-04.svg"
    assert urllib3.request("GET", chart).status == 401
    assert "private" in urllib3.request("GET", chart, headers=WITH_KEY).headers["Cache-Control"]
    assert urllib3.request("GET", f"{site}api/flights/launches/hill.json").json()["days"] == []


def test_totals_of_a_few_days_are_neither_served_nor_exported(tmp_path, serve):
    few = Season(tmp_path)
    few.fly(1)
    assert few.skill()["byModel"][0]["topM"]
    served = urllib3.request("GET", f"{serve(tmp_path / 'data', few.config)}api/flights/skill.json")
    assert served.json()["skill"]["byModel"][0]["topM"] is None
    assert served.json()["report"]["tables"] == []
    exported = dict(export_flights(Backend(few.config, str(tmp_path / "data"))))
    assert exported["api/flights/skill.json"] == served.data


def test_each_exported_language_has_its_own_files_in_both_units(season, monkeypatch):
    shout(monkeypatch)
    config = replace(season.config, web=replace(season.config.web, export_languages=("de",)))
    exported = dict(export_flights(Backend(config, str(season.folder / "data"))))
    assert {*exported} == {
        f"api/flights/{name}{variant}.json"
        for name in ("skill", "launches/hill")
        for variant in ("", ".imperial", ".de", ".imperial.de")
    }
    assert b"ON 12 FLOWN DAYS" in exported["api/flights/launches/hill.de.json"]
    assert b"On 12 flown days" in exported["api/flights/launches/hill.json"]
