"""Read the ``.wpt`` files that competitions hand out: GEO, UTM, OziExplorer and CompeGPS."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sondecast.errors import InputError, naming
from sondecast.sites.coordinates import parse_utm
from sondecast.sites.waypoints import (
    MOST_WAYPOINTS,
    Waypoint,
    by_role,
    refuse_long_list,
)
from sondecast.tables import lines_of
from sondecast.text import printable, quoted

Values = dict[str, str]
"""By role. ``utm`` stands for a latitude and a longitude."""

_LONGEST_LINE, _LINES_SEARCHED = 1000, 20
_NUMBER = r"[-+]?\d+(?:[.,]\d*)?"
_UTM = rf"(?P<utm>\d\d? ?[A-Za-z] {_NUMBER} {_NUMBER})"
_REST = rf"(?: (?P<altitude_m>{_NUMBER})(?: (?P<description>.*))?)?"
_GEO_LINE = re.compile(
    rf"(?P<code>.+?) (?P<latitude>[NS] ?\d+ \d+ {_NUMBER}) "
    rf"(?P<longitude>[EW] ?\d+ \d+ {_NUMBER}){_REST}",
    re.I,
)
_UTM_LINE = re.compile(rf"(?P<code>.+?) {_UTM}{_REST}")
# The degree sign is whatever the code pages on the way have made of it.
_DEGREE_SIGN = r"[^\d.,NSEW]{0,9}"
_COMPE_LINE = re.compile(
    rf"W (?P<name>.+?) (?:A (?P<north>{_NUMBER}){_DEGREE_SIGN}(?P<ns>[NS]) "
    rf"(?P<east>{_NUMBER}){_DEGREE_SIGN}(?P<ew>[EW])|{_UTM})"
    rf"(?: \d+-\w+-\d+ \d+:\d+:\d+)?{_REST}"
)
# These lie within two metres of each other. Older datums lie hundreds off.
_DATUM = re.compile(
    r"wgs ?(?:19)?84|etrs ?(?:19)?89|nad ?(?:19)?83|gda ?(?:94|2020)|nzgd ?2000", re.I
)
_OZI_HEADER_LINES, _OZI_NO_HEIGHT = 4, "-777"


class _Dialect(NamedTuple):
    mark: re.Pattern[str]
    """Its first line."""
    read: Callable[[str, int], Values | None]
    """From a line and its place after the first. Empty if it is no waypoint; ``None`` if faulty."""
    example: str


def _matched(pattern: re.Pattern[str], line: str) -> Values | None:
    found = pattern.fullmatch(line)
    return found and {role: text for role, text in found.groupdict().items() if text}


def _ozi(line: str, place: int) -> Values | None:
    cells = [cell.strip() for cell in line.split(",")]
    if place == 1 and len(cells) < 4:
        _check_datum(cells[0])
    if len(cells) < 4:
        return {} if place < _OZI_HEADER_LINES else None
    cells += [""] * 11
    if re.fullmatch(r"-?\d+,\d{3,}", ",".join(cells[2:4])):  # Decimal commas have split the cells.
        return None
    # It writes a comma within text as Ñ, which no word ends in.
    name, description = (cells[at].replace("Ñ ", ", ") for at in (1, 10))
    values = {"name": name, "description": description, "latitude": cells[2], "longitude": cells[3]}
    if (feet := cells[14]) and not feet.startswith(_OZI_NO_HEIGHT):
        values["height"] = f"{float(feet):f} ft" if re.fullmatch(_NUMBER, feet) else feet
    return values


def _compe(line: str, _: int) -> Values | None:
    if line.startswith("G "):
        _check_datum(line[2:])
    # Other letters begin a waypoint's symbol, its links and the like.
    if not line.startswith("W "):
        return {}
    if (values := _matched(_COMPE_LINE, line)) and "north" in values:
        values["latitude"] = f"{values.pop('north')}°{values.pop('ns')}"
        values["longitude"] = f"{values.pop('east')}°{values.pop('ew')}"
    return values


def _check_datum(name: str) -> None:
    if not _DATUM.search(name):
        raise InputError(f"its datum is {quoted(name)}; export it again in WGS 84")


_DIALECTS = (
    _Dialect(
        re.compile(r"\$Format ?GEO\b", re.I),
        lambda line, _: _matched(_GEO_LINE, line),
        "ZAR N 49 47 06.00 E 019 13 30.00 761 Zar",
    ),
    _Dialect(
        re.compile(r"\$Format ?UTM\b", re.I),
        lambda line, _: _matched(_UTM_LINE, line),
        "ZAR 34U 0372228 5516238 761 Zar",
    ),
    _Dialect(re.compile(r"OziExplorer Waypoint", re.I), _ozi, "1,ZAR,49.785,19.225"),
    _Dialect(
        re.compile(
            r"G (?:WGS|ETRS|NAD|ED ?\d|European|Pulkovo|Potsdam|CH-?19)[^,;]*$"
            r"|U [01]$|W .+ \d+-\w+-\d+ \d+:",
            re.I,
        ),
        _compe,
        "W ZAR A 49.785°N 19.225°E 27-MAR-62 00:00:00 761 Zar",
    ),
)


def is_wpt(text: str) -> bool:
    """Return whether one of the first lines begins a known dialect."""
    head = text.lstrip()[: _LINES_SEARCHED * _LONGEST_LINE]
    return any(_dialect_of(line) for _, line in [*_lines(head)][:_LINES_SEARCHED])


def read_wpt(text: str) -> list[Waypoint]:
    """Return the waypoints of one file, or of several joined. Titles above them are passed over."""
    waypoints: dict[str, Values] = {}
    dialect, place = None, 0
    for number, line in _lines(text):
        begun = _dialect_of(line)
        dialect, place = (begun, 0) if begun else (dialect, place + 1)
        if dialect is None or (begun and begun.read is not _compe):
            continue
        with naming(f"line {number}"):
            if (values := dialect.read(line, place)) is None:
                raise InputError(f"{quoted(line)} is not a waypoint like {dialect.example}")
            if "utm" in values:
                degrees = (f"{it:.6f}" for it in parse_utm(values.pop("utm")))
                values |= zip(("latitude", "longitude"), degrees, strict=True)
        if values:
            waypoints[f"line {number}"] = values
            refuse_long_list(len(waypoints), MOST_WAYPOINTS, "waypoints")
    _drop_repeated_codes([*waypoints.values()])
    return [Waypoint(where, by_role(values)) for where, values in waypoints.items()]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, whole in enumerate(lines_of(text), 1):
        if (line := printable(whole[:_LONGEST_LINE])) and not line.startswith(("# ", "//")):
            yield number, line


def _dialect_of(line: str) -> _Dialect | None:
    return next((it for it in _DIALECTS if it.mark.match(line)), None)


def _drop_repeated_codes(waypoints: list[Values]) -> None:
    """Remove the code that some programs put before descriptions, as in ``RUTH RUTH HILL``."""
    repeating = [
        it for it in waypoints if it.get("description", "").startswith(f"{it.get('code')} ")
    ]
    if len(repeating) > max(2, len(waypoints) / 2):
        for values in repeating:
            values["description"] = values["description"].removeprefix(f"{values['code']} ")
