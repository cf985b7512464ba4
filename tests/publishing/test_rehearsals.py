"""Made-up weather is not uploaded unremarked, and never keeps the real run out."""

import json

import pytest

from sondecast.harvest.readings import SYNTHETIC_MARK
from sondecast.standin import faults
from sondecast.wire import client
from tests.builds.rig import GFS, RUN
from tests.publishing.support import configure, publish

PINNED = ("--reference-time", RUN.isoformat())


@pytest.fixture
def go_live(rig, monkeypatch):
    """The stand-in loses its mark, and answers for the providers when there is no mirror."""

    def switch():
        transport = client.HttpTransport
        monkeypatch.setattr(
            client, "HttpTransport", lambda _, *rest: transport(rig.server.url, *rest)
        )
        blank = bytes(len(SYNTHETIC_MARK))
        rig.server.inject(faults.edited(lambda content: content.replace(SYNTHETIC_MARK, blank)))

    return switch


def test_uploading_made_up_weather_warns_and_the_real_run_then_replaces_it(rig, remote, go_live):
    configure(rig, remote)
    rig.build(GFS)
    assert "warning: gfs is SYNTHETIC" in publish(rig, remote).stderr
    go_live()
    build = ("build", "--model", GFS, "--max-steps", 2, *PINNED)
    assert "Published 2 profiles" in rig.run(*build).stdout
    assert "SYNTHETIC" not in publish(rig, remote).stderr
    assert "synthetic" not in json.loads(remote.files()["gfs/sites/ridge.json"])["semantics"]
    assert "is already published" in rig.run(*build).stdout


def test_a_real_hour_of_the_map_replaces_its_rehearsal(rig, go_live):
    sweep = ("propagation", "--hours", 1, *PINNED)
    rig.run(*sweep, "--mirror", rig.server.url)
    assert rig.read("propagation/manifest.json")["synthetic"]
    go_live()
    rig.run(*sweep)
    assert not rig.read("propagation/manifest.json")["synthetic"]
