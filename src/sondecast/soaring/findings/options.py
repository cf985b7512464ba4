"""What a pilot may choose about the findings."""

import math
from dataclasses import dataclass

from sondecast.day.forecast import check_sink
from sondecast.errors import InputError
from sondecast.units import UNITS, UnitSystem


@dataclass(frozen=True, kw_only=True)
class FindingOptions:
    """Limits have no defaults. Where the launch has its own, the lower of the two applies."""

    units: UnitSystem = "metric"
    """For the reasons only."""
    in_utc: bool = False
    """Times are UTC, while the days and their daytime stay the site's."""
    sink_mps: float | None = None
    """``None`` keeps the published top of lift."""
    max_wind_mps: float | None = None
    max_gust_mps: float | None = None
    max_instant_gust_mps: float | None = None
    """A limit for gusts that are one instant's, which run lower than the hour's strongest."""
    max_wind_aloft_mps: float | None = None

    def __post_init__(self) -> None:
        check_sink(self.sink_mps)
        if self.units not in UNITS:
            raise InputError(f"unknown units {self.units!r}; use {' or '.join(UNITS)}")
        for limit_mps in (
            self.max_wind_mps,
            self.max_gust_mps,
            self.max_instant_gust_mps,
            self.max_wind_aloft_mps,
        ):
            if limit_mps is not None and not 0 < limit_mps < math.inf:
                raise InputError(f"cannot use a wind limit of {limit_mps:g}; give a speed above 0")
