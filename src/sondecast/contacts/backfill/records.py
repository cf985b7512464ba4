"""Define the ``data`` of each source's finding, as it is stored. ``None`` is what is not known.

Distances run from the station that kept the log. Findings outlive upgrades, so a new field needs
a default.
"""

from datetime import datetime
from typing import Any, Literal

import msgspec

from sondecast.contacts.contact import Confidence, FindingSource, Mechanism
from sondecast.contacts.positions import Spot
from sondecast.contract.maps import Licence


class StoredPart(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """The base of all stored values: frozen, and with camel-case keys."""


class FindingData(StoredPart, frozen=True, kw_only=True):
    """The base of a whole finding's data."""

    synthetic: bool = False
    """Whether any of it comes from made-up weather."""


class StoredDuct(StoredPart, frozen=True, kw_only=True):
    """The duct that counts most for the contact's band. Heights are above the ground."""

    base_m: float
    top_m: float
    strength_m_units: float
    is_trapping: bool
    """If not, it is a steep layer, which may be a duct that the model has smeared."""
    trapping_from_m: float | None = None


class StoredColumn(StoredPart, frozen=True, kw_only=True):
    """A column of air on the path. Its duct, weight and score are for the contact's band."""

    distance_km: float
    ground_m: float
    height_m: list[float]
    """Above sea level, lowest first. A column from the map has no levels."""
    m_units: list[float]
    pressure_hpa: float
    """At the lowest level, as are the temperature and the vapour pressure."""
    temperature_c: float
    vapour_hpa: float
    sea_level_n: float
    lapse_n_per_km: float
    rain_mm_h: float | None
    duct: StoredDuct | None
    duct_weight: float
    score: float | None
    vapour_aloft_hpa: list[float] = []
    """At 400, 1,000, 1,700 and 2,500 m above the lowest level, as far as the column goes."""


class PathAir(FindingData, frozen=True, kw_only=True):
    """A model's columns along the path, from ``hrrr``, ``narr`` or ``world``."""

    model: str
    levels: Literal["native", "pressure"]
    valid_at: datetime
    reference_time: datetime
    columns: list[StoredColumn]
    columns_missing: int
    """How many more lay off the model's grid."""
    licences: list[Licence] = []


class SurfaceReport(StoredPart, frozen=True, kw_only=True):
    spot: Spot
    station: str
    away_km: float
    elevation_m: float | None
    observed_at: datetime
    temperature_c: float
    dew_point_c: float | None
    pressure_hpa: float | None
    """At the station, from its altimeter setting."""
    refractivity_n: float | None
    wind_mps: float | None
    wind_from_deg: float | None
    weather: str | None
    """In METAR's codes, like ``-TSRA``."""


class Radiosonde(StoredPart, frozen=True, kw_only=True):
    station: str
    away_km: float
    """From the middle of the path."""
    valid_at: datetime
    column: StoredColumn
    """Its lowest 3.5 km."""


class MeasuredWeather(FindingData, frozen=True, kw_only=True):
    """What airports and a radiosonde measured, from ``weather``."""

    reports: list[SurfaceReport]
    radiosonde: Radiosonde | None


class Analysis(StoredPart, frozen=True, kw_only=True):
    spot: Spot
    temperature_c: float | None
    dew_point_c: float | None
    cloud_percent: float | None
    wind_mps: float | None
    rain_mm: float | None
    """In the hour."""


class Reanalysis(FindingData, frozen=True, kw_only=True):
    """The hourly reanalysis along the path, from ``iemre``."""

    valid_at: datetime
    spots: list[Analysis]


class Echo(StoredPart, frozen=True, kw_only=True):
    """A radar cell that both stations could reach."""

    latitude: float
    longitude: float
    reflectivity_dbz: float
    from_station_km: float
    from_other_km: float
    rain_db: float | None = None
    """What the radar's rain absorbs on the way to it and on from it, on the contact's band."""


class RadarView(FindingData, frozen=True, kw_only=True):
    """What the radar showed on and around the path, from ``radar``."""

    observed_at: datetime
    has_common_volume: bool
    echo: Echo | None
    """The best reflector that both stations see. The mosaic shows no cover as no echo."""
    on_path_dbz: float | None
    """The strongest echo on the direct path, if there is one."""
    nearest_echoes: list[Echo] = []
    """To each end and to both, for when hills hide the best one."""
    on_path_mm_h: list[float] = []
    """At even steps along the direct path, if there is rain on it that can matter."""


class StoredHilltop(StoredPart, frozen=True, kw_only=True):
    """The highest point of a locator's square, on which a station is taken to have stood."""

    spot: Spot
    latitude: float
    longitude: float
    above_centre_m: float


class StoredTerrain(FindingData, frozen=True, kw_only=True):
    """The ground under the path and its loss in standard air, from ``terrain``."""

    ground_m: list[int]
    """At even steps along the path, both ends included."""
    distance_km: float
    sea_fraction: float
    antennas_m: tuple[float, float]
    """Above the ground, as assumed."""
    is_line_of_sight: bool
    diffraction_db: float
    """Beyond free space, in standard air."""
    free_space_db: float
    """With the gases at the ray's height."""
    crests: list[tuple[float, float]] = []
    """The distance in km and height in m of the points between the steps that decide the loss."""
    credits: list[str] = []
    notes: list[str] = []
    hilltops: list[StoredHilltop] = []
    """The ends that were moved from their locators' centres. All the rest is for the moved path."""


class Explanation(FindingData, frozen=True, kw_only=True):
    """The likely mechanism, from ``mechanism``. Its rules are not yet verified."""

    mechanism: Mechanism
    confidence: Confidence
    evidence: list[str]
    """Sentences, the deciding one first."""
    losses_db: dict[Mechanism, float]
    """The basic loss by each way that was open, least first."""
    inputs: list[FindingSource]
    """The sources that had something when it was decided."""
    model: str | None = None
    """The model whose air decided it, if one did."""
    loss_range_db: tuple[float, float] | None = None
    """By all ways together, if the layers lay higher, lower or weaker. Only with a duct's loss."""


RECORDS: dict[FindingSource, type[FindingData]] = {
    "hrrr": PathAir,
    "narr": PathAir,
    "world": PathAir,
    "weather": MeasuredWeather,
    "iemre": Reanalysis,
    "radar": RadarView,
    "terrain": StoredTerrain,
    "mechanism": Explanation,
}


def record_of(source: FindingSource, data: Any) -> FindingData:
    """Convert the ``data`` of a finding whose state is ``found`` to its source's type."""
    return msgspec.convert(data, RECORDS[source])
