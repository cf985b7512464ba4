"""Read a path's numbers as people type them, in an option, a query or the settings."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from math import log10
from typing import NamedTuple

from sondecast.clock import parse_time
from sondecast.errors import InputError
from sondecast.language import listed, marked, tr, with_own_marks
from sondecast.physics.path.budget import MODES, REFERENCE_K, SURROUNDINGS
from sondecast.quantities import METRES_IN, read_quantity
from sondecast.text import fold, quoted

_DIPOLE_DBI = 2.15
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
# Like 10,5 or 2,10. But 0,250, 1,5 and 12,0 are plainly fractions, and 1,500 has its own error.
_PAIR_OR_FRACTION = re.compile(r"[1-9]\d+,[1-9]\d{0,2}(?!\d)|[1-9],[1-9]0(?!\d)")
_COMMA_IN_NUMBER = re.compile(r"[^,]*\d,\d[^,]*")
_OTHER_SURROUNDINGS = {"quiet rural": "quiet", "urban": "city", "suburban": "residential"}

Conversion = Callable[[float], float]

STANDARD_HOUR = "standard"


class OptionError(InputError):
    """A bad value for one named option, of the command line or the API."""

    def __init__(self, option: str, reason: object) -> None:
        super().__init__(str(reason))
        self.option = option


def asked_hour(text: str | None) -> datetime | int | str | None:
    """Return a time, a bare hour of the day in UTC, ``STANDARD_HOUR``, or ``None`` for no text."""
    if not (text := (text or "").strip()):
        return None
    if text.lower() == STANDARD_HOUR:
        return STANDARD_HOUR
    try:
        return int(text) if re.fullmatch(r"[01]?[0-9]|2[0-3]", text) else parse_time(text)
    except ValueError:
        raise OptionError(
            "hour", f"{quoted(text)} is not a time like 2026-08-12T14:00Z or 14, or standard"
        ) from None


class _Measure(NamedTuple):
    low: float
    high: float
    unit: str
    others: Mapping[str, Conversion] = {}
    """By their folded spellings."""
    also: tuple[str, ...] = ()
    """The same, as an error names them."""


def _times(factor: float) -> Conversion:
    return lambda value: factor * value


_WATTS: dict[str, Conversion] = {
    **dict.fromkeys(("watt", "watts"), float),
    "kw": _times(1e3),
    "mw": _times(1e-3),
    "dbm": lambda dbm: 10 ** (dbm / 10 - 3),
    "dbw": lambda dbw: 10 ** (dbw / 10),
}
_MEASURES = {
    "mhz": _Measure(30, 300_000, "MHz", {"ghz": _times(1e3)}, ("GHz",)),
    "heights": _Measure(0.1, 10_000, "m", {it: _times(m) for it, m in METRES_IN.items()}, ("ft",)),
    "gains": _Measure(-20, 70, "dBi", {"dbd": lambda dbd: dbd + _DIPOLE_DBI}, ("dBd",)),
    "power": _Measure(0.0001, 100_000, "W", _WATTS, ("mW", "kW", "dBm")),
    "feed-loss": _Measure(0, 40, "dB"),
    "noise-figure": _Measure(0, 40, "dB", {"k": lambda k: 10 * log10(1 + k / REFERENCE_K)}, ("K",)),
    "noise": _Measure(-20, 60, "dB", {"k": lambda k: 10 * log10(k / REFERENCE_K)}, ("K",)),
    "range": _Measure(
        10, 1500, "km", dict.fromkeys(("mi", "miles"), _times(1.609344)), (marked("miles"),)
    ),
    "delta-n": _Measure(-160, 150, "N-units a km"),
    "sea-level-n": _Measure(200, 500, "N-units"),
}


def number(option: str, text: str | None, usual: float) -> float:
    """Read an option's number within its limits. It may have a decimal comma, and a unit."""
    return usual if text is None or not text.strip() else measured(option, text)


