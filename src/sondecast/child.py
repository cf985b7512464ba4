"""Run a function in a child process, for native libraries that may crash or hang on bad input.

Python can catch neither fault. Behind a pipe, each costs one call, and the process is replaced.
The child runs this file as a script, so it imports only the standard library and the function's
own module.
"""

import atexit
import faulthandler
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

Result = TypeVar("Result")

# A damaged file can make a library ask for anything.
_LONGEST_READ_BYTES = 2**22


class ChildError(Exception):
    """The function gave no result. Unless a subclass says otherwise, it raised this message."""


class ChildCrashError(ChildError):
    """A new child process died while it ran the function."""


class ChildTimeoutError(ChildError):
    """The function did not return before its deadline."""


class Child:
    """A child process that starts on first use, and runs one call at a time for all threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def call(
        self,
        function: Callable[..., Result],
        *arguments: object,
        deadline_s: float,
        memory_bytes: int,
        file: io.RawIOBase | None = None,
    ) -> Result:
        """Return ``function(*arguments)``, run in the child, or raise ``ChildError``.

        The function must be at the top level of a module, and safe to run twice. If ``file`` is
        given, the function's first argument is a file whose reads this process serves from it.
        """
        file_bytes = None if file is None else file.seek(0, io.SEEK_END)
        request = function, arguments, deadline_s, memory_bytes, file_bytes
        with self._lock:
            was_used = self._process is not None
            try:
                kind, content = self._ask(request, deadline_s, file)
            except ChildCrashError:
                # An earlier call may have harmed the child, so only a new one's crash is proof.
                if not was_used:
                    raise
                kind, content = self._ask(request, deadline_s, file)
        if kind == "raised":
            raise ChildError(content)
        result: Result = content
        return result

    def _ask(
        self, message: object, deadline_s: float, file: io.RawIOBase | None
    ) -> tuple[str, Any]:
        """Send a request, serve the child's reads, and return its last reply."""
        process = self._process = self._process or _start()
        assert process.stdin
        assert process.stdout
        began, timer = time.monotonic(), threading.Timer(deadline_s, process.kill)
        timer.start()
        try:
            while True:
                _send(message, process.stdin)
                kind, content = pickle.load(process.stdout)
                if kind != "read":
                    return kind, content
                assert file is not None
                offset, count = content
                file.seek(offset)
                message = file.read(count) or b""
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            is_overdue = time.monotonic() - began >= deadline_s
            self._stop()
            if is_overdue:
                raise ChildTimeoutError(f"it gave no answer in {deadline_s:g} s") from error
            raise ChildCrashError("it crashed") from error
        except BaseException:
            self._stop()  # Its unread reply would be taken for the next call's.
            raise
        finally:
            timer.cancel()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _disown(self) -> None:
        """Forget the child after a fork, as two processes must not share its pipes or the lock."""
        self._lock, self._process = threading.Lock(), None


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        # -P keeps this package's folder, with its module names, off the child's path.
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # A buffer for each core would count against the child's memory limit.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


class _ParentsFile(io.BytesIO):
    """A file that asks the parent for each read. It is a ``BytesIO`` only to have a position."""

    def __init__(self, size: int, replies: IO[bytes]) -> None:
        self._size, self._replies = size, replies

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(offset + self._size if whence == io.SEEK_END else offset)

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        if len(target) > _LONGEST_READ_BYTES:
            raise OSError(f"its index asks for {len(target)} bytes at once")
        _send(("read", (self.tell(), len(target))), self._replies)
        target[:] = pickle.load(sys.stdin.buffer).ljust(len(target), b"\0")
        self.seek(self.tell() + len(target))
        return len(target)


def _serve() -> None:
    """Answer the parent's requests, until it closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C ends.
    _limit("RLIMIT_CORE", 0)  # An abort is expected, and must not leave a dump behind.
    # Libraries print to standard output, which must not reach the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The parent may have found this package in a folder that is not on the usual path.
    if (root := str(Path(__file__).parents[1])) not in sys.path:
        sys.path.insert(0, root)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        _send(_run(replies, *pickle.load(sys.stdin.buffer)), replies)


def _run(
    replies: IO[bytes],
    function: Callable[..., object],
    arguments: tuple[object, ...],
    deadline_s: float,
    memory_bytes: int,
    file_bytes: int | None,
) -> tuple[str, object]:
    _limit("RLIMIT_DATA", memory_bytes)
    if file_bytes is not None:
        arguments = _ParentsFile(file_bytes, replies), *arguments
    # This timer is a C thread, so it ends a loop inside a library even if the parent has died.
    faulthandler.dump_traceback_later(deadline_s, exit=True)
    try:
        return "returned", function(*arguments)
    except Exception as error:
        return "raised", str(error) or type(error).__name__
    finally:
        faulthandler.cancel_dump_traceback_later()


def _limit(name: str, most: int) -> None:
    """Set a resource limit, where the system has such limits and allows it."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        kind = getattr(resource, name)
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


if __name__ == "__main__":
    _serve()
