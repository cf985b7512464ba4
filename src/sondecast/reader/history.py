"""A site's past runs or observations, gathered from its month archives."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time

from sondecast.clock import in_utc
from sondecast.contract import history
from sondecast.contract.observation import Observation
from sondecast.contract.profile import Profile
from sondecast.contract.smoke import SmokeDocument
from sondecast.errors import InputError
from sondecast.reader.documents import Archived, Fetched
from sondecast.reader.errors import AbsentError, InvalidError, ReadError
from sondecast.reader.sources import ByteSource

_ARCHIVE_NAME = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])\.jsonl\.gz")
# A web server lists no folder, so months are tried one by one. A club may rest for a winter.
_LONGEST_GAP_MONTHS = 12
_FIRST_YEAR_TRIED = 2000

Bound = datetime | date | str | None

# Each try may inflate all that follows it, so a file of nothing but false starts is given up.
_MOST_FALSE_STARTS = 200


@dataclass(frozen=True)
class HistoryEntry:
    time: datetime
    """A run's ``referenceTime``, or an observation's ``observedAt``."""
    document: Archived = field(repr=False)
    line: bytes = field(repr=False)
    """The JSON as it was published, in its own version's names."""


@dataclass(frozen=True)
class History:
    """A site's past runs or observations, and the problems met in reading them."""

    entries: list[HistoryEntry]
    """Oldest first, and one for each time."""
    problems: list[InvalidError]
    """The lines and members that could not be read."""

    @property
    def profiles(self) -> list[Profile]:
        return [each.document for each in self.entries if isinstance(each.document, Profile)]

    @property
    def smoke(self) -> list[SmokeDocument]:
        return [each.document for each in self.entries if isinstance(each.document, SmokeDocument)]

    @property
    def observations(self) -> list[Observation]:
        return [each.document for each in self.entries if isinstance(each.document, Observation)]


@dataclass(frozen=True)
class HistoryQuery:
    """A search of one site's archives between two times, both included.

    Months are numbered from January of year 0.
    """

    source: ByteSource
    model: str
    site: str
    since: datetime | None
    until: datetime | None
    published_run: Callable[[], datetime]
    """Raises if the model is not published."""
    unknown_site: Callable[[], AbsentError | None]
    """What to raise for a site that the tree does not list."""

    def months(self, last: int | None) -> Iterator[History]:
        """Yield each month's history, newest first, until ``last`` entries have been given."""
        room, has_archive = last, False
        for month in self._archives():
            has_archive = True
            entries = month.entries if room is None else month.entries[-room:]
            yield History(entries, month.problems)
            if room is not None and not (room := room - len(entries)):
                return
        if has_archive:
            return
        # A mistyped name must not pass for an empty past. A retired site still has archives.
        self.published_run()
        if error := self.unknown_site():
            is_bounded = self.since or self.until
            if not (is_bounded and any(replace(self, since=None, until=None)._archives())):
                raise error

    def _archives(self) -> Iterator[History]:
        names = self.source.names(
            history.archive_path(self.model, self.site, "").rpartition("/")[0]
        )
        if names is None:
            return self._search()
        matches = filter(None, map(_ARCHIVE_NAME.fullmatch, names))
        months = sorted((int(each[1]) * 12 + int(each[2]) - 1 for each in matches), reverse=True)
        return filter(None, map(self._read, filter(self._is_wanted, months)))

    def _search(self) -> Iterator[History]:
        """Try the months one by one, for a tree whose folders cannot be listed."""
        try:
            newest = self.published_run()
        except (AbsentError, InvalidError):
            newest = datetime.now(UTC)
        # A run is archived before its manifest appears, so a bound may lie beyond the manifest's.
        newest = max(newest, self.since or newest)
        month, gap = _month(min(newest, self.until or newest)), 0
        while self._is_wanted(month) and month >= _FIRST_YEAR_TRIED * 12:
            if found := self._read(month):
                yield found
            month, gap = month - 1, 0 if found else gap + 1
            if gap >= _LONGEST_GAP_MONTHS and not self.since:
                return

    def _is_wanted(self, month: int) -> bool:
        is_early = self.since is not None and month < _month(self.since)
        return not is_early and (self.until is None or month <= _month(self.until))

    def _read(self, month: int) -> History | None:
        archive = history.archive_path(
            self.model, self.site, f"{month // 12:04}-{month % 12 + 1:02}"
        )
        address, problems = self.source.address(archive), []

        def report(offset: int, reason: str) -> None:
            problems.append(InvalidError(address, f"at byte {offset}, {reason}"))

        # Of a later month, every member is wanted, so its index could save nothing.
        since = self.since if self.since and _month(self.since) == month else None
        try:
            members = _read_members(self.source, archive, since, report)
        except AbsentError:
            return None
        entries = []
        for member in members:
            for number, line in enumerate(member.lines, 1):
                try:
                    entry = self._entry(Fetched(address, line))
                except InvalidError as error:
                    report(member.byte_offset, f"line {number} of the member: {error.reason}")
                    continue
                if (self.since or entry.time) <= entry.time <= (self.until or entry.time):
                    entries.append(entry)
        return History(one_for_each_time(entries), problems)

    def _entry(self, line: Fetched) -> HistoryEntry:
        document = line.history_line(self.model, self.site)
        if isinstance(document, Observation):
            return HistoryEntry(document.observed_at, document, line.content)
        return HistoryEntry(document.run.reference_time, document, line.content)


