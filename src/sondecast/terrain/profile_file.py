"""A profile as a table: km and metres, then perhaps clutter and zone, as in the ITU's examples."""

import csv
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sondecast.errors import InputError
from sondecast.physics.path import TerrainProfile
from sondecast.storage.files import read_input
from sondecast.terrain.ground import LONGEST_KM, SHORTEST_KM, Ground
from sondecast.text import decoded, fold, printable, quoted
from sondecast.units import LAND_M

LIMIT_BYTES, MOST_LINES = 8 * 2**20, 200_000

_SEPARATORS, _LINES_SEARCHED, _LONGEST_LINE = ";\t|, ", 100, 5_000
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,' ]*(?:e[-+]?\d+)?", re.ASCII)
_MAY_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[.,]\d{3})+")
_KILOMETRES, _METRES = re.compile(r"(?<=\d) ?km$"), re.compile(r"(?<=\d) ?m$")
# A spreadsheet's #N/A or #DIV/0! is a lost value, and no comment.
_COMMENT = re.compile(r"#(?!n/a$|\S+[!?]$)")
_TOTAL = re.compile(r"total|sum|mean|average")
_IS_SEA = {"": False} | dict.fromkeys(("a1", "a2", "1", "2", "land", "inland", "coastal"), False)
_IS_SEA |= dict.fromkeys(("b", "3", "sea"), True)
_CLUTTER_M = (0, 500)
_CLUTTER_HEADING = re.compile(r"clutter|cover|^[cr]\b")
_ZONE_HEADING = re.compile(r"zone|^z$")
# What a heading must not say, for the distance and then for the height.
_WRONG_HEADINGS = (
    {"m", "meters", "metres", "mi", "mile", "miles", "nm", "ft", "feet", "lat", "latitude", "lon"}
    | {"longitude", "h", "height", "elevation", "altitude", "zone", "index"},
    {"km", "ft", "feet", "d", "distance", "clutter", "cover", "zone", "lat", "latitude"},
)
_SHAPE = "the first two columns must be km and metres above sea level"


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def numbers(self) -> int:
        """How many of its first two cells are numbers."""
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in self.cells[:2])


def read_profile(path: Path) -> Ground:
    """Without a zone column, all of it is land."""
    content = decoded(read_input(path, LIMIT_BYTES))
    if content is None:
        raise InputError(f"{path} is not text; save the spreadsheet as CSV")
    try:
        profile, notes = _parsed(content.text.splitlines())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Ground(profile, (printable(path.name),), notes=tuple(notes))


def _parsed(lines: list[str]) -> tuple[TerrainProfile, list[str]]:
    header, rows, notes = _table(lines)
    clutter_column, zone_column, unused = _columns(header)
    notes += [f"The profile's column {quoted(heading)} is not used." for heading in unused]
    read = partial(_column, rows, _number_reader(rows, clutter_column))
    km = np.array(read(0, "distance", (0, LONGEST_KM), "km"))
    for (before, _), (row, step_km) in pairwise(zip(rows, np.diff(km, prepend=0), strict=True)):
        if step_km < 1e-6:
            raise InputError(
                f"line {row.line}: the distance {quoted(row.cells[0])} is not beyond line "
                f"{before.line}'s; list each point once, in order from one end"
            )
    if km[-1] - km[0] < SHORTEST_KM:
        raise InputError(f"the path is under {1000 * SHORTEST_KM:.0f} m long; {_SHAPE}")
    ground_m = np.array(read(1, "height", LAND_M, "m"))
    clutter_m = np.zeros(len(km))
    if clutter_column is not None:
        clutter_m = np.array(read(clutter_column, "clutter", _CLUTTER_M, "m", blank=0))
    is_sea = [zone_column is not None and _is_sea(row, zone_column) for row in rows]
    return TerrainProfile(km - km[0], ground_m, clutter_m, np.array(is_sea)), notes


