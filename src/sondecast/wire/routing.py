"""Limit the requests to each host, and choose which host a request should try next."""

import fcntl
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from sondecast.wire.errors import AbsentError, FetchError, TransientError, UnreachableError
from sondecast.wire.transport import Patience

_FAILURES_TO_BE_DOWN = 5
_DOWN_FOR_S = 60.0
_POLL_S = 0.01
_POLLS_FOR_THE_FOLDER = 100

# A host gets this many tries before the next host is asked.
_TRIES_IN_A_ROW = 2


class Gate:
    """Limits how many requests a host gets at once, and remembers whether it is working."""

    def __init__(self, size: int, shared: Path | None = None) -> None:
        """With a ``shared`` folder, the slots are locked files there, for every process."""
        self.size, self._shared = size, shared
        self._slots = threading.BoundedSemaphore(size)
        self._numbers, self._looking = cycle(range(size)), threading.Lock()
        self.shut_until = 0.0
        """No request goes before this, as the host has asked."""
        self.has_answered = False
        self.has_served = False
        self._failures_in_a_row = 0
        self._down_until = 0.0

    @property
    def is_down(self) -> bool:
        """Whether the host should be asked last. After a minute it gets another chance."""
        return time.monotonic() < max(self._down_until, self.shut_until)

    @contextmanager
    def slot(self, wait: Callable[[float], None]) -> Iterator[None]:
        """Hold one of the slots, waiting for it with ``wait``, which may raise to give up."""
        with self._slots, ExitStack() as held:
            if self._shared:
                # Our own threads queue here, or they would poll for each other at the folder.
                while not self._looking.acquire(timeout=_POLL_S):
                    wait(0)
                try:
                    held.callback(os.close, self._shared_slot(self._shared, wait))
                except OSError:
                    pass  # A state folder that cannot be written leaves each process its own gate.
                finally:
                    self._looking.release()
            yield

    def _shared_slot(self, folder: Path, wait: Callable[[float], None]) -> int:
        """Lock one of the folder's slot files, and return its descriptor.

        Only the process that has locked the folder looks for a slot. Otherwise a busy process would
        win back each slot that it freed.
        """
        try:
            folder_lock = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            folder.mkdir(parents=True, exist_ok=True)
            folder_lock = os.open(folder, os.O_RDONLY)
        try:
            # Not for ever: the lock's holder may be frozen, and our own wait may be cancelled.
            for _ in range(_POLLS_FOR_THE_FOLDER):
                if _try_lock(folder_lock):
                    break
                wait(_POLL_S)
            while True:
                # In rotation, as the slot that was taken longest ago is the likeliest to be free.
                for number in islice(self._numbers, self.size):
                    with ExitStack() as opened:
                        slot = os.open(f"{folder}/{number}", os.O_RDONLY | os.O_CREAT, 0o666)
                        opened.callback(os.close, slot)
                        if _try_lock(slot):
                            opened.pop_all()
                            return slot
                wait(_POLL_S)
        finally:
            os.close(folder_lock)

    def note_success(self) -> None:
        self.has_served, self._failures_in_a_row, self._down_until = True, 0, 0.0

    def note_failure(self, is_outage: bool = False) -> None:
        self._failures_in_a_row += 1
        if is_outage or self._failures_in_a_row >= _FAILURES_TO_BE_DOWN:
            self._down_until = time.monotonic() + _DOWN_FOR_S


@dataclass(eq=False)
class HostAddress:
    """One host's address for a file, and how this request has fared there."""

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
    """One request's attempts across the hosts that hold its file.

    ``targets`` come in order of preference. The first that is up, and the origin, get every attempt
    that ``patience`` allows. The others get at most two.
    """

    def __init__(self, targets: list[HostAddress], patience: Patience) -> None:
        self._targets = sorted(
            targets, key=lambda target: (target.gate.is_down, target.is_last_resort)
        )
        self._origin = next(target for target in targets if target.is_origin)
        self._patience = patience
        self.attempts = 0

    def next_target(self) -> HostAddress:
        """Return the host to ask next. When none is left, raise the error that explains why."""
        left = [target for target in self._targets if not target.is_spent]
        if self._origin.says_absent:
            # A copy may have what the origin has lost, but is not worth waiting for.
            left = [t for t in left if not (t.tries or t.gate.is_down or t.is_last_resort)]
        if left and not self._has_no_network():
            self.attempts += 1
            return min(left, key=lambda t: (t.gate.is_down, t.tries // _TRIES_IN_A_ROW))
        error = self._origin.error or next(target.error for target in self._targets if target.error)
        error.is_absent_elsewhere = any(target.says_absent for target in self._targets)
        raise error

    def note_success(self, target: HostAddress) -> None:
        """Record a success, which counts against any host that called the file absent."""
        target.gate.note_success()
        for other in self._targets:
            if other.says_absent:
                other.gate.note_failure()

    def note_failure(self, target: HostAddress, error: FetchError) -> None:
        """Record a failure, and decide whether and when to ask that host again.

        Raise if a working copy says that the file is absent while the origin is down.
        """
        target.tries += 1
        target.error, error.attempts, target.is_spent = error, target.tries, True
        if target.says_absent:
            if target.gate.has_served and self._origin.gate.is_down and not target.is_origin:
                raise error
            return
        target.gate.note_failure(is_outage=isinstance(error, UnreachableError))
        if isinstance(error, TransientError):
            target.costly_tries += error.costly
            target.is_spent = not self._is_worth_retrying(target, error)
            # The jitter keeps threads that failed together from coming back together.
            pause_s = self._patience.first_pause_s * 2 ** (target.tries - 1)
            target.not_before = time.monotonic() + pause_s * random.uniform(0.75, 1.25)

    def _is_worth_retrying(self, target: HostAddress, error: TransientError) -> bool:
        patience, gate = self._patience, target.gate
        if error.retry_after_s > patience.longest_retry_after_s:
            error.reason += f"; the host asks to be left alone for {error.retry_after_s:.0f} s"
            gate.note_failure(is_outage=True)
            return False
        if error.retry_after_s:
            gate.shut_until = max(gate.shut_until, time.monotonic() + error.retry_after_s)
        if isinstance(error, UnreachableError) and not gate.has_answered:
            return not error.timed_out and target.tries < patience.costly_attempts
        if target not in (self._targets[0], self._origin):
            return target.tries + target.costly_tries < _TRIES_IN_A_ROW
        return target.tries < patience.attempts and target.costly_tries < patience.costly_attempts

    def _has_no_network(self) -> bool:
        """Return whether two hosts are unreachable and none has ever answered.

        That is enough to give up on, as the user should hear within seconds.
        """
        silent = [t for t in self._targets if t.is_spent and isinstance(t.error, UnreachableError)]
        return len(silent) > 1 and not any(target.gate.has_answered for target in self._targets)


def _try_lock(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
