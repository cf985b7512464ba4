"""What each launch adds to a first ``export-site``, and an export that finds nothing changed.

To measure another release, put its ``src`` in ``OTHER_SOURCE``.
"""

import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.processes import measured
from benchmarks.web_tree import write_launches

FEW, LAUNCHES = 1, 10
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
        "| Each launch, model and day | Its charts | Its size |\n|---|--:|--:|--:|--:|--:|"
    )
    cases = [(release, environment, "") for release, environment in sources().items()]
    cases.insert(1, ("In English alone", {}, 'web.export_languages = ["en"]'))
    for release, environment, settings in cases:
        with tempfile.TemporaryDirectory() as name:
            few, many = Path(name, "few"), Path(name, "many")
            write_club(few, FEW, settings)
            write_club(many, LAUNCHES, settings)
            few_s, first_s = (_export_s(folder, environment) for folder in (few, many))
            # The least of two, as the hour may turn before one of them.
            again_s = min(_export_s(many, environment) for _ in range(2))
            site = many / "site"
            days = len([*site.glob("charts/*/*/????-??-??.svg")])
            charts = len([*site.glob("charts/*/*/????-??-??*.svg")])
            files = (
                it
                for part in ("charts", "api/launches", "api/runs")
                for it in (site / part).rglob("*.*")
            )
            size_bytes = sum(it.stat().st_size for it in files)
        each_s = (first_s - few_s) / (days * (1 - FEW / LAUNCHES))
        yield (
            f"| {release} | {first_s:.1f} s | {again_s:.1f} s | {1000 * each_s:.0f} ms "
            f"| {charts // days} | {size_bytes / days / 1000:.0f} kB |"
        )


def _export_s(folder, environment):
    return measured([SONDECAST, "export-site"], folder, environment).cpu_s
