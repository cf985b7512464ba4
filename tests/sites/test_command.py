import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast


@pytest.fixture
def run(tmp_path):
    def run(text, *options):
        (tmp_path / "list").write_text(text, encoding="utf-8")
        arguments = ["sites", str(tmp_path / "list"), *options]
        return CliRunner().invoke(sondecast, arguments, catch_exceptions=False)

    return run


def test_the_table_shows_what_was_read_and_no_empty_column(run):
    result = run("name,lat,lon,elev ft,wind,max wind m/s\nUetliberg,47.35,8.49,2500,SW-W,5")
    header, row, count = result.stdout.splitlines()
    shown = "Uetliberg uetliberg 47.35000 8.49000 Europe/Zurich 762 m 225-270° 18 km/h"
    assert row.split() == shown.split()
    assert header.endswith("Max wind")
    assert count == "1 launch"


def test_json_is_alone_on_standard_output_and_follows_the_pick(run):
    text = "name,lat,lon,type,alt\nA1,47,8,launch,900\nA2,47,8,lz,400\nB,47,8,launch,900"
    result = run(text, "--pick", "a?", "--style", "takeoff", "--json")
    assert [site["name"] for site in json.loads(result.stdout)["sites"]] == ["A1"]
    assert result.stderr.startswith("warning: ")


def test_a_name_is_printed_as_text_whatever_it_holds(run):
    name = "[bold]A[/] :smile:\x1b]0;x\x07\n\u202e\ud800B"
    site = {"slug": "a", "name": name, "latitude": 1, "longitude": 2, "timeZone": "UTC"}
    lines = run(json.dumps({"schemaVersion": 2, "sites": [site]})).stdout.splitlines()
    assert lines[1].startswith("[bold]A[/] :smile:")
    assert lines[1].isprintable()
    assert len(lines) == 3


def test_a_bad_list_is_one_error_line(run):
    result = run("name,lat,lon\nRidge,high,8")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("\n") == 1


def test_importing_sites_loads_no_time_zone_map():
    check = "import sys, sondecast.cli.sites, sondecast.sites; sys.exit('tzfpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
