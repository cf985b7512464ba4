import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from sondecast.cli.chart import command
from sondecast.errors import InputError
from tests.chart.support import Chart, document


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(content, *options):
    Path("site.json").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )
    arguments = ["site.json", "--output", "out/chart.svg", *options]
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def written():
    return Chart(Path("out/chart.svg").read_text())


def test_it_says_which_day_it_drew_and_which_others_there_are():
    result = run(document(60, start="2026-07-14T18:00Z"))
    assert "Drew 2026-07-15" in result.output
    assert "--day: 2026-07-16." in result.output
    assert "15 July" in written().words
    assert [path.name for path in Path("out").iterdir()] == ["chart.svg"]


def test_options_reach_the_picture():
    options = "--day 2026-07-16 --units imperial --launch-height 1524 --sink 1.27 --width 900"
    run(document(60), *options.split(), "--all-hours", "--time-zone", "Europe/London")
    for words in ("16 July", "Launch 5,000 ft", "250 ft/min", "Europe/London"):
        assert words in written().words
    assert written().hours == list(range(24))


def test_it_mentions_a_fall_back_to_utc():
    assert "--time-zone" in run(document(3, zone=None)).output


def test_standard_output_carries_nothing_but_the_chart():
    assert Chart(run(document(3), "--output", "-").stdout).hours == [10, 11, 12]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"<html>", "", "not a site profile.*sites/SITE.json"),
        (b'{"model": "\xff"}', "", "sites/SITE.json"),
        (b"[]", "", "not a site profile"),
        ({"schemaVersion": 1, "model": "gfs", "forecastHours": 3}, "", "is a manifest.*sites"),
        (document(0), "", "no hours"),
        (document(6), "--day 2026-01-01", "choose from 2026-07-15"),
        (document(6), "--sink nan", "metres per second"),
        (document(6), "--sink -1", "above 0"),
        (document(6), "--sink 200", "metres per second"),
        (document(6), "--launch-height 12000", "not feet"),
        (document(6), "--launch-height nan", "above sea level"),
        (document(6), "--time-zone Europe/Zurik", "did you mean Europe/Zurich"),
        (document(6), "--output site.json", "would replace the profile"),
        (document(6), "--output out", "is a directory"),
        (document(6), "--output chart.png", "charts are SVG"),
    ],
)
def test_bad_input_says_what_to_do_and_leaves_the_old_chart(content, options, message):
    Path("out").mkdir()
    Path("out/chart.svg").write_text("old")
    with pytest.raises(InputError, match=message):
        run(content, *options.split())
    assert Path("out/chart.svg").read_text() == "old"


def test_help_needs_no_numpy():
    check = "import sys, sondecast.cli.chart; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
