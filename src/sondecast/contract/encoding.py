"""Documents as JSON, in either version of the contract.

Numbers are rounded once, whole ones are written as integers, and text is ASCII. The two versions of
a profile differ only in four names and one unit.
"""

import json
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from sondecast.clock import utc_text

Version = Literal[1, 2]
LATEST_VERSION: Version = 2

VERSION_1_NAMES = {
    "seaLevelPressureHpa": "pressurePa",
    "windSpeedMps": "windSpeedMs",
    "windGustMps": "windGustMs",
    "thermalVelocityMps": "thermalVelocityMs",
}
_VERSION_2_NAMES = {old: new for new, old in VERSION_1_NAMES.items()}

_KEYS_BY_DECIMALS = {
    0: "capeJkg cinJkg pressurePa",
    1: "modelElevationM heightM boundaryLayerTopM cloudBaseM usableLiftTopM pblHeightM "
    "distanceKm nearestElevationM launchHeightM "
    "cloudCoverPercent cloudFractionPercent lowCloudPercent midCloudPercent highCloudPercent "
    "sensibleHeatFluxWm2 latentHeatFluxWm2 surfaceUgm3 columnMgm2",
    2: "temperatureC dewPointC windSpeedMps windGustMps thermalVelocityMps windSpeedMs windGustMs "
    "thermalVelocityMs precipitationMmHr seaLevelPressureHpa pressureHpa",
    3: "aot verticalVelocityPaS",
}
_DECIMALS = {key: places for places, keys in _KEYS_BY_DECIMALS.items() for key in keys.split()}


def from_version_1(node: Any) -> Any:
    """Convert decoded JSON of version 1 to the names and units of version 2."""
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


def rounded(key: str, value: float) -> float:
    """Round a value as its key is published: half to even, on the exact binary value.

    A key with no stated precision is not rounded.
    """
    if key == "windDirectionDeg":
        return round(value) % 360
    if (decimals := _DECIMALS.get(key)) is not None:
        # Rounding to decimals goes by way of text. That is needed only where scaling gives a tie.
        scale: int = 10**decimals
        if abs(scaled := value * scale) < 1e15 and abs(scaled - (units := round(scaled))) < 0.5:
            return units / scale if units % scale else units // scale
        value = round(value, decimals)
    whole = int(value)
    return whole if whole == value else value


def as_object(block: msgspec.Struct) -> dict[str, Any]:
    """Convert a typed block to a JSON object, with its numbers rounded."""
    result: dict[str, Any] = _rounded_tree(
        "", msgspec.to_builtins(block, builtin_types=(datetime,))
    )
    return result


def compact(document: dict[str, Any]) -> bytes:
    """Encode a document on one line."""
    return json.dumps(document, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def indented(document: dict[str, Any]) -> bytes:
    """Encode a document with indents, for files that people read."""
    return json.dumps(document, indent=2, allow_nan=False).encode() + b"\n"


def indented_manifest(manifest: msgspec.Struct, generated_at: datetime) -> bytes:
    """Encode a manifest, whose ``generatedAt`` alone is written to the millisecond."""
    stamp = generated_at.astimezone(UTC).replace(tzinfo=None).isoformat("T", "milliseconds")
    return indented(as_object(manifest) | {"generatedAt": f"{stamp}Z"})


def _hectopascals(pascals: Any) -> Any:
    if isinstance(pascals, dict):
        return {key: n if key == "members" else _hectopascals(n) for key, n in pascals.items()}
    return pascals / 100 if isinstance(pascals, int | float) else pascals


def _rounded_tree(key: str, node: Any) -> Any:
    if isinstance(node, dict):
        return {name: _rounded_tree(name, value) for name, value in node.items()}
    if isinstance(node, list):
        return [_rounded_tree(key, item) for item in node]
    if isinstance(node, datetime):
        return utc_text(node)
    return rounded(key, node) if isinstance(node, float) else node
