"""``sites.json``, the contract's own launch list."""

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sondecast.clock import time_zone
from sondecast.errors import InputError
from sondecast.sites.site import Site
from sondecast.store import read_input

LIMIT_BYTES = 16 * 2**20
_KEYS = ("slug", "name", "latitude", "longitude", "timeZone")
_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_SLUG = 100
_EXAMPLE = (
    '{"schemaVersion": 2, "sites": [{"slug": "kasprowy", "name": "Kasprowy", '
    '"latitude": 49.232, "longitude": 19.982, "timeZone": "Europe/Warsaw"}]}'
)


def read_sites(path: Path) -> list[Site]:
    """Raises ``InputError``, naming the site and what to change."""
    if not path.exists():
        raise InputError(f"there is no sites file at {path}. Write one like: {_EXAMPLE}")
    try:
        document = json.loads(read_input(path, LIMIT_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON in UTF-8: {error}") from error
    entries = document.get("sites") if isinstance(document, dict) else None
    if not isinstance(entries, list) or document.get("schemaVersion") != 2:
        raise InputError(f'{path} needs "schemaVersion": 2 and a "sites" list, like: {_EXAMPLE}')
    if not entries:
        raise InputError(f"{path} lists no site")

    sites: dict[str, Site] = {}
    for number, entry in enumerate(entries, 1):
        try:
            site = _site(entry)
            if site.slug in sites:
                raise InputError("an earlier site has the same slug; give each its own")
        except InputError as error:
            label = entry.get("slug") or entry.get("name") if isinstance(entry, dict) else None
            raise InputError(
                f"{path}, site {number}{f' ({label})' if label else ''}: {error}"
            ) from error
        sites[site.slug] = site
    return list(sites.values())


def _site(entry: Any) -> Site:
    if not isinstance(entry, dict):
        raise InputError(f"it must be an object with {', '.join(_KEYS)}")
    for key in entry.keys() - _KEYS:
        if key == "elevationM":
            raise InputError(
                "remove elevationM: forecasts stand on the model's terrain. "
                "Give the launch's height to `chart --launch-height`"
            )
        close = get_close_matches(key.lower(), _KEYS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(_KEYS)}"
        raise InputError(f"unknown key {key!r}; {hint}")
    if missing := [key for key in _KEYS if key not in entry]:
        raise InputError(f"it has no {' or '.join(missing)}")
    for key in ("slug", "name", "timeZone"):
        if not (isinstance(entry[key], str) and entry[key].strip()):
            raise InputError(f"{key} must be text, and not empty")
    if not _SLUG.fullmatch(entry["slug"]) or len(entry["slug"]) > _LONGEST_SLUG:
        raise InputError(
            f"a slug is at most {_LONGEST_SLUG} lower-case letters, digits and single hyphens, "
            "like red-mountain"
        )
    latitude, longitude = (
        _degrees(entry, "latitude", -90, 90),
        _degrees(entry, "longitude", -180, 360),
    )
    if longitude > 180:
        longitude = round(longitude - 360, 9)
    return Site(entry["slug"], entry["name"], latitude, longitude, time_zone(entry["timeZone"]).key)


def _degrees(entry: dict[str, Any], key: str, lowest: int, highest: int) -> float:
    value = entry[key]
    if type(value) not in (int, float):
        raise InputError(f"{key} must be a number of degrees, without quotes, not {value!r}")
    if not lowest <= value <= highest:
        raise InputError(f"{key} {value} is not within {lowest} to {highest}; are the two swapped?")
    return float(value)
