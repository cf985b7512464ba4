"""The child process that native libraries run in. Its crashes and hangs here are real ones."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sondecast.child import Child, ChildCrashError, ChildError, ChildTimeoutError

LIMITS = {"deadline_s": 60, "memory_bytes": 2**28}


@pytest.fixture(scope="module")
def child():
    return Child()


def test_an_exception_gives_its_message_and_keeps_the_process(child):
    pid = child.call(os.getpid, **LIMITS)
    with pytest.raises(ChildError, match="invalid literal"):
        child.call(int, "seven", **LIMITS)
    assert child.call(os.getpid, **LIMITS) == pid != os.getpid()


def test_a_crash_or_a_hang_costs_only_its_own_call(child):
    with pytest.raises(ChildCrashError):
        child.call(os.abort, **LIMITS)
    assert child.call(abs, -1, **LIMITS) == 1
    with pytest.raises(ChildTimeoutError, match=r"no answer in 0\.1 s"):
        child.call(time.sleep, 60, **LIMITS | {"deadline_s": 0.1})
    assert child.call(abs, -2, **LIMITS) == 2


def test_what_a_library_prints_is_not_taken_for_a_reply(child):
    assert child.call(os.write, 1, b"noise", **LIMITS) == 5


def test_ctrl_c_is_left_to_the_parent(child):
    pid = child.call(os.getpid, **LIMITS)
    os.kill(pid, signal.SIGINT)
    assert child.call(os.getpid, **LIMITS) == pid


def test_a_file_is_read_through_the_parent_but_never_much_at_once(child):
    script = "(buffer := bytearray({}), file.seek(-3, 2), file.readinto(buffer))[0]"

    def read(count):
        reader = _Evaluated(f"lambda file: {script.format(count)}")
        return child.call(reader, file=io.BytesIO(b"granule"), **LIMITS)

    assert read(5) == b"ule\0\0"
    with pytest.raises(ChildError, match="bytes at once"):
        read(2**23)


class _Evaluated:
    """A function that is made in the child, which cannot import this file."""

    def __init__(self, source):
        self.source = source

    def __reduce__(self):
        return eval, (self.source,)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_call_cannot_take_more_memory_than_it_is_given(child):
    with pytest.raises(ChildError, match="MemoryError"):
        child.call(bytearray, 2**29, **LIMITS)


def in_a_new_python(script):
    start = f"import os; from sondecast.child import Child; c = Child(); limits = {LIMITS}"
    command = [sys.executable, "-c", f"{start}\n{script}"]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def test_a_forked_process_gets_a_child_of_its_own():
    script = """
pid = c.call(os.getpid, **limits)
if os.fork() == 0:
    print(c.call(os.getppid, **limits) == os.getpid())
else:
    os.wait()
    print(c.call(os.getpid, **limits) == pid)
"""
    assert in_a_new_python(script).split() == ["True", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="looks at the process through /proc")
def test_a_child_that_hangs_ends_even_if_its_parent_was_killed():
    script = """
print(c.call(os.getpid, **limits), flush=True)
hang = f"import os; os.kill({os.getpid()}, 9); sum(range(10**11))"
c.call(exec, hang, **limits | {"deadline_s": 0.5})
"""
    pid, give_up_at = int(in_a_new_python(script)), time.monotonic() + 30
    while Path(f"/proc/{pid}/exe").exists():
        assert time.monotonic() < give_up_at
        time.sleep(0.05)
