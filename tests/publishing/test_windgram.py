"""The second entry point. Its lines and exit codes here are those that windgram 0.9.0 gives."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sondecast.standin import Server, StandIn
from tests.builds.rig import GFS, HRDPS, RUN
from tests.publishing.support import Bucket, files_under, timeless
from tests.reference import needs_reference_data, validate


def windgram(*arguments, exits=0, **variables):
    command = [Path(sys.executable).with_name("windgram"), *map(str, arguments)]
    environment = os.environ | {"XDG_STATE_HOME": str(Path("home").absolute())} | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == exits, done.stderr
    assert "Traceback" not in done.stderr
    return done


def pinned(rig, model=GFS):
    flags = f"--model {model} --max-steps 2 --reference-time {RUN:%Y%m%d%H}"
    return "build", *flags.split(), "--mirror", rig.server.url


@needs_reference_data
def test_a_site_that_switches_gets_contract_1_and_corrected_numbers_from_its_own_variables(rig):
    rig.server.resolve = StandIn().resolve
    with Server(lambda *_: None) as dataset:
        windgram(
            *("build", "--model", HRDPS, "--max-steps", 2),
            WINDGRAM_DATAMART_BASE=f"{rig.server.url}/dd.weather.gc.ca",
            WINDGRAM_DATA_BASE=f"{dataset.url}/published",
        )
    assert f"/{HRDPS}/manifest.json" in [request.path for request in dataset.requests]
    validate(rig.profile(HRDPS), 1, "profile")
    assert sorted(path.name for path in rig.folder.iterdir()) == ["data", "home", "sites.json"]
    run = rig.read(f"{HRDPS}/manifest.json")["referenceTime"]
    flags = "--contract", 1, "--output", "ours", "--reference-time", run
    rig.build(HRDPS, *flags, run=None)
    assert timeless(files_under(rig.tree)) == timeless(files_under(rig.folder / "ours"))


def test_a_tree_of_contract_2_stays_so(rig):
    rig.build("hrrr-conus")
    windgram(*pinned(rig))
    assert rig.profile(GFS)["schemaVersion"] == 2


@pytest.mark.exhaustive
def test_r2_is_read_for_the_published_state_and_never_written(rig, bucket, s3_endpoint):
    storage = Bucket(f"{bucket}/unused", s3_endpoint)
    rig.build(GFS, "--output", bucket, "--contract", 1)
    variables = {"R2_ENDPOINT": s3_endpoint, "WINDGRAM_R2_BUCKET": storage.name}
    assert "is already published." in windgram(*pinned(rig), **variables).stdout
    windgram(*pinned(rig, "raqdps"), **variables)
    assert "Contents" not in storage.client.list_objects_v2(Bucket=storage.name, Prefix="raqdps")
    assert "s3://meteo-data" in windgram(*pinned(rig), R2_ENDPOINT=s3_endpoint, exits=1).stderr


def test_a_dry_run_names_absolute_paths_and_writes_nothing(rig):
    lines = windgram("build", "--all", "--dry", "--max-steps", 2).stdout.splitlines()
    assert lines[-1] == (
        "Would build hrdps-west, hrdps-continental, hrrr-conus, rdps, gdps, gfs, reps, geps, "
        f"raqdps, goes18-dsr, goes18-aod for 2 site(s) from {rig.folder}/sites.json "
        f"into {rig.folder}/data, capped at 2 step(s)."
    )
    assert [path.name for path in rig.folder.iterdir()] == ["sites.json"]


@pytest.mark.parametrize(
    ("arguments", "status", "last_line"),
    [
        ("", 2, "windgram: error: the following arguments are required: command"),
        ("build", 2, "windgram build: error: one of the arguments --model --all is required"),
        ("build --model gfs --all", 2, "windgram build: error: argument --all: not allowed with"),
        ("build --all --max-steps 0", 2, "windgram build: error: argument --max-steps: must be a"),
        ("scenarios", 2, "windgram scenarios: error: the following arguments are required: act"),
        ("build --model x", 1, "error: unknown model"),
        ("build --model gfs --dry-run --sites no.json", 1, "error: "),
        ("build --model gfs --dry-run --output sites.json", 1, "error: "),
        ("terrain --output sites.json", 1, "error: "),
        ("repack --model gfs --year 2025", 1, "error: repack is not provided"),
    ],
)
def test_mistakes_end_as_they_did(rig, arguments, status, last_line):
    assert windgram(*arguments.split(), exits=status).stderr.splitlines()[-1].startswith(last_line)


def test_a_closed_pipe_ends_it_quietly(rig):
    reading, writing = os.pipe()
    os.close(reading)
    command = [Path(sys.executable).with_name("windgram"), "build", "--all", "--dry-run"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_backfill_that_is_no_number_is_an_error(rig):
    done = windgram(*pinned(rig, "goes18-dsr"), WINDGRAM_GOES_BACKFILL_HOURS="six", exits=1)
    assert "must be a number of hours" in done.stderr


@needs_reference_data
def test_terrain_writes_a_version_2_context_in_the_working_directory(rig):
    windgram("terrain", "--mirror", rig.server.url)
    validate(json.loads(Path("site-context.json").read_text()), 1, "site-context")


@pytest.mark.exhaustive
def test_scenarios_leave_the_references_own_folder_alone(rig):
    Path("scenarios").mkdir()
    Path("scenarios/index.json").write_text("theirs")
    windgram("scenarios", "generate")
    windgram("scenarios", "check")
    assert Path("scenarios/index.json").read_text() == "theirs"
    profile = Path("scenarios/sondecast/good-day.json")
    assert json.loads(profile.read_text())["schemaVersion"] == 1
    profile.write_text("{}")
    assert "good-day.json differs" in windgram("scenarios", "check", exits=1).stderr


@pytest.mark.parametrize(
    ("variable", "model", "host"),
    [("METEO_DATAMART_BASE", "rdps", "cache.example"), ("METEO_RRFS_BASE", "rrfs", "rrfs.example")],
)
def test_a_base_variable_replaces_every_host_of_its_feeds(rig, monkeypatch, variable, model, host):
    monkeypatch.setenv(variable, f"https://{host}/")
    rig.build(model, exits=1)
    assert {request.host for request in rig.server.requests} == {host}


def test_the_traceback_variable_shows_where_a_build_failed(rig, monkeypatch):
    rig.server.resolve = lambda *_: None
    assert "Traceback" not in rig.build(GFS, exits=1).stderr
    monkeypatch.setenv("METEO_TRACEBACK", "1")
    assert "Traceback" in rig.build(GFS, exits=1).stderr


def test_classic_physics_is_there_on_request(rig):
    windgram(*pinned(rig), "--physics", "classic")
    assert rig.profile(GFS)["semantics"]["physics"] == "classic"
