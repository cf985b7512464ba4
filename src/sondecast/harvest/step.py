"""One hour's air and rain, over a whole area or at some points: what radio forecasts start from."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta

from sondecast.clock import utc_text
from sondecast.columns import Floats
from sondecast.contract.maps import RainSource
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.feeds.parameters import Parameter
from sondecast.grib import Grid
from sondecast.harvest.convert import radio_air, rain_mm_h
from sondecast.harvest.download import Fetching, Source
from sondecast.harvest.readings import TERRAIN, Reading, Readings, Want, Warnings, Where
from sondecast.harvest.verify import Verifier
from sondecast.physics.radio import Air
from sondecast.wire import CutShortError, FetchError, Session
from sondecast.wire.errors import StoppedError

log = logging.getLogger(__name__)

RainOffer = tuple[RainSource, Parameter, Callable[[], Reading | None]]

_HOUR = timedelta(hours=1)
# Beyond a feed's usual lag, this is how long an hour may still be expected.
_PATIENCE = timedelta(hours=1.5)


class NotPublishedError(SondecastError):
    """The provider does not have the hour, or not all of it. Before ``deadline``, it is late."""

    def __init__(self, message: str, deadline: datetime) -> None:
        super().__init__(message, deadline)  # Both, so that it can be sent between processes.
        self.deadline = deadline

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class HarvestedStep:
    reference_time: datetime
    valid_at: datetime
    grid: Grid
    readings: Readings
    """The terrain, and the levels."""
    rain_mm_h: Floats | None
    rain_source: RainSource

    @property
    def ground_m(self) -> Floats:
        return self.readings[TERRAIN].values

    @property
    def is_on_native_levels(self) -> bool:
        return any(key.hybrid for key in self.readings)

    def air(self, points: slice = slice(None)) -> Air:
        """A whole grid should be taken a part at a time, so that it is never in memory twice."""
        return radio_air(self.readings, points)


def harvest_step(
    feed: Feed, run: datetime, hour: int, where: Where, session: Session
) -> HarvestedStep:
    """Raises ``NotPublishedError`` when waiting may help, and other errors when it is broken."""
    if reason := feed.why_not(run):
        raise InputError(reason)
    if hour not in feed.forecast_hours or hour > feed.last_hour(run):
        raise InputError(
            f"the {feed.label} run of {utc_text(run)} has no hour {hour}; "
            f"it ends with hour {feed.last_hour(run)}"
        )
    warnings = Warnings(feed.slug)
    with ThreadPoolExecutor(session.gate_size(feed.url), "request") as requests:

        def start(run: datetime, grid: Grid | None) -> Fetching:
            verifier = Verifier(feed, run, where, warnings)
            verifier.grid = grid
            return Fetching(feed, run, session, requests, verifier, warnings)

        fetching = start(run, None)
        try:
            source = fetching.open(hour)
            readings = _read_air(feed, source)
            grid, valid_at = fetching.verifier.grid, run + hour * _HOUR
            assert grid
            earlier = start(run - _HOUR, grid).open(hour + 1)
            rain = first_rain(_rain_offers(feed, hour, source, earlier), valid_at)
        except BaseException as error:
            session.cancel()
            if isinstance(error, FetchError) and _is_absence(error):
                deadline = run + feed.lag_hours * _HOUR + _PATIENCE
                raise NotPublishedError(f"it is not published: {error}", deadline) from error
            raise
    return HarvestedStep(run, valid_at, grid, readings, *rain)


def first_rain(offers: Iterator[RainOffer], valid_at: datetime) -> tuple[Floats | None, RainSource]:
    """Rain that cannot be had must not cost the hour its ducts."""
    for source, parameter, read in offers:
        try:
            if reading := read():
                return rain_mm_h(parameter, reading, valid_at), source
        except StoppedError:
            raise
        except FetchError as error:
            if source != "previousRun" or not _is_absence(error):
                log.warning("going on without %s: %s", parameter.label, error)
    return None, "unknown"


def _read_air(feed: Feed, source: Source) -> Readings:
    assert feed.terrain
    # Read alone and first, the terrain sets the grid, and loads the decoder before the rush.
    terrain = source.read([Want(feed.terrain)])
    wants = [Want(row, hpa=hpa) for hpa in feed.levels_hpa for row in feed.aloft]
    wants += [Want(row, hybrid=level) for level in feed.hybrid_levels for row in feed.aloft]
    return terrain | source.read(wants)


def _rain_offers(feed: Feed, hour: int, source: Source, earlier: Source) -> Iterator[RainOffer]:
    """``earlier`` is the same instant in the run before."""
    wants = {row.parameter: Want(row) for row in feed.surface}

    def offer(name: RainSource, of: Source, want: Want) -> RainOffer:
        return name, want.row.parameter, lambda: of.read([want]).get(want.key)

    if rate := wants.get(Parameter.RAIN_RATE):
        is_offered = feed.offers(rate.row, None, hour)
        yield offer("model", source, rate) if is_offered else offer("previousRun", earlier, rate)
    if echo := wants.get(Parameter.REFLECTIVITY):
        yield offer("reflectivity", source, echo)


def _is_absence(error: FetchError) -> bool:
    return error.is_absence or isinstance(error, CutShortError)
