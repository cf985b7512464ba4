"""What a process knows of a host: how many requests it may have, and how it has been doing."""

import threading
import time

_FAILURES_TO_BE_DOWN = 5
_DOWN_FOR_S = 60.0


class Gate:
    def __init__(self, size: int) -> None:
        self.size = size
        self.slots = threading.BoundedSemaphore(size)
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

    def note_success(self) -> None:
        self.has_served, self._failures_in_a_row, self._down_until = True, 0, 0.0

    def note_failure(self, is_outage: bool = False) -> None:
        self._failures_in_a_row += 1
        if is_outage or self._failures_in_a_row >= _FAILURES_TO_BE_DOWN:
            self._down_until = time.monotonic() + _DOWN_FOR_S
