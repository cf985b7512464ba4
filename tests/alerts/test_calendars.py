"""The feed and the calendar, read back by feedparser and vobject."""

from datetime import UTC, datetime, timedelta

import feedparser
import pytest
import urllib3
import vobject

from sondecast.config import Config, Web
from sondecast.web.backend import Backend
from sondecast.web.export import export_site
from sondecast.web.server import serving_backend
from tests.alerts.conftest import moved
from tests.findings.support import flown, publish
from tests.shouting import shout

# The Swiss clocks go back early on Sunday.
NOW = datetime(2026, 10, 24, 6, tzinfo=UTC)
SATURDAY, SUNDAY = NOW.date(), NOW.date() + timedelta(days=1)
NAME = "<b>Hügel</b>, Süd; \\ & Co"


def weekend(run=NOW, sunday=None, **site):
    """Good from 09:00 to 14:00 UTC on both days, but for a shower on Sunday at 12:00."""
    days = flown(), sunday or flown(extra={14: {"precipitationMmHr": 1}})
    first, second = (
        moved(it, day, run, **site) for it, day in zip(days, (SATURDAY, SUNDAY), strict=True)
    )
    return first | {"hours": first["hours"] + second["hours"]}


@pytest.fixture
def backend(tmp_path):
    publish(
        tmp_path / "data",
        weekend(name=NAME),
        weekend(sunday=flown(wind_mps=9), id="dale", name="Dale"),
    )
    config = Config(state=str(tmp_path / "state"), web=Web(address="https://club.example/wx"))
    return Backend(config, str(tmp_path / "data"), now=lambda: NOW)


@pytest.fixture
def get(backend):
    with serving_backend(backend) as url:
        yield lambda path: urllib3.request("GET", url + path)


def events(answer):
    return vobject.readOne(answer.data.decode()).contents.get("vevent", [])


def test_the_calendar_keeps_to_the_true_times_across_a_change_of_clocks(get):
    answer = get("good-hours/hill.ics")
    assert answer.headers["Content-Type"] == "text/calendar; charset=utf-8"
    found = events(answer)
    assert [f"{it.dtstart.value:%d %H:%M}-{it.dtend.value:%H:%M%z}" for it in found] == [
        "24 09:00-14:00+0000",
        "25 09:00-11:00+0000",
        "25 13:00-14:00+0000",
    ]
    assert found[0].summary.value == f"Good hours at {NAME}"
    assert found[0].description.value.startswith(f"{NAME}: 11:00–16:00, thermals")
    assert found[1].description.value.startswith(f"{NAME}: 10:00–12:00, 14:00–15:00, thermals")
    assert found[0].url.value.startswith(
        "https://club.example/wx/launch/?launch=hill&day=2026-10-24"
    )


def test_the_feed_has_an_entry_for_each_good_day_with_names_as_text(get):
    feed = feedparser.parse(get("good-hours.atom").data)
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert [it.title for it in feed.entries] == [
        f"Saturday 24 October: Good hours at {NAME}, Dale",
        f"Sunday 25 October: Good hours at {NAME}",
    ]
    assert {it.title_detail.type for it in feed.entries} == {"text/plain"}
    assert feed.entries[0].link == "https://club.example/wx/?day=2026-10-24"
    assert "Rain 13:00" in feed.entries[1].content[0].value


def test_a_new_run_revises_the_same_events_and_drops_a_day_that_went_bad(get, tmp_path):
    before = [it.uid.value for it in events(get("good-hours/hill.ics"))]
    publish(tmp_path / "data", weekend(NOW + timedelta(hours=1), flown(wind_mps=9)))
    assert [it.uid.value for it in events(get("good-hours/hill.ics"))] == before[:1]
    assert len(events(get("good-hours/hill.ics?craft=sailplane"))) == 2


def test_a_stale_run_promises_nothing_and_a_made_up_one_says_so(get, tmp_path):
    publish(tmp_path / "data", weekend(NOW - timedelta(days=2)))
    assert (
        events(get("good-hours.ics")) == feedparser.parse(get("good-hours.atom").data).entries == []
    )
    publish(tmp_path / "data", weekend() | {"semantics": {"synthetic": True}})
    assert events(get("good-hours.ics"))[0].summary.value.startswith("SYNTHETIC")


def test_the_export_has_the_same_files(get, backend, tmp_path, monkeypatch):
    monkeypatch.setattr("sondecast.web.soaring.export.CRAFTS", ["paraglider"])
    monkeypatch.setattr("sondecast.web.soaring.export.lesson_svg", lambda *_: b"<svg/>")
    monkeypatch.setattr("sondecast.web.export.static_files", dict)
    export_site(backend, tmp_path / "site")
    for name in (
        "good-hours.atom",
        "good-hours.ics",
        "good-hours/dale.atom",
        "good-hours/dale.ics",
    ):
        assert (tmp_path / "site" / name).read_bytes() == get(name).data
    assert get("good-hours/nowhere.ics").status == 404


def test_another_language_has_the_same_events_and_entries_in_its_own_words(get, monkeypatch):
    shout(monkeypatch)
    english, german = (events(get(f"good-hours.ics?lang={it}")) for it in ("en", "de"))
    assert [it.uid.value for it in german] == [it.uid.value for it in english] != []
    assert german[0].summary.value == f"GOOD HOURS AT {NAME}, Dale"
    assert german[0].url.value == "https://club.example/wx/?day=2026-10-24&lang=de"
    english, german = (
        feedparser.parse(get(f"good-hours.atom?lang={it}").data) for it in ("en", "de")
    )
    assert [it.id for it in german.entries] == [it.id for it in english.entries]
    assert german.feed.language == "de"
