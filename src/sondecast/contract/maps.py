"""A map's manifest, such as ``propagation/manifest.json``. Paths are relative to its folder."""

import math
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from sondecast.contract.profile import Instant, Semantics
from sondecast.language import Phrase

MAP_KINDS = {
    "propagation": "sondecast.radio.map_kind:PROPAGATION",
    "thermals": "sondecast.soaring.map.kind:THERMALS",
}
"""Every kind of map: its folder in the output, and where its ``MapKind`` is declared.

The list is here, and holds names, because readers must tell these folders from models' folders.
"""
FORMAT_VERSION = 1
"""The version of the manifest, the records and the Zarr groups alike."""
LOCAL_MODEL = "local"
"""The ``model`` of an hour that was made from the operator's own files."""

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
RainSource = Literal["model", "previousRun", "reflectivity", "unknown"]


class JsonObject(msgspec.Struct, rename="camel", frozen=True, kw_only=True):
    """A JSON object whose keys are written even when they have their default value."""


def json_number(value: float | None, places: int = 1) -> float | None:
    """Round a number for a document. NaN becomes ``None``, and −0 becomes 0."""
    return None if value is None or math.isnan(value) else round(float(value), places) + 0.0


class Layer(JsonObject, frozen=True, kw_only=True):
    """A folder with a Zarr group of values and their images. Nothing in it ever changes."""

    format_version: int = FORMAT_VERSION
    generated_at: Instant
    folder: str
    store: str
    images: dict[str, str]
    """Web Mercator PNGs, by the picture's name. On the propagation map, that is the band."""
    size_bytes: int
    synthetic: bool


class RadarLayer(Layer, frozen=True, kw_only=True):
    """An hour's values with measured rain. From ``expires_at`` on, the hour's own count again."""

    observed_at: Instant
    expires_at: Instant
    over: str
    """The folder of the hour that it was made from."""
    rain_image: str


class MapHour(Layer, frozen=True, kw_only=True):
    """The layer of one forecast step of a model."""

    valid_at: Instant
    reference_time: Instant
    forecast_hour: int
    model: str
    levels: Literal["native", "pressure"]
    rain_source: RainSource
    image_bounds: Bounds
    """The images' outer edges. East may pass 180."""
    recipe: str
    """Its source and its area. The same run is made again only when this differs."""
    radar: RadarLayer | None = None
    cell_km: float | None = None
    """The grid's step. The first release did not record it."""
    step_hours: int | msgspec.UnsetType = msgspec.UNSET
    """How long it stands for. It is left out when that is one hour."""
    step_at: Instant | msgspec.UnsetType = msgspec.UNSET
    """The time of the model's own step, if that is held over to a later ``valid_at``."""
    credit: tuple[str, str] | msgspec.UnsetType = msgspec.UNSET
    """For local files whose licence asks for them: the words to show, and the licence's address."""
    relief: str | msgspec.UnsetType = msgspec.UNSET
    """The ground as a shaded image over ``image_bounds``, which a model's layers share."""

    def spanning(self, start: datetime, end: datetime) -> Self:
        """Return this layer as it stands for some part of its step."""
        hours, step_at = (
            math.ceil((end - start) / timedelta(hours=1)),
            self.step_at or self.valid_at,
        )
        has_radar = self.radar and self.radar.observed_at < end and start < self.radar.expires_at
        return replace(
            self,
            valid_at=start,
            step_hours=hours if hours > 1 else msgspec.UNSET,
            step_at=step_at if step_at != start else msgspec.UNSET,
            radar=self.radar if has_radar else None,
        )

    @property
    def ends_at(self) -> datetime:
        return self.valid_at + timedelta(hours=self.step_hours or 1)

    def is_current(self, now: datetime) -> bool:
        return self.valid_at <= now < self.ends_at

    def hours_from(self, now: datetime) -> int:
        """Return the hours from ``now`` to this step, rounded up. Only a current step gives 0."""
        return 0 if self.is_current(now) else math.ceil((self.valid_at - now) / timedelta(hours=1))

    def radar_at(self, now: datetime) -> RadarLayer | None:
        """Return the radar layer, if it is fresh and this is the current hour."""
        radar = self.radar
        is_fresh = radar and radar.observed_at <= now < radar.expires_at
        return radar if is_fresh and self.is_current(now) else None


class ListedHour(MapHour, frozen=True, kw_only=True):
    """One time of a manifest, as the finest layer that there is for it."""

    beneath: list[MapHour] | msgspec.UnsetType = msgspec.UNSET
    """The coarser models' layers for the same time, finest first."""

    @property
    def layers(self) -> list[MapHour]:
        return [self, *(self.beneath or ())]


class RunHour(JsonObject, frozen=True, kw_only=True):
    """One of a model's steps in a ``MapRun``."""

    valid_at: Instant
    day: date
    """In the run's ``time_zone``."""
    images: dict[str, str]
    wind: str
    """A file of bytes, ``[level][speed, direction][row][column]``, for the run's ``arrows``."""


class RunDay(JsonObject, frozen=True, kw_only=True):
    """A local day in a ``MapRun``."""

    day: date
    covered_share: float
    """How much of 09:00 to 18:00 the run has."""
    best_km: float
    """The distance that only the best 2 % of the land beats."""
    images: dict[str, str]


