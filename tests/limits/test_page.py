"""docs/limits.md against the code."""

import re
from pathlib import Path
from pkgutil import resolve_name

UNITS = {"": 1, "km": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
PAGE = Path(__file__).parents[2] / "docs/limits.md"


def test_every_documented_limit_is_the_one_in_the_code():
    _, _, *rows = (line for line in PAGE.read_text().splitlines() if line.startswith("|"))
    documented = {}
    for row in rows:
        _, _, limit, _, name, _ = row.split("|")
        number, unit = re.fullmatch(r" ([\d,]+) (?:(\w+) )?", limit).groups("")
        documented[name.strip(" `")] = int(number.replace(",", "")) * UNITS[unit]
    assert len(documented) == len(rows) > 40
    assert documented == {name: resolve_name(f"sondecast.{name}") for name in documented}
