import os
import random
import resource
import signal
import threading
import time

import pytest

from sondecast.standin import faults
from tests.service.rig import (
    HOUR,
    PATIENCE_S,
    children,
    is_running,
    on_both_databases,
    on_postgresql,
)

BEATS = {"heartbeat_seconds": 0.5, "rescue_seconds": 4}


@on_both_databases
@pytest.mark.exhaustive
def test_under_repeated_kills_a_sweep_completes_and_no_finished_hour_is_fetched_again(service):
    service.configure(propagation={"last_hour": 11}, max_attempts=1)
    service.server.inject(faults.slow(latency_s=0.1), r"\.idx")
    dice, fetched_when_finished, kills = random.Random(6), {}, 0
    while len(done := service.hours()) < 12:
        fetched_when_finished = {h: service.fetched()[h] for h in done} | fetched_when_finished
        worker = service.start()
        service.until(lambda done=done: len(service.hours()) >= min(12, len(done) + 3))
        time.sleep(dice.uniform(0, 0.3))
        processes = children(worker)
        worker.kill()
        worker.wait()
        while any(map(is_running, processes)):
            time.sleep(0.02)
        kills += 1
    service.start()
    service.until(lambda: service.announced() == list(range(12)))
    assert kills >= 2
    assert fetched_when_finished.items() <= service.fetched().items()
    assert not service.jobs("failed", prefix="hour")
    assert len(service.status()["workers"]) == 1, "each restart took up the same name"


def test_sigterm_to_every_process_ends_them_at_once_and_costs_no_attempt(service):
    service.server.inject(faults.stalled, "wrfnatf02")
    worker = service.start()
    service.until(lambda: service.fetched()[2])
    for pid in (*(processes := children(worker)), worker.pid):
        os.kill(pid, signal.SIGTERM)
    assert worker.wait() == 0
    status = service.status()
    assert status["service"] == "stopped"
    assert "no worker is running" in service.command("status", "--check", exits=1)

    service.server.heal()
    service.start()
    service.until_published(range(4))
    assert not any(map(is_running, processes))
    assert [hour["attempts"] for hour in service.status()["sweep"]["hours"]] == [1, 1, 1, 1]


@on_postgresql
@pytest.mark.exhaustive
def test_two_workers_share_the_work_and_one_finishes_what_the_other_died_in(service, bucket):
    service.configure(output=bucket, propagation={"last_hour": 12}, **BEATS)
    service.server.inject(faults.stalled, "wrfnatf09")
    machines = {name: service.start("--state", name) for name in ("a", "b")}
    service.until(lambda: service.fetched()[9] and service.log.count(" takes every queue") == 2)
    # Far longer than a rescue takes: a job that is alive is left alone.
    time.sleep(BEATS["rescue_seconds"] + 2)
    assert (service.fetched()[9], "rescued" in service.log) == (1, False)

    holder = service.jobs()[f"{service.name(9)}-a1"].worker
    (name,) = (
        n for n in machines if holder.endswith((service.folder / n / "workers/1").read_text())
    )
    service.server.heal()
    machines[name].kill()
    service.until_published(range(13))
    service.until(lambda: service.announced() == list(range(13)))
    assert f"job(s) of the worker {holder}, which has been silent" in service.log
    assert len({entry.worker for entry in service.jobs("done", prefix="hour").values()}) == 2
    assert service.fetched() == dict.fromkeys(range(13), 1) | {9: 2}


@on_postgresql
@pytest.mark.exhaustive
def test_the_database_going_away_for_ten_seconds_loses_nothing(service, cluster):
    service.configure(propagation={"last_hour": 8}, max_attempts=1, **BEATS)
    service.server.inject(faults.slow(latency_s=2), r"wrfnatf04\.grib2\.idx")
    workers = [service.start("--state", name) for name in ("a", "b")]
    service.until(lambda: service.fetched()[4] and service.log.count(" takes every queue") == 2)
    cluster.stop()
    try:
        status = service.status()
        time.sleep(10)
    finally:
        cluster.start()
    assert status["service"] == "unknown"
    assert status["alerts"][0].startswith(
        "the jobs are out of reach: cannot use the database postgresql://tests@127.0.0.1"
    )
    service.until(lambda: service.announced() == list(range(9)))
    assert service.fetched() == dict.fromkeys(range(9), 1)
    assert [worker.poll() for worker in workers] == [None, None]
    assert ("rescued" in service.log, "Traceback" in service.log) == (False, False)
    assert "the database is back" in service.log


def test_a_job_that_ends_while_the_disk_is_full_does_not_shut_out_later_ones(service):
    service.configure(heartbeat_seconds=0.5, rescue_seconds=2, seed_seconds=1)
    service.provider.runs = {service.run - 2 * HOUR}
    worker = service.start("--queue", "seeder")
    service.until(lambda: "enqueued hour" in service.log)
    arrived, released = threading.Event(), threading.Event()

    def hold(_):
        arrived.set()
        released.wait(PATIENCE_S)

    service.server.inject(hold, method="HEAD")
    service.until(arrived.is_set)
    # The log still has room, and the database's journal has none.
    room = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (30_000, room[1]))
    released.set()
    service.until(lambda: "cannot use the database" in service.log)
    time.sleep(1)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, room)
    for run in (service.run - HOUR, service.run):  # The second needs a new tick.
        service.provider.runs.add(run)
        service.until(lambda run=run: f"enqueued {service.name(0, run)}" in service.log)
