"""ecCodes, kept in a child process.

The library aborts on some damaged messages, and some builds of it are not thread-safe. Behind a
lock and a pipe, the worst that it can do is to cost one message.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from sondecast.columns import Floats
from sondecast.grib.errors import GribError
from sondecast.grib.grid import Indexes

_DEADLINE_S = 60


class _Child:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def decode(self, message: bytes, points: int, indexes: Indexes | None = None) -> Floats:
        """All ``points`` values of a one-field message, or those at ``indexes``."""
        with self._lock:
            # An earlier message may have harmed the child, so only a new one's crash is proof.
            used = self._process is not None
            answer = self._ask((message, points, indexes))
            if answer is None and used:
                answer = self._ask((message, points, indexes))
        if answer is None:
            raise GribError("ecCodes crashed on this message")
        if isinstance(answer, str):
            raise GribError(f"ecCodes cannot decode this message: {answer}")
        return answer

    def _ask(self, request: tuple[bytes, int, Indexes | None]) -> Floats | str | None:
        """Values, the reason for none, or ``None`` after a crash."""
        process, overdue = self._running(), threading.Event()
        assert process.stdin
        assert process.stdout

        def give_up() -> None:
            overdue.set()
            process.kill()

        deadline = threading.Timer(_DEADLINE_S, give_up)
        deadline.start()
        try:
            pickle.dump(request, process.stdin, protocol=5)
            process.stdin.flush()
            answer: Floats | str = pickle.load(process.stdout)
            return answer
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            return f"it gave no answer in {_DEADLINE_S} s" if overdue.is_set() else None
        except BaseException:
            self.stop()  # Its unread answer would be taken for the next message's.
            raise
        finally:
            deadline.cancel()

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # -P keeps this package's folder, with its module names, off the child's path.
            script = Path(__file__).with_name("eccodes_child.py")
            self._process = subprocess.Popen(
                [sys.executable, "-P", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # A buffer for each core would count against the child's memory limit.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        return self._process

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
            self._process = None

    def disown(self) -> None:
        """A forked process must not share its parent's pipe."""
        self._lock, self._process = threading.Lock(), None


_child = _Child()
atexit.register(_child.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_child.disown)
decode = _child.decode
