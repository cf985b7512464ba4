"""Adding contacts to the database, each once however often and in whatever format it comes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec
import sqlalchemy as sa

from sondecast.contacts.calls import base_call
from sondecast.contacts.contact import Contact
from sondecast.contacts.database import ContactsDatabase
from sondecast.contacts.positions import ends_of, may_be_same, more_exact, set_ends
from sondecast.contacts.tables import CONTACTS, FINDINGS

_BATCH = 1000
# Cabrillo has only kinds of mode: PH for voice, and RY or DG for all the digital ones.
_VOICE = {"PH", "SSB", "USB", "LSB", "FM", "AM"}
_KINDS_OF_MODE = {"PH", "RY", "DG"}
_FILLED_IN = (
    *("frequency_mhz", "mode", "station", "station_altitude_m", "altitude_m", "power_w"),
    *("declared_propagation", "report_sent", "report_received", "comment"),
)


@dataclass
class Tally:
    added: int = 0
    completed: int = 0
    """Known already, but with less detail."""
    known: int = 0


def add_contacts(
    database: ContactsDatabase,
    contacts: Sequence[Contact],
    advance: Callable[[], None] = lambda: None,
) -> Tally:
    """A batch to a transaction, so that others can write meanwhile. Follow with ``link_twins``."""
    tally = Tally()
    # In order of time, a batch need be compared only with its own stretch of the table.
    ordered = sorted(contacts, key=lambda it: it.at_s)
    for start in range(0, len(ordered), _BATCH):
        batch = ordered[start : start + _BATCH]
        with database.transaction() as connection:
            database.take_turn(connection)
            _add_batch(connection, batch, tally)
        for _ in batch:
            advance()
    return tally


def log_names(database: ContactsDatabase) -> list[str]:
    with database.transaction() as connection:
        return sorted(connection.scalars(sa.select(CONTACTS.c.log_name).distinct()))


def remove_log(database: ContactsDatabase, log_name: str) -> int:
    """The contacts that it was the first to bring. Follow with ``link_twins``."""
    with database.transaction() as connection:
        database.take_turn(connection)
        return connection.execute(CONTACTS.delete().where(CONTACTS.c.log_name == log_name)).rowcount


def _add_batch(connection: sa.Connection, batch: list[Contact], tally: Tally) -> None:
    near = CONTACTS.select().where(
        CONTACTS.c.call.in_({it.call for it in batch}),
        CONTACTS.c.at_s.between(batch[0].at_s - 59, batch[-1].at_s + 59),
    )
    kept: defaultdict[tuple[str, str, int], list[Contact]] = defaultdict(list)
    for row in connection.execute(near.order_by(CONTACTS.c.id)):
        kept[_key(stored := Contact(**row._mapping))].append(stored)

    new, changed, outdated = [], {}, set()
    for contact in batch:
        alike = kept[_key(contact)]
        same = next((it for it in alike if _is_same(it, contact)), None)
        if same is None:
            alike.append(msgspec.structs.replace(contact))
            new.append(alike[-1])
            continue
        before = msgspec.structs.replace(same)
        _complete(same, contact)
        if same == before or not same.id:
            tally.known += 1
            continue
        tally.completed += 1
        changed[same.id] = same
        if _inputs_of_backfill(same) != _inputs_of_backfill(before):
            outdated.add(same.id)

    tally.added += len(new)
    if new:
        connection.execute(CONTACTS.insert(), [_logged(it) for it in new])
    if changed:
        update = CONTACTS.update().where(CONTACTS.c.id == sa.bindparam("row_id"))
        connection.execute(update, [_logged(it) | {"row_id": it.id} for it in changed.values()])
    if outdated:
        connection.execute(FINDINGS.delete().where(FINDINGS.c.contact_id.in_(outdated)))
        unlabelled = CONTACTS.update().values(mechanism=None, confidence=None)
        connection.execute(unlabelled.where(CONTACTS.c.id.in_(outdated)))


def _key(contact: Contact) -> tuple[str, str, int]:
    return contact.call, contact.band, contact.at_s // 60


def _is_same(one: Contact, other: Contact) -> bool:
    """A rover on a grid line is worked twice in a minute, so the locators count too."""
    stations = {base_call(it.station) for it in (one, other) if it.station}
    modes = {_kind_of_mode(it.mode) for it in (one, other) if it.mode}
    return (
        len(stations) < 2
        and len(modes) < 2
        and may_be_same(one.locator, other.locator)
        and may_be_same(one.station_locator, other.station_locator)
    )


def _kind_of_mode(mode: str) -> str:
    return mode if mode == "CW" else "PH" if mode in _VOICE else "DG"


def _complete(contact: Contact, again: Contact) -> None:
    if contact.mode in _KINDS_OF_MODE and again.mode not in _KINDS_OF_MODE:
        contact.mode = again.mode or contact.mode
    for name in _FILLED_IN:
        if getattr(contact, name) is None:
            setattr(contact, name, getattr(again, name))
    set_ends(contact, *map(more_exact, ends_of(contact), ends_of(again)))


def _inputs_of_backfill(contact: Contact) -> object:
    heights = contact.station_altitude_m, contact.altitude_m
    return ends_of(contact), heights, contact.declared_propagation


def _logged(contact: Contact) -> dict[str, object]:
    """The columns that come from logs. The rest may have changed since the row was read."""
    row = msgspec.structs.asdict(contact)
    for name in ("id", "twin_id", "mechanism", "confidence"):
        del row[name]
    return row
