"""Split GRIB bytes into messages and sections, and read the integers of their headers.

Integers are addressed as the WMO manual addresses them: by octet number, from 1.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from sondecast.errors import InputError, SondecastError

Bytes = bytes | memoryview

HEAD_BYTES = 16
"""How much of a message is needed to know its length."""

LONGEST_MESSAGE_BYTES = 2**30
"""Room for the largest grid in double precision."""
LONGEST_PADDING_BYTES = 64 * 2**20
"""More zeros than this are room that a downloader set aside and never filled."""

_START = re.compile(rb"GRIB...[\x01\x02]", re.DOTALL)
_CUT_START = re.compile(rb"(?:\A|[\0\n])(?:G|GR|GRI|GRIB.{0,3})\Z", re.DOTALL)
_NOT_PADDING = re.compile(rb"[^\0]")
_END = b"7777"
# Bulletin headings and runs of zeros are tolerated between messages. More is a broken message.
_MAX_HEADING_BYTES = 2048
_MAY_FOLLOW = {0: {1}, 1: {2, 3}, 2: {3}, 3: {4}, 4: {5}, 5: {6}, 6: {7}, 7: {2, 3, 4}}
_BITMAP_HERE, _BITMAP_AS_BEFORE = 0, 254

PAYLOAD_HEAD_BYTES = 512
"""How much of a payload counts among the headers. An image's own markers lie there."""
# Headers, and then an image's packets, take at least this many rounds more.
_ROUNDS_AFTER_HEADERS = 3

Sections = dict[int, memoryview]
Span = tuple[int, int]
"""A first byte, and the byte after the last."""


class Require(Protocol):
    """How a decoder says which bytes it needs of a message that is not all there."""

    def __call__(self, spans: Sequence[Span], rounds: int = 0, soon: Sequence[Span] = ()) -> None:
        """Return once the message's buffer has its true bytes in ``spans``.

        ``rounds`` more calls may follow, each of which depends on the bytes of the one before.
        They will need ``soon``, which is therefore worth fetching in the same request.
        """


class GribError(SondecastError, ValueError):
    """The bytes are not a sound GRIB message."""


class TruncatedGribError(GribError):
    """A message ends before its declared length."""


class UnsupportedGridError(GribError):
    """The message is sound, but places cannot be located on its kind of grid."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn a ``GribError`` into an ``InputError`` that names the user's file."""
    try:
        yield
    except GribError as error:
        raise InputError(f"{file}: {error}") from error


def unsigned(section: Bytes, octet: int, size: int = 1) -> int:
    """Return the unsigned integer of ``size`` octets that starts at ``octet``."""
    if (end := octet + size - 1) > len(section):
        raise GribError("a header section is too short for its template")
    return section[octet - 1] if size == 1 else int.from_bytes(section[octet - 1 : end])


def signed(section: Bytes, octet: int, size: int = 1) -> int:
    """Return a signed integer. GRIB writes a sign and a magnitude, not two's complement."""
    value, sign = unsigned(section, octet, size), 1 << (8 * size - 1)
    return sign - value if value & sign else value


def is_missing(section: Bytes, octet: int, size: int = 1) -> bool:
    """Return whether all the bits are set, which is how a header says "no value"."""
    return unsigned(section, octet, size) == (1 << 8 * size) - 1


def scaled(section: Bytes, octet: int) -> float | None:
    """Return the four-octet value after a one-octet decimal scale factor, or ``None``."""
    if is_missing(section, octet + 1, 4):
        return None
    factor = 0 if is_missing(section, octet) else signed(section, octet)
    value = signed(section, octet + 1, 4)
    return float(value / 10**factor if factor > 0 else value * 10**-factor)


def message_length(head: Bytes) -> int:
    """Return the declared length of the message that begins at the first byte of ``head``."""
    if not (_START.match(head) or _CUT_START.match(head)):
        raise _not_grib(head)
    if len(head) < HEAD_BYTES:
        raise TruncatedGribError("the message is cut short inside its first section")
    return unsigned(head, 9, 8) if head[7] == 2 else unsigned(head, 5, 3)


