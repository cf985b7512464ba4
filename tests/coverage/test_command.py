import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.sphere import along
from tests.paths.support import hill, put_tile
from tests.web.map_support import NOW, map_tree  # noqa: F401

SHORE = "29.2,-95.4"
SMALL = "--radials", 12, "--range", 180


@pytest.fixture
def run(map_tree, tmp_path, monkeypatch):  # noqa: F811
    """Over an empty mirror, so all is sea."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mirror").mkdir()

    def start(*arguments, exits=0, command="coverage"):
        flags = "--mirror", "mirror", "--output", map_tree, "--now", NOW.isoformat()
        result = CliRunner().invoke(
            sondecast, [command, *map(str, (*flags, *arguments))], catch_exceptions=False
        )
        assert result.exit_code == exits, result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return start


def test_each_hour_agrees_with_the_path_command_and_is_blank_beyond_the_forecast(run):
    equipment = "--band", "23cm", "--power", "5/1", "--heights", "30,20", "--mode", "CW"
    found = run(SHORE, *SMALL, *equipment, "--json")
    assert [hour["validAt"][11:13] for hour in found["hours"]] == ["13", "14", "17"]
    for radial, cell in ((3, 55), (1, 90), (0, 100)):
        lat, lon = along((29.2, -95.4), found["bearingsDeg"][radial], found["rangesKm"][cell])
        path = run(SHORE, f"{lat},{lon}", *equipment, "--json", command="path")
        ours = [it["marginDb"][radial][cell] for it in (found["standard"], *found["hours"])]
        assert ours[0] == pytest.approx(path["marginDb"], abs=0.2)
        assert ours[1:] == pytest.approx([it["marginDb"] for it in path["hours"]], abs=4)
    hour = found["hours"][0]
    assert hour["mechanisms"][0][100] == "W"
    assert (hour["marginDb"][6][-1], hour["mechanisms"][6][-1]) == (None, "-")
    assert found["standard"]["marginDb"][6][-1] is not None
    assert "of the places have figures" in found["notes"][0]
    assert hour["squares"] == found["standard"]["squares"], "a gap loses no square"


@pytest.mark.parametrize("band", ["6m", "2m", "70cm", "23cm", "10G"])
def test_with_no_equipment_given_standard_air_leaves_room_for_an_opening(run, band):
    found = run(SHORE, "--radials", 8, "--band", band, "--hours", 0, "--json")
    assert 100 < max(found["standard"]["reachKm"]) < 0.95 * found["rangesKm"][-1]


def test_the_summary_says_which_hours_bearings_and_squares(run):
    weak = SHORE, *SMALL, "--band", "23cm", "--power", "0.001", "--gains", "10", "--heights", 30
    weak += "--mode", "CW"
    said, found = run(*weak, "--svg", "reach.svg").stdout, run(*weak, "--json")
    assert "SYNTHETIC WEATHER" in said
    assert re.search(r"Wed 17 \(\+4 h\) +\d+ +\d +\d{3}–\d{3}° +\d+\+? +\+\d+ dB +duct", said)
    assert re.search(r"EM20 +0\d\d° +\d+ +\+\d+ dB +Wed 14–15, Wed 17–18", said)
    assert "EM20" not in found["standard"]["squares"]
    drawing = ElementTree.parse("reach.svg")
    bold = [it.text for it in drawing.iter() if it.get("font-weight") == "bold"]
    assert "EM20" in bold


@pytest.mark.parametrize(
    ("command", "arguments", "said"),
    [
        ("coverage", SMALL, "Couverture depuis EL29he · 1 296"),
        ("path", ("EL29rd", "--rover-svg", "hills.svg"), "1 296"),
    ],
)
def test_lang_changes_the_drawings_and_not_what_is_printed(run, tmp_path, command, arguments, said):
    for form in ([], ["--json"]):
        asked = SHORE, *arguments, "--mhz", 1296, "--svg", "chart.svg", *form
        english, french = (run(*asked, "--lang", it, command=command) for it in ("en", "fr"))
        assert french == english if form else french.stdout == english.stdout
    for drawing in tmp_path.glob("*.svg"):
        words = " ".join(" ".join(ElementTree.parse(drawing).getroot().itertext()).split())
        assert said in words
        words = words.replace("by the European Union", "")  # A licence's own words.
        assert not re.findall(r"(?i)\b(?:the|is|are|of|to|with|wed)\b", words)


@pytest.mark.parametrize(("command", "ends"), [("coverage", [SHORE]), ("path", [SHORE, "EL29rd"])])
def test_a_mistyped_hour_is_refused_before_any_ground_is_read(run, command, ends):
    refusal = run(*ends, "--terrain", "absent.tif", "--hour", "noon", command=command, exits=2)
    assert "'noon' is not a time like 2026-08-12T14:00Z or 14, or standard" in refusal.stderr


def test_the_hour_may_be_standard_air_as_in_a_path(run):
    assert run(SHORE, *SMALL, "--hour", "standard", "--json")["hours"] == []


def test_a_bare_hour_is_the_next_such_hour_as_in_a_path(run):
    [hour] = run(SHORE, *SMALL, "--band", "2m", "--hour", 17, "--json")["hours"]
    assert hour["validAt"] == "2026-08-12T17:00:00Z"
    assert "no hour for 2026-08-13 03:00" in run(SHORE, "--hour", 3, exits=1).stderr


def test_the_station_gives_the_place_and_its_equipment(run, tmp_path):
    (tmp_path / "sondecast.toml").write_text(
        '[station]\nplace = "EL29he"\nheight = "20 m"\n[station.bands.144]\npower = "400 W"\n'
    )
    found = run(*SMALL, "--hours", 0, "--json")
    assert (found["locator"], found["band"], found["isOwn"]) == ("EL29he", "144", True)
    assert (found["here"]["powerW"], found["here"]["antennaM"]) == (400, 20)
    assert (found["there"]["powerW"], found["there"]["antennaM"], found["hours"]) == (50, 10, [])
    assert not run("EM20aa", *SMALL, "--hours", 0, "--json")["isOwn"]


def test_a_hilltop_sees_further_and_a_place_outside_the_forecast_has_standard_air(run, tmp_path):
    put_tile(tmp_path / "mirror", 46, 7, hill(46.51, 7.52))
    centre, top = (
        run("JN36sm", *SMALL, *it, "--power", "1 mW", "--json") for it in ([], ["--hilltop"])
    )
    assert top["groundM"] > centre["groundM"] + 400
    top_db, centre_db = (np.array(it["standard"]["marginDb"], float) for it in (top, centre))
    assert np.nanmean(top_db - centre_db) > 10
    assert "does not cover this place" in top["notes"][0]
    assert "under the square's highest point" in " ".join(centre["notes"])


@pytest.mark.parametrize(
    ("arguments", "exits", "said"),
    [
        ((), 2, "set place under [station]"),
        (("29,", "95"), 2, "give one place"),
        ((SHORE, "--range", "5000"), 2, "not within 10 to 1,500 km"),
        ((SHORE, "--hour", "2026-08-13T00:00Z"), 1, "it runs from 2026-08-12 12 to 2026-08-12 17"),
        ((SHORE, "--hour", "2026-08-12T13:00Z", "--hours", "2"), 2, "not both"),
        ((SHORE, "--hilltop"), 2, "only a locator"),
        ((SHORE, "--svg", "log.adi"), 2, "coverage.svg"),
        (("ZZ99",), 1, "is not a locator"),
    ],
)
def test_bad_input_is_explained(run, arguments, exits, said):
    assert said in run(*arguments, exits=exits).stderr
