"""The scenarios that ship in the package, and the user's own files beside them."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from importlib import resources
from pathlib import Path
from types import MappingProxyType

from sondecast.errors import InputError
from sondecast.soaring.scenarios.recipe import Scenario, read_recipe
from sondecast.store import read_input

_LIMIT_BYTES = 2**20


@cache
def registry() -> Mapping[str, Scenario]:
    """The built-in scenarios by id, in alphabetical order."""
    folder = resources.files(__package__).joinpath("recipes")
    files = {Path(file.name).stem: file for file in folder.iterdir() if file.name.endswith(".toml")}
    return MappingProxyType({id: read_recipe(id, files[id].read_bytes()) for id in sorted(files)})


def find(names: Sequence[str]) -> list[Scenario]:
    """Each name is a built-in id or a recipe's path. No names means every built-in scenario."""
    found: dict[str, Scenario] = {}
    for scenario in map(_named, names or registry()):
        if found.setdefault(scenario.id, scenario) != scenario:
            raise InputError(f"two different recipes are called {scenario.id}; rename one file")
    return list(found.values())


def _named(name: str) -> Scenario:
    if name in registry():
        return registry()[name]
    path = Path(name).expanduser()
    if not path.suffix:
        close = get_close_matches(name.lower(), registry(), n=1)
        hint = f"did you mean {close[0]}?" if close else f"the ids are {', '.join(registry())}."
        raise InputError(f"unknown scenario {name!r}; {hint} For your own, give a .toml file")
    content = read_input(path, _LIMIT_BYTES)
    try:
        return read_recipe(path.stem, content)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
