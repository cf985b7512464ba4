"""What a visitor may choose about a forecast."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product
from typing import Literal, get_args

from sondecast.chart import ChartOptions
from sondecast.chart.options import ThemeName
from sondecast.errors import InputError
from sondecast.soaring.findings import FindingOptions
from sondecast.units import UnitSystem

Clock = Literal["local", "utc"]

LEAD_MODEL = "auto"
DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEARS = range(1900, 3000)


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


def parse_day(text: str, today: date) -> date:
    if text in DAYS_AHEAD:
        return today + timedelta(days=DAYS_AHEAD[text])
    if text in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(text) - today.weekday()) % 7)
    try:
        if (day := date.fromisoformat(text)).year in _YEARS:
            return day
    except ValueError:
        pass
    raise InputError("give today, tomorrow, a weekday like saturday, or a date like 2026-08-12")
