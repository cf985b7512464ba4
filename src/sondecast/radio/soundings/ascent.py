"""An ascent as a file gives it, before any check: what every format is read into."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from sondecast.errors import InputError
from sondecast.text import fold, is_blank, quoted

_MISSING_WORDS = re.compile(r"m|missing|[-/*]+")
_MISSING_NUMBERS = (-999, -999.9, -9999, -9999.9, -99999, 9999.9, 99999)
_DAY_FIRST_TIMES = tuple(
    f"{date} {time}" for date in ("%d.%m.%Y", "%d %b %Y") for time in ("%H:%M", "%H:%M:%S")
)


class Level(NamedTuple):
    """NaN where the file has no value."""

    pressure_hpa: float
    height_m: float
    temperature_c: float
    dew_point_c: float


@dataclass
class Ascent:
    station: str = ""
    valid_at: datetime | None = None
    levels: list[Level] = field(default_factory=list)


def number(text: str, where: str) -> float:
    """A comma is a decimal mark."""
    plain = fold(text.strip())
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


def instant(text: str) -> datetime | None:
    """UTC unless it says otherwise. None for 05/04/1999, which could be either of two days."""
    spelled = text.strip().upper().removesuffix("UTC").strip().replace("/", "-")
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", spelled, count=1))
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    for form in _DAY_FIRST_TIMES:
        with suppress(ValueError):
            return datetime.strptime(spelled, form).replace(tzinfo=UTC)
    return None
