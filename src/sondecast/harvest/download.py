"""Download the fields of a run, in whichever way its provider lays them out."""

from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from sondecast import grib, wire
from sondecast.errors import SondecastError
from sondecast.feeds.declaration import DeclaredField, Feed, Layout, Row
from sondecast.grib import Grid
from sondecast.harvest import index
from sondecast.harvest.filtered import FilterClient, FilteredStep
from sondecast.harvest.futures import cancelling
from sondecast.harvest.index import Index, IndexEntry
from sondecast.harvest.meshes import coordinate_faults, mesh_finder
from sondecast.harvest.parts import PartReader
from sondecast.harvest.readings import Area, Reading, Readings, StepReader, Warnings, Where
from sondecast.harvest.verify import Expected, ImplausibleError, Verifier, is_field
from sondecast.text import first_few

HOURS_AT_ONCE = 4
"""With this many hours open, one's index or slowest field never leaves the gate idle."""

# Beyond this, the gap to the next index line is not believed, and the message is asked instead.
_LONGEST_LISTED_BYTES = 16 * 2**20
_WHOLE_FILE_BYTES = 96 * 2**20
_INDEX_READS = 3
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


_Listed = tuple[Expected, wire.ByteRange]


class NotPublishedError(SondecastError):
    """The provider does not have a required part of a run. Until ``deadline``, it may yet come."""

    def __init__(self, message: str, deadline: datetime = _LONG_AGO) -> None:
        super().__init__(message)
        self.deadline = deadline


@dataclass(frozen=True)
class Download:
    """One run of a feed that is being downloaded. All its steps share the threads and the grid."""

    feed: Feed
    run: datetime
    session: wire.Session
    requests: Executor
    verifier: Verifier
    parts: PartReader
    warnings: Warnings | None
    """With none, nothing is logged, and an optional field that is refused or wrong raises."""
    filter: FilterClient | None = None

    def step(self, hour: int) -> StepReader:
        files = _STEPS[self.feed.layout](self, hour)
        return FilteredStep(self, hour, files) if self.feed.filter else files


@contextmanager
def downloading(
    feed: Feed,
    run: datetime,
    session: wire.Session,
    warnings: Warnings | None,
    decoders: int = 0,
    steps: int = 1,
) -> Iterator[Download]:
    """Start the threads for a run: one for each place at the host's gate, and ``decoders`` more.

    ``steps`` is how many will be read. An error inside the block cancels every request of the
    session.
    """
    has_filter = feed.filter and not session.reads_folder
    cutter = FilterClient(feed, run, session, steps) if has_filter else None
    with ThreadPoolExecutor(session.gate_size(feed.url) + decoders, "request") as requests:
        try:
            verifier = Verifier(feed, mesh_finder(feed, run, session))
            parts = PartReader(session)
            yield Download(feed, run, session, requests, verifier, parts, warnings, cutter)
        except BaseException:
            session.cancel()
            raise


class RemoteStep:
    """A ``StepReader`` for a provider's files. There is a subclass for each layout."""

    def __init__(self, download: Download, hour: int) -> None:
        self._download, self._hour = download, hour
        self._feed, self._session = download.feed, download.session
        self._left_out: dict[Hashable, str] = {}

    @property
    def grid(self) -> Grid | None:
        return self._download.verifier.grid

    def read(self, fields: Sequence[DeclaredField], where: Where) -> Readings:
        readings: Readings = {}
        fields = [field for field in fields if not self._has_ended(field.row)]
        with coordinate_faults():
            self._read_into(readings, fields, where)
        # Only now: if a required field fails, nothing goes on without the others.
        if warnings := self._download.warnings:
            warnings.note_doubts(readings.values())
            for topic, message in self._left_out.items():
                warnings.once(topic, message)
        return readings

    def _read_into(self, into: Readings, fields: Sequence[DeclaredField], where: Where) -> None:
        raise NotImplementedError

    def _has_ended(self, row: Row) -> bool:
        run = self._download.run
        return bool(row.short_runs_until) and self._hour > self._feed.last_hour(run, row)

    def _expected(self, field: DeclaredField) -> Expected:
        return Expected(field, self._download.run, self._hour)

    def _requests_each(self, url: str, messages: int, where: Where) -> int:
        """Return how many requests each message may take. With 1, they are fetched whole."""
        saving = self._feed.saving
        if isinstance(where, Area) and not where.bounds:
            return 1
        return self._download.parts.requests_each(url, messages) if saving and messages else 1

    def _note_absent(self, field: DeclaredField) -> None:
        message = f"{field.name} is missing at hour {self._hour}; going on without it"
        self._left_out[field.key, "absent"] = message

    def _go_without(self, field: DeclaredField, error: wire.FetchError) -> None:
        """Note an optional field that asking again will not bring. Raise for any other."""
        if not (self._download.warnings and field.row.optional) or isinstance(
            error, wire.BudgetError
        ):
            raise error
        message = f"going on without {field.name} at hour {self._hour}: {error}"
        self._left_out[field.key, "wrong"] = message


