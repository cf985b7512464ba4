"""A club's folder, as each release left it, opens whole."""

import json
import shutil
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import pytest
import xarray

from sondecast import __version__
from sondecast.alerts.ledger import AlertLedger
from sondecast.config import Config
from sondecast.reader import Reader
from sondecast.standin import Server
from tests.builds.rig import Rig
from tests.promises.make_stored import ANSWERS, RUN, STORED, TOLD, stand_in
from tests.service.rig import Provider, Service

FIRST = "0.1.0"
RELEASES = sorted(path.name.removesuffix(".tar.xz") for path in STORED.glob("*.tar.xz"))
LATER_ANSWERS = "point", "flights"
of_the_first_release = pytest.mark.parametrize("release", [FIRST])


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def club(release, tmp_path, monkeypatch):
    shutil.unpack_archive(STORED / f"{release}.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    with Server(stand_in().resolve) as server:
        yield Rig(server, tmp_path)


def kept_in(new, old):
    """``new``, without the keys that have been added since ``old``."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: kept_in(new.get(key, "gone"), old[key]) for key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [*map(kept_in, new, old)]
    return new


def test_this_release_has_left_a_folder():
    assert __version__ in RELEASES, "run python -m tests.promises.make_stored"


@pytest.mark.parametrize(
    ("release", "name"),
    [(it, name) for it in RELEASES for name in ANSWERS if it != FIRST or name not in LATER_ANSWERS],
)
def test_what_was_stored_is_still_said(club, name):
    said = json.loads((club.folder / "answers.json").read_text())[name]
    now_said = json.loads(club.run(*ANSWERS[name]).stdout)
    assert said
    assert kept_in(now_said, said) == said


@pytest.mark.parametrize("release", RELEASES[1:])
def test_what_an_alert_promised_is_still_known(club):
    with closing(AlertLedger(Config())) as ledger:
        assert ledger.accounts()["pilot"].told[TOLD].ends_at == RUN + timedelta(hours=2)


@of_the_first_release
def test_a_layer_without_the_lowest_bands_scores_them_from_its_summary(club):
    command = next(it for it in ANSWERS.values() if it[0] == "conditions")
    (hour,) = json.loads(club.run(*command).stdout)["hours"]
    for name in ("50", "70", "144"):
        gain_db = sum(filter(None, hour["bands"][name]["terms"].values()))
        expected = np.interp(gain_db, (-20, 0, 10, 25, 45), (0, 40, 60, 80, 100))
        assert hour["bands"][name]["score"] == pytest.approx(expected, abs=1)


@of_the_first_release
def test_the_first_releases_scores_are_not_said_to_be_for_the_ground(club):
    command = next(it for it in ANSWERS.values() if it[0] == "conditions")
    said = " ".join(club.run(*(it for it in command if it != "--json")).stdout.split())
    assert "count a duct at any height" in said
    assert "Scores are for stations on the ground" not in said


@of_the_first_release
def test_the_terms_add_up_to_the_scores_before_and_after_new_radar(club):
    def hour_at(now):
        command = next(it for it in ANSWERS.values() if it[0] == "conditions")
        (hour,) = json.loads(club.run(*command[:2], "--json", "--now", f"{now:%FT%R}Z").stdout)[
            "hours"
        ]
        for found in hour["bands"].values():
            for rating in filter(None, (found, found["onHill"])):
                gain_db = sum(filter(None, rating["terms"].values()))
                expected = np.interp(gain_db, (-20, 0, 10, 25, 45), (0, 40, 60, 80, 100))
                assert rating["score"] == pytest.approx(expected, abs=1)
        return hour

    (listed,) = club.read("propagation/manifest.json")["hours"]
    later = datetime.fromisoformat(listed["radar"]["expiresAt"]) + timedelta(minutes=5)
    before = hour_at(later)
    club.run("propagation", "--radar", "--mirror", club.server.url, "--now", f"{later:%FT%R}Z")
    after = hour_at(later)
    assert (before["rainSource"], after["rainSource"]) == ("previousRun", "radar")
    (listed,) = club.read("propagation/manifest.json")["hours"]
    assert all(
        it.startswith(listed["radar"]["folder"]) for it in listed["radar"]["images"].values()
    )


def test_every_document_and_score_opens(club):
    with Reader(club.tree) as tree:
        assert not any(tree.profile(model, "ridge").stale for model in ("gfs", "reps"))
        assert tree.smoke("raqdps", "ridge").document.hours
        assert tree.observations("goes18-aod", "ridge").observations
        assert [*tree.site_context().sites] == [site.slug for site in tree.sites().sites]
        assert {*tree.runs().runs} == {*tree.published_models()}
        assert tree.catalogue().models
    (hour,) = club.read("propagation/manifest.json")["hours"]
    for layer in (hour, hour["radar"]):
        scores = xarray.open_zarr(club.tree / "propagation" / layer["store"], chunks=None).score
        assert 0 <= scores.min() <= scores.max() <= 100


@pytest.mark.parametrize("release", RELEASES[1:])
def test_builds_find_their_run_published_and_add_the_next_to_its_history(club):
    archive = (path := club.tree / "gfs/history/ridge/2026-08.jsonl.gz").read_bytes()
    assert "already published" in club.build("gfs").stdout
    assert "Published" in club.build("gfs", run=RUN + timedelta(hours=6)).stdout
    assert path.read_bytes().startswith(archive)
    assert path.read_bytes() != archive


@of_the_first_release
def test_builds_carry_on_from_it(club):
    club.without_filter()
    club.server.is_stand_in = False
    archive = (club.tree / "gfs/history/ridge/2026-08.jsonl.gz").read_bytes()
    speeds = json.loads((club.folder / "state/transport.json").read_text())["builds"]
    # Its profiles do not say which cell they stand on, so the run is built again, once.
    assert "Published" in club.build("gfs").stdout
    club.server.is_stand_in = True
    assert "already published" in club.build("gfs").stdout
    club.server.is_stand_in = False
    assert club.build("reps", run=RUN + timedelta(hours=6)).stderr == ""
    club.build("gfs", run=RUN + timedelta(hours=6))
    assert (club.tree / "gfs/history/ridge/2026-08.jsonl.gz").read_bytes().startswith(archive)
    assert json.loads((club.folder / "state/transport.json").read_text())["builds"][:-3] == speeds


def test_a_job_that_was_waiting_is_run(club):
    service = Service(club.folder, club.server, Provider(), None)
    service.configure(propagation={"last_hour": 1, "keep_hours": 8000})
    with service.job_store() as job_store:
        (waiting,) = job_store.attempts(["scheduled"])
        job_store.hurry(waiting.id)
    try:
        service.start("--queue", "propagation")
        service.until_published({0, 1}, RUN)
        with service.job_store() as job_store:
            assert (job_store._client.list_schedules(), job_store._rows(name="tick")) == ([], [])
    finally:
        service.kill_all()
