"""What a process knows of a host: how many requests it may have, and how it has been doing."""

import fcntl
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sondecast.wire.errors import AbsentError, FetchError, TransientError, UnreachableError
from sondecast.wire.transport import Patience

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


# A host gets this many tries before the next one's turn.
_TRIES_IN_A_TURN = 2


@dataclass(eq=False)
class Target:
    url: str
    gate: Gate
    is_origin: bool = True
    """The provider's own host, whose word settles that a file is absent."""
    is_last_resort: bool = False
    tries: int = 0
    costly_tries: int = 0
    not_before: float = 0.0
    error: FetchError | None = None
    is_spent: bool = False

    @property
    def says_absent(self) -> bool:
        return isinstance(self.error, AbsentError)


class Failover:
    """``stops`` come in order of preference. The first that is up, and the origin, get every
    attempt that ``patience`` allows; the others get one turn.
    """

    def __init__(self, stops: list[Target], patience: Patience) -> None:
        self._stops = sorted(stops, key=lambda stop: (stop.gate.is_down, stop.is_last_resort))
        self._origin = next(stop for stop in stops if stop.is_origin)
        self._patience = patience
        self.attempts = 0

    def next_stop(self) -> Target:
        """Raises the error that explains the request's failure, when no host is left to ask."""
        open_stops = [stop for stop in self._stops if not stop.is_spent]
        if self._origin.says_absent:
            # A copy may have what the origin has lost, but is not worth waiting for.
            open_stops = [
                s for s in open_stops if not (s.tries or s.gate.is_down or s.is_last_resort)
            ]
        if open_stops and not self._has_no_network():
            self.attempts += 1
            return min(open_stops, key=lambda s: (s.gate.is_down, s.tries // _TRIES_IN_A_TURN))
        error = self._origin.error or next(stop.error for stop in self._stops if stop.error)
        error.is_absent_elsewhere = any(stop.says_absent for stop in self._stops)
        raise error

    def note_success(self, stop: Target) -> None:
        stop.gate.note_success()
        for other in self._stops:
            if other.says_absent:
                other.gate.note_failure()

    def note_failure(self, stop: Target, error: FetchError) -> None:
        stop.tries += 1
        stop.error, error.attempts, stop.is_spent = error, stop.tries, True
        if stop.says_absent:
            if stop.gate.has_served and self._origin.gate.is_down and not stop.is_origin:
                raise error
            return
        stop.gate.note_failure(is_outage=isinstance(error, UnreachableError))
        if isinstance(error, TransientError):
            stop.costly_tries += error.costly
            stop.is_spent = not self._is_worth_retrying(stop, error)
            # The jitter keeps threads that failed together from coming back together.
            pause_s = self._patience.first_pause_s * 2 ** (stop.tries - 1)
            stop.not_before = time.monotonic() + pause_s * random.uniform(0.75, 1.25)

    def _is_worth_retrying(self, stop: Target, error: TransientError) -> bool:
        patience, gate = self._patience, stop.gate
        if error.retry_after_s > patience.longest_retry_after_s:
            error.reason += f"; the host asks to be left alone for {error.retry_after_s:.0f} s"
            gate.note_failure(is_outage=True)
            return False
        if error.retry_after_s:
            gate.shut_until = max(gate.shut_until, time.monotonic() + error.retry_after_s)
        if isinstance(error, UnreachableError) and not gate.has_answered:
            return not error.timed_out and stop.tries < patience.costly_attempts
        if stop not in (self._stops[0], self._origin):
            return stop.tries + stop.costly_tries < _TRIES_IN_A_TURN
        return stop.tries < patience.attempts and stop.costly_tries < patience.costly_attempts

    def _has_no_network(self) -> bool:
        """Two silent hosts are enough: the user should hear within seconds."""
        silent = [s for s in self._stops if s.is_spent and isinstance(s.error, UnreachableError)]
        return len(silent) > 1 and not any(stop.gate.has_answered for stop in self._stops)
