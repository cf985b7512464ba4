"""Tell which records are of the same contact, and merge what they say.

The records may be from different logs, or from one log before and after it was edited.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from sondecast.clock import HOUR_S
from sondecast.contacts.adif_spec import KINDS_OF_MODE, kind_of_mode
from sondecast.contacts.contact import Contact, base_call, other_fields_of, other_fields_text
from sondecast.contacts.positions import ends_of, may_be_same, measure, more_exact, set_ends

Minute = tuple[str, str, int]

_END = ("locator", "latitude", "longitude", "grids")
_FILLED_IN = (
    *("frequency_mhz", "mode", "station", "station_altitude_m", "altitude_m", "power_w"),
    *("declared_propagation", "report_sent", "report_received", "comment"),
)
# Fields that make sense only together are corrected together.
_FACTS = (
    *((name,) for name in ("at_s", "call", "other_fields", *_FILLED_IN[2:])),
    ("band", "frequency_mhz"),
    ("mode", "submode"),
    _END,
    tuple(f"station_{name}" for name in _END),
)

_SLIP_S, _FARTHEST_ZONE_S = 75 * 60, 14 * HOUR_S
# Keeps the work in proportion for a log that has thousands of contacts in one minute.
_MOST_TRIED = 200
_SURE_RULES = 3


class Comparison(NamedTuple):
    pairs: list[tuple[Contact, Contact]]
    """Each as it was and as it is: the same contact, or a correction of it."""
    gone: list[Contact]
    new: list[Contact]
    is_sure: bool
    """Whether any line is surely the same contact in both."""


class _Rule(NamedTuple):
    key: Callable[[Contact], Hashable]
    fits: Callable[[Contact, Contact], bool]


def minute_of(contact: Contact) -> Minute:
    """Return the call, band and minute, which all records of one contact share."""
    return contact.call, contact.band, contact.at_s // 60


def same_among(alike: Iterable[Contact], contact: Contact) -> Contact | None:
    """Return the record of the same contact, from among those of its minute.

    A rover on a grid line is worked twice in one minute, in two squares.
    """
    return next((it for it in alike if not _conflicts(it, contact)), None)


def complete(contact: Contact, again: Contact) -> None:
    """Fill in what a contact lacks from another record of it. Nothing that it has is overruled."""
    if contact.mode in KINDS_OF_MODE and again.mode and again.mode not in KINDS_OF_MODE:
        is_alike = kind_of_mode(again.mode) == kind_of_mode(contact.mode)
        contact.mode = again.mode if is_alike else contact.mode
    for name in _FILLED_IN:
        if getattr(contact, name) is None and (
            name != "frequency_mhz" or contact.band == again.band
        ):
            setattr(contact, name, getattr(again, name))
    if contact.mode == again.mode:
        contact.submode = contact.submode or again.submode
    if may_be_same(contact.locator, again.locator):
        contact.grids = contact.grids or again.grids
    if may_be_same(contact.station_locator, again.station_locator):
        contact.station_grids = contact.station_grids or again.station_grids
    if again.other_fields not in (None, contact.other_fields):
        contact.other_fields = other_fields_text(other_fields_of(again) | other_fields_of(contact))
    set_ends(contact, *map(more_exact, ends_of(contact), ends_of(again)))


def merged(first: Contact, *others: Contact) -> Contact:
    """Merge records of one contact into a new one. Where they differ, the earlier counts."""
    contact = replace(first)
    for other in others:
        complete(contact, other)
    return contact


def revised(contact: Contact, before: Contact, after: Contact, *others: Contact) -> Contact:
    """Return a contact with one log's changes. What that log has dropped comes from the others."""
    newest, changes = msgspec.structs.asdict(merged(after, *others)), dict[str, Any]()
    for names in _FACTS:
        if attrgetter(*names)(before) != attrgetter(*names)(after):
            changes |= {name: newest[name] for name in names}
    return measure(replace(contact, **changes))


