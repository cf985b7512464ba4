"""Compile the kernels of a first map hour side by side, while the service is still starting."""

import subprocess
import sys
import threading
from functools import partial

# A process for each. The two take about as long as each other.
_SHARES = (
    "sondecast.radio.kernels.scores",
    "sondecast.maps.pictures, sondecast.radio.kernels.summaries",
)


def compile_ahead() -> None:
    """Start filling the kernels' cache. A job that needs a kernel meanwhile waits for it.

    If this fails, the job compiles the kernel itself, and says what is wrong.
    """
    run = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True)
    for modules in _SHARES:
        script = f"import gc, os; gc.disable(); import {modules}; os._exit(0)"
        threading.Thread(target=run, args=[[sys.executable, "-Pc", script]], daemon=True).start()