class _FilePerField(RemoteStep):
    def _read_into(self, into: Readings, fields: Sequence[DeclaredField], where: Where) -> None:
        submit = self._download.requests.submit
        requests = self._requests_each(self._feed.url, len(fields), where)
        _gather([submit(self._read_one, field, where, requests) for field in fields], into)

    def _read_one(self, field: DeclaredField, where: Where, requests: int) -> Readings:
        download = self._download
        url = self._feed.file_url(download.run, self._hour, field.name)
        decode = partial(download.verifier.read_bytes, expected=self._expected(field), where=where)
        fetch_whole = partial(self._session.get, url, decode)
        try:
            if requests > 1 and (opening := download.parts.opening(url, field)):
                return {
                    field.key: download.parts.read(
                        url, field, opening, requests, decode, fetch_whole
                    )
                }
            return {field.key: fetch_whole()}
        except wire.AbsentError:
            if not field.row.optional:
                raise
            self._note_absent(field)
        except (wire.RefusedError, wire.ContentError) as error:
            self._go_without(field, error)
        return {}


class _WrongOptionalFieldError(wire.ContentError):
    """The message of an optional field is wrong, which says nothing against its neighbours."""

    def __init__(self, field: DeclaredField, reason: str) -> None:
        super().__init__(reason)
        self.field = field


class _IndexedFiles(RemoteStep):
    def __init__(self, download: Download, hour: int) -> None:
        super().__init__(download, hour)
        self._previous_hour = download.feed.hour_before(hour)
        self._indexes: dict[str, Index] = {}

    def _read_into(self, into: Readings, fields: Sequence[DeclaredField], where: Where) -> None:
        for part in dict.fromkeys(field.row.part for field in fields):
            left = [field for field in fields if field.row.part == part]
            while left:
                try:
                    self._read_part(into, part, left, where)
                    break
                except _WrongOptionalFieldError as error:
                    self._go_without(error.field, error)
                    left.remove(error.field)

    def _read_part(
        self, into: Readings, part: str, fields: list[DeclaredField], where: Where
    ) -> None:
        """Read fields of one file. If its bytes and its index disagree, get the index again."""
        listing = self._indexes.get(part)
        if listing is None or self._unlisted(listing, fields):
            listing = self._read_index(part, fields)
        for reads in range(1, _INDEX_READS + 1):
            try:
                unread = [field for field in fields if field.key not in into]
                self._read_listed(into, part, listing, unread, where)
                return
            except wire.ContentError:
                stale, listing = listing, self._read_index(part, fields)
                if listing == stale or reads == _INDEX_READS:
                    raise

    def _find(self, listing: Index, field: DeclaredField) -> IndexEntry | None:
        return listing.find(field.name, field.row.window, self._hour, self._previous_hour)

    def _unlisted(self, listing: Index, fields: list[DeclaredField]) -> list[str]:
        return [it.name for it in fields if not (it.row.optional or self._find(listing, it))]

    def _read_index(self, part: str, fields: list[DeclaredField]) -> Index:
        feed, run = self._feed, self._download.run

        def accept(body: bytes) -> Index:
            listing = index.parse_index(body, run, is_wgrib=feed.layout is Layout.INVENTORIED)
            if names := self._unlisted(listing, fields):
                raise wire.CutShortError(
                    f"the index does not list {first_few(names, 3)} for hour {self._hour}"
                )
            return listing

        url = feed.index_url(run, self._hour, part)
        self._indexes[part] = self._session.get(url, accept, limit_bytes=index.LIMIT_BYTES)
        return self._indexes[part]

    def _read_listed(
        self, into: Readings, part: str, listing: Index, fields: list[DeclaredField], where: Where
    ) -> None:
        url = self._feed.file_url(self._download.run, self._hour, part=part)
        listed: list[_Listed] = []
        for field in fields:
            if entry := self._find(listing, field):
                expected = self._expected(field)._replace(listed_start=entry.start)
                listed.append((expected, self._span(url, entry)))
            else:
                self._note_absent(field)
        submit, fetches, whole = self._download.requests.submit, [], []
        requests = self._requests_each(url, len(listed), where)
        for expected, span in listed:
            if requests > 1 and (
                opening := self._download.parts.opening(url, expected.field, span)
            ):
                fetches.append(
                    submit(self._read_prefix, url, expected, span, where, opening, requests)
                )
            else:
                whole.append((expected, span))
        for joined in index.requests_for(span for _, span in whole):
            inside = [(expected, span) for expected, span in whole if joined.holds(span)]
            accept = partial(self._read_range, joined, inside, where)
            fetches.append(submit(self._session.get, url, accept, joined))
        _gather(fetches, into)

    def _read_prefix(
        self,
        url: str,
        expected: Expected,
        span: wire.ByteRange,
        where: Where,
        opening: list[wire.ByteRange],
        requests: int,
    ) -> Readings:
        field, download = expected.field, self._download

        def fetch_whole() -> Reading:
            accept = partial(self._read_range, span, [(expected, span)], where)
            return self._session.get(url, accept, span)[field.key]

        decode = partial(download.verifier.read_bytes, expected=expected, where=where)
        return {
            field.key: download.parts.read(url, field, opening, requests, decode, fetch_whole, span)
        }

    def _span(self, url: str, entry: IndexEntry) -> wire.ByteRange:
        """Return a message's bytes. If the index stops early, an open range could be huge."""
        if entry.next_offset and entry.next_offset - entry.offset <= _LONGEST_LISTED_BYTES:
            return wire.ByteRange(entry.offset, entry.next_offset - 1)
        head = wire.ByteRange(entry.offset, entry.offset + grib.HEAD_BYTES - 1)
        length = self._session.get(url, partial(_length_at, entry.offset), head)
        return wire.ByteRange(entry.offset, entry.offset + length - 1)

    def _read_range(
        self, joined: wire.ByteRange, inside: list[_Listed], where: Where, body: bytes
    ) -> Readings:
        readings = {}
        for expected, span in inside:
            field, listed = expected.field, joined.cut(body, span)
            try:
                # A skipped index line leaves two messages in one span; ours is the first.
                message = listed[: _length_at(span.first, listed)]
                readings[field.key] = self._download.verifier.read_bytes(message, expected, where)
            except wire.ContentError as error:
                if field.row.optional:
                    raise _WrongOptionalFieldError(field, error.reason) from error
                raise
        return readings


