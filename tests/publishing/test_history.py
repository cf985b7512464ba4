import gzip
import io
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from sondecast.publish.archive import MonthArchive
from sondecast.reader import Reader
from sondecast.standin import Area, StandIn
from tests.builds.rig import GFS, HRDPS, HRRR, NOW, RUN, SITES, site
from tests.publishing.support import (
    ARCHIVE,
    INDEX,
    RUNS,
    archived,
    assert_indexed,
    files_under,
    members,
    text,
)
from tests.reference import ORACLE, needs_reference_data, validate


def runs_in(rig, name=ARCHIVE):
    assert_indexed(files_under(rig.tree))
    return archived((rig.tree / name).read_bytes())


@needs_reference_data
def test_a_real_published_tree_is_extended_and_keeps_every_byte_of_its_history(rig):
    sample = files_under(ORACLE / "data-sample")
    for name, content in sample.items():
        (rig.tree / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.tree / name).write_bytes(content)
    rig.server.resolve = StandIn(Area(-118, 49, -117, 50), now=NOW).resolve
    rig.pass_for_real()
    run = datetime(2026, 8, 12, 18, tzinfo=UTC)
    rig.build(HRDPS, "--sites", "data/sites.json", run=run)

    files = files_under(rig.tree)
    assert_indexed(files)
    for slug in ("test-hill", "test-ridge", "test-valley"):
        name = f"{HRDPS}/history/{slug}/2026-08"
        assert files[f"{name}.jsonl.gz"].startswith(sample[f"{name}.jsonl.gz"])
        old_entry, new_entry = json.loads(files[f"{name}.index.json"])["members"]
        assert [old_entry] == json.loads(sample[f"{name}.index.json"])["members"]
        assert list(new_entry) == list(old_entry)
        history = Reader(rig.tree).history(HRDPS, slug)
        assert [(p.run.reference_time, len(p.hours)) for p in history.profiles] == [
            (RUN, 8),
            (run, 2),
        ]
        assert not history.problems
    validate(rig.read("runs.json"), 2, "runs")
    assert rig.read("runs.json")["runs"][HRDPS]["referenceTime"] == text(run)


@pytest.mark.parametrize("model", [GFS, "reps", "raqdps"])
def test_a_member_is_the_published_document_byte_for_byte(rig, model):
    rig.build(model, steps=1)
    archive = (rig.tree / ARCHIVE.replace(GFS, model)).read_bytes()
    assert gzip.decompress(archive) == (rig.tree / model / "sites/ridge.json").read_bytes()


def test_a_run_is_archived_once_however_often_it_is_built(rig):
    rig.build(GFS)
    archive = (rig.tree / ARCHIVE).read_bytes()
    for lost in ("gfs/manifest.json", "gfs/sites/ridge.json"):
        (rig.tree / lost).unlink()
        (rig.tree / INDEX).unlink()
        assert "Published 2" in rig.build(GFS).stdout
    assert (rig.tree / ARCHIVE).read_bytes() == archive
    assert_indexed(files_under(rig.tree))


def test_a_full_build_adds_one_member_after_a_capped_one_and_readers_prefer_it(rig):
    for steps in (1, 3, 3, 1):
        rig.build(GFS, steps=steps)
    assert runs_in(rig) == [(text(RUN), 1), (text(RUN), 3)]
    capped, full = rig.read(INDEX)["members"]
    assert capped["generatedAt"] < full["generatedAt"]
    assert [len(p.hours) for p in Reader(rig.tree).history(GFS, "ridge").profiles] == [3]


def test_going_back_to_earlier_settings_is_archived_so_that_the_latest_member_is_current(rig):
    for physics in ("classic", "corrected", "classic"):
        rig.build(GFS, "--physics", physics)
    assert members((rig.tree / ARCHIVE).read_bytes())[-1][2] == [rig.profile(GFS)]


def test_a_new_launch_gets_the_current_run_and_the_others_no_second_member(rig):
    rig.build(GFS)
    rig.use_sites(*SITES, site("knoll", 49.4, -117.5))
    rig.build(GFS)
    assert runs_in(rig) == runs_in(rig, ARCHIVE.replace("ridge", "knoll")) == [(text(RUN), 2)]


def test_a_run_goes_into_the_month_of_its_reference_time(rig):
    rig.build(GFS, run=datetime(2026, 7, 31, 18, tzinfo=UTC), steps=3)
    assert runs_in(rig, ARCHIVE.replace("08", "07")) == [("2026-07-31T18:00:00Z", 3)]


def test_no_history_writes_no_archive(rig):
    assert "skipping history archives." in rig.build(GFS, "--no-history", "--dry-run").stdout
    rig.build(GFS, "--no-history")
    assert sorted(path.name for path in (rig.tree / GFS).iterdir()) == ["manifest.json", "sites"]


