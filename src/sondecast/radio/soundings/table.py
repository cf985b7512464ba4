"""Soundings as tables: the University of Wyoming's CSV and text list, and their look-alikes."""

import csv
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from sondecast.errors import InputError
from sondecast.radio.soundings.ascent import Ascent, Level, instant, number
from sondecast.radio.soundings.headings import MEASURED, Heading, lacking, read_headings
from sondecast.text import is_blank, quoted

_log = logging.getLogger(__name__)

_SEPARATORS = ",;\t| "
_LINES_SEARCHED, _LONGEST_LINE = 100, 5_000
_NUMERIC = re.compile(r"\s*[-+−]?[.,]?\d[\d.,\s]*(?:[eE][-+]?\d+)?\s*")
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
    level: Level


def read_table(lines: list[str]) -> list[Ascent]:
    first, layout = _find_layout(lines)
    rows = list(_rows(lines, first, layout))
    launches = _launch_times({row.time for row in rows})
    by_launch: dict[tuple[str, datetime | None], list[Level]] = {}
    for row in rows:
        by_launch.setdefault((row.station, launches.get(row.time)), []).append(row.level)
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
        f"{nearest or 'it is not IEM JSON, SPC text or a Wyoming table'}; a table needs a header "
        "like pressure_hPa,height_m,temperature_C,dewpoint_C"
    )


def _split(line: str, separator: str) -> list[str]:
    if len(line) > _LONGEST_LINE:
        return []
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rows(lines: list[str], first: int, layout: _Layout) -> Iterator[_Row]:
    width = len(_split(layout.header, layout.separator))
    for line_number, line in enumerate(lines[first + 1 :], start=first + 2):
        where, cells = f"line {line_number}", _split(line, layout.separator)
        if layout.separator == " " and len(cells) != width:
            cells = _aligned_cells(line, layout.header)
        text = {
            role: cells[heading.column].strip() if heading.column < len(cells) else ""
            for role, heading in layout.headings.items()
        }
        if line.lstrip().startswith("#") or sum(_is_numeric(text[role]) for role in MEASURED) < 2:
            # A title, units or a footer, unless it starts a table with other columns.
            headings = read_headings(_split(line, layout.separator))
            if not lacking(headings):
                layout = _Layout(line, layout.separator, headings)
                width = len(_split(line, layout.separator))
            continue
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{where} has more cells than the header; write decimals with a point, like 959.0"
            )
        values = (
            number(text[role], f"{where}, {role}") * layout.headings[role].factor
            + layout.headings[role].offset
            for role in MEASURED
        )
        yield _Row(text.get("station", ""), text.get("time", ""), Level(*values))


def _is_numeric(text: str) -> bool:
    return bool(_NUMERIC.fullmatch(text))


def _aligned_cells(line: str, header: str) -> list[str]:
    """With gaps in a row, only its place under a heading says what a number is."""
    by_end = {word.end(): word[0] for word in re.finditer(r"\S+", line)}
    ends = [word.end() for word in re.finditer(r"\S+", header)]
    return [by_end.get(end, "") for end in ends] if by_end.keys() <= set(ends) else []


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


def _flights(levels: list[Level]) -> Iterator[list[Level]]:
    """Where nothing else tells ascents apart, the pressure leaps back at the start of each."""
    known = [(at, level.pressure_hpa) for at, level in enumerate(levels) if level.pressure_hpa > 0]
    steps = [(at, hpa - before_hpa) for (_, before_hpa), (at, hpa) in pairwise(known)]
    falls, rises = (sum(sign * step_hpa > 0 for _, step_hpa in steps) for sign in (-1, 1))
    backwards = 1 if falls >= rises else -1
    starts = [at for at, step_hpa in steps if backwards * step_hpa > _TURN_BACK_HPA]
    for start, end in pairwise([0, *starts, len(levels)]):
        yield levels[start:end]
