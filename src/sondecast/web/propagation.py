"""The page ``/map/``, and its own routes: conditions at a place, and storms."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from threading import Lock
from typing import Annotated

import msgspec
from fastapi import Query, Response

from sondecast.clock import utc_text
from sondecast.contract.maps import Bounds, ListedHour, MapHour, RadarLayer
from sondecast.errors import InputError
from sondecast.language import marked, tr
from sondecast.maps.store import StoreError, area_of
from sondecast.radio.conditions import Conditions, conditions_at, conditions_at_each
from sondecast.radio.map_kind import PROPAGATION
from sondecast.radio.storms import Storms, storms_of
from sondecast.sites.locators import Place, locator_of, parse_place
from sondecast.web.backend import Backend, Page, Section, Served
from sondecast.web.concurrency import ResultCache, concurrency_limit
from sondecast.web.maps import map_basis, map_stores
from sondecast.web.pages import exported_languages
from sondecast.web.responses import Router, as_json, blaming, refusal

_LAYERS_KEPT = 64
_API = "api/propagation"
_SUBSQUARES_PER_DEGREE_NORTH, _SUBSQUARES_PER_DEGREE_EAST = 24, 12
_MOST_PLACES = 600

router = Router(prefix="/api/propagation", tags=["Propagation"])

UsesRadar = Annotated[bool, Query(description="Use the radar's rain while it is fresh")]
RadarAt = Annotated[
    datetime | None,
    Query(alias="radarAt", description="Use the manifest's radar of this time, fresh or not"),
]


class MapForecast:
    """The propagation map's store, with each layer's storms found only once."""

    def __init__(self, backend: Backend) -> None:
        self.store = backend.part(map_stores)[PROPAGATION]
        self._storms: ResultCache[Storms] = ResultCache(_LAYERS_KEPT)
        self._finding = Lock()

    def storms(self, hour: ListedHour, radars: list[RadarLayer | None]) -> Storms:
        def find() -> Storms:
            # One at a time, as each holds a whole grid in memory.
            with self._finding:
                return storms_of(self.store, hour, radars)

        # Nothing in a layer's folder ever changes, so the names are key enough.
        folders = (it.folder for it in (*hour.layers, *radars) if it)
        return self._storms.get((hour.valid_at, *folders), find)


@router.answers(
    "/conditions.json", "Every band at one place, by hour", Conditions, concurrency_limit(3)
)
def conditions(
    backend: Served,
    place: Annotated[
        str, Query(description="A locator, or LAT,LON", examples=["EM13qc"], max_length=80)
    ],
    radar: UsesRadar = True,
    radar_at: RadarAt = None,
) -> Response:
    """What `sondecast conditions --json` prints. A score is an index, not a probability.

    A band's score is for stations on the ground. Its `onHill` is for hills in the duct.
    """
    with blaming("place"):
        where = parse_place(place)
    store = backend.part(MapForecast).store
    if not ((listed := store.manifest()) and listed.hours):
        raise refusal("place", tr("no propagation forecast is published yet"), 404)
    try:
        radar_of = partial(_radar_of, is_used=radar, observed_at=radar_at)
        return as_json(conditions_at(store, where, radar_of=radar_of))
    except InputError as error:
        reason = tr("{locator} is outside the forecast's area", locator=where.locator)
        raise refusal("place", reason, 404) from error


@router.answers("/storms.json", "Storms for rain scatter", Storms)
def storms(
    backend: Served,
    valid_at: Annotated[
        datetime | None,
        Query(alias="validAt", description="A time that the map has; by default, now"),
    ] = None,
    radar: UsesRadar = True,
    radar_at: RadarAt = None,
) -> Response:
    """Cores of 30 dBZ or more, strongest first. One is usable from within `bandReachKm`."""
    if valid_at and valid_at.tzinfo is None:
        raise refusal("validAt", "give its time zone, like 2026-08-15T12:00:00Z")
    forecast, now = backend.part(MapForecast), backend.now()
    listed = forecast.store.manifest()
    if listed and (hour := listed.current(valid_at or now)):
        radars = [_radar_of(layer, now, radar, radar_at) for layer in hour.layers]
        return as_json(forecast.storms(hour, radars))
    asked = valid_at.isoformat() if valid_at else utc_text(now)
    raise refusal("validAt", tr("the forecast has no hour for {time}", time=asked), 404)


def export_propagation(backend: Backend) -> Iterator[tuple[str, bytes]]:
    """Yield files in the place of the routes: each hour's storms, and some places' conditions."""
    forecast = backend.part(MapForecast)
    manifest = forecast.store.manifest()
    if manifest and manifest.hours:
        for hour in manifest.hours:
            # An hour that cannot be read costs only itself, and the conditions warn of it.
            with suppress(StoreError):
                yield from _storms(forecast, hour)
        is_translated = len(exported_languages(backend.config.web)) > 1
        yield from _conditions(forecast, manifest.hours, is_translated)


def _radar_of(
    hour: MapHour, now: datetime, is_used: bool, observed_at: datetime | None
) -> RadarLayer | None:
    """Choose an hour's radar layer: the one observed at a given time, or else a fresh one."""
    is_named = hour.radar and hour.radar.observed_at == observed_at
    return (hour.radar if is_named else hour.radar_at(now)) if is_used else None


def _storms(forecast: MapForecast, hour: ListedHour) -> Iterator[tuple[str, bytes]]:
    stem = f"{_API}/storms/{hour.valid_at:%Y%m%dT%H%M%S}Z"
    radars = [layer.radar for layer in hour.layers]
    yield f"{stem}.json", msgspec.json.encode(forecast.storms(hour, [None] * len(radars)))
    if any(radars):
        yield f"{stem}-radar.json", msgspec.json.encode(forecast.storms(hour, radars))


def _conditions(
    forecast: MapForecast, hours: list[ListedHour], is_translated: bool
) -> Iterator[tuple[str, bytes]]:
    places = _places(area_of([layer for hour in hours for layer in hour.layers]))
    listing = []
    # Radar is stale within minutes, and these files may be read for hours.
    for found in conditions_at_each(
        forecast.store, hours, places, lambda *_: None, with_unworded=is_translated
    ):
        listing.append((found.locator, found.latitude, found.longitude))
        yield f"{_API}/conditions/{found.locator}.json", msgspec.json.encode(found)
    yield f"{_API}/places.json", msgspec.json.encode(listing)


def _places(bounds: Bounds) -> list[Place]:
    """Return subsquares spread evenly over the area: all of them, if it is small."""
    west, south, east, north = bounds
    rows = (north - south) * _SUBSQUARES_PER_DEGREE_NORTH
    columns = (east - west) * _SUBSQUARES_PER_DEGREE_EAST
    stride = max(1, math.sqrt(rows * columns / _MOST_PLACES))

    def spread(low: float, high: float, subsquares: float) -> list[float]:
        count = math.ceil(subsquares / stride)
        return [low + (high - low) * (step + 0.5) / count for step in range(count)]

    lats, lons = spread(south, north, rows), spread(west, east, columns)
    return [*map(parse_place, dict.fromkeys(locator_of(lat, lon) for lat in lats for lon in lons))]


PAGE = Page(
    name="propagation",
    path="map/",
    title=marked("Propagation map"),
    tab=marked("Propagation"),
    styles=("vendor/leaflet.css", "map/basemap.css", "map/frame.css"),
    fills_window=True,
    map_folder=PROPAGATION.folder,
)
SECTION = Section(pages=(PAGE,), router=router, export=export_propagation, export_basis=map_basis)
