"""Find scenarios, built in or the user's own, and plan the folder that is generated from them.

The folder has a profile and a figure for each scenario, and an index.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import resources
from pathlib import Path
from types import MappingProxyType

from sondecast.contract.encoding import LATEST_VERSION, Version, as_object, indented
from sondecast.contract.profile import Block
from sondecast.errors import InputError, naming
from sondecast.soaring.scenarios.recipe import Scenario, read_recipe
from sondecast.soaring.scenarios.weather import profile_bytes
from sondecast.storage.files import read_document, read_input
from sondecast.text import suggestion

_RECIPE_LIMIT_BYTES = 2**20


INDEX = "index.json"


class _IndexEntry(Block, frozen=True):
    id: str
    title: str
    lesson: str
    profile: str
    figure: str
    launch_m: float | None = None


class _Index(Block, frozen=True):
    contract: Version
    synthetic: bool
    scenarios: list[_IndexEntry]


@cache
def registry() -> Mapping[str, Scenario]:
    """Return the built-in scenarios by id, in alphabetical order."""
    folder = resources.files(__package__).joinpath("recipes")
    files = {Path(file.name).stem: file for file in folder.iterdir() if file.name.endswith(".toml")}
    return MappingProxyType({id: read_recipe(id, files[id].read_bytes()) for id in sorted(files)})


def find(names: Sequence[str]) -> list[Scenario]:
    """Return the scenarios with these ids or recipe paths. No names means all the built-in ones."""
    found: dict[str, Scenario] = {}
    for scenario in map(_named, names or registry()):
        if found.setdefault(scenario.id, scenario) != scenario:
            raise InputError(f"two different recipes are called {scenario.id}; rename one file")
    return list(found.values())


def planned_files(
    folder: Path,
    scenarios: Sequence[Scenario],
    contract: Version | None,
    draw: Callable[[Scenario, bytes], bytes],
) -> dict[Path, bytes]:
    """Return the files that generating would write, the index last.

    A ``contract`` of ``None`` keeps the folder's own. ``draw`` makes the figure of a profile.
    """
    before = _read_index(folder)
    version = contract or before.contract
    # Generating one scenario must not unlist the others.
    entries = {entry.id: entry for entry in before.scenarios if before.contract == version}
    files = {}
    for scenario in scenarios:
        id = scenario.id
        entry = entries[id] = _IndexEntry(
            id, scenario.title, scenario.lesson, f"{id}.json", f"{id}.svg", scenario.launch_m
        )
        profile = files[folder / entry.profile] = profile_bytes(scenario, version)
        files[folder / entry.figure] = draw(scenario, profile)
    index = _Index(version, True, [entries[id] for id in sorted(entries)])
    return files | {folder / INDEX: indented(as_object(index))}


def differences(files: dict[Path, bytes]) -> list[str]:
    return [
        f"{path} {'differs from what would be generated' if path.exists() else 'is missing'}"
        for path, content in files.items()
        if not path.is_file() or path.read_bytes() != content
    ]


def _named(name: str) -> Scenario:
    if name in registry():
        return registry()[name]
    path = Path(name).expanduser()
    if not path.suffix:
        hint = suggestion(name.lower(), registry(), f"the ids are {', '.join(registry())}.")
        raise InputError(f"unknown scenario {name!r}; {hint} For your own, give a .toml file")
    content = read_input(path, _RECIPE_LIMIT_BYTES)
    with naming(name):
        return read_recipe(path.stem, content)


def _read_index(folder: Path) -> _Index:
    return read_document(folder / INDEX, _Index) or _Index(LATEST_VERSION, True, [])
