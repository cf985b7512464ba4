import re

import pytest

from sondecast.sites.quantities import parse_height_m
from tests.chart.support import SVG, document, draw, hour


def windy(kmh_by_height_m, **settings):
    """A step with 18 km/h at every level but those given."""
    step = hour(**settings)
    for level in step["levels"]:
        level["windSpeedMps"] = kmh_by_height_m.get(level["heightM"], 18) / 3.6
    return step


def test_a_rough_day_is_named_above_its_lift_and_in_the_description():
    storm = windy({2000: 40}, windGustMps=20, precipitationMmHr=4, capeJkg=1800)
    chart = draw(document([hour(windGustMps=3, precipitationMmHr=0.3), storm]))
    alert = "Strong wind, very strong gusts, rain and storm fuel"
    assert " ".join(chart.texts("alert")) == alert
    assert chart.words.index("Strong wind") < chart.words.index("Lift to")
    assert chart.root.find(f"{SVG}desc").text.startswith(alert)
    assert chart.texts("fact-wind")[1:] == ["40 km/h", "11:00, 2,000 m"]
    assert chart.texts("fact-gusts")[1:] == ["72 km/h", "at 11:00"]
    assert chart.texts("fact-rain")[1:] == ["4.0 mm/h", "starts by 10:00"]
    assert chart.texts("fact-storm")[1:] == ["1,800 J/kg", "at 11:00"]


def test_a_gentle_day_gets_its_numbers_and_no_verdict():
    chart = draw(document([hour(capeJkg=790, cinJkg=-80, precipitationMmHr=0.1)]))
    assert not chart.parts("alert")
    assert chart.texts("fact-wind")[1:] == ["18 km/h", "10:00, surface"]
    assert chart.texts("fact-rain")[1] == "a trace"
    assert chart.texts("fact-storm")[1:] == ["790 J/kg", "10:00, capped"]
    assert not re.search("safe|flyable", chart.text, re.IGNORECASE)


def test_what_the_model_does_not_say_is_not_reported_as_none():
    chart = draw(document(2))
    assert chart.texts("fact-gusts")[1] == chart.texts("fact-storm")[1] == "no data"
    assert chart.texts("fact-rain")[1] == "none"


@pytest.mark.parametrize(
    ("kmh", "units", "alert"),
    [
        (29.4, "metric", None),
        (29.6, "metric", "Strong gusts"),
        (50, "metric", "Very strong gusts"),
        (29, "imperial", None),
        (31, "imperial", "Strong gusts"),
        (50, "imperial", "Very strong gusts"),
    ],
)
def test_strength_goes_by_the_printed_number(kmh, units, alert):
    chart = draw(document([hour(windGustMps=kmh / 3.6)]), units=units)
    assert chart.texts("alert") == [alert] if alert else not chart.parts("alert")


@pytest.mark.parametrize(
    ("lift_m", "launch_m", "expected"),
    [(2000, None, "18 km/h"), (2850, None, "60 km/h"), (None, 3000, "60 km/h")],
)
def test_wind_is_in_reach_only_near_the_lift_or_the_launch(lift_m, launch_m, expected):
    chart = draw(document([windy({3000: 60}, lift=lift_m)]), launch_height_m=launch_m)
    assert chart.texts("fact-wind")[1] == expected


def test_the_wind_at_launch_lies_between_the_levels_around_it():
    source = document([windy({1500: 20, 2000: 40})])
    assert draw(source, launch_height_m=1750).row("at-launch") == ["30"]
    above_the_data = draw(source, launch_height_m=5000)
    assert "At launch" not in above_the_data.words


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
