"""What the columns of a sounding table hold, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sondecast.errors import InputError
from sondecast.text import fold, quoted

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
