"""Read launch lists in CSV, and in SeeYou's CUP, which is CSV with a known order of columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sondecast.errors import InputError
from sondecast.sites.headings import read_heading, read_headings
from sondecast.sites.waypoints import (
    MOST_WAYPOINTS,
    NAMING_ROLES,
    Waypoint,
    refuse_long_list,
)
from sondecast.tables import (
    SPACES,
    HeadedTable,
    Heading,
    TableKind,
    TableRow,
    early_rows,
    lines_of,
    nearest_header,
    read_rows,
    read_tables,
)
from sondecast.text import fold, quoted, some_of

_LAUNCH_TABLE = TableKind(
    read_headings,
    required=(NAMING_ROLES, ("latitude", "position"), ("longitude", "position")),
    # "#1 Ridge" is a name, and so is a quoted one with values after it.
    comment=re.compile(r'\s*(?:#(?!\d)|"#[^"]*"[\s,;|]*$)'),
    end=re.compile(r"\W{0,40}-\s?related\stasks", re.IGNORECASE),
)
_CUP_START = ("name", "code", "country", "lat", "lon", "elev (m)", "style")
_CUP_POSITION = re.compile(r"\d{4}[.,]\d+[NS] \d{4,5}[.,]\d+[EW]", re.IGNORECASE)
_CUP_COMMENT = "*"
_ABOUT_WIND = re.compile(r"\b(?:max)?(?:wind|gust)(?!ow|gram)")
_SPLIT_DECIMALS = re.compile(r"-?\d+,\d+,-?\d+,\d+")


def read_launch_table(text: str, warnings: list[str]) -> list[Waypoint]:
    """Return a waypoint for each row, and add to ``warnings``."""
    lines = lines_of(text)
    separator, above = _first_cup_row(lines)
    if separator and not read_tables(above, _LAUNCH_TABLE, separator):
        return [*_headless_cup_waypoints(lines, separator, above)]
    if not (tables := read_tables(lines, _LAUNCH_TABLE, separator)):
        raise InputError(f"{_header_fault(lines)}; head the columns like name,latitude,longitude")
    refuse_long_list(sum(len(table.rows) for table in tables), MOST_WAYPOINTS, "waypoints")
    # So that no limit goes unheeded in silence.
    for heading in dict.fromkeys(text for table in tables for text in table.header):
        if _ABOUT_WIND.search(fold(heading).replace("_", " ")) and not read_heading(heading):
            warnings.append(
                f"the column {quoted(heading)} is not read; wind goes under "
                "'wind directions', 'max wind (km/h)' and 'max gust (km/h)'"
            )
    return [waypoint for table in tables for waypoint in _waypoints(table)]


def _first_cup_row(lines: list[str]) -> tuple[str, list[str]]:
    """Return the separator of the first row with a CUP position, if any, and the lines above it."""
    for separator, row in early_rows(lines):
        if _CUP_POSITION.fullmatch(" ".join(cell.strip() for cell in row.cells[3:5])):
            return separator, lines[: row.line - 1]
    return "", []


def _header_fault(lines: list[str]) -> str:
    if row := nearest_header(lines, _LAUNCH_TABLE):
        lacking = " or ".join(_LAUNCH_TABLE.lacking(row.cells))
        return f"line {row.line} ({some_of(row.cells)}) has no {lacking} column"
    return f"no header was found above {quoted(next(filter(None, map(str.strip, lines))))}"


def _headless_cup_waypoints(
    lines: list[str], separator: str, above: list[str]
) -> Iterator[Waypoint]:
    # What lies above the first good row is a title, unless it looks like a bad row.
    bad_rows = (
        at for at, line in enumerate(above) if re.search(r"\d", "".join(line.split(separator)[3:5]))
    )
    start, headings = next(bad_rows, len(above)), read_headings(_CUP_START)
    rows = read_rows(lines[start:], separator, _LAUNCH_TABLE.comment, _LAUNCH_TABLE.end, start + 1)
    for count, row in enumerate((it for it in rows if not it.text.startswith(_CUP_COMMENT)), 1):
        refuse_long_list(count, MOST_WAYPOINTS, "waypoints")
        # Runway width, in files of 12 columns and more, pushes the description along.
        description = {10 if len(row.cells) <= 11 else 11: Heading("desc", "description")}
        yield _waypoint(row, headings | description)


def _waypoints(table: HeadedTable) -> Iterator[Waypoint]:
    headings = read_headings(table.header)
    seen: dict[str, Heading] = {}
    for heading in headings.values():
        if heading.role in seen and heading.role in ("latitude", "longitude", "position"):
            raise InputError(
                f"both {quoted(seen[heading.role].text)} and {quoted(heading.text)} "
                f"could be the {heading.role}; rename or remove one"
            )
        seen[heading.role] = heading
    is_cup = {"code", "country", "style"} <= {fold(text.strip()) for text in table.header}
    for at, heading in list(headings.items()) if is_cup else ():
        if heading.role == "height":
            headings[at] = replace(heading, hint=heading.hint or "m")
        elif fold(heading.text) == "direction":
            del headings[at]  # A runway's.
    for row in table.rows:
        if not is_cup:
            _refuse_shifted(row, table, headings)
        if not (is_cup and row.text.startswith(_CUP_COMMENT)):
            yield _waypoint(row, headings)


def _waypoint(row: TableRow, headings: dict[int, Heading]) -> Waypoint:
    return Waypoint(f"line {row.line}", ((it, row.cell(at)) for at, it in headings.items()))


def _refuse_shifted(row: TableRow, table: HeadedTable, headings: dict[int, Heading]) -> None:
    """Refuse a row whose cells are not under their headings.

    Unquoted, ``47,5,8,3`` would otherwise pass for 47° N, 5° E.
    """
    if table.separator == SPACES and not row.cells:
        raise InputError(
            f"line {row.line}, {quoted(row.text.strip())}, does not have one value under each "
            "heading; part the columns with commas or tabs"
        )
    columns = [at for at, heading in headings.items() if heading.role in ("latitude", "longitude")]
    if table.overflows(row) or any(
        at + 2 not in headings
        and _SPLIT_DECIMALS.fullmatch(table.separator.join(row.cells[at : at + 4]))
        for at in columns[:1]
    ):
        raise InputError(
            f"line {row.line}, {quoted(table.separator.join(row.cells))}, has more cells than it "
            f"should; put quotes around any value with {table.separator!r} in it"
        )
