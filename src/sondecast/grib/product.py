"""Read what a field is and when it is valid, from sections 1 and 4, and name its codes."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sondecast.grib.framing import GribError, Sections, scaled, signed, unsigned

_UNIT_SECONDS = {0: 60, 1: 3600, 2: 86400, 10: 10800, 11: 21600, 12: 43200, 13: 1}
_UNIT_MONTHS = {3: 1, 4: 12, 5: 120, 6: 360, 7: 1200}
_NO_SURFACE = 255

# The commonest codes, in NOAA's spelling. They are only shown: nothing is matched by name.
# fmt: off
_PARAMETER_NAMES = {
    (0, 0): ("TMP", "K"), (0, 2): ("POT", "K"), (0, 4): ("TMAX", "K"), (0, 5): ("TMIN", "K"),
    (0, 6): ("DPT", "K"), (0, 7): ("DEPR", "K"), (0, 10): ("LHTFL", "W/m²"),
    (0, 11): ("SHTFL", "W/m²"),
    (1, 0): ("SPFH", "kg/kg"), (1, 1): ("RH", "%"), (1, 3): ("PWAT", "kg/m²"),
    (1, 7): ("PRATE", "kg/m²/s"), (1, 8): ("APCP", "kg/m²"), (1, 10): ("ACPCP", "kg/m²"),
    (1, 11): ("SNOD", "m"), (1, 13): ("WEASD", "kg/m²"), (1, 22): ("CLMR", "kg/kg"),
    (2, 0): ("WDIR", "°"), (2, 1): ("WIND", "m/s"), (2, 2): ("UGRD", "m/s"),
    (2, 3): ("VGRD", "m/s"), (2, 8): ("VVEL", "Pa/s"), (2, 9): ("DZDT", "m/s"),
    (2, 10): ("ABSV", "1/s"), (2, 22): ("GUST", "m/s"),
    (3, 0): ("PRES", "Pa"), (3, 1): ("PRMSL", "Pa"), (3, 5): ("HGT", "gpm"), (3, 18): ("HPBL", "m"),
    (3, 192): ("MSLET", "Pa"), (3, 196): ("HPBL", "m"), (3, 198): ("MSLMA", "Pa"),
    (4, 7): ("DSWRF", "W/m²"), (4, 192): ("DSWRF", "W/m²"),
    (6, 1): ("TCDC", "%"), (6, 3): ("LCDC", "%"), (6, 4): ("MCDC", "%"), (6, 5): ("HCDC", "%"),
    (7, 6): ("CAPE", "J/kg"), (7, 7): ("CIN", "J/kg"), (16, 196): ("REFC", "dB"),
    (19, 0): ("VIS", "m"), (20, 0): ("MASSDEN", "kg/m³"), (20, 1): ("COLMD", "kg/m²"),
    (20, 102): ("AOTK", None),
    # DWD's. Its 1.52 is a total in mm, where others' is a rate.
    (1, 52): ("TPRATE", None), (3, 4): ("GP", "m²/s²"), (3, 6): ("DIST", "m"),
    (6, 22): ("CDCC", "%"), (19, 3): ("MIXLY", "m"), (191, 1): ("CLAT", "°"),
    (191, 2): ("CLON", "°"),
}
_SURFACE_NAMES = {
    1: "surface", 2: "cloud base", 3: "cloud top", 4: "0 °C isotherm", 6: "maximum wind",
    7: "tropopause", 8: "top of atmosphere", 10: "entire atmosphere", 101: "mean sea level",
    102: "{:g} m above sea level", 103: "{:g} m above ground", 104: "sigma {:g}",
    105: "hybrid level {:g}", 106: "{:g} m below ground", 108: "{:g} Pa above ground",
    200: "entire atmosphere", 214: "low cloud layer", 224: "middle cloud layer",
    234: "high cloud layer", 150: "model level {:g}",
}
# fmt: on


class Code(NamedTuple):
    """A parameter of WMO code table 4.2. Names change between libraries; these do not."""

    discipline: int
    category: int
    number: int

    def __str__(self) -> str:
        return f"{self.discipline}.{self.category}.{self.number}"


class FixedSurface(NamedTuple):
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
    """What a field holds, on which level and for which time.

    ``start`` equals ``valid_at`` for an instant. Otherwise they bound the window.
    """

    code: Code
    level: FixedSurface
    reference_time: datetime
    start: datetime
    valid_at: datetime
    statistic: Statistic = Statistic.INSTANT
    layer_end: FixedSurface | None = None
    member: int | None = None
    constituent: int | None = None
    """The aerosol or chemical, from code table 4.230."""
    template: int = 0


def read_product(sections: Sections) -> Product:
    """Return the product that an edition 2 field's sections describe."""
    run, section = _run_of(sections[1][:19].tobytes()), sections[4]
    code = Code(sections[0][6], unsigned(section, 10), unsigned(section, 11))
    template = unsigned(section, 8, 2)
    octets = _TEMPLATE_OCTETS.get(template)
    if octets is None:
        # Satellite and radar products have no level or step, but their values can still be read.
        return Product(
            code, FixedSurface(_NO_SURFACE), run, run, run, Statistic.OTHER, template=template
        )

    at = octets.time_unit
    start = end = later(run, signed(section, at + 1, 4), unsigned(section, at))
    statistic = Statistic.INSTANT
    if window := octets.window:
        statistic = Statistic(unsigned(section, window))
        end = later(start, unsigned(section, window + 3, 4), unsigned(section, window + 2))
    surfaces = section[at + 4 : at + 16].tobytes()
    layer_end = _surface(surfaces[6:])
    return Product(
        code=code,
        level=_surface(surfaces[:6]),
        reference_time=run,
        start=start,
        valid_at=end,
        statistic=statistic,
        layer_end=None if layer_end.kind == _NO_SURFACE else layer_end,
        member=octets.member and unsigned(section, octets.member),
        constituent=octets.constituent and unsigned(section, octets.constituent, 2),
        template=template,
    )


