"""JSON Schemas of the published documents, generated from their types.

The types read both versions, and forgive what is harmless. A schema says what one version writes.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from sondecast.contract.catalogue import Catalogue
from sondecast.contract.encoding import VERSION_1_NAMES, Version
from sondecast.contract.history import HistoryIndex
from sondecast.contract.manifest import Manifest
from sondecast.contract.observation import ObservationDocument, ObservationManifest
from sondecast.contract.profile import Profile
from sondecast.contract.runs import UTC_INSTANT_PATTERN, RunIndex
from sondecast.contract.site_context import COVER_CLASSES, SCHEMA_VERSIONS, SiteContext
from sondecast.contract.site_list import SiteList
from sondecast.contract.smoke import SmokeDocument

Schema = dict[str, Any]

_TYPES: dict[str, tuple[type, ...]] = {
    "profile": (Profile,),
    "smoke": (SmokeDocument,),
    "observation": (ObservationDocument,),
    "manifest": (Manifest, ObservationManifest),
    "history-index": (HistoryIndex,),
    "runs": (RunIndex,),
    "models": (Catalogue,),
    "sites": (SiteList,),
    "site-context": (SiteContext,),
}
DOCUMENTS = tuple(_TYPES)

_PERCENTILES = ("p10", "p25", "p50", "p75", "p90")
_LAND_COVER = {"enum": [*COVER_CLASSES.values()]}
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}

# What the contract asks beyond the types: of a block, or of one of its keys.
_RULES: dict[str, Schema] = {
    "Spread": {
        "if": {"properties": {"members": {"const": 0}}},
        "then": {"properties": {key: {"type": "null"} for key in _PERCENTILES}},
        "else": {"properties": {key: {"type": "number"} for key in _PERCENTILES}},
    },
    "Observation": {"oneOf": [{"required": ["downwardShortwaveWm2"]}, {"required": ["aot"]}]},
    "Stats": {"additionalProperties": {"type": "number"}},
    "Run.members": {"minimum": 1},
    "Manifest.memberCount": {"minimum": 1},
    "Member.generatedAt": {"type": ["string", "null"]},
    "SiteContext.sources": {"minItems": 1},
    "Source.resolutionM": {"exclusiveMinimum": 0},
    "Terrain.slopeDeg": {"minimum": 0},
    "Terrain.aspectDeg": {"minimum": 0, "maximum": 359},
    "Terrain.relief": {"minItems": 1},
    "Relief.radiusKm": {"exclusiveMinimum": 0},
    "Relief.percentile": {"minimum": 0, "maximum": 100},
    "LandCover.atLaunch": _LAND_COVER,
    "LandCover.fractions": {"minItems": 1},
    "CoverFractions.radiusKm": {"exclusiveMinimum": 0},
    "CoverFractions.byClass": {"propertyNames": _LAND_COVER, "additionalProperties": _SHARE},
}
_SIGNED_INTEGERS = {"UtcOffset.minutes"}
_ONLY_IN_VERSION = {
    "Observation.quality": 2,
    "ObservationDocument.quantity": 2,
    "ObservationModel.quantity": 2,
    "SiteEntry.point": 2,
    "SiteEntry.measuredAt": 1,
}


def json_schema(document: str, version: Version) -> Schema:
    """Return the self-contained schema, in draft 2020-12, of one of ``DOCUMENTS``."""
    roots, blocks = msgspec.json.schema_components(_TYPES[document])
    for name, block in blocks.items():
        block["properties"] = dict(_properties(name, block, version))
        block["required"] = [_key_in(version, key) for key in block["required"]]
        block |= _RULES.get(name, {})
        if words := block.get("description"):
            in_markdown = words.replace("``None``", "null").replace("``", "`")
            block["description"] = " ".join(in_markdown.split())
    for name, own_version in (("Profile", version), ("SiteContext", SCHEMA_VERSIONS[version])):
        if name in blocks:
            blocks[name]["properties"]["schemaVersion"] = {"enum": [own_version]}
    if "SiteEntry" in blocks and version == 2:
        blocks["SiteEntry"]["required"].insert(0, "point")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Sondecast {document}, contract {version}",
        **(roots[0] if len(roots) == 1 else {"anyOf": list(roots)}),
        "$defs": blocks,
    }


def _properties(name: str, block: Schema, version: Version) -> Iterator[tuple[str, Schema]]:
    for key, value in block["properties"].items():
        place = f"{name}.{key}"
        if _ONLY_IN_VERSION.get(place, version) != version:
            continue
        if key not in block["required"]:
            value = _without_null(value)
        if value.get("format") == "date-time":
            value["pattern"] = UTC_INSTANT_PATTERN
        elif value == {"type": "string"}:
            value["minLength"] = 1
        elif value == {"type": "integer"} and place not in _SIGNED_INTEGERS:
            value["minimum"] = 0
        yield _key_in(version, key), value | _RULES.get(place, {})


def _without_null(value: Schema) -> Schema:
    """Remove null from a key's types, since an optional key is left out and is never null."""
    choices = [each for each in value.get("anyOf", []) if each != {"type": "null"}]
    if not choices:
        return value
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _key_in(version: Version, key: str) -> str:
    return VERSION_1_NAMES.get(key, key) if version == 1 else key
