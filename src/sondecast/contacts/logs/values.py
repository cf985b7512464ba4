"""Parse a log's values as loggers and people write them. A bad one raises ``InputError``."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from sondecast.contacts.positions import centre_of, is_only_a_square, meeting_place
from sondecast.errors import InputError
from sondecast.sites.locators import LOCATOR, Place
from sondecast.text import quoted

_CALL = re.compile(r"(?=.*[A-Z])(?=.*[0-9])[A-Z0-9][A-Z0-9/-]{2,19}")
_DATE = re.compile(r"([0-9]{4})(?:([0-9]{2})([0-9]{2})|[-/.]([0-9]{1,2})[-/.]([0-9]{1,2}))")
_TIME = re.compile(r"([01][0-9]|2[0-3]|[0-9](?=:|[0-9]{2}Z?$)):?([0-5][0-9])(?::?([0-5][0-9]))?Z?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,12}(?:[.,][0-9]{0,20})?|\.[0-9]{1,20})")
_DEGREES_AND_MINUTES = re.compile(r"([NSEW]) ?([0-9]{1,3}) ([0-5]?[0-9](?:[.,][0-9]{1,9})?)")
# What loggers write for no locator. RR73 is FT8's sign-off, mistaken for one.
_NO_SQUARE = re.compile(r"AA00(?:AA)?|JJ00AA|ZZ00\w*|RR73|[-?*0]+")
_YEARS = range(1920, 2100)


def call_sign(text: str) -> str:
    # A slashed zero is typed as Ø, and WSJT-X brackets a call that it sent as a hash.
    call = text.strip().upper().replace("Ø", "0").strip("<>")
    if not _CALL.fullmatch(call):
        raise InputError(f"{quoted(text)} is not a call sign")
    return call


@lru_cache(maxsize=1024)
def day_s(text: str) -> int:
    """Return a date's midnight, in seconds since 1970. The year must come first, to be sure."""
    if written := _DATE.fullmatch(text):
        year, month, day = map(int, filter(None, written.groups()))
        with suppress(ValueError):
            if year in _YEARS:
                return int(datetime(year, month, day, tzinfo=UTC).timestamp())
    raise InputError(f"{quoted(text)} is not a date like 2024-08-17 or 20240817")


def time_of_day_s(text: str) -> int:
    if not (written := _TIME.fullmatch(text.upper())):
        raise InputError(f"{quoted(text)} is not a time like 1237, in UTC")
    return 3600 * int(written[1]) + 60 * int(written[2]) + int(written[3] or 0)


def square(text: str) -> Place | None:
    """Return the centre of a locator's square, or ``None`` for a logger's way to say none."""
    locator = text.upper().replace("Ø", "0").replace(" ", "")
    if _NO_SQUARE.fullmatch(locator):
        return None
    if not LOCATOR.fullmatch(locator):
        raise InputError(f"{quoted(text)} is not a locator like EM13 or EM13qc")
    return centre_of(locator)


def grids(text: str) -> str:
    """Parse two squares side by side, or four round a corner. A lone one is taken too."""
    squares = [square(each) for each in re.split(r"[,;/ ]+", text.strip(",; "))[:5]]
    locators = [it.locator for it in squares if it]
    if len(locators) < len(squares) or not (len(locators) == 1 or meeting_place(locators)):
        raise InputError(f"{quoted(text)} is not two or four squares that touch, like FN31,FN32")
    return ",".join(locators)


def place(text: str) -> Place:
    """Parse a locator or ``LAT,LON``."""
    given = centre_of(text)
    if is_only_a_square(given):
        return given
    return Place(_as_adif_holds(given.latitude), _as_adif_holds(given.longitude), given.locator)


def number(text: str) -> float | None:
    """Parse a number with either decimal mark, or return ``None`` for other text."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def latitude(text: str) -> float:
    return _degrees(text, "NS", 90, "latitude like N033 06.250")


def longitude(text: str) -> float:
    return _degrees(text, "EW", 180, "longitude like W096 37.500")


def _degrees(text: str, hemispheres: str, most: int, what: str) -> float:
    degrees = number(text)
    if (written := _DEGREES_AND_MINUTES.fullmatch(text.upper())) and written[1] in hemispheres:
        size = int(written[2]) + float(written[3].replace(",", ".")) / 60
        degrees = size if written[1] == hemispheres[0] else -size
    if degrees is None or abs(degrees) > most:
        raise InputError(f"{quoted(text)} is not a {what}")
    return _as_adif_holds(degrees)


def _as_adif_holds(degrees: float) -> float:
    """Round to a thousandth of a minute, as ADIF does, so that an export loses nothing."""
    return round(degrees * 60_000) / 60_000


def altitude_m(text: str) -> float:
    return _quantity(text, "m", -500, 40_000, "an altitude in metres")


def power_w(text: str) -> float | None:
    """Parse a power. Zero, which loggers write for not known, gives ``None``."""
    return _quantity(text, "w", 0, 100_000, "a power in watts") or None


def _quantity(text: str, unit: str, least: float, most: float, what: str) -> float:
    value = number(text.lower().removesuffix(unit).strip())
    if value is None or not least <= value <= most:
        raise InputError(f"{quoted(text)} is not {what}")
    return round(value, 6)
