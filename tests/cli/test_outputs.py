"""No command replaces or deletes a file that it did not make."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from sondecast.demo import lay_out_club
from sondecast.errors import InputError
from sondecast.storage.outputs import WrittenFiles
from tests.contacts.logbook import QSO, adif, cabrillo
from tests.web.club import Club, forecast

THEIRS = {
    ".svg": '<svg xmlns="http://www.w3.org/2000/svg" role="img"><title>Our logo</title></svg>',
    ".json": '{"schemaVersion": 1, "members": []}',
    ".adi": "My log\n<EOH>\n" + adif(),
    ".csv": "id,name\n1,Ridge\n",
}
SOUNDING = "pressure,height,temperature,dew point\n" + "".join(
    f"{1000 - 25 * n},{100 + 220 * n},{20 - n},{12 - n}\n" for n in range(12)
)
WRITERS = {
    "contacts export -o out.adi": "out.adi",
    "contacts export -o out.csv": "out.csv",
    "contacts export -o out.json": "out.json",
    "chart data/gfs/sites/hill.json --output out.svg": "out.svg",
    "sounding air.csv --output out.svg": "out.svg",
    "path --profile ground.csv --band 10G --svg out.svg": "out.svg",
    "history gfs hill --run latest --save out.json": "out.json",
    "catalogue --output out.json": "out.json",
    "runs-index --output data/out.json": "data/out.json",
    "schema runs --output .": "runs.schema.json",
    "scenarios generate good-day --output .": "index.json",
}


def run(words):
    return CliRunner().invoke(sondecast, words.split())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    Club(tmp_path).archive(forecast(top_m=2150, run="2026-07-14T18:00:00Z"))
    monkeypatch.chdir(tmp_path)
    Path("air.csv").write_text(SOUNDING)
    Path("ground.csv").write_text("km,m\n0,100\n5,150\n10,120\n15,100\n")
    Path("a.log").write_text(cabrillo(QSO))
    run("contacts import a.log")


@pytest.mark.parametrize(("command", "name"), WRITERS.items())
def test_a_command_replaces_its_own_file_and_nobody_elses(folder, command, name):
    for _ in range(2):
        result = run(command)
        assert result.exit_code == 0, result.output
    Path(name).write_text(theirs := THEIRS[Path(name).suffix])
    result = run(command)
    assert (result.exit_code, Path(name).read_text()) == (1, theirs)
    assert "so it is left as it is; move it away" in result.stderr


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("terrain --output data/theirs.json --mirror nowhere", "data/theirs.json"),
        ("build --model gfs --mirror nowhere", "data/models.json"),
    ],
)
def test_a_file_in_the_way_is_found_before_anything_is_fetched(folder, command, name):
    Path("nowhere").mkdir()
    Path(name).write_text(THEIRS[".json"])
    assert "so it is left as it is" in run(f"{command} --sites launches.csv").stderr
    assert Path(name).read_text() == THEIRS[".json"]


def test_an_export_that_has_become_the_operators_log_is_theirs(folder):
    run("contacts export -o station.adi")
    with Path("station.adi").open("a") as log:
        log.write(adif(call="Q3CCC"))
    assert run("contacts export -o station.adi").exit_code == 1
    assert "Q3CCC" in Path("station.adi").read_text()


def test_the_demo_clears_away_only_its_own(tmp_path):
    config = lay_out_club(tmp_path)
    stays = {"data/gfs/manifest.json": False, "data/notes.txt": True, "state/contacts.sqlite": True}
    for name in stays:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    lay_out_club(tmp_path)
    assert {name: (tmp_path / name).exists() for name in stays} == stays
    config.write_text(config.read_text() + "# A real club now\n")
    with pytest.raises(InputError, match="has been edited"):
        lay_out_club(tmp_path)


def test_the_files_of_a_run_that_was_killed_are_still_known_for_ours(tmp_path):
    killed = WrittenFiles(tmp_path / ".list")
    killed.put("a/one", b"1", "basis")
    killed.put("b/two", b"2", "basis")
    ledger = WrittenFiles(tmp_path / ".list")
    assert not ledger.keep("basis")
    ledger.put("a/one", b"new")
    ledger.finish()
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".list", "a", "one"]
