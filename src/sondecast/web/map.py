"""``/map/``, and the routes under ``/api/propagation/`` that it reads."""

from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from sondecast.clock import utc_text
from sondecast.contract.maps import MapHour, MapManifest, RadarLayer
from sondecast.errors import InputError
from sondecast.radio.conditions import Conditions, conditions_at
from sondecast.radio.storms import Storms
from sondecast.sites.locators import parse_place
from sondecast.web.backend import Page, Section, Served
from sondecast.web.changes import map_basis
from sondecast.web.concurrency import concurrency_limit
from sondecast.web.map_export import export_map
from sondecast.web.map_forecast import MapForecast
from sondecast.web.responses import answers, as_json, refusal

router = APIRouter(prefix="/api/propagation", tags=["Propagation"])

UsesRadar = Annotated[bool, Query(description="Use the radar's rain while it is fresh")]
RadarAt = Annotated[
    datetime | None,
    Query(alias="radarAt", description="Use the manifest's radar of this time, fresh or not"),
]


def _radar_of(
    hour: MapHour, now: datetime, is_used: bool, observed_at: datetime | None
) -> RadarLayer | None:
    is_named = hour.radar and hour.radar.observed_at == observed_at
    return (hour.radar if is_named else hour.radar_at(now)) if is_used else None


@router.get("/manifest.json", summary="The hours of the map", responses=answers(MapManifest))
def manifest(request: Request, backend: Served) -> Response:
    """The same as `/data/propagation/manifest.json`, but `null` until an hour is published."""
    return as_json(request, backend.part(MapForecast).store.manifest())


@router.get(
    "/conditions.json",
    summary="Every band at one place, by hour",
    responses=answers(Conditions),
    dependencies=[concurrency_limit(3)],
)
def conditions(
    request: Request,
    backend: Served,
    place: Annotated[
        str, Query(description="A locator, or LAT,LON", examples=["EM13qc"], max_length=80)
    ],
    radar: UsesRadar = True,
    radar_at: RadarAt = None,
) -> Response:
    """What `sondecast conditions --json` prints. A score is an index, not a probability."""
    try:
        where = parse_place(place)
    except InputError as error:
        raise refusal("place", error) from error
    store = backend.part(MapForecast).store
    if not ((listed := store.manifest()) and listed.hours):
        raise refusal("place", "no propagation forecast is published yet", 404)
    try:
        radar_of = partial(_radar_of, is_used=radar, observed_at=radar_at)
        return as_json(request, conditions_at(store, where, radar_of=radar_of))
    except InputError as error:
        raise refusal("place", f"{where.locator} is outside the forecast's area", 404) from error


@router.get("/storms.json", summary="Storms for rain scatter", responses=answers(Storms))
def storms(
    request: Request,
    backend: Served,
    valid_at: Annotated[
        datetime | None,
        Query(alias="validAt", description="An hour of the manifest; by default, the current one"),
    ] = None,
    radar: UsesRadar = True,
    radar_at: RadarAt = None,
) -> Response:
    """Cores of 30 dBZ or more, strongest first. One is usable from within `bandReachKm`."""
    if valid_at and valid_at.tzinfo is None:
        raise refusal("validAt", "give its time zone, like 2026-08-15T12:00:00Z")
    forecast, now = backend.part(MapForecast), backend.now()
    listed = forecast.store.manifest()
    for hour in listed.hours if listed else []:
        if hour.valid_at == valid_at if valid_at else hour.is_current(now):
            return as_json(request, forecast.storms(hour, _radar_of(hour, now, radar, radar_at)))
    asked = valid_at.isoformat() if valid_at else utc_text(now)
    raise refusal("validAt", f"the forecast has no hour for {asked}", 404)


_STYLES = ("basemap", "sidebar", "dock", "details")
PAGE = Page(
    name="map",
    path="map/",
    title="Propagation map",
    tab="Propagation",
    styles=("vendor/leaflet.css", *(f"map/{name}.css" for name in _STYLES)),
    fills_window=True,
)
SECTION = Section(pages=(PAGE,), router=router, export=export_map, export_basis=map_basis)
