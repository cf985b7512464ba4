"""Harvest every step of a run over an area, from the download that the launches already need.

Whatever the launches read is cut over the area too, and put by. What the area needs beyond that
is fetched apart, so that the launches' forecast neither changes with it nor depends on it.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from sondecast.clock import HOUR
from sondecast.columns import LEAST_LAND_SHARE, Columns
from sondecast.contract.profile import Semantics
from sondecast.errors import InputError, SondecastError
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.feeds.parameters import LAND, TERRAIN, Parameter
from sondecast.grib import Grid
from sondecast.grib.grid import Cells, Lattice
from sondecast.grib.mesh import Resampled
from sondecast.harvest.area_fields import AreaFields
from sondecast.harvest.convert import Converter
from sondecast.harvest.digest import declared_semantics
from sondecast.harvest.download import (
    HOURS_AT_ONCE,
    Download,
    NotPublishedError,
    downloading,
)
from sondecast.harvest.filtered import UnfilteredError
from sondecast.harvest.futures import cancelling
from sondecast.harvest.ground import check_terrain
from sondecast.harvest.plan import raised_over
from sondecast.harvest.readings import (
    Area,
    Points,
    PointsAndArea,
    Readings,
    StepReader,
    Warnings,
    Where,
    any_synthetic,
)
from sondecast.harvest.spool import Answers, Spool
from sondecast.sphere import Bounds
from sondecast.storage.cache import hashed_name
from sondecast.wire import AbsentError, BudgetError, ContentError, Session

log = logging.getLogger(__name__)

MOST_CELLS = 500_000
"""Of one model, in a soaring map."""
UNMAPPED = (
    Parameter.OMEGA,
    Parameter.RISING_SPEED,
    Parameter.SMOKE_DENSITY,
    Parameter.SMOKE_COLUMN,
    Parameter.OPTICAL_THICKNESS,
)
"""What a launch may have, and a map never reads."""

_SHARE_THAT_MAY_FAIL = 0.25


class AreaRun(NamedTuple):
    """A run that is ready to be read over its ``cells``, row by row."""

    reference_time: datetime
    cells: Cells | Resampled
    steps: int
    read_into: Callable[[Callable[[Columns], object]], Semantics]
    """Gives each step's columns to a function, in order of time and in single precision."""


def for_map(feed: Feed) -> Feed:
    """Return the feed with only the fields that a map reads."""
    surface, aloft = (
        tuple(row for row in rows if row.parameter not in UNMAPPED)
        for rows in (feed.surface, feed.aloft)
    )
    return replace(feed, surface=surface, aloft=aloft)


def check_size(lattice: Lattice) -> None:
    """Raise ``InputError`` if a model has too many cells in the area."""
    if (cells := lattice.rows * lattice.columns) > MOST_CELLS:
        raise too_large_error(cells)


def too_large_error(cells: float) -> InputError:
    return InputError(
        f"the area has about {round(cells, -3):,.0f} of its cells, and the limit is "
        f"{MOST_CELLS:,}; choose a smaller area"
    )


def area_converter(cells: Points, ground: Readings, warnings: Warnings) -> Converter:
    """Return a converter for an area with this terrain. As at a launch, a cell is land or water."""
    ground_m = ground[TERRAIN].values
    if np.isnan(ground_m).all():
        raise InputError("it has no values in the area")
    is_water = ground[LAND].values < LEAST_LAND_SHARE if LAND in ground else False
    return Converter(cells, ground_m, np.ones_like(ground_m) - is_water, warnings)


