"""The routes of the map's coverage layer, and the limits on the work that visitors can cause."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Query, Response

from sondecast.errors import SondecastError, describe
from sondecast.language import tr, tr_later
from sondecast.radio.coverage.document import Coverage, CoverageHour
from sondecast.radio.coverage.forecast import (
    COVERAGE_MODE,
    USUAL_RADIALS,
    Coverer,
    Site,
    air_key,
    station_notes,
    usual_range_km,
)
from sondecast.radio.coverage.sightlines import Sightlines
from sondecast.radio.paths.options import number
from sondecast.radio.paths.stations import End, Stations, own_end, surveyed
from sondecast.radio.station import station_place
from sondecast.sites.locators import Place, parse_place
from sondecast.terrain.fan import Fan, FanGround
from sondecast.web.access import HasKey, require_key
from sondecast.web.backend import Backend, Section, Served
from sondecast.web.concurrency import ResultCache
from sondecast.web.equipment import AskedEquipment, text_parameter
from sondecast.web.lanes import Job, Lane
from sondecast.web.path_work import NO_GROUND
from sondecast.web.propagation import MapForecast
from sondecast.web.responses import JSON, Cached, Router, blaming, refusal
from sondecast.wire import Client, Patience

log = logging.getLogger(__name__)

VISITOR_KM, VISITOR_TILES = 600.0, 400
"""For one place. So many tiles are needed only beyond about 70° of latitude."""
GROUNDS_WAITING, ANSWERS_WAITING = 2, 4

_GROUNDS_KEPT, _STATIONS_KEPT, _ANSWERS_KEPT = 4, 2, 160
_DAY_S, _GAPS_KEPT_S = 24 * 3600, 300
# A request waits this long for its answer, and is then told how far the work has come.
_WAIT_S = 1.5
_STANDARD_AIR = object()
_PATIENCE = Patience(session_s=300, read_s=10, attempts=3, longest_retry_after_s=5)


Value = TypeVar("Value")

router = Router(prefix="/api", tags=["Coverage"])


class Waiting(msgspec.Struct):
    """How far the work has come. Ask again."""

    doing: str
    done: int
    total: int


@dataclass(frozen=True)
class _Asked:
    place: Place
    range_km: float
    stations: Stations
    has_key: bool
    is_station: bool


@dataclass(frozen=True, eq=False)
class _Ground:
    end: End
    ground: FanGround


class _Desk:
    """The work for one kind of client: one thread that fetches ground, and one that solves."""

    def __init__(self, backend: Backend, radials_folder: str) -> None:
        self._backend, self._radials_folder = backend, radials_folder
        self._client = Client(backend.settings.mirror, patience=_PATIENCE)
        self.grounds: Lane[_Ground] = Lane(backend, GROUNDS_WAITING, _GROUNDS_KEPT)
        self.answers: Lane[bytes | None] = Lane(backend, ANSWERS_WAITING, _ANSWERS_KEPT)
        self._lines: ResultCache[Sightlines] = ResultCache(_STATIONS_KEPT)
        self._coverers: ResultCache[Coverer] = ResultCache(_STATIONS_KEPT)

    def allow(self, tiles: int) -> None:
        """Raise if so many tiles may not be fetched now."""

    def ground(self, asked: _Asked, job: Job[_Ground]) -> _Ground:
        # A server that is never asked for coverage need not hold GDAL in memory.
        from sondecast.terrain.profiles import ElevationData
        from sondecast.terrain.radials import ground_around, radial_cache

        config, fan = self._backend.config, Fan(asked.place[:2], asked.range_km, USUAL_RADIALS)
        relief, cache = (
            ElevationData.of(config, self._client),
            radial_cache(config, self._radials_folder),
        )
        try:
            ground = ground_around(relief, fan, cache, job.progress, self.allow)
            end = surveyed(asked.place, relief.hilltop) if asked.has_key else End(asked.place)
        except (SondecastError, OSError) as error:
            # It may name the operator's mirror or files, which are no visitor's business.
            log.warning("no ground for coverage: %s", describe(error))
            raise HTTPException(503, NO_GROUND) from error
        if ground.has_gaps:
            job.kept_s = _GAPS_KEPT_S
        return _Ground(end, ground)

    def coverer(self, asked: _Asked, found: _Ground) -> Coverer:
        heights_m = asked.stations.heights_m

        def make() -> Coverer:
            lines = self._lines.get((found, heights_m), lambda: Sightlines(found.ground, heights_m))
            return Coverer(Site(found.end, lines, asked.is_station), asked.stations)

        return self._coverers.get((found, asked), make)


class OwnDesk(_Desk):
    """For those with the key. No visitor waits in its lanes, or can probe its caches."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, "radials")


