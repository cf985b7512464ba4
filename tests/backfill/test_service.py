import shutil
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from sondecast.contacts.contact import SOURCES
from sondecast.jobs.backfill import MOST_QUEUED, run_backfill, seed_backfill
from sondecast.jobs.database import JobsDatabase
from sondecast.jobs.job import Job, Settings
from sondecast.jobs.store import JobStore
from sondecast.standin import faults
from tests.backfill.support import DUCT, FAIR, PLANTED, RAIN, SIGHT, Club
from tests.service.rig import Service, on_both_databases


@pytest.fixture
def service(request, club):
    if sys.platform != "linux":
        pytest.skip("the service's tests run on Linux")
    is_postgresql = getattr(request, "param", None) == "postgresql"
    database = request.getfixturevalue("cluster").new_database() if is_postgresql else None
    service = Service(club.folder, club.server, SimpleNamespace(run=None), database)
    service.configure(propagation={"enabled": False}, seed_seconds=1)
    yield service
    service.kill_all()


def keep_iems_replies(club):
    """A worker would wait a second for each of them."""
    (club.folder / "earlier").mkdir()
    earlier = Club(club.folder / "earlier", club.server)
    earlier.log(SIGHT, DUCT, RAIN)
    earlier.enrich("weather", "iemre", "radar")
    shutil.copytree(earlier.folder / "state/archives", club.folder / "state/archives")


@on_both_databases
def test_an_import_is_backfilled_unasked_through_a_failure_and_a_kill(service, club):
    keep_iems_replies(club)
    is_reached, is_killed = threading.Event(), threading.Event()

    def hold(_):
        is_reached.set()
        is_killed.wait(150)

    club.server.inject(hold, r"20240816.*wrfnatf00\.grib2$")
    club.server.inject(faults.status(403), r"20240817.*wrfnatf00\.grib2\.idx")
    worker = service.start("--queue", "hrrr")
    service.until(lambda: " takes " in service.log)
    assert not service.jobs()
    with club.database() as database:
        assert not database.exists()

    club.log(SIGHT, DUCT, RAIN)
    try:
        service.until(is_reached.is_set)
        worker.kill()
        worker.wait()
    finally:
        is_killed.set()
    assert club.findings()["Q1RAI", "hrrr"].state == "failed"
    assert ("Q1DUC", "hrrr") not in club.findings()

    club.server.heal()
    service.start("--queue", "backfill")

    def is_settled():
        findings = club.findings().values()
        return len(findings) == 3 * len(SOURCES) and all(it.due_at_s is None for it in findings)

    service.until(is_settled)
    assert club.labels() == PLANTED
    assert {it.state for it in club.findings().values()} == {"found", "nothing"}
    worker = service.processes[-1]
    worker.kill()
    worker.wait()

    # With the tables that the worker made: a long log is enqueued a part at a time.
    club.log(*(FAIR.replace("08-16 06", f"07-{1 + n // 24:02} {n % 24:02}") for n in range(70)))
    with closing(JobsDatabase(service.settings)) as jobs, club.database() as contacts:
        job_store = JobStore(jobs)
        for _ in range(2):
            seed_backfill(job_store, contacts, Settings(service.settings.config, club.server.url))
            active = job_store.attempts(["waiting", "running"], ["hrrr"])
            assert len(active) == MOST_QUEUED
            assert len({entry.id.rsplit("-", 2)[0] for entry in active}) == MOST_QUEUED

        # A job that ended without a word, as in a crash, makes way for the others for a while.
        service.configure(propagation={"enabled": False}, retry_seconds=3600)
        job_store.cancel([entry.id for entry in active])
        following = seed_backfill(
            job_store, contacts, Settings(service.settings.config, club.server.url)
        )
        assert sum(job.queue == "hrrr" for job in following) == 70 - MOST_QUEUED


def test_with_backfill_turned_off_nothing_is_enqueued_and_a_waiting_job_fetches_nothing(
    service, club
):
    club.log(SIGHT)
    service.configure(backfill=False)
    with closing(JobsDatabase(service.settings)) as jobs, club.database() as contacts:
        assert seed_backfill(JobStore(jobs), contacts, service.settings) == []
    waiting = Job(kind="backfill", name="hrrr", queue="hrrr", arguments={"moment": "2024-08-16"})
    settings = Settings(service.settings.config, club.server.url)
    assert run_backfill(waiting, settings, print).outcome == "done"
    assert club.findings() == {}
