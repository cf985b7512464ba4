"""Where a contact's stations were, and how well that is known."""

from typing import NamedTuple

from sondecast.contacts.backfill.records import Spot
from sondecast.contacts.contact import Contact
from sondecast.contacts.positions import ends_of, is_only_a_square
from sondecast.physics.path import GreatCircle
from sondecast.physics.path.geometry import Position
from sondecast.physics.radio import BANDS, Band

_EXACT_LETTERS = 10
_BANDS = {band.name: band for band in BANDS}


class Route(NamedTuple):
    circle: GreatCircle
    band: Band


def route_of(contact: Contact) -> Route:
    """Of a contact that is in scope."""
    return Route(circle_of(contact), _BANDS[contact.band])


def circle_of(contact: Contact) -> GreatCircle:
    here, there = ends_of(contact)
    assert here
    assert there
    return GreatCircle(here[:2], there[:2])


def spots_of(contact: Contact) -> dict[Spot, Position]:
    circle = circle_of(contact)
    latitude, longitude = map(float, circle.at(circle.length_km / 2))
    return {"station": circle.start, "middle": (latitude, longitude), "other": circle.end}


def fewest_letters(contact: Contact) -> int:
    """The length of the shorter locator. An end that was logged in degrees counts as exact."""
    ends = filter(None, ends_of(contact))
    return min(len(end.locator) if is_only_a_square(end) else _EXACT_LETTERS for end in ends)