def test_appending_reads_not_one_byte_of_a_month_whose_index_is_sound(rig):
    class Watched(io.BytesIO):
        def read(self, *size):
            seen.extend(content := super().read(*size))
            return content

    for run in RUNS[:2]:
        rig.build(GFS, run=run)
    seen, files = bytearray(), files_under(rig.tree)
    archive = MonthArchive(ARCHIVE, Watched(files[ARCHIVE]), files[INDEX])
    archive.add([files["gfs/sites/ridge.json"].replace(b"T12:00", b"T18:00").strip()])
    assert (len(archive.members), seen) == (3, b"")


def test_a_build_neither_unzips_nor_rewrites_earlier_members(rig):
    rig.build(GFS, run=RUNS[0])
    path = rig.tree / ARCHIVE
    path.write_bytes(noise := b"?" * path.stat().st_size)
    inode = path.stat().st_ino
    assert rig.build(GFS).stderr == ""
    assert path.stat().st_ino == inode
    assert archived(path.read_bytes().removeprefix(noise)) == [(text(RUN), 2)]


@pytest.mark.parametrize("index", ["absent", "garbage", "behind", "ahead", "misplaced"])
def test_an_unsound_index_is_made_again_from_the_archive(rig, index):
    rig.build(GFS, run=RUNS[0])
    behind = (rig.tree / INDEX).read_text()
    rig.build(GFS, run=RUNS[1])

    def of_length(length):
        document = json.loads(behind)
        document["archiveLength"] = document["members"][0]["byteLength"] = length
        return json.dumps(document)

    wrong = {
        "garbage": "{",
        "behind": behind,
        "ahead": of_length(10**6),
        "misplaced": of_length(99),
    }
    (rig.tree / INDEX).unlink()
    if index in wrong:
        (rig.tree / INDEX).write_text(wrong[index])
    rig.build(GFS, run=RUNS[2])
    assert runs_in(rig) == [(text(run), 2) for run in RUNS[:3]]


@pytest.mark.parametrize("written_bytes", [1, 5, 300])
def test_an_append_that_was_cut_short_is_taken_back(rig, written_bytes):
    rig.build(GFS, run=RUNS[0])
    whole = (rig.tree / ARCHIVE).read_bytes()
    (rig.tree / ARCHIVE).write_bytes(whole + whole[:written_bytes])
    rig.build(GFS)
    assert runs_in(rig) == [(text(run), 2) for run in RUNS[:2]]


def test_damage_within_a_month_is_named_and_costs_no_other_run(rig):
    for run in RUNS[:2]:
        rig.build(GFS, run=run)
    damaged = bytearray((rig.tree / ARCHIVE).read_bytes())
    damaged[100:140] = bytes(40)
    (rig.tree / ARCHIVE).write_bytes(damaged)
    (rig.tree / INDEX).unlink()
    assert f"{ARCHIVE} is damaged from byte 0" in rig.build(GFS, run=RUNS[2]).stderr
    assert (rig.tree / ARCHIVE).read_bytes().startswith(damaged)
    assert [entry.time for entry in Reader(rig.tree).history(GFS, "ridge").entries] == RUNS[1:3]


def test_observations_are_archived_once_each_in_their_own_month(rig, monkeypatch):
    monkeypatch.setenv("METEO_GOES_BACKFILL_HOURS", "0.5")
    midnight = datetime(2026, 8, 1, tzinfo=UTC)
    for minutes in (-5, 15):
        rig.build("goes18-dsr", run=midnight + timedelta(minutes=minutes), steps=99)
    expected = rig.profile("goes18-dsr")["observations"]
    shutil.rmtree(rig.tree / "goes18-dsr/sites")
    rig.build("goes18-dsr", run=midnight + timedelta(minutes=15), steps=99)

    files = files_under(rig.tree)
    assert_indexed(files)
    july, august = (
        [
            line
            for *_, lines in members(files[f"goes18-dsr/history/ridge/2026-{month}.jsonl.gz"])
            for line in lines
        ]
        for month in ("07", "08")
    )
    assert july + august == [it | {"synthetic": True} for it in expected]
    assert (july[-1]["observedAt"][:10], august[0]["observedAt"][:10]) == (
        "2026-07-31",
        "2026-08-01",
    )


def test_the_run_index_copies_each_manifest_in_the_catalogues_order(rig):
    for model in ("raqdps", GFS, HRRR):
        rig.build(model, steps=1)
    index = rig.read("runs.json")
    assert list(index["runs"]) == [HRRR, GFS, "raqdps"]
    for model, stamp in index["runs"].items():
        manifest = rig.read(f"{model}/manifest.json")
        assert stamp == {key: manifest[key] for key in ("referenceTime", "generatedAt")}
    for command in (["runs-index"], ["runs-index", "--output", "data/runs.json"]):
        (rig.tree / "runs.json").unlink()
        assert rig.run(*command).stdout == "Indexed 3 model(s) in data/runs.json.\n"
        assert rig.read("runs.json") == index


def test_the_catalogue_command_gives_what_a_build_publishes(rig):
    rig.build(GFS, steps=1)
    assert rig.run("catalogue").stdout == (rig.tree / "models.json").read_text()
    rig.run("catalogue", "--output", "new/models.json")
    assert (rig.folder / "new/models.json").read_bytes() == (rig.tree / "models.json").read_bytes()
