"""The lines of one month's archive: as few as its index allows, and all that survive damage."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime

from sondecast.contract.history import (
    DamagedArchiveError,
    HistoryIndex,
    HugeMemberError,
    Member,
    Unzipped,
    index_path,
    member_of,
    unzip_members,
)
from sondecast.reader.documents import Fetched
from sondecast.reader.errors import ReadError
from sondecast.reader.sources import Source

_GZIP_MAGIC = b"\x1f\x8b\x08"
# Each try may inflate all that follows it, so a file of nothing but false starts is given up.
_MOST_FALSE_STARTS = 200


def read_members(
    source: Source, archive: str, since: datetime | None, report: Callable[[int, str], None]
) -> Iterator[Unzipped]:
    """Those before ``since`` may be left out. ``report`` is told where damage is, and what."""
    if since:
        # The index is only advice: whatever goes wrong on this path, the whole file settles it.
        with suppress(ReadError, DamagedArchiveError):
            if (tail := _indexed_tail(source, archive, since)) is not None:
                return iter(tail)
    content = source.read(archive)
    if content.startswith(b"{"):
        # The server labelled it Content-Encoding: gzip, so it was unzipped on the way.
        return iter([Unzipped(0, len(content), [*filter(None, content.splitlines())])])
    return _surviving(content, report)


def _indexed_tail(source: Source, archive: str, since: datetime) -> list[Unzipped] | None:
    """To the end of the file, not of the index, which may be a member behind."""
    path = index_path(archive)
    index = Fetched(path, source.read(path)).document(HistoryIndex)
    if not index.is_sound_for(archive.rpartition("/")[2]) or not index.members:
        return None
    # If all are older, the last one is still read, to show that the index is of this archive.
    first = next((each for each in index.members if _may_reach(each, since)), index.members[-1])
    if not first.byte_offset:
        return None
    tail = [*unzip_members(source.read(archive, first.byte_offset), first.byte_offset)]
    return tail if tail and member_of(tail[0]) == first else None


def _may_reach(member: Member, since: datetime) -> bool:
    newest = member.reference_time or member.last_observed_at
    return newest is None or newest >= since


def _surviving(content: bytes, report: Callable[[int, str], None]) -> Iterator[Unzipped]:
    """Members are independent, so those after a damaged one are found by their first bytes."""
    start = 0
    for tries in range(_MOST_FALSE_STARTS):
        try:
            yield from unzip_members(content[start:], start)
            return
        except DamagedArchiveError as error:
            is_new_damage = not tries or error.offset > start
            start = content.find(_GZIP_MAGIC, error.offset + 1)
            if isinstance(error, HugeMemberError):
                report(error.offset, error.REASON)
            elif is_new_damage and error.is_cut_short and start < 0:
                report(error.offset, "the last member is cut short; a build may be writing it")
            elif is_new_damage:
                report(error.offset, "the member is damaged")
        if start < 0:
            return
    report(start, "the rest of the archive is too damaged to read")