def split_messages(data: Bytes) -> Iterator[memoryview]:
    """Yield each whole message in a file, without copying."""
    view, offset = memoryview(data).toreadonly(), 0
    while (start := _next_start(view, offset)) is not None:
        rest = view[start:]
        length = message_length(rest)
        if length > len(rest):
            raise TruncatedGribError(f"the message is cut short: {len(rest)} of {length} bytes")
        if length > LONGEST_MESSAGE_BYTES:
            raise GribError(
                f"the message at byte {start} is over the limit of "
                f"{LONGEST_MESSAGE_BYTES // 2**30} GiB"
            )
        if length < HEAD_BYTES + len(_END) or rest[length - len(_END) : length] != _END:
            raise GribError(f"the message at byte {start} does not end where it says")
        yield rest[:length]
        offset = start + length
    if offset == 0:
        raise _not_grib(view)


def require_headers(data: memoryview, require: Require) -> bool:
    """Require the headers of a message, and return whether it is a single edition 2 field.

    Such a message fills ``data`` exactly, which vouches for the end that is not read.
    """
    require([(0, HEAD_BYTES + PAYLOAD_HEAD_BYTES)], _ROUNDS_AFTER_HEADERS)
    if not _START.match(data) or data[7] != 2 or message_length(data) != len(data):
        return False
    offset = HEAD_BYTES
    for _ in range(7):
        length, number = unsigned(data, offset + 1, 4), unsigned(data, offset + 5)
        if number == 7:
            return offset + length + len(_END) == len(data)
        offset += length
        require([(0, offset + 5 + PAYLOAD_HEAD_BYTES)], _ROUNDS_AFTER_HEADERS)
    return False


def split_fields(message: memoryview) -> Iterator[tuple[Sections, int]]:
    """Yield the sections, by number, and the payload's offset of each edition 2 field."""
    sections: Sections = {0: message[:HEAD_BYTES]}
    bitmap: memoryview | None = None
    offset, end, previous = HEAD_BYTES, len(message) - len(_END), 0
    while offset < end:
        length, number = unsigned(message, offset + 1, 4), unsigned(message, offset + 5)
        if number not in _MAY_FOLLOW[previous]:
            raise GribError(f"section {number} cannot follow section {previous}")
        if length < 5 or offset + length > end:
            raise GribError(f"section {number} does not fit in its message")
        section = message[offset : offset + length]
        if number == 6 and unsigned(section, 6) == _BITMAP_HERE:
            bitmap = section
        elif number == 6 and unsigned(section, 6) == _BITMAP_AS_BEFORE:
            if bitmap is None:
                raise GribError("a field refers to an earlier bitmap, and there is none")
            section = bitmap
        sections[number] = section
        if number == 7:
            yield dict(sections), offset + 5
        offset, previous = offset + length, number
    if previous != 7:
        raise GribError("the message ends before its data section")


def join_sections(sections: Sections) -> bytes:
    """Return one field as a message of its own, without the centre's local section."""
    body = b"".join(sections[number] for number in (1, 3, 4, 5, 6, 7))
    length = HEAD_BYTES + len(body) + len(_END)
    return b"".join((sections[0][:8], length.to_bytes(8), body, _END))


def _next_start(view: memoryview, offset: int) -> int | None:
    """Return where the next message begins. Raise if a broken one lies before it."""
    if not (content := _after_padding(view, offset)):
        return None
    first, limit = content.start(), content.start() + _MAX_HEADING_BYTES
    start = _START.search(view, first, limit)
    gap = view[first : start.start() if start else limit].tobytes()
    if not start:
        # Subsetting tools that ask for one byte too many leave the next message's "G" behind.
        stray = offset > 0 and gap == b"G"
        if limit >= len(view) and _CUT_START.search(gap) and not stray:
            raise TruncatedGribError("the message is cut short inside its first section")
        if offset == 0:
            return None
    if gap.startswith(b"GRIB") or _END in gap or (not start and _after_padding(view, limit)):
        raise GribError(f"the bytes from {offset} on are the remains of a broken message")
    return start.start() if start else None


def _after_padding(view: memoryview, offset: int) -> re.Match[bytes] | None:
    end = offset + LONGEST_PADDING_BYTES + 1
    content = _NOT_PADDING.search(view, offset, end)
    if not content and end <= len(view):
        raise GribError(
            f"the zeros from byte {offset} on are over the limit of "
            f"{LONGEST_PADDING_BYTES // 2**20} MiB; is the download unfinished?"
        )
    return content


def _not_grib(data: Bytes) -> GribError:
    start = bytes(data[:60])
    if start.startswith(b"\x1f\x8b"):
        return GribError("this is not GRIB but a gzip file; unpack it first")
    if start.startswith(b"BZh"):
        return GribError("this is not GRIB but a bzip2 file; unpack it first")
    return GribError(f"this is not GRIB: it begins {start!r}" if start else "it is empty")
