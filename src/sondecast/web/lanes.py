"""Work that is too long for one request: a short queue for one thread, with results kept."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, TypeVar

from fastapi import HTTPException

from sondecast.language import marked, tr, tr_later
from sondecast.web.backend import Backend

Value = TypeVar("Value")

_POLL_S = 0.02
# A page asks again every two seconds or so.
_ABANDONED_S = 10.0
_WAITING = marked("Waiting for other work")


@dataclass(eq=False)
class Job(Generic[Value]):
    """One piece of work, and how far it has come."""

    key: Hashable
    number: int
    backend: Backend
    future: Future[Value] = field(init=False)
    doing: str = _WAITING
    """A marked message."""
    done: int = 0
    total: int = 0
    kept_s: float = math.inf
    """How long after it was first asked for the result stands."""
    made_s: float = field(default_factory=time.monotonic)
    asked_s: float = field(default_factory=time.monotonic)

    @contextmanager
    def progress(self, what: str, total: int) -> Iterator[Callable[[], None]]:
        """Yield a function to call after each item. It ends the work if the server is stopping."""

        def advance() -> None:
            if self.backend.is_stopping:
                raise HTTPException(503, tr_later("the server is stopping"))
            self.done += 1

        self.doing, self.done, self.total = what, 0, total
        yield advance


class Lane(Generic[Value]):
    """Runs one job at a time. Requests wait without a thread, and only the event loop may call it.

    Equal requests share a job. When ``most_waiting`` are unfinished, another is refused at once.
    A job serves readers of any language, so its result and its failure must not be worded yet.
    """

    def __init__(self, backend: Backend, most_waiting: int, most_kept: int) -> None:
        self._backend, self._most_waiting, self._most_kept = backend, most_waiting, most_kept
        self._jobs: OrderedDict[Hashable, Job[Value]] = OrderedDict()
        self._numbers, self._thread = count(), ThreadPoolExecutor(1)

    def job(self, key: Hashable, make: Callable[[Job[Value]], Value]) -> Job[Value]:
        """Return the job for a key, starting one if need be. Raises the answer 429."""
        job = self._jobs.get(key)
        if not job or (job.future.done() and time.monotonic() - job.made_s > job.kept_s):
            if sum(not it.future.done() for it in self._jobs.values()) >= self._most_waiting:
                reason = tr("the server is busy with other places; try again in a moment")
                raise HTTPException(429, reason, {"Retry-After": "5"})
            job = self._jobs[key] = Job(key, next(self._numbers), self._backend)
            job.future = self._thread.submit(self._run, job, make)
        job.asked_s = time.monotonic()
        self._jobs.move_to_end(key)
        for old in [it for it in self._jobs.values() if it.future.done()][: -self._most_kept]:
            del self._jobs[old.key]
        return job

    async def has_finished(self, job: Job[Value], within_s: float) -> bool:
        """Wait a while for a job. One that failed is forgotten, once a request has seen that."""
        deadline_s = time.monotonic() + within_s
        while not job.future.done():
            if time.monotonic() >= deadline_s:
                return False
            await asyncio.sleep(_POLL_S)
        if job.future.exception() and self._jobs.get(job.key) is job:
            del self._jobs[job.key]
        return True

    def _run(self, job: Job[Value], make: Callable[[Job[Value]], Value]) -> Value:
        job.doing = marked("Working")
        try:
            if self._backend.is_stopping or time.monotonic() - job.asked_s > _ABANDONED_S:
                job.kept_s = 0
                raise HTTPException(503, tr_later("the work was dropped; ask again"))
            return make(job)
        except Exception:
            # If its visitor has left, a later one must not be given an old failure.
            job.kept_s = min(job.kept_s, time.monotonic() - job.made_s + _ABANDONED_S)
            raise
