"""Whole runs of the stand-in, built by us and by ``windgram`` 0.9.0, compared value by value."""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.builds import write_sites
from benchmarks.processes import build_ours, build_peers, profiles, published_run
from sondecast.feeds import MODEL_FEEDS
from sondecast.standin import Server, StandIn

MODELS = ("hrdps-continental", "hrrr-conus", "rdps", "gdps", "gfs", "reps", "geps", "raqdps")


def lines():
    yield "| Model | Steps | Values | Different |\n|---|--:|--:|--:|"
    differences = []
    stand_in = StandIn(now=datetime.now(UTC))
    with Server(stand_in.resolve) as server, tempfile.TemporaryDirectory() as scratch:
        for model in MODELS:
            folder, steps = Path(scratch, model), len(MODEL_FEEDS[model].forecast_hours)
            job = server.url, model, steps, write_sites(folder, 4)
            build_peers(*job, folder / "theirs")
            run = published_run(folder / "theirs", model)
            build_ours(*job, folder / "ours", "--reference-time", run)
            ours, theirs = (dict(_leaves(profiles(folder / s, model))) for s in ("ours", "theirs"))
            different = [
                f"{model} {place}: {ours.get(place)} against {theirs.get(place)}"
                for place in sorted(ours.keys() | theirs.keys(), key=str)
                if ours.get(place, "absent") != theirs.get(place, "absent")
                and not _is_ours_alone(place, theirs)
            ]
            differences += different[:5]
            yield f"| `{model}` | {steps} | {len(theirs):,} | {len(different)} |"
    if differences:
        sys.exit("\n".join(differences))


def _leaves(node, place=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, (*place, key))
    else:
        yield place, node


def _is_ours_alone(place, theirs):
    """We label made-up weather, and give GEPS the time zone that it forgets."""
    return place[-1] in ("synthetic", "timeZone") and place not in theirs