def instant(year: int, month: int, day: int, hour: int, minute: int, second: int = 0) -> datetime:
    """Return a header's time in UTC. Raise ``GribError`` if there is no such time."""
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError as error:
        raise GribError(f"the reference time is impossible: {error}") from error


def later(origin: datetime, count: int, unit: int) -> datetime:
    """Return the time ``count`` units of code table 4.4 after ``origin``."""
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


def parameter_name(code: Code) -> tuple[str, str | None]:
    """Return a parameter's short name and unit. One that is not common is "unnamed"."""
    return _PARAMETER_NAMES.get(code[1:] if code.discipline == 0 else (-1, -1), ("unnamed", None))


def level_name(level: FixedSurface, layer_end: FixedSurface | None = None) -> str:
    """Return a level or a layer in words, such as "850 hPa"."""
    if layer_end:
        return f"{level_name(level)} to {level_name(layer_end)}"
    if level.kind == 100:
        return f"{level.value / 100:g} hPa"
    return _SURFACE_NAMES.get(level.kind, f"level type {level.kind}, {{:g}}").format(level.value)


class _TemplateOctets(NamedTuple):
    """The octet numbers at which a product template keeps each of its parts."""

    time_unit: int
    member: int | None = None
    window: int | None = None
    constituent: int | None = None


_TEMPLATE_OCTETS = {
    **dict.fromkeys((0, 2, 3, 4, 5, 6, 7, 15), _TemplateOctets(18)),
    1: _TemplateOctets(18, member=36),
    8: _TemplateOctets(18, window=47),
    9: _TemplateOctets(18, window=60),
    10: _TemplateOctets(18, window=48),
    11: _TemplateOctets(18, member=36, window=50),
    12: _TemplateOctets(18, window=49),
    40: _TemplateOctets(20, constituent=12),
    41: _TemplateOctets(20, member=38, constituent=12),
    42: _TemplateOctets(20, window=49, constituent=12),
    43: _TemplateOctets(20, member=38, window=52, constituent=12),
    45: _TemplateOctets(31, member=49, constituent=12),
    46: _TemplateOctets(31, window=60, constituent=12),
    48: _TemplateOctets(42, constituent=12),
    60: _TemplateOctets(18, member=36),
    61: _TemplateOctets(18, member=36, window=57),
}


# A run's thousands of messages share one time, and a few levels.
@lru_cache(maxsize=16)
def _run_of(identification: bytes) -> datetime:
    year = unsigned(identification, 13, 2)
    return instant(year, *(unsigned(identification, octet) for octet in range(15, 20)))


@lru_cache(maxsize=512)
def _surface(octets: bytes) -> FixedSurface:
    return FixedSurface(unsigned(octets, 1), scaled(octets, 2) or 0.0)
