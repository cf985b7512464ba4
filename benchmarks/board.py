"""Many launches: the first board of a day, and ``sondecast today``.

To measure another release, put its ``src`` in ``OTHER_SOURCE``.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.export import ROUNDS, SONDECAST, sources, write_club
from benchmarks.processes import measured

LAUNCHES = 1000
_ASKER = Path(__file__).with_name("board_request.py")


def lines():
    yield f"| CPU, {LAUNCHES} launches | A board in three models | In one | `today` |"
    yield "|---|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as name:
        write_club(folder := Path(name), LAUNCHES)
        # By turns, so that a busy spell falls on both.
        rounds = [[_figures(folder, it) for it in sources().values()] for _ in range(ROUNDS)]
    for release, its in zip(sources(), zip(*rounds, strict=True), strict=True):
        figures = (f"{median(it):.1f} s" for it in zip(*its, strict=True))
        yield f"| {release} | {' | '.join(figures)} |"


def _figures(folder, environment):
    boards_s = subprocess.check_output(
        [sys.executable, "-P", _ASKER, "1", "4"], cwd=folder, env=os.environ | environment
    )
    return *map(float, boards_s.split()), measured([SONDECAST, "today"], folder, environment).cpu_s
