"""Real commands under caps. Run as a script, it forks one for each order on its standard input."""

import json
import os
import resource
import subprocess
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

_CPU_S = 20
_SAID = "said.txt"
_WARM = (
    *("cli.sample", "cli.build.run", "grib", "maps.publishing", "radio.radar", "reader.history"),
    *("radio.paths.forecast", "radio.soundings", "contacts.importing", "terrain.profiles"),
)


@contextmanager
def capped_commands():
    """Yields a function that gives a command's exit status, and all that it said."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    script = [sys.executable, "-m", __name__]
    # Each of glibc's arenas sets 64 MiB of addresses aside, which would count against the cap.
    environment = os.environ | {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(script, cwd=Path(__file__).parents[2], env=environment, **pipes) as warm:

        def run(folder, command, room_mib=400):
            print(json.dumps([str(folder), command, room_mib]), file=warm.stdin, flush=True)
            return int(warm.stdout.readline()), (folder / _SAID).read_text()

        yield run


def _live(folder, command, room_mib):
    """The cap on memory is what the imports already take, and ``room_mib`` more."""
    from sondecast.cli import sondecast

    os.chdir(folder)
    said = os.open(_SAID, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(said, 1)
    os.dup2(said, 2)
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + room_mib * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_S, _CPU_S))
    try:
        return sondecast.main(command.split(), standalone_mode=False) or 0
    except Exception:
        traceback.print_exc()
        return 70
    finally:
        sys.stdout.flush()


def _serve():
    for name in _WARM:
        import_module(f"sondecast.{name}")
    for line in sys.stdin:
        if not (child := os.fork()):
            status = 70
            try:
                status = _live(*json.loads(line))
            finally:
                os._exit(status)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
