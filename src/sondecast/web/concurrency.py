"""Keeps the server answering when many visitors ask for costly things at once."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Generator, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from sondecast.language import tr
from sondecast.web.backend import Backend, Served

Value = TypeVar("Value")

_CLIENT_LEFT = 408


class ResultCache(Generic[Value]):
    """A cache of the ``size`` results that were used last.

    Unlike ``lru_cache``, it makes a value only once when several threads ask for it together.
    """

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._results: OrderedDict[Hashable, Future[Value]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Return the value for ``key``, calling ``make`` if there is none. No failure is kept."""
        mine: Future[Value] = Future()
        with self._lock:
            future = self._results.setdefault(key, mine)
            self._results.move_to_end(key)
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        if future is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                with self._lock:
                    self._results.pop(key, None)
                mine.set_exception(error)
        return future.result()

    def step(self, key: Hashable, make: Callable[[], Value]) -> Generator[bool, None, Value]:
        """Do as ``get``, within the steps of ``Turns``: yield first if there is work to do."""
        if not self.has(key):
            yield True
        return self.get(key, make)

    def has(self, key: Hashable) -> bool:
        """Return whether ``get`` would answer at once."""
        with self._lock:
            return key in self._results and self._results[key].done()


def concurrency_limit(count: int) -> Any:
    """Return a dependency that lets ``count`` requests run a route at once.

    Further requests wait without a thread, so that the other routes still have some.
    """

    def slots(backend: Backend) -> asyncio.Semaphore:
        return asyncio.Semaphore(count)

    async def in_slot(request: Request, backend: Served) -> AsyncIterator[None]:
        async with backend.part(slots):
            # Working for those who have given up would keep a long queue long.
            if await request.is_disconnected():
                raise HTTPException(_CLIENT_LEFT)
            yield

    # The slot is freed after the work, and not when a slow client has read the answer.
    return Depends(in_slot, scope="function")


class Turns:
    """Runs long work in short turns, ``count`` at once, so that each visitor's goes forward.

    The work is an iterator, and a turn ends between two of its steps. Those who wait hold no
    thread, and the work of a visitor who has left goes no further.
    """

    def __init__(self, count: int, most_waiting: int, turn_s: float = 0.0) -> None:
        self._slots, self._turn_s = asyncio.Semaphore(count), turn_s
        self._places = count + most_waiting

    async def finish(self, request: Request, steps: Iterator[object]) -> None:
        """Take turns until the steps run out. Answer 429 if too many are waiting already."""
        with self._place():
            while not await self._turn(request, partial(self._advance, steps)):
                pass

    async def take_one(self, request: Request, steps: Iterator[object]) -> None:
        await self.call(request, partial(self._advance, steps))

    async def call(self, request: Request, work: Callable[[], Value]) -> Value:
        """Do some work that has no steps, in one turn."""
        with self._place():
            return await self._turn(request, work)

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self._places <= 0:
            reason = tr("the server is busy with others' work; try again in a moment")
            raise HTTPException(429, reason, {"Retry-After": "5"})
        self._places -= 1
        try:
            yield
        finally:
            self._places += 1

    async def _turn(self, request: Request, work: Callable[[], Value]) -> Value:
        async with self._slots:
            if await request.is_disconnected():
                raise HTTPException(_CLIENT_LEFT)
            return await run_in_threadpool(work)

    def _advance(self, steps: Iterator[object]) -> bool:
        """Take steps for one turn, and return whether they ran out."""
        ends_at = time.monotonic() + self._turn_s
        return all(time.monotonic() < ends_at for _ in steps)
