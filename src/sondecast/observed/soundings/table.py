"""What the columns of a sounding table hold, and in which unit."""

import csv
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from sondecast.errors import InputError
from sondecast.observed.soundings.sounding import Ascent, AscentLevel, instant
from sondecast.text import fold, is_blank, printable, quoted

MEASURED = ("pressure", "height", "temperature", "dew point")
"""In the order of a ``Level``."""

_NAMES = {
    "pressure": "pressure|press|pres|p",
    "height": "geopotentialheight|height|hght|altitude|alt",
    "temperature": "temperature|temp|tmp|t",
    "dew point": "dewpointtemperature|dewpoint|dwpt|dwp|td",
    "time": "time|valid|datetime|date",
    "station": "station|stn",
}
# A factor and then an offset lead to hPa, metres and °C.
_AS_IS = (1.0, 0.0)
_DEGREES = {"": _AS_IS, "c": _AS_IS, "k": (1, -273.15), "f": (5 / 9, -160 / 9)}
_UNITS: Mapping[str, Mapping[str, tuple[float, float]]] = {
    "pressure": dict.fromkeys(("", "hpa", "mb", "mbar"), _AS_IS)
    | {"pa": (0.01, 0), "kpa": (10, 0)},
    "height": dict.fromkeys(("", "m", "gpm"), _AS_IS) | {"ft": (0.3048, 0), "km": (1000, 0)},
    "temperature": _DEGREES,
    "dew point": _DEGREES,
    "time": {"": _AS_IS, "utc": _AS_IS},
    "station": {"": _AS_IS, "id": _AS_IS},
}
_HEADINGS = {
    name + degrees + unit: (role, conversion)
    for role, names in _NAMES.items()
    for name in names.split("|")
    for degrees in ("", "deg")
    for unit, conversion in _UNITS[role].items()
}


@dataclass(frozen=True)
class Heading:
    column: int
    factor: float
    offset: float


def read_headings(cells: Sequence[str]) -> dict[str, Heading]:
    """The columns that are known, by role. Case, spaces and punctuation do not count."""
    found: dict[str, Heading] = {}
    twin = ""
    for column, cell in enumerate(cells):
        if known := _HEADINGS.get(re.sub("[^a-z0-9]", "", fold(cell))):
            role, conversion = known
            twin = cell if role in found and role in MEASURED else twin
            found.setdefault(role, Heading(column, *conversion))
    if twin and not lacking(found):
        raise InputError(f"the column {quoted(twin)} repeats an earlier one; delete one of them")
    return found


def lacking(headings: Mapping[str, Heading]) -> list[str]:
    return [role for role in MEASURED if role not in headings]


_MISSING_WORDS = re.compile(r"m|missing|[-/*]+")
_MISSING_NUMBERS = (-999, -999.9, -9999, -9999.9, -99999, 9999.9, 99999)
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{between}]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, between in (".,", ",.")
}
# 1,219 may be either, so only other counts of decimals show the mark.
_DECIMALS = re.compile(r"\d([.,])(?:\d\d?|\d{4,})\s*$")


def decimal_mark(cells: Iterable[str]) -> str:
    """The one that most of the cells show, and a point where they show none."""
    marks = [found[1] for cell in cells if (found := _DECIMALS.search(cell))]
    return max(".,", key=marks.count)


def number(text: str, where: str, mark: str = ".") -> float:
    """NaN if it is missing. The other mark than ``mark`` parts thousands, wherever it can."""
    plain = _SPACED_THOUSANDS.sub("", fold(text.strip()))
    if _GROUPED[mark].fullmatch(plain):
        plain = plain.replace("," if mark == "." else ".", "")
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        if is_blank(plain) or _MISSING_WORDS.fullmatch(plain):
            return math.nan
        raise InputError(
            f"{where}: {quoted(text.strip())} is not a number; write it like 1013.2, "
            "or leave it empty if it is missing"
        ) from None
    return math.nan if value in _MISSING_NUMBERS else value


_log = logging.getLogger(__name__)

_SEPARATORS = ",;\t| "
_LINES_SEARCHED, _LONGEST_LINE = 100, 5_000
_NUMERIC = re.compile(r"\s*[-+−]?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?\s*")
_GROUPED_WORD = re.compile(r"-?\d{1,2}(?:\s\d{3}(?!\d))\S*|\S+")
# Some files time each level, so only a pause this long starts another launch.
_BETWEEN_LAUNCHES = timedelta(minutes=30)
_TURN_BACK_HPA = 100


@dataclass(frozen=True)
class _Layout:
    header: str
    separator: str
    headings: dict[str, Heading]


@dataclass(frozen=True)
class _Row:
    station: str
    time: str
    where: str
    cells: dict[str, str]
    headings: dict[str, Heading]

    def level(self, mark: str) -> AscentLevel:
        return AscentLevel(*(self._value(role, self.headings[role], mark) for role in MEASURED))

    def _value(self, role: str, heading: Heading, mark: str) -> float:
        text = self.cells[role]
        # No balloon rises a thousand km, so in such units a mark is always the decimal one.
        mark = ("," if "," in text else ".") if heading.factor > 1 else mark
        return number(text, f"{self.where}, {role}", mark) * heading.factor + heading.offset


