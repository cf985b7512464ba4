import html
import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from http.client import HTTPConnection
from threading import Event
from urllib.parse import parse_qs, urlsplit

import pytest
import urllib3
from click.testing import CliRunner
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from sondecast.cli import sondecast
from sondecast.config import Config, Station, StationBand
from sondecast.web import path_work
from sondecast.web.backend import Backend
from sondecast.web.server import serving_backend
from tests.paths.support import hill, put_tile
from tests.shouting import shout
from tests.web.browsing import PHONE
from tests.web.map_support import NOW

COAST = {"from": "EL29gd", "to": "EL29rd"}
QUERY = "from=EL29gd&to=EL29rd"


class Site:
    """Over an empty mirror, so all is sea."""

    def __init__(self, url, backend, mirror):
        self.url, self.backend, self.mirror = url, backend, mirror

    def get(self, name="path.json", **changes):
        return urllib3.request(
            "GET", f"{self.url}api/{name}", fields=COAST | changes, retries=False
        )


@pytest.fixture
def site(map_tree, tmp_path, short_pauses):
    mirror = tmp_path / "mirror"
    mirror.mkdir()
    config = Config(state=str(tmp_path / "state"))
    backend = Backend(config, str(map_tree), now=lambda: NOW, mirror=str(mirror))
    with serving_backend(backend) as url:
        yield Site(url, backend, mirror)


