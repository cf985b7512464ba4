import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from sondecast.cli import sondecast
from tests.reader.support import nth_run, observation, profile, smoke
from tests.reference import ORACLE, needs_reference_data


@pytest.fixture
def run(tree, monkeypatch):
    monkeypatch.chdir(tree.root.parent)
    tree.publish(profile(nth_run(5)))
    made_up = profile(nth_run(5)) | {"semantics": {"synthetic": True, "physics": "corrected"}}
    capped = profile(nth_run(3), steps=1)
    full = profile(nth_run(3), built_after_hours=5, steps=3)
    tree.archive(profile(nth_run(0), version=1), capped, full, made_up)

    def invoke(*arguments, exit_code=0, command="history"):
        result = CliRunner().invoke(sondecast, [command, *arguments], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return invoke


def listed(result):
    return [each["referenceTime"] for each in json.loads(result.stdout)["histories"][0]["runs"]]


def test_each_run_is_a_row_and_synthetic_weather_is_labelled(run):
    assert run().stdout.splitlines()[:5] == [
        "gfs at hill: 3 runs",
        "Run                Built              Steps  Last step          Notes",
        "2026-07-14T00:00Z  2026-07-14T04:00Z      2  2026-07-14T10:00Z  contract 1, classic",
        "2026-07-14T18:00Z  2026-07-14T23:00Z      3  2026-07-15T05:00Z  contract 2, classic",
        "2026-07-15T06:00Z  2026-07-15T10:00Z      2  2026-07-15T16:00Z  "
        "SYNTHETIC, contract 2, corrected",
    ]


def test_a_date_as_a_bound_takes_in_the_whole_day(run):
    day = ["--since", "2026-07-14", "--until", "2026-07-14", "--json"]
    assert listed(run("gfs", "hill", *day)) == ["2026-07-14T00:00:00Z", "2026-07-14T18:00:00Z"]
    assert listed(run("gfs", *day, "--last", "1")) == ["2026-07-14T18:00:00Z"]


def test_an_empty_period_is_no_error(run):
    assert run("gfs", "hill", "--since", "2027-01-01").stdout == (
        "There is no history in that period.\n"
    )
    assert listed(run("--since", "2027-01-01", "--json")) == []


def test_an_extracted_run_is_its_latest_build_in_its_own_contract(run):
    assert len(json.loads(run("gfs", "hill", "--run", "2026071418").stdout)["hours"]) == 3
    assert json.loads(run("gfs", "hill", "--run", "2026-07-14").stdout) == profile(version=1)
    assert json.loads(run("gfs", "hill", "--run", "latest").stdout)["semantics"]["synthetic"]


def test_smoke_and_observations_are_listed_too(run, tree):
    tree.publish(smoke())
    tree.archive(smoke(), model="raqdps")
    tree.observe(observation(10))
    tree.archive([observation(0), observation(10, 0.25)], model="goes18-aod")
    shown = run().stdout
    assert "raqdps at hill: 1 run\n" in shown
    assert "Observed           AOT\n2026-07-14T00:00Z  0.1\n2026-07-14T00:10Z  0.25\n" in shown
    assert json.loads(run("raqdps", "hill", "--run", "latest").stdout) == smoke()
    assert "not runs" in run("goes18-aod", "hill", "--run", "latest", exit_code=1).stderr


def test_damage_is_a_warning_and_the_rest_is_listed(run, tree):
    tree.archive([b"\x1b[2J"], month="2026-06")
    tree.put("nam/manifest.json", b"{")
    result = run("--json")
    assert len(listed(result)) == 3
    assert "warning: nam is left out" in result.stderr
    assert "2026-06.jsonl.gz: at byte 0" in result.stderr
    assert len(json.loads(result.stdout)["histories"][0]["problems"]) == 1


def test_a_retired_site_keeps_its_history(run, tree):
    tree.publish(profile(nth_run(6), "dale"))
    assert len(listed(run("gfs", "hill", "--json"))) == 3


@pytest.mark.parametrize(
    ("arguments", "exit_code", "advice"),
    [
        ("--output nowhere", 1, "run `sondecast build`"),
        ("gfs hill --output nowhere", 1, "run `sondecast build`"),
        ("gsf", 1, "did you mean gfs?"),
        ("icon hill", 1, "the tree has gfs"),
        ("gfs hil", 1, "did you mean hill?"),
        ("gfs hil --run latest", 1, "did you mean hill?"),
        ("gfs ../hill", 1, "not a slug"),
        ("gfs hill --run 2026-07-14T06:00Z", 1, "leave out --run"),
        ("gfs hill --run latest --save data", 1, "not a plain file"),
        ("gfs --run latest", 2, "a MODEL and a SITE"),
        ("gfs hill --run latest --last 2", 2, "leave out --since"),
        ("gfs hill --run yesterday", 2, "not a time like"),
        ("--save run.json", 2, "needs a --run"),
        ("--since 2026-08-01 --until 2026-07-01", 2, "swap them"),
    ],
)
def test_a_mistake_says_what_to_do(run, arguments, exit_code, advice):
    assert advice in run(*arguments.split(), exit_code=exit_code).stderr


@needs_reference_data
def test_a_real_run_is_extracted_byte_for_byte_and_can_be_drawn(run, hosted):
    sample = ORACLE / "data-sample"
    where = ["--output", hosted(sample)]
    assert "hrdps-continental at test-valley: 1 run" in run(*where).stdout
    run("hrdps-continental", "test-hill", *where, "--run", "2026-08-12T12:00Z", "--save", "a.json")
    archive = sample / "hrdps-continental/history/test-hill/2026-08.jsonl.gz"
    assert Path("a.json").read_bytes() == gzip.decompress(archive.read_bytes())
    run("a.json", "--output", "a.svg", command="chart")
    assert "Test Hill" in Path("a.svg").read_text()