def read_sounding_table(lines: list[str]) -> list[Ascent]:
    first, layout = _find_layout(lines)
    rows = list(_rows(lines, first, layout))
    launches = _launch_times({row.time for row in rows})
    by_launch: dict[tuple[str, datetime | None], list[AscentLevel]] = {}
    spellings: dict[str, str] = {}
    mark = decimal_mark(row.cells[role] for row in rows for role in MEASURED)
    for row in rows:
        station = spellings.setdefault(re.sub(r"\W", "", fold(printable(row.station))), row.station)
        by_launch.setdefault((station, launches.get(row.time)), []).append(row.level(mark))
    return [Ascent(*key, part) for key, levels in by_launch.items() for part in _flights(levels)]


def _find_layout(lines: list[str]) -> tuple[int, _Layout]:
    """The separator is whichever one turns an early line into a header."""
    nearest = ""
    for index, line in enumerate(lines[:_LINES_SEARCHED]):
        for separator in _SEPARATORS:
            headings = read_headings(_split(line, separator))
            absent = lacking(headings)
            if not absent and (separator != " " or "," not in line):
                return index, _Layout(line, separator, headings)
            if 0 < len(absent) < len(MEASURED) - 1 and not nearest:
                nearest = f"line {index + 1} has no {' or '.join(absent)} column"
    raise InputError(
        f"{nearest or 'it is not IEM JSON, IGRA, SPC text or a Wyoming table'}; "
        "a table needs a header like pressure_hPa,height_m,temperature_C,dewpoint_C"
    )


def _split(line: str, separator: str) -> list[str]:
    if len(line) > _LONGEST_LINE:
        return []
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rows(lines: list[str], first: int, layout: _Layout) -> Iterator[_Row]:
    width, station, time = len(_split(layout.header, layout.separator)), "", ""
    for line_number, line in enumerate(lines[first + 1 :], start=first + 2):
        where, cells = f"line {line_number}", _split(line, layout.separator)
        if layout.separator == " ":
            cells = _spaced_cells(line[:_LONGEST_LINE], layout.header, where)
        text = {
            role: cells[heading.column].strip() if heading.column < len(cells) else ""
            for role, heading in layout.headings.items()
        }
        if line.lstrip().startswith("#") or sum(_is_numeric(text[role]) for role in MEASURED) < 2:
            # A title, units or a footer, unless it starts a table with other columns.
            headings = read_headings(_split(line, layout.separator))
            if not lacking(headings):
                layout = _Layout(line, layout.separator, headings)
                width, station, time = len(_split(line, layout.separator)), "", ""
            continue
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{where} has more cells than the header; write numbers with no comma, like 1013.2"
            )
        # A spreadsheet's merged cells name the launch only in its first row.
        named = text.get("station") or station
        time = text.get("time") or (time if fold(named) == fold(station) else "")
        station = named
        yield _Row(station, time, where, text, layout.headings)


def _is_numeric(text: str) -> bool:
    return bool(_NUMERIC.fullmatch(text))


def _spaced_cells(line: str, header: str, where: str) -> list[str]:
    """With gaps in a row or in a number, only its place under a heading says what a number is."""
    ends, words = [word.end() for word in re.finditer(r"\S+", header)], line.split()
    grouped = [*_GROUPED_WORD.finditer(line)]
    for found in ([*re.finditer(r"\S+", line)], grouped):
        by_end = {word.end(): word[0] for word in found}
        if by_end.keys() <= set(ends):
            return [by_end.get(end, "") for end in ends]
    for cells in (words, [word[0] for word in grouped]):
        if len(cells) == len(ends):
            return cells
    if len(words) >= len(MEASURED) and all(map(_is_numeric, words)):
        raise InputError(
            f"{where} has {len(words)} numbers under {len(ends)} headings, and they are not "
            "lined up; part the columns with commas or tabs"
        )
    return []


def _launch_times(texts: set[str]) -> dict[str, datetime]:
    times = {text: time for text in texts if (time := instant(text))}
    if unread := [text for text in texts - times.keys() if not is_blank(text)]:
        _log.warning(
            "the time %s is left out; write it year first, like 2026-08-15 12:00",
            quoted(min(unread)),
        )
    launches = dict(times)
    for earlier, later in pairwise(sorted(times, key=times.__getitem__)):
        if times[later] - times[earlier] < _BETWEEN_LAUNCHES:
            launches[later] = launches[earlier]
    return launches


def _flights(levels: list[AscentLevel]) -> Iterator[list[AscentLevel]]:
    """Where nothing else tells ascents apart, the pressure leaps back at the start of each."""
    known = [(at, level.pressure_hpa) for at, level in enumerate(levels) if level.pressure_hpa > 0]
    steps = [(at, hpa - before_hpa) for (_, before_hpa), (at, hpa) in pairwise(known)]
    falls, rises = (sum(sign * step_hpa > 0 for _, step_hpa in steps) for sign in (-1, 1))
    backwards = 1 if falls >= rises else -1
    starts = [at for at, step_hpa in steps if backwards * step_hpa > _TURN_BACK_HPA]
    for start, end in pairwise([0, *starts, len(levels)]):
        yield levels[start:end]
