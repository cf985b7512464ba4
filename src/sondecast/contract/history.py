"""History: a month of one site is independent gzip members end to end, and an index of them."""

import gzip
import zlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sondecast.contract.encoding import as_object, decoded, indented
from sondecast.contract.profile import Block, Instant, Run
from sondecast.errors import SondecastError

# Far beyond any real document, and small enough that a damaged archive cannot fill memory.
MEMBER_LIMIT_BYTES = 64 * 2**20
# A member is one document, or a few days of measurements, and each line becomes an object.
MOST_MEMBER_LINES = 100_000
GZIP_MAGIC = b"\x1f\x8b\x08"
_STEP_BYTES = 2**16


class DamagedArchiveError(SondecastError):
    def __init__(self, offset: int, is_cut_short: bool) -> None:
        state = "is cut short" if is_cut_short else "is not sound gzip"
        super().__init__(f"the member at byte {offset} {state}")
        self.offset, self.is_cut_short = offset, is_cut_short


class HugeMemberError(DamagedArchiveError):
    REASON = (
        f"the member unpacks to over the limit of {MEMBER_LIMIT_BYTES // 2**20} MiB "
        f"or {MOST_MEMBER_LINES:,} lines"
    )

    def __init__(self, offset: int) -> None:
        super().__init__(offset, is_cut_short=False)
        self.args = (f"at byte {offset}, {self.REASON}",)


class Member(Block, frozen=True):
    byte_offset: int
    byte_length: int
    lines: int
    reference_time: Instant | None = None
    generated_at: Instant | None = None
    first_observed_at: Instant | None = None
    last_observed_at: Instant | None = None

    @property
    def end(self) -> int:
        return self.byte_offset + self.byte_length


class HistoryIndex(Block, frozen=True):
    """Advisory: the archive alone is the truth, and may have grown since."""

    schema_version: Literal[1]
    archive: str
    archive_length: int
    members: list[Member]

    def is_sound_for(self, archive: str) -> bool:
        """Whether it is that archive's, and its members tile the length that it states."""
        ends = [0, *(member.end for member in self.members)]
        starts = [*(member.byte_offset for member in self.members), self.archive_length]
        return self.archive == archive and ends == starts and ends == sorted({*ends})

    def encode(self) -> bytes:
        return indented(as_object(self))


class Unzipped(NamedTuple):
    byte_offset: int
    byte_length: int
    lines: list[bytes]


class _Line(Block, frozen=True):
    run: Run | None = None
    observed_at: Instant | None = None


def archive_path(model: str, site: str, month: str) -> str:
    """``month`` is ``YYYY-MM``."""
    return f"{model}/history/{site}/{month}.jsonl.gz"


def index_path(archive: str) -> str:
    return archive.removesuffix(".jsonl.gz") + ".index.json"


def zipped(lines: list[bytes]) -> bytes:
    return gzip.compress(b"".join(line + b"\n" for line in lines), compresslevel=6, mtime=0)


def unzip_members(content: bytes, first_offset: int = 0) -> Iterator[Unzipped]:
    """``content`` is an archive from ``first_offset`` on. Raises on reaching a damaged member."""
    at = 0
    while at < len(content):
        start, text, inflater = at, bytearray(), zlib.decompressobj(wbits=31)
        try:
            while not inflater.eof and at < len(content) and len(text) < MEMBER_LIMIT_BYTES:
                chunk = content[at : at + _STEP_BYTES]
                text += inflater.decompress(chunk, MEMBER_LIMIT_BYTES - len(text))
                at += len(chunk) - len(inflater.unused_data)
        except zlib.error as error:
            raise DamagedArchiveError(first_offset + start, is_cut_short=False) from error
        is_too_long = not inflater.eof and len(text) >= MEMBER_LIMIT_BYTES
        if is_too_long or max(map(text.count, (b"\n", b"\r"))) > MOST_MEMBER_LINES:
            raise HugeMemberError(first_offset + start)
        if not inflater.eof:
            raise DamagedArchiveError(first_offset + start, is_cut_short=True)
        yield Unzipped(first_offset + start, at - start, [*filter(None, bytes(text).splitlines())])


def member_of(unzipped: Unzipped) -> Member:
    """Its entry in the index."""
    heads = [_head(line) for line in unzipped.lines]
    place = unzipped.byte_offset, unzipped.byte_length, len(heads)
    if len(heads) == 1 and (run := heads[0].run):
        return Member(*place, run.reference_time, run.generated_at)
    instants = [head.observed_at for head in heads if head.observed_at]
    if not instants or len(instants) < len(heads):
        return Member(*place)
    return Member(*place, first_observed_at=min(instants), last_observed_at=max(instants))


def observed_at(line: bytes) -> Instant | None:
    return _head(line).observed_at


def _head(line: bytes) -> _Line:
    return decoded(line, _Line) or _Line()
