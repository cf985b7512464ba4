"""Adding to one month of history, with no repeats, and without reading what its index lists."""

import logging
import os
import re
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from typing import BinaryIO

from sondecast.clock import utc_text
from sondecast.contract import history
from sondecast.publish.published import ManifestHead
from sondecast.storage.files import decoded

log = logging.getLogger(__name__)

_GENERATED_AT = re.compile(rb'(?<="generatedAt":")[^"]*')
# A gzip member ends with the CRC-32 and the length of its text.
_TRAILER = struct.Struct("<II")


class MonthArchive:
    """One site's archive for a month, with the members that are being added to it.

    ``file`` is only read. The bytes that should follow its first ``kept_bytes`` gather in
    ``added``.
    """

    def __init__(self, name: str, file: BinaryIO, index: bytes | None) -> None:
        self._name, self._file = name, file
        self.size = file.seek(0, os.SEEK_END)
        self.members = self._survey(decoded(index, history.HistoryIndex))
        self.kept_bytes = self.length
        """Less than ``size`` when a write was cut short."""
        self.added = bytearray()

    @classmethod
    def of(cls, name: str, content: bytes | None, index: bytes | None) -> "MonthArchive":
        """Make one from the bytes of an archive and of its index. Either may be absent."""
        return cls(name, BytesIO(content or b""), index)

    @property
    def length(self) -> int:
        return self.members[-1].end if self.members else 0

    def index(self) -> bytes:
        """Return the encoded index, with the added members."""
        return history.HistoryIndex(
            1, self._name.rpartition("/")[2], self.length, self.members
        ).encode()

    def content(self) -> bytes:
        """Return the whole archive, with the added members."""
        return self._read(0, self.kept_bytes) + self.added

    def add(self, lines: list[bytes]) -> None:
        """Add one run's document, or some observations, as a member. Repeats are left out."""
        entry = history.member_of(history.Unzipped(0, 0, lines))
        if entry.reference_time:
            if self._holds_run(entry, lines[0]) or self._holds_longer(entry, lines[0]):
                return
        elif entry.first_observed_at and entry.last_observed_at:
            held = self._observed_between(entry.first_observed_at, entry.last_observed_at)
            lines = [line for line in lines if history.observed_at(line) not in held]
        if lines:
            member = history.zipped(lines)
            self.members.append(
                history.member_of(history.Unzipped(self.length, len(member), lines))
            )
            self.added += member

    def merge(self, other: "MonthArchive") -> None:
        """Add the members that only another copy of this month has."""
        ours, theirs = self.content(), other.content()
        if ours.startswith(theirs):
            return
        if theirs.startswith(ours):
            self.added += theirs[len(ours) :]
            self.members = list(other.members)
            return
        for member in other.members:
            if (body := theirs[member.byte_offset : member.end]) not in ours:
                lines = _lines(body)
                if self._most_hours(member.reference_time) <= _hours(lines):
                    self.add(lines)

    def without(self, is_unwanted: Callable[[history.Member, list[bytes]], bool]) -> "MonthArchive":
        """Return a copy without the unwanted members. The others keep their bytes."""
        bodies = ((each, self._read(each.byte_offset, each.end)) for each in self.members)
        kept = (body for member, body in bodies if not is_unwanted(member, _lines(body)))
        return MonthArchive.of(self._name, b"".join(kept), None)

    def forget_after(self, manifest: ManifestHead) -> None:
        """Leave out the last members, if they are from a build that never reached its manifest."""
        for member in reversed(self.members[:]):
            newest = member.reference_time or member.last_observed_at or manifest.reference_time
            written_at = member.generated_at or manifest.generated_at
            if newest <= manifest.reference_time and written_at <= manifest.generated_at:
                return
            self.kept_bytes = self.members.pop().byte_offset

    def _most_hours(self, run: datetime | None) -> int:
        """Return the hours in the longest build of a run that is here.

        Readers take the later build, so a shorter one must not follow a longer one.
        """
        editions = (each for each in self.members if run and each.reference_time == run)
        return max((_hours(_lines(self._read(m.byte_offset, m.end))) for m in editions), default=0)

    def _holds_longer(self, entry: history.Member, line: bytes) -> bool:
        """Tell whether a longer build of this run is here.

        The trailers' lengths are compared first, so that a run that only grows needs no unzipping.
        """
        ends = (each.end for each in self.members if each.reference_time == entry.reference_time)
        lengths = (int.from_bytes(self._read(end - 4, end), "little") for end in ends)
        may_be = any(length > len(line) + 1 for length in lengths)
        return may_be and self._most_hours(entry.reference_time) > _hours([line])

    def _holds_run(self, entry: history.Member, line: bytes) -> bool:
        """Tell whether a reader already gets this document, apart from its time of writing."""
        assert entry.generated_at
        editions = [
            (member.generated_at, member.end)
            for member in self.members
            if member.reference_time == entry.reference_time and member.generated_at
        ]
        for generated_at, end in editions:
            if (generated_at, end) == max(editions) or generated_at >= entry.generated_at:
                text = _GENERATED_AT.sub(utc_text(generated_at).encode(), line, count=1) + b"\n"
                trailer = _TRAILER.pack(zlib.crc32(text), len(text))
                if self._read(end - _TRAILER.size, end) == trailer:
                    return True
        return False

    def _observed_between(self, first: datetime, last: datetime) -> set[datetime | None]:
        return {
            history.observed_at(line)
            for member in self.members
            if member.first_observed_at and member.last_observed_at
            if member.first_observed_at <= last and first <= member.last_observed_at
            for line in _lines(self._read(member.byte_offset, member.end))
        }

    def _read(self, start: int, end: int) -> bytes:
        if start >= self.kept_bytes:
            return bytes(self.added[start - self.kept_bytes : end - self.kept_bytes])
        self._file.seek(start)
        return self._file.read(end - start)

    def _survey(self, index: history.HistoryIndex | None) -> list[history.Member]:
        """List the members, from the index as far as it fits the file, and then by unzipping."""
        is_sound = index and index.is_sound_for(self._name.rpartition("/")[2])
        if index and is_sound and index.archive_length <= self.size:
            self._file.seek(index.archive_length)
            tail = self._file.read()
            # Anything else there means that the index is of another edition.
            if history.GZIP_MAGIC.startswith(tail[: len(history.GZIP_MAGIC)]):
                return [*index.members, *self._scan(tail, index.archive_length)]
        self._file.seek(0)
        return self._scan(self._file.read(), 0)

    def _scan(self, content: bytes, offset: int) -> list[history.Member]:
        """List members by unzipping them.

        Damage is kept as a member of no lines, unless it is only a last write that was cut short.
        """
        members: list[history.Member] = []
        start, sound_until, is_cut_short = 0, offset, False
        while start >= 0:
            try:
                for unzipped in history.unzip_members(content[start:], offset + start):
                    members += self._damage(sound_until, unzipped.byte_offset)
                    members.append(history.member_of(unzipped))
                    sound_until = members[-1].end
                break
            except history.DamagedArchiveError as error:
                if error.offset == sound_until:
                    head = content[error.offset - offset :][: len(history.GZIP_MAGIC)]
                    is_cut_short = error.is_cut_short and history.GZIP_MAGIC.startswith(head)
                start = content.find(history.GZIP_MAGIC, error.offset - offset + 1)
        return members + ([] if is_cut_short else self._damage(sound_until, offset + len(content)))

    def _damage(self, start: int, end: int) -> list[history.Member]:
        if start == end:
            return []
        log.warning("%s is damaged from byte %d to %d; that part stays", self._name, start, end)
        return [history.Member(start, end - start, 0)]


def _hours(lines: list[bytes]) -> int:
    return sum(line.count(b'"validAt":') for line in lines)


def _lines(member: bytes) -> list[bytes]:
    with suppress(history.DamagedArchiveError):
        return [line for unzipped in history.unzip_members(member) for line in unzipped.lines]
    return []
