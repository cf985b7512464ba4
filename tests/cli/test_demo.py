import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import urllib3
from click.testing import CliRunner

from sondecast.cli import sondecast

PROGRAM = Path(sys.executable).with_name("sondecast")


def address_from(process):
    line = next(line for line in process.stdout if " at http://" in line)
    return re.search(r"http://\S+", line)[0]


def test_the_demo_serves_labelled_windgrams_and_leaves_a_club_to_explore(tmp_path, monkeypatch):
    command = [PROGRAM, "demo", "--no-open", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            address = address_from(demo)
            page = urllib3.request("GET", address).data.decode()
            names = re.findall(r'src="([^"]+)"', page)
            charts = [urllib3.request("GET", address + name).data for name in names]
        finally:
            demo.terminate()
    assert len(charts) == 5
    for chart in charts:
        assert "SYNTHETIC" in "".join(ElementTree.fromstring(chart).itertext())
    monkeypatch.chdir(tmp_path / "demo")
    assert "Demo Ridge" in CliRunner().invoke(sondecast, ["today", "--days", "3"]).stdout


def test_the_demo_never_writes_over_a_real_club(tmp_path):
    (tmp_path / "sondecast.toml").write_text('sites = "ours.cup"')
    result = CliRunner().invoke(sondecast, ["demo", "--output", str(tmp_path), "--no-open"])
    assert (result.exit_code, [path.name for path in tmp_path.iterdir()]) == (1, ["sondecast.toml"])


def test_the_stand_in_serves_wherever_a_club_flies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("club.csv").write_text("name,lat,lon\nManilla,-30.68,150.61\n")
    command = [PROGRAM, "standin", "--port", "0", "--sites", "club.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            flags = ["--sites", "club.csv", "--max-steps", "1", "--mirror", address_from(server)]
            result = CliRunner().invoke(sondecast, ["build", "--model", "gfs", *flags])
        finally:
            server.terminate()
    assert result.exit_code == 0, result.output
    profile = json.loads(Path("data/gfs/sites/manilla.json").read_text())
    assert profile["site"]["timeZone"] == "Australia/Sydney"
