"""Keeps what was costly to make."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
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
