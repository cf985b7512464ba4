import json
import re
from datetime import datetime, timedelta

import jsonschema
import numpy as np
import pytest
from click.testing import CliRunner

from sondecast.chart import ChartOptions, read_companions, render
from sondecast.cli.chart import command
from tests.chart.support import SVG, Chart, document, profile
from tests.reference import needs_reference_data, oracle

# The profile runs from 08:00 to 13:00 UTC, which is 10:00 to 15:00 on the site's clock.
START = datetime.fromisoformat("2026-07-15T08:00Z")
HILL = {"id": "hill", "name": "Hill", "latitude": 46.5, "longitude": 8}


def instant(minutes):
    return f"{START + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def measured(by_minute, key="downwardShortwaveWm2", rough=(), **changes):
    times = dict.fromkeys(("firstObservedAt", "lastObservedAt", "generatedAt"), instant(0))
    entries = [
        {"observedAt": instant(minute), key: value} | ({"quality": 1} if minute in rough else {})
        for minute, value in by_minute.items()
    ]
    head = {"schemaVersion": 1, "model": "goes18-dsr", "observed": times, "site": HILL}
    return head | {"observations": entries} | changes


def smoke(by_hour, issued=-480, **changes):
    hours = [
        {
            "validAt": instant(60 * hour),
            "pm25Ugm3": value + 5,
            "smokePlumeSurfaceUgm3": value,
            "smokePlumeColumnMgm2": 10 * value,
        }
        for hour, value in by_hour.items()
    ]
    run = {"referenceTime": instant(issued), "generatedAt": instant(0)}
    return {
        "schemaVersion": 1,
        "model": "raqdps",
        "run": run,
        "site": HILL,
        "hours": hours,
    } | changes


def companions(*others):
    return read_companions(json.dumps(each).encode() for each in others)


def draw(*others, **options):
    return Chart(render(profile(document(6)), ChartOptions(**options), companions(*others)))


def pieces(chart, part):
    """The points of each unbroken piece of a line."""
    data = chart.parts(part)[0][0].get("d")
    return [
        np.array(re.findall(r"-?[\d.]+", piece), dtype=float).reshape(-1, 2).cumsum(axis=0)
        for piece in data.split("M")[1:]
    ]


def test_other_sources_sit_below_a_divider_that_names_them():
    chart = draw(smoke({0: 1}), measured({0: 500}), measured({0: 0.2}, "aot", model="goes18-aod"))

    def y(part):
        return float(chart.parts(part)[0].find(f"{SVG}text").get("y"))

    parts = ["strip-temp", "divider", "joined-smoke", "measured-sun", "measured-haze", "legend"]
    assert sorted(parts, key=y) == parts
    assert "not part of this forecast" in chart.words
    assert "RAQDPS, run 15 Jul 00:00 UTC" in chart.words
    assert chart.words.count("Measured by GOES-18") == 1
    assert "Data: NOAA; Environment and Climate Change Canada." in chart.words


def test_smoke_is_joined_by_the_hour_from_the_newest_run():
    chart = draw(smoke({1: 9}, issued=-1200), smoke({-1: 99, 1: 20, 2: 130, 4: 0}))
    rows = [[each.text for each in chart.parts(f"joined-{n}")[0][-1]] for n in ("smoke", "column")]
    assert rows == [["–", "20", "130", "–", "0", "–"], ["–", "200", "1.3k", "–", "0", "–"]]


def test_a_measurement_is_drawn_at_its_own_time_and_height():
    chart = draw(measured({60: 0, 90: 250, 120: 1000}))
    ((x, y),) = (piece.T for piece in pieces(chart, "measured-sun-line"))
    assert np.interp(x, chart.hour_x, chart.hours) == pytest.approx([11, 11.5, 12], abs=0.01)
    assert (y[0] - y[1]) / (y[0] - y[2]) == pytest.approx(0.25, abs=0.01)
    assert chart.texts("measured-sun-latest") == ["1000 at 12:00"]


def test_a_measured_line_breaks_at_a_gap_of_over_45_minutes():
    chart = draw(measured(dict.fromkeys((0, 10, 55, 101, 111), 500)))
    assert [len(piece) for piece in pieces(chart, "measured-sun-line")] == [3, 2]


def test_a_lone_reading_still_shows():
    chart = draw(measured({0: 0.1, 200: -0.02}, "aot"))
    assert chart.parts("measured-haze-line")[0][0].get("d").count("M") == 2
    assert chart.texts("measured-haze-latest") == ["−0.02 at 13:20"]


def test_rough_readings_are_paler_and_explained():
    readings = dict.fromkeys(range(0, 50, 10), 300)
    chart = draw(measured(readings, rough=(0, 10)))
    assert [len(pieces(chart, f"measured-sun-{n}")[0]) for n in ("doubtful", "line")] == [3, 3]
    assert "Rough reading" in chart.words
    assert "Rough reading" not in draw(measured(readings)).words


def test_the_scale_grows_for_thick_smoke():
    assert draw(measured({0: 1.7}, "aot")).texts("measured-haze") == ["Haze", "2", "AOT", "0"]


@pytest.mark.parametrize(
    "other",
    [
        smoke({0: 10}, site=HILL | {"latitude": 46.6}),
        measured({0: 500}, site=HILL | {"longitude": 8.1}),
        smoke({24: 10}),
        measured({-31: 500, 331: 500, -1440: 500}),
        measured({0: 1e300}),
        measured({}),
        smoke({}),
        document(6),
    ],
)
def test_what_is_of_another_place_or_day_changes_nothing(other):
    assert draw(other).text == draw().text


def test_made_up_measurements_are_labelled_and_credited_to_no_provider():
    chart = draw(smoke({0: 10}, synthetic=True))
    assert "RAQDPS (SYNTHETIC" in chart.words
    assert "Canada" not in chart.words


def test_the_command_finds_them_in_the_tree_unless_told_not_to(tmp_path, monkeypatch):
    documents = {"gfs": document(6), "raqdps": smoke({0: 10}), "goes18-dsr": measured({0: 500})}
    for model, content in (documents | {"damaged": "{"}).items():
        (tmp_path / model / "sites").mkdir(parents=True)
        (tmp_path / model / "sites/hill.json").write_text(json.dumps(content))
    monkeypatch.chdir(tmp_path / "gfs/sites")

    def drawn(*options):
        arguments = ["hill.json", "--output", "-", *options]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout

    assert drawn() == draw(documents["raqdps"], documents["goes18-dsr"]).text != draw().text
    assert drawn("--forecast-only") == draw().text


@needs_reference_data
@pytest.mark.parametrize("version", [1, 2])
def test_a_smoke_document_is_written_to_the_schema_in_tenths(version):
    (read,) = companions(smoke({0: 1.26}))
    written = json.loads(read.encode())
    jsonschema.validate(written, oracle(f"v{version}/smoke.schema.json"))
    assert list(written["hours"][0].values()) == [instant(0), 6.3, 1.3, 12.6]
