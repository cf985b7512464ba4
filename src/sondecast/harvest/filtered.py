"""Read a step through a provider's filter, which sends only a box of each field.

The filter only saves bytes. Whatever it does not give, soundly and soon, is read from the files.
"""

import logging
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from sondecast import grib, wire
from sondecast.clock import HOUR
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import DeclaredField, Feed
from sondecast.grib import Field, Grid, cuts
from sondecast.grib.grid import Cells
from sondecast.harvest import boxes
from sondecast.harvest.boxes import Selection
from sondecast.harvest.readings import Area, PointsAndArea, Readings, StepReader, Where
from sondecast.harvest.verify import WINDOWS, Expected, ImplausibleError, Verifier, is_field
from sondecast.text import first_few
from sondecast.units import MIB
from sondecast.wire.errors import NoPassageError, StoppedError

if TYPE_CHECKING:
    from sondecast.harvest.download import Download

log = logging.getLogger(__name__)

# What a filter may turn out not to serve.
ANY_CUT, ACROSS_0 = "cuts", "cuts across the 0 meridian"
_ROUND_POINTS, _OF_AREAS = "cuts round launches", "cuts of areas"

_ATTEMPTS = 2
_FAILURES_TO_GIVE_UP = 3
_SLOWEST_REPLY_S = 30
# A large cut is given further time.
_SLOWEST_MIB_PER_S = 0.25
# The rest of a session's time is left for the files.
_SHARE_OF_SESSION = 0.7
_LIMIT_OVER_ESTIMATE = 3


class UnfilteredError(SondecastError):
    """The filter has not given a step."""

    def __init__(self, hour: int, reason: object) -> None:
        super().__init__(str(reason))
        self.hour = hour

    @property
    def consequence(self) -> str:
        return (
            f"the filter has not given hour {self.hour} ({self}), so the steps from there on are "
            "longer"
        )


class _NoCutError(wire.ContentError):
    """The reply is no cut of the box at all, so the query was not understood."""


@dataclass(frozen=True)
class _Replies:
    """The fields that came for one step, in each box."""

    grid: Grid
    selection: Selection
    by_box: dict[Cells, list[Field]]

    def holds(self, fields: Sequence[DeclaredField], where: Where) -> bool:
        return self.selection.holds(Selection.of(fields)) and boxes.are_within(
            boxes.cells_read(self.grid, where), [*self.by_box]
        )

    def field(self, declared: DeclaredField) -> Field | None:
        found = [(box, it) for box, its in self.by_box.items() if (it := _find(its, declared))]
        return cuts.CutField(self.grid, found) if len(found) == len(self.by_box) else None


