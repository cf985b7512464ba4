"""What holds for every kind of target."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from sondecast.publish.upload import Upload
from tests.builds.rig import GFS, HRRR, RUN, SITES, site
from tests.publishing.support import (
    ARCHIVE,
    RUNS,
    archived,
    assert_indexed,
    configure,
    files_under,
    members,
    publish,
    runner,
    text,
)


def published_runs(remote):
    files = remote.files()
    assert_indexed(files)
    manifest, document = (json.loads(files[f"gfs/{n}.json"]) for n in ("manifest", "sites/ridge"))
    index = json.loads(files["runs.json"])["runs"][GFS]
    assert manifest["referenceTime"] == document["run"]["referenceTime"] == index["referenceTime"]
    return manifest["referenceTime"], [run for run, _ in archived(files[ARCHIVE])]


def test_the_target_becomes_a_copy_of_the_tree_and_a_repeat_changes_nothing(rig, remote):
    rig.build(GFS)
    assert publish(rig, remote, "--dry-run").stdout.startswith("Would publish 8 objects for gfs.\n")
    assert remote.files() == {}
    assert publish(rig, remote).stdout == (
        "Published 8 objects for gfs; runs.json advanced.\nPublished models.json, sites.json.\n"
    )
    assert publish(rig, remote).stdout == "No new gfs output to upload.\n"
    assert remote.files() == files_under(rig.tree)


def test_a_runner_with_an_empty_disk_skips_what_is_done_and_extends_history(rig, remote):
    configure(rig, remote)
    rig.build(GFS, *runner("a"), "--contract", 1)
    rig.build(HRRR, *runner("a"))
    rig.run("publish", *runner("a"))
    before = remote.files()

    rig.server.requests.clear()
    assert "is already published." in rig.build(GFS, *runner("b")).stdout
    assert "is older than" in rig.build(GFS, *runner("b"), run=RUNS[0]).stdout
    assert rig.run("publish", *runner("b")).stdout == "Nothing new in b/data to upload.\n"
    assert (rig.gets(), remote.files()) == ([], before)

    rig.build(GFS, *runner("c"), run=RUNS[2])
    assert "is already built in c/data." in rig.build(GFS, *runner("c"), run=RUNS[2]).stdout
    rig.run("publish", *runner("c"))
    after = remote.files()
    assert after[ARCHIVE].startswith(before[ARCHIVE])
    assert published_runs(remote) == (text(RUNS[2]), [text(RUN), text(RUNS[2])])
    assert json.loads(after["gfs/sites/ridge.json"])["schemaVersion"] == 1
    assert list(json.loads(after["runs.json"])["runs"]) == [HRRR, GFS]
    assert after["runs.json"] == (rig.folder / "c/data/runs.json").read_bytes()


def test_an_empty_runner_gives_a_new_launch_the_current_run(rig, remote):
    configure(rig, remote)
    for name, sites in (("a", SITES), ("b", [*SITES, site("knoll", 49.4, -117.5)])):
        rig.use_sites(*sites)
        rig.build(GFS, *runner(name))
        rig.run("publish", *runner(name))
    assert published_runs(remote) == (text(RUN), [text(RUN)])
    assert len(json.loads(remote.files()["gfs/manifest.json"])["sites"]) == 3
    assert b"knoll" in remote.files()["sites.json"]


def test_an_empty_runner_rolls_the_satellites_window_on(rig, remote, monkeypatch):
    configure(rig, remote)
    monkeypatch.setenv("METEO_GOES_BACKFILL_HOURS", "0.5")
    for name, minutes in (("a", 0), ("b", 20), ("c", 20)):
        rig.server.requests.clear()
        until = datetime(2026, 8, 10, 20, 5, tzinfo=UTC) + timedelta(minutes=minutes)
        rig.build("goes18-dsr", *runner(name), run=until, steps=99)
        result = rig.run("publish", *runner(name))
    assert (rig.gets(".nc"), result.stdout) == ([], "No new goes18-dsr output to upload.\n")
    files = remote.files()
    window = json.loads(files["goes18-dsr/sites/ridge.json"])["observations"]
    first, second = members(files["goes18-dsr/history/ridge/2026-08.jsonl.gz"])
    assert first[2] + second[2] == [it | {"synthetic": True} for it in window]
    assert len(second[2]) == 2


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_runners_that_never_saw_each_other_lose_no_run_and_the_newest_stays(rig, remote, order):
    for name, runs in (("a", RUNS[:2]), ("b", RUNS[1:3])):
        for run in runs:
            rig.build(GFS, *runner(name), run=run)
    publish(rig, remote, *runner(order[0]))
    first = remote.files()[ARCHIVE]
    publish(rig, remote, *runner(order[1]))
    newest, history = published_runs(remote)
    assert (newest, sorted(history)) == (text(RUNS[2]), [*map(text, RUNS[:3])])
    files = remote.files()
    assert files[ARCHIVE].startswith(first)
    for name in order:
        assert publish(rig, remote, *runner(name)).stdout == "No new gfs output to upload.\n"
    assert remote.files() == files


def test_a_capped_build_never_replaces_the_full_one(rig, remote):
    for name, steps in (("a", 1), ("b", 3), ("c", 2)):
        rig.build(GFS, *runner(name), steps=steps)
        publish(rig, remote, *runner(name))
    files = remote.files()
    assert json.loads(files["gfs/manifest.json"])["forecastHours"] == 3
    assert archived(files[ARCHIVE]) == [(text(RUN), 1), (text(RUN), 3)]


def test_a_shorter_build_for_a_new_launch_hides_no_history_and_says_why_it_waits(rig, folder):
    rig.build(GFS, steps=3)
    publish(rig, folder)
    rig.use_sites(*SITES, site("knoll", 49.4, -117.5))
    rig.build(GFS, steps=1)
    assert "build with --max-steps 3" in publish(rig, folder).stderr
    for files in (files_under(rig.tree), folder.files()):
        assert archived(files[ARCHIVE]) == [(text(RUN), 3)]
    rig.build(GFS, steps=3)
    publish(rig, folder)
    assert len(json.loads(folder.files()["gfs/sites/knoll.json"])["hours"]) == 3


def test_a_folder_within_a_bucket_takes_the_tree(rig, storage):
    rig.build(GFS)
    publish(rig, storage, "--folder", "club/")
    assert storage.files() == {f"club/{name}": c for name, c in files_under(rig.tree).items()}


def test_a_bucket_as_the_output_refuses_another_target(rig, storage, folder):
    assert "published only there" in publish(rig, folder, "--output", storage.to, exits=1).stderr


def test_publishing_into_a_checkout_warns_that_nothing_is_committed(rig, folder):
    (folder.path / ".git").mkdir()
    assert "not committed" in publish(rig, folder).stderr


def test_a_model_whose_build_stopped_half_way_is_left_out_and_the_rest_go(rig, remote):
    rig.build(HRRR)
    rig.build(GFS, run=RUNS[0])
    manifest = (rig.tree / "gfs/manifest.json").read_bytes()
    rig.build(GFS)
    (rig.tree / "gfs/manifest.json").write_bytes(manifest)
    assert "gfs is left out until it is built again" in publish(rig, remote).stderr
    assert not [name for name in remote.files() if name.startswith(GFS)]
    assert list(json.loads(remote.files()["runs.json"])["runs"]) == [HRRR]


def test_history_of_a_build_that_never_reached_its_documents_is_held_back(rig, remote):
    rig.build(GFS, run=RUNS[0])
    rig.build(GFS, *runner("later"))
    with (rig.tree / ARCHIVE).open("ab") as archive:
        archive.write((rig.folder / "later/data" / ARCHIVE).read_bytes())
    publish(rig, remote)
    assert published_runs(remote) == (text(RUNS[0]), [text(RUNS[0])])


@pytest.mark.parametrize("remote", ["repository", "storage"], indirect=True)
@pytest.mark.parametrize(
    "rival_run", [pytest.param(RUNS[0], marks=pytest.mark.exhaustive), RUNS[2]]
)
@pytest.mark.parametrize(
    "before", [ARCHIVE, "gfs/sites/ridge.json", "gfs/manifest.json", "runs.json"]
)
def test_a_rival_that_publishes_in_the_middle_loses_nothing(
    rig, remote, monkeypatch, rival_run, before
):
    from sondecast.config import Publish
    from sondecast.publish.destinations import Destinations

    rig.build(GFS)
    rig.build(GFS, *runner("rival"), run=rival_run)
    rig.build(HRRR, *runner("rival"))
    rival = Destinations.of("rival/data", rig.folder / "rival/state", Publish(remote.to))
    write, waiting = Upload._write, [before]

    def interrupted(upload, name, content):
        if name in waiting:
            waiting.clear()
            Upload(rival.tree, rival.target).run([HRRR, GFS])
        write(upload, name, content)

    monkeypatch.setattr(Upload, "_write", interrupted)
    publish(rig, remote)
    assert not waiting
    newest, history = published_runs(remote)
    assert (newest, sorted(history)) == (
        text(max(RUN, rival_run)),
        sorted(map(text, (RUN, rival_run))),
    )
    assert list(json.loads(remote.files()["runs.json"])["runs"]) == [HRRR, GFS]


def test_only_the_named_model_or_only_the_root_files_can_be_sent(rig, folder):
    rig.build(GFS)
    rig.build(HRRR)
    publish(rig, folder, "--root-only")
    assert folder.files().keys() == {"models.json", "sites.json"}
    result = publish(rig, folder, "--model", "GFS", "--model", "nam")
    assert result.stdout.endswith("No new nam output to upload.\n")
    assert {name.partition("/")[0] for name in folder.files() if "/" in name} == {GFS}


def test_the_launch_list_can_be_the_published_one(rig, remote, monkeypatch):
    configure(rig, remote)
    assert "has no sites.json" in rig.build(GFS, "--sites", "dataset", exits=1).stderr
    rig.build(GFS)
    rig.run("publish")
    (rig.folder / "sites.json").unlink()
    shutil.rmtree(rig.tree)
    monkeypatch.setenv("METEO_SITES", "dataset")
    rig.build(HRRR)
    assert rig.documents(HRRR).keys() == {"ridge", "valley"}


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ([], 1, "give --to"),
        (["--to", "data"], 1, "both the output and"),
        (["--to", "unmounted"], 1, "there is no folder unmounted"),
        (["--to", ".", "--branch", "pages"], 1, "not a bare git repository"),
        (["--to", "a.git", "--branch", "a b"], 1, "must be a plain name"),
        (["--to", "a.git", "--folder", "../up"], 1, "must be a plain name"),
        (["--to", ".", "--folder", "../up"], 1, "must be a plain name"),
        (["--to", "s3://club", "--branch", "pages"], 1, "no branch to take"),
        (["--to", "www", "--model", "gsf"], 1, "did you mean gfs"),
        (["--to", ".", "--model", "gfs", "--models"], 2, "not both"),
        (["--to", ".", "--cache-live", "a\r\nX-Evil: 1"], 2, "is not a Cache-Control"),
        (["--to", "s3://club"], 1, "needs AWS_ACCESS_KEY_ID"),
    ],
)
def test_a_wrong_option_is_explained(rig, flags, status, words):
    result = rig.run("publish", *flags)
    assert (result.exit_code, words in result.stderr) == (status, True), result.stderr
