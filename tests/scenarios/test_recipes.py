"""What a recipe means, and what it is told when it is wrong."""

import json
import re

import pytest

from sondecast.errors import InputError
from sondecast.soaring.scenarios import broken_expectations, profile_bytes, read_recipe
from tests.scenarios.support import RECIPE, changed, expecting

pytestmark = pytest.mark.filterwarnings("error")


def read(text):
    return read_recipe("sea-breeze", text.encode())


def hours(text=RECIPE):
    return dict(enumerate(json.loads(profile_bytes(read(text)))["hours"], 7))


def test_a_curve_is_linear_between_its_points_and_level_beyond_them():
    day = hours()
    assert [day[hour]["surface"]["temperatureC"] for hour in (7, 10, 15, 21)] == [14, 17, 20, 17]


def test_hours_are_on_the_sites_summer_clock():
    assert hours()[14]["validAt"] == "2000-06-21T12:00:00Z"


def test_wind_turns_the_short_way_through_north():
    assert hours()[14]["surface"]["windDirectionDeg"] == 10


def test_the_air_aloft_moves_from_one_sounding_to_the_next():
    day = hours(RECIPE + "[aloft.17]\nwindSpeedMps = 14")
    assert [day[hour]["levels"][-1]["windSpeedMps"] for hour in (7, 12, 21)] == [4, 9, 14]


def test_a_warm_ground_mixes_the_air_above_it_to_a_dry_adiabat():
    low, high = hours()[14]["levels"][1:3]
    lapse = (low["temperatureC"] - high["temperatureC"]) / (high["heightM"] - low["heightM"])
    assert lapse == pytest.approx(0.0098, abs=1e-4)


def test_members_lie_evenly_between_the_first_and_the_last():
    day = hours(RECIPE + "[ensemble]\nmembers = 11\nsurface = { windSpeedMps = 13 }")
    expected = {"members": 11, "p10": 4, "p25": 5.5, "p50": 8, "p75": 10.5, "p90": 12}
    assert day[12]["surface"]["windSpeedMps"] == expected


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("surface.temperatureC@14 = 23", None),
        ("surface.temperatureC@14 >= surface.temperatureC@8 + 9", None),
        ("surface.temperatureC@8 <= surface.temperatureC@14 - 9", None),
        ("levels.700.temperatureC@8 > -5", None),
        ("derived.usableLiftTopM@21 = none", None),
        ("surface.temperatureC@14 < 23", "but found 23"),
        ("surface.temperatureC@14 > surface.temperatureC@8 + 9", "but found 23 and 14"),
        ("surface.temperatureC@14 = none", "but found 23"),
        ("derived.usableLiftTopM@21 < 500", "but found none"),
        ("derived.usableLift@21 = none", "has no usableLift; choose from boundaryLayerTopM"),
        ("levels.700@8 > 0", "is not a number; add one of pressureHpa"),
        ("derived.cloudBaseM.p50@8 > 0", "end it before .p50"),
    ],
)
def test_an_expectation_holds_or_says_what_was_found(text, fault):
    faults = broken_expectations(read(expecting(text)))
    assert [fault in found for found in faults] == ([True] if fault else [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("title = ", "not a TOML recipe"),
        ('model = "gfs"' + RECIPE, "cannot set model: a scenario's model is always 'synthetic'"),
        (RECIPE + "[derived]\ncloudBaseM = 1", "cannot set derived"),
        (changed("dewPointC = 8", "cloudBaseM = 900"), "cannot set surface.cloudBaseM"),
        (changed("dewPointC = 8", "dewpoint = 8"), "surface.dewpoint; did you mean dewPointC?"),
        (changed("dewPointC = 8", ""), "[surface] also needs dewPointC"),
        (changed("dewPointC = 8", "dewPointC = 281"), "holds 281; give a number from -90 to 60"),
        (changed("dewPointC = 8", "dewPointC = nan"), "holds nan"),
        (changed("dewPointC = 8", "dewPointC = [8, 9]"), "or a table of them"),
        (changed("14 = 23", "14.5 = 23"), "each under an hour as a whole number"),
        (changed("14 = 23", "1400 = 23"), "has the key 1400; give an hour, from 0 to 24"),
        (changed("[aloft.7]", "[aloft]"), "[aloft.7]"),
        (changed("windSpeedMps = 4", ""), "[aloft] also needs windSpeedMps"),
        (changed('title = "Sea breeze"', ""), "missing required field `title`"),
        (RECIPE + "launchM = 300", "move it above the first table"),
        (RECIPE + "[smoke]\naot = 1", "[smoke] also needs surfaceUgm3, columnMgm2"),
        (RECIPE + "[ensemble]\nmembers = 1\nsurface = {}", "ensemble.members"),
        (RECIPE + "[ensemble]\nmembers = 3\nsurface.capeJkg = 1", "[surface] also needs capeJkg"),
        (expecting("lift is good"), "write it like"),
        (expecting("derived.cloudBaseM@3 > 0"), "needs hours from 7 to 21"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_bad_recipe_is_told_what_to_change(text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(text)


@pytest.mark.parametrize("name", ["Sea Breeze", "index"])
def test_a_recipes_file_name_must_serve_as_an_id(name):
    with pytest.raises(InputError, match="name the file like"):
        read_recipe(name, RECIPE.encode())
