"""CSV and SeeYou CUP, which is CSV with a known order of columns."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from sondecast.errors import InputError
from sondecast.sites.headings import Heading, read_heading, read_headings, refuse_two_positions
from sondecast.sites.values import METRES_IN, MPS_IN
from sondecast.sites.waypoints import (
    MOST_LINES,
    MOST_WAYPOINTS,
    Waypoint,
    WaypointList,
    refuse_past,
)
from sondecast.text import fold, quoted, some_of

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 100
_LONGEST_HEADER = 5_000
_CUP_START = ("name", "code", "country", "lat", "lon", "elev (m)", "style")
_CUP_POSITION = re.compile(r"\d{4}[.,]\d+[NS] \d{4,5}[.,]\d+[EW]", re.IGNORECASE)
_CUP_TASKS = re.compile(r"\W{0,40}-\s?related\stasks", re.IGNORECASE)
# Not "#1 Ridge", which is a name.
_COMMENT = re.compile(r"\s*#(?!\d)")
_RULE = re.compile(r"[-=:+`\s]*")
_SPLIT_DECIMALS = re.compile(r"-?\d+,\d+,-?\d+,\d+")


@dataclass(frozen=True)
class _Layout:
    separator: str
    first_row: int
    header: list[str]
    """Empty for a CUP file that has none."""
    headings: dict[int, Heading]
    is_cup: bool


def read_launch_table(text: str) -> WaypointList:
    refuse_past(max(text.count("\n"), text.count("\r")), MOST_LINES, "lines")
    lines = io.StringIO(text, newline=None).readlines()
    layout = _find_layout(lines)
    entries: list[Waypoint] = []
    for number, row in _rows(lines, layout):
        entries.append(_entry(f"line {number}", row, layout))
        refuse_past(len(entries), MOST_WAYPOINTS, "waypoints")
    return WaypointList(entries, _unread_wind_columns(layout))


def _find_layout(lines: list[str]) -> _Layout:
    """The separator is whichever one turns some early line into a header or a CUP row."""
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    nearest: tuple[int, str] = (0, "")
    for index, line in enumerate(lines[:_LINES_SEARCHED]):
        if len(line) > _LONGEST_HEADER:
            continue
        for separator in (declared[1].strip('"') if declared else "") + _SEPARATORS:
            row = _cells(line, separator)
            if _CUP_POSITION.fullmatch(" ".join(cell.strip() for cell in row[3:5])):
                return _headless_cup_layout(lines[:index], separator)
            headings = read_headings(row)
            roles = {heading.role for heading in headings.values()}
            missing = _missing(roles)
            if not missing and not _is_prose(line, lines[index + 1 : index + 9], roles):
                return _headed_layout(lines, index, separator)
            if missing and len(roles) > nearest[0]:
                nearest = len(roles), f"line {index + 1} ({some_of(row)}) has no {missing} column"
    first = next(line for line in lines if line.strip()).strip()
    problem = nearest[1] or f"no header was found above {quoted(first)}"
    raise InputError(f"{problem}; head the columns like name,latitude,longitude")


def _headed_layout(lines: list[str], index: int, separator: str) -> _Layout:
    header, first_row = _cells(lines[index], separator), index + 1
    below = _cells("".join(lines[first_row : first_row + 1])[:_LONGEST_HEADER], separator)
    units = [cell.strip("()[]- ") for cell in below]
    if any(units) and all(map(_is_unit, filter(None, units))):
        pairs = zip_longest(header, units, fillvalue="")
        header = [f"{text} ({unit})" if unit else text for text, unit in pairs]
        first_row += 1
    headings = read_headings(header)
    refuse_two_positions(headings.values())
    is_cup = {"code", "country", "style"} <= {fold(text.strip()) for text in header}
    for at, heading in list(headings.items()) if is_cup else ():
        if heading.role == "height":
            headings[at] = replace(heading, hint=heading.hint or "m")
        elif fold(heading.text) == "direction":
            del headings[at]  # A runway's.
    return _Layout(separator, first_row, header, headings, is_cup)


def _headless_cup_layout(above: list[str], separator: str) -> _Layout:
    """What lies above the first good row is a title, unless it looks like a bad row."""
    rows = (
        at for at, line in enumerate(above) if re.search(r"\d", "".join(line.split(separator)[3:5]))
    )
    return _Layout(separator, next(rows, len(above)), [], read_headings(_CUP_START), is_cup=True)


def _is_unit(text: str) -> bool:
    plain = fold(text).replace("/", "")
    return plain in METRES_IN | MPS_IN or bool(re.fullmatch(r"(?:°|deg|degrees) ?[nsew]?", plain))


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _missing(roles: set[str]) -> str:
    wanted = [] if "position" in roles else ["latitude", "longitude"]
    if not roles & {"code", "description", "slug"}:
        wanted.insert(0, "name")
    return " or ".join(role for role in wanted if role not in roles)


def _is_prose(line: str, following: list[str], roles: set[str]) -> bool:
    """A title or comment such as "Sites, coordinates", when the real header is still to come."""
    if not _COMMENT.match(line) and "latitude" in roles:
        return False
    return any(
        not _missing({heading.role for heading in read_headings(later.split(separator)).values()})
        for later in following
        if len(later) <= _LONGEST_HEADER
        for separator in _SEPARATORS
    )


def _rows(lines: list[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Rows that hold a waypoint, each with the line that it starts on."""
    taken: list[int] = []

    def feed() -> Iterator[str]:
        for index in range(layout.first_row, len(lines)):
            line = lines[index]
            # Only between rows: a cell of several lines may hold anything.
            if not taken and _CUP_TASKS.match(line):
                return
            if taken or not (_COMMENT.match(line) or (layout.is_cup and line.startswith("*"))):
                taken.append(index)
                yield line

    dialect = csv.reader([], delimiter=layout.separator, skipinitialspace=True).dialect
    try:
        for row in csv.reader(feed(), dialect):
            if len(taken) > 1:
                # Stray quotes are harmless within a line, but an open one swallows launches.
                unpadded = (re.sub('" +', '"', lines[index]) for index in taken)
                list(csv.reader(unpadded, dialect, strict=True))
            if row != layout.header and not _RULE.fullmatch("".join(row)):
                yield taken[0] + 1, row
            taken.clear()
    except csv.Error:
        raise InputError(
            f"line {taken[0] + 1}, {quoted(lines[taken[0]].strip())}, has a quote that is not "
            "closed or a cell that is far too long; close the quote, or shorten the cell"
        ) from None


