"""What the project asks for, against the versions that it is tested with."""

import tomllib
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_everything_that_an_install_brings_is_pinned_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text().split()
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting, seen = [*map(Requirement, project["dependencies"])], set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        assert name in pins
        assert pins[name] in wanted.specifier, wanted
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, requires(name) or ())
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
