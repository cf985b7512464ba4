"""What the server works out for a path, within limits, and keeps for the next request."""

import logging
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import numpy as np
from fastapi import HTTPException

from sondecast.errors import SondecastError, describe
from sondecast.language import tr, tr_later
from sondecast.physics.path.ducting import WaveField, wave_field
from sondecast.physics.path.link import Link
from sondecast.physics.path.weather import WeatherLosses, weather_losses
from sondecast.radio.paths.document import PathForecast, PathHour, Side
from sondecast.radio.paths.forecast import PathWeather, forecast_path, wanted_hours, weather_along
from sondecast.radio.paths.moments import Moment
from sondecast.radio.paths.rover import Climb, Rover
from sondecast.radio.paths.stations import End, Stations, circle_between, surveyed
from sondecast.radio.reading import Sampled
from sondecast.sites.locators import Place
from sondecast.sphere import GreatCircle
from sondecast.terrain.fan import Fan, FanGround
from sondecast.terrain.ground import GroundProfile, Hilltop
from sondecast.web.backend import Backend
from sondecast.web.concurrency import ResultCache, Turns
from sondecast.web.propagation import MapForecast
from sondecast.web.responses import blaming, refusal
from sondecast.wire import Client, Patience

log = logging.getLogger(__name__)

LONGEST_KM, MOST_TILES = 1000.0, 40
MOST_WAITING, TURN_S = 16, 0.4
NO_GROUND = tr_later("the elevation data could not be had just now")

_PATHS_KEPT, _HOURS_KEPT = 24, 4000
# A page gives up after 45 s. The tiles that came by then are kept, so a second try gets further.
_PATIENCE = Patience(session_s=30, read_s=10, attempts=3, longest_retry_after_s=5)


class PathWork:
    """Keeps the ground, the weather and the waves of recent paths."""

    def __init__(self, backend: Backend) -> None:
        self._config, self._store = backend.config, backend.part(MapForecast).store
        self._client = Client(backend.settings.mirror, patience=_PATIENCE)
        self._grounds: ResultCache[GroundProfile] = ResultCache(_PATHS_KEPT)
        self._weathers: ResultCache[PathWeather] = ResultCache(_PATHS_KEPT)
        self._hilltops: ResultCache[Hilltop | None] = ResultCache(2 * _PATHS_KEPT)
        self.losses: ResultCache[WeatherLosses | None] = ResultCache(_HOURS_KEPT)
        self.rovers: ResultCache[Rover] = ResultCache(_PATHS_KEPT)
        self.climbs: ResultCache[Climb] = ResultCache(_HOURS_KEPT)
        self.fields: ResultCache[WaveField | None] = ResultCache(_PATHS_KEPT)
        # Apart, so that standard air waits for nobody's waves, nor a known path for new tiles.
        self.fetching, self.quick = Turns(2, MOST_WAITING), Turns(2, 4 * MOST_WAITING)
        self.solving = Turns(1, MOST_WAITING, TURN_S)

    def has_ground(self, places: tuple[Place, Place]) -> bool:
        return self._grounds.has(circle_between([*map(End, places)]))

    def ground(self, circle: GreatCircle) -> GroundProfile:
        # A server that is never asked for a path need not hold GDAL in memory.
        from sondecast.terrain.profiles import ElevationData, check_length
        from sondecast.terrain.tiles import tile_corners

        with blaming("to"):
            check_length(circle, LONGEST_KM)
        if len(np.unique(tile_corners(*circle.spaced(0.5)), axis=0)) > MOST_TILES:
            raise refusal(
                "to",
                tr("so near a pole, the path needs over {most} elevation tiles", most=MOST_TILES),
            )
        relief = ElevationData.of(self._config, self._client)
        try:
            return self._grounds.get(circle, lambda: relief.between(circle))
        except (SondecastError, OSError) as error:
            # It may name the operator's mirror or files, which are no visitor's business.
            log.warning("no ground for a path: %s", describe(error))
            raise HTTPException(503, NO_GROUND) from error

    def end(self, place: Place) -> End:
        from sondecast.terrain.profiles import ElevationData

        relief = ElevationData.of(self._config, self._client)
        return surveyed(place, lambda it: self._hilltops.get(it, lambda: relief.hilltop(it)))

    def weather(self, circle: GreatCircle, now: datetime) -> PathWeather:
        hours = wanted_hours(self._store.manifest(), now)
        # Nothing in a layer's folder ever changes, so the names are key enough.
        layers = tuple(
            (it.valid_at, it.ends_at, (it.radar_at(now) or it).folder)
            for hour in hours
            for it in hour.layers
        )
        read = partial(weather_along, self._store, hours, circle, now, self._ground_around)
        kept = self._weathers.get((circle, layers), read)
        # An hour that could not be read may have been only a hiccup of the storage.
        return read() if kept.unreadable else kept

    def _ground_around(self, fan: Fan) -> FanGround:
        from sondecast.terrain.profiles import ElevationData
        from sondecast.terrain.radials import near_ground

        return near_ground(ElevationData.of(self._config, self._client), self._config)(fan)

    def weather_to_come(self, now: datetime) -> PathWeather:
        return PathWeather(pending=len(wanted_hours(self._store.manifest(), now)))