class VisitorsDesk(_Desk):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, "radials-visitors")
        self._fetched: deque[tuple[float, int]] = deque()

    def allow(self, tiles: int) -> None:
        a_day, now_s = self._backend.config.paths.visitor_tiles_a_day, time.monotonic()
        while self._fetched and self._fetched[0][0] < now_s - _DAY_S:
            self._fetched.popleft()
        if tiles > (most := min(VISITOR_TILES, a_day)):
            reason = tr_later(
                "this needs {tiles} new elevation tiles, and a visitor may have {most}; ask "
                "for a shorter range",
                tiles=tiles,
                most=most,
            )
            raise refusal("range", reason)
        if tiles + sum(count for _, count in self._fetched) > a_day:
            hours = math.ceil((self._fetched[0][0] + _DAY_S - now_s) / 3600)
            reason = tr_later(
                "this site has fetched all the new ground that it allows visitors in a day; "
                "ask for a shorter range, or again in {hours} h",
                hours=hours,
            )
            raise HTTPException(429, reason, {"Retry-After": f"{3600 * hours}"})
        if tiles:
            self._fetched.append((now_s, tiles))


class _NotReadyError(Exception):
    def __init__(self, job: Job[Any]) -> None:
        self.waiting = Waiting(tr(job.doing), job.done, job.total)


async def _asked(
    backend: Served,
    has_key: HasKey,
    typed: AskedEquipment,
    place: Annotated[
        str | None,
        text_parameter("A locator, or LAT,LON. Without it, the station, which needs the key"),
    ] = None,
    range_text: Annotated[
        str | None, text_parameter("In km; without the key, up to 600", alias="range")
    ] = None,
) -> _Asked:
    if not place:
        await require_key(has_key)
    home = station_place(backend.config) if has_key else None
    with blaming("place"):
        where = parse_place(place) if place else home
    if not where:
        raise refusal("place", "give one, or set place under [station]", 404)
    if home and place and place.strip().lower() == home.locator.lower():
        where = home  # The map knows the station by its locator, and the settings more exactly.
    stations = typed.stations(own_end(backend.config, [where]) if has_key else None, COVERAGE_MODE)
    with blaming("range"):
        range_km = number("range", range_text, usual_range_km(stations.frequency_mhz))
    if range_km > VISITOR_KM and not has_key:
        raise refusal("range", tr("a visitor may look up to {range} km", range=f"{VISITOR_KM:.0f}"))
    return _Asked(where, range_km, stations, has_key, where == home)


Asked = Annotated[_Asked, Depends(_asked)]


async def _finished(
    lane: Lane[Value], key: Hashable, make: Callable[[Job[Value]], Value]
) -> tuple[Value, int]:
    """Return a job's result and its number, or raise ``_NotReadyError``."""
    job = lane.job(key, make)
    if not await lane.has_finished(job, _WAIT_S):
        raise _NotReadyError(job)
    return job.future.result(), job.number


async def _answer(
    backend: Backend, asked: _Asked, key: Hashable, make: Callable[[Coverer], object]
) -> Response:
    desk = backend.part(OwnDesk) if asked.has_key else backend.part(VisitorsDesk)

    def encoded(_: Job[bytes | None]) -> bytes | None:
        document = make(desk.coverer(asked, found))
        return msgspec.json.encode(document) if document else None

    try:
        place = asked.place, asked.range_km
        found, version = await _finished(desk.grounds, place, lambda job: desk.ground(asked, job))
        content, _ = await _finished(desk.answers, (version, asked, key), encoded)
    except _NotReadyError as pending:
        headers = {"Retry-After": "1", "Cache-Control": "no-store"}
        return Response(msgspec.json.encode(pending.waiting), 202, headers, JSON)
    if content is None:
        reason = tr("this hour's forecast does not cover {locator}", locator=asked.place.locator)
        raise refusal("validAt", reason, 404)
    if key is _STANDARD_AIR:
        # The kept answer serves every language, as only its notes are words.
        fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        notes = station_notes(found.end, found.ground, asked.stations)
        content = msgspec.json.encode({**fields, "notes": notes})
    return Cached(content, JSON, "private, no-cache")


_NOT_READY = {202: {"description": "Not ready: `doing`, `done` and `total` say how far. Ask again"}}


@router.answers(
    "/coverage.json", "A station's reach in standard air", Coverage, responses=_NOT_READY
)
async def coverage(backend: Served, asked: Asked) -> Response:
    """What `sondecast coverage --hours 0 --json` prints. A busy server answers 429."""
    return await _answer(
        backend, asked, _STANDARD_AIR, lambda coverer: coverer.coverage(backend.now())
    )


@router.answers("/coverage/hour.json", "The same, in one hour", CoverageHour, responses=_NOT_READY)
async def hour(
    backend: Served,
    asked: Asked,
    valid_at: Annotated[
        datetime | None,
        Query(alias="validAt", description="A time that the map has; by default, now"),
    ] = None,
) -> Response:
    """One of the `hours` of `sondecast coverage --json`."""
    if valid_at and valid_at.tzinfo is None:
        raise refusal("validAt", "give its time zone, like 2026-08-15T12:00:00Z")
    store, now = backend.part(MapForecast).store, backend.now()
    listed = await asyncio.to_thread(store.manifest)
    if not (listed and (step := listed.current(valid_at or now))):
        raise refusal("validAt", tr("the forecast has no hour for that time"), 404)
    key = step.valid_at, step.hours_from(now), air_key(step, now)
    return await _answer(backend, asked, key, lambda coverer: coverer.hour(store, step, now))


SECTION = Section(router=router)