def _entry(where: str, row: list[str], layout: _Layout) -> Waypoint:
    headings = layout.headings
    if not layout.header:
        # Runway width, in files of 12 columns and more, pushes the description along.
        headings = headings | {10 if len(row) <= 11 else 11: Heading("desc", "description")}
    elif not layout.is_cup and _is_shifted(row, layout):
        raise InputError(
            f"{where}, {quoted(layout.separator.join(row))}, has more cells than it should; "
            f"put quotes around any value with {layout.separator!r} in it"
        )
    return Waypoint(
        where, ((heading, row[at]) for at, heading in headings.items() if at < len(row))
    )


def _is_shifted(row: list[str], layout: _Layout) -> bool:
    """Unquoted, ``47,5,8,3`` would otherwise pass for 47° N, 5° E."""
    if any(map(str.strip, row[len(layout.header) :])):
        return True
    columns = [at for at, head in layout.headings.items() if head.role in ("latitude", "longitude")]
    return any(
        at + 2 not in layout.headings
        and _SPLIT_DECIMALS.fullmatch(layout.separator.join(row[at : at + 4]))
        for at in columns[:1]
    )


def _unread_wind_columns(layout: _Layout) -> list[str]:
    """Other columns are the club's own business, but a limit must not go unheeded in silence."""
    return [
        f"the column {quoted(text)} is not read; wind goes under "
        "'wind directions', 'max wind (km/h)' and 'max gust (km/h)'"
        for text in layout.header
        if re.search(r"\b(?:max)?(?:wind|gust)(?!ow|gram)", fold(text).replace("_", " "))
        and not read_heading(text)
    ]
