"""Checks on a payload that ecCodes will read. It trusts counts, and invents what is lacking."""

from sondecast.grib.errors import GribError
from sondecast.grib.octets import unsigned

IEEE, JPEG_2000, PNG, CCSDS = 4, 40, 41, 42

_IEEE_BYTES = {1: 4, 2: 8, 3: 16}
_CODESTREAM_START = b"\xff\x4f\xff\x51"
# Neither deflate over one-bit pixels nor CCSDS's runs of zero blocks can do better.
_MAX_VALUES_PER_BYTE = 10_000


def check_size(section: memoryview, payload: memoryview) -> None:
    """Raise unless ``payload`` can hold as many values as ``section`` (5) declares."""
    count, template = unsigned(section, 6, 4), unsigned(section, 10, 2)
    if template == IEEE:
        _require_room(count * _IEEE_BYTES.get(unsigned(section, 12), 4) <= len(payload))
    if template not in (JPEG_2000, PNG, CCSDS) or unsigned(section, 20) == 0:
        return
    if template != JPEG_2000:
        _require_room(count <= _MAX_VALUES_PER_BYTE * len(payload))
    pixels = _pixels(template, payload)
    if pixels not in (None, count):
        raise GribError(f"the image has {pixels:,} pixels for {count:,} values")


def _pixels(template: int, image: memoryview) -> int | None:
    if template == PNG:
        _require_room(len(image) >= 24)
        return unsigned(image, 17, 4) * unsigned(image, 21, 4)
    if template == JPEG_2000 and image[:4] == _CODESTREAM_START:
        _require_room(len(image) >= 24)
        right, bottom, left, top = (unsigned(image, octet, 4) for octet in (9, 13, 17, 21))
        return (right - left) * (bottom - top)
    return None


def _require_room(enough: bool) -> None:
    if not enough:
        raise GribError("the data section is too short for its values")
