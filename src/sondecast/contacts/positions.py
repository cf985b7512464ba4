"""Work out where the two ends of a contact were, and how well that is known."""

from collections.abc import Sequence
from functools import lru_cache
from math import isclose
from typing import Literal, NamedTuple

from sondecast.contacts.contact import Contact
from sondecast.physics.radio import BANDS, Band
from sondecast.sites.locators import Place, parse_place
from sondecast.sphere import GreatCircle, Position, distance_km

Spot = Literal["station", "middle", "other"]
"""The end that kept the log, the middle of the path, and the end that was worked."""

# By the length of the locator. A square is twice as wide.
_SQUARE_HEIGHTS_DEG = {4: 1, 6: 1 / 24, 8: 1 / 240, 10: 1 / 5760}
_SLACK_DEG = 1e-5

centre_of = lru_cache(maxsize=2**14)(parse_place)

_EXACT_LETTERS = 10
_BANDS = {band.name: band for band in BANDS}


class Route(NamedTuple):
    """A path on a band."""

    circle: GreatCircle
    band: Band


def ends_of(contact: Contact) -> tuple[Place | None, Place | None]:
    """Return the places of the station that kept the log, and of the one that it worked."""
    return (
        _place(contact.station_latitude, contact.station_longitude, contact.station_locator),
        _place(contact.latitude, contact.longitude, contact.locator),
    )


def set_ends(contact: Contact, here: Place | None, there: Place | None) -> None:
    """Set whichever ends are given, and the distance between the two."""
    if here:
        contact.station_latitude, contact.station_longitude, contact.station_locator = here
    if there:
        contact.latitude, contact.longitude, contact.locator = there
    measure(contact)


def measure(contact: Contact) -> Contact:
    """Set a contact's distance from its ends, and return the contact."""
    here, there = ends_of(contact)
    contact.distance_km = (
        float(distance_km(here[:2], there.latitude, there.longitude)) if here and there else None
    )
    return contact


def is_only_a_square(place: Place) -> bool:
    """Return whether a place is only a square's centre, or the middle of one of its sides."""
    centre, height_deg = centre_of(place.locator), _SQUARE_HEIGHTS_DEG[len(place.locator)]
    north, east = abs(place.latitude - centre.latitude), abs(place.longitude - centre.longitude)
    return (north == 0 and (east == 0 or isclose(east, height_deg))) or (
        east == 0 and isclose(north, height_deg / 2)
    )


def meeting_place(locators: Sequence[str]) -> Place | None:
    """Return the middle of the line that two squares share, or the corner of four.

    It has the first one's locator. Squares that do not meet give ``None``.
    """
    first, *others = map(centre_of, locators)
    height_deg = _SQUARE_HEIGHTS_DEG[len(first.locator)]
    steps = {(0, 0)} | {
        (
            round((it.latitude - first.latitude) / height_deg),
            round(((it.longitude - first.longitude + 180) % 360 - 180) / (2 * height_deg)),
        )
        for it in others
    }
    north, east = (max(each, key=abs) for each in zip(*steps, strict=True))
    is_block = steps == {(0, 0), (north, 0), (0, east), (north, east)}
    is_alike = len({*map(len, locators)}) == 1 and len(steps) == len(locators)
    if not (is_block and is_alike and max(abs(north), abs(east)) == 1):
        return None
    latitude = first.latitude + north * height_deg / 2
    return Place(latitude, first.longitude + east * height_deg, first.locator)


def is_in_square(place: Place, locator: str) -> bool:
    centre, height_deg = centre_of(locator), _SQUARE_HEIGHTS_DEG[len(locator)]
    return (
        abs(place.latitude - centre.latitude) <= height_deg / 2 + _SLACK_DEG
        and abs(place.longitude - centre.longitude) <= height_deg + _SLACK_DEG
    )


def more_exact(place: Place | None, other: Place | None) -> Place | None:
    """Return the first place, unless the other says better where within it."""
    if not (place and other):
        return place or other
    is_within = is_only_a_square(place) and other.locator.startswith(place.locator)
    return other if is_within and other != centre_of(place.locator) else place


def may_be_same(locator: str | None, other: str | None) -> bool:
    """Return whether two locators agree as far as both go. A missing one agrees with any."""
    return not (locator and other) or locator.startswith(other) or other.startswith(locator)


def route_of(contact: Contact) -> Route:
    """Return the path and band of a contact that has both ends and a scored band."""
    return Route(_circle_of(contact), _BANDS[contact.band])


def spots_of(contact: Contact) -> dict[Spot, Position]:
    """Return the positions of a contact's two ends and of the middle of its path."""
    circle = _circle_of(contact)
    latitude, longitude = map(float, circle.at(circle.length_km / 2))
    return {"station": circle.start, "middle": (latitude, longitude), "other": circle.end}


def fewest_letters(contact: Contact) -> int:
    """Return the length of the shorter locator. An end logged in degrees counts as exact."""
    ends = filter(None, ends_of(contact))
    return min(len(end.locator) if is_only_a_square(end) else _EXACT_LETTERS for end in ends)


def _place(latitude: float | None, longitude: float | None, locator: str | None) -> Place | None:
    if latitude is None or longitude is None or locator is None:
        return None
    return Place(latitude, longitude, locator)


def _circle_of(contact: Contact) -> GreatCircle:
    here, there = ends_of(contact)
    assert here
    assert there
    return GreatCircle(here[:2], there[:2])
