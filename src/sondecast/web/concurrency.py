"""Keeps what was costly to make."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Any, Generic, TypeVar

from fastapi import Depends, HTTPException, Request

from sondecast.web.backend import Backend, Served

Value = TypeVar("Value")


class ResultCache(Generic[Value]):
    """Unlike ``lru_cache``, it makes a value once for a crowd that asks together."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._held: OrderedDict[Hashable, Future[Value]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        mine: Future[Value] = Future()
        with self._lock:
            future = self._held.setdefault(key, mine)
            self._held.move_to_end(key)
            if len(self._held) > self._size:
                self._held.popitem(last=False)
        if future is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                with self._lock:
                    self._held.pop(key, None)
                mine.set_exception(error)
        return future.result()


_CLIENT_LEFT = 408


def concurrency_limit(count: int) -> Any:
    """For a route's ``dependencies``. Further requests wait their turn without a thread."""

    def turns(backend: Backend) -> asyncio.Semaphore:
        return asyncio.Semaphore(count)

    async def in_turn(request: Request, backend: Served) -> AsyncIterator[None]:
        async with backend.part(turns):
            # Working for those who have given up would keep a long queue long.
            if await request.is_disconnected():
                raise HTTPException(_CLIENT_LEFT)
            yield

    # The turn ends with the work, and not when a slow client has read the answer.
    return Depends(in_turn, scope="function")
