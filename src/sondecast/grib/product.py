"""What a field is and when it holds: sections 1 and 4, by their numeric codes."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from sondecast.grib.errors import GribError
from sondecast.grib.framing import Sections
from sondecast.grib.octets import Bytes, scaled, signed, unsigned


class Code(NamedTuple):
    """A parameter of WMO code table 4.2. Names change between libraries; these do not."""

    discipline: int
    category: int
    number: int

    def __str__(self) -> str:
        return f"{self.discipline}.{self.category}.{self.number}"


class Level(NamedTuple):
    """A surface of code table 4.5, with its value in SI units: (100, 85000) is 850 hPa."""

    kind: int
    value: float = 0.0


class Statistic(IntEnum):
    """What was done over a field's window (code table 4.10)."""

    INSTANT = -1
    AVERAGE = 0
    ACCUMULATION = 1
    MAXIMUM = 2
    MINIMUM = 3
    OTHER = 255

    @classmethod
    def _missing_(cls, value: object) -> "Statistic":
        return cls.OTHER


@dataclass(frozen=True, slots=True)
class Product:
    """``start`` equals ``valid_at`` for an instant; otherwise they bound the window."""

    code: Code
    level: Level
    reference_time: datetime
    start: datetime
    valid_at: datetime
    statistic: Statistic = Statistic.INSTANT
    layer_end: Level | None = None
    member: int | None = None
    constituent: int | None = None
    """The aerosol or chemical, from code table 4.230."""
    template: int = 0


class _Layout(NamedTuple):
    """Where a product template keeps things, as octet numbers."""

    time_unit: int
    member: int | None = None
    window: int | None = None
    constituent: int | None = None


_LAYOUTS = {
    **dict.fromkeys((0, 2, 3, 4, 5, 6, 7, 15), _Layout(18)),
    1: _Layout(18, member=36),
    8: _Layout(18, window=47),
    9: _Layout(18, window=60),
    10: _Layout(18, window=48),
    11: _Layout(18, member=36, window=50),
    12: _Layout(18, window=49),
    40: _Layout(20, constituent=12),
    41: _Layout(20, member=38, constituent=12),
    42: _Layout(20, window=49, constituent=12),
    43: _Layout(20, member=38, window=52, constituent=12),
    45: _Layout(31, member=49, constituent=12),
    46: _Layout(31, window=60, constituent=12),
    48: _Layout(42, constituent=12),
    60: _Layout(18, member=36),
    61: _Layout(18, member=36, window=57),
}
_UNIT_SECONDS = {0: 60, 1: 3600, 2: 86400, 10: 10800, 11: 21600, 12: 43200, 13: 1}
_UNIT_MONTHS = {3: 1, 4: 12, 5: 120, 6: 360, 7: 1200}
_NO_SURFACE = 255


def read_product(sections: Sections) -> Product:
    identification, section = sections[1], sections[4]
    run = instant(
        unsigned(identification, 13, 2), *(unsigned(identification, n) for n in range(15, 20))
    )
    code = Code(sections[0][6], unsigned(section, 10), unsigned(section, 11))
    template = unsigned(section, 8, 2)
    layout = _LAYOUTS.get(template)
    if layout is None:
        # Satellite and radar products have no level or step, but their values can still be read.
        return Product(code, Level(_NO_SURFACE), run, run, run, Statistic.OTHER, template=template)

    at = layout.time_unit
    start = end = later(run, signed(section, at + 1, 4), unsigned(section, at))
    statistic = Statistic.INSTANT
    if window := layout.window:
        statistic = Statistic(unsigned(section, window))
        end = later(start, unsigned(section, window + 3, 4), unsigned(section, window + 2))
    layer_end = _level(section, at + 11)
    return Product(
        code=code,
        level=_level(section, at + 5),
        reference_time=run,
        start=start,
        valid_at=end,
        statistic=statistic,
        layer_end=None if layer_end.kind == _NO_SURFACE else layer_end,
        member=layout.member and unsigned(section, layout.member),
        constituent=layout.constituent and unsigned(section, layout.constituent, 2),
        template=template,
    )


def instant(year: int, month: int, day: int, hour: int, minute: int, second: int = 0) -> datetime:
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError as error:
        raise GribError(f"the reference time is impossible: {error}") from error


def later(origin: datetime, count: int, unit: int) -> datetime:
    """``count`` units of code table 4.4 after ``origin``."""
    if count == 0:
        return origin
    if unit not in _UNIT_SECONDS and unit not in _UNIT_MONTHS:
        raise GribError(f"time unit {unit} is not in code table 4.4")
    try:
        if unit in _UNIT_SECONDS:
            return origin + timedelta(seconds=count * _UNIT_SECONDS[unit])
        years, month = divmod(origin.month - 1 + count * _UNIT_MONTHS[unit], 12)
        first = origin.replace(origin.year + years, month + 1, 1)
        return first.replace(day=min(origin.day, monthrange(first.year, first.month)[1]))
    except (OverflowError, ValueError) as error:
        raise GribError("the forecast time is impossible") from error


def _level(section: Bytes, octet: int) -> Level:
    return Level(unsigned(section, octet), scaled(section, octet + 1) or 0.0)
