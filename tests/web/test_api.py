import json
import re
import time
from datetime import timedelta
from xml.etree import ElementTree

import pytest
import urllib3
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from sondecast.sites.configured import configured_sites, keep_last_good
from sondecast.storage.bucket import open_bucket
from tests.chart.support import Chart
from tests.findings.support import day, publish, thermals
from tests.web.club import HOSTILE, KEY, NOW, TODAY, forecast


def get(url, **headers):
    return urllib3.request("GET", url, headers=headers, retries=False)


def rows(site, query=""):
    board = get(f"{site}api/board/today.json{query}").json()
    return {row["launch"]["slug"]: row for row in board["rows"]}


def until(condition):
    deadline_s = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    return found


def chart_words(url):
    return Chart(get(url).data.decode()).words


def test_the_board_judges_each_launch_against_its_own_limits(site):
    hill, crag = (row["outline"] for row in rows(site).values())
    assert hill["windows"] == [
        {"start": f"{TODAY}T11:00:00+02:00", "end": f"{TODAY}T16:00:00+02:00"}
    ]
    assert (hill["topM"], hill["thermalMps"], hill["windMps"]) == (2400, 2, 5)
    assert (hill["limitsWithin"], crag["limitsExceeded"]) == (
        ["wind", "gust", "aloft", "direction"],
        ["wind"],
    )


def test_a_gale_after_the_thermals_is_marked_too(club, site):
    publish(club.tree, day(thermals(11, 14) | {18: {"windSpeedMps": 14, "lift": None}}))
    outline = rows(site)["hill"]["outline"]
    assert outline["limitsExceeded"] == []
    assert [step["at"][11:16] for step in outline["steps"] if step["outsideLimits"]] == ["18:00"]


def test_within_limits_is_never_green_beside_a_model_that_is_over_them(club, site):
    def notes():
        answer = get(f"{site}api/launches/hill/today.json").json()
        assert rows(site)["hill"]["outline"]["notes"] == answer["models"][0]["outline"]["notes"]
        return {note["text"]: note["tone"] for note in answer["models"][0]["outline"]["notes"]}

    assert notes()["wind within the launch’s and a paraglider’s limits"] == "good"
    publish(club.tree, forecast(model="rdps", run="2026-07-14T18:00:00Z", windSpeedMps=8))
    assert notes()["wind over limit in RDPS"] == "warn"
    assert not any("within" in text or tone == "good" for text, tone in notes().items())


def test_the_board_the_launch_and_an_embedded_chart_name_the_same_hazards(club, site):
    jet = {2500: (15, 180), 3000: (15, 180)}
    publish(club.tree, forecast(top_m=2000, aloft=jet))
    (hazard,) = rows(site)["hill"]["outline"]["hazards"]
    model = get(f"{site}api/launches/hill/today.json").json()["models"][0]
    assert hazard == "lee and foehn risk throughout (54\u00a0km/h at 2,600\u00a0m)"
    assert model["alert"].lower() == model["outline"]["notes"][0]["text"] == hazard
    assert model["alert"].replace("\u00a0", " ") in chart_words(f"{site}charts/hill/gfs/today.svg")


def test_an_embedded_chart_of_a_stale_run_says_so(club, site):
    assert "STALE" not in chart_words(f"{site}charts/hill/gfs/today.svg")
    club.publish(run="2026-07-14T06:00:00Z")
    assert "STALE" in chart_words(f"{site}charts/hill/gfs/today.svg")


def test_a_launch_list_that_cannot_be_read_changes_no_verdict(club, site, serve):
    before = rows(site)
    keep_last_good(club.config, configured_sites(club.config))
    (club.folder / "launches.csv").write_text("name,lat,lon\nHügel,north,8")
    for server in (site, serve(club.tree, club.config, NOW)):
        assert rows(server) == before
        assert "last good copy" in get(f"{server}api/board/today.json").json()["problems"][0]


def test_reasons_come_in_the_readers_units_and_on_their_clock(site):
    said = rows(site, "?units=imperial&clock=utc")["hill"]["reasons"][0]
    assert "from 09:00 to 14:00" in said
    assert "7,870\u00a0ft" in said  # 2400 m


