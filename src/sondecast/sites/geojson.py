"""GeoJSON points."""

from typing import Any

from sondecast.errors import InputError
from sondecast.sites.entry import Listing, Point, point_entry
from sondecast.sites.limits import MOST_WAYPOINTS, refuse_past

_SHAPES = ("LineString", "MultiLineString", "Polygon", "MultiPolygon")


def is_geojson(document: Any) -> bool:
    return isinstance(document, dict) and ("features" in document or "geometry" in document)


def read_geojson(document: dict[str, Any]) -> Listing:
    features = document.get("features", [document])
    if not isinstance(features, list):
        raise InputError('its "features" must be a list; export it again')
    refuse_past(len(features), MOST_WAYPOINTS, "waypoints")
    entries = []
    for number, feature in enumerate(features, 1):
        geometry = _members(_members(feature).get("geometry"))
        if geometry.get("type") in _SHAPES:
            continue
        position = geometry.get("coordinates")
        if geometry.get("type") == "MultiPoint" and isinstance(position, list):
            position = position[0] if len(position) == 1 else None
        if not isinstance(position, list):
            raise InputError(
                f"feature {number} is not one point; give it a geometry like "
                '{"type": "Point", "coordinates": [8.2793, 48.7647]}, longitude first'
            )
        properties = [(key, _text(it)) for key, it in _members(feature.get("properties")).items()]
        properties.append(("id", _text(feature.get("id"))))
        entries.append(
            point_entry(f"feature {number}", Point(*map(_text, position[:3])), properties)
        )
    if not entries:
        raise InputError("it has no points; lines and shapes are not read. Add one for each launch")
    return Listing(entries, [])


def _members(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return ", ".join(str(item) for item in values if type(item) in (str, int, float))
