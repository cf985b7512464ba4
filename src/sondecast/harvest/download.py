"""The two ways in which providers lay out an hour: a file per field, or one file and its index."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from sondecast import grib
from sondecast.feeds import AnyFeed, gate_sizes
from sondecast.feeds.declaration import Feed
from sondecast.feeds.hosts import QUOTAS
from sondecast.harvest import index
from sondecast.harvest.index import Index, Record
from sondecast.harvest.readings import Readings, Want, Warnings
from sondecast.harvest.verify import Verifier
from sondecast.wire import (
    AbsentError,
    BudgetError,
    ByteRange,
    Client,
    ContentError,
    CutShortError,
    FetchError,
    Ledger,
    Patience,
    RefusedError,
    Session,
)

# Beyond this, the gap to the next index line is not believed, and the message is asked instead.
_LONGEST_LISTED_BYTES = 16 * 2**20
_INDEX_READS = 3


class Source(Protocol):
    """One hour of a run."""

    def read(self, wants: list[Want]) -> Readings: ...


class _SpoiltExtraError(ContentError):
    """The message of an optional field is wrong, which says nothing against its neighbours."""

    def __init__(self, want: Want, reason: str) -> None:
        super().__init__(reason)
        self.want = want


@dataclass(frozen=True)
class Fetching:
    """What all the hours of one run share."""

    feed: Feed
    run: datetime
    session: Session
    requests: Executor
    verifier: Verifier
    warnings: Warnings
    is_strict: bool = False
    """Whether an optional field that is refused or wrong raises, rather than being left out."""

    def open(self, hour: int) -> "Source":
        return (IndexedFiles if self.feed.is_indexed else FilePerField)(self, hour)

    def note_absent(self, want: Want, hour: int) -> None:
        self.warnings.once(
            (want.key, "absent"), f"{want.name} is missing at hour {hour}; going on without it"
        )

    def spare(self, want: Want, hour: int, error: FetchError) -> None:
        """Go on without an optional field that asking again will not bring. Raises for others."""
        if self.is_strict or not want.row.optional or isinstance(error, BudgetError):
            raise error
        self.warnings.once(
            (want.key, "spoilt"), f"going on without {want.name} at hour {hour}: {error}"
        )


class FilePerField:
    def __init__(self, fetching: Fetching, hour: int) -> None:
        self._fetching, self._hour = fetching, hour

    def read(self, wants: list[Want]) -> Readings:
        readings: Readings = {}
        _gather([self._fetching.requests.submit(self._read_one, want) for want in wants], readings)
        return readings

    def _read_one(self, want: Want) -> Readings:
        fetching = self._fetching
        url = fetching.feed.file_url(fetching.run, self._hour, want.name)
        accept = partial(fetching.verifier.read, want=want, hour=self._hour)
        try:
            return {want.key: fetching.session.get(url, accept)}
        except AbsentError:
            if not want.row.optional:
                raise
            fetching.note_absent(want, self._hour)
        except (RefusedError, ContentError) as error:
            fetching.spare(want, self._hour, error)
        return {}


class IndexedFiles:
    def __init__(self, fetching: Fetching, hour: int) -> None:
        self._fetching, self._hour = fetching, hour
        self._files: dict[str, _IndexedFile] = {}

    def read(self, wants: list[Want]) -> Readings:
        readings: Readings = {}
        for part in dict.fromkeys(want.row.part for want in wants):
            file = self._files.setdefault(part, _IndexedFile(self._fetching, self._hour, part))
            readings |= file.read([want for want in wants if want.row.part == part])
        return readings


class _IndexedFile:
    def __init__(self, fetching: Fetching, hour: int, part: str) -> None:
        self._fetching, self._hour = fetching, hour
        self._url = fetching.feed.file_url(fetching.run, hour, part=part)
        self._previous_hour = fetching.feed.hour_before(hour)
        self._index: Index | None = None

    def read(self, wants: list[Want]) -> Readings:
        readings: Readings = {}
        while True:
            try:
                self._read_into(readings, wants)
                return readings
            except _SpoiltExtraError as error:
                self._fetching.spare(error.want, self._hour, error)
                wants = [want for want in wants if want != error.want]

    def _read_into(self, readings: Readings, wants: list[Want]) -> None:
        """When bytes and index disagree, the index may have been replaced: read it again."""
        if self._index is None or self._unlisted(self._index, wants):
            self._index = self._read_index(wants)
        for reads in range(1, _INDEX_READS + 1):
            try:
                unread = [want for want in wants if want.key not in readings]
                self._read_listed(self._index, unread, readings)
                return
            except ContentError:
                stale, self._index = self._index, self._read_index(wants)
                if self._index == stale or reads == _INDEX_READS:
                    raise

    def _find(self, listing: Index, want: Want) -> Record | None:
        return listing.find(want.name, want.row.window, self._hour, self._previous_hour)

    def _unlisted(self, listing: Index, wants: list[Want]) -> list[str]:
        return [w.name for w in wants if not w.row.optional and not self._find(listing, w)]

    def _read_index(self, wants: list[Want]) -> Index:
        def accept(body: bytes) -> Index:
            listing = index.parse_index(body, self._fetching.run)
            if names := self._unlisted(listing, wants):
                more = f" and {len(names) - 3} more" if len(names) > 3 else ""
                raise CutShortError(
                    f"the index does not list {', '.join(names[:3])}{more} for hour {self._hour}"
                )
            return listing

        return self._fetching.session.get(f"{self._url}.idx", accept, limit_bytes=index.LIMIT_BYTES)

    def _read_listed(self, listing: Index, wants: list[Want], into: Readings) -> None:
        located = []
        for want in wants:
            if record := self._find(listing, want):
                located.append((want, record, self._span(record)))
            else:
                self._fetching.note_absent(want, self._hour)
        fetches, fetching = [], self._fetching
        for joined in index.join_ranges(span for _, _, span in located):
            inside = [
                item
                for item in located
                if joined.first <= item[2].first <= item[2].last <= joined.last
            ]
            accept = partial(self._read_range, joined, inside)
            fetches.append(
                fetching.requests.submit(fetching.session.get, self._url, accept, joined)
            )
        _gather(fetches, into)

    def _span(self, record: Record) -> ByteRange:
        """An open-ended range could bring gigabytes if the index stops early, so none is sent."""
        if record.next_offset and record.next_offset - record.offset <= _LONGEST_LISTED_BYTES:
            return ByteRange(record.offset, record.next_offset - 1)
        head = ByteRange(record.offset, record.offset + grib.HEAD_BYTES - 1)
        length = self._fetching.session.get(self._url, partial(_length_at, record.offset), head)
        return ByteRange(record.offset, record.offset + length - 1)

    def _read_range(
        self, joined: ByteRange, inside: list[tuple[Want, Record, ByteRange]], body: bytes
    ) -> Readings:
        readings = {}
        for want, record, span in inside:
            listed = memoryview(body)[span.first - joined.first :][: span.size]
            try:
                # A skipped index line leaves two messages in one span; ours is the first.
                message = listed[: _length_at(span.first, listed)]
                readings[want.key] = self._fetching.verifier.read(
                    message, want, self._hour, record.start
                )
            except ContentError as error:
                if want.row.optional:
                    raise _SpoiltExtraError(want, error.reason) from error
                raise
        return readings


def _length_at(offset: int, head: bytes | memoryview) -> int:
    try:
        return max(grib.message_length(head), grib.HEAD_BYTES)
    except grib.GribError as error:
        raise ContentError(f"the index points at byte {offset}, but {error}") from error


def _gather(fetches: list[Future[Readings]], into: Readings) -> None:
    try:
        for fetch in as_completed(fetches):
            into.update(fetch.result())
    finally:
        for fetch in fetches:
            fetch.cancel()


REHEARSAL_FOLDER = "rehearsal"
"""Within the state folder: what is learnt of the stand-in, or of a folder of saved files."""


@contextmanager
def polite_client(
    feeds: Iterable[AnyFeed],
    mirror: str | None,
    state: Path,
    patience: Patience | None = None,
    database: str | None = None,
) -> Iterator[Client]:
    """It shares its gates and its budgets with every other process that uses ``state``.

    With a PostgreSQL ``database``, every machine shares the budgets. A rehearsal has its own.
    """
    client = Client(mirror, gate_sizes(feeds), patience, QUOTAS, gates_folder=state / "gates")
    client.meters = {}
    if client.is_rehearsal:
        state /= REHEARSAL_FOLDER
        client.gates_folder = client.gates_folder and state / "gates"
    if database:
        from sondecast.wire.shared_ledger import SharedLedger

        client.ledger = SharedLedger(database, state / "requests.sqlite", client.is_rehearsal)
    else:
        client.ledger = Ledger(state / "requests.sqlite")
    with closing(client.ledger):
        yield client