class _InventoriedFile(_IndexedFiles):
    def _read_into(self, into: Readings, fields: Sequence[DeclaredField], where: Where) -> None:
        try:
            super()._read_into(into, fields, where)
        except (wire.AbsentError, wire.ContentError, wire.RefusedError):
            url = self._feed.file_url(self._download.run, self._hour)
            accept = partial(self._read_whole, fields, where)
            into |= self._session.get(url, accept, limit_bytes=_WHOLE_FILE_BYTES)

    def _read_whole(self, fields: Sequence[DeclaredField], where: Where, body: bytes) -> Readings:
        readings, valid_at = {}, self._download.run + self._hour * timedelta(hours=1)
        try:
            decoded = [it for it in grib.read(body) if it.product.valid_at == valid_at]
            for field in fields:
                if found := next((it for it in decoded if is_field(it.product, field.key)), None):
                    read = self._download.verifier.read_field
                    readings[field.key] = read(found, self._expected(field), where)
                elif not field.row.optional:
                    raise wire.ContentError(f"the file lacks {field.name}")
        except (grib.GribError, ImplausibleError) as error:
            raise wire.ContentError(str(error)) from error
        return readings


_STEPS = {
    Layout.FILE_PER_FIELD: _FilePerField,
    Layout.INDEXED: _IndexedFiles,
    Layout.INVENTORIED: _InventoriedFile,
}


def _length_at(offset: int, head: bytes | memoryview) -> int:
    try:
        return max(grib.message_length(head), grib.HEAD_BYTES)
    except grib.GribError as error:
        raise wire.ContentError(f"the index points at byte {offset}, but {error}") from error


def _gather(fetches: list[Future[Readings]], into: Readings) -> None:
    """Add all the readings or, once a fetch fails, those that have come, and raise its error."""
    with cancelling(fetches):
        ended, _ = wait(fetches, return_when=FIRST_EXCEPTION)
        for fetch in sorted(ended, key=lambda it: it.exception() is not None):
            into.update(fetch.result())
