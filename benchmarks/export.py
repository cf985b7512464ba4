"""What each launch adds to a first ``export-site``, and an export that finds nothing changed.

To measure another release, put its ``src`` in ``OTHER_SOURCE``.
"""

import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.processes import measured
from benchmarks.web_tree import write_launches

FEW, LAUNCHES, ROUNDS = 1, 10, 3
SONDECAST = Path(sys.executable).with_name("sondecast")


def sources():
    """Each release's name, and the environment that runs it."""
    other = os.environ.get("OTHER_SOURCE")
    return {"This release": {}} | ({"The other": {"PYTHONPATH": other}} if other else {})


def write_club(folder, launches, settings=""):
    folder.mkdir(exist_ok=True)
    write_launches(folder, launches, datetime.now(UTC))
    (folder / "sondecast.toml").write_text(f'sites = "launches.csv"\n{settings}')


def lines():
    yield (
        f"| CPU, in three models | {LAUNCHES} launches | With nothing changed "
        "| Each launch, model and day | Its files | Its size |\n|---|--:|--:|--:|--:|--:|"
    )
    cases = [(release, environment, "") for release, environment in sources().items()]
    cases.insert(1, ("In English alone", {}, 'web.export_languages = ["en"]'))
    # By turns, so that a busy spell falls on all of them.
    rounds = [[_figures(*case[1:]) for case in cases] for _ in range(ROUNDS)]
    for (release, *_), its in zip(cases, zip(*rounds, strict=True), strict=True):
        first_s, again_s, each_s, files, size_bytes = map(median, zip(*its, strict=True))
        yield (
            f"| {release} | {first_s:.1f} s | {again_s:.1f} s | {1000 * each_s:.0f} ms "
            f"| {files:.0f} | {size_bytes / 1000:.0f} kB |"
        )


def _figures(environment, settings):
    """The CPU of a first and a second export, and all that each launch, model and day adds."""
    with tempfile.TemporaryDirectory() as name:
        few, many = Path(name, "few"), Path(name, "many")
        write_club(few, FEW, settings)
        write_club(many, LAUNCHES, settings)
        small, large = _export(few, environment), _export(many, environment)
        again_s = _export(many, environment)[1]
    days, *added = (b - a for a, b in zip(small, large, strict=True))
    return large[1], again_s, *(it / days for it in added)


def _export(folder, environment):
    """The days of launches and models, the CPU, the files and their bytes."""
    cpu_s = measured([SONDECAST, "export-site"], folder, environment).cpu_s
    sizes = [it.stat().st_size for it in (folder / "site").rglob("*") if it.is_file()]
    return len([*folder.glob("site/charts/*/*/????-??-??.svg")]), cpu_s, len(sizes), sum(sizes)
