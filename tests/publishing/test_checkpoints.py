import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from sondecast.standin import faults
from tests.builds.rig import GFS, HRDPS, HRRR, SITES
from tests.publishing.support import (
    ARCHIVE,
    RUNS,
    archived,
    assert_readable,
    files_under,
    text,
    timeless,
)
from tests.publishing.victim import build_command, finished, started

HOUR = {HRRR: r"wrfprsf(\d\d)", HRDPS: r"PT0(\d\d)H", "reps": r"PT0(\d\d)H"}


def hours_fetched(rig, model):
    paths = " ".join(request.path for request in rig.gets())
    rig.server.requests.clear()
    return {int(hour) for hour in re.findall(HOUR[model], paths)}


def kept(rig):
    return sorted((rig.folder / "state/checkpoints").glob("*/*/hour-*"))


def kill_while_waiting_for(rig, model, hour, steps):
    rig.server.inject(faults.stalled, HOUR[model].replace(r"(\d\d)", f"{hour:02}") + r".*\.idx")
    with started(build_command(rig, model, steps=steps)) as build:
        while len(kept(rig)) < steps - 1:
            assert build.poll() is None
            rig.server.closing.wait(0.02)
        build.kill()
    rig.server.heal()
    rig.server.requests.clear()


def test_a_killed_build_fetches_only_the_hour_that_it_lacked(rig):
    kill_while_waiting_for(rig, HRRR, hour=3, steps=5)
    assert not rig.tree.exists()
    assert "Resuming HRRR CONUS with 4 hour(s) already fetched." in rig.build(HRRR, steps=5).stdout
    assert hours_fetched(rig, HRRR) == {3}
    assert not kept(rig)
    rig.build(HRRR, "--output", "clean", steps=5)
    assert timeless(files_under(rig.tree)) == timeless(files_under(rig.folder / "clean"))


def fail_at_the_manifest(rig, model, monkeypatch):
    """Every hour is then kept."""
    with monkeypatch.context() as patch:
        patch.setattr("sondecast.contract.manifest.Manifest.encode", lambda _: 1 / 0)
        rig.build(model, exits=1)
    rig.server.requests.clear()


@pytest.mark.parametrize("model", [HRDPS, "reps", GFS, "raqdps"])
def test_kept_hours_give_the_same_documents_as_fetched_ones(rig, model, monkeypatch):
    fail_at_the_manifest(rig, model, monkeypatch)
    rig.build(model)
    assert not rig.gets()
    rig.build(model, "--output", "clean")
    assert timeless(files_under(rig.tree)) == timeless(files_under(rig.folder / "clean"))


def test_a_damaged_hour_is_fetched_again(rig, monkeypatch):
    fail_at_the_manifest(rig, HRRR, monkeypatch)
    content = kept(rig)[1].read_bytes()
    kept(rig)[1].write_bytes(content[:50] + bytes(8) + content[58:])
    rig.build(HRRR)
    assert hours_fetched(rig, HRRR) == {2}


def test_hours_kept_for_other_places_are_not_used(rig, monkeypatch):
    fail_at_the_manifest(rig, HRRR, monkeypatch)
    rig.use_sites(*reversed(SITES))
    rig.build(HRRR)
    assert hours_fetched(rig, HRRR) == {1, 2}


def test_the_next_run_clears_the_hours_of_one_that_never_finished(rig, monkeypatch):
    fail_at_the_manifest(rig, HRRR, monkeypatch)
    rig.build(HRRR, run=RUNS[2])
    assert not kept(rig)


def test_a_state_folder_that_takes_no_checkpoint_only_warns(rig):
    (rig.folder / "state").mkdir()
    (rig.folder / "state/checkpoints").touch()
    assert rig.build(HRRR).stderr.count("cannot keep hours") == 1


def test_builds_at_once_on_one_output_leave_the_newest_run_whole_and_archived_once(rig):
    commands = [build_command(rig, GFS, run=run) for run in (RUNS[1], RUNS[2], RUNS[2], RUNS[0])]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(finished, [*commands, build_command(rig, HRRR)]))
    files = files_under(rig.tree)
    assert_readable(files)
    history = [run for run, _ in archived(files[ARCHIVE])]
    assert history == sorted(set(history))
    runs = {document["run"]["referenceTime"] for document in rig.documents(GFS).values()}
    assert runs == {history[-1], rig.read("gfs/manifest.json")["referenceTime"]} == {text(RUNS[2])}
    assert list(rig.read("runs.json")["runs"]) == [HRRR, GFS]
