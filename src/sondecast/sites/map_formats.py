"""Read waypoints from GPX, KML, KMZ and GeoJSON.

Only waypoints are kept in memory, and no XML entity is ever expanded.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sondecast.errors import InputError
from sondecast.sites.waypoints import (
    MOST_WAYPOINTS,
    MOST_XML_ELEMENTS,
    MOST_XML_LEVELS,
    Waypoint,
    point_waypoint,
    refuse_long_list,
)
from sondecast.text import quoted

_ROOTS = ("gpx", "kml", "document", "folder", "placemark")
_KEPT = ("wpt", "placemark", "networklink")

_SHAPES = ("LineString", "MultiLineString", "Polygon", "MultiPolygon")

SPREADSHEET_ADVICE = 'it is a spreadsheet; use Save As to export it as "CSV UTF-8"'


class _Waypoints:
    """A parser that builds a small tree for each waypoint, with plain lower-case tags."""

    def __init__(self) -> None:
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        self._found: list[tuple[int, Element]] = []
        self._tree: TreeBuilder | None = None
        self._tree_level = self._level = self._elements = self._lines_above = 0

    def parse(self, text: str) -> list[tuple[int, Element]]:
        document = text.lstrip()
        self._lines_above = text.count("\n", 0, len(text) - len(document))
        try:
            self._parser.Parse(document, True)
        except expat.ExpatError as error:
            raise InputError(
                f"line {error.lineno + self._lines_above} is not well-formed XML "
                f"({expat.ErrorString(error.code)}); write any & as &amp;, or export it again"
            ) from None
        return self._found

    def _doctype(self, name: str, system: str | None, public: str | None, subset: int) -> None:
        if subset:
            raise InputError("its DOCTYPE defines entities, which are not read; remove the DOCTYPE")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = _local(name)
        if not self._level and tag not in _ROOTS:
            what = "a web page" if tag == "html" else f"XML that starts with {quoted(name)}"
            raise InputError(f"it is {what}, not GPX or KML; download or export the list itself")
        self._level += 1
        self._elements += 1
        refuse_long_list(self._level, MOST_XML_LEVELS, "levels of nesting")
        refuse_long_list(self._elements, MOST_XML_ELEMENTS, "XML elements")
        starts_waypoint = self._tree is None and tag in _KEPT
        if starts_waypoint:
            self._tree, self._tree_level = TreeBuilder(), self._level
        if self._tree is not None:
            element = self._tree.start(tag, {_local(key): it for key, it in attributes.items()})
            if starts_waypoint:
                self._found.append((self._parser.CurrentLineNumber + self._lines_above, element))
                refuse_long_list(len(self._found), MOST_WAYPOINTS, "waypoints")

    def _end(self, name: str) -> None:
        if self._tree is not None:
            self._tree.end(_local(name))
            if self._level == self._tree_level:
                self._tree = None
        self._level -= 1

    def _text(self, text: str) -> None:
        if self._tree is not None:
            self._tree.data(text)


def read_markup(text: str, warnings: list[str]) -> list[Waypoint]:
    """Return the waypoints of a GPX or KML document, and add to ``warnings``."""
    waypoints: list[Waypoint] = []
    for line, element in _Waypoints().parse(text):
        if element.tag == "wpt":
            waypoints.append(_gpx_waypoint(f"line {line}", element))
        elif element.tag == "placemark":
            waypoints.extend(_kml_waypoints(f"line {line}", element))
        elif not warnings:
            warnings.append(f"line {line} links to another file, whose places are not read")
    if not waypoints:
        raise InputError(
            "it has no waypoints; tracks, routes, shapes and links to other files are not read. "
            "Mark each launch as a waypoint or placemark, and export again"
        )
    return waypoints


def read_geojson(document: dict[str, Any]) -> list[Waypoint]:
    """Return the points of a GeoJSON document. Lines and shapes are passed over."""
    features = document.get("features", [document])
    if not isinstance(features, list):
        raise InputError('its "features" must be a list; export it again')
    refuse_long_list(len(features), MOST_WAYPOINTS, "waypoints")
    waypoints = []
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
        properties = [
            (key, _property_text(it)) for key, it in _members(feature.get("properties")).items()
        ]
        properties.append(("id", _property_text(feature.get("id"))))
        point = [*map(_property_text, position[:3])]
        waypoints.append(point_waypoint(f"feature {number}", point, properties))
    if not waypoints:
        raise InputError("it has no points; lines and shapes are not read. Add one for each launch")
    return waypoints


def main_kml(names: list[str]) -> str:
    """Choose the KML file among the names of a KMZ's files."""
    if {"xl/workbook.xml", "content.xml", "Index/Document.iwa"} & set(names):
        raise InputError(SPREADSHEET_ADVICE)
    kml = [name for name in names if name.lower().endswith(".kml")]
    if "doc.kml" not in kml and len(kml) != 1:
        raise InputError("it is an archive without one main KML file; unpack it and name the list")
    return "doc.kml" if "doc.kml" in kml else kml[0]


def _gpx_waypoint(where: str, waypoint: Element) -> Waypoint:
    point = waypoint.get("lon", ""), waypoint.get("lat", ""), waypoint.findtext("ele", "")
    children = [*waypoint, *waypoint.iterfind("extensions/*")]
    properties = [(child.tag, child.text or "") for child in children if child.tag != "ele"]
    return point_waypoint(where, point, properties)


def _kml_waypoints(where: str, placemark: Element) -> Iterator[Waypoint]:
    properties = [(tag, placemark.findtext(tag, "")) for tag in ("name", "description")]
    properties += [
        (data.get("name", ""), data.findtext("value") or data.text or "")
        for data in placemark.iterfind("extendeddata//*[@name]")
    ]
    # Further points of one placemark are label anchors and the like.
    if (geometry := placemark.find(".//point")) is None:
        return
    text = geometry.findtext("coordinates", "").strip()
    parts = text.split(",")
    if len(parts) > 3:
        raise InputError(f"{where}: write {quoted(text)} as longitude,latitude with decimal points")
    above_ground = geometry.findtext("altitudemode", "").strip().lower().startswith("relative")
    yield point_waypoint(where, parts[: 2 if above_ground else 3], properties)


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _members(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _property_text(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return ", ".join(str(item) for item in values if type(item) in (str, int, float))