def test_a_pilots_own_sink_rate_moves_the_top_of_lift(site):
    def top_m(sink):
        model = get(f"{site}api/launches/hill/today.json?sink={sink}").json()["models"][0]
        return next(hour["topM"] for hour in model["hours"] if "T13" in hour["at"])

    assert top_m(1) == 2400
    assert 2950 == top_m(0.6) > top_m(3) > 1000  # A floater ends with the boundary layer.
    assert top_m(9) is None
    assert "sink rate of 1.8 m/s" in chart_words(f"{site}charts/hill/gfs/today.svg?sink=1.8")


def test_a_charts_address_can_name_its_day_in_several_ways(site):
    for model, when, title in (
        ("auto", "today", "Wednesday 15"),
        ("gfs", "tomorrow", "Thursday 16"),
        ("reps", "thursday", "Thursday 16"),
        ("gfs", TODAY, "Wednesday 15"),
    ):
        assert f"{title} July 2026" in chart_words(f"{site}charts/hill/{model}/{when}.svg")
    url = f"{site}charts/hill/auto/today.svg"
    assert get(url, **{"If-None-Match": get(url).headers["ETag"]}).status == 304


def test_a_dated_chart_outlives_its_run(club, serve):
    club.archive(forecast(top_m=2150), forecast(top_m=2250, run="2026-07-15T06:00:00Z"))
    later = forecast(run="2026-07-15T18:00:00Z")
    publish(club.tree, later | {"hours": later["hours"][24:]})
    charts = serve(club.tree, club.config, NOW + timedelta(days=1)) + "charts/hill/gfs"
    assert "Lift to 2,250 m" in chart_words(f"{charts}/{TODAY}.svg")
    assert "Lift to 2,150 m" in chart_words(f"{charts}/{TODAY}.svg?run=2026-07-15T00:00:00Z")


def test_an_embedded_chart_says_why_it_has_nothing_to_show(site):
    for path, status, reason in (
        ("hill/gfs/sunday.svg", 404, "no forecast for 2026-07-19"),
        ("hill/gfs/today.svg?units=feet", 400, "units: Input should be 'metric' or 'imperial'"),
        ("hill/gfs/today.svg?width=300", 400, "360"),
        ("hill/gfs/today.svg?run=0001-01-01T00:00Z", 400, "run: give a time like"),
        ("hill/gfs/today.png", 404, "Not Found"),
    ):
        answer = get(f"{site}charts/{path}", Accept="image/webp,*/*")
        assert (answer.status, answer.headers["Content-Type"]) == (status, "image/svg+xml")
        assert reason in " ".join(ElementTree.fromstring(answer.data).itertext())


def test_a_name_is_text_in_a_chart(site):
    chart = Chart(get(f"{site}charts/crag/gfs/today.svg").data.decode())
    assert HOSTILE in chart.words
    assert not [each for each in chart.root.iter() if "img" in each.tag or "onerror" in each.attrib]


def test_a_bad_parameter_gets_a_4xx_that_names_it(site):
    chart = "charts/hill/gfs/today.svg"
    for path, name in (
        *((f"{chart}?sink={bad}", "sink") for bad in ("0", "11", "nan", "inf", "fast")),
        *((f"{chart}?width={bad}", "width") for bad in ("10", "99999", "4.5")),
        *(
            (f"{chart}?run={bad}", "run")
            for bad in ("soon", "0001-01-01T00:00%2B12:00", "2026-07-01T00:00Z")
        ),
        *((f"{chart}?{name}=x", name) for name in ("units", "clock", "theme")),
        *(
            (f"charts/hill/gfs/{bad}.svg", "day")
            for bad in ("2026-13-01", "9999-12-31", "1999-01-01")
        ),
        ("charts/hill/auto/today.svg?run=2026-07-15T00:00Z", "run"),
        ("charts/hill/ecmwf/today.svg", "model"),
        ("charts/dale/gfs/today.svg", "launch"),
        ("api/board/never.json", "day"),
        ("api/board/2027-01-01.json", "day"),
        ("api/launches/dale.json", "launch"),
        ("api/launches/hill/2027-01-01.json", "day"),
        ("api/runs/hill/auto/today.json", "model"),
        ("api/guide/nothing.svg", "lesson"),
    ):
        answer = get(site + path)
        assert answer.status in (400, 404), path
        assert answer.json()["error"].startswith(f"{name}: "), path


