"""Keeps the server answering when many visitors ask for costly things at once."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Request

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
