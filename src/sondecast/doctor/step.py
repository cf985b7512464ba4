"""Every declared field of a first step, each read alone so that one's fault hides no other's."""

from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from sondecast import grib
from sondecast.contacts.contact import FindingSource
from sondecast.doctor.report import FieldReport
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.feeds.parameters import FieldKey, Parameter
from sondecast.harvest.download import Fetching
from sondecast.harvest.forecast import LEAST_LEVELS, read_ground_m
from sondecast.harvest.readings import Points, Reading, Readings, Warnings
from sondecast.harvest.verify import Verifier
from sondecast.wire import BudgetError, ContentError, FetchError, Session, UnreachableError
from sondecast.wire.errors import RefusedError, StoppedError, TransientError

# A level is whole without these.
_EXTRAS_ALOFT = (Parameter.OMEGA, Parameter.RISING_SPEED, Parameter.CLOUD)
_NOWHERE = Points(np.zeros(0), np.zeros(0))


class _Doubts(Warnings):
    """Keeps what a build would log."""

    def __init__(self) -> None:
        super().__init__("")
        self.messages: dict[Hashable, str] = {}

    def once(self, topic: Hashable, message: str) -> None:
        self.messages.setdefault(topic, message)


class Examiner(Verifier):
    """A verifier that keeps each field's warnings apart, and can do without launches."""

    def __init__(self, feed: Feed, run: datetime, launches: Points | None) -> None:
        self._launches = launches or _NOWHERE
        super().__init__(feed, run, self._launches, _Doubts())
        self.points: Points | None = None
        """The launches, or if none is on the first accepted message's grid, its middle."""
        self.doubts: dict[FieldKey, list[str]] = {}
        self.readings: Readings = {}

    def read(
        self,
        body: bytes | memoryview,
        want: DeclaredField,
        hour: int,
        listed_start: timedelta | None = None,
    ) -> Reading:
        points, doubts = self.points or self._points_on(body), _Doubts()
        verifier = Verifier(self._feed, self._run, points, doubts)
        verifier.grid = self.grid
        self.readings[want.key] = verifier.read(body, want, hour, listed_start)
        self.grid, self.points = verifier.grid, points
        self.doubts[want.key] = list(doubts.messages.values())
        return self.readings[want.key]

    def _points_on(self, body: bytes | memoryview) -> Points:
        launches = self._launches
        try:
            lattice = grib.read(body)[0].grid.lattice
        except grib.GribError:
            return launches  # The verifier will say what is wrong with it.
        if not lattice or lattice.place(launches.latitudes, launches.longitudes).wanted.size:
            return launches
        return Points(*lattice.middle())


def declared_wants(feed: Feed) -> tuple[list[DeclaredField], list[DeclaredField]]:
    """What is read once a run, and all that the first step holds, under the ground or not."""
    once = [DeclaredField(row) for row in (feed.terrain, feed.terrain_check, feed.land_mask) if row]
    hour = feed.forecast_hours[0]
    aloft = [DeclaredField(row, hpa) for hpa in feed.levels_hpa for row in feed.rows_at(hpa, hour)]
    aloft += [
        DeclaredField(row, hybrid=level) for level in feed.hybrid_levels for row in feed.aloft
    ]
    wants = [*map(DeclaredField, feed.surface), *aloft]
    return once, [want for want in wants if feed.offers(want.row, want.hpa, hour)]


@contextmanager
def fetching_of(
    feed: Feed, run: datetime, session: Session, examiner: Examiner
) -> Iterator[Fetching]:
    with ThreadPoolExecutor(feed.gate, "request") as requests:
        try:
            yield Fetching(feed, run, session, requests, examiner, _Doubts(), is_strict=True)
        except BaseException:
            session.cancel()
            raise


def examine_step(
    feed: Feed, run: datetime, session: Session, examiner: Examiner, on_field: Callable[[], None]
) -> dict[DeclaredField, FieldReport]:
    once, hourly = declared_wants(feed)
    hours = dict.fromkeys(once, feed.first_read_hour) | dict.fromkeys(
        hourly, feed.forecast_hours[0]
    )
    # The pool is outermost, so that after a fault the session is cancelled before it is joined.
    with (
        ThreadPoolExecutor(feed.gate, "field") as pool,
        fetching_of(feed, run, session, examiner) as fetching,
    ):
        sources = {hour: fetching.open(hour) for hour in set(hours.values())}

        def examine(want: DeclaredField) -> FieldReport:
            report = _examine(want, sources[hours[want]], examiner)
            on_field()
            return report

        # The first of each file goes alone: it reads the index, and the terrain sets the grid.
        firsts = {(hour, want.row.part): want for want, hour in reversed(hours.items())}
        reports = {want: examine(want) for want in hours if want in firsts.values()}
        rest = [want for want in hours if want not in reports]
        reports |= zip(rest, pool.map(examine, rest), strict=True)
    _check_ground(feed, examiner.readings, reports)
    _check_levels(feed, examiner.readings, reports)
    return {want: reports[want] for want in hours}


def _examine(want: DeclaredField, source: FindingSource, examiner: Examiner) -> FieldReport:
    name, row = want.name, want.row
    try:
        reading = source.read([want._replace(row=replace(row, optional=True))]).get(want.key)
    except ContentError as error:
        return FieldReport(name, "unlike", error.reason, stops_build=not row.optional)
    except (UnreachableError, BudgetError, StoppedError):
        raise
    except FetchError as error:
        if isinstance(error, TransientError) and not examiner.readings:
            raise  # The hosts are failing, and waiting for every field would only say so again.
        is_spared = row.optional and isinstance(error, RefusedError)
        return FieldReport(
            name, "missing", f"not fetched: {error.reason}", stops_build=not is_spared
        )
    if reading is None:
        return FieldReport(name, "missing", stops_build=not row.optional)
    if np.isnan(reading.values).all() and not (row.optional or row.markers or want.hpa):
        return FieldReport(name, "unlike", "it has no value where it was read", stops_build=True)
    doubts = examiner.doubts[want.key]
    return FieldReport(name, "unlike" if doubts else "found", "; ".join(doubts))


@dataclass(frozen=True)
class _AlreadyRead:
    readings: Readings

    def read(self, wants: list[DeclaredField]) -> Readings:
        return self.readings


def _check_ground(
    feed: Feed, readings: Readings, reports: dict[DeclaredField, FieldReport]
) -> None:
    once, _ = declared_wants(feed)
    if once and all(want.row.optional or want.key in readings for want in once):
        try:
            read_ground_m(feed, _AlreadyRead(readings))
        except SondecastError as error:
            reports[once[0]] = FieldReport(once[0].name, "unlike", str(error), stops_build=True)


def _check_levels(
    feed: Feed, readings: Readings, reports: dict[DeclaredField, FieldReport]
) -> None:
    """A field that each level may lack stops a build all the same, if too few levels are left."""
    gaps = {
        want: report
        for want, report in reports.items()
        if want.hpa and want.key not in readings and want.row.parameter not in _EXTRAS_ALOFT
    }
    if len(feed.levels_hpa) - len({want.hpa for want in gaps}) < LEAST_LEVELS:
        for report in gaps.values():
            report.stops_build = True
