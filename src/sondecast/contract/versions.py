"""What differs between the two versions of a profile: three names and one unit."""

from typing import Any, Literal

Version = Literal[1, 2]
LATEST_VERSION: Version = 2

VERSION_1_NAMES = {
    "seaLevelPressureHpa": "pressurePa",
    "windSpeedMps": "windSpeedMs",
    "windGustMps": "windGustMs",
    "thermalVelocityMps": "thermalVelocityMs",
}
_VERSION_2_NAMES = {old: new for new, old in VERSION_1_NAMES.items()}


def from_version_1(node: Any) -> Any:
    """Decoded JSON of version 1, in the names and units of version 2."""
    if isinstance(node, list):
        return [from_version_1(item) for item in node]
    if isinstance(node, dict):
        return {
            _VERSION_2_NAMES.get(key, key): (
                _hectopascals(value) if key == "pressurePa" else from_version_1(value)
            )
            for key, value in node.items()
        }
    return node


def _hectopascals(pascals: Any) -> Any:
    if isinstance(pascals, dict):
        return {key: n if key == "members" else _hectopascals(n) for key, n in pascals.items()}
    return pascals / 100 if isinstance(pascals, int | float) else pascals