@dataclass
class PathJob:
    """One request's path. What is solved for it is kept for the next."""

    work: PathWork
    stations: Stations
    now: datetime
    ends: list[End]
    ground: GroundProfile
    weather: PathWeather
    _solved: list[WeatherLosses | None] = field(default_factory=list)
    _rover: Rover | None = None
    _climbs: list[Climb] = field(default_factory=list)

    @classmethod
    def begin(
        cls,
        work: PathWork,
        places: tuple[Place, Place],
        stations: Stations,
        now: datetime,
        *,
        with_hours: bool,
    ) -> "PathJob":
        circle = circle_between([*map(End, places)])
        ground = work.ground(circle)
        weather = work.weather(circle, now) if with_hours else work.weather_to_come(now)
        return cls(work, stations, now, [*map(work.end, places)], ground, weather)

    @property
    def link(self) -> Link:
        return self.stations.over(self.ground.profile)

    def steps(self, moved: Side | None) -> Iterator[bool]:
        """Solve each hour, and then try an end's heights in each. Yield before each new piece."""
        work, link, samples = self.work, self.link, self.weather.samples
        for sample in samples:
            solve = partial(self._solve, sample)
            self._solved.append((yield from work.losses.step(self._key(sample), solve)))
        if not moved or self.weather.pending:
            return
        covered = [it for it, losses in zip(samples, self._solved, strict=True) if losses]
        moments = [Moment(it.summary, it.hour.valid_at) for it in covered]
        keys, choose = tuple(map(self._key, covered)), partial(Rover.at, link, moved, moments)
        # Without a pause, so that an answer with every hour also shows how far the heights are.
        self._rover = rover = work.rovers.get((self._stations_key, keys, moved), choose)
        for key, moment in zip(keys, moments, strict=True):
            climb = partial(rover.through, moment)
            self._climbs.append((yield from work.climbs.step((key, moved, rover.heights_m), climb)))

    def _solve(self, sample: Sampled) -> WeatherLosses | None:
        return weather_losses(self.link, sample.summary, self.weather.echoes(self.link, sample))

    def document(self) -> PathForecast:
        """Return the hours that are solved so far, and those whose heights have been tried."""
        done, weather = len(self._solved), self.weather
        pending = weather.pending + len(weather.samples) - done
        so_far = replace(weather, samples=weather.samples[:done], pending=pending)
        path = forecast_path(
            self.ground, self.stations, self.now, self.ends, so_far, solved=self._solved
        )
        if not self._rover:
            return path
        return self._rover.added_to(path, self.stations.budget, self._climbs)

    def has_wave(self, hour: PathHour) -> bool:
        return self.work.fields.has(self._key(self._sample(hour)))

    def wave(self, hour: PathHour) -> WaveField | None:
        sample = self._sample(hour)
        solve = partial(wave_field, self.link, Moment(sample.summary).profiles)
        return self.work.fields.get(self._key(sample), solve)

    def _sample(self, hour: PathHour) -> Sampled:
        return next(it for it in self.weather.samples if it.hour.valid_at == hour.valid_at)

    @property
    def _stations_key(self) -> Hashable:
        """All that a loss depends on but the air. Power and noise only move the margin."""
        link = self.link
        places = tuple(end.place[:2] for end in self.ends)
        return places, link.frequency_ghz, link.heights_m, link.polarisation, link.gains_dbi

    def _key(self, sample: Sampled) -> Hashable:
        layers = (*(layer for layer, _ in sample.shares()), *filter(None, [sample.radar]))
        return self._stations_key, tuple(layer.folder for layer in layers)
