"""End the requests that outlive their deadlines, or that are cancelled."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from urllib3.connection import HTTPConnection, HTTPSConnection

_CHECK_EVERY_S = 0.2
_this_thread = threading.local()


@dataclass(eq=False)
class _Watch:
    deadline: float
    sock: socket.socket | None = None
    expired: bool = False


class Watchdog:
    """Shuts the socket of any request that outlives its deadline, which ends its blocked read.

    Socket timeouts alone never catch a reply that trickles.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: set[_Watch] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._patrol, name="wire-watchdog", daemon=True).start()

    @contextmanager
    def watching(self, seconds: float) -> Iterator[_Watch]:
        watch = _this_thread.watch = _Watch(time.monotonic() + seconds)
        with self._lock:
            self._watches.add(watch)
        try:
            yield watch
        finally:
            with self._lock:
                self._watches.remove(watch)

    def expire_all(self) -> None:
        with self._lock:
            for watch in self._watches:
                watch.deadline = 0
        self._cut_overdue()

    def close(self) -> None:
        self._closed.set()

    def _patrol(self) -> None:
        while not self._closed.wait(_CHECK_EVERY_S):
            self._cut_overdue()

    def _cut_overdue(self) -> None:
        with self._lock:
            for watch in self._watches:
                if watch.sock and watch.deadline < time.monotonic():
                    watch.expired = True
                    with suppress(OSError):
                        # The plain socket's method: a TLS socket's own is not safe across threads.
                        socket.socket.shutdown(watch.sock, socket.SHUT_RDWR)


class WatchedConnection(HTTPConnection):
    def getresponse(self) -> Any:
        _this_thread.watch.sock = self.sock
        return super().getresponse()


class WatchedTlsConnection(WatchedConnection, HTTPSConnection):
    pass
