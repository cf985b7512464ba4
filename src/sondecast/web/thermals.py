"""The page ``/thermals/``, and its own route: what a tap on the map shows."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Annotated, cast

from fastapi import Path, Response
from msgspec.json import encode

from sondecast.config import CraftName
from sondecast.contract.maps import JsonObject, MapRun
from sondecast.contract.profile import Cell
from sondecast.language import marked
from sondecast.maps.store import MapStore, StoreError
from sondecast.soaring.map.kind import THERMALS
from sondecast.soaring.map.point import Point, PointDay, PointHour, point_days, point_values
from sondecast.web.backend import Page, Section, Served
from sondecast.web.concurrency import concurrency_limit
from sondecast.web.responses import JSON, Cached, Router
from sondecast.web.soaring import DAY_STYLES
from sondecast.web.soaring.documents import LaunchDayDocument, LaunchDetails
from sondecast.web.soaring.outlines import launch_of
from sondecast.web.soaring.places import MapPlaces
from sondecast.web.soaring.routes import Chosen, Day, Slug, day_at

router = Router(prefix=f"/api/{THERMALS.folder}", tags=["Thermals"])


class PlaceDistance(JsonObject, frozen=True, kw_only=True):
    model: str
    day: date
    km: float


class PlaceDay(JsonObject, frozen=True, kw_only=True):
    """One model's day at a place of the soaring map, for the craft that the map was made for."""

    launch: LaunchDetails
    """The place. Its `slug` serves in every route of a launch."""
    cell: Cell | None
    hours: list[PointHour]
    """The layers' values."""
    distances: list[PlaceDistance]
    """The estimate of every day, in every model that has the place."""
    forecast: LaunchDayDocument | None


@router.answers(
    "/{place}/{model}/{day}.json", "One model's day at any place", PlaceDay, concurrency_limit(3)
)
def place_day(
    backend: Served,
    place: Annotated[str, Path(description="`LAT,LON`.", examples=["46.5,8.25"])],
    model: Slug,
    day: Day,
    choices: Chosen,
) -> Response:
    """Its windgram is `/charts/LAT,LON/{model}/{day}.svg`."""
    places = backend.part(MapPlaces)
    snapshot = places.snapshot("place", place, model)
    (point,), manifest = snapshot.points, places.manifest()
    runs = (manifest and manifest.runs) or []
    choices = replace(choices, craft=cast(CraftName, point.run.craft), sink_mps=None)
    at = day_at(snapshot, place, day, choices, backend.now())

    def document() -> bytes:
        values = point_values(places.store, point)
        steps = {hour.valid_at for hour in point.run.hours if hour.day == at.day}
        found = PlaceDay(
            launch=launch_of(at.forecasts.site),
            cell=point.profile.site.cell,
            hours=[hour for hour in values.hours if hour.valid_at in steps],
            distances=_distances(places.store, runs, point, values.days),
            forecast=at.document() if at.day in at.forecasts.days else None,
        )
        return encode(found)

    return Cached(at.kept(("place", *(run.folder for run in runs)), document), JSON)


def _distances(
    store: MapStore, runs: list[MapRun], point: Point, own: list[PointDay]
) -> list[PlaceDistance]:
    site, by_model = point.profile.site, {point.run.model: own}
    for run in runs:
        # Another model that cannot be read costs only its figures.
        with suppress(StoreError):
            if run.model not in by_model:
                by_model[run.model] = point_days(store, run, site.latitude, site.longitude)
    return [
        PlaceDistance(model=model, day=it.day, km=it.distance_km)
        for model, days in by_model.items()
        for it in days
    ]


PAGE = Page(
    name="thermals",
    path="thermals/",
    title=marked("Soaring map"),
    tab=marked("Thermals"),
    styles=("vendor/leaflet.css", "map/basemap.css", *DAY_STYLES, "map/frame.css"),
    fills_window=True,
    map_folder=THERMALS.folder,
)
SECTION = Section(pages=(PAGE,), router=router)
