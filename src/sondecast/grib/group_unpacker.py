"""A whole field from complex packing, in one pass over the groups."""

from functools import cache
from typing import Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from sondecast.grib.bits import MAX_READ_BITS, OCTETS, Integers, Octets, bits_ending_at, index
from sondecast.grib.group_walk import GROUPS, advance, is_marked_missing, overruns, read_group
from sondecast.grib.groups import Groups
from sondecast.grib.jit import inlined, kernel

Scaling = tuple[float, float, float]
Values = NDArray[np.floating[Any]]

# Differences wait in a buffer that fits the first-level cache, so that each loop stays simple.
_BUFFER = 2048
_STRIDE = 8


def unpack(octets: Octets, groups: Groups, scaling: Scaling, out: Values) -> bool:
    """Fill ``out`` with (X·binary + reference)·decimal. False when the groups do not add up."""
    return bool(_compiled_for(out.dtype)(octets, groups, scaling, out))


@cache
def _compiled_for(dtype: np.dtype[Any]) -> Any:
    scaling = types.UniTuple(types.float64, 3)
    return kernel((OCTETS, GROUPS, scaling, from_dtype(dtype)[::1]))(_unpack)


@inlined
def _spread(
    octets: Octets, bit: int, width: int, count: int, base: int, into: Integers, at: int
) -> None:
    """Write ``base`` plus each packed value. Up to seven more slots may be overwritten."""
    reach = _STRIDE * width
    if reach <= 2 * MAX_READ_BITS and bit + width * count + reach <= 8 * len(octets):
        # Whole strides mispredict far fewer branches than one loop per short group.
        mask, half = (1 << width) - 1, _STRIDE // 2
        for start in range(at, at + count, _STRIDE):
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


def _unpack(octets: Octets, groups: Groups, scaling: Scaling, out: Values) -> bool:
    binary, offset, decimal = scaling
    waiting = np.empty(_BUFFER + _STRIDE, np.int64)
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
            _spread(octets, bit, width, count, reference + groups.least_difference, waiting, held)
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
