"""The steps through complex packing that its sampling and unpacking kernels share."""

from numba import types

from sondecast.grib.bits import Octets, bits_ending_at
from sondecast.grib.groups import MAX_WIDTH, Groups
from sondecast.grib.jit import inlined

GROUPS = types.NamedUniTuple(types.int64, len(Groups._fields), Groups)


@inlined
def read_group(octets: Octets, groups: Groups, number: int) -> tuple[int, int, int]:
    """The reference, width and length of a group. The first is number 1."""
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
    """The one bounds check that a group needs."""
    return (
        (width > MAX_WIDTH)
        | (position + length > groups.values)
        | (bit + width * length > groups.end)
    )


@inlined
def is_marked_missing(groups: Groups, reference: int, width: int, packed: int) -> bool:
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
