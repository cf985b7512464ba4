"""Import a log, and pair the two stations' records of each contact.

A station's contact is kept once, however many of its logs have it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from sondecast.contacts import logbook, matching
from sondecast.contacts.contact import Contact, base_call
from sondecast.contacts.database import (
    CONTACTS,
    ENTRIES,
    ContactsDatabase,
    Row,
    update_rows,
)
from sondecast.contacts.positions import ends_of, may_be_same, more_exact, set_ends
from sondecast.sql import batches

Pair = tuple[Contact, Contact]
Lacking = Literal["remove", "judge", "keep"]
"""What becomes of the contacts that the file had and now lacks."""

_CLOSE_S = 10 * 60
# A clock left on summer time, and a slow contact besides.
_FAR_S = 75 * 60
_NEIGHBOURS = 8


@dataclass
class Tally:
    """What an import did with a log's records."""

    added: int = 0
    completed: int = 0
    """Known already, but with less detail."""
    known: int = 0
    corrected: list[Pair] = field(default_factory=list)
    """Each as it was and as it is."""
    removed: list[Contact] = field(default_factory=list)
    spared: int = 0
    """No longer in the file, which may be only a part of the log."""
    former_log: int | None = None
    """The number of the log that was at this path, if it had no contact in common with this."""
    unexplained: int = 0
    """Those whose findings went, as they rested on what has changed."""


class _PairingRow(NamedTuple):
    at_s: int
    id: int
    band: str
    station: str
    call: str
    station_locator: str | None
    locator: str | None
    twin_id: int | None


def import_log(
    database: ContactsDatabase,
    path: Path,
    records: Sequence[Contact],
    lacking: Lacking = "judge",
    advance: Callable[[], None] = lambda: None,
) -> Tally:
    """Bring the logbook up to date with a log's records. Follow it with ``pair_contacts``.

    If it is killed, running it again finishes the job.
    """
    distinct = _without_repeats(records)
    tally = Tally(known=len(records) - len(distinct))
    with database.writing() as connection:
        number, (pairs, gone, new, _) = _compared(connection, path, distinct, lacking, tally)
    dropped = _dropped(gone, distinct, lacking)
    tally.spared = len(gone) - len(dropped)
    for batch in batches(dropped):
        with database.writing() as connection:
            removed = logbook.withdraw(connection, number, [it.id for it in batch])
        tally.removed += (it for it in batch if it.id in removed)
    for old, record in pairs:
        _keep_own_station(old, record)
    # In order of time, a batch need be compared only with its own stretch of the table.
    for some in batches(sorted(pairs, key=lambda pair: pair[1].at_s)):
        with database.writing() as connection:
            new += _revise(connection, number, some, tally)
        for _ in some:
            advance()
    for batch in batches(sorted(new, key=lambda it: it.at_s)):
        with database.writing() as connection:
            _add(connection, number, batch, tally)
        for _ in batch:
            advance()
    return tally


def pair_contacts(database: ContactsDatabase) -> int:
    """Link each contact to its record in the other station's log, and count the pairs.

    All are matched afresh, so the order of imports does not matter.
    """
    columns = [CONTACTS.c[name] for name in _PairingRow._fields]
    query = sa.select(*columns).where(CONTACTS.c.station.is_not(None)).order_by(*columns[:2])
    with database.writing() as connection:
        rows = [_PairingRow(*row) for row in connection.execute(query)]
        partners: dict[int, int] = {}
        for *_, one, other in sorted(_possible_pairs(rows)):
            if one not in partners and other not in partners:
                partners[one], partners[other] = other, one
        changed = (it.id for it in rows if it.twin_id != partners.get(it.id))
        update_rows(connection, CONTACTS.c.id, {n: {"twin_id": partners.get(n)} for n in changed})
    return len(partners) // 2


def _without_repeats(records: Sequence[Contact]) -> list[Contact]:
    by_minute, distinct = defaultdict[matching.Minute, list[Contact]](list), []
    for record in records:
        alike = by_minute[matching.minute_of(record)]
        if same := matching.same_among(alike, record):
            matching.complete(same, record)
        else:
            alike.append(replace(record))
            distinct.append(alike[-1])
    return distinct


def _compared(
    connection: sa.Connection, path: Path, records: list[Contact], lacking: Lacking, tally: Tally
) -> tuple[int, matching.Comparison]:
    """Return the log's number, and how the file differs from what was imported from it."""
    logbook.adopt(connection, path, records)
    number = logbook.open_log(connection, path)
    before = logbook.records_of(connection, number)
    comparison = matching.compare(before, records)
    # A station worked again an hour later looks like a correction, so that alone proves nothing.
    is_itself = not comparison.gone and not comparison.new
    if before and lacking != "remove" and not (is_itself or comparison.is_sure):
        logbook.release_path(connection, number)
        tally.former_log = number
        return _compared(connection, path, records, lacking, tally)
    return number, comparison


