"""``propagation/manifest.json``: the hours of the map. Paths are relative to its folder."""

import math
from datetime import datetime, timedelta
from typing import Literal

import msgspec

from sondecast.contract.profile import Instant

FORMAT_VERSION = 1
"""Of the manifest, the records and the Zarr groups alike."""
LOCAL_MODEL = "local"
"""The ``model`` of an hour that was made from the operator's own files."""

Bounds = tuple[float, float, float, float]
RainSource = Literal["model", "previousRun", "reflectivity", "unknown"]


class JsonObject(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    """A JSON object whose every key is always written."""


class Layer(JsonObject, frozen=True, kw_only=True):
    """A folder of scores and their images. Nothing in it ever changes."""

    format_version: int = FORMAT_VERSION
    generated_at: Instant
    folder: str
    store: str
    images: dict[str, str]
    """A Web Mercator PNG, by band."""
    size_bytes: int
    synthetic: bool


class RadarLayer(Layer, frozen=True, kw_only=True):
    """An hour's scores with measured rain. From ``expires_at`` on, the hour's own stand again."""

    observed_at: Instant
    expires_at: Instant
    over: str
    """The folder of the hour that it was made from."""
    rain_image: str


class MapHour(Layer, frozen=True, kw_only=True):
    valid_at: Instant
    reference_time: Instant
    forecast_hour: int
    model: str
    levels: Literal["native", "pressure"]
    rain_source: RainSource
    image_bounds: Bounds
    """The images' outer edges: west, south, east, north. East may pass 180."""
    recipe: str
    """What it was made from and for. The same run is made again only when this differs."""
    radar: RadarLayer | None = None
    cell_km: float | None = None
    """The grid's step. The first release did not record it."""

    def is_current(self, now: datetime) -> bool:
        return self.valid_at <= now < self.valid_at + timedelta(hours=1)

    def hours_from(self, now: datetime) -> int:
        """0 only for the hour that holds the clock."""
        return math.ceil((self.valid_at - now) / timedelta(hours=1))

    def radar_at(self, now: datetime) -> RadarLayer | None:
        """The radar layer, if it is fresh and this is the current hour."""
        radar = self.radar
        is_fresh = radar and radar.observed_at <= now < radar.expires_at
        return radar if is_fresh and self.is_current(now) else None


class ListedBand(JsonObject, frozen=True, kw_only=True):
    name: str
    label: str
    frequency_mhz: float


class Shade(JsonObject, frozen=True, kw_only=True):
    """A colour of the images, for values from ``lowest`` up to the next shade's."""

    lowest: float
    colour: str


class MapManifest(JsonObject, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    generated_at: Instant
    synthetic: bool
    """Whether any of it is made-up weather."""
    bands: list[ListedBand]
    tiers: dict[str, int]
    """Each tier's lowest score."""
    score_legend: list[Shade]
    rain_legend: list[Shade]
    """In mm/h."""
    hours: list[MapHour]
    """In order of valid time. An hour that no run has supplied is not listed."""

    def current(self, now: datetime) -> MapHour | None:
        return next((hour for hour in self.hours if hour.is_current(now)), None)
