import re
from datetime import UTC, datetime

import pytest

from sondecast.sites.values import parse_height_m
from tests.chart.support import SVG, document, draw, hour
from tests.findings.support import launch


def windy(kmh_by_height_m, **settings):
    """A step with 18 km/h at every level but those given."""
    step = hour(**settings)
    for level in step["levels"]:
        level["windSpeedMps"] = kmh_by_height_m.get(level["heightM"], 18) / 3.6
    return step


def test_a_rough_day_is_named_above_its_lift_and_in_the_description():
    storm = windy({2000: 40}, windGustMps=20, precipitationMmHr=4, capeJkg=1800)
    chart = draw(document([hour(windGustMps=3, precipitationMmHr=0.3), storm]))
    alert = (
        "Gusts over limit 11:00 (72 km/h); wind aloft over limit 11:00 (40 km/h at 2,000 m); "
        "storms possible 11:00; rain throughout"
    )
    assert " ".join(chart.texts("alert")) == alert
    assert chart.words.index("Gusts over") < chart.words.index("Lift to")
    assert alert in chart.root.find(f"{SVG}desc").text.replace("\u00a0", " ")
    assert [bool(chart.parts(f"hazard-{row}")) for row in ("gusts", "wind")] == [True, False]
    assert chart.texts("fact-wind")[1:] == ["18 km/h", "W, gusts to 72"]
    assert chart.texts("fact-aloft")[1:] == ["40 km/h", "11:00, 2,000 m"]
    assert chart.texts("fact-rain")[1:] == ["4.0 mm/h", "starts by 10:00"]
    assert chart.texts("fact-storm")[1:] == ["1,800 J/kg", "at 11:00"]


def test_a_gentle_day_gets_its_numbers_and_no_verdict():
    chart = draw(document([hour(capeJkg=790, cinJkg=-80, precipitationMmHr=0.1)]))
    assert not chart.parts("alert")
    assert chart.texts("fact-wind")[1:] == ["18 km/h", "W, at 10:00"]
    assert chart.texts("fact-rain")[1] == "a trace"
    assert chart.texts("fact-storm")[1:] == ["790 J/kg", "10:00, capped"]
    assert not re.search("safe|flyable", chart.text, re.IGNORECASE)


def test_what_the_model_does_not_say_is_not_reported_as_none():
    chart = draw(document(2))
    assert not chart.parts("strip-gust")
    assert chart.texts("fact-storm")[1] == "no data"
    assert chart.texts("fact-rain")[1] == "none"


@pytest.mark.parametrize(
    ("options", "is_over", "judged_by"),
    [
        ({}, True, "a paraglider’s limits: 25 km/h at launch"),
        ({"craft": "sailplane"}, False, "a sailplane’s limits: 37 km/h at launch"),
        ({"launch": launch(max_wind_mps=30 / 3.6)}, False, "the launch’s limit: 30 km/h at launch"),
    ],
)
def test_the_wind_is_held_to_the_limits_that_the_chart_names(options, is_over, judged_by):
    chart = draw(document([hour(windSpeedMps=28 / 3.6)]), **options)
    assert bool(chart.parts("alert")) == is_over
    assert judged_by in " ".join(chart.texts("limits"))


@pytest.mark.parametrize(
    ("lift_m", "launch_m", "expected"),
    [(2500, None, "18 km/h"), (2750, None, "39 km/h"), (None, 2700, "60 km/h")],
)
def test_wind_aloft_is_that_of_the_climb_or_of_the_ridge(lift_m, launch_m, expected):
    chart = draw(document([windy({3000: 60}, lift=lift_m)]), launch_height_m=launch_m)
    assert chart.texts("fact-aloft")[1] == expected


def test_the_wind_at_launch_lies_between_the_levels_around_it():
    source = document([windy({1500: 20, 2000: 40})])
    chart = draw(source, launch_height_m=1750)
    assert (chart.row("wind"), chart.row("ground")) == (["30"], ["18"])
    assert not draw(source, launch_height_m=5000).parts("strip-wind")


@pytest.mark.parametrize("units", ["metric", "imperial"])
def test_a_calm_is_a_ring_at_every_height(units):
    step = windy(dict.fromkeys(range(1500, 4001, 500), 3.5), windSpeedMps=0.99)
    chart = draw(document([step]), units=units)
    for part in ("wind", "surface-wind"):
        assert {each.tag for each in chart.parts(part)[0][-1]} == {f"{SVG}circle"}
    assert chart.texts("fact-wind")[2] == "at 10:00"


@pytest.mark.parametrize(("day", "is_stale"), [(15, False), (16, True)])
def test_a_stale_run_is_marked_and_every_chart_says_when_that_will_be(day, is_stale):
    chart = draw(document(2), now=datetime(2026, 7, day, 6, tzinfo=UTC))
    assert ("STALE" in chart.words) == is_stale
    assert "stale from 16 Jul 00:00 UTC" in chart.words


def test_every_level_has_its_speed_in_digits_on_a_phone():
    speeds = {1500: 12, 2000: 23, 2500: 34, 3000: 45, 3500: 67, 4000: 98}
    chart = draw(document([windy(speeds)] * 15, start="2026-07-15T05:00Z"))
    assert set(chart.texts("wind-speeds")) == {"12", "23", "34", "45", "67", "98"}


def test_strength_shows_without_colour():
    [speeds] = draw(document([windy({2500: 35, 3500: 70})])).parts("wind-speeds")
    bold = [each.text for each in speeds.iter(f"{SVG}text") if each.get("font-weight")]
    assert sorted(bold) == ["35", "70"]
    assert len(speeds.findall(f"{SVG}rect")) == 1


def test_thinning_close_levels_keeps_a_jet():
    step = hour()
    step["levels"].insert(3, {**step["levels"][2], "heightM": 2560, "windSpeedMps": 20})
    assert "72" in draw(document([step])).texts("wind-speeds")


def test_no_barb_overprints_a_cumulus_or_the_ground():
    step = hour(lift=3000)
    step["levels"][0]["heightM"] = 1020
    chart = draw(document([step] * 3))
    places = (each.get("transform") for each in chart.parts("wind")[0].iter(f"{SVG}path"))
    heights_m = {round(chart.height(float(re.search(r" ([\d.]+)\)", p)[1])), -2) for p in places}
    assert heights_m == {2000, 2500, 3500, 4000}


@pytest.mark.parametrize("height", ["-500 m", "9000 m"])
def test_any_height_that_a_launch_list_may_hold_can_be_drawn(height):
    assert draw(document(6), launch_height_m=parse_height_m(height)).ticks()


def test_rain_that_is_a_steps_mean_is_dated_from_the_start_of_that_step():
    source = document(5, start="2026-07-15T05:00Z", every=3)
    source["hours"][4]["surface"]["precipitationMmHr"] = 1.7
    source["semantics"] = {"precipitation": "windowMeanRate"}
    assert draw(source).texts("fact-rain")[1:] == ["1.7 mm/h", "from 16:00"]
