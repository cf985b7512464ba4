"""Columns of air along paths: from a model's hour to what is stored, and back."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Self

import numpy as np

from sondecast.columns import Floats
from sondecast.contacts.backfill.answers import Answer
from sondecast.contacts.backfill.batch import Batch, Lookup, NothingError
from sondecast.contacts.backfill.records import PathAir, StoredColumn, StoredDuct
from sondecast.contacts.contact import Contact, FindingSource
from sondecast.contacts.positions import Route, route_of
from sondecast.contract.maps import json_number
from sondecast.errors import SondecastError
from sondecast.feeds.archives import (
    GFS_ARCHIVE,
    GFS_SINCE,
    HRRR_ARCHIVE,
    HRRR_PRESSURE_ARCHIVE,
    NARR,
)
from sondecast.harvest.download import NotPublishedError
from sondecast.harvest.plan import covers
from sondecast.harvest.readings import Points
from sondecast.harvest.step import HarvestedStep, harvest_step
from sondecast.language import Phrase, joined, tr_later
from sondecast.physics.air import ZERO_CELSIUS_K
from sondecast.physics.path.layers import Profiles
from sondecast.physics.path.weather import LEAST_COVERAGE
from sondecast.physics.radio import Air, Band, Ducts, Summary, score, summarise
from sondecast.physics.radio.refractivity import modified_refractivity_m
from sondecast.physics.radio.summary import VAPOUR_RISES_M, layer_weights
from sondecast.sphere import GreatCircle
from sondecast.wire import Client, ContentError, FetchError

APART_KM = 25
_KEPT_DEPTH_M = 3500
_LEAST_SHARE = 0.5
# Feeds and forecast hours to try in turn. Pressure levels come last, as they miss more ducts.
_ARCHIVES = {
    "hrrr": ((HRRR_ARCHIVE, 0), (HRRR_ARCHIVE, 1), (HRRR_PRESSURE_ARCHIVE, 0)),
    "narr": ((NARR, 0),),
    "world": tuple((GFS_ARCHIVE, hour) for hour in range(0, 18, 3)),
}


class ScoredAir:
    """Columns of air at some points, which can be stored with their score on any band."""

    def __init__(self, summary: Summary, air: Air | None = None) -> None:
        self._summary, self._height_m = summary, np.empty((0, len(summary.ground_m)))
        self._m_units = self._height_m
        if air:
            above = air.above(summary.ground_m)
            self._height_m = above.height_m
            self._m_units = modified_refractivity_m(above.refractivity_n, above.height_m)
        self._for_band = cache(self._judge)

    @classmethod
    def of(cls, air: Air, ground_m: Floats, rain_mm_h: Floats | None = None) -> Self:
        return cls(summarise(air, ground_m, rain_mm_h), air)

    def at(self, point: int, band: Band, distance_km: float) -> StoredColumn | None:
        summary, height_m = self._summary, self._height_m[:, point]
        if math.isnan(summary.lapse_n_per_km[point]):
            return None
        (scores, weights), aloft_hpa = self._for_band(band), summary.vapour_aloft_hpa[:, point]
        is_kept, duct = height_m <= summary.ground_m[point] + _KEPT_DEPTH_M, None
        if weight := float(weights[:, point].max()):
            is_steep, rank = divmod(int(weights[:, point].argmax()), len(weights) // 2)
            layers = summary.steep_layers if is_steep else summary.ducts
            duct = StoredDuct(
                base_m=round(float(layers.base_m[rank, point]), 1),
                top_m=round(float(layers.top_m[rank, point]), 1),
                strength_m_units=round(float(layers.strength_m_units[rank, point]), 2),
                is_trapping=not is_steep,
                trapping_from_m=json_number(layers.trapping_from_m[rank, point]),
            )
        return StoredColumn(
            distance_km=round(distance_km, 1),
            ground_m=round(float(summary.ground_m[point]), 1),
            height_m=height_m[is_kept].round(1).tolist(),
            m_units=self._m_units[is_kept, point].round(1).tolist(),
            pressure_hpa=round(float(summary.pressure_hpa[point]), 1),
            temperature_c=round(float(summary.temperature_k[point]) - ZERO_CELSIUS_K, 1),
            vapour_hpa=round(float(summary.vapour_hpa[point]), 2),
            sea_level_n=round(float(summary.sea_level_n[point]), 1),
            lapse_n_per_km=round(float(summary.lapse_n_per_km[point]), 1),
            rain_mm_h=json_number(summary.rain_mm_h[point], 2),
            duct=duct,
            duct_weight=round(weight, 3),
            score=json_number(scores[point]),
            vapour_aloft_hpa=aloft_hpa[~np.isnan(aloft_hpa)].round(2).tolist(),
        )

    def _judge(self, band: Band) -> tuple[Floats, Floats]:
        """Return each point's score, and the weights of its ducts and then of its steep layers."""
        return score(self._summary, band), layer_weights(self._summary, band.frequency_ghz)


