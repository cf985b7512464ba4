"""Read IEM's surface weather into metric units: airport reports (ASOS) and reanalysis (IEMRE)."""

import csv
import json
import math
from datetime import UTC, datetime
from typing import NamedTuple

from sondecast.wire import ContentError

_HPA_PER_INCH_OF_MERCURY, _MPS_PER_KNOT = 33.8639, 1852 / 3600
_IEMRE_KEYS = ("air_temp_f", "dew_point_f", "skyc_%", "uwnd_mps", "vwnd_mps", "hourly_precip_in")
# The archive keeps reports as they were sent, slips included.
_LIMITS = {
    "lat": (-90, 90),
    "lon": (-180, 180),
    "elevation": (-450, 6000),
    "tmpf": (-130, 140),
    "dwpf": (-150, 100),
    "alti": (25, 33),
    "sknt": (0, 250),
    "drct": (0, 360),
}


class AirportReport(NamedTuple):
    """One report from an airport's weather station. NaN where there is no value."""

    station: str
    observed_at: datetime
    latitude: float
    longitude: float
    elevation_m: float
    temperature_c: float
    dew_point_c: float
    altimeter_hpa: float
    wind_mps: float
    wind_from_deg: float
    weather: str | None

    @property
    def pressure_hpa(self) -> float:
        """The station's pressure: its altimeter setting, carried up through standard air."""
        return self.altimeter_hpa * math.pow(1 - 0.0065 * self.elevation_m / 288, 5.2561)


class AnalysedHour(NamedTuple):
    """One hour of the reanalysis in one cell. NaN where there is no value."""

    temperature_c: float
    dew_point_c: float
    cloud_percent: float
    wind_mps: float
    rain_mm: float


def read_asos(body: bytes) -> list[AirportReport]:
    """Parse an ``asos.py`` table, with commas or tabs and any columns. Raise ``ContentError``."""
    lines = [line for line in body.decode("latin-1").splitlines() if not line.startswith("#")]
    if not lines or not lines[0].startswith("station"):
        raise ContentError(f"the reply is not a table of reports; it begins {body[:60]!r}")
    delimiter = "\t" if "\t" in lines[0] else ","
    try:
        rows = csv.DictReader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
        return [_report(row) for row in rows]
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise ContentError(f"the table of reports is damaged: {error}") from error


def read_iemre(body: bytes) -> dict[datetime, AnalysedHour]:
    """Return the hours of an IEMRE reply that have any value. Raise ``ContentError``."""
    try:
        reply = json.loads(body)
        hours = {
            datetime.fromisoformat(row["valid_utc"]): [
                math.nan if row.get(key) is None else float(row[key]) for key in _IEMRE_KEYS
            ]
            for row in (reply["data"] if reply not in ({}, []) else ())
        }
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ContentError(f"the reply is not a day of reanalysis: {body[:60]!r}") from error
    return {at: _analysed(*hour) for at, hour in hours.items() if not all(map(math.isnan, hour))}


def _analysed(
    air_f: float, dew_f: float, cloud_percent: float, u_mps: float, v_mps: float, rain_in: float
) -> AnalysedHour:
    wind_mps = math.hypot(u_mps, v_mps)
    return AnalysedHour(_celsius(air_f), _celsius(dew_f), cloud_percent, wind_mps, 25.4 * rain_in)


def _celsius(fahrenheit: float) -> float:
    return (fahrenheit - 32) / 1.8


def _report(row: dict[str, str]) -> AirportReport:
    def number(name: str) -> float:
        text, (least, most) = row.get(name, "M"), _LIMITS[name]
        value = math.nan if text in ("M", "", "null") else float(text)
        return value if least <= value <= most else math.nan

    weather = row.get("wxcodes", "M")
    return AirportReport(
        row["station"],
        datetime.fromisoformat(row["valid"]).replace(tzinfo=UTC),
        number("lat"),
        number("lon"),
        number("elevation"),
        _celsius(number("tmpf")),
        _celsius(number("dwpf")),
        _HPA_PER_INCH_OF_MERCURY * number("alti"),
        _MPS_PER_KNOT * number("sknt"),
        number("drct"),
        weather if weather not in ("M", "") else None,
    )
