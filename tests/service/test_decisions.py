"""The seeder, the heartbeat and the status, in this process, on rows that a test lays down."""

import asyncio
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from dbos import run_dbos_database_migrations

from sondecast.cli import sondecast
from sondecast.config import Jobs, MapSchedule, MapSettings
from sondecast.config.file import load_config
from sondecast.contacts.database import ContactsDatabase
from sondecast.contract.maps import MAP_KINDS
from sondecast.feeds.hosts import QUOTAS
from sondecast.jobs.database import WORKERS, JobsDatabase
from sondecast.jobs.events import EventLog, FailingActivities
from sondecast.jobs.heartbeat import Heartbeat
from sondecast.jobs.job import QUEUES, Job, Result, Settings
from sondecast.jobs.map_work import run_hour, run_prune
from sondecast.jobs.notices import CYCLE, Notice
from sondecast.jobs.processes import ProcessPool
from sondecast.jobs.seeder import seed, successors
from sondecast.jobs.soaring_work import run_soaring
from sondecast.jobs.store import JobStore
from sondecast.jobs.worker import Timetable, Worker
from sondecast.maps.store import MapStore
from sondecast.radio.map_kind import PROPAGATION
from sondecast.sites.configured import current_sites
from sondecast.standin import Server, faults
from sondecast.wire.routing import Gate
from tests.builds.rig import SITES
from tests.contacts.logbook import adif, imported
from tests.propagation.test_store import tiny_hour
from tests.service.rig import HOUR, Provider, Service


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    file = tmp_path_factory.mktemp("schema") / "jobs.sqlite"
    run_dbos_database_migrations(f"sqlite:///{file}")
    return file


