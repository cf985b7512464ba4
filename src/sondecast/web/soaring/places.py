"""Any place on the soaring map, shown as a launch is. Its ``LAT,LON`` stands for the slug."""

import logging
import re

from sondecast.contract.maps import MapManifest, MapRun
from sondecast.errors import InputError
from sondecast.language import tr
from sondecast.maps.store import MANIFEST, StoreError
from sondecast.sites import Site
from sondecast.soaring.map.kind import THERMALS
from sondecast.soaring.map.point import OffMapError, Point, read_point
from sondecast.web.backend import Backend
from sondecast.web.concurrency import ResultCache
from sondecast.web.maps import map_stores
from sondecast.web.responses import refusal
from sondecast.web.soaring.snapshot import Forecasts, LaunchForecasts, current_snapshot

log = logging.getLogger(__name__)

_POSITION = re.compile(r"(-?\d{1,2}(?:\.\d{1,6})?),(-?\d{1,3}(?:\.\d{1,6})?)", re.ASCII)
_PLACES_KEPT, _ANSWERS_KEPT_EACH = 24, 8


def is_place(slug: str) -> bool:
    """Tell a position from a launch's slug, which has no comma."""
    return "," in slug


class PlaceSnapshot(Forecasts):
    """The forecasts of one place of the map, which has no history and no measurements.

    Its answers are kept apart, so that taps on the map never push out those of the launches.
    """

    def __init__(self, launches: Forecasts, slug: str, points: list[Point]) -> None:
        super().__init__(launches.craft, launches.catalogue, _ANSWERS_KEPT_EACH)
        self.points = points
        """One for each model that has the place, finest first."""
        at = points[0].profile.site
        site = Site(slug, at.name, at.latitude, at.longitude, at.time_zone or "")
        self._forecasts = LaunchForecasts(site, [it.profile for it in points])

    def forecasts(self, slug: str) -> LaunchForecasts:
        return self._forecasts


class MapPlaces:
    """Reads places from the soaring map, and keeps those that were asked for last."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.store = backend, backend.part(map_stores)[THERMALS]
        self._manifests: ResultCache[MapManifest | None] = ResultCache(1)
        self._snapshots: ResultCache[PlaceSnapshot] = ResultCache(_PLACES_KEPT)

    def manifest(self) -> MapManifest | None:
        stamp = self._backend.files.stamp(f"{THERMALS.folder}/{MANIFEST}")
        return self._manifests.get(stamp and stamp.tag, self.store.manifest)

    def snapshot(self, parameter: str, place: str, model: str | None = None) -> PlaceSnapshot:
        """Return a place in one model, or in all. Raises a refusal that names ``parameter``."""
        position = [*map(float, found.groups())] if (found := _POSITION.fullmatch(place)) else []
        if not (position and abs(position[0]) <= 90 and abs(position[1]) <= 180):
            raise refusal(parameter, tr("give a latitude and a longitude, like 46.5,-8.25"))
        if not ((manifest := self.manifest()) and (runs := manifest.runs)):
            raise refusal(parameter, tr("no soaring map is published"), 404)
        if not (wanted := [run for run in runs if model in (None, run.model)]):
            raise refusal(
                "model",
                tr("the map has {models}", models=", ".join(run.model for run in runs)),
                404,
            )

        def read() -> PlaceSnapshot:
            points = self._points(manifest, wanted, *position)
            return PlaceSnapshot(current_snapshot(self._backend), place, points)

        try:
            # Nothing in a run's folder ever changes, so the names are key enough.
            return self._snapshots.get((place, *(run.folder for run in wanted)), read)
        except OffMapError as error:
            raise refusal(parameter, error, 404) from error

    def _points(
        self, manifest: MapManifest, runs: list[MapRun], latitude: float, longitude: float
    ) -> list[Point]:
        """Read a place from each run that has it. A damaged run costs only itself."""
        points, failures = [], []
        for run in runs:
            try:
                points.append(read_point(self.store, manifest, latitude, longitude, run.model))
            except (InputError, StoreError) as error:
                failures.append(error)
        damaged = [it for it in failures if isinstance(it, StoreError)]
        if not points:
            raise (damaged or failures)[-1]
        for damage in damaged:
            log.warning("%s", damage)
        return points
