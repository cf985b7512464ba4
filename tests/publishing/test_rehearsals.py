"""Made-up weather and real weather never share a dataset."""

import json
import shutil
from datetime import timedelta

import pytest

from sondecast.feeds.declaration import Filter
from sondecast.feeds.hosts import Limits
from sondecast.standin import faults
from sondecast.wire import client
from tests.builds.rig import GFS, RUN, unmarked
from tests.publishing.support import (
    ARCHIVE,
    INDEX,
    RUNS,
    archived,
    configure,
    publish,
    runner,
    text,
)

PINNED = ("--reference-time", RUN.isoformat())


@pytest.fixture
def go_live(rig, monkeypatch):
    """The stand-in loses its mark, and answers for the providers when there is no mirror."""

    def switch(monkeypatch=monkeypatch):
        transport = client.HttpTransport
        monkeypatch.setattr(
            client, "HttpTransport", lambda _, *rest: transport(rig.server.url, *rest)
        )
        monkeypatch.setattr(Filter, "limits", Limits("a filter with no pause"))
        rig.server.inject(faults.edited(unmarked))

    return switch


def build_real(rig, model, *flags):
    result = rig.run("build", "--model", model, "--max-steps", 1, *PINNED, *flags)
    assert result.exit_code == 0, result.output


def test_made_up_weather_goes_neither_over_nor_beside_real_forecasts(rig, remote, go_live):
    for model in (GFS, "raqdps"):
        rig.build(model, *runner("trial"), run=RUNS[-1] if model == GFS else RUN, steps=1)
    go_live()
    build_real(rig, GFS)
    publish(rig, remote)
    before = remote.files()
    (rig.folder / "trial/data/sites.json").write_text('{"sites": []}')
    for flags in ((), ("--model", "raqdps"), ("--root-only",), ("--dry-run",)):
        refusal = publish(rig, remote, *runner("trial"), *flags, exits=1).stderr
        assert "holds real forecasts" in refusal
    assert remote.files() == before


def test_real_weather_neither_enters_a_rehearsals_dataset_nor_takes_its_history(
    rig, folder, go_live
):
    rig.build(GFS, *runner("trial"), run=RUNS[0], steps=1)
    assert "will take no real weather" in publish(rig, folder, *runner("trial")).stderr
    before = folder.files()
    configure(rig, folder)
    go_live()
    build_real(rig, GFS)
    assert len(archived((rig.tree / ARCHIVE).read_bytes())) == 1
    assert "delete gfs/ there" in publish(rig, folder, exits=1).stderr
    assert folder.files() == before
    shutil.rmtree(folder.path / "gfs")
    publish(rig, folder)
    assert "synthetic" not in json.loads(folder.files()["gfs/sites/ridge.json"])["semantics"]


def test_a_rehearsal_for_a_real_bucket_leaves_nothing_in_its_outbox(
    rig, storage, go_live, monkeypatch
):
    with monkeypatch.context() as live:
        go_live(live)
        build_real(rig, GFS, "--output", storage.to, "--state", "other")
    rig.server.heal()
    before = storage.files()
    assert "holds real" in rig.build("raqdps", "--output", storage.to, steps=1, exits=1).stderr
    assert (storage.files(), [*rig.folder.glob("state/outbox/*/raqdps/*")]) == (before, [])


def test_a_rehearsal_is_refused_a_tree_of_real_forecasts_before_it_downloads(
    rig, go_live, monkeypatch
):
    with monkeypatch.context() as live:
        go_live(live)
        build_real(rig, GFS)
    rig.server.heal()
    before = rig.files()
    rig.server.requests.clear()
    for model in (GFS, "raqdps", "goes18-dsr"):
        assert "holds real" in rig.build(model, run=RUNS[-1], steps=1, exits=1).stderr
    assert (rig.files(), rig.gets()) == (before, [])


def test_real_weather_clears_a_later_rehearsal_away_and_keeps_the_real_history_under_it(
    rig, go_live, monkeypatch
):
    with monkeypatch.context() as live:
        go_live(live)
        build_real(rig, GFS, *runner("old"), "--reference-time", RUNS[0].isoformat())
    rig.server.heal()
    for model in (GFS, "raqdps", "goes18-dsr"):
        rig.build(model, run=RUNS[-1] if model == GFS else RUN, steps=1)
    # The first release let a rehearsal follow real runs.
    archive = rig.tree / ARCHIVE
    archive.write_bytes((rig.folder / "old/data" / ARCHIVE).read_bytes() + archive.read_bytes())
    (rig.tree / INDEX).unlink()
    go_live()
    build_real(rig, GFS)
    assert archived(archive.read_bytes()) == [(text(RUNS[0]), 1), (text(RUN), 1)]
    assert not [path for path in rig.files() if {"raqdps", "goes18-dsr"} & {*path.parts}]
    assert list(rig.read("runs.json")["runs"]) == [GFS]


def test_made_up_measurements_leave_the_archive_even_when_no_document_has_them(rig, go_live):
    evening = RUN + timedelta(hours=11)  # In UTC, and so by day at the launches.
    for now in (evening - timedelta(days=5), evening - timedelta(days=1)):
        rig.build("goes18-dsr", run=now, steps=1)
    assert [*rig.tree.glob("goes18-dsr/history/*/*.gz")]
    go_live()
    build_real(rig, GFS)
    assert not [path for path in rig.files() if "goes18-dsr" in path.parts]


def test_a_real_hour_of_the_map_replaces_its_rehearsal(rig, go_live):
    sweep = ("propagation", "--hours", 1, *PINNED)
    rig.run(*sweep, "--mirror", rig.server.url)
    assert rig.read("propagation/manifest.json")["synthetic"]
    go_live()
    rig.run(*sweep)
    assert not rig.read("propagation/manifest.json")["synthetic"]
