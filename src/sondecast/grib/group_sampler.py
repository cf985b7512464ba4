"""Read single points from complex packing, without unpacking the values between them.

Under second-order differencing, K differences e₁…e_K move the state (value, slope) by
value += K·slope + Σ (K − k + 1)·e_k and slope += Σ e_k. Both sums are linear in the packed bits,
so a table gives them for a whole byte at once, whatever the width of the values in it.
"""

import numpy as np

from sondecast.grib.group_unpacker import (
    STRIDE,
    advance,
    is_marked_missing,
    overruns,
    spread,
)
from sondecast.grib.groups import MAX_WIDTH, MISSING, Groups
from sondecast.grib.jit import (
    INTEGERS,
    MAX_READ_BITS,
    OCTETS,
    Array,
    Integers,
    Octets,
    bits_ending_at,
    helper,
    index,
    inlined,
    kernel,
)

_READ_BYTES = MAX_READ_BITS // 8
_ROW = _READ_BYTES * 256
_LOW_HALF = 0xFFFFFFFF

# The groups' three tables are unpacked a batch at a time, which is quicker than entry by entry.
_BATCH = 256
_REFERENCES, _WIDTHS, _LENGTHS, _TABLES_END = (row * (_BATCH + STRIDE) for row in range(4))


def _sum_table() -> Integers:
    """Return ``weighted sum << 32 | plain sum``, by width, byte of the word and its content."""
    widths = np.arange(MAX_WIDTH + 1).clip(1)[:, None]
    from_last, place = np.divmod(np.arange(MAX_READ_BITS), widths)
    bit_worth = (((from_last + 1) << 32) + 1) << place
    byte_bits = (np.arange(256) >> np.arange(8)[:, None]) & 1
    table: Integers = bit_worth.reshape(-1, 8) @ byte_bits
    return table.ravel()


_SUMS = _sum_table()
_VALUES_PER_READ = MAX_READ_BITS // np.arange(MAX_WIDTH + 1).clip(1)
_BITS_PER_READ = _VALUES_PER_READ * np.arange(MAX_WIDTH + 1)


def sample(octets: Octets, groups: Groups, positions: Integers, out: Integers) -> bool:
    """Fill ``out`` for ascending positions. Return whether the groups add up to the field."""
    return _sample(octets, groups, _SUMS, positions, out, np.empty(_TABLES_END, np.int64))


@inlined
def _read_tables(octets: Octets, groups: Groups, first: int, count: int, tables: Integers) -> None:
    """Unpack the references, widths and lengths of the ``count`` groups after the ``first``."""
    for row, at, bits, least in (
        (_REFERENCES, groups.references_at, groups.reference_bits, 0),
        (_WIDTHS, groups.widths_at, groups.width_bits, groups.least_width),
        (_LENGTHS, groups.lengths_at, groups.length_bits, groups.least_length),
    ):
        spread(octets, at + first * bits, bits, count, least, tables, row)
    if groups.length_step != 1:
        for slot in range(_LENGTHS, _LENGTHS + count):
            steps = tables[index(slot)] - groups.least_length
            tables[index(slot)] = groups.least_length + groups.length_step * steps
    if first + count == groups.count_of_groups:
        tables[index(_LENGTHS + count - 1)] = groups.last_length


@inlined
def _group(tables: Integers, slot: int) -> tuple[int, int, int]:
    """Return the reference, width and length of one of the batch's groups."""
    return tables[index(slot)], tables[index(_WIDTHS + slot)], tables[index(_LENGTHS + slot)]


@inlined
def _sums_of(word: int, sums: Integers, width: int) -> tuple[int, int]:
    both = 0
    for byte in range(_READ_BYTES):
        both += sums[index(_ROW * width) + index(256 * byte + ((word >> 8 * byte) & 255))]
    return both & _LOW_HALF, (both >> 32) & _LOW_HALF


@helper
def _leap(
    octets: Octets,
    groups: Groups,
    sums: Integers,
    tables: Integers,
    slots: tuple[int, int],
    bit: int,
    room: int,
) -> tuple[int, int, int, int, int]:
    """Pass over the sound groups among ``slots`` that fit within ``room`` values.

    Return the next slot and bit, how many values were passed, and their plain and weighted sums.
    Nearly all of a sample's time goes here, and a loop of its own stays in the registers.
    """
    slot, stop = slots
    passed = total = moment = 0
    doubled = 0  # Twice what the references take from the weighted sum.
    while slot < stop:
        reference, width, length = _group(tables, slot)
        unread = width * length
        if (passed + length > room) | (width > MAX_WIDTH) | (bit + unread > groups.end):
            break
        # K is not known yet, so values are weighted as if it were 0. The end makes up for that.
        total += reference * length
        doubled += reference * length * (2 * passed + length - 1)
        slot, passed, bit = slot + 1, passed + length, bit + unread
        # From the group's end backwards, as the table weighs a word's values from its last.
        end_bit, end = bit, passed
        most, most_bits = _VALUES_PER_READ[index(width)], _BITS_PER_READ[index(width)]
        while unread > most_bits:
            plain, weighted = _sums_of(bits_ending_at(octets, end_bit, most_bits), sums, width)
            total += plain
            moment += weighted - plain * end
            unread, end_bit, end = unread - most_bits, end_bit - most_bits, end - most
        plain, weighted = _sums_of(bits_ending_at(octets, end_bit, unread), sums, width)
        total += plain
        moment += weighted - plain * end
    doubled -= groups.least_difference * passed * (passed + 1)
    moment += total * passed - (doubled >> 1)
    return slot, bit, passed, total + groups.least_difference * passed, moment


@kernel(OCTETS, Groups, INTEGERS, INTEGERS, Array(np.int64), Array(np.int64))
def _sample(
    octets: Octets,
    groups: Groups,
    sums: Integers,
    positions: Integers,
    out: Integers,
    tables: Integers,
) -> bool:
    position = seen = value = slope = found = 0
    bit = groups.packed_at
    for first in range(0, groups.count_of_groups, _BATCH):
        slot, count = 0, min(_BATCH, groups.count_of_groups - first)
        _read_tables(octets, groups, first, count, tables)
        while slot < count and found < len(positions):
            if seen >= groups.order and not groups.missing_markers:
                slot, bit, passed, plain, weighted = _leap(
                    octets, groups, sums, tables, (slot, count), bit, positions[found] - position
                )
                position += passed
                value += passed * slope + weighted if groups.order == 2 else plain
                slope += plain
                if slot == count:
                    break

            reference, width, length = _group(tables, slot)
            if overruns(groups, position, bit, width, length):
                return False
            for _ in range(length):
                bit += width
                packed = bits_ending_at(octets, bit, width)
                missing = is_marked_missing(groups, reference, width, packed)
                if not missing:
                    value, slope = advance(groups, seen, value, slope, reference + packed)
                    seen += 1
                if found < len(positions) and position == positions[found]:
                    out[found] = MISSING if missing else value
                    found += 1
                position += 1
            slot += 1

        # GRIB has no checksum, but a damaged table rarely still adds up, and finishing it is cheap.
        for rest in range(slot, count):
            _, width, length = _group(tables, rest)
            position += length
            bit += width * length
    return position == groups.values and bit <= groups.end
