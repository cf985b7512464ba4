"""Read a path's profile from a table: distance and height, then perhaps clutter and zone.

This is the layout of the ITU's examples. Numbers are km and metres unless they say otherwise.
"""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import numpy as np

from sondecast import tables
from sondecast.columns import Floats
from sondecast.errors import InputError, naming
from sondecast.language import Phrase, tr_later
from sondecast.physics.path.link import TerrainProfile
from sondecast.quantities import DISTANCE_METRES_IN, METRES_IN, decimal_marks, read_quantity
from sondecast.storage.files import read_input
from sondecast.terrain.ground import LONGEST_KM, SHORTEST_KM, GroundProfile
from sondecast.text import decoded, fold, is_blank, printable, quoted
from sondecast.units import LAND_M

LIMIT_BYTES, MOST_LINES = 8 * 2**20, 200_000

_VOCABULARY = tables.Vocabulary(
    {
        "distance": "distance dist d",
        "height": f"h {tables.HEIGHT_SPELLINGS}",
        "clutter": "clutter cover groundcover landcover clutterheight",
        "zone": "zone",
        "position": "lat latitude lon longitude",
        "index": "index",
    },
    units={
        "distance": DISTANCE_METRES_IN,
        "height": METRES_IN,
        "clutter": METRES_IN,
    },
)
# What a heading must not name, for the distance and then for the height.
_WRONG_ROLES = (
    {"height", "position", "zone", "index"},
    {"distance", "clutter", "zone", "position"},
)
_TOTAL = re.compile(r"total|sum|mean|average")
_IS_SEA = {"": False} | dict.fromkeys(("a1", "a2", "1", "2", "land", "inland", "coastal"), False)
_IS_SEA |= dict.fromkeys(("b", "3", "sea"), True)
_SHAPE = "the first two columns must be km and metres above sea level"


class _Measure(NamedTuple):
    """What a column of numbers holds, and the limits and unit that it is read into."""

    name: str
    limits: tuple[float, float]
    unit: str
    blank: float | None = None


_DISTANCE = _Measure("distance", (0, LONGEST_KM), "km")
_HEIGHT = _Measure("height", LAND_M, "m")
_CLUTTER = _Measure("clutter", (0, 500), "m", blank=0)


def read_profile(path: Path) -> GroundProfile:
    """Return the ground that a file describes. Without a zone column, all of it is land."""
    found = decoded(read_input(path, LIMIT_BYTES))
    if found is None:
        raise InputError(f"{path} is not text; save the spreadsheet as CSV")
    with naming(path):
        profile, notes = _parsed(found.text)
    return GroundProfile(profile, (printable(path.name),), notes=tuple(notes))


def _parsed(text: str) -> tuple[TerrainProfile, list[Phrase]]:
    header, rows, notes = _table(text)
    clutter_column, zone_column, unused = _columns(header)
    notes += [
        tr_later("The profile's column {name} is not used.", name=quoted(it)) for it in unused
    ]
    mark = _decimal_mark(rows, (0, 1) if clutter_column is None else (0, 1, clutter_column))

    def read(column: int, measure: _Measure) -> Floats:
        unit = _unit_of(header[column]) if column < len(header) else ""
        return np.array([_value(row, column, measure, unit, mark) for row in rows])

    km = read(0, _DISTANCE)
    for (before, _), (row, step_km) in pairwise(zip(rows, np.diff(km, prepend=0), strict=True)):
        if step_km < 1e-6:
            raise InputError(
                f"line {row.line}: the distance {quoted(row.cells[0])} is not beyond line "
                f"{before.line}'s; list each point once, in order from one end"
            )
    if km[-1] - km[0] < SHORTEST_KM:
        raise InputError(f"the path is under {1000 * SHORTEST_KM:.0f} m long; {_SHAPE}")
    ground_m = read(1, _HEIGHT)
    clutter_m = np.zeros(len(km)) if clutter_column is None else read(clutter_column, _CLUTTER)
    is_sea = [zone_column is not None and _is_sea(row, zone_column) for row in rows]
    return TerrainProfile(km - km[0], ground_m, clutter_m, np.array(is_sea)), notes


def _table(text: str) -> tuple[list[str], list[tables.TableRow], list[Phrase]]:
    """Return the header, if there is one, the points, and a note on any footer."""
    lines = tables.lines_of(text) if tables.count_lines(text) <= MOST_LINES else None
    if lines is None or any(len(line) > tables.LONGEST_LINE for line in lines):
        raise InputError(f"it has over {MOST_LINES:,} lines, or a very long one; is it a profile?")
    rows = _rows(lines)
    points = [index for index, row in enumerate(rows) if _numbers_in(row) == 2]
    if len(points) < 3:
        raise InputError(f"it needs at least three rows like 0.5,412: {_SHAPE}")
    first, last = points[0], points[-1] + 1
    # A point with a slip in it must not pass for a title or a footer.
    while first and _numbers_in(rows[first - 1]):
        first -= 1
    while last < len(rows) and _numbers_in(rows[last]) and not _TOTAL.match(rows[last].cells[0]):
        last += 1
    headers = [row.cells for row in rows[:first][-2:] if sum(map(bool, row.cells)) > 1]
    body = [row for row in rows[first:last] if row.cells not in headers]
    notes = [
        tr_later("The profile's line {number} is not a point.", number=str(row.line))
        for row in rows[last : last + 3]
    ]
    header = (
        tables.with_units(*headers)
        if len(headers) == 2 and len(headers[0]) >= len(headers[1])
        else None
    )
    return header or (headers[-1] if headers else []), body, notes


