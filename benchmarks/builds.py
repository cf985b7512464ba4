"""Whole builds on full-size replayed runs, against ``windgram`` 0.9.0 on the same server."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import build_ours, build_peers, profiles, published_run
from benchmarks.replay import replay_server
from benchmarks.table import HEADER, Row
from tests.reference import CORPUS

CASES = (
    ("hrdps-continental", 3, 4, 20, 100),
    ("hrrr-conus", 12, 4, 10, 100),
    ("hrrr-conus", 2, 40, 50, 120),
)
MEMORY_LIMIT_MIB = 400


def lines():
    yield HEADER
    notes = []
    with replay_server() as server, tempfile.TemporaryDirectory() as scratch:
        for model, steps, count, at_least, aim in CASES:
            folder = Path(scratch, f"{model}-{count}")
            job = server.url, model, steps, write_sites(folder, count)
            theirs = build_peers(*job, folder / "theirs")
            pinned = "--reference-time", published_run(folder / "theirs", model)
            # The first build warms the kernel cache, and is not counted.
            _, *ours = (build_ours(*job, folder / str(turn), *pinned) for turn in range(4))
            if profiles(folder / "1", model) != profiles(folder / "theirs", model):
                sys.exit(f"our {model} profiles differ from windgram's")
            work = f"`{model}`, {steps} steps, {count} sites"
            our_cpu_s = statistics.median(cost.cpu_s for cost in ours)
            yield Row(work, "`windgram`", our_cpu_s, theirs.cpu_s, at_least, aim)
            peak_mib = max(cost.peak_mib for cost in ours)
            notes.append(
                f"- {work}: equal profiles; {peak_mib:.0f} MiB against {theirs.peak_mib:.0f}"
            )

        for model in ("hrdps-continental", "hrrr-conus"):
            folder = Path(scratch, f"{model}-whole")
            cost = build_ours(server.url, model, 48, write_sites(folder, 4), folder / "ours")
            notes.append(
                f"- `{model}`, all 48 steps, 4 sites: {cost.cpu_s:.1f} s of CPU and "
                f"{cost.peak_mib:.0f} MiB (limit {MEMORY_LIMIT_MIB})"
            )
    yield ""
    yield from notes


def write_sites(folder, count):
    """The four launches of the golden messages, then seeded ones among them."""
    document = json.loads((CORPUS / "golden/sites.json").read_text())
    places = np.random.default_rng(1).uniform((49.05, -117.85), (49.55, -117.15), (count - 4, 2))
    for number, (latitude, longitude) in enumerate(places.round(4).tolist()):
        name = f"hill-{number}"
        document["sites"].append(
            document["sites"][0]
            | {"slug": name, "name": name, "latitude": latitude, "longitude": longitude}
        )
    folder.mkdir(exist_ok=True)
    (folder / "sites.json").write_text(json.dumps(document))
    return folder / "sites.json"
