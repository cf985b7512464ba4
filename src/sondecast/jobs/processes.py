"""A worker's job processes. They are reused, and they are how a job is really stopped."""

import asyncio
import logging
import os
import signal
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sondecast.jobs import causes
from sondecast.jobs.child import Order
from sondecast.jobs.job import BACKFILL_QUEUES, Job, Result
from sondecast.jobs.news import Ended, LogLine, Message, News
from sondecast.jobs.settings import Settings

log = logging.getLogger(__name__)

_LONGEST_MESSAGE_BYTES = 16 * 2**20
_BACKFILL_NICENESS = 10
# Longer than the gap between two cycles of windgrams.
_RETIRED_AFTER_IDLE_S = 20 * 60
# This bounds whatever a native library leaks.
_RETIRED_AFTER_JOBS = 500


@dataclass(eq=False)
class _Child:
    process: Process
    niceness: int
    jobs: int = 0
    idle_since: float = 0.0

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


class Processes:
    """All but ``stop`` runs on one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._has_stopped = False

    async def run(self, job: Job, on_news: Callable[[News], Awaitable[None]]) -> Result:
        """Being cancelled kills the job's process."""
        await self._wait_if_stopped()
        child = await self._take(_BACKFILL_NICENESS * (job.queue in BACKFILL_QUEUES))
        timeout_s, result = self._settings.config.jobs.timeout_seconds, None
        try:
            async with asyncio.timeout(timeout_s):
                result = await self._converse(child, job, on_news)
        except TimeoutError:
            return Result("failed", f"it was stopped after {timeout_s:g} s", causes.TIMED_OUT)
        finally:
            self._busy.discard(child)
            child.jobs, child.idle_since = child.jobs + 1, time.monotonic()
            if result and child.jobs < _RETIRED_AFTER_JOBS:
                self._idle.append(child)
            else:
                child.kill()
        await self._wait_if_stopped()
        return result or Result("failed", _death(await child.process.wait()), causes.CRASHED)

    def stop(self) -> None:
        self._has_stopped = True
        for child in (*self._busy.copy(), *self._idle):
            child.kill()

    async def _wait_if_stopped(self) -> None:
        """Our own exit is not the job's failure, and another worker may already have the job."""
        if self._has_stopped:
            await asyncio.Future()

    async def _take(self, niceness: int) -> _Child:
        for each in [*self._idle]:
            is_dead = each.process.returncode is not None
            if is_dead or time.monotonic() - each.idle_since > _RETIRED_AFTER_IDLE_S:
                self._idle.remove(each)
                if not is_dead:
                    each.kill()
        # The last one used, so that those which a busy spell added can retire.
        if child := next((c for c in reversed(self._idle) if c.niceness == niceness), None):
            self._idle.remove(child)
        else:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "sondecast.jobs.child", str(niceness)),
                stdin=PIPE,
                stdout=PIPE,
                start_new_session=True,
                limit=_LONGEST_MESSAGE_BYTES,
            )
            child = _Child(process, niceness)
        self._busy.add(child)
        return child

    async def _converse(
        self, child: _Child, job: Job, on_news: Callable[[News], Awaitable[None]]
    ) -> Result | None:
        """``None`` if the process died."""
        orders, messages = child.process.stdin, child.process.stdout
        assert orders
        assert messages
        orders.write(msgspec.json.encode(Order(job, self._settings)) + b"\n")
        while (line := await messages.readline()).endswith(b"\n"):
            match msgspec.json.decode(line, type=Message):
                case Ended(result):
                    return result
                case LogLine(level, text):
                    log.log(level, "%s: %s", job.name, text)
                case News() as news:
                    await on_news(news)
        return None


def _death(status: int) -> str:
    if status >= 0:
        return f"its process ended with status {status}"
    hint = ", as when memory runs out" if status == -signal.SIGKILL else ""
    return f"its process died of {signal.Signals(-status).name}{hint}"
