"""A site that uploads with tools of its own, and tells us only its public address."""

import json
import shutil

import pytest

from sondecast.standin import Server, faults
from tests.builds.rig import GFS, HRRR, RUN
from tests.publishing.support import ARCHIVE, RUNS, archived, assert_indexed, files_under, text


@pytest.fixture
def web(rig, monkeypatch):
    """It serves one run of two models, and the output is empty."""
    rig.build(GFS, "--model", HRRR)
    files = files_under(rig.tree)
    shutil.rmtree(rig.tree)
    rig.server.requests.clear()
    with Server(lambda _, path: files.get(path[1:])) as server:
        server.files = files
        monkeypatch.setenv("METEO_DATA_BASE", f"{server.url}/data/")
        yield server


def test_a_published_run_is_skipped_without_reading_any_site(rig, web):
    assert "is already published" in rig.build(GFS, "--contract", 2).stdout
    asked = sorted(request.path for request in web.requests)
    assert asked == ["/gfs/manifest.json", "/site-context.json"]
    assert not rig.gets()
    assert not rig.tree.exists()


def test_a_run_that_the_reference_published_is_skipped_too(rig, web):
    manifest = json.loads(web.files["gfs/manifest.json"])
    del manifest["settingsDigest"]
    web.files["gfs/manifest.json"] = json.dumps(manifest).encode()
    assert "is already published" in rig.build(GFS).stdout


def test_the_output_can_be_copied_over_the_dataset_without_losing_anything(rig, web):
    rig.build(GFS, run=RUNS[2])
    files = files_under(rig.tree)
    assert_indexed(files)
    assert files[ARCHIVE].startswith(web.files[ARCHIVE])
    assert [run for run, _ in archived(files[ARCHIVE])] == [text(RUN), text(RUNS[2])]
    assert list(rig.read("runs.json")["runs"]) == [HRRR, GFS]


def test_the_run_index_can_be_made_from_the_dataset_alone(rig, web):
    rig.run("runs-index")
    assert (rig.tree / "runs.json").read_bytes() == web.files["runs.json"]


def test_403_means_absent_as_public_buckets_answer(rig, web):
    web.inject(faults.status(403), "raqdps")
    assert "Published 2" in rig.build("raqdps").stdout


def test_a_dataset_that_forbids_everything_is_never_taken_for_an_empty_one(rig, web):
    web.inject(faults.status(403), "")
    assert "answers 403 for every file" in rig.build(GFS, run=RUNS[2], exits=1).stderr
    assert files_under(rig.tree) == {}


@pytest.mark.parametrize("part", ["manifest", "jsonl"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (faults.status(500), "HTTP 500"),
        (faults.status(401), "HTTP 401"),
        (faults.dropped, "cannot read the published dataset"),
        (faults.status(403, {"CF-Mitigated": "challenge"}), "Cloudflare"),
        (faults.status(404, {"cf-mitigated": "challenge"}), "Cloudflare"),
        (faults.status(200), "404"),
    ],
)
def test_a_dataset_that_does_not_answer_is_an_error_and_never_empty(rig, web, part, fault, words):
    web.inject(fault, part)
    assert words in rig.build(GFS, run=RUNS[2], exits=1).stderr
    assert files_under(rig.tree) == {}


def test_an_output_that_fell_behind_the_dataset_loses_neither_side_of_history(
    rig, web, monkeypatch
):
    with monkeypatch.context() as unaware:
        unaware.delenv("METEO_DATA_BASE")
        rig.build(GFS, run=RUNS[0])
    rig.build(GFS, run=RUNS[2])
    files = files_under(rig.tree)
    assert_indexed(files)
    assert files[ARCHIVE].startswith(web.files[ARCHIVE])
    assert sorted(run for run, _ in archived(files[ARCHIVE])) == [*map(text, RUNS[:3])]

    web.requests.clear()
    rig.build(GFS, run=RUNS[2], steps=3)
    assert not [request for request in web.requests if request.path.endswith(".gz")]


def test_terrain_checks_the_published_launches_and_context_and_writes_nothing(rig, web):
    rig.run("terrain", "--mirror", rig.server.url, "--output", "measured")
    context = json.loads((rig.folder / "measured/site-context.json").read_text())
    (rig.folder / "sites.json").unlink()
    web.files["site-context.json"] = json.dumps(context).encode()
    assert rig.run("terrain", "--check", "--sites", "dataset").stdout == "stale\n"
    for entry in context["sites"].values():
        del entry["synthetic"]
    web.files["site-context.json"] = json.dumps(context).encode()
    assert rig.run("terrain", "--check", "--sites", "dataset").stdout == "fresh\n"
    assert not rig.tree.exists()
