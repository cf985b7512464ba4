"""Header integers, addressed as the WMO manual addresses them: by octet number, from 1."""

from sondecast.grib.errors import GribError

Bytes = bytes | memoryview


def unsigned(section: Bytes, octet: int, size: int = 1) -> int:
    if octet + size - 1 > len(section):
        raise GribError("a header section is too short for its template")
    return int.from_bytes(section[octet - 1 : octet - 1 + size])


def signed(section: Bytes, octet: int, size: int = 1) -> int:
    """GRIB writes negative numbers as sign and magnitude, not in two's complement."""
    value, sign = unsigned(section, octet, size), 1 << (8 * size - 1)
    return sign - value if value & sign else value


def is_missing(section: Bytes, octet: int, size: int = 1) -> bool:
    return unsigned(section, octet, size) == (1 << 8 * size) - 1


def scaled(section: Bytes, octet: int) -> float | None:
    """A one-octet decimal scale factor and the four-octet value that follows it."""
    if is_missing(section, octet + 1, 4):
        return None
    factor = 0 if is_missing(section, octet) else signed(section, octet)
    value = signed(section, octet + 1, 4)
    return float(value / 10**factor if factor > 0 else value * 10**-factor)