def _dropped(gone: list[Contact], records: list[Contact], lacking: Lacking) -> list[Contact]:
    """Return the missing contacts to remove. One afternoon's export says nothing of the rest."""
    if lacking != "judge":
        return gone if lacking == "remove" else []
    first_s, last_s = (pick(it.at_s for it in records) for pick in (min, max))
    within = [it for it in gone if first_s <= it.at_s <= last_s]
    return within if len(within) <= len(records) else []


def _keep_own_station(old: Contact, record: Contact) -> None:
    """Keep the call sign and the place that were given with the last import."""
    record.station = record.station or old.station
    here, there = ends_of(record)
    if here != (was := ends_of(old)[0]):
        set_ends(record, more_exact(here, was), there)


def _revise(
    connection: sa.Connection, number: int, pairs: Sequence[Pair], tally: Tally
) -> list[Contact]:
    """Apply a log's corrections. Return the records that prove to be of other contacts."""
    changed = [(old, new) for old, new in pairs if replace(new, id=old.id) != old]
    tally.known += len(pairs) - len(changed)
    if not changed:
        return []
    ids = [old.id for old, _ in changed]
    contacts, said = logbook.contacts_of(connection, ids), logbook.entries_of(connection, ids)
    near = logbook.contacts_near(connection, [new for _, new in changed])
    rows, changes, strays = dict[int, Row](), [], []
    for old, new in changed:
        own = next((it for it in said[old.id] if it.log_id == number), None)
        if own is None:  # Another command has just removed it.
            continue
        contact, alike = contacts[old.id], near[matching.minute_of(new)]
        if not matching.same_among(
            [it for it in alike if it.id == old.id], new
        ) and matching.same_among(alike, new):
            strays.append((old, new))
            continue
        others = [record for it in said[old.id] if it is not own for record in it.records]
        after = matching.revised(contact, old, new, *others, *filter(None, [own.inherited]))
        rows[old.id] = {"line": new.log_line, "logged": logbook.encoded(new)}
        if logbook.encoded(after) == logbook.encoded(contact):
            tally.known += 1
        elif logbook.encoded(after) == logbook.encoded(matching.merged(contact, new)):
            tally.completed += 1
        else:
            tally.corrected.append((contact, after))
        if (contact.log_name, contact.log_line) == (old.log_name, old.log_line):
            after.log_line = new.log_line
        changes.append((contact, after))
    update_rows(connection, ENTRIES.c.contact_id, rows, ENTRIES.c.log_id == number)
    tally.unexplained += logbook.update_contacts(connection, changes)
    removed = logbook.withdraw(connection, number, [old.id for old, _ in strays])
    tally.removed += (old for old, _ in strays if old.id in removed)
    return [new for _, new in strays]


def _add(connection: sa.Connection, number: int, records: Sequence[Contact], tally: Tally) -> None:
    near, new = logbook.contacts_near(connection, records), []
    changes, homes = dict[int, Pair](), dict[int, Pair]()
    for record in records:
        if (contact := matching.same_among(near[matching.minute_of(record)], record)) is None:
            new.append(record)
            continue
        before = replace(contact)
        matching.complete(contact, record)
        tally.known += contact == before
        tally.completed += contact != before
        changes.setdefault(contact.id, (before, contact))
        homes.setdefault(contact.id, (contact, record))
    tally.added += len(new)
    tally.unexplained += logbook.update_contacts(connection, changes.values())
    # The same file may be being imported twice at once.
    held = sa.select(ENTRIES.c.contact_id).filter_by(log_id=number)
    for each in connection.scalars(held.where(ENTRIES.c.contact_id.in_(homes))):
        del homes[each]
    logbook.insert_contacts(connection, new)
    if rows := [
        {"contact_id": contact.id, "line": record.log_line, "logged": logbook.encoded(record)}
        for contact, record in (*homes.values(), *zip(new, new, strict=True))
    ]:
        connection.execute(ENTRIES.insert().values(log_id=number), rows)


def _possible_pairs(rows: list[_PairingRow]) -> Iterator[tuple[int, int, int, int]]:
    """Yield the number of locators in dispute, the time apart, and the two ids."""
    by_direction: defaultdict[tuple[str, str, str], list[_PairingRow]] = defaultdict(list)
    for entry in rows:
        by_direction[base_call(entry.station), base_call(entry.call), entry.band].append(entry)
    for (station, call, band), ours in by_direction.items():
        if station >= call or not (theirs := by_direction.get((call, station, band))):
            continue
        for one in ours:
            nearest = bisect_left(theirs, (one.at_s,))
            for other in theirs[max(0, nearest - _NEIGHBOURS) : nearest + _NEIGHBOURS]:
                ends = (one.station_locator, other.locator), (one.locator, other.station_locator)
                disputes = sum(not may_be_same(*end) for end in ends)
                apart_s = abs(one.at_s - other.at_s)
                # One locator may be miscopied, or the clock be wrong, but not both.
                if disputes < 2 and apart_s <= (_CLOSE_S if disputes else _FAR_S):
                    yield disputes, apart_s, one.id, other.id