def one_for_each_time(entries: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Sort entries by time, and keep only the later build of a run that was built twice.

    On a tie, the one that was appended later is kept.
    """
    ranked = sorted(entries, key=lambda entry: (entry.time, _built_at(entry.document)))
    return [*{entry.time: entry for entry in ranked}.values()]


def bounds(since: Bound, until: Bound) -> tuple[datetime | None, datetime | None]:
    """Read the limits of a search as UTC times. A date includes its whole day."""
    first, last = _bound("since", since, time.min), _bound("until", until, time.max)
    if first and last and first > last:
        raise InputError("since is later than until; swap them")
    return first, last


def _read_members(
    source: ByteSource, archive: str, since: datetime | None, report: Callable[[int, str], None]
) -> Iterator[history.Unzipped]:
    """Return an archive's members, of which those before ``since`` may be left out.

    ``report`` is told where any damage is, and what it is.
    """
    if since:
        # The index is only advice: whatever goes wrong on this path, the whole file settles it.
        with suppress(ReadError, history.DamagedArchiveError):
            if (tail := _indexed_tail(source, archive, since)) is not None:
                return iter(tail)
    content = source.read(archive)
    if content.startswith(b"{"):
        # The server labelled it Content-Encoding: gzip, so it was unzipped on the way.
        return iter([history.Unzipped(0, len(content), [*filter(None, content.splitlines())])])
    return _surviving(content, report)


def _built_at(document: Archived) -> datetime:
    return document.observed_at if isinstance(document, Observation) else document.run.generated_at


def _month(instant: datetime) -> int:
    return instant.year * 12 + instant.month - 1


def _bound(name: str, given: Bound, of_day: time) -> datetime | None:
    """Read one limit. A date gets the time ``of_day``."""
    if isinstance(given, str):
        for kind in (date, datetime):
            with suppress(ValueError):
                return _bound(name, kind.fromisoformat(given), of_day)
    elif isinstance(given, date):
        return in_utc(given if isinstance(given, datetime) else datetime.combine(given, of_day))
    elif given is None:
        return None
    raise InputError(f"{name} is {given!r}; give a date or a time, like 2026-08-12T18:00Z")


def _indexed_tail(
    source: ByteSource, archive: str, since: datetime
) -> list[history.Unzipped] | None:
    """Read the members from ``since`` on, or return ``None`` if the index cannot help.

    It reads to the end of the file, since the index may be a member behind.
    """
    path = history.index_path(archive)
    index = Fetched(path, source.read(path)).document(history.HistoryIndex)
    if not index.is_sound_for(archive.rpartition("/")[2]) or not index.members:
        return None
    # If all are older, the last one is still read, to show that the index is of this archive.
    first = next((each for each in index.members if _may_reach(each, since)), index.members[-1])
    if not first.byte_offset:
        return None
    tail = [*history.unzip_members(source.read(archive, first.byte_offset), first.byte_offset)]
    return tail if tail and history.member_of(tail[0]) == first else None


def _may_reach(member: history.Member, since: datetime) -> bool:
    newest = member.reference_time or member.last_observed_at
    return newest is None or newest >= since


def _surviving(content: bytes, report: Callable[[int, str], None]) -> Iterator[history.Unzipped]:
    """Yield the members that can be read, finding those after damage by their first bytes."""
    start = 0
    for tries in range(_MOST_FALSE_STARTS):
        try:
            yield from history.unzip_members(content[start:], start)
            return
        except history.DamagedArchiveError as error:
            is_new_damage = not tries or error.offset > start
            start = content.find(history.GZIP_MAGIC, error.offset + 1)
            if isinstance(error, history.HugeMemberError):
                report(error.offset, error.REASON)
            elif is_new_damage and error.is_cut_short and start < 0:
                report(error.offset, "the last member is cut short; a build may be writing it")
            elif is_new_damage:
                report(error.offset, "the member is damaged")
        if start < 0:
            return
    report(start, "the rest of the archive is too damaged to read")
