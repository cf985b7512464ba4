import json
from contextlib import closing

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from sondecast.config import Config
from sondecast.jobs.database import JobsDatabase
from sondecast.jobs.events import EventLog
from sondecast.jobs.job import Settings
from sondecast.jobs.notices import Notice
from sondecast.web.backend import Backend
from sondecast.web.changes import ChangeWatch
from tests.web.club import WITH_KEY


class Stream:
    def __init__(self, site, last_id=None):
        headers = {"Last-Event-ID": last_id} if last_id else {}
        self._answer = urllib3.request(
            "GET", f"{site}api/events", headers=headers, preload_content=False, timeout=30
        )
        self.first_id = self.next()["id"]

    def next(self):
        text = b""
        while not text.endswith(b"\n\n"):
            text += self._answer.read(1)
        return dict(line.split(": ", 1) for line in text.decode().splitlines() if line)

    def close(self):
        self._answer.close()


def test_with_no_service_a_new_manifest_is_announced_and_can_be_caught_up_on(club, site):
    with closing(Stream(site)) as stream:
        club.publish(run="2026-07-15T06:00:00Z")
        event = stream.next()
    assert (event["event"], json.loads(event["data"])) == ("soaring:updated", {"model": "gfs"})
    with closing(Stream(site, stream.first_id)) as returned:
        assert returned.next() == event


def test_a_client_from_before_a_restart_is_told_to_fetch_everything(site):
    with closing(Stream(site, "1")) as stream:
        assert {stream.next()["event"] for _ in "123"} == {
            "propagation:updated",
            "soaring:updated",
            "thermals:updated",
        }


def test_the_services_events_are_passed_on_once(club, monkeypatch):
    monkeypatch.setattr(
        JobsDatabase, "exists", lambda _: True
    )  # No worker has made its own tables.
    with closing(JobsDatabase(Settings(club.config))) as database:
        database.create()
        log = EventLog(database)
        log.add(Notice("propagation:updated", {"validAt": "long ago"}))
        with closing(Backend(club.config, str(club.tree))) as backend:
            watch = ChangeWatch(backend)
            assert watch.poll() == []
            club.publish(run="2026-07-15T06:00:00Z")
            log.add(Notice("soaring:updated", {"model": "gfs", "from": "the job"}))
            assert [change.detail["from"] for change in watch.poll()] == ["the job"]
            assert watch.poll() == []


def test_metrics_count_by_route_and_show_the_open_streams(site):
    assert urllib3.request("GET", f"{site}healthz").json()["status"] == "ok"
    for name in ("one", "two"):
        urllib3.request("GET", f"{site}data/{name}")
    with closing(Stream(site)):
        text = urllib3.request("GET", f"{site}metrics", headers=WITH_KEY).data.decode()
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["sondecast_http_requests_total", "/data/{path:path}", "404"] == 2
    assert samples[("sondecast_event_streams",)] == 1


def test_a_broken_database_is_a_problem_and_not_ill_health(club, serve):
    (club.folder / "state").mkdir()
    with closing(JobsDatabase(Settings(club.config))) as database:
        (club.folder / "state" / database.url.database).write_text("not a database" * 99)
    site = serve(club.tree, Config(state=club.config.state))
    status = urllib3.request("GET", f"{site}api/status.json", headers=WITH_KEY).json()
    assert status["service"] == "unknown"
    assert f"cannot use the database {club.folder}/state/" in status["alerts"][0]
    assert urllib3.request("GET", f"{site}healthz").status == 200