def inputs_of_backfill(contact: Contact) -> object:
    """Return the values that a contact's findings rest on, to compare for a change."""
    heights = contact.station_altitude_m, contact.altitude_m
    return minute_of(contact)[1:], ends_of(contact), heights, contact.declared_propagation


def compare(old: Sequence[Contact], new: Sequence[Contact], is_own: bool = True) -> Comparison:
    """Pair each line of a log as it is now with the line that it was before.

    Unless ``old`` is known to be the same file's, no correction is looked for until one line is
    surely the same.
    """
    pairs, gone, added = list[tuple[Contact, Contact]](), [*old], [*new]
    is_sure = False
    for number, rule in enumerate(_RULES):
        if not (gone and added) or (number == _SURE_RULES and not (is_own or pairs)):
            break
        pairs += (found := [*_paired(gone, added, rule)])
        is_sure |= bool(found) and number < _SURE_RULES
        taken = {id(each) for pair in found for each in pair}
        gone, added = ([it for it in side if id(it) not in taken] for side in (gone, added))
    return Comparison(pairs, gone, added, is_sure)


def _conflicts(one: Contact, other: Contact) -> set[str]:
    """Return which of the station, the kind of mode and the two locators disagree."""
    stations = {base_call(it.station) for it in (one, other) if it.station}
    modes = {kind_of_mode(it.mode) for it in (one, other) if it.mode}
    differs = {
        "station": len(stations) > 1,
        "mode": len(modes) > 1,
        "locator": not may_be_same(one.locator, other.locator),
        "station_locator": not may_be_same(one.station_locator, other.station_locator),
    }
    return {name for name, does in differs.items() if does}


def _is_same(old: Contact, new: Contact) -> bool:
    return not _conflicts(old, new)


def _is_one_stations(old: Contact, new: Contact) -> bool:
    """Return whether one station could have logged both: not under another call elsewhere."""
    return not _conflicts(old, new) >= {"station", "station_locator"}


def _is_retimed(old: Contact, new: Contact) -> bool:
    """Return whether the time was corrected for a slip or a time zone, but not by whole days."""
    apart_s = abs(old.at_s - new.at_s)
    is_zone = apart_s <= _FARTHEST_ZONE_S and (old.at_s // 60 - new.at_s // 60) % 60 == 0
    return (apart_s <= _SLIP_S or is_zone) and _is_same(old, new)


def _is_renamed(old: Contact, new: Contact) -> bool:
    """Return whether the call was corrected. With no locator, the two must be nearly alike."""
    is_placed = bool(old.locator and new.locator)
    return (is_placed or len({*old.call} ^ {*new.call}) <= 2) and _is_same(old, new)


def _paired(
    old: list[Contact], new: list[Contact], rule: _Rule
) -> Iterator[tuple[Contact, Contact]]:
    waiting = defaultdict(list)
    for contact in old:
        waiting[rule.key(contact)].append(contact)
    for contact in new:
        alike = waiting.get(rule.key(contact), [])
        fitting = (n for n, it in enumerate(alike[:_MOST_TRIED]) if rule.fits(it, contact))
        nearest = min(fitting, key=lambda n: abs(alike[n].at_s - contact.at_s), default=None)
        if nearest is not None:
            yield alike.pop(nearest), contact


# The surest first, so that a correction is only looked for among the lines that are left.
_RULES = (
    _Rule(lambda it: (minute_of(it), it.locator, it.station_locator), _is_same),
    _Rule(minute_of, _is_same),
    _Rule(minute_of, lambda old, new: _conflicts(old, new) in ({"locator"}, {"station_locator"})),
    _Rule(minute_of, _is_one_stations),
    _Rule(lambda it: (it.band, it.at_s // 60), _is_renamed),
    _Rule(lambda it: (it.call, it.at_s // 60), _is_same),
    _Rule(lambda it: (it.call, it.band), _is_retimed),
)
