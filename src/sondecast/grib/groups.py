"""Read and check the header of complex packing (5.2 and 5.3), before any kernel trusts it.

It is apart from the kernels so that reading headers loads none of them.
"""

from typing import NamedTuple

from sondecast.grib.framing import GribError, signed, unsigned

MAX_WIDTH = 32
MISSING = -(2**62)
"""What the sampling kernel gives for a value marked missing inside the packing."""


class Groups(NamedTuple):
    """Where the tables of complex packing lie, in bits from the start of the message."""

    values: int
    count_of_groups: int
    references_at: int
    reference_bits: int
    widths_at: int
    width_bits: int
    least_width: int
    lengths_at: int
    length_bits: int
    least_length: int
    length_step: int
    last_length: int
    packed_at: int
    end: int
    missing_markers: int
    """How many of the highest codes of a group mean "missing": 0, 1 or 2."""
    order: int
    """Of the spatial differencing: 0, 1 or 2."""
    first: int
    second: int
    least_difference: int


def read_groups(section: memoryview, payload: memoryview, payload_at: int) -> Groups | None:
    """Return where the tables lie, or ``None`` to leave a rare variant to ecCodes.

    ``payload_at`` is the payload's offset in the message, in bytes.
    """
    differenced = unsigned(section, 10, 2) == 3
    order, size = (unsigned(section, 48), unsigned(section, 49)) if differenced else (0, 0)
    values, count = unsigned(section, 6, 4), unsigned(section, 32, 4)
    table_bits = [unsigned(section, octet) for octet in (20, 37, 47)]
    markers = unsigned(section, 23)
    if order > 2 or markers > 2 or count > values + 1 or max(table_bits) > 60:
        raise GribError("the complex packing's header is impossible")
    if max(table_bits) > MAX_WIDTH or (order and not 0 < size <= 4):
        return None

    starts = [8 * (payload_at + (size * (order + 1) if order else 0))]
    for bits in table_bits:
        starts.append(starts[-1] + 8 * -(-count * bits // 8))
    end = 8 * (payload_at + len(payload))
    if starts[-1] > end:
        raise GribError("the data section is too short for its groups")
    return Groups(
        values=values,
        count_of_groups=count,
        references_at=starts[0],
        reference_bits=table_bits[0],
        widths_at=starts[1],
        width_bits=table_bits[1],
        least_width=unsigned(section, 36),
        lengths_at=starts[2],
        length_bits=table_bits[2],
        least_length=unsigned(section, 38, 4),
        length_step=unsigned(section, 42),
        last_length=unsigned(section, 43, 4),
        packed_at=starts[3],
        end=end,
        missing_markers=markers,
        order=order,
        first=unsigned(payload, 1, size) if order else 0,
        second=unsigned(payload, 1 + size, size) if order == 2 else 0,
        least_difference=signed(payload, 1 + order * size, size) if order else 0,
    )
