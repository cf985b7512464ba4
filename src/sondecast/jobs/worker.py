"""A worker: DBOS hands it jobs, and it runs each in a job process.

Stored jobs are replayed by later versions, so a workflow here must keep its name and the order of
its steps. That is why ``job`` is only one step, which decides everything, and then its enqueues.
"""

import asyncio
import fcntl
import itertools
import logging
import secrets
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from dbos import DBOS, DBOSPortableJSONSerializer

from sondecast.contacts.database import ContactsDatabase
from sondecast.errors import SondecastError, describe
from sondecast.jobs import news
from sondecast.jobs.backfill_seeder import seed_backfill
from sondecast.jobs.board import APPLICATION, VERSION, WORKFLOW, Board, enqueue_options
from sondecast.jobs.causes import TIMED_OUT, cause_of
from sondecast.jobs.database import Database, DatabaseError
from sondecast.jobs.events import EventLog
from sondecast.jobs.heartbeat import Heartbeat
from sondecast.jobs.job import BACKFILL_QUEUES, QUEUES, Job, Result
from sondecast.jobs.news import News
from sondecast.jobs.plan import successors
from sondecast.jobs.processes import Processes
from sondecast.jobs.seeder import seed
from sondecast.jobs.settings import Settings

log = logging.getLogger(__name__)

_GOODBYE_S = 2


class JobFailedError(SondecastError):
    """Raised once a failed job's successors are enqueued, so that its row says what happened."""