def test_the_routes_give_what_the_command_does(site, map_tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = {"band": "23cm", "heights": "5,20", "power": "25", "polarisation": "vertical"}
    flags = asked | {"output": map_tree, "mirror": site.mirror, "now": NOW, "svg": "path.svg"}
    arguments = ["path", *COAST.values(), "--json", *(f"--{k}={v}" for k, v in flags.items())]
    printed = json.loads(CliRunner().invoke(sondecast, arguments).stdout)
    assert site.get(**asked).json() == printed
    schema = {"$ref": "#/components/schemas/PathForecast"}
    components = site.get("openapi.json").json()["components"]
    Draft202012Validator(schema | {"components": components}).validate(printed)
    assert printed["hours"][0]["rainSource"] == "radar"
    assert site.get("path.svg", **asked).data == (tmp_path / "path.svg").read_bytes()


def test_a_bad_parameter_is_named(site):
    mistakes = [
        *(("from", "ZZ99"), ("from", "x" * 500), ("to", "EL29gd"), ("to", "FN31pr")),
        *(("band", "20m"), ("mhz", "inf"), ("heights", "-1"), ("gains", "1,2,3"), ("power", "0")),
        *(("noiseFigure", "loud"), ("mode", "<b>"), ("polarisation", "round"), ("width", "99999")),
        *(
            ("noise", "loud"),
            ("feedLoss", "-1"),
            ("hour", "03"),
            ("hour", "soon"),
            ("zone", "../x"),
        ),
    ]
    for name, value in mistakes:
        answer = site.get("path.svg", **{name: value})
        assert (answer.status, answer.json()["parameter"]) == (400, name)
    assert "limit is 1,000 km" in site.get(to="FN31pr").json()["error"]
    assert (
        "over 40 elevation tiles" in site.get(**{"from": "-88,0", "to": "-88,90"}).json()["error"]
    )


def test_a_request_cannot_name_a_file(site, tmp_path):
    tile = put_tile(tmp_path / "elsewhere", 29, -96, lambda *_: 900)
    named = dict.fromkeys(("terrain", "profile", "mirror"), str(tile))
    assert site.get(**named).json() == site.get().json()


def test_a_bad_tile_does_not_tell_a_visitor_where_things_are_and_is_not_remembered(site):
    put_tile(site.mirror, 29, -96, lambda *_: 5).write_bytes(b"<html>")
    answer = site.get()
    assert answer.status == 503
    assert answer.json() == {"error": "the elevation data could not be had just now"}
    put_tile(site.mirror, 29, -96, lambda *_: 5)
    assert site.get().json()["from"]["groundM"] == 5


class Solver:
    """Counts the hours that the server solves, and can hold the work up."""

    def __init__(self, monkeypatch):
        self.hours, self.may_go, solve = 0, Event(), path_work.weather_losses
        self.may_go.set()

        def counted(*arguments):
            self.hours += 1
            assert self.may_go.wait(60)
            return solve(*arguments)

        monkeypatch.setattr(path_work, "weather_losses", counted)
        monkeypatch.setattr(path_work, "TURN_S", 0)

    def wait_for(self, hours):
        deadline = time.monotonic() + 60
        while self.hours < hours:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def solver(monkeypatch):
    solver = Solver(monkeypatch)
    yield solver
    solver.may_go.set()


def test_standard_air_needs_no_solving_and_no_hour_is_solved_twice(site, solver):
    first = site.get(hours="none").json()
    assert (first["hours"], first["pendingHours"], solver.hours) == ([], 3, 0)
    assert "no forecast" not in " ".join(first["notes"])
    assert site.get(hours="some").json()["pendingHours"] == 2
    whole = site.get().json()
    assert ("pendingHours" in whole, whole["marginDb"]) == (False, first["marginDb"])
    assert b"data:image/png" in site.get("path.svg").data
    assert b"data:image/png" not in site.get("path.svg", hour="standard").data
    stronger = site.get(power=20).json()
    assert stronger["hours"][0]["marginDb"] == pytest.approx(whole["hours"][0]["marginDb"] + 10)
    assert solver.hours == 3


def test_a_second_language_has_its_own_words_for_the_first_ones_work(site, solver, monkeypatch):
    shout(monkeypatch)
    german, english = (site.get(lang=it, band="50").json() for it in ("de", "en"))
    assert english["notes"][0].startswith("No elevation tile exists")
    assert german["notes"][:3] == [note.upper() for note in english["notes"][:3]]
    assert (german["hours"], solver.hours) == (english["hours"], 3)
    refused = site.get(lang="fr", to="FN31pr").json()["reason"]
    assert refused.startswith("THE PATH IS")
    assert refused.endswith("LIMIT IS 1\u00a0000 KM")


def test_the_work_stops_for_a_visitor_who_has_left(site, solver):
    solver.may_go.clear()
    with closing(HTTPConnection(urlsplit(site.url).netloc)) as visitor:
        visitor.request("GET", f"/api/path.json?{QUERY}")
        solver.wait_for(1)
    assert site.get(hours="none").status == 200  # By now the server has seen the visitor go.
    solver.may_go.set()
    site.get(band="2m")
    assert solver.hours == 1 + 3


def test_a_crowd_is_turned_away_while_standard_air_and_the_other_pages_go_on(
    site, solver, monkeypatch
):
    monkeypatch.setattr(path_work, "MOST_WAITING", 2)
    site.get(hours="none")
    solver.may_go.clear()
    with ThreadPoolExecutor(4) as crowd:
        asked = [crowd.submit(site.get, band="2m") for _ in range(4)]
        refused = next(as_completed(asked)).result()
        assert (refused.status, refused.headers["Retry-After"]) == (429, "5")
        assert site.get(hours="none").status == 200
        assert site.get("propagation/manifest.json").status == 200
        solver.may_go.set()
    assert sorted(it.result().status for it in asked) == [200, 200, 200, 429]
    assert solver.hours == 3


def test_nothing_of_the_station_reaches_a_visitor_without_the_key(site, map_tree, tmp_path, visit):
    station = Station("EL29gd", "37 m", "city", {"10G": StationBand(power="7.7 W")})
    config = Config(state=str(tmp_path / "state"), station=station)
    backend = Backend(config, str(map_tree), now=lambda: NOW, mirror=str(site.mirror))
    with serving_backend(backend) as url:
        home = Site(url, backend, site.mirror)
        for name in ("path.json", "path.svg", "path/station.json"):
            assert home.get(name).data == site.get(name).data
        own = home.get(key=backend.key)
        assert (own.json()["from"]["powerW"], own.json()["from"]["antennaM"]) == (7.7, 37)
        assert "private" in own.headers["Cache-Control"]
        page = visit(f"{url}?key={backend.key}", now=NOW, tolerate="404").page
        page.goto(f"{url}path/?to=EL29rd")
        expect(page.get_by_label("From", exact=True)).to_have_value("EL29gd")
        page.get_by_role("button", name="Show path").click()
        expect(page.locator("#stations-now")).to_contain_text("7.7 and 2\u00a0W")
        expect(page.locator("#glance-now")).to_contain_text("EL29gd is heard at")
        page.goto("about:blank")


def test_the_page_shows_standard_air_first_and_then_why_and_which_hill(site, solver, visit):
    solver.may_go.clear()
    tab = visit(f"{site.url}path/?{QUERY}&band=432&power=0.001&mode=FM", now=NOW, width=PHONE)
    page = tab.page
    expect(page.locator("#glance-standard")).to_contain_text("Too weak")
    expect(page.get_by_role("progressbar", name="Solving the hours: 0 of 3")).to_be_visible()
    solver.may_go.set()
    expect(page.locator("#profile")).to_have_attribute("alt", re.compile("There is a duct"))
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.locator("#hourly .range").first).to_be_visible()
    expect(page.locator("#hourly tbody")).to_contain_text(re.compile(r", range −\d+ to −\d+"))
    page.get_by_label("Draw").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    advice = page.locator("#rover-advice")
    expect(advice).to_contain_text("On Wed 09:00: EL29rd needs to be")
    expect(page.get_by_role("button", name="Raise EL29rd")).to_be_focused()
    link = parse_qs(urlsplit(page.url).query)
    assert (link["hour"], link["rover"]) == (["2026-08-12T14:00:00Z"], ["to"])
    page.reload()
    page.wait_for_function("() => document.getElementById('rover-chart')?.naturalWidth > 300")
    drawing = site.get("path/rover.svg", width=2000, **{k: v[0] for k, v in link.items()}).data
    assert advice.inner_text().split(": ")[1] in html.unescape(drawing.decode())
    assert solver.hours == 3
    tab.check()
    tab.check_accessibility()