def _rows(lines: list[str]) -> list[tables.TableRow]:
    """Return the rows with their cells folded, and with the distance and the height first."""
    separator, first = tables.separator_of_numbers(lines), list[int]()
    # A header may be written as a comment, as NumPy and gnuplot do.
    bare = [line.lstrip("# ") for line in lines[: tables.LINES_SEARCHED]]
    for _, row in tables.early_rows(bare, separator):
        roles = [heading and heading.role for heading in map(_VOCABULARY.read, row.cells)]
        # Words between spaces may be a title's, or parts of longer headings.
        if {"distance", "height"} <= {*(roles[:2] if separator == tables.SPACES else roles)}:
            lines = [*lines[: row.line - 1], row.text, *lines[row.line :]]
            first = [roles.index("distance"), roles.index("height")]
            break
    rows = [*tables.read_rows(lines, separator)]
    # A table may stand in from the edge of its sheet, or begin each line with a bar.
    starts = (next(at for at, it in enumerate(row.cells) if it.strip()) for row in rows)
    margin = median_low([*starts] or [0])

    def arranged(row: tables.TableRow) -> tables.TableRow:
        order = [*first, *(at for at in range(margin, len(row.cells)) if at not in first)]
        cells = [fold(printable(row.cell(at))).strip('" ') for at in order]
        return tables.TableRow(row.line, row.text, cells)

    return [row for row in map(arranged, rows) if any(row.cells)]


def _numbers_in(row: tables.TableRow) -> int:
    """Count the lengths among a row's first two cells."""
    quantities = filter(None, map(read_quantity, row.cells[:2]))
    return sum(not it.unit or it.unit in DISTANCE_METRES_IN for it in quantities)


def _columns(header: list[str]) -> tuple[int | None, int | None, list[str]]:
    """Return the clutter's and the zone's columns, and the headings of the unused ones.

    With no header, the columns are in the ITU's order.
    """
    if not header:
        return 2, 3, []
    for heading, wrong in zip(header, _WRONG_ROLES, strict=False):
        if wrong & _VOCABULARY.roles_named_in(heading):
            raise InputError(f"a column is headed {quoted(heading)}, but {_SHAPE}")
    # With no names to go by, "m,km" is height before distance.
    if DISTANCE_METRES_IN.get(_unit_of(header[1]), 1) > 1 and not _VOCABULARY.read(header[1]):
        raise InputError(f"a column is headed {quoted(header[1])}, but {_SHAPE}")
    further = {at: _VOCABULARY.roles_named_in(text) for at, text in enumerate(header) if at > 1}
    # The ITU's letters mean these only after the first two columns.
    clutters = [
        at for at, it in further.items() if "clutter" in it or re.match(r"[cr]\b", header[at])
    ]
    zones = [at for at, it in further.items() if "zone" in it or header[at] == "z"]
    unused = [header[at] for at in further if header[at] and at not in (*clutters[:1], *zones)]
    return clutters[0] if clutters else None, zones[0] if zones else None, unused[:5]


def _unit_of(heading: str) -> str:
    heading = re.sub(r" foot\b", "", heading)  # Out of brackets, it is that of a hill or a mast.
    if (known := _VOCABULARY.read(heading)) and known.hint:
        return known.hint
    units = [word for word in tables.heading_words(heading) if word in DISTANCE_METRES_IN]
    return units[-1] if units else ""


def _decimal_mark(rows: list[tables.TableRow], columns: tuple[int, ...]) -> str:
    """Return the mark that the numbers show. Refuse one like ``1,200`` if they do not settle it."""
    cells = [row.cell(column) for row in rows for column in columns]
    marks = decimal_marks(cells)
    for cell in cells if len(marks) != 1 else ():
        if (quantity := read_quantity(cell)) and quantity.may_be_grouped and (marks or "," in cell):
            mark = "comma" if "," in cell else "point"
            raise InputError(
                f"the {mark} in {quoted(cell)} is ambiguous; write numbers like 1234.5"
            )
    return marks[0] if marks else "."


def _value(row: tables.TableRow, column: int, measure: _Measure, unit: str, mark: str) -> float:
    cell, (least, most) = row.cell(column), measure.limits
    if measure.blank is not None and is_blank(cell):
        return measure.blank
    value = None
    if quantity := read_quantity(cell):
        with suppress(ValueError, KeyError):
            size_m = DISTANCE_METRES_IN[quantity.unit or unit or measure.unit]
            value = quantity.value(mark) * (size_m / DISTANCE_METRES_IN[measure.unit])
    if value is None:
        problem = f"{quoted(cell)} is not a number" if cell else "is missing"
        raise InputError(f"line {row.line}: the {measure.name} {problem}")
    if not least <= value <= most:
        raise InputError(
            f"line {row.line}: the {measure.name} {quoted(cell)} is not within "
            f"{least:,.0f} to {most:,.0f} {measure.unit}"
        )
    return value


def _is_sea(row: tables.TableRow, column: int) -> bool:
    zone = row.cell(column)
    if (is_sea := _IS_SEA.get(re.sub(r"[.,]0+$", "", zone))) is None:
        raise InputError(
            f"line {row.line}: the zone {quoted(zone)} is not A1, A2 or B (or 1, 2 or 3), "
            "for coastal land, inland and sea"
        )
    return is_sea
