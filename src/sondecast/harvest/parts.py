"""Fetch only those bytes of a message that its decoder asks for.

Each request can only ask for what the bytes before it have shown. So the first one guesses, from
what the same field needed at another step. A wrong guess costs a request, and never a value.
"""

import itertools
import mmap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sondecast import wire
from sondecast.feeds.declaration import DeclaredField
from sondecast.grib.framing import Require, Span
from sondecast.harvest.readings import Reading
from sondecast.wire import ByteRange, Parts
from sondecast.wire.client import DEFAULT_LIMIT_BYTES
from sondecast.wire.errors import StalledError, TransientError
from sondecast.wire.parts import ROUND_TRIP_BYTES, join_ranges

RANGES, SEVERAL_RANGES = "parts of messages", "several ranges at once"
"""What a host may turn out not to serve."""
MOST_REQUESTS = 4
"""For one message."""
FIRST_GUESS_BYTES = 2 * ROUND_TRIP_BYTES
"""A smaller file is taken whole, in one request."""

# Another range in the same request costs its heading in the reply.
_RANGE_HEADING_BYTES = 128
# Apache sends the whole file for more than 200, and proxies limit a header's length.
_MOST_RANGES = 48
# How far a guess reaches beyond the step before, when the message's length is known, and when not.
_MARGIN, _BLIND_MARGIN = 0.03, 0.08
# By the requests that are left: the share of an image that holds all but that many of its headers.
_REACH = {1: 1.0, 2: 0.42, 3: 0.14}
_FAILURES_TO_GIVE_UP = 3


class Decode(Protocol):
    def __call__(self, body: memoryview, /, *, require: Require | None = None) -> Reading: ...


@dataclass(frozen=True)
class _Needs:
    """What the decoder asked of one message."""

    message_bytes: int
    spans: list[tuple[Span, int]]
    """Each with the number of rounds that had to follow it."""

    def opening(self, takes_several: bool, message_bytes: int | None) -> list[ByteRange]:
        """Return what to ask for first, of a message that is like this one."""
        scale = message_bytes / self.message_bytes if message_bytes else 1
        margin = _MARGIN if message_bytes else _BLIND_MARGIN
        # The last header and the blocks lie too far in to guess, and come in later requests anyway.
        guessed = [
            ByteRange(int(start * scale * (1 - margin)), int(stop * scale * (1 + margin)))
            for (start, stop), rounds in self.spans
            if start == 0 or rounds > takes_several
        ]
        end = max(it.last for it in guessed)
        if takes_several and self.message_bytes > FIRST_GUESS_BYTES:
            return _fewest(guessed, _MOST_RANGES, _RANGE_HEADING_BYTES)
        return [ByteRange(0, max(end, FIRST_GUESS_BYTES - 1))]


