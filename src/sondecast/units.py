"""The units that pilots read, and how numbers are written in them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sondecast.language import with_own_marks

UnitSystem = Literal["metric", "imperial"]

LOWEST_LAND_M, HIGHEST_LAND_M = LAND_M = (-500, 9000)
"""A height beyond these is a mistake, or a file's own way to say "no data"."""
MISMATCH_M = 250
"""A launch this far above or below the model's ground has other weather."""
SAME_WATER_M = 5
"""Cells this near in height to one of water are the same sea or lake: model terrain ripples."""
MIB = 2**20
COMPASS_POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905


@dataclass(frozen=True)
class Unit:
    """A unit for display: how to convert to it, and how many decimals to show."""

    symbol: str
    factor: float
    """Times the document's own unit."""
    decimals: int = 0
    offset: float = 0

    def convert(self, value: float) -> float:
        return value * self.factor + self.offset

    def rounded(self, value: float) -> float:
        """Convert and round a value, with halves going up.

        The arithmetic is that of the pages' scripts, so that pages and commands agree.
        """
        scale: float = 10.0**self.decimals
        return math.floor(self.convert(value) * scale + 0.5) / scale

    def digits(self, value: float, *, grouped: bool = False) -> str:
        """Write a value without its symbol, with a true minus sign and the language's marks."""
        return with_own_marks(_written(self.rounded(value), self.decimals, grouped))

    def text(self, value: float) -> str:
        """Write a value with its symbol, such as ``1,250 m``."""
        # The space is a no-break one, so a wrapped line keeps a number with its unit.
        return f"{self.digits(value, grouped=True)}\u00a0{self.symbol}"


@lru_cache(maxsize=4096)
def _written(shown: float, decimals: int, grouped: bool) -> str:
    return f"{shown:{',' if grouped else ''}.{max(0, decimals)}f}".replace("-", "−")


@dataclass(frozen=True)
class Units:
    height: Unit
    other_height: Unit
    distance: Unit
    wind: Unit
    climb: Unit
    sink: Unit
    temperature: Unit
    rain: Unit
    pressure: Unit


_METRES, _FEET = Unit("m", 1), Unit("ft", 1 / 0.3048)

UNITS: dict[UnitSystem, Units] = {
    "metric": Units(
        height=_METRES,
        other_height=_FEET,
        distance=Unit("km", 1, decimals=1),
        wind=Unit("km/h", 3.6),
        climb=Unit("m/s", 1, decimals=1),
        sink=Unit("m/s", 1, decimals=2),
        temperature=Unit("°C", 1),
        rain=Unit("mm/h", 1, decimals=1),
        pressure=Unit("kPa", 0.1, decimals=1),
    ),
    "imperial": Units(
        height=_FEET,
        other_height=_METRES,
        distance=Unit("mi", 1000 / 1609.344, decimals=1),
        wind=Unit("mph", 3600 / 1609.344),
        climb=Unit("ft/min", 60 / 0.3048, decimals=-1),
        sink=Unit("ft/min", 60 / 0.3048),
        temperature=Unit("°F", 1.8, offset=32),
        rain=Unit("in/h", 1 / 25.4, decimals=2),
        pressure=Unit("inHg", 1 / 33.8639, decimals=2),
    ),
}


def size_text(mib: float) -> str:
    """Write a size in MiB, or in GiB if it is large."""
    return f"{mib / 1024:.1f} GiB" if mib >= 1000 else f"{mib:.0f} MiB"
