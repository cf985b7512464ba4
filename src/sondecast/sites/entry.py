"""A waypoint as its file spells it. Values stay text until the waypoint is picked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sondecast.sites.headings import Heading, read_headings
from sondecast.text import fold, is_blank, printable

_NUMBERED_CODE = re.compile(r"[A-Z]{0,3}[-_]?\d{1,6}[A-Z]?")
_LONGEST_DESCRIPTION_AS_NAME = 60
# "None" can be a place, and an error should quote the "n/a" that stands for a coordinate.
_TAKEN_AS_WRITTEN = ("name", "slug", "latitude", "longitude")


@dataclass(frozen=True)
class Cell:
    text: str
    heading: Heading


class Entry:
    def __init__(self, where: str, values: Iterable[tuple[Heading, str]]) -> None:
        """Of several values for one role, the first that is not blank counts."""
        self.where = where
        self.cells: dict[str, Cell] = {}
        for heading, value in values:
            text = printable(value)
            if text and (heading.role in _TAKEN_AS_WRITTEN or not is_blank(text)):
                self.cells.setdefault(heading.role, Cell(text, heading))

    def text(self, role: str) -> str:
        return self.cells[role].text if role in self.cells else ""

    @cached_property
    def name(self) -> str:
        """Waypoint files put a code where instruments look for the name, and the name elsewhere."""
        name = self.text("name") or self.text("code")
        description = self.text("description")
        reads_as_a_name = 0 < len(description) <= _LONGEST_DESCRIPTION_AS_NAME
        if reads_as_a_name and "<" not in description and self._is_code(name, description):
            return description
        return name or self.text("slug")

    def _is_code(self, name: str, description: str) -> bool:
        if not self.text("name") or _NUMBERED_CODE.fullmatch(name):
            return True
        letters = iter(fold(description))
        abbreviates = all(letter in letters for letter in fold(name))
        return name.isupper() and name.isalnum() and name[0] == description[0] and abbreviates


@dataclass(frozen=True)
class Point:
    """The position of a GPX, KML or GeoJSON waypoint."""

    longitude: str = ""
    latitude: str = ""
    altitude_m: str = ""


def point_entry(where: str, point: Point, properties: list[tuple[str, str]]) -> Entry:
    """The geometry says where; properties are matched like the headings of a table."""
    placed = [(Heading(role, role), text) for role, text in vars(point).items()]
    filled = [(key, value) for key, value in properties if value.strip()]
    named = [
        (heading, filled[at][1])
        for at, heading in read_headings(key for key, _ in filled).items()
        if not heading.role.startswith(("latitude", "longitude", "position"))
    ]
    return Entry(where, placed + named)


@dataclass
class Listing:
    entries: list[Entry]
    warnings: list[str]