class Rows(Service):
    """A service with no worker."""

    def open(self, empty_database):
        self.settings.state.mkdir()
        shutil.copy(empty_database, self.settings.state)
        self.database = JobsDatabase(self.settings)
        self.database.create()
        return closing(self.database)

    def lay(self, job, status="SUCCESS", worker="ours"):
        JobStore(self.database).enqueue(job)
        table = self.database.dbos_table(
            "workflow_status", "workflow_uuid", "status", "executor_id", "deduplication_id"
        )
        row = {"status": status, "executor_id": worker, "deduplication_id": None}
        with self.database.transaction() as connection:
            connection.execute(sa.update(table).filter_by(workflow_uuid=job.id).values(row))
        return job.id

    @property
    def mirrored(self):
        return Settings(self.settings.config, self.server.url)

    def seed(self):
        return seed(JobStore(self.database), self.mirrored, False, EventLog(self.database).add)

    def heartbeat(self, name, rescued=None, running_ids=()):
        """Gives a function that lets so many seconds pass, with the usual beat in every ten."""
        now_s = [0]

        def rescue(worker):
            rescued.append((worker, now_s[0]))
            return 1

        heartbeat = Heartbeat(
            self.database, name, [], Jobs(), rescue, running_ids, lambda: now_s[0]
        )

        def live(seconds, step_s=10):
            for _ in range(seconds // step_s):
                now_s[0] += step_s
                heartbeat.beat_and_watch()

        return live


@pytest.fixture(scope="module")
def server():
    provider = Provider()
    with Server(provider.resolve) as server:
        yield server, provider


@pytest.fixture
def rows(tmp_path, empty_database, server):
    rows = Rows(tmp_path, *server, None)
    rows.provider.runs = set()
    with rows.open(empty_database):
        yield rows


def test_a_silent_worker_is_rescued_after_a_minute_and_a_beating_one_never(rows):
    rows.lay(Job.hour(rows.run, 0), "PENDING", "silent")
    rows.lay(Job.hour(rows.run, 1), "PENDING", "beating")
    ours = rows.heartbeat("ours", rescued := [])
    beating = rows.heartbeat("beating", [], {f"{rows.name(1)}-a1"})
    for _ in range(7):
        beating(10)
        ours(10)
    assert rescued == [("silent", 70)]


def test_a_worker_that_was_itself_frozen_takes_nobody_for_dead(rows):
    rows.lay(Job.hour(rows.run, 0), "PENDING", "other")
    ours = rows.heartbeat("ours", rescued := [])
    ours(50)
    ours(300, step_s=300)
    ours(50)
    assert rescued == []


def test_a_worker_queues_again_a_job_that_it_dropped_but_not_one_that_it_runs(rows):
    dropped, kept = (rows.lay(Job.hour(rows.run, hour), "PENDING") for hour in (0, 1))
    ours = rows.heartbeat("ours", running_ids={kept})
    ours(50)
    assert rows.jobs("running").keys() == {dropped, kept}
    ours(100)
    assert rows.jobs("running").keys() == {kept}
    entry = rows.jobs("waiting")[dropped]
    assert (entry.queue, entry.priority) == ("propagation", 1)


@pytest.mark.parametrize(
    ("last_hour", "hours_later", "state"),
    [(48, 2, "waiting"), (48, 7, "cancelled"), (18, 2, "cancelled"), (18, 1, "waiting")],
)
def test_a_chain_is_cancelled_only_once_newer_runs_make_it_needless(
    rows, last_hour, hours_later, state
):
    rows.configure(propagation={"last_hour": last_hour})
    long_run = rows.run.replace(hour=12) + 24 * HOUR
    link = rows.lay(Job.hour(long_run, 10), "ENQUEUED")
    rows.lay(Job.hour(long_run + hours_later * HOUR, 0), "ENQUEUED")
    rows.seed()
    assert rows.jobs()[link].state == state


def test_a_fault_in_the_worker_itself_costs_one_attempt_and_is_recorded(rows, monkeypatch):
    async def garbled(*_):
        raise ValueError("a garbled message")

    monkeypatch.setattr(ProcessPool, "run", garbled)
    job, worker = Job.hour(rows.run, 1), Worker(rows.settings, [])
    with closing(worker._database):
        result = asyncio.run(worker._run(job))
    assert [it.id for it in successors(job, result, rows.settings)] == [f"{rows.name(1)}-a2"]
    assert [group["cause"] for group in rows.status()["failures"]] == ["a fault of ours"]


def test_a_worker_that_is_stopping_starts_no_more_processes(rows, monkeypatch):
    async def is_left_waiting():
        (processes := ProcessPool(rows.settings)).stop()
        job = asyncio.create_task(processes.run(Job.periodic("prune"), None))
        await asyncio.sleep(0)
        return not job.done()

    monkeypatch.delattr(asyncio, "create_subprocess_exec")
    assert asyncio.run(is_left_waiting())


def test_raising_last_hour_lengthens_the_finished_sweep(rows):
    rows.lay(Job.hour(rows.run, 3))
    rows.seed()
    assert not rows.jobs("waiting", prefix=rows.name(4))
    rows.configure(propagation={"last_hour": 6})
    rows.seed()
    assert rows.jobs("waiting", prefix=rows.name(4))


SPARSE = replace(
    PROPAGATION,
    folder="sparse",
    models={replace(PROPAGATION.feed, slug="sparse", forecast_hours=(3, 6, 12)): MapSchedule()},
    settings=lambda _: MapSettings(last_hour=12),
)


def test_each_map_has_its_own_chain_and_gaps_in_its_own_steps(rows, monkeypatch):
    monkeypatch.setitem(MAP_KINDS, "sparse", f"{__name__}:SPARSE")
    rows.lay(Job.hour(rows.run, 3, plan_name="sparse", attempt=3), "ERROR")
    rows.lay(Job.hour(rows.run, 0), "ENQUEUED")
    seed(JobStore(rows.database), rows.mirrored, True, lambda _: None)
    sparse = f"hour-sparse-{rows.run:%Y%m%d%H}"
    assert {name: it.queue for name, it in rows.jobs("waiting").items()} == {
        f"{rows.name(0)}-a1": "propagation",
        f"{sparse}-f03-a4": "gaps",
        f"{sparse}-f06-a1": "propagation",
    }


def test_every_kind_of_map_has_its_own_age_and_its_own_problem(rows, monkeypatch):
    monkeypatch.setitem(MAP_KINDS, "sparse", f"{__name__}:SPARSE")
    rows.heartbeat("ours")(10)
    failing = FailingActivities(rows.database)
    for _ in range(2):
        failing.note(Job.hour(rows.run, 3, plan_name="sparse").activity, "timed out", "after 9 s")
    failing.clear([Job.hour(rows.run, 3).activity])
    status = rows.status()
    assert [feed["slug"] for feed in status["feeds"]] == ["hrrr-native", "sparse"]
    assert status["headlines"][-1] == "sparse: timed out"


def test_each_model_has_its_own_sweep_and_only_the_one_that_is_missing_is_reported(rows):
    rows.configure(propagation={"models": ["hrrr-native", "gfs"], "last_hour": 3})
    rows.provider.runs = {rows.run}
    rows.server.inject(faults.absent, "gfs", method=None)
    try:
        work(rows, Job.periodic("seed"), Job.periodic("seed"))
    finally:
        rows.server.heal()
    assert rows.status()["headlines"] == ["propagation-gfs: not published by the provider"]
    rows.lay(Job.hour(rows.run, 3, plan_name="propagation-gfs"), "ERROR")
    status = rows.status()
    sweeps = [(it["model"], len(it["hours"])) for it in status["sweeps"]]
    assert (sweeps, status["sweep"]) == ([("hrrr-native", 4), ("gfs", 2)], status["sweeps"][0])
    assert [(gap["model"], gap["forecastHour"]) for gap in status["gaps"]] == [("gfs", 3)]


def test_a_problem_from_when_there_were_two_models_ends_when_the_one_left_works(rows):
    rows.configure(propagation={"models": ["hrrr-native", "gfs"], "last_hour": 3})
    rows.server.inject(faults.absent, "gfs", method=None)
    try:
        work(rows, Job.periodic("seed"), Job.periodic("seed"))
    finally:
        rows.server.heal()
    assert len(rows.status()["headlines"]) == 2
    rows.configure(propagation={"models": ["hrrr-native"]})
    assert rows.status()["headlines"] == ["hrrr-native: not published by the provider"]
    rows.provider.runs = {rows.run}
    work(rows, Job.periodic("seed"))
    assert rows.status()["headlines"] == []


def test_a_model_that_the_settings_no_longer_have_leaves_the_map(rows):
    store, told = MapStore(PROPAGATION, rows.settings.output), []
    for step, model in enumerate(("icon-d2", "gfs", "local")):
        hour, files = tiny_hour(store, rows.run, step + 3)
        store.add_hour(msgspec.structs.replace(hour, model=model), files)

    def left_with(**settings):
        rows.configure(propagation=settings)
        run_prune(Job.periodic("prune"), rows.settings, told.append)
        return [hour.model for hour in store.manifest().hours]

    assert left_with(enabled=False) == ["icon-d2", "gfs", "local"]
    assert left_with(models=["gfs"]) == ["gfs", "local"]
    assert (len(store.folders()), [it.name for it in told]) == (2, ["propagation:updated"])


def test_a_restart_without_a_model_has_it_pruned_at_once(rows):
    store = MapStore(PROPAGATION, rows.settings.output)
    hour, files = tiny_hour(store, rows.run, 3)
    store.add_hour(msgspec.structs.replace(hour, model="gfs"), files)
    for models, prunings in (["hrrr-native", "gfs"], 0), (["hrrr-native"], 1):
        rows.configure(propagation={"models": models})
        seed(JobStore(rows.database), rows.mirrored, True, lambda _: None)
        assert len(rows.jobs(prefix="prune")) == prunings


def test_radar_goes_before_the_chains_of_which_two_would_fill_every_slot(rows):
    link, radar = Job.hour(rows.run, 1), Job.periodic("radar")
    for job in (link, radar):
        rows.lay(job, "ENQUEUED")
    stored = rows.jobs()
    assert stored[radar.id].priority < stored[link.id].priority
    first_releases = msgspec.structs.replace(link, priority=0)
    assert (stored[link.id].is_link, first_releases.is_link) == (True, True)


def test_a_run_that_was_begun_is_still_fetched_after_every_hours_is_raised(rows):
    run = rows.run - HOUR * (rows.run.hour == 0)
    rows.provider.runs = {run}
    rows.configure(propagation={"every_hours": 24})
    run_hour(Job.hour(run, 1), rows.mirrored, lambda _: None)
    assert rows.hours(run) == {1}


def test_what_was_turned_off_ends_quietly_and_raises_no_alarm(rows):
    rows.provider.runs = {old := rows.run - 6 * HOUR}
    run_hour(Job.hour(old, 0), rows.mirrored, lambda _: None)
    rows.lay(Job.hour(rows.run, 0), "ERROR")
    rows.heartbeat("ours")(10)
    status = rows.status()
    assert (len(status["gaps"]), status["alerts"][-1][:26]) == (1, "hrrr-native: nothing newer")

    rows.configure(propagation={"enabled": False})
    status = rows.status()
    assert status["gaps"] == []
    assert not [problem for problem in status["alerts"] if "hrrr" in problem]
    assert successors(Job.hour(rows.run, 1), Result("done"), rows.settings) == []
    assert run_soaring(Job.periodic("soaring"), rows.mirrored, print).outcome == "done"


def work(rows, *jobs):
    """As a worker would, in its own process or a job's, and with what it records."""
    worker = Worker(rows.mirrored, [*QUEUES])
    worker._heartbeat.beat()

    async def run_all():
        results = [await worker._run(job) for job in jobs]
        worker._processes.stop()
        for child in worker._processes._idle:
            await child.process.wait()
        return results

    with closing(worker._database):
        return asyncio.run(run_all())


def test_a_map_that_finds_no_run_is_a_problem_at_the_second_look(rows):
    rows.configure(propagation={"every_hours": 24})
    work(rows, Job.periodic("seed"))
    assert rows.status()["alerts"] == []
    work(rows, Job.periodic("seed"))
    (problem,) = rows.status()["alerts"]
    assert problem.startswith("hrrr-native: not published by the provider: ")


def test_a_provider_that_answers_503_is_counted_and_reported_until_it_recovers(
    rows, short_pauses, monkeypatch
):
    monkeypatch.delitem(QUOTAS, "nomads.ncep.noaa.gov")  # Its pace would only slow the test.
    rows.provider.runs = {rows.run}
    rows.configure(seed_seconds=60)
    rows.server.requests.clear()
    rows.server.inject(faults.status(503), method=None)
    try:
        work(rows, Job.periodic("seed"), Job.periodic("seed"))
    finally:
        rows.server.heal()
    status = rows.status()
    assert sum(row["failures"] for row in status["transport"]) == len(rows.server.requests)
    assert len({re.search(r"t\d\dz", it.path)[0] for it in rows.server.requests}) <= 3
    assert status["headlines"] == ["hrrr-native: HTTP 503 from the provider"]
    assert status["problemTopics"] == ["map"]
    minute = datetime.fromisoformat(status["generatedAt"]) + timedelta(minutes=1)
    assert status["alerts"][0].endswith(
        "(2 failures in a row). The fault is the provider's; if it lasts, run `sondecast doctor`. "
        f"The next try is at {minute:%H:%M}:00 UTC."
    )
    rows.command("status", "--check", exits=1)

    work(rows, Job.periodic("seed"))
    assert not [problem for problem in rows.status()["alerts"] if "503" in problem]


def test_a_first_run_that_spans_several_jobs_is_a_problem_only_if_it_never_ends(rows):
    rows.configure(["gfs"], propagation={"enabled": False})

    def alerts_after(cycles):
        for _ in range(cycles):
            EventLog(rows.database).add(Notice(CYCLE, {"gfs": "unfinished"}))
        return [problem for problem in rows.status()["alerts"] if "gfs" in problem]

    assert alerts_after(7) == []
    assert "a run is being fetched" in rows.command("status")
    assert "give it a shorter schedule" in alerts_after(1)[0]


def test_a_target_that_refuses_everything_costs_only_the_upload_and_is_reported(rows):
    (rows.folder / "sites.json").write_text(json.dumps({"schemaVersion": 2, "sites": SITES}))
    rows.configure(models=["raqdps"], propagation={"enabled": False})
    with (rows.folder / "sondecast.toml").open("a") as config:
        config.write(f'publish.to = "{rows.server.url}/git.example/a.git?access_token=hunter2"\n')
    rows.settings = Settings.of(load_config(rows.folder / "sondecast.toml"))
    rows.server.inject(faults.status(403), "git.example")
    try:
        work(rows, Job.periodic("soaring"))
    finally:
        rows.server.heal()
    assert [event["model"] for event in rows.events("soaring:updated")] == ["raqdps"]
    status = rows.status()
    assert status["headlines"] == ["windgrams: the upload failed"]
    assert status["problemTopics"] == ["soaring"]
    assert re.search("403.*its credentials.*The next try is at", status["alerts"][0])
    assert "hunter2" not in str(status)


def test_a_broken_launch_list_is_a_problem_while_its_last_good_copy_is_built(rows):
    sites = rows.folder / "sites.json"
    sites.write_text(sound := json.dumps({"schemaVersion": 2, "sites": SITES}))
    rows.configure(models=["raqdps"], propagation={"enabled": False})
    current_sites(rows.settings.config)
    sites.write_text("{")
    work(rows, Job.periodic("soaring"))
    assert [event["model"] for event in rows.events("soaring:updated")] == ["raqdps"]
    (problem,) = rows.status()["alerts"]
    assert re.match("launches: .*not valid JSON.*last good copy", problem)
    sites.write_text(sound)
    work(rows, Job.periodic("soaring"))
    assert rows.status()["alerts"] == []


def test_a_damaged_logbook_is_a_problem_wherever_the_damage_is(rows):
    with closing(ContactsDatabase(rows.settings.config)) as logbook:
        logbook.migrate()
        imported(logbook, rows.folder, "".join(adif(call=f"Q{n}C") for n in range(200)))
    sound = logbook.file.read_bytes()
    for at in (0, len(sound) - 4096):
        logbook.file.write_bytes(sound[:at] + b"\xff" * 4096 + sound[at + 4096 :])
        (problem,) = (it for it in rows.status()["alerts"] if it.startswith("logbook: "))
        assert "restore a backup" in problem
    logbook.file.write_bytes(sound)
    assert "logbook" not in str(rows.status()["headlines"])


def test_a_full_disk_is_named_and_its_silent_worker_is_not_called_absent(rows, monkeypatch):
    work(rows)
    with rows.database.transaction() as connection:
        connection.execute(sa.update(WORKERS).values(seen_at_s=WORKERS.c.seen_at_s - 100))
    full = shutil.disk_usage(rows.folder)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert rows.status()["headlines"] == [
        "the disk is full",
        "a worker is running, but records nothing",
    ]


def test_a_deleted_job_database_is_no_service_that_never_ran(rows):
    work(rows)
    rows.database.file.unlink()
    assert "the job database is gone" in rows.command("status", "--check", exits=1)


def test_whatever_the_clock_does_a_chore_comes_once_a_period_among_all_workers(rows):
    now_s = [1_800_000_000]
    workers = [Timetable(rows.database, {"radar": 120}, lambda: now_s[0]) for _ in range(2)]

    def ticks_after(*steps_s):
        count = 0
        for step_s in steps_s:
            now_s[0] += step_s
            count += sum(worker.is_due("radar") for worker in workers)
        return count

    ten_minutes = [10] * 60
    assert ticks_after(*ten_minutes) == 5
    assert ticks_after(6 * 3600, 1, 1) == 1
    assert ticks_after(-6 * 3600, *ten_minutes) == 1 + 5
    assert ticks_after(-1200, *ten_minutes) == 1 + 5


def test_what_a_fast_clock_put_off_is_not_left_for_hours(rows):
    table = rows.database.dbos_table(
        "workflow_status", "workflow_uuid", "delay_until_epoch_ms", "updated_at"
    )
    job_store, ahead_ms = JobStore(rows.database), 1000 * int(time.time() + 6 * 3600)
    waiting, honest = (job_store.enqueue(Job.hour(rows.run, n).again(600)) for n in (1, 2))
    gap = rows.lay(Job.hour(rows.run, 0), "ERROR")
    with rows.database.transaction() as connection:
        misdated = sa.update(table).where(table.c.workflow_uuid != honest)
        connection.execute(misdated.values(delay_until_epoch_ms=ahead_ms, updated_at=ahead_ms))
    assert job_store.hurry_misdated() == [waiting]
    assert rows.jobs()[waiting].due_at <= datetime.now(UTC)
    rows.seed()
    assert rows.jobs()[gap.replace("-a1", "-a2")].queue == "gaps"


def test_sweeps_that_newer_runs_keep_overtaking_are_a_problem_until_one_ends(rows):
    def alerts():
        return [problem for problem in rows.status()["alerts"] if "overtook" in problem]

    for number in range(5):
        assert alerts() == []
        rows.lay(Job.hour(rows.run + number * HOUR, 2), "ENQUEUED")
        rows.seed()
    (problem,) = alerts()
    assert problem.startswith("hrrr-native: newer runs overtook the last 3 sweeps by hour 2")
    rows.lay(Job.hour(rows.run + 4 * HOUR, 3))
    assert alerts() == []


def test_the_status_calls_no_lost_hour_published_and_no_dead_workers_job_running(rows):
    rows.lay(Job.hour(rows.run, 0))
    rows.lay(Job.hour(rows.run, 1), "PENDING", "dead")
    assert rows.sweep() == ["failed", "queued", "ahead", "ahead"]
    queue = rows.status()["queues"][0]
    assert (queue["running"], queue["waiting"]) == (0, 1)


def test_retrying_after_an_outage_revives_no_chain_and_repeats_each_chore_once(rows):
    rows.lay(Job.hour(rows.run, 1), "ERROR")
    for _ in range(5):
        rows.lay(Job.periodic("radar"), "ERROR")
    assert len(rows.command("jobs", "retry", "--failed").splitlines()) == 2
    retried = JobStore(rows.database).job(f"{rows.name(1)}-a2")
    assert successors(retried, Result("done"), rows.settings) == []


def test_jobs_takes_its_options_before_the_subcommand_or_with_none(rows):
    job_id = rows.lay(Job.hour(rows.run, 1), "ENQUEUED")
    assert job_id in rows.command("jobs")
    flags = "--config", str(rows.folder / "sondecast.toml")
    listed = CliRunner().invoke(sondecast, ["jobs", *flags, "list", "--json"])
    assert [entry["id"] for entry in json.loads(listed.stdout)] == [job_id]


def test_a_monitor_that_looks_in_an_empty_folder_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(sondecast, ["status", "--check"]).exit_code == 1


def test_a_process_frozen_at_a_gate_does_not_shut_it_for_the_others(tmp_path):
    frozen = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(frozen, fcntl.LOCK_EX)
    gate = Gate(1, tmp_path)
    with gate.slot(lambda _: None), (tmp_path / "0").open() as slot, pytest.raises(BlockingIOError):
        fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(frozen)


def test_any_librarys_complaint_is_one_line_that_keeps_its_cause():
    script = """
import logging, traceback, warnings
from sondecast.jobs.service import log_in_lines
log_in_lines()
warnings.warn("a call is deprecated")
for _ in range(3):
    try:
        raise OSError("disk full")
    except OSError:
        logging.getLogger("sqlalchemy.pool").exception("reset failed")
        logging.getLogger("dbos").warning("a schedule failed: " + traceback.format_exc())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert [line[29:] for line in done.stderr.splitlines()] == [
        "<string>:5: UserWarning: a call is deprecated",
        "reset failed OSError('disk full')",
        "a schedule failed: OSError: disk full",
    ]