class FilterClient:
    """Asks a feed's filter for one run's steps, one at a time, until it proves not worth asking."""

    def __init__(self, feed: Feed, run: datetime, session: wire.Session, steps: int) -> None:
        assert feed.filter
        self._feed, self._filter, self._run, self._steps = feed, feed.filter, run, steps
        self._session, self._host = session, wire.host_of(feed.filter.url)
        self._lock = threading.Lock()
        self._grid: Grid | None = None
        self._failures = 0
        self._why_not: str | None = None
        self._ends_at = time.monotonic() + _SHARE_OF_SESSION * session.patience.session_s

    def fetch(
        self, hour: int, fields: Sequence[DeclaredField], selection: Selection, where: Where
    ) -> _Replies:
        """Return cuts that have all the required ``fields``, or raise ``UnfilteredError``."""
        kind = _OF_AREAS if isinstance(where, Area) else _ROUND_POINTS
        with self._lock:
            if any(self._session.shortcomings.has(self._host, it) for it in (ANY_CUT, kind)):
                raise UnfilteredError(hour, self._why_not or "it has refused within the last day")
            if self._why_not or time.monotonic() > self._ends_at:
                raise UnfilteredError(hour, self._why_not or "it has taken too long")
            grid, chosen = self._boxes(hour, where)
            by_box = {}
            for box in chosen:
                try:
                    by_box[box] = self._fetch_box(hour, fields, selection, box)
                except StoppedError:
                    raise
                except wire.FetchError as error:
                    self._note_failure(error, kind, box)
                    raise UnfilteredError(hour, error.reason) from error
            self._failures = 0
            return _Replies(grid, selection, by_box)

    def _boxes(self, hour: int, where: Where) -> tuple[Grid, list[Cells]]:
        """Return the files' own grid, read from the head of one, and the boxes to ask for."""
        if isinstance(where, Area) and not where.bounds:
            raise UnfilteredError(hour, "whole fields are wanted")
        if self._grid is None:
            url = self._feed.file_url(self._run, hour)
            head = wire.ByteRange(0, cuts.GRID_WITHIN_BYTES - 1)
            try:
                self._grid = self._session.get(url, Verifier(self._feed).checked_grid, head)
            except (wire.AbsentError, wire.ContentError, wire.RefusedError) as error:
                raise UnfilteredError(hour, error) from error
        chosen = boxes.choose_boxes(self._feed, self._grid, where, self._steps)
        if not chosen:
            raise UnfilteredError(hour, "a cut would save too little")
        if self._session.shortcomings.has(self._host, ACROSS_0):
            chosen = [side for box in chosen for side in boxes.either_side_of_0(box)]
        return self._grid, chosen

    def _fetch_box(
        self, hour: int, fields: Sequence[DeclaredField], selection: Selection, box: Cells
    ) -> list[Field]:
        mib, usual = boxes.size_mib([box], selection.fields), self._session.patience
        patience = replace(
            usual,
            attempts=min(usual.attempts, _ATTEMPTS),
            request_s=min(usual.request_s, _SLOWEST_REPLY_S + mib / _SLOWEST_MIB_PER_S),
        )

        def accept(body: bytes) -> list[Field]:
            came = _checked_cut(body, box, self._run, hour, fields)
            self._session.note_saved(-len(body))
            return came

        session = self._session.with_limits(patience, self._filter.limits)
        limit_bytes = math.ceil(_LIMIT_OVER_ESTIMATE * mib) * MIB
        return session.get(self._url(hour, selection, box), accept, limit_bytes=limit_bytes)

    def _url(self, hour: int, selection: Selection, box: Cells) -> str:
        path = self._feed.file_url(self._run, hour).removeprefix(self._feed.bases[0])
        folder, _, name = path.rpartition("/")
        renamed = dict(self._filter.renamed)
        names = [f"var_{renamed.get(it, it)}" for it in sorted(selection.variables)]
        names += [f"lev_{it.replace(' ', '_')}" for it in sorted(selection.levels)]
        edges = (f"{round(edge, 6):.9g}" for edge in boxes.edges_deg(box))
        query = {"dir": folder, "file": name, **dict.fromkeys(names, "on"), "subregion": ""}
        query |= zip(("leftlon", "rightlon", "bottomlat", "toplat"), edges, strict=True)
        return f"{self._filter.url}?{urlencode(query)}"

    def _note_failure(self, error: wire.FetchError, kind: str, box: Cells) -> None:
        """Count a failed step. Give up for this run, or for a day, if asking again is no use."""
        note = partial(self._session.shortcomings.note, self._host)
        is_old = datetime.now(UTC) - self._run > self._filter.kept_days * 24 * HOUR
        is_over_limit = type(error) is wire.RefusedError and error.status is None
        is_misread = isinstance(error, _NoCutError) or error.status == 500 or is_over_limit
        self._failures += 1
        if error.status == 403 and is_old:
            self._why_not = "it no longer has the run"
        elif isinstance(error, NoPassageError) or (
            isinstance(error, wire.RefusedError) and error.status
        ):
            self._why_not = error.reason
            note(ANY_CUT)
        elif is_misread and boxes.edges_deg(box)[0] < 0:
            note(ACROSS_0)
        elif self._failures >= min(_FAILURES_TO_GIVE_UP, self._steps):
            self._why_not = error.reason
            if is_misread:
                note(kind)
        log.debug("%s: the filter failed: %s", self._feed.slug, error)