class AreaHarvest:
    """One run of a feed over an area. What has been read waits in ``folder`` until ``clear``.

    ``hours_of`` gives the hours to take, also of the feed as it is if its filter fails. The
    levels suit the lowest and the highest ground, and reach as high as the launches' in the area.
    """

    def __init__(
        self,
        feed: Feed,
        run: datetime,
        bounds: Bounds,
        hours_of: Callable[[Feed], Sequence[int]],
        folder: Path,
        highest_launch_m: float = 0,
    ) -> None:
        self._highest_launch_m = highest_launch_m
        self.run, self.area, self._folder, self._hours_of = (
            run,
            Area(bounds, loses_none=True),
            folder,
            hours_of,
        )
        self._feed, self._warnings = for_map(feed), Warnings(f"{feed.slug}'s map")
        self._lock = threading.RLock()
        self.hours = hours_of(self._feed)
        self._is_sharing = True
        self._fault: Exception | None = None
        self._ground: Readings = {}
        self._fields: AreaFields | None = None

    def beside(self, reader: StepReader, hour: int) -> StepReader:
        """Return a reader for the launches that also keeps the area of what they read."""
        return _SharedStep(self, reader, hour)

    def settle(self, first: StepReader) -> None:
        """Choose the levels. ``first`` reads the ground, unless the launches just have."""
        self._quietly(lambda: self._settle(first))

    def read_rest(self, reader: StepReader, hour: int) -> None:
        """Read what else a step needs, if that would later cost its index or its cut again."""
        if self._feed.is_indexed:
            self._quietly(lambda: self._read_lacking(reader, hour))

    def lose_extra_hours(self, from_hour: int) -> None:
        with self._lock:
            self._feed = self._feed.without_extra_hours(from_hour)
            self._fields = None  # It is settled anew.

    def stop_sharing(self) -> None:
        """Forget all that was read, as the terrain may have been another model's."""
        with self._lock:
            self._is_sharing, self._fault, self._ground, self._fields = False, None, {}, None
            self.clear()

    def complete(self, session: Session, on_hour: Callable[[], None]) -> AreaRun:
        """Fetch what the launches have not, and return the run.

        An hour that the provider lacks or has spoilt is left out, with a warning.
        """
        if self._fault:
            raise self._fault
        feed, steps = self._feed, len(self.hours)
        with (
            ThreadPoolExecutor(HOURS_AT_ONCE, "hour") as pool,
            downloading(feed, self.run, session, self._warnings, 0, steps) as download,
        ):
            download.verifier.grid = self._grid if self._fields else None
            while True:
                try:
                    its = replace(download, feed=self._feed)
                    self._settle(its.step(self._feed.first_read_hour))
                    hours = self._fetch(its, pool, on_hour)
                    read_into = partial(self._read_into, hours)
                    return AreaRun(self.run, self.area.cells_on(self._grid), len(hours), read_into)
                except UnfilteredError as error:
                    self._warnings.once("extra hours", error.consequence)
                    self.lose_extra_hours(error.hour)

    def clear(self) -> None:
        Spool(self._folder).clear()

    def wanted_at(self, hour: int) -> list[DeclaredField]:
        """Return the fields of which the area may be needed, and has not been read."""
        with self._lock:
            if self._fault or not self._is_sharing:
                return []
            if self._fields:
                return self._fields.possible(hour)
            return self._feed.ground_fields if hour == self._feed.first_read_hour else []

    def keep(self, hour: int, answers: Answers) -> None:
        """Put by what was read. Only the map is lost if that fails."""
        with self._lock:
            if not self._fields:
                keys = {it.key for it in self.wanted_at(hour)}
                self._ground |= {key: it for key, it in answers.items() if it and key in keys}
                return
            try:
                self._fields.add(hour, answers)
            except (OSError, SondecastError) as error:
                self._fault = error
                self.clear()  # A full disk must not stay full.

    def _quietly(self, work: Callable[[], None]) -> None:
        """Do some of the map's work amid the launches'. If it fails, ``complete`` tries again."""
        if self._is_sharing and not self._fault:
            try:
                work()
            except Exception:
                log.debug("%s: the map's share failed", self._feed.slug, exc_info=True)

    def _settle(self, first: StepReader) -> None:
        if self._fields:
            return
        terrain, *others = fields = self._feed.ground_fields
        if TERRAIN not in self._ground or not first.grid:
            self._ground = first.read([terrain], self.area)
        assert first.grid
        self._grid: Grid = first.grid
        self._lattice = self.area.cells_on(first.grid).lattice
        check_size(self._lattice)
        self._ground |= first.read([it for it in others if it.key not in self._ground], self.area)
        check_terrain(fields, self._ground)
        self._plan()

    def _plan(self) -> None:
        ground_m = self._ground[TERRAIN].values
        feed = raised_over(self._feed, np.fmax.reduce(ground_m, initial=self._highest_launch_m))
        spool = Spool(self._folder / hashed_name(repr(self._lattice))[:16])
        with self._lock:
            self.hours = self._hours_of(self._feed)
            self._fields = AreaFields(feed, self.run, self.hours, ground_m, spool)

    def _read_lacking(self, reader: StepReader, hour: int, *, is_lent: bool = False) -> None:
        # A level's height shows whether its other fields are needed, so this may take two rounds.
        while self._fields and not self._fault:
            with self._lock:
                fields = self._fields.lacking(hour, is_lent=is_lent)
            if not fields:
                return
            readings = reader.read(fields, self.area)
            self.keep(hour, {it.key: readings.get(it.key) for it in fields})

    def _fetch(self, download: Download, pool: Executor, on_hour: Callable[[], None]) -> list[int]:
        """Fetch what is lacking, and return the hours that are whole."""
        assert self._fields
        needed = sum(len(self._fields.lacking(hour, is_lent=False)) for hour in self.hours)
        _check_budget(download, needed)
        faults: dict[int, Exception] = {}

        def fetch(hour: int, is_lent: bool = False) -> None:
            try:
                self._read_lacking(download.step(hour), hour, is_lent=is_lent)
            except (AbsentError, ContentError) as error:
                faults[hour] = error
            if self._fault:
                raise self._fault
            if len(faults) > _SHARE_THAT_MAY_FAIL * len(self.hours):
                raise NotPublishedError(f"the run is incomplete: {faults[min(faults)]}")

        _each(pool, fetch, self.hours, on_hour)
        _each(pool, partial(fetch, is_lent=True), self._fields.lenders(), lambda: None)
        if not (whole := [hour for hour in self.hours if self._fields.is_whole(hour)]):
            raise NotPublishedError(f"the run is incomplete: {faults[min(faults)]}")
        for hour in sorted({*self.hours} - {*whole}):
            why = faults.get(hour, "the step before it is incomplete")
            self._warnings.once(hour, f"hour {hour} is left out: {why}")
        return whole

    def _read_into(self, hours: Sequence[int], add: Callable[[Columns], object]) -> Semantics:
        assert self._fields
        converter = area_converter(self.area.points_on(self._grid), self._ground, self._warnings)
        bearings_rad, is_synthetic = self.area.bearings_rad(self._grid), False
        for hour, readings in self._fields.steps(hours):
            for key, reading in readings.items():
                if reading.grid_bearings_rad is not None:
                    readings[key] = replace(reading, grid_bearings_rad=bearings_rad)
            columns = converter.next_step(self.run + hour * HOUR, readings)
            is_synthetic |= any_synthetic(readings)
            del readings
            if hour in hours:
                add(columns)
            del columns  # Or two steps would be in memory at once.
        return msgspec.structs.replace(declared_semantics(self._feed), synthetic=is_synthetic)


