"""Alerts of openings, on the stand-in's coast, which has a duct over the sea."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from sondecast.alerts.openings import _hours_text
from sondecast.day.wording import Words
from sondecast.maps.store import MapStore
from sondecast.radio.map_kind import PROPAGATION
from tests.propagation.support import relabel_as_real
from tests.shouting import shout
from tests.web.map_support import NOW, map_tree  # noqa: F401

SEA, FAR_SEA = "29.05,-95.5", "29.1,-94.5"


@pytest.fixture
def station(club, map_tree):  # noqa: F811
    shutil.copytree(map_tree, club.folder / "data")
    (club.folder / "mirror").mkdir()
    club.now = NOW
    return club


def as_real(station):
    relabel_as_real(MapStore(PROPAGATION, station.folder / "data", lambda: NOW))


def test_a_band_that_reaches_its_score_is_told_once_and_only_in_real_and_recent_weather(station):
    asked = "conditions", SEA, "--json", "--now", NOW.isoformat()
    best = max(it["bands"]["10G"]["score"] for it in json.loads(station.run(*asked))["hours"][1:])
    station.watch({"band": "10G", "place": SEA, "least_score": best})
    assert station.check() == []
    as_real(station)
    assert station.check(after_hours=4.5) == []
    station.now = NOW
    station.watch({"band": "10G", "place": SEA, "least_score": best, "least_hours": 24})
    assert station.check() == []
    station.watch({"band": "3cm", "least_score": best}, head=f'station.place = "{SEA}"')
    (message,) = station.check()
    assert message["title"] == "Sondecast. On: Wednesday, 10 GHz at EL29gb"
    assert f"CDT, at best score {best}" in message["message"]
    assert "map/?band=10G&at=EL29gb&time=2026-08-12T1" in message["message"]
    assert station.check() == []


def test_a_path_is_told_when_it_reaches_its_margin(station):
    as_real(station)
    flags = "--mirror", "mirror"
    asked = "path", SEA, FAR_SEA, "--band", "10G", "--json", "--now", NOW.isoformat(), *flags
    best_db = max(it["marginDb"] for it in json.loads(station.run(*asked))["hours"])
    for least_db, count in ((best_db + 1, 0), (best_db - 1, 1)):
        station.watch({"band": "10G", "path": [SEA, FAR_SEA], "least_margin_db": least_db})
        assert len(station.check(*flags)) == count
    assert f"margin {best_db:+.0f} dB" in station.receiver.messages[0]["message"]


def test_an_opening_that_runs_past_midnight_says_so():
    start = datetime(2026, 7, 17, 2, tzinfo=UTC)
    said = _hours_text(
        [(start, start + timedelta(days=1))], UTC, Words("metric", with_minutes=True)
    )
    assert said == "02:00 until Saturday 02:00 UTC"


def test_an_opening_is_not_told_again_in_another_language(station, monkeypatch):
    shout(monkeypatch)
    as_real(station)
    rule = {"band": "10G", "place": SEA, "least_score": 1, "days": 1}
    station.watch(rule | {"language": "es"})
    assert [it["title"] for it in station.check()] == ["Sondecast. ON: miércoles, 10 GHz AT EL29gb"]
    station.watch(rule)
    assert station.check() == []


def test_a_mistake_in_a_rule_is_reported_in_english(station, monkeypatch):
    shout(monkeypatch)
    said = set()
    for language in ("en", "de"):
        station.watch({"band": "10G", "place": "nowhere", "language": language})
        said.add(station.run("alerts", exits=1))
    assert len(said) == 1