def source_of(route: Route) -> FindingSource:
    """Return the source whose air explains a route, of those that go on to the present."""
    return "hrrr" if _coverage("hrrr", route.circle) >= LEAST_COVERAGE else "world"


def is_asked_of(source: FindingSource, route: Route) -> bool:
    """Return whether a model's archive is asked for the air along a route."""
    if source == "world" and source_of(route) != source:
        return False
    return _coverage(source, route.circle) > _LEAST_SHARE


def download_mib(source: FindingSource, routes: Iterable[Route]) -> float:
    """Return the size of one hour from a source: nothing, if none of the routes needs it."""
    feed = _ARCHIVES[source][0][0]
    is_needed = any(is_asked_of(source, route) for route in routes)
    return is_needed * len(feed.fields_at(1)) * feed.field_mib


def air_along(
    routes: Sequence[Route], client: Client, source: FindingSource, at: datetime
) -> Callable[[Route], PathAir]:
    """Download one hour for all the routes, and return a function that gives each route's air.

    A route that is mostly off the grid raises ``NothingError``.
    """
    feed = _ARCHIVES[source][0][0]
    off_grid = tr_later("the path is outside {model}'s area", model=feed.label)
    if source == "hrrr" and at < GFS_SINCE:
        off_grid = tr_later(
            "the path is outside {model}'s area, and {other}'s archive begins only on {date}",
            model=feed.label,
            other=GFS_ARCHIVE.label,
            date=f"{GFS_SINCE:%F}",
        )
    first_point, places, count = {}, [], 0
    for circle in dict.fromkeys(route.circle for route in routes):
        if _coverage(source, circle) > _LEAST_SHARE:
            lats, lons = circle.spaced(APART_KM)
            first_point[circle], count = count, count + len(lats)
            places.append((lats, lons))
    if not places:
        raise NothingError(off_grid)
    model = _harvest(client, source, at, Points(*np.hstack(places)))
    columns = ScoredAir.of(model.air(), model.ground_m, model.rain_mm_h)

    def along(route: Route) -> PathAir:
        if route.circle not in first_point:
            raise NothingError(off_grid)
        steps = enumerate(route.circle.steps_km(APART_KM).tolist(), first_point[route.circle])
        every = [columns.at(point, route.band, distance_km) for point, distance_km in steps]
        found = [column for column in every if column]
        if 2 * len(found) <= len(every):
            raise NothingError(off_grid)
        return PathAir(
            synthetic=model.is_synthetic,
            model=feed.label,
            levels="native" if model.is_on_native_levels else "pressure",
            valid_at=model.valid_at,
            reference_time=model.reference_time,
            columns=found,
            columns_missing=len(every) - len(found),
        )

    return along


def prepare(batch: Batch) -> Lookup:
    """Download the model's air for contacts of one hour, and return their lookup."""
    routes = [*map(route_of, batch.contacts)]
    along = air_along(routes, batch.archives.client, batch.source, batch.moment)
    return lambda contact: answer_of(contact, along(route_of(contact)))