def _table(lines: list[str]) -> tuple[list[str], list[_Row], list[str]]:
    """The header, if there is one, the points, and a note on any footer."""
    if len(lines) > MOST_LINES or any(len(line) > _LONGEST_LINE for line in lines):
        raise InputError(f"it has over {MOST_LINES:,} lines, or a very long one; is it a profile?")

    def points_with(separator: str) -> int:
        return sum(row.numbers == 2 for row in _rows(lines[:_LINES_SEARCHED], separator))

    rows = _rows(lines, max(_SEPARATORS, key=points_with))
    points = [index for index, row in enumerate(rows) if row.numbers == 2]
    if len(points) < 3:
        raise InputError(f"it needs at least three rows like 0.5,412: {_SHAPE}")
    first, last = points[0], points[-1] + 1
    # A point with a slip in it must not pass for a title or a footer.
    while first and rows[first - 1].numbers:
        first -= 1
    while last < len(rows) and rows[last].numbers and not _TOTAL.match(rows[last].cells[0]):
        last += 1
    headers = [row.cells for row in rows[:first][-2:] if sum(map(bool, row.cells)) > 1]
    body = [row for row in rows[first:last] if row.cells not in headers]
    notes = [f"The profile's line {row.line} is not a point." for row in rows[last : last + 3]]
    if len(headers) == 2 and all(len(cell) <= 4 for cell in headers[1]):  # A row of units.
        return [" ".join(pair).strip() for pair in zip(*headers, strict=False)], body, notes
    return headers[-1] if headers else [], body, notes


def _rows(lines: Iterable[str], separator: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(lines, start=1):
        cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator))
        cells = [fold(printable(cell)).strip('" ') for cell in cells]
        if any(cells) and not _COMMENT.match(cells[0]):
            metres = (_METRES.sub("", cell) for cell in cells[1:])
            rows.append(_Row(number, [_KILOMETRES.sub("", cells[0]), *metres]))
    return rows


def _columns(header: list[str]) -> tuple[int | None, int | None, list[str]]:
    """The clutter's and the zone's, and the headings of the rest. With no header, the ITU's."""
    if not header:
        return 2, 3, []
    for heading, wrong in zip(header, _WRONG_HEADINGS, strict=False):
        if wrong & set(re.findall(r"[a-z]+", heading)):
            raise InputError(f"a column is headed {quoted(heading)}, but {_SHAPE}")
    further = dict(list(enumerate(header))[2:])
    clutters = [at for at, heading in further.items() if _CLUTTER_HEADING.search(heading)]
    zones = [at for at, heading in further.items() if _ZONE_HEADING.search(heading)]
    if clutters and re.search(r"(?<![a-z])(ft|feet)", further[clutters[0]]):
        raise InputError(f"a column is headed {quoted(further[clutters[0]])}; give it in metres")
    unused = [it for at, it in further.items() if it and at not in (*clutters[:1], *zones)]
    return clutters[0] if clutters else None, zones[0] if zones else None, unused[:5]


def _number_reader(rows: list[_Row], clutter_column: int | None) -> Callable[[str], float]:
    """The file's decimal mark is the one that its unambiguous numbers show."""
    columns = (0, 1) if clutter_column is None else (0, 1, clutter_column)
    cells = [cell for row in rows for cell in map(row.cell, columns) if _NUMBER.fullmatch(cell)]
    plain = (cell for cell in cells if not _MAY_BE_GROUPED.fullmatch(cell))
    marks = {found[-1] for cell in plain if (found := re.findall(r"[.,]", cell))}
    if len(marks) > 1 or (not marks and any("," in cell for cell in cells)):
        example = next(cell for cell in cells if "," in cell)
        raise InputError(f"the comma in {quoted(example)} is ambiguous; write numbers like 1234.5")
    mark, group = (",", ".") if marks == {","} else (".", ",")
    grouping = re.compile(rf"(?<=\d)[{group}' ](?=\d{{3}}(?!\d))")
    return lambda cell: float(grouping.sub("", cell).replace(mark, "."))


def _column(
    rows: list[_Row],
    as_number: Callable[[str], float],
    column: int,
    what: str,
    limits: tuple[float, float],
    unit: str,
    blank: float | None = None,
) -> list[float]:
    values = []
    for row in rows:
        cell = row.cell(column)
        try:
            values.append(as_number(cell) if cell or blank is None else blank)
        except ValueError:
            problem = f"{quoted(cell)} is not a number" if cell else "is missing"
            raise InputError(f"line {row.line}: the {what} {problem}") from None
        if not limits[0] <= values[-1] <= limits[1]:
            raise InputError(
                f"line {row.line}: the {what} {quoted(cell)} is not within "
                f"{limits[0]:,.0f} to {limits[1]:,.0f} {unit}"
            )
    return values


def _is_sea(row: _Row, column: int) -> bool:
    zone = row.cell(column)
    try:
        return _IS_SEA[re.sub(r"[.,]0+$", "", zone)]
    except KeyError:
        raise InputError(
            f"line {row.line}: the zone {quoted(zone)} is not A1, A2 or B (or 1, 2 or 3), "
            "for coastal land, inland and sea"
        ) from None
