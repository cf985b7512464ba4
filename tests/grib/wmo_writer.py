"""Messages written straight from the WMO templates, for the cases that ecCodes cannot write."""

import struct
import zlib

import numpy as np

NO_BITMAP, BITMAP_AS_BEFORE = b"\0\0\0\6\6\xff", b"\0\0\0\6\6\xfe"


def octets(value, size=1):
    """Sign and magnitude."""
    value = int(value)
    return (value if value >= 0 else 1 << 8 * size - 1 | -value).to_bytes(size)


def packed(values, widths):
    """Numbers end to end, padded to a whole octet."""
    values = np.asarray(values, ">u8").reshape(-1, 1)
    widths = np.broadcast_to(widths, len(values))
    bits = np.unpackbits(values.view(np.uint8), axis=1)
    return np.packbits(bits[np.arange(64) >= 64 - widths[:, None]]).tobytes()


def section(number, *parts):
    body = b"".join(parts)
    return octets(5 + len(body), 4) + octets(number) + body


def message(*sections):
    body = b"".join(sections)
    return b"GRIB\0\0\0\2" + octets(20 + len(body), 8) + body + b"7777"


def sections_of(data):
    """The sections of an edition 2 message with one field, by number."""
    found, at = {}, 16
    while at < len(data) - 4:
        length = int.from_bytes(data[at : at + 4])
        found[data[at + 4]] = data[at : at + length]
        at += length
    return found


def edited(data, number, octet, value, size=1):
    """The same one-field message, with a header number overwritten."""
    parts = sections_of(data)
    old = parts[number]
    parts[number] = old[: octet - 1] + octets(value, size) + old[octet - 1 + size :]
    return message(*parts.values())


def with_payload(data, payload):
    return message(*(sections_of(data) | {7: section(7, payload)}).values())


def identification():
    return section(1, octets(7, 2), octets(0, 2), b"\2\1\1", octets(2026, 2), b"\7\1\6\0\0\0\1")


def grid(rows, columns):
    """Template 3.0: 0.01° cells, east and south from 50 N 10 E."""
    first = octets(50_000_000, 4), octets(10_000_000, 4)
    last = octets(50_010_000 - 10_000 * rows, 4), octets(9_990_000 + 10_000 * columns, 4)
    head = b"\0", octets(rows * columns, 4), bytes(4), b"\6", bytes(15)
    size = octets(columns, 4), octets(rows, 4), bytes(8)
    return section(3, *head, *size, *first, b"\x30", *last, octets(10_000, 4) * 2, b"\0")


def product(number=0):
    """Template 4.0: parameter 0.0.``number`` at 2 m, 3 hours into the run."""
    step, level = b"\1" + octets(3, 4), b"\x67\0" + octets(2, 4)
    return section(4, bytes(5), octets(number), b"\2", bytes(5), step, level, b"\xff" * 6)


def bitmap(present):
    return NO_BITMAP if present is None else section(6, b"\0", np.packbits(present).tobytes())


def field(shape, data, present=None):
    """A whole message around the sections 5 and 7 in ``data``."""
    return message(identification(), grid(*shape), product(), data[0], bitmap(present), data[1])


def _representation(count, template, bits, scaling, *rest):
    reference, binary, decimal = scaling
    scale = struct.pack(">f", reference), octets(binary, 2), octets(decimal, 2)
    return section(5, octets(count, 4), octets(template, 2), *scale, octets(bits), b"\0", *rest)


def simple(coded, bits, scaling=(0, 0, 0)):
    """Templates 5.0 and 7.0. ``scaling`` is R, E and D."""
    return _representation(len(coded), 0, bits, scaling), section(7, packed(coded, bits))


def png(coded, bits, scaling=(0, 0, 0)):
    """Templates 5.41 and 7.41. ecCodes cannot write an image that does not shrink."""

    def chunk(content):
        return octets(len(content) - 4, 4) + content + octets(zlib.crc32(content), 4)

    rows, columns = coded.shape
    depth, colour = {24: (8, 2), 32: (8, 6)}.get(bits, (bits, 0))
    header = b"IHDR" + struct.pack(">IIBB3x", columns, rows, depth, colour)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + packed(row, bits) for row in coded))
    image = b"\x89PNG\r\n\x1a\n", chunk(header), chunk(pixels), chunk(b"IEND")
    return _representation(coded.size, 41, bits, scaling), section(7, *image)


def grouped(coded, lengths, order=0, scaling=(0, 0, 0), marks=None, markers=0, size=None):
    """Templates 5.2 and 5.3, in groups of these lengths.

    ``marks`` is 1 or 2 at a primary or secondary missing value, and ``markers`` how many of those
    two kinds the message declares. ``size`` is the octets given to each first value.
    """
    marks = np.zeros(len(coded), int) if marks is None else marks
    real = np.asarray(coded, np.int64)[marks == 0]
    stream, extras = np.zeros(len(coded), np.int64), b""
    if order:
        differences = np.diff(real, order)
        least = differences.min() if len(differences) else 0
        firsts = [*real[:order], 0, 0][:order]
        size = size or max(int(abs(n)).bit_length() for n in (*firsts, least)) // 8 + 1
        extras = b"".join(octets(n, size) for n in (*firsts, least))
        real = np.r_[np.zeros(order, np.int64), differences - least][: len(real)]
    stream[marks == 0] = real

    references, widths, codes = [], [], []
    cuts = np.cumsum(lengths)[:-1]
    for values, kinds in zip(np.split(stream, cuts), np.split(marks, cuts), strict=True):
        real = values[kinds == 0]
        low, high = (int(real.min()), int(real.max())) if len(real) else (0, 0)
        uniform = low == high and len(set(kinds)) <= 1
        width = 0 if uniform else (high - low + markers).bit_length()
        references.append(-int(kinds[0]) if uniform and kinds.any() else low)
        widths.append(width)
        codes.append(np.where(kinds, (1 << width) - kinds, values - low) * (width > 0))
    bits = max(max(references) + markers, markers).bit_length()
    references = [n if n >= 0 else (1 << bits) + n for n in references]

    least_width, least_length = min(widths), min(lengths[:-1], default=0)
    spans = np.r_[np.subtract(lengths[:-1], least_length), 0].astype(int)
    step = int(np.gcd.reduce(spans))
    step = step if 0 < step < 256 else 1
    width_bits = (max(widths) - least_width).bit_length()
    length_bits = int(spans.max() // step).bit_length()
    header = (
        *(b"\1", octets(markers), struct.pack(">ff", 9.999e20, 9.998e20), octets(len(lengths), 4)),
        *(octets(least_width), octets(width_bits), octets(least_length, 4), octets(step)),
        *(octets(lengths[-1], 4), octets(length_bits), bytes([order, size] if order else [])),
    )
    payload = (
        extras,
        packed(references, bits),
        packed(np.subtract(widths, least_width), width_bits),
        packed(spans // step, length_bits),
        packed(np.concatenate(codes), np.repeat(widths, lengths)),
    )
    representation = _representation(len(coded), 3 if order else 2, bits, scaling, *header)
    return representation, section(7, *payload)


def group_lengths(random, count, longest):
    ends = np.cumsum(random.integers(1, longest + 1, count))
    return np.diff(np.r_[0, ends[ends < count], count])