class PartReader:
    """Reads the messages of one run in parts, where the host and its budget allow."""

    def __init__(self, session: wire.Session) -> None:
        self._session = session
        self._needs: dict[Hashable, _Needs] = {}
        self._failures_in_a_row = 0

    def requests_each(self, url: str, messages: int) -> int:
        """Return how many requests each of these messages may take. With 1, fetch them whole."""
        if self._session.shortcomings.has(self._session.first_host(url), RANGES):
            return 1
        spare = self._session.spare_requests(url)
        return MOST_REQUESTS if spare is None else min(MOST_REQUESTS, 1 + spare // max(messages, 1))

    def opening(
        self, url: str, field: DeclaredField, listed: ByteRange | None = None
    ) -> list[ByteRange] | None:
        """Return the first ranges to ask for, within the message, or ``None`` if all is needed.

        ``listed`` is where an index puts the message. Without it, the message is the whole file.
        """
        needs = next(filter(None, map(self._needs.get, _likenesses(field))), None)
        size = listed.size if listed else needs.message_bytes if needs else None
        ranges = [ByteRange(0, FIRST_GUESS_BYTES - 1)]
        if needs:
            session = self._session
            one_only = listed or session.shortcomings.has(session.first_host(url), SEVERAL_RANGES)
            ranges = needs.opening(not one_only, listed and listed.size)
        # A file that was small may be large at this step, as rain is.
        if size is None or (not listed and size <= FIRST_GUESS_BYTES):
            return ranges
        return ranges if sum(it.size for it in ranges) + ROUND_TRIP_BYTES < size else None

    def read(
        self,
        url: str,
        field: DeclaredField,
        opening: list[ByteRange],
        requests: int,
        decode: Decode,
        fetch_whole: Callable[[], Reading],
        listed: ByteRange | None = None,
    ) -> Reading:
        """Return a message's reading from its parts or, if anything is amiss, from all of it."""
        session, message = self._session, None
        offset, limit_bytes = (listed.first, listed.size) if listed else (0, DEFAULT_LIMIT_BYTES)
        asked = [ByteRange(offset + first, offset + last) for first, last in opening]
        try:
            first = session.get_parts(url, asked, limit_bytes)
            if first.whole is not None and not listed:
                return self._from_whole(first, asked, field, decode)
            message = _RemoteMessage(session, first, asked, listed, requests - 1)
            reading = decode(message.data, require=message.require)
        except wire.FetchError as error:
            if not (message or _may_be_the_ranges(error, is_listed=listed is not None)):
                raise
            reading = fetch_whole()  # If this fails too, the parts were not at fault.
            self._note_failure(url, len(asked) > 1 or bool(message and message.asked_several))
            return reading
        self._failures_in_a_row = 0
        session.note_saved(len(message.data) - message.fetched_bytes)
        self._remember(field, _Needs(len(message.data), message.needs))
        return reading

    def _from_whole(
        self, reply: Parts, asked: list[ByteRange], field: DeclaredField, decode: Decode
    ) -> Reading:
        assert reply.whole is not None
        reading = decode(reply.whole)
        if not asked[0].holds(ByteRange(0, reply.file_bytes - 1)):
            _note_unserved(self._session, reply, asked)
        elif reply.file_bytes <= FIRST_GUESS_BYTES:
            self._needs[field.key] = _Needs(reply.file_bytes, [((0, reply.file_bytes), 0)])
        return reading

    def _note_failure(self, url: str, asked_several: bool) -> None:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
            self._failures_in_a_row, host = 0, self._session.first_host(url)
            self._session.shortcomings.note(host, SEVERAL_RANGES if asked_several else RANGES)

    def _remember(self, field: DeclaredField, needs: _Needs) -> None:
        own, *others = _likenesses(field)
        self._needs[own] = needs
        for likeness in others:
            self._needs.setdefault(likeness, needs)


class _RemoteMessage:
    """A message of which only some bytes are here. ``require`` fetches more of the same file."""

    def __init__(
        self,
        session: wire.Session,
        first: Parts,
        asked: list[ByteRange],
        listed: ByteRange | None,
        requests_left: int,
    ) -> None:
        self._session, self._first, self._requests_left = session, first, requests_left
        self._extent = listed or ByteRange(0, first.file_bytes - 1)
        if self._extent.last >= first.file_bytes or self._extent.size > DEFAULT_LIMIT_BYTES:
            raise wire.ContentError("the file's length does not fit the message")
        self._is_listed = listed is not None
        self._size = self._extent.size
        # Only the pages that are written take memory, and none has to be cleared.
        self._octets = mmap.mmap(-1, self._size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        self.data = memoryview(self._octets).toreadonly()
        self._held: list[ByteRange] = []
        self.needs: list[tuple[Span, int]] = []
        self.fetched_bytes, self.asked_several = 0, False
        self._take(first, asked)

    def require(self, spans: Sequence[Span], rounds: int = 0, soon: Sequence[Span] = ()) -> None:
        """Do what ``grib.framing.Require`` describes."""
        self.needs += [(span, rounds) for span in spans]
        while lacking := self._lacking(spans):
            if self._requests_left < 1:
                raise wire.ContentError("the parts have taken too many requests")
            if not self._first.version:
                if not self._is_listed:  # A prefix can do without, as it is usually one request.
                    self._session.shortcomings.note(wire.host_of(self._first.url), RANGES)
                raise wire.ContentError("the host does not say which version of the file it sends")
            asked = [
                ByteRange(self._extent.first + first, self._extent.first + last)
                for first, last in self._next_ranges(lacking, rounds, self._lacking(soon))
            ]
            self.asked_several |= len(asked) > 1
            self._requests_left -= 1
            limit_bytes = self._extent.size + _MOST_RANGES * 2 * _RANGE_HEADING_BYTES
            reply = self._session.get_parts(self._first.url, asked, limit_bytes, fails_over=False)
            if not reply.is_same_file_as(self._first):
                raise wire.ContentError("the file was replaced between two requests")
            self._take(reply, asked)

    def _next_ranges(
        self, lacking: list[ByteRange], rounds: int, soon: list[ByteRange]
    ) -> list[ByteRange]:
        """Return the cheapest request after which those that are left will do."""
        left, host = self._requests_left, wire.host_of(self._first.url)
        one_only = self._is_listed or self._session.shortcomings.has(host, SEVERAL_RANGES)
        if rounds and (one_only or rounds >= left):
            reach = _REACH[min(left, 2) if one_only else left]
            lacking += self._lacking([(lacking[-1].last, int(reach * len(self.data)))])
        if not one_only:
            return _fewest(lacking + soon, _MOST_RANGES, _RANGE_HEADING_BYTES)
        return _fewest(lacking + soon, 1 if rounds else left, ROUND_TRIP_BYTES)[:1]

    def _take(self, reply: Parts, asked: list[ByteRange]) -> None:
        offset, spans = self._extent.first, []
        for (first, last), content in reply.contents.items():
            self.fetched_bytes += len(content)
            start, stop = max(first, offset), min(last, self._extent.last) + 1
            if start < stop:
                self._octets[start - offset : stop - offset] = content[start - first : stop - first]
                spans.append(ByteRange(start - offset, stop - offset - 1))
        self._held = join_ranges(self._held + spans, 0)
        in_file = [(first - offset, last - offset + 1) for first, last in asked]
        if self._lacking(in_file) or (reply.whole is not None and not self._is_listed):
            _note_unserved(self._session, reply, asked)

    def _lacking(self, spans: Sequence[Span]) -> list[ByteRange]:
        """Return the ranges within these spans that have not been fetched."""
        lacking, held = [], self._held
        for start, stop in spans:
            stop = min(stop, self._size)
            for first, last in held:
                if first < stop and start <= last:
                    if start < first:
                        lacking.append(ByteRange(start, first - 1))
                    start = last + 1
            if start < stop:
                lacking.append(ByteRange(start, stop - 1))
        return sorted(lacking)


def _may_be_the_ranges(error: wire.FetchError, is_listed: bool) -> bool:
    """Return whether the whole message may come, although every host has failed to send parts."""
    if isinstance(error, wire.ContentError | wire.RefusedError):
        return True
    # The whole of a listed message is a range too.
    return not is_listed and type(error) in (TransientError, StalledError)


def _note_unserved(session: wire.Session, reply: Parts, asked: list[ByteRange]) -> None:
    kind = SEVERAL_RANGES if len(asked) > 1 else RANGES
    session.shortcomings.note(wire.host_of(reply.url), kind)


def _likenesses(field: DeclaredField) -> tuple[Hashable, ...]:
    """Return the names under which messages like this field's are known, the most alike first."""
    return field.key, field.row.parameter, None


def _fewest(ranges: list[ByteRange], most: int, gap_bytes: int) -> list[ByteRange]:
    """Join ranges across small gaps, and then across the smallest, until ``most`` are left."""
    ranges = join_ranges(ranges, gap_bytes)
    gaps = sorted(b.first - a.last - 1 for a, b in itertools.pairwise(ranges))
    return join_ranges(ranges, gaps[-most]) if len(ranges) > most else ranges
