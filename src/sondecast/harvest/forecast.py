"""What a harvest yields, and which of its points have all that a windgram needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from sondecast.columns import REQUIRED_ALOFT, REQUIRED_AT_SURFACE, Columns, Floats, Quantity
from sondecast.contract.profile import Semantics
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import Feed, Window
from sondecast.feeds.parameters import Parameter
from sondecast.harvest.checkpoints import Checkpoints
from sondecast.harvest.convert import Converter
from sondecast.harvest.download import Fetching, Source
from sondecast.harvest.ground import Ground, Launches
from sondecast.harvest.plan import Plan, raised_over
from sondecast.harvest.readings import LAND, Readings, Want, Warnings
from sondecast.harvest.verify import OtherGridError, Verifier
from sondecast.physics.air import rough_height_m
from sondecast.wire import AbsentError, CutShortError, Session

Step = TypeVar("Step")

LEAST_LEVELS = 3

_SURFACE_NAMES = {
    Quantity.HEIGHT_M: "terrain height (HGT)",
    Quantity.TEMPERATURE_C: "2 m temperature (TMP)",
    Quantity.DEW_POINT_DEPRESSION_K: "2 m humidity (DPT, RH or SPFH)",
    Quantity.WIND_SPEED_MPS: "10 m wind (UGRD and VGRD)",
    Quantity.WIND_DIRECTION_DEG: "10 m wind (UGRD and VGRD)",
    Quantity.SEA_LEVEL_PRESSURE_PA: Parameter.SEA_LEVEL_PRESSURE.label,
    Quantity.CLOUD_PERCENT: Parameter.CLOUD.label,
    Quantity.PRECIPITATION_MM_H: "precipitation (PRATE or APCP)",
    Quantity.SENSIBLE_HEAT_FLUX_WM2: Parameter.SENSIBLE_HEAT.label,
    Quantity.LATENT_HEAT_FLUX_WM2: Parameter.LATENT_HEAT.label,
}
_LEVELS_NAME = f"{LEAST_LEVELS} pressure levels with height, temperature, humidity and wind"


@dataclass(frozen=True)
class Omission:
    """Why a site has no forecast: a field that an hour lacks, or neither if it is off the grid."""

    hour: int | None = None
    field: str | None = None

    @property
    def is_off_grid(self) -> bool:
        return self.field is None

    def __str__(self) -> str:
        if self.is_off_grid:
            return "it is outside the model's area"
        return f"hour {self.hour} lacks {self.field} there"


@dataclass(frozen=True)
class Forecast(Generic[Step]):
    reference_time: datetime
    steps: dict[datetime, Step]
    """By valid time, in order: what the caller made of each step's ``Columns``."""
    ground: Ground
    semantics: Semantics
    unusable: dict[int, Omission]
    """The sites that cannot have a document, by position, each with its reason."""

    @classmethod
    def covering_nothing(cls, run: datetime, sites: int) -> "Forecast[Step]":
        unusable = dict.fromkeys(range(sites), Omission())
        return cls(run, {}, Ground(np.full(sites, np.nan), [None] * sites), Semantics(), unusable)


def lacking(columns: Columns, levels_expected: ArrayLike = LEAST_LEVELS) -> dict[str, set[int]]:
    """The required fields that are absent somewhere, by name, with the points that lack each."""
    absent = {
        _SURFACE_NAMES[quantity]: np.isnan(columns.at_surface(quantity))
        for quantity in REQUIRED_AT_SURFACE
    }
    complete = np.all([np.isfinite(columns.aloft(q)) for q in REQUIRED_ALOFT], axis=0)
    absent[_LEVELS_NAME] = complete.sum(axis=0) < np.minimum(levels_expected, LEAST_LEVELS)
    return _points_of(absent)


def lacking_fields(readings: Readings, ground_m: Floats) -> dict[str, set[int]]:
    """The same for a feed with no column, all of whose fields are required."""
    fields = {_SURFACE_NAMES[Quantity.HEIGHT_M]: ground_m}
    fields |= {key.parameter.label: reading.values for key, reading in readings.items()}
    return _points_of({name: np.isnan(values) for name, values in fields.items()})


