"""Parse places as radio operators give them: Maidenhead locators, or latitude and longitude."""

import re
from typing import NamedTuple

import maidenhead

from sondecast.errors import InputError
from sondecast.language import tr
from sondecast.sites.coordinates import LATITUDE, LONGITUDE, parse_degrees, split_position
from sondecast.sphere import signed_deg
from sondecast.text import quoted

LOCATOR = re.compile(r"[A-R]{2}[0-9]{2}(?:[A-X]{2}(?:[0-9]{2}(?:[A-X]{2})?)?)?")
_WHOLE_DEGREES = re.compile(r"([-+−]?[0-9]{1,3}) *[, ] *([-+−]?[0-9]{1,3})")


class Place(NamedTuple):
    """A position in degrees, with its locator."""

    latitude: float
    longitude: float
    locator: str
    """As it was given, or else the six characters that hold the place."""


class Square(NamedTuple):
    south: float
    west: float
    north: float
    east: float


def parse_place(text: str) -> Place:
    """Parse a locator or ``LAT,LON``. A locator, in any letter case, gives its square's centre."""
    written = text.strip()
    if written.isascii() and LOCATOR.fullmatch(written.upper()):
        latitude, longitude = maidenhead.to_location(written, center=True)
        return Place(latitude, longitude, written[:4].upper() + written[4:].lower())
    if re.fullmatch(r"[A-Za-z]{2}[A-Za-z0-9]*", written):
        raise InputError(
            tr(
                "{text} is not a locator; write two letters from A to R, two digits, and "
                "perhaps two letters from A to X, like EM13qc, or give LAT,LON",
                text=quoted(text),
            )
        )
    # In a launch list "48,76" may be one number, but here it can only be two.
    whole = _WHOLE_DEGREES.fullmatch(written)
    north, east = (whole[1], whole[2]) if whole else split_position(written, longitude_first=False)
    latitude, longitude = parse_degrees(north, LATITUDE), parse_degrees(east, LONGITUDE)
    return Place(latitude, longitude, locator_of(latitude, longitude))


def square_of(place: Place) -> Square | None:
    """Return the square of a place's locator, or ``None`` if the place is known more exactly."""
    if place[:2] != maidenhead.to_location(place.locator, center=True):
        return None
    south, west = maidenhead.to_location(place.locator)
    return Square(south, west, 2 * place.latitude - south, 2 * place.longitude - west)


def locator_of(latitude: float, longitude: float) -> str:
    # The north pole and 180° E are the far edges of the last squares, not further ones.
    row, column = min(latitude, 89.99) * 24 // 1, signed_deg(longitude) * 12 // 1
    # The library rounds, which puts a place near an edge in the next square. A centre is safe.
    return str(maidenhead.to_maiden((row + 0.5) / 24, (column + 0.5) / 12))
