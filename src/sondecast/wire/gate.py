"""What a process knows of a host: how many requests it may have, and how it has been doing."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_FAILURES_TO_BE_DOWN = 5
_DOWN_FOR_S = 60.0
_POLL_S = 0.01
_POLLS_FOR_A_TURN = 100


class Gate:
    def __init__(self, size: int, shared: Path | None = None) -> None:
        """With a ``shared`` folder, the slots are locked files there, for every process."""
        self.size, self._shared = size, shared
        self._slots = threading.BoundedSemaphore(size)
        self.shut_until = 0.0
        """No request goes before this, as the host has asked."""
        self.has_answered = False
        self.has_served = False
        self._failures_in_a_row = 0
        self._down_until = 0.0

    @property
    def is_down(self) -> bool:
        """A host that is down is asked last. After a minute it gets another chance."""
        return time.monotonic() < max(self._down_until, self.shut_until)

    @contextmanager
    def slot(self, wait: Callable[[float], None]) -> Iterator[None]:
        """``wait`` sleeps, and may raise to give up."""
        with self._slots, ExitStack() as held:
            # A state folder that cannot be written leaves each process its own gate.
            with suppress(OSError):
                if self._shared:
                    held.callback(os.close, self._shared_slot(self._shared, wait))
            yield

    def _shared_slot(self, folder: Path, wait: Callable[[float], None]) -> int:
        """Only the turn's holder looks, or a busy process would win back each slot it freed."""
        folder.mkdir(parents=True, exist_ok=True)
        turn = os.open(folder, os.O_RDONLY)
        try:
            # Not for ever: the turn's holder may be frozen, and our own wait may be cancelled.
            for _ in range(_POLLS_FOR_A_TURN):
                if _is_won(turn):
                    break
                wait(_POLL_S)
            while True:
                for number in range(self.size):
                    with ExitStack() as opened:
                        slot = os.open(f"{folder}/{number}", os.O_RDONLY | os.O_CREAT, 0o666)
                        opened.callback(os.close, slot)
                        if _is_won(slot):
                            opened.pop_all()
                            return slot
                wait(_POLL_S)
        finally:
            os.close(turn)

    def note_success(self) -> None:
        self.has_served, self._failures_in_a_row, self._down_until = True, 0, 0.0

    def note_failure(self, is_outage: bool = False) -> None:
        self._failures_in_a_row += 1
        if is_outage or self._failures_in_a_row >= _FAILURES_TO_BE_DOWN:
            self._down_until = time.monotonic() + _DOWN_FOR_S


def _is_won(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