def _points_of(absent: dict[str, Any]) -> dict[str, set[int]]:
    return {
        name: set(np.flatnonzero(where).tolist()) for name, where in absent.items() if where.any()
    }


def note_gaps(
    unusable: dict[int, Omission], gaps: dict[str, set[int]], hour: int, sites: int
) -> None:
    """Keep each site's first gap. One member's gap is its site's."""
    for name, points in gaps.items():
        off_grid = name == _SURFACE_NAMES[Quantity.HEIGHT_M]
        for point in points:
            reason = Omission() if off_grid else Omission(hour, name)
            unusable.setdefault(point % sites, reason)


def forecast_hour(valid_at: datetime, run: datetime) -> int:
    return round((valid_at - run).total_seconds() / 3600)


def semantics_of(fields: Iterable[tuple[Parameter, Window]]) -> Semantics:
    """What the gust and the rain mean, going by the surface fields that they are made from."""
    kinds = set(fields)
    gusts = {window for parameter, window in kinds if parameter is Parameter.GUST}
    rain = {w for parameter, w in kinds if parameter in (Parameter.RAIN_RATE, Parameter.RAIN_TOTAL)}
    return Semantics(
        gust=("hourMax" if gusts == {Window.HOUR_MAXIMUM} else "instant") if gusts else None,
        precipitation="instantRate" if rain == {Window.INSTANT} else "windowMeanRate",
    )


def declared_semantics(feed: Feed) -> Semantics:
    return replace(
        semantics_of((row.parameter, row.window) for row in feed.surface), smoke=feed.smoke
    )


def is_synthetic(readings: Readings) -> bool:
    return any(reading.synthetic for reading in readings.values())


# With this many hours open, one's index or slowest field never leaves the gate idle.
_HOURS_AT_ONCE = 4
# Threads beyond the gate, which decode while the gate stays full.
_DECODING_THREADS = 2
_TERRAIN_TOLERANCE_M = 1000


class IncompleteRunError(SondecastError):
    """A required part of the run has not been published, or not in full."""


def harvest_run(
    feed: Feed,
    run: datetime,
    hours: Sequence[int],
    launches: Launches,
    session: Session,
    digest: Callable[[Columns], Step],
    on_hour: Callable[[], None] = lambda: None,
    checkpoints: Checkpoints | None = None,
) -> Forecast[Step]:
    """Each step goes to ``digest`` as soon as it can, so that a run is never in memory whole.

    Raises at the first lasting fault, once everything else under way has been stopped.
    """
    workers = session.gate_size(feed.url) + _DECODING_THREADS
    with ExitStack() as stack:
        hour_pool = stack.enter_context(ThreadPoolExecutor(_HOURS_AT_ONCE, "hour"))
        requests = stack.enter_context(ThreadPoolExecutor(workers, "request"))
        warnings = Warnings(feed.slug)

        def start() -> Fetching:
            verifier = Verifier(feed, run, launches.points, warnings)
            return Fetching(feed, run, session, requests, verifier, warnings)

        try:
            kept = checkpoints or Checkpoints(None, launches.points)
            return _Harvest(hours, launches, hour_pool, digest, on_hour, kept).gather(start)
        except BaseException as error:
            session.cancel()
            hour_pool.shutdown(wait=False, cancel_futures=True)
            if isinstance(error, AbsentError | CutShortError):
                raise IncompleteRunError(f"the run is incomplete: {error}") from error
            raise


def read_ground_m(feed: Feed, source: Source) -> Floats:
    """NaN off the grid. A feed with no terrain has its ground at 0, wherever it has values."""
    want = Want(feed.terrain or feed.surface[0])
    ground_m = source.read([want])[want.key].values
    if feed.terrain_check:
        check = Want(feed.terrain_check)
        implied_m = rough_height_m(source.read([check])[check.key].values)
        if (wrong := np.abs(implied_m - ground_m) > _TERRAIN_TOLERANCE_M).any():
            raise SondecastError(
                f"{want.name} gives a ground of {ground_m[wrong][0]:.0f} m where {check.name} "
                f"implies {implied_m[wrong][0]:.0f} m; the provider may have changed its unit"
            )
    return ground_m if feed.terrain else 0 * ground_m


