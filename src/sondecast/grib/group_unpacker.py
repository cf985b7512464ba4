"""Walk the groups of complex packing, and unpack a whole field in one pass.

The kernels are compiled on first use, so the sampler can import the shared steps at no cost.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sondecast.grib.groups import MAX_WIDTH, Groups
from sondecast.grib.jit import (
    MAX_READ_BITS,
    OCTETS,
    Array,
    Integers,
    Octets,
    bits_ending_at,
    index,
    inlined,
    kernel,
)

Scaling = tuple[float, float, float]
Values = NDArray[np.floating[Any]]

# Differences wait in a buffer that fits the first-level cache, so that each loop stays simple.
_BUFFER = 2048
STRIDE = 8


@inlined
def read_group(octets: Octets, groups: Groups, number: int) -> tuple[int, int, int]:
    """Return the reference, width and length of a group. The first is number 1."""
    reference = bits_ending_at(
        octets, groups.references_at + number * groups.reference_bits, groups.reference_bits
    )
    width = bits_ending_at(octets, groups.widths_at + number * groups.width_bits, groups.width_bits)
    length = groups.least_length + groups.length_step * bits_ending_at(
        octets, groups.lengths_at + number * groups.length_bits, groups.length_bits
    )
    if number == groups.count_of_groups:
        length = groups.last_length
    return reference, groups.least_width + width, length


@inlined
def overruns(groups: Groups, position: int, bit: int, width: int, length: int) -> bool:
    """Return whether a group is too wide, or runs past the field's values or its bytes."""
    return (
        (width > MAX_WIDTH)
        | (position + length > groups.values)
        | (bit + width * length > groups.end)
    )


@inlined
def is_marked_missing(groups: Groups, reference: int, width: int, packed: int) -> bool:
    """Return whether a packed value is one of the codes that mean "missing"."""
    if width == 0:
        return reference >= (1 << groups.reference_bits) - groups.missing_markers
    return packed >= (1 << width) - groups.missing_markers


@inlined
def advance(groups: Groups, seen: int, value: int, slope: int, coded: int) -> tuple[int, int]:
    """Undo the differencing for one more value, when ``seen`` values have gone before."""
    if groups.order == 0:
        return coded, 0
    if seen == 0:
        return groups.first, 0
    if groups.order == 1:
        return value + coded + groups.least_difference, 0
    if seen == 1:
        return groups.second, groups.second - groups.first
    slope += coded + groups.least_difference
    return value + slope, slope


def unpack(octets: Octets, groups: Groups, scaling: Scaling, out: Values) -> bool:
    """Fill ``out`` with (X·binary + reference)·decimal. Return whether the groups add up."""
    waiting = np.empty(_BUFFER + STRIDE, np.int64)
    return bool(_compiled_for(out.dtype)(octets, groups, scaling, out, waiting))


def leading_groups(octets: Octets, groups: Groups, values: int) -> Groups:
    """Return the groups that hold the first ``values``: none, if the tables do not add up."""
    count, length, total, end = _compiled_measure()(octets, groups, values)
    return groups._replace(count_of_groups=count, last_length=length, values=total, end=end)


@cache
def _compiled_measure() -> Any:
    return kernel(OCTETS, Groups, int)(_measure)


def _measure(octets: Octets, groups: Groups, values: int) -> tuple[int, int, int, int]:
    """Return the number and length of the group that reaches ``values``, and where it ends."""
    position, bit, found = 0, groups.packed_at, (0, 0, 0, 0)
    for number in range(1, groups.count_of_groups + 1):
        _, width, length = read_group(octets, groups, number)
        if overruns(groups, position, bit, width, length):
            return 0, 0, 0, 0
        position += length
        bit += width * length
        if not found[0] and position >= values:
            found = number, length, position, bit
    return found if position == groups.values else (0, 0, 0, 0)


@cache
def _compiled_for(dtype: np.dtype[Any]) -> Any:
    return kernel(OCTETS, Groups, Scaling, Array(dtype), Array(np.int64))(_unpack)


@inlined
def spread(
    octets: Octets, bit: int, width: int, count: int, base: int, into: Integers, at: int
) -> None:
    """Write ``base`` plus each packed value. Up to seven more slots may be overwritten."""
    reach = STRIDE * width
    if reach <= 2 * MAX_READ_BITS and bit + width * count + reach <= 8 * len(octets):
        # Whole strides mispredict far fewer branches than one loop per short group.
        mask, half = (1 << width) - 1, STRIDE // 2
        for start in range(at, at + count, STRIDE):
            front = bits_ending_at(octets, bit + half * width, half * width)
            bit += reach
            back = bits_ending_at(octets, bit, half * width)
            for lane in range(half):
                shift = (half - 1 - lane) * width
                into[index(start + lane)] = base + ((front >> shift) & mask)
            for lane in range(half):
                shift = (half - 1 - lane) * width
                into[index(start + half + lane)] = base + ((back >> shift) & mask)
    else:
        for slot in range(count):
            into[index(at + slot)] = base + bits_ending_at(octets, bit + (slot + 1) * width, width)


@inlined
def _flush(
    waiting: Integers,
    count: int,
    order: int,
    value: int,
    slope: int,
    scaling: Scaling,
    out: Values,
    at: int,
) -> tuple[int, int]:
    """Undo the differencing of the waiting values, write them out, and return the new state."""
    if order == 2:
        for slot in range(count):
            slope += waiting[index(slot)]
            value += slope
            waiting[index(slot)] = value
    elif order == 1:
        for slot in range(count):
            value += waiting[index(slot)]
            waiting[index(slot)] = value
    binary, reference, decimal = scaling
    for slot in range(count):
        out[index(at + slot)] = (waiting[index(slot)] * binary + reference) * decimal
    return value, slope


def _unpack(
    octets: Octets, groups: Groups, scaling: Scaling, out: Values, waiting: Integers
) -> bool:
    binary, offset, decimal = scaling
    position = seen = value = slope = held = 0
    bit = groups.packed_at
    for number in range(1, groups.count_of_groups + 1):
        reference, width, length = read_group(octets, groups, number)
        if overruns(groups, position, bit, width, length):
            return False
        if seen < groups.order or groups.missing_markers:
            for _ in range(length):
                bit += width
                packed = bits_ending_at(octets, bit, width)
                if is_marked_missing(groups, reference, width, packed):
                    out[position] = np.nan
                else:
                    value, slope = advance(groups, seen, value, slope, reference + packed)
                    seen += 1
                    out[position] = (value * binary + offset) * decimal
                position += 1
            continue
        while length:
            count = min(length, _BUFFER - held)
            spread(octets, bit, width, count, reference + groups.least_difference, waiting, held)
            bit += count * width
            position += count
            held += count
            length -= count
            if held == _BUFFER:
                value, slope = _flush(
                    waiting, held, groups.order, value, slope, scaling, out, position - held
                )
                held = 0
    _flush(waiting, held, groups.order, value, slope, scaling, out, position - held)
    return position == groups.values
