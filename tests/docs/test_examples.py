"""The manual's commands and Python are run, against the stand-in.

The README runs first, in a new folder. Each other page runs in a copy of what that leaves.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import traceback
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import urllib3
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.clock import time_zone
from sondecast.standin import Area, Server, StandIn
from sondecast.wire import client
from tests.docs.manual import PAGES, README, block, command_of, examples, flags_of
from tests.flights.support import igc

NOT_RUN = {
    "make *": "it installs, and starts the tests, the benchmarks or the demo, which has a test",
    "python3 -m venv *": "installing needs a package index; tests/install does it",
    ". .venv/bin/activate": "the same",
    "pip install *": "the same",
    "*python -m benchmarks*": "it takes minutes, and the reference data",
    "*pytest *": "it is a test itself",
    "rsync *": "it needs a web host",
}
ELSEWHERE = {
    "git@github.com:club/forecasts.git": "remote.git",
    "http://127.0.0.1:8800": "the stand-in's own port is added after it",
}
STATION_FOLDER = "station"
SERVERS = ("run", "serve", "standin")

GFS = "noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.20260812/12/atmos/gfs.t12z.pgrb2.0p25"
CUP = "name,code,country,lat,lon,elev,style\nKasprowy,KAS,PL,4913.920N,01958.920E,1960m,20\n"
CABRILLO = """START-OF-LOG: 3.0
QSO: 10G CW 2024-08-17 1237 Q1AAA EM13QC Q2BBB EM12JX
END-OF-LOG:
"""
ADIF = "<CALL:5>Q2BBB<QSO_DATE:8>20240817<TIME_ON:4>1237<BAND:3>3cm<EOR>"


def why_not_run(example):
    return next((why for form, why in NOT_RUN.items() if fnmatchcase(example.text, form)), None)


def providers():
    """The Tatras for the club, and Texas and Berlin for the radio amateurs."""
    # Whatever the hour of the test, the newest run then has all of today's daylight.
    dawn = datetime.now(time_zone("Europe/Warsaw")).replace(hour=5, minute=50, tzinfo=UTC)
    tatras = StandIn(Area(19.9, 49.2, 20, 49.3), dawn)
    texas = StandIn(Area(-97.5, 32.8, -96.4, 33.3))

    berlin = StandIn(Area(12.7, 51.7, 13.5, 52.6))

    def resolve(host, path):
        if Path.cwd().name == STATION_FOLDER:
            return berlin.resolve(host, path)
        is_american = re.search("hrrr|mrms|iastate", f"{host}/{path}", re.I)
        return (texas if is_american else tatras).resolve(host, path)

    return resolve


class Newcomer:
    def __init__(self, mirror):
        self.mirror, self._seen = mirror, set()

    def fetch(self, address):
        reply = urllib3.request("GET", f"{self.mirror}/{address}")
        assert reply.status < 300, address
        return reply.data

    def bring_own_files(self):
        """Those that the manual takes its reader to have."""
        subprocess.run(["git", "init", "-q", "--bare", "remote.git"], check=True)
        files = {
            "club.cup": CUP,
            "contest.log": CABRILLO,
            "rover.adi": ADIF,
            "flight.igc": igc(place=(49.232, 19.982)),
            "hills.csv": block("reference/input-files.md", "csv", "km,"),
            "ridge.source.json": block("reference/input-files.md", "json"),
        }
        for name, text in files.items():
            Path(name).write_text(text)
        Path("gfs.f006.grib2").write_bytes(self.fetch(f"{GFS}.f006"))

    def follow(self, page):
        names = {}
        for example in examples(page):
            try:
                if example.is_python:
                    exec(example.text, names)
                elif not why_not_run(example):
                    self.enter(example.text)
            except Exception:
                return f"{page.name}: {example.text}\n{traceback.format_exc(-3)}"
        return None

    def enter(self, line):
        line, _, saved_as = line.partition(" > ")
        program, *words = shlex.split(line)
        if program == "printf":
            printed = words[0].replace("\\n", "\n")
        elif program == "curl":
            # The stand-in's radiosondes have made-up names.
            address = words[2].removeprefix("https://").replace("KOUN", "KQ00")
            saved_as, printed = words[1], self.fetch(address).decode()
        else:
            assert Path(program).name == "sondecast", "run it here, or say why not in NOT_RUN"
            printed = self._sondecast(words)
        if saved_as:
            Path(saved_as).write_text(printed)

    def _sondecast(self, words):
        words = [ELSEWHERE.get(word, word) for word in words]
        assert not any(re.match(r"[/~]|.*(://|@)", word) for word in words), "add it to ELSEWHERE"
        if words[:2] == ["init", "JO62qm"]:  # The manual asks for a new folder.
            (folder := Path.cwd().with_name(STATION_FOLDER)).mkdir()
            os.chdir(folder)
            self._seen.clear()
        offered = flags_of(command_of(words))
        added = {"--mirror": [self.mirror], "--port": ["0"], "--no-open": []}
        # Each step and hour must be made up, so take no more than the examples after it need.
        if words[0] == "build":
            added["--max-steps"] = ["12" if "30" in words else "1"]
            words += ["--model", "gfs"] * ("30" in words)
        if "--hours" in words:
            added["--hours"] = ["0-1"]
        words += [part for flag in added if flag in offered for part in (flag, *added[flag])]
        # These are slow, and a second run would show nothing new.
        if words[0] in (*SERVERS, "propagation") and tuple(words) in self._seen:
            return ""
        self._seen.add(tuple(words))
        if words[0] in SERVERS:
            return self._start_and_stop(words)
        result = CliRunner().invoke(sondecast, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def _start_and_stop(self, words):
        program = [sys.executable, "-c", "from sondecast.cli import main; main()", *words]
        # Its own state, so that the pages that follow do not inherit its half-done jobs.
        program += ["--output", "served", "--state", "served-state"] * (words[0] == "run")
        with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
            try:
                line = process.stdout.readline()
                address = re.search(r"http://127\S+", line)
                assert address, line
                status = urllib3.request("GET", address[0], timeout=60).status
                assert status == 200 or words[0] == "standin"
            finally:
                process.terminate()
        return line


@pytest.fixture
def newcomer(monkeypatch, short_pauses, no_outside_settings):
    with Server(providers()) as server:
        # An example with no mirror must not reach a provider either.
        transport = client.HttpTransport
        monkeypatch.setattr(
            client, "HttpTransport", lambda mirror, *rest: transport(mirror or server.url, *rest)
        )
        yield Newcomer(server.url)


def test_every_example_runs_unless_a_reason_is_given(newcomer, tmp_path, monkeypatch):
    first = tmp_path / README.name
    first.mkdir()
    monkeypatch.chdir(first)
    newcomer.bring_own_files()
    assert newcomer.follow(README) is None
    failures = []
    for page in PAGES[1:]:
        monkeypatch.chdir(shutil.copytree(first, tmp_path / page.name))
        if any(example.text.startswith("sondecast init") for example in examples(page)):
            Path("sondecast.toml").unlink()
        failures.append(newcomer.follow(page))
    assert not any(failures), "\n\n".join(filter(None, failures))