@dataclass(frozen=True)
class _Harvest(Generic[Step]):
    hours: Sequence[int]
    launches: Launches
    hour_pool: Executor
    digest: Callable[[Columns], Step]
    on_hour: Callable[[], None]
    checkpoints: Checkpoints

    def gather(self, start: Callable[[], Fetching]) -> Forecast[Step]:
        fetching = start()
        try:
            return self._gather(fetching)
        except OtherGridError:
            # The terrain sets the grid, so it may be the terrain that was another model's.
            self.checkpoints.abandon()
            again = start()
            read_ground_m(again.feed, again.open(again.feed.first_read_hour))
            if again.verifier.grid == fetching.verifier.grid:
                raise
            return self._gather(again)

    def _gather(self, fetching: Fetching) -> Forecast[Step]:
        feed, run = fetching.feed, fetching.run
        # Read alone and first, the terrain also loads the feed's kernel before the rush.
        first = fetching.open(feed.first_read_hour)
        launches, ground = self.launches, self.checkpoints.ground() or self._ground(fetching, first)
        ground_m, sites = ground.heights_m, len(ground.cells)
        if np.isnan(ground_m).all():
            return Forecast.covering_nothing(run, sites)
        fetching.verifier.where = launches.points_on(ground)
        if feed.terrain and not launches.is_classic:
            feed = raised_over(feed, launches.highest_m(ground))
        plan, converter = Plan(feed, ground_m), Converter(launches, ground, fetching.warnings)

        def read_hour(hour: int) -> tuple[int, Readings]:
            source = first if hour == feed.first_read_hour else fetching.open(hour)
            kept = self.checkpoints.readings(hour)
            readings = kept | source.read([w for w in plan.first_wants(hour) if w.key not in kept])
            further = plan.further_wants(hour, readings)
            readings |= source.read([want for want in further if want.key not in kept])
            if len(readings) > len(kept):
                self.checkpoints.keep(hour, readings, ground, fetching.verifier.grid)
            return hour, readings

        steps: dict[datetime, Step] = {}
        unusable: dict[int, Omission] = {}
        synthetic = False
        for hour, readings in self._in_order(read_hour):
            columns = converter.next_step(run + timedelta(hours=hour), readings)
            if feed.terrain:
                gaps = lacking(columns, plan.levels_expected(hour))
            else:
                gaps = lacking_fields(readings, ground_m)
            note_gaps(unusable, gaps, hour, sites)
            synthetic |= is_synthetic(readings)
            steps[columns.valid_at] = self.digest(columns)
        if len(unusable) == sites:
            self.checkpoints.clear()  # The provider may mend its files.
        semantics = replace(declared_semantics(feed), synthetic=synthetic)
        return Forecast(run, steps, ground, semantics, unusable)

    def _ground(self, fetching: Fetching, source: Source) -> Ground:
        feed, launches, verifier = fetching.feed, self.launches, fetching.verifier
        if launches.is_classic or not feed.terrain:
            return launches.nearest_ground(read_ground_m(feed, source))
        verifier.where = launches.corners
        heights_m = read_ground_m(feed, source)
        mask = source.read([Want(feed.land_mask)]).get(LAND) if feed.land_mask else None
        assert verifier.grid
        return launches.chosen_ground(verifier.grid, heights_m, mask.values if mask else None)

    def _in_order(
        self, read_hour: Callable[[int], tuple[int, Readings]]
    ) -> Iterator[tuple[int, Readings]]:
        # The last hour goes first: a run that is still arriving then fails before gigabytes do.
        reads = {self.hour_pool.submit(read_hour, h) for h in (self.hours[-1], *self.hours[:-1])}
        waiting, landed = list(self.hours), {}
        try:
            for read in as_completed(reads):
                reads.remove(read)
                hour, landed[hour] = read.result()
                self.on_hour()
                while waiting and waiting[0] in landed:
                    yield waiting[0], landed.pop(waiting.pop(0))
        finally:
            for read in reads:
                read.cancel()