@pytest.mark.parametrize(
    "damage",
    [
        "{",
        json.dumps(forecast("crag") | {"hours": []}),
        json.dumps(forecast("crag")).replace("pressureHpa", "pressure"),
    ],
    ids=["cut", "no hours", "levels"],
)
def test_a_damaged_file_costs_one_launch_until_it_is_mended(club, site, damage):
    club.replace_profile(damage, "crag")
    answer = get(f"{site}api/board/today.json")
    assert [bool(row["outline"]) for row in answer.json()["rows"]] == [True, False]
    assert answer.json()["problems"][0].startswith("data/gfs/sites/crag.json is not used")
    assert str(club.folder) not in answer.data.decode()
    club.replace_profile(forecast("crag", 2900), "crag")
    assert until(lambda: rows(site)["crag"]["outline"])["topM"] == 2900


def test_every_damaged_or_missing_file_is_named_with_no_new_run(club, site):
    def problems():
        return get(f"{site}api/board/today.json").json()["problems"]

    slugs = [f"hill-{n}" for n in range(12)]
    publish(club.tree, *map(forecast, slugs))
    assert problems() == []
    for slug in slugs[1:]:
        club.replace_profile("{", slug)
    (club.tree / "gfs/sites/hill-0.json").unlink()
    until(lambda: len(problems()) == len(slugs))
    assert rows(site)["hill-3"]["reasons"][0].startswith("data/gfs/sites/hill-3.json is not used")
    (club.tree / "gfs/manifest.json").unlink()
    assert [each.partition(":")[0] for each in problems()] == [
        "data/gfs/manifest.json is missing, so gfs is left out"
    ]


def test_an_edited_launch_list_needs_no_restart(club, site):
    assert rows(site)["crag"]["outline"]["limitsExceeded"]
    listing = club.folder / "launches.csv"
    listing.write_bytes(listing.read_bytes().replace(b",25", b",45"))
    assert not rows(site)["crag"]["outline"]["limitsExceeded"]


def test_a_tree_in_a_bucket_is_served_the_same(club, site, serve, bucket, monkeypatch):
    monkeypatch.setattr("sondecast.web.changes._BUCKET_LISTING_S", 0)
    monkeypatch.setattr("sondecast.web.changes._REST_PER_LISTING", 0)
    monkeypatch.setattr("sondecast.web.soaring.snapshot.BUCKET_LOOK_S", 0.1)
    club.archive(forecast(top_m=2150, run="2026-07-14T18:00:00Z"))
    store = open_bucket(bucket)
    for path in filter(lambda path: path.is_file(), club.tree.rglob("*")):
        store.put(path.relative_to(club.tree).as_posix(), path.read_bytes())
    remote = serve(bucket, club.config, NOW)
    for path in (
        "api/board/today.json",
        "api/runs/hill/gfs/today.json",
        "charts/hill/auto/today.svg",
    ):
        answer = get(remote + path)
        assert (answer.status, answer.data) == (200, get(site + path).data)
    store.put("gfs/sites/crag.json", b"{")
    until(lambda: not rows(remote)["crag"]["outline"])


def test_answers_fit_their_openapi_schemas(site):
    document = get(f"{site}api/openapi.json").json()
    validate(document)
    values = {"launch": "hill", "model": "reps", "day": "today", "id": 1, "place": "46,8"}
    checked = []
    for path, item in document["paths"].items():
        content = item["get"]["responses"]["200"].get("content", {})
        if "$ref" in (schema := content.get("application/json", {}).get("schema", {})):
            answer = get(f"{site}{path[1:].format_map(values)}?key={KEY}")
            if not path.startswith(
                (
                    "/api/propagation",
                    "/api/thermals",
                    "/api/path",
                    "/api/coverage",
                    "/api/contacts/{",
                )
            ):
                Draft202012Validator(schema | {"components": document["components"]}).validate(
                    answer.json()
                )
                checked.append(path)
    assert {"/api/board/{day}.json", "/api/launches/{launch}/{day}.json", "/healthz"} < {*checked}


def test_every_page_forbids_other_hosts_and_uses_relative_addresses(site):
    for page in ("", "launch/", "guide/", "status/", "api/", "map/"):
        answer = get(site + page)
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert not re.search(r'(src|href)="/', answer.data.decode())
    assert get(f"{site}map?band=10G").headers["Location"] == "map/?band=10G"
