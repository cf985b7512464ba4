"""``sites.json``, the contract's own launch list."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from sondecast.clock import time_zone
from sondecast.errors import InputError
from sondecast.sites.coordinates import LATITUDE, LONGITUDE, Axis, checked_degrees
from sondecast.sites.limits import MOST_WAYPOINTS, refuse_past
from sondecast.sites.site import Site
from sondecast.sites.slugs import checked_slug
from sondecast.text import quoted

EXAMPLE = (
    '{"schemaVersion": 2, "sites": [{"slug": "kasprowy", "name": "Kasprowy", '
    '"latitude": 49.232, "longitude": 19.982, "timeZone": "Europe/Warsaw"}]}'
)
_KEYS = ("slug", "name", "latitude", "longitude", "timeZone")


def encode_sites(sites: Iterable[Site]) -> bytes:
    """Heights and wind limits are left out: the contract has no place for them."""
    rows = ((it.slug, it.name, it.latitude, it.longitude, it.time_zone) for it in sites)
    document = {"schemaVersion": 2, "sites": [dict(zip(_KEYS, row, strict=True)) for row in rows]}
    return (json.dumps(document, indent=2) + "\n").encode("ascii")


def read_sites_json(document: Any) -> list[Site]:
    entries = document.get("sites") if isinstance(document, dict) else None
    if not isinstance(entries, list) or document.get("schemaVersion") != 2:
        raise InputError(f'it needs "schemaVersion": 2 and a "sites" list, like: {EXAMPLE}')
    if not entries:
        raise InputError(f"it lists no site; add one like: {EXAMPLE}")
    refuse_past(len(entries), MOST_WAYPOINTS, "sites")

    sites: dict[str, Site] = {}
    for number, entry in enumerate(entries, 1):
        try:
            site = _site(entry)
            if site.slug in sites:
                raise InputError("an earlier site has the same slug; give each its own")
        except InputError as error:
            label = entry.get("slug") or entry.get("name") if isinstance(entry, dict) else None
            shown = f" ({quoted(str(label))})" if label else ""
            raise InputError(f"site {number}{shown}: {error}") from error
        sites[site.slug] = site
    return list(sites.values())


def _site(entry: Any) -> Site:
    if not isinstance(entry, dict):
        raise InputError(f"it must be an object with {', '.join(_KEYS)}")
    for key in entry.keys() - _KEYS:
        if key == "elevationM":
            raise InputError(
                "remove elevationM: forecasts stand on the model's terrain. "
                "`sondecast terrain` measures the launch, and `chart --launch-height` draws it"
            )
        close = get_close_matches(key.lower(), _KEYS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(_KEYS)}"
        raise InputError(f"unknown key {key!r}; {hint}")
    if missing := [key for key in _KEYS if key not in entry]:
        raise InputError(f"it has no {' or '.join(missing)}")
    for key in ("slug", "name", "timeZone"):
        if not (isinstance(entry[key], str) and entry[key].strip()):
            raise InputError(f"{key} must be text, and not empty")
    return Site(
        checked_slug(entry["slug"]),
        entry["name"],
        _degrees(entry, LATITUDE),
        _degrees(entry, LONGITUDE),
        time_zone(entry["timeZone"]).key,
    )


def _degrees(entry: dict[str, Any], axis: Axis) -> float:
    value = entry[axis.name]
    if type(value) not in (int, float):
        raise InputError(f"{axis.name} must be a number of degrees, without quotes, not {value!r}")
    return checked_degrees(value, axis, str(value))