def answer_of(contact: Contact, air: PathAir, whose: Phrase | None = None) -> Answer:
    """Return the answer that gives a path's air. ``whose`` names one of a source's models."""
    count, time = len(air.columns), f"{air.valid_at:%H:%M}"
    columns = (
        tr_later("{count} columns on native levels at {time} UTC", count=count, time=time)
        if air.levels == "native"
        else tr_later("{count} columns on pressure levels at {time} UTC", count=count, time=time)
    )
    ducts = sum(bool(column.duct and column.duct.is_trapping) for column in air.columns)
    ducted = tr_later("{count} with a duct", count=ducts) if ducts else tr_later("none with a duct")
    detail = joined(columns, ducted, between=", ")
    if whose:
        detail = tr_later("{label}: {text}", label=whose, text=detail)
    return Answer(contact, "found", detail, air)


def summary_of(columns: Sequence[StoredColumn], missing: int = 0) -> Summary:
    """Return stored columns as a summary for their own band, followed by ``missing`` empty ones."""

    def each(value: Callable[[StoredColumn], float | None]) -> Floats:
        return np.array([*map(value, columns), *[None] * missing], float)

    def layers(is_trapping: bool) -> Ducts:
        ducts = [c.duct if c.duct and c.duct.is_trapping == is_trapping else None for c in columns]
        rows = [
            (d.base_m, d.top_m, d.strength_m_units, d.trapping_from_m) if d else (None,) * 4
            for d in ducts
        ]
        return Ducts(*np.array([*rows, *[(None,) * 4] * missing], float).T[:, np.newaxis])

    aloft_hpa = np.full((len(VAPOUR_RISES_M), len(columns) + missing), np.nan)
    for point, column in enumerate(columns):
        aloft_hpa[: len(column.vapour_aloft_hpa), point] = column.vapour_aloft_hpa
    return Summary(
        ground_m=each(lambda it: it.ground_m),
        pressure_hpa=each(lambda it: it.pressure_hpa),
        temperature_k=each(lambda it: it.temperature_c + ZERO_CELSIUS_K),
        vapour_hpa=each(lambda it: it.vapour_hpa),
        sea_level_n=each(lambda it: it.sea_level_n),
        lapse_n_per_km=each(lambda it: it.lapse_n_per_km),
        ducts=layers(True),
        steep_layers=layers(False),
        rain_mm_h=each(lambda it: it.rain_mm_h),
        vapour_aloft_hpa=aloft_hpa,
    )


def profiles_of(columns: Sequence[StoredColumn], missing: int, length_km: float) -> Profiles:
    """Return stored columns for the wave, whole if they have levels. The nearest fills each gap."""
    steps_km = np.linspace(0, length_km, len(columns) + missing)[:, np.newaxis]
    nearest = np.abs(steps_km - [it.distance_km for it in columns]).argmin(axis=1)
    columns = [columns[it] for it in nearest]
    if not all(len(it.height_m) > 1 for it in columns):
        return Profiles.rebuilt(summary_of(columns))
    levels = []
    for column in columns:
        # A balloon's levels may be closer than they are stored.
        height_m, kept = np.unique(column.height_m, return_index=True)
        levels.append((height_m - column.ground_m, np.array(column.m_units)[kept]))
    return Profiles.of_levels(np.array([it.ground_m for it in columns]), levels)


@lru_cache(maxsize=4096)
def _coverage(source: FindingSource, circle: GreatCircle) -> float:
    return float(covers(_ARCHIVES[source][0][0], Points(*circle.spaced(APART_KM))).mean())


def _harvest(client: Client, source: FindingSource, at: datetime, points: Points) -> HarvestedStep:
    """Return the first of a source's choices that can be read. A broken file is a failure."""
    broken: SondecastError | None = None
    for feed, hour in _ARCHIVES[source]:
        if feed.why_not(run := at - timedelta(hours=hour)):
            continue
        if feed.filter and datetime.now(UTC) - run >= timedelta(days=feed.filter.kept_days):
            feed = replace(feed, filter=None)
        try:
            with client.session(feed.bases) as session:
                return harvest_step(feed, run, hour, points, session)
        except (NotPublishedError, ContentError) as error:
            cause = error.__cause__ if isinstance(error, NotPublishedError) else error
            if isinstance(cause, FetchError) and not cause.is_absence:
                broken = broken or cause
    raise broken or NothingError(
        tr_later(
            "the archive has no {model} for {time} UTC", model=feed.label, time=f"{at:%F %H:%M}"
        )
    )
