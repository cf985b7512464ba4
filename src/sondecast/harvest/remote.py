"""A run of a feed, fetched and decoded on many threads at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from datetime import datetime, timedelta

import numpy as np

from sondecast.columns import Floats
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import Feed
from sondecast.harvest.convert import columns_by_step
from sondecast.harvest.forecast import Forecast, declared_semantics, labelled, unusable_points
from sondecast.harvest.plan import Plan
from sondecast.harvest.readings import TERRAIN, Points, Readings, Want, Warnings
from sondecast.harvest.sources import Fetching, FilePerField, IndexedFile
from sondecast.harvest.verify import OtherGridError, Verifier
from sondecast.wire import AbsentError, CutShortError, Session

# With this many hours open, one's index or slowest field never leaves the gate idle.
_HOURS_AT_ONCE = 4
# Threads beyond the gate, which decode while the gate stays full.
_DECODING_THREADS = 2


class IncompleteRunError(SondecastError):
    """A required part of the run has not been published, or not in full."""


def harvest_run(
    feed: Feed,
    run: datetime,
    hours: Sequence[int],
    points: Points,
    session: Session,
    on_hour: Callable[[], None] = lambda: None,
) -> Forecast:
    """Raises at the first lasting fault, once everything else under way has been stopped."""
    workers = session.gate_size(feed.url) + _DECODING_THREADS
    with ExitStack() as stack:
        hour_pool = stack.enter_context(ThreadPoolExecutor(_HOURS_AT_ONCE, "hour"))
        requests = stack.enter_context(ThreadPoolExecutor(workers, "request"))
        harvest = _Harvest(feed, run, points, session, requests, hour_pool, on_hour)
        try:
            return harvest.gather(hours)
        except BaseException as error:
            session.cancel()
            hour_pool.shutdown(wait=False, cancel_futures=True)
            if isinstance(error, AbsentError | CutShortError):
                raise IncompleteRunError(f"the run is incomplete: {error}") from error
            raise


class _Harvest:
    def __init__(
        self,
        feed: Feed,
        run: datetime,
        points: Points,
        session: Session,
        requests: ThreadPoolExecutor,
        hour_pool: ThreadPoolExecutor,
        on_hour: Callable[[], None],
    ) -> None:
        self._feed, self._run, self._hour_pool, self._on_hour = feed, run, hour_pool, on_hour
        self._warnings = warnings = Warnings(feed.slug)
        self._start_afresh: Callable[[], Fetching] = lambda: Fetching(
            feed, run, session, requests, Verifier(feed, run, points, warnings), warnings
        )

    def gather(self, hours: Sequence[int]) -> Forecast:
        fetching = self._start_afresh()
        try:
            return self._gather(fetching, hours)
        except OtherGridError:
            # The terrain sets the grid, so it may be the terrain that was another model's.
            again = self._start_afresh()
            self._terrain(again)
            if again.verifier.grid == fetching.verifier.grid:
                raise
            return self._gather(again, hours)

    def _terrain(self, fetching: Fetching) -> tuple[Floats, dict[int, FilePerField | IndexedFile]]:
        """The ground, and the source that it came from, whose index need not be read twice."""
        feed = self._feed
        hour = feed.forecast_hours[0] if feed.terrain_hour is None else feed.terrain_hour
        source = fetching.open(hour)
        return source.read([Want(feed.terrain)])[TERRAIN].values, {hour: source}

    def _gather(self, fetching: Fetching, hours: Sequence[int]) -> Forecast:
        # Read alone and first, the terrain also loads the feed's kernel before the rush.
        ground_m, opened = self._terrain(fetching)
        if np.isnan(ground_m).all():
            return Forecast.covering_nothing(self._run, len(ground_m))
        plan = Plan(self._feed, ground_m)

        def read_hour(hour: int) -> tuple[datetime, Readings]:
            source = opened.get(hour) or fetching.open(hour)
            readings = source.read(plan.first_wants)
            readings |= source.read(plan.further_wants(readings))
            return self._run + timedelta(hours=hour), readings

        # The last hour goes first: a run that is still arriving then fails before gigabytes do.
        reads = [self._hour_pool.submit(read_hour, hour) for hour in (hours[-1], *hours[:-1])]
        steps: dict[datetime, Readings] = {}
        try:
            for read in as_completed(reads):
                valid_at, steps[valid_at] = read.result()
                self._on_hour()
        finally:
            for read in reads:
                read.cancel()

        columns = list(columns_by_step(steps, ground_m, self._warnings))
        buried = (plan.buried_levels(steps[step.valid_at]) for step in columns)
        unusable = unusable_points(zip(columns, buried, strict=True), self._run)
        semantics = labelled(declared_semantics(self._feed), steps.values())
        return Forecast(self._run, columns, semantics, unusable)
