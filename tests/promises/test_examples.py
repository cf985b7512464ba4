"""The first release's Python examples that use names beyond ``surface.txt`` still run.

They are kept as text, word for word, so that no renaming tool can bring them up to date.
"""

import re
from pathlib import Path

import pytest

from sondecast.soaring.scenarios import profile_bytes, registry

_TEXT = Path(__file__).with_name("first_release_examples.txt").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", _TEXT, re.M | re.S))


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("findings", r"2000-06-21 \d+.* \w+.*\n.+\n"),
        ("radio-physics", r"\[\d+\.?\d*\] .*duct.*\n"),
        ("scenarios", ""),
        ("stand-in", r"3\n"),
    ],
)
def test_the_example_still_runs(name, printed, tmp_path, monkeypatch, capsys, short_pauses):
    monkeypatch.chdir(tmp_path)
    profile = Path("data/gfs/sites/kasprowy.json")
    profile.parent.mkdir(parents=True)
    profile.write_bytes(profile_bytes(registry()["good-day"]))
    exec(EXAMPLES[name], {})
    assert re.fullmatch(printed, capsys.readouterr().out)