class Arrows(JsonObject, frozen=True, kw_only=True):
    """The wind is given at the centres of this many equal tiles of the images."""

    columns: int
    rows: int


class MapRun(Layer, frozen=True, kw_only=True):
    """The layer of a model's whole run, for a map whose hours depend on each other."""

    model: str
    label: str
    reference_time: Instant
    cell_km: float
    image_bounds: Bounds
    """The images' outer edges. East may pass 180."""
    recipe: str
    """What it was made with, and its area."""
    semantics: Semantics
    craft: str
    """Whose sink, polar and limits it was judged by."""
    time_zone: str
    """That of most of its land. Each cell is judged by the days of its own zone."""
    arrows: Arrows
    hours: list[RunHour]
    days: list[RunDay]
    relief: str | msgspec.UnsetType = msgspec.UNSET
    """The ground as a shaded image over ``image_bounds``, which a model's layers share."""

    @property
    def files(self) -> list[str]:
        """The files that a page with no server needs."""
        pictured: list[MapRun | RunHour | RunDay] = [self, *self.hours, *self.days]
        images = [name for it in pictured for name in it.images.values()]
        return [
            *images,
            *(hour.wind for hour in self.hours),
            *([self.relief] if self.relief else []),
        ]


class Shade(JsonObject, frozen=True, kw_only=True):
    """A colour of the images, for values from ``lowest`` up to the next shade's."""

    lowest: float
    colour: str


class Mark(JsonObject, frozen=True, kw_only=True):
    """A colour of the images that stands for a state, and not for a value."""

    name: str
    label: str
    colour: str


class Legend(JsonObject, frozen=True, kw_only=True):
    """How to read a picture."""

    title: str
    quantity: Literal["climb", "height", "wind", "distance", "rain", "percent", "ratio"] | None
    shades: list[Shade]
    labels: dict[str, list[str]]
    """By a unit's symbol, the lowest value of each shade as a round number."""
    marks: list[Mark]


class WindLevel(JsonObject, frozen=True, kw_only=True):
    name: str
    height_m: int | None
    """Above sea level. ``None`` for the wind at the ground, and in the climb."""


ModelCaveat = Literal["thinDucts"]


class ListedModel(JsonObject, frozen=True, kw_only=True):
    """A model that some of the map's values come from."""

    slug: str
    label: str
    levels: Literal["native", "pressure"]
    cell_km: float | None
    credit: str | None
    """What must be shown with its numbers. The operator's own files have none."""
    licence_url: str | None
    caveat: ModelCaveat | None
    """What it cannot show."""


class Licence(JsonObject, frozen=True):
    """What a provider requires to be shown with its numbers."""

    credit: str
    """A marked message."""
    licence_url: str

    @property
    def note(self) -> Phrase:
        words: dict[str, Phrase | str] = {"credit": Phrase(self.credit), "url": self.licence_url}
        return Phrase("{credit} ({url}).", words=words)


def licences_of(models: Iterable[ListedModel]) -> list[Licence]:
    distinct = dict.fromkeys((it.credit, it.licence_url) for it in models)
    return [Licence(credit, url) for credit, url in distinct if credit and url]


def credit_notes(models: Iterable[ListedModel]) -> list[str]:
    """Return the credits that licences require, as sentences for plain text."""
    return [str(it.note) for it in licences_of(models)]


class _ManifestHead(JsonObject, frozen=True):
    format_version: int
    generated_at: Instant
    synthetic: bool
    """Whether any of it is made-up weather."""


class MapManifest(_ManifestHead, frozen=True, kw_only=True):
    """What every map's manifest has. These are keyword-only, so they are written last."""

    area: Bounds | msgspec.UnsetType = msgspec.UNSET
    """Where a view of the map should open. East may pass 180."""
    models: list[ListedModel] = []
    """Finest first."""
    hours: list[ListedHour]
    """The finest layer of each time, in order. A time that no run has supplied is not listed."""
    runs: list[MapRun] | msgspec.UnsetType = msgspec.UNSET
    """In place of ``hours``, on a map that is made of whole runs: each model's, finest first."""

    def current(self, now: datetime) -> ListedHour | None:
        """Return the hour that holds ``now``: the later one, if a long step overlaps another."""
        return next((hour for hour in reversed(self.hours) if hour.is_current(now)), None)


class PlainManifest(MapManifest, frozen=True):
    """The manifest of a kind of map that declares none of its own."""

    legends: dict[str, list[Shade]]
    """By the picture's name."""


class ThermalsManifest(MapManifest, frozen=True):
    """The manifest of the soaring map."""

    legends: dict[str, Legend]
    """By the picture's name, and ``wind`` for the arrows."""
    wind_levels: list[WindLevel]


class ListedBand(JsonObject, frozen=True, kw_only=True):
    """A band that the propagation map scores."""

    name: str
    label: str
    frequency_mhz: float


class PropagationManifest(MapManifest, frozen=True):
    """The manifest of the propagation map."""

    bands: list[ListedBand]
    tiers: dict[str, int]
    """Each tier's lowest score."""
    score_legend: list[Shade]
    rain_legend: list[Shade]
    """In mm/h."""