def _check_budget(download: Download, requests: int) -> None:
    """Raise unless the provider's daily budget has these to spare, beyond what launches need."""
    feed, session = download.feed, download.session
    spare = None if feed.is_indexed or session.reads_folder else session.spare_requests(feed.url)
    if spare is not None and spare < requests:
        raise BudgetError(
            f"it needs {requests:,} more requests, and {feed.provider}'s daily budget has "
            f"{spare:,} to spare; give the models schedules, or take fewer"
        )


def _each(
    pool: Executor, fetch: Callable[[int], None], hours: Sequence[int], on_hour: Callable[[], None]
) -> None:
    fetches = [pool.submit(fetch, hour) for hour in hours]
    with cancelling(fetches):
        for done in fetches:
            done.result()
            on_hour()


@dataclass(frozen=True)
class _SharedStep:
    """A ``StepReader`` for the launches, which hands the area of each message to its harvest."""

    harvest: AreaHarvest
    reader: StepReader
    hour: int

    @property
    def grid(self) -> Grid | None:
        return self.reader.grid

    def read(self, fields: Sequence[DeclaredField], where: Where) -> Readings:
        if not (fields and isinstance(where, Points)):
            return self.reader.read(fields, where)
        if not (wanted := self.harvest.wanted_at(self.hour)):
            return self.reader.read(fields, where)
        both = PointsAndArea.joining(where, self.harvest.area, wanted)
        readings = self.reader.read(fields, both)
        answers = dict.fromkeys(both.keys & ({it.key for it in fields} - readings.keys()))
        for key, reading in readings.items():
            if reading.over_area is not None:
                answers[key] = replace(reading, values=reading.over_area, over_area=None)
                readings[key] = replace(reading, over_area=None)
        self.harvest.keep(self.hour, answers)
        return readings
