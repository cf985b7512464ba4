"""A folder of generated scenarios: a profile and a figure for each, and an index of them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from sondecast.contract.encoding import as_object, indented
from sondecast.contract.profile import Block
from sondecast.contract.versions import LATEST_VERSION, Version
from sondecast.soaring.scenarios.derivation import profile_bytes
from sondecast.soaring.scenarios.recipe import Scenario

INDEX = "index.json"


class _Entry(Block, frozen=True):
    id: str
    title: str
    lesson: str
    profile: str
    figure: str
    launch_m: float | None = None


class _Index(Block, frozen=True):
    contract: Version
    synthetic: bool
    scenarios: list[_Entry]


def planned_files(
    folder: Path,
    scenarios: Sequence[Scenario],
    contract: Version | None,
    draw: Callable[[Scenario, bytes], bytes],
) -> dict[Path, bytes]:
    """What generating would write, the index last. ``None`` keeps the folder's own contract."""
    before = _read_index(folder)
    version = contract or before.contract
    # Generating one scenario must not unlist the others.
    entries = {entry.id: entry for entry in before.scenarios if before.contract == version}
    files = {}
    for scenario in scenarios:
        id = scenario.id
        entry = entries[id] = _Entry(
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


def _read_index(folder: Path) -> _Index:
    try:
        return msgspec.json.decode((folder / INDEX).read_bytes(), type=_Index)
    except (FileNotFoundError, UnicodeError, msgspec.DecodeError):
        return _Index(LATEST_VERSION, True, [])
