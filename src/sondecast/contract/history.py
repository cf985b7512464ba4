"""History archives: a month of one site is gzip members end to end, with an index of them."""

import gzip
import zlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sondecast.contract.profile import Block, IndentedDocument, Instant, Run
from sondecast.errors import SondecastError
from sondecast.storage.files import decoded

# Far beyond any real document, and small enough that a damaged archive cannot fill memory.
MEMBER_LIMIT_BYTES = 64 * 2**20
# A member is one document, or a few days of measurements, and each line becomes an object.
MOST_MEMBER_LINES = 100_000
GZIP_MAGIC = b"\x1f\x8b\x08"
_STEP_BYTES = 2**16


class DamagedArchiveError(SondecastError):
    """The member at ``offset`` cannot be unpacked."""

    def __init__(self, offset: int, is_cut_short: bool) -> None:
        state = "is cut short" if is_cut_short else "is not sound gzip"
        super().__init__(f"the member at byte {offset} {state}")
        self.offset, self.is_cut_short = offset, is_cut_short


class HugeMemberError(DamagedArchiveError):
    """The member at ``offset`` unpacks to more than the limits allow."""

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


class HistoryIndex(IndentedDocument, frozen=True):
    """Advisory: the archive alone is the truth, and may have grown since."""

    schema_version: Literal[1]
    archive: str
    archive_length: int
    members: list[Member]

    def is_sound_for(self, archive: str) -> bool:
        """Tell whether this is that archive's index, and its members fill the stated length."""
        ends = [0, *(member.end for member in self.members)]
        starts = [*(member.byte_offset for member in self.members), self.archive_length]
        return self.archive == archive and ends == starts and ends == sorted({*ends})


class Unzipped(NamedTuple):
    """One member's lines, and where it lies in its archive."""

    byte_offset: int
    byte_length: int
    lines: list[bytes]


class _Line(Block, frozen=True):
    run: Run | None = None
    observed_at: Instant | None = None


def archive_path(model: str, site: str, month: str) -> str:
    """Return the name of a site's archive for a month, which is written ``YYYY-MM``."""
    return f"{model}/history/{site}/{month}.jsonl.gz"


def index_path(archive: str) -> str:
    """Return the name of an archive's index."""
    return archive.removesuffix(".jsonl.gz") + ".index.json"


def zipped(lines: list[bytes]) -> bytes:
    """Compress lines into one member. The same lines always give the same bytes."""
    return gzip.compress(b"".join(line + b"\n" for line in lines), compresslevel=6, mtime=0)


def unzip_members(content: bytes, first_offset: int = 0) -> Iterator[Unzipped]:
    """Yield the members of ``content``, which is an archive from ``first_offset`` on.

    Raise ``DamagedArchiveError`` on reaching a damaged member.
    """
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
    """Return a member's entry for the index."""
    heads = [_head(line) for line in unzipped.lines]
    place = unzipped.byte_offset, unzipped.byte_length, len(heads)
    if len(heads) == 1 and (run := heads[0].run):
        return Member(*place, run.reference_time, run.generated_at)
    instants = [head.observed_at for head in heads if head.observed_at]
    if not instants or len(instants) < len(heads):
        return Member(*place)
    return Member(*place, first_observed_at=min(instants), last_observed_at=max(instants))


def observed_at(line: bytes) -> Instant | None:
    """Return the time of an archived observation, or ``None`` for any other line."""
    return _head(line).observed_at


def _head(line: bytes) -> _Line:
    return decoded(line, _Line) or _Line()
