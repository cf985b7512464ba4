"""Ten times the launches and the steps: time and memory must grow no faster than the work."""

import tempfile
from pathlib import Path

from benchmarks.builds import write_sites
from benchmarks.processes import build_ours
from benchmarks.replay import replay_server

MODEL = "hrrr-conus"
CASES = ((4, 4), (4, 40), (40, 4), (400, 4), (40, 40), (400, 40))


def lines():
    yield "| Launches | Steps | CPU | Memory |\n|--:|--:|--:|--:|"
    with replay_server() as server, tempfile.TemporaryDirectory() as scratch:
        build_ours(server.url, MODEL, 1, write_sites(Path(scratch), 4), Path(scratch, "warm"))
        for launches, steps in CASES:
            folder = Path(scratch, f"{launches}-{steps}")
            cost = build_ours(server.url, MODEL, steps, write_sites(folder, launches), folder / "d")
            yield f"| {launches} | {steps} | {cost.cpu_s:.1f} s | {cost.peak_mib:.0f} MiB |"