class FilteredStep:
    """A ``StepReader`` that asks the filter once for a step, and the ``files`` for what it lacks.

    One of the feed's extra hours raises ``UnfilteredError`` instead, as it is not worth the files.
    """

    def __init__(self, download: "Download", hour: int, files: StepReader) -> None:
        self._download, self._feed, self._hour, self._files = download, download.feed, hour, files
        self._replies: _Replies | None = None
        self._has_failed = False

    @property
    def grid(self) -> Grid | None:
        return self._files.grid

    def read(self, fields: Sequence[DeclaredField], where: Where) -> Readings:
        is_extra, readings = self._hour in self._feed.extra_hours, Readings()
        try:
            if fields and (is_extra or not self._has_failed):
                readings = self.read_cuts(fields, where)
        except UnfilteredError as error:
            if is_extra:
                raise
            self._has_failed = True
            log.debug("%s: hour %d is not filtered: %s", self._feed.slug, self._hour, error)
            if self._download.warnings and error.__cause__:
                message = f"the filter failed ({error}), so far more is downloaded"
                self._download.warnings.once("filter", message)
        # A reply that lacks an optional field may only have been cut short.
        if not (rest := [field for field in fields if field.key not in readings]):
            return readings
        try:
            return readings | self._files.read(rest, where)
        except (wire.AbsentError, wire.ContentError) as error:
            if is_extra:
                raise UnfilteredError(self._hour, error) from error
            raise

    def read_cuts(self, fields: Sequence[DeclaredField], where: Where) -> Readings:
        """Return what the filter has of the fields, verified, or raise ``UnfilteredError``."""
        download, readings = self._download, Readings()
        if not download.filter:
            raise UnfilteredError(self._hour, "it is not in use")
        if not (self._replies and self._replies.holds(fields, where)):
            selection = self._selection(fields, where)
            self._replies = download.filter.fetch(self._hour, fields, selection, where)
        for field in fields:
            try:
                if not (cut := self._replies.field(field)):
                    raise wire.ContentError(f"the cut lacks {field.name}")
                expected = Expected(field, download.run, self._hour)
                readings[field.key] = download.verifier.read_field(cut, expected, where)
            except (wire.ContentError, grib.GribError, ImplausibleError) as error:
                if not field.row.optional:
                    raise UnfilteredError(self._hour, error) from error
        if download.warnings:
            download.warnings.note_doubts(readings.values())
        download.session.note_saved(round(len(readings) * self._feed.field_mib * MIB))
        return readings

    def _selection(self, fields: Sequence[DeclaredField], where: Where) -> Selection:
        """Return these fields, and all others that the step's later reads may want.

        After the terrain, that is any level. Otherwise the levels have been chosen by now.
        """
        feed, ground = self._feed, self._feed.ground_fields
        if all(field in ground for field in fields):
            feed = feed if isinstance(where, Area) else feed.with_levels(feed.higher_hpa)
            return Selection.of([*ground, *feed.fields_at(self._hour)])
        fields = [*fields, *(where.fields if isinstance(where, PointsAndArea) else ())]
        levels = {None, *(field.level for field in fields)}
        later = [field for field in feed.fields_at(self._hour) if field.level in levels]
        return Selection.of([*fields, *later])


def _checked_cut(
    body: bytes, box: Cells, run: datetime, hour: int, fields: Sequence[DeclaredField]
) -> list[Field]:
    """Return the fields of a reply that is of this step and box, and lacks no required one."""
    try:
        came = grib.read(body)
        for grid in {field.grid for field in came}:
            cuts.check_holds(box, grid)
    except grib.TruncatedGribError as error:
        raise wire.CutShortError(str(error)) from error
    except grib.GribError as error:
        raise _NoCutError(str(error)) from error
    times = {(field.product.reference_time, field.product.valid_at) for field in came}
    if times != {(run, run + hour * HOUR)}:
        # A cache that ignores the query gives its first reply for ever.
        raise _NoCutError("the cut is of another run or step")
    if names := [it.name for it in fields if not (it.row.optional or _find(came, it))]:
        raise _NoCutError(f"the cut lacks {first_few(names, 3)}")
    return came


def _find(came: list[Field], declared: DeclaredField) -> Field | None:
    """Return the field with this code, level and kind of window. Of two windows, the shorter."""
    key, window = declared.key, declared.row.window
    alike = (it for it in came if is_field(it.product, key))
    return max(
        (it for it in alike if WINDOWS.get(it.product.statistic) is window),
        key=lambda it: it.product.start,
        default=None,
    )