def measured(option: str, text: str) -> float:
    low, high, unit, others, _ = _MEASURES[option]
    written = read_quantity(fold(text).strip().removesuffix(unit.lower() * (not others)).strip())
    units: dict[str, Conversion] = {"": float, unit.lower(): float, **others}
    if not written or written.unit not in units:
        raise _not_a_number(option, text)
    if _THOUSANDS_OR_DECIMALS.fullmatch(written.digits):
        whole, decimal = written.digits.replace(",", ""), written.digits.replace(",", ".")
        raise OptionError(
            option,
            tr(
                "{text} can be read two ways; write {whole} or {decimal}",
                text=quoted(text),
                whole=whole,
                decimal=decimal,
            ),
        )
    try:
        value = units[written.unit](written.value())
    except (ValueError, OverflowError):
        raise _not_a_number(option, text) from None
    if not low <= value <= high:
        least, most = with_own_marks(f"{low:g}"), f"{with_own_marks(f'{high:,}')} {unit}"
        raise OptionError(
            option,
            tr("{text} is not within {least} to {most}", text=quoted(text), least=least, most=most),
        )
    # A converted number is shown again, and 30 ft should not be 9.144000000000002 m.
    return float(f"{value:.4g}") if written.unit in others and option != "mhz" else round(value, 9)


def _not_a_number(option: str, text: str) -> OptionError:
    unit, also = _MEASURES[option].unit, _MEASURES[option].also
    if not also:
        return OptionError(
            option, tr("{text} is not a number of {unit}", text=quoted(text), unit=unit)
        )
    others = listed([*map(tr, also)], "or")
    return OptionError(
        option,
        tr(
            "{text} is not a number of {unit}, or of {others}",
            text=quoted(text),
            unit=unit,
            others=others,
        ),
    )


def noise(text: str) -> str | float:
    """Read a kind of surroundings, or the noise that an antenna hears, as dB over 290 K."""
    words = " ".join(re.split(r"[\s_-]+", fold(text).strip()))
    if (name := _OTHER_SURROUNDINGS.get(words, words)) in SURROUNDINGS:
        return name
    if re.search(r"\d", text):
        return measured("noise", text)
    raise OptionError(
        "noise",
        tr(
            "{text} is not one of {choices}, or a level like 1200 K",
            text=quoted(text),
            choices=", ".join(SURROUNDINGS),
        ),
    )


def mode(text: str) -> str:
    written = text.strip().upper()
    if (name := "SSB" if written in ("USB", "LSB") else written) not in MODES:
        raise OptionError(
            "mode",
            tr("{text} is not one of {choices}", text=quoted(text), choices=", ".join(MODES)),
        )
    return name


def each_end(option: str, text: str | None) -> tuple[str, str]:
    """Split an option into each end's text. One value serves both, and an end may be blank.

    A power or a loss often has a fraction, so there a comma as in 0,25 or 1,5 is a decimal one.
    One that could as well part two values, as in 10,5, is refused.
    """
    text = (text or "").strip()
    has_fraction = option not in ("heights", "gains") and _COMMA_IN_NUMBER.fullmatch(text)
    if has_fraction and _PAIR_OR_FRACTION.match(text) and not re.search("[;/]", text):
        pair, fraction = text.replace(",", "/"), text.replace(",", ".")
        raise OptionError(
            option,
            tr(
                "{text} can be read two ways; write {pair} for the two ends, "
                "or {fraction} for both",
                text=quoted(text),
                pair=quoted(pair),
                fraction=quoted(fraction),
            ),
        )
    marks = (mark for mark in ";/," if mark in text and not (mark == "," and has_fraction))
    parts = text.split(next(marks, ";"))
    if len(parts) > 2:
        raise OptionError(option, tr("give one value for both ends, or two, like 10/25"))
    return parts[0].strip(), parts[-1].strip()
