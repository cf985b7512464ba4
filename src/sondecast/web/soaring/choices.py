"""What a visitor may choose about a forecast."""

from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Literal, get_args

from sondecast.chart import ChartOptions
from sondecast.chart.options import ThemeName
from sondecast.soaring.findings import FindingOptions
from sondecast.units import UnitSystem

Clock = Literal["local", "utc"]

LEAD_MODEL = "auto"


@dataclass(frozen=True)
class Choices:
    units: UnitSystem = "metric"
    clock: Clock = "local"
    sink_mps: float | None = None

    @property
    def for_findings(self) -> FindingOptions:
        return FindingOptions(units=self.units, in_utc=self.clock == "utc", sink_mps=self.sink_mps)

    def for_chart(
        self, day: date | None, launch_m: float | None, width_px: int, theme: ThemeName = "light"
    ) -> ChartOptions:
        return ChartOptions(
            launch_height_m=launch_m,
            sink_mps=self.sink_mps,
            units=self.units,
            day=day,
            time_zone="UTC" if self.clock == "utc" else None,
            width_px=width_px,
            theme=theme,
            with_geometry=True,
        )

    @property
    def file_suffix(self) -> str:
        """An exported file has this in place of a query string, as ``soaring/api.js`` expects."""
        return ".imperial" * (self.units == "imperial") + ".utc" * (self.clock == "utc")


EXPORTED_CHOICES = [Choices(*each) for each in product(get_args(UnitSystem), get_args(Clock))]