class Worker:
    """One for each process. After ``stop`` the process must end, with ``os._exit``."""

    def __init__(self, settings: Settings, queues: Sequence[str]) -> None:
        self._settings, self._queues = settings, queues
        self._database = Database(settings)
        self._database.create()
        self.id = _claim_identity(settings.state)
        self._board, self._events = Board(self._database), EventLog(self._database)
        self._processes, self._stopping = Processes(settings), threading.Event()
        self._contacts, self._seeding = ContactsDatabase(settings.config), threading.Lock()
        limits = settings.config.jobs
        self._in_hand: list[str] = []  # Not a set: a rescued job can come back while it still runs.
        self._heartbeat = Heartbeat(
            self._database, self.id, queues, limits, self._rescue, self._in_hand
        )

    def start(self) -> None:
        self._heartbeat.beat()
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": self.id,
                "system_database_url": self._database.url.render_as_string(hide_password=False),
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        tick = self._register_workflows()
        DBOS.listen_queues(self._queues)
        with self._database.explained():
            DBOS.launch()
            for name, queue in QUEUES.items():
                DBOS.register_queue(
                    name,
                    worker_concurrency=queue.slots,
                    global_concurrency=queue.slots if queue.is_exclusive else None,
                    polling_interval_sec=queue.poll_s,
                    on_conflict="always_update",
                )
            self._schedule(tick)
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()

    def stop(self) -> None:
        """The running jobs stay as they are, for the next start or another worker to take up."""
        self._stopping.set()
        self._processes.stop()

        def say_goodbye() -> None:
            with suppress(DatabaseError):
                self._heartbeat.beat(has_stopped=True)

        goodbye = threading.Thread(target=say_goodbye, daemon=True)
        goodbye.start()
        goodbye.join(_GOODBYE_S)

    def _register_workflows(self) -> Any:
        @DBOS.step(name="run", preemptible=True)
        async def run(stored: dict[str, Any]) -> dict[str, Any]:
            job = msgspec.convert(stored, Job)
            result = await self._run(job)
            following = successors(job, result, self._settings)
            error = f"{result.cause}: {result.detail}" if result.outcome == "failed" else None
            return {"error": error, "following": msgspec.to_builtins(following)}

        @DBOS.workflow(name=WORKFLOW)
        async def job(stored: dict[str, Any]) -> None:
            self._in_hand.append(job_id := DBOS.workflow_id or "")
            try:
                ending = await run(stored)
                for each in ending["following"]:
                    options = enqueue_options(msgspec.convert(each, Job))
                    await DBOS.enqueue_workflow_with_options_async(options, each)
            finally:
                self._in_hand.remove(job_id)
                # The slot is free only once this returns, and would then wait for the next poll.
                for delay_s in (0.02, 0.2):
                    asyncio.get_running_loop().call_later(delay_s, DBOS.wake_queue, stored["queue"])
            if ending["error"]:
                raise JobFailedError(ending["error"])

        @DBOS.step(name="due")
        def due(kind: str) -> None:
            with suppress(DatabaseError):  # Another tick will come.
                if kind == "tidy":
                    self._board.clear_old()
                    self._events.forget_old()
                elif kind == "backfill":
                    self._seed_backfill()
                else:
                    self._board.enqueue(Job.periodic(kind))

        @DBOS.workflow(name="tick")
        def tick(_: Any, kind: Any) -> None:
            due(kind)

        return tick

    def _schedule(self, tick: Any) -> None:
        """Each kind of work is scheduled by the workers that would run it, and begun at once."""
        config = self._settings.config
        seed_s = config.jobs.seed_seconds
        has_map, has_windgrams = config.propagation.enabled, bool(config.soaring.models)
        seeding = f"*/{seed_s} * * * * *" if seed_s < 60 else "* * * * *"
        backfill = next((it for it in BACKFILL_QUEUES if it in self._queues), BACKFILL_QUEUES[0])
        for kind, queue, is_wanted, cron in (
            ("seed", "seeder", has_map, seeding),
            ("backfill", backfill, config.jobs.backfill, seeding),
            ("radar", "propagation", has_map, "*/2 * * * *"),
            ("prune", "propagation", has_map, "*/15 * * * *"),
            ("soaring", "soaring", has_windgrams, "*/15 * * * *"),
            ("tidy", None, True, "*/5 * * * *"),
        ):
            if queue and queue not in self._queues:
                continue
            if not is_wanted:
                DBOS.delete_schedule(kind)
                continue
            DBOS.apply_schedules(
                [{"schedule_name": kind, "workflow_fn": tick, "schedule": cron, "context": kind}]
            )
            if queue and kind in ("seed", "soaring"):
                self._board.enqueue(Job.periodic(kind, is_impatient=True))
                DBOS.wake_queue(queue)
            elif kind == "backfill":
                threading.Thread(target=self._seed_backfill, name=kind, daemon=True).start()

    def _seed_backfill(self) -> None:
        """Not a job itself, so that a service with no contacts has none."""
        if not self._seeding.acquire(blocking=False):
            return
        try:
            jobs = seed_backfill(self._board, self._contacts, self._settings)
            for queue in {job.queue for job in jobs}.intersection(self._queues):
                DBOS.wake_queue(queue)
        except DatabaseError as error:
            log.warning("backfill must wait: %s", error)
        finally:
            self._seeding.release()

    async def _run(self, job: Job) -> Result:
        started_at = time.monotonic()
        try:
            if job.kind == "seed":
                result = await self._seed(job)
            else:
                result = await self._processes.run(job, self._record)
        except Exception as error:
            # Whatever it is, the job must be accounted for, and have its successors.
            result = Result("failed", describe(error), cause_of(error))
        if result.outcome == "failed":
            log.warning("%s failed: %s: %s", job.id, result.cause, result.detail)
            subject = job.kind if job.is_single else job.name
            await self._record(news.failure(subject, result.cause, result.detail))
        elif result.outcome != "done" and not job.waits:
            log.info("%s: not published yet; waiting", job.id)
        elif result.detail:
            log.info("%s: %s (%.1f s)", job.id, result.detail, time.monotonic() - started_at)
        return result

    async def _seed(self, job: Job) -> Result:
        """In the worker itself, as it needs the database, and runs no native code."""
        if not self._settings.config.propagation.enabled:
            return Result("done")
        limit_s = self._settings.config.jobs.timeout_seconds
        is_impatient = job.arguments.get("is_impatient", False)
        seeding = asyncio.to_thread(seed, self._board, self._settings, is_impatient)
        try:
            # A thread cannot be stopped, but it must not keep the only slot from later seeders.
            return await asyncio.wait_for(seeding, limit_s)
        except TimeoutError:
            return Result("failed", f"it was given up after {limit_s:g} s", TIMED_OUT)

    async def _record(self, item: News) -> None:
        while True:
            with suppress(DatabaseError):
                return await asyncio.to_thread(self._events.add, item)
            await asyncio.sleep(1)

    def _keep_beating(self) -> None:
        while not self._stopping.wait(self._settings.config.jobs.heartbeat_seconds):
            try:
                self._heartbeat.beat_and_watch()
            except Exception as error:
                # If this thread ended, our running jobs would be taken from us.
                log.error("the heartbeat failed: %s", describe(error))

    def _rescue(self, worker: str) -> int:
        return len(DBOS.recover_workflows([worker]))


def _claim_identity(state: Path) -> str:
    """A restart gets its old name, and with it its jobs at once. No two live workers share one."""
    folder = state / "workers"
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        file = (folder / str(number)).open("a+")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            continue
        _held_until_exit.append(file)
        file.seek(0)
        if not (token := file.read()):
            print(token := secrets.token_hex(3), end="", file=file, flush=True)
        return f"{socket.gethostname()}-{token}"
    raise AssertionError


_held_until_exit: list[object] = []