def test_the_page_shows_where_each_end_aims_at_a_storm(site, visit):
    ends = {"from": "29.15,-95.5", "to": "29.15,-94.5"}
    hours = [it for it in site.get(**ends).json()["hours"] if it["storms"]]
    tab = visit(f"{site.url}path/?from={ends['from']}&to={ends['to']}", now=NOW)
    card = tab.page.locator("#rain-scatter")
    expect(card.locator("option")).to_have_count(len(hours))
    card.get_by_label("Hour of the storms").select_option(hours[-1]["validAt"])
    storms = hours[-1]["storms"]
    expect(card.locator(".spot")).to_have_count(len(storms))
    expect(card.locator("tbody b")).to_have_text(
        [f"{it[end]['bearingDeg']:.0f}°" for it in storms for end in ends]
    )
    tab.check_accessibility()


def test_a_visitor_finds_the_page_asks_for_a_path_and_can_share_it(site, visit):
    tab = visit(f"{site.url}path/", now=NOW, tolerate="400")
    page = tab.page
    expect(page.get_by_role("link", name="Path")).to_have_attribute("aria-current", "page")
    page.get_by_label("From", exact=True).fill("EL29gd")
    page.get_by_label("To", exact=True).fill("<img src=x onerror=alert(1)>")
    page.get_by_role("button", name="Show path").click()
    expect(page.locator("#complaint")).to_contain_text("<img src=x")
    expect(page.get_by_label("To", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("To", exact=True).fill("EL29rd")
    page.keyboard.press("Enter")
    expect(page.locator("#glance-best")).to_contain_text("Workable, by troposcatter")
    expect(page.locator("#hourly tbody th")).to_have_text(["Now", "Wed 09:00", "Wed 12:00"])
    expect(page.locator("#synthetic")).to_be_visible()
    page.wait_for_function("() => document.getElementById('profile').naturalWidth > 1000")
    page.locator("#stations summary").click()
    page.get_by_label("Power at From").fill("0,5")
    page.keyboard.press("Enter")
    expect(page.locator("#stations-now")).to_contain_text("0.5 and 2\u00a0W CW")
    assert parse_qs(urlsplit(page.url).query) == parse_qs(f"{QUERY}&band=10G&power=0.5%3B")
    tab.check_accessibility()


def test_the_form_uses_what_was_typed_and_says_what_the_command_does(site, visit):
    page = visit(f"{site.url}path/?{QUERY}&mhz=1296.2", now=NOW, tolerate="400").page
    stations = page.locator("#stations-now")
    expect(stations).to_contain_text("1296.2\u00a0MHz · 10\u00a0W CW · 15\u00a0dBi")
    page.locator("#stations summary").click()
    page.get_by_label("Gain at From").fill("-3,5")
    page.get_by_label("Power at From").fill("0,250")
    page.get_by_label("Band").select_option("10G")
    expect(stations).to_have_text("0.25 and 2\u00a0W CW · −3.5 and 30\u00a0dBi · 10\u00a0m up")
    page.reload()
    expect(stations).to_contain_text("−3.5 and 30\u00a0dBi")
    page.locator("#stations summary").click()
    page.get_by_label("Power at From").fill("1,500")
    page.keyboard.press("Enter")
    expect(page.locator("#complaint")).to_contain_text("write 1500 or 1.500")

    best_db = max(hour["marginDb"] for hour in site.get(gains="-3.5,", power=1).json()["hours"])
    page.get_by_label("Power at From").fill(f"{10 ** (-(best_db + 0.3) / 10):.6f}")
    page.keyboard.press("Enter")
    expect(page.locator("#glance-best")).to_contain_text("−0.3\u00a0dBToo weak")
    expect(page.locator("#glance-best")).to_contain_text(re.compile(r"Then .+dB\), .+dB\)"))
    expect(page.locator("#hourly tr.best")).to_have_count(3)


def test_a_click_moves_a_station_to_its_hilltop_and_a_lost_drawing_says_so(site, visit):
    put_tile(site.mirror, 29, -96, hill(29.15, -95.475))
    page = visit(f"{site.url}path/?from=EL29gd&to=29.15,-95.1", now=NOW, tolerate="ERR_FAILED").page
    expect(page.locator("#notes")).to_contain_text("under the square's highest point")
    expect(page.locator("#figures > p").last).to_contain_text("NOAA does not endorse")
    page.route("**/path.svg*", lambda request: request.abort())
    page.get_by_role("button", name="Move EL29gd").click()
    expect(page.locator("#glance-verdict")).to_contain_text("Clear")
    assert parse_qs(urlsplit(page.url).query)["from"] == ["29.15,-95.475"]
    expect(page.locator("#announcement")).to_have_text("The path is ready.")
    expect(page.locator(".profile")).to_contain_text("Could not load the drawing")
    page.unroute("**/path.svg*")
    page.get_by_role("button", name="Try again").click()
    page.wait_for_function("() => document.getElementById('profile')?.naturalWidth > 1000")


def test_a_step_of_three_hours_is_now_until_it_ends_and_leaves_no_gap(map_tree, visit, tmp_path):
    tree = shutil.copytree(map_tree, tmp_path / "data")
    manifest = json.loads((file := tree / "propagation/manifest.json").read_text())
    manifest["hours"][2]["stepHours"] = 3  # From 14:00 to 17:00, where the last hour begins.
    file.write_text(json.dumps(manifest))
    now, config = NOW.replace(hour=16), Config(state=str(tmp_path / "state"))
    backend = Backend(config, str(tree), now=lambda: now, mirror=str(tmp_path))
    with serving_backend(backend) as url:
        page = visit(f"{url}path/?{QUERY}", now=now).page
        expect(page.locator("#hourly tbody th")).to_have_text(["Now", "Wed 12:00"])
        expect(page.locator("#hourly .column")).to_have_count(2)
        page.goto(f"{url}map/?at=EL29gd")
        expect(page.locator(".band-table thead th")).to_have_count(5)
        expect(page.locator(".after-gap")).to_have_count(0)
        page.goto("about:blank")


def test_a_phone_left_open_in_feet_never_calls_an_old_hour_now(site, visit):
    link = f"{site.url}path/?{QUERY}&heights=30.48&units=imperial"
    tab = visit(link, now=NOW, width=PHONE, dark=True)
    expect(tab.page.locator("#stations-now")).to_contain_text("100\u00a0ft up")
    expect(tab.page.locator("#glance-now")).to_be_visible()
    tab.page.locator("#stations summary").click()
    (mast := tab.page.get_by_label("Mast at From, ft")).fill("32,5")
    mast.blur()
    expect(mast).to_have_value("32.5")
    tab.check()
    tab.page.clock.fast_forward("09:00:00")
    expect(tab.page.locator("#notes")).to_contain_text("out of date")
    expect(tab.page.locator("#glance-standard")).to_be_visible()
    expect(tab.page.locator("#hourly h2")).to_have_text("Past hours")
