"""Where the two ends of a contact were."""

from functools import lru_cache

from sondecast.contacts.contact import Contact
from sondecast.physics.path import distance_km
from sondecast.sites.locators import Place, parse_place

# By the length of the locator. A square is twice as wide.
_SQUARE_HEIGHTS_DEG = {4: 1, 6: 1 / 24, 8: 1 / 240, 10: 1 / 5760}
_SLACK_DEG = 1e-5

centre_of = lru_cache(maxsize=2**14)(parse_place)


def ends_of(contact: Contact) -> tuple[Place | None, Place | None]:
    """The station that kept the log, and the one that it worked."""
    return (
        _place(contact.station_latitude, contact.station_longitude, contact.station_locator),
        _place(contact.latitude, contact.longitude, contact.locator),
    )


def set_ends(contact: Contact, here: Place | None, there: Place | None) -> None:
    if here:
        contact.station_latitude, contact.station_longitude, contact.station_locator = here
    if there:
        contact.latitude, contact.longitude, contact.locator = there
    if here and there:
        contact.distance_km = float(distance_km(here[:2], there.latitude, there.longitude))


def is_only_a_square(place: Place) -> bool:
    return place == centre_of(place.locator)


def is_in_square(place: Place, locator: str) -> bool:
    centre, height_deg = centre_of(locator), _SQUARE_HEIGHTS_DEG[len(locator)]
    return (
        abs(place.latitude - centre.latitude) <= height_deg / 2 + _SLACK_DEG
        and abs(place.longitude - centre.longitude) <= height_deg + _SLACK_DEG
    )


def more_exact(place: Place | None, other: Place | None) -> Place | None:
    """The first, unless the other says better where within it."""
    if not (place and other):
        return place or other
    is_within = is_only_a_square(place) and other.locator.startswith(place.locator)
    return other if is_within else place


def may_be_same(locator: str | None, other: str | None) -> bool:
    return not (locator and other) or locator.startswith(other) or other.startswith(locator)


def _place(latitude: float | None, longitude: float | None, locator: str | None) -> Place | None:
    if latitude is None or longitude is None or locator is None:
        return None
    return Place(latitude, longitude, locator)
