"""Harvest every step of a run at the launches, as ``Columns`` for the windgrams."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from sondecast.clock import HOUR
from sondecast.columns import Columns
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.harvest.area_run import AreaHarvest
from sondecast.harvest.checkpoints import Checkpoints
from sondecast.harvest.digest import (
    Digest,
    Gaps,
    HarvestedRun,
    declared_semantics,
    digested,
    gaps_in,
    gaps_in_fields,
)
from sondecast.harvest.download import HOURS_AT_ONCE, Download, NotPublishedError, downloading
from sondecast.harvest.filtered import UnfilteredError
from sondecast.harvest.futures import cancelling
from sondecast.harvest.ground import Launches, ModelGround
from sondecast.harvest.plan import FieldPlan, raised_over
from sondecast.harvest.readings import Readings, StepReader, Warnings
from sondecast.harvest.verify import OtherGridError
from sondecast.wire import AbsentError, CutShortError, Session

# Threads beyond the gate, which decode while the gate stays full.
_DECODING_THREADS = 2

_Steps = list[tuple[int, Readings]]


def harvest_run(
    feed: Feed,
    run: datetime,
    hours: Sequence[int],
    launches: Launches,
    session: Session,
    digest: Callable[[Columns], Digest],
    on_hour: Callable[[], None] = lambda: None,
    checkpoints: Checkpoints | None = None,
    hours_of: Callable[[Feed], Sequence[int]] | None = None,
    area: AreaHarvest | None = None,
) -> HarvestedRun[Digest]:
    """Download these hours of a run, several at once, and give each one's columns to ``digest``.

    After skipped hours, a total or a mean is still that of the model's own last step. If the
    filter fails in an extra hour, the feed loses that one and the later ones, so that its steps
    only ever lengthen. ``hours_of`` then says which of its hours to take. The ``area`` is given its
    share of every message.

    Only what ``digest`` returns is kept, so a run is never in memory whole. The first lasting fault
    is raised, once everything else under way has been stopped.
    """
    saved, warnings = checkpoints or Checkpoints(None, launches.points), Warnings(feed.slug)
    with (
        ThreadPoolExecutor(HOURS_AT_ONCE, "hour") as pool,
        downloading(feed, run, session, warnings, _DECODING_THREADS, len(hours)) as download,
    ):

        def harvest(download: Download, hours: Sequence[int]) -> HarvestedRun[Digest]:
            while True:
                try:
                    reader = _RunReader(download, hours, launches, saved, area)
                    return reader.harvest(pool, on_hour, warnings, digest)
                except UnfilteredError as error:
                    if hours_of is None:
                        raise
                    download = replace(download, feed=download.feed.without_extra_hours(error.hour))
                    hours = hours_of(download.feed)
                    warnings.once("extra hours", error.consequence)
                    if area:
                        area.lose_extra_hours(error.hour)

        is_resumed = saved.ground() is not None
        try:
            try:
                return harvest(download, hours)
            except OtherGridError:
                # The terrain sets the grid, so it may be the terrain that was another model's.
                saved.abandon()
                if area:
                    area.stop_sharing()
                again = replace(download, verifier=download.verifier.afresh(), filter=None)
                first = again.step(feed.without_extra_hours().first_read_hour)
                _read_ground(feed, launches, first, again.step(hours[0]))
                if again.verifier.grid == download.verifier.grid and not is_resumed:
                    raise
                return harvest(again, hours)
        except (AbsentError, CutShortError) as error:
            raise NotPublishedError(f"the run is incomplete: {error}") from error


class _RunReader:
    """Reads a run's ground, and then its hours. What ``saved`` has is not fetched again."""

    def __init__(
        self,
        download: Download,
        hours: Sequence[int],
        launches: Launches,
        saved: Checkpoints,
        area: AreaHarvest | None,
    ) -> None:
        self._download, self._hours, self._launches, self._saved = download, hours, launches, saved
        feed, weather = download.feed, download.step(hours[0])
        self._area = area
        self._first = self._step(feed.first_read_hour)
        self._ground = saved.ground() or _read_ground(feed, launches, self._first, weather)
        self._points = launches.points_on(self._ground)
        if area:
            area.settle(self._first)

    def harvest(
        self,
        pool: Executor,
        on_hour: Callable[[], None],
        warnings: Warnings,
        digest: Callable[[Columns], Digest],
    ) -> HarvestedRun[Digest]:
        feed, run = self._download.feed, self._download.run
        launches, ground = self._launches, self._ground
        if np.isnan(ground.heights_m).all():
            return HarvestedRun.covering_nothing(run, len(ground.cells))
        if not launches.is_classic:
            feed = raised_over(feed, launches.highest_m(ground))
        plan = FieldPlan(feed, ground.heights_m)
        half_levels = self._first.read(feed.height_fields, self._points)
        self._saved.check(self._first.grid)

        def read(hour: int) -> _Steps:
            readings = self._read_hour(plan, hour)
            return [*self._read_lead_in(hour, readings), (hour, half_levels | readings)]

        def gaps_of(hour: int, readings: Readings, columns: Columns) -> Gaps | None:
            if hour not in self._hours:
                return None
            if feed.terrain:
                return gaps_in(columns, plan.levels_expected(hour))
            return gaps_in_fields(readings, ground.heights_m)

        steps = _in_order(pool, self._hours, on_hour, read)
        harvested = digested(run, steps, launches, ground, warnings, gaps_of, digest)
        if len(harvested.unusable) == len(ground.cells):
            self._saved.clear()  # The provider may mend its files.
        return harvested.meaning(declared_semantics(feed))

    def _step(self, hour: int) -> StepReader:
        reader = self._download.step(hour)
        return self._area.beside(reader, hour) if self._area else reader

    def _read_hour(self, plan: FieldPlan, hour: int) -> Readings:
        is_first = hour == self._download.feed.first_read_hour
        reader = self._first if is_first else self._step(hour)
        kept = self._saved.readings(hour)

        def read(fields: list[DeclaredField]) -> Readings:
            return reader.read([field for field in fields if field.key not in kept], self._points)

        readings = kept | read(plan.first_fields(hour))
        readings |= read(plan.further_fields(hour, readings))
        if len(readings) > len(kept):
            self._saved.keep(hour, readings, self._ground, reader.grid)
        if self._area:
            self._area.read_rest(reader, hour)
        return readings

    def _read_lead_in(self, next_hour: int, following: Readings) -> _Steps:
        """Read, if the step before was skipped, its share of the next one's totals and means."""
        feed, run = self._download.feed, self._download.run
        hour = feed.hour_before(next_hour)
        running = {key for key, it in following.items() if it.began_before(run + hour * HOUR)}
        if not (hour and running) or hour in self._hours:
            return []
        kept, reader = self._saved.readings(hour), self._step(hour)
        if fields := [it for it in feed.fields_at(hour) if it.key in running - kept.keys()]:
            kept |= reader.read(fields, self._points)
            self._saved.keep(hour, kept, self._ground, reader.grid)
        return [(hour, {key: kept[key] for key in running & kept.keys()})]


def _read_ground(
    feed: Feed, launches: Launches, reader: StepReader, weather: StepReader
) -> ModelGround:
    field = DeclaredField(feed.surface[0])
    if feed.terrain:
        return launches.read_ground(reader, feed.ground_fields, partial(weather.read, [field]))
    # A feed with no terrain has its ground at 0, wherever it has values.
    return launches.nearest_ground(0 * reader.read([field], launches.points)[field.key].values)


def _in_order(
    pool: Executor,
    hours: Sequence[int],
    on_hour: Callable[[], None],
    read_hour: Callable[[int], _Steps],
) -> Iterator[tuple[int, Readings]]:
    """Read the hours in the pool, and yield each as soon as those before it have come."""
    # The last hour goes first: a run that is still arriving then fails before gigabytes do.
    reads = {pool.submit(read_hour, hour): hour for hour in (hours[-1], *hours[:-1])}
    waiting, landed = list(hours), {}
    with cancelling(reads):
        for read in as_completed(reads):
            landed[reads.pop(read)] = read.result()
            on_hour()
            while waiting and waiting[0] in landed:
                yield from landed.pop(waiting.pop(0))
