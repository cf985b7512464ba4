"""Store the imported logs, what each says of each contact, and the contacts that follow.

A log is known by its file's path, and by a number.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sondecast.contacts.contact import Contact
from sondecast.contacts.database import (
    CONTACTS,
    ENTRIES,
    FINDINGS,
    LOGS,
    Condition,
    ContactsDatabase,
    Row,
    contacts_where,
    update_rows,
)
from sondecast.contacts.matching import Minute, compare, inputs_of_backfill, merged, minute_of
from sondecast.sql import batches
from sondecast.text import printable

_DECODER = msgspec.json.Decoder(Contact)


class LogEntry(NamedTuple):
    """What one log says of one contact."""

    log_id: int
    logged: Contact | None
    inherited: Contact | None

    @property
    def records(self) -> list[Contact]:
        """The entry's records, the one that counts most first. Each has its contact's id."""
        return [it for it in (self.logged, self.inherited) if it]


class ImportedLog(NamedTuple):
    number: int
    name: str
    path: str | None
    """``None`` if it was not recorded, or if another log has been imported from there since."""
    contacts: int
    first_day: date
    last_day: date


def encoded(record: Contact) -> str:
    """Encode a record without its place in the file, so that a moved line is seen as unchanged."""
    return msgspec.json.encode(replace(record, id=0, log_name="", log_line=0)).decode()


def entries_of(connection: sa.Connection, ids: Collection[int]) -> dict[int, list[LogEntry]]:
    """Return the entries of these contacts, by contact."""
    found = defaultdict(list)
    for entry in _entries_where(connection, ENTRIES.c.contact_id.in_(ids)):
        found[entry.records[0].id].append(entry)
    return found


def contacts_of(connection: sa.Connection, ids: Collection[int]) -> dict[int, Contact]:
    return {it.id: it for it in contacts_where(connection, CONTACTS.c.id.in_(ids))}


def contacts_near(
    connection: sa.Connection, records: Sequence[Contact]
) -> defaultdict[Minute, list[Contact]]:
    """Return the stored contacts that these may be records of, by minute."""
    times_s = [it.at_s for it in records]
    has_call = CONTACTS.c.call.in_({it.call for it in records})
    is_in_time = CONTACTS.c.at_s.between(min(times_s) - 59, max(times_s) + 59)
    near = defaultdict(list)
    for stored in sorted(contacts_where(connection, has_call, is_in_time), key=lambda it: it.id):
        near[minute_of(stored)].append(stored)
    return near


def insert_contacts(connection: sa.Connection, contacts: Sequence[Contact]) -> None:
    """Insert contacts and set their ids. The caller must be the only writer."""
    if contacts:
        # Asked to return the ids in order, SQLite would take a statement for each row.
        connection.execute(CONTACTS.insert(), [_logged(it) for it in contacts])
        last = sa.select(CONTACTS.c.id).order_by(CONTACTS.c.id.desc()).limit(len(contacts))
        for contact, number in zip(reversed(contacts), connection.scalars(last), strict=True):
            contact.id = number


def update_contacts(connection: sa.Connection, changes: Collection[tuple[Contact, Contact]]) -> int:
    """Store each (old, new) change, and count the contacts that lose outdated findings."""
    rows = {old.id: _logged(new) for old, new in changes if _logged(old) != _logged(new)}
    update_rows(connection, CONTACTS.c.id, rows)
    outdated = [
        old.id for old, new in changes if inputs_of_backfill(old) != inputs_of_backfill(new)
    ]
    if not outdated:
        return 0
    unlabelled = CONTACTS.update().values(mechanism=None, confidence=None)
    connection.execute(unlabelled.where(CONTACTS.c.id.in_(outdated)))
    findings = FINDINGS.delete().where(FINDINGS.c.contact_id.in_(outdated))
    return len({*connection.scalars(findings.returning(FINDINGS.c.contact_id))})


def withdraw(connection: sa.Connection, log_id: int, ids: Collection[int]) -> set[int]:
    """Remove a log's entries for these contacts. Return those that no other log had."""
    theirs = ENTRIES.c.log_id == log_id, ENTRIES.c.contact_id.in_(ids)
    taken = {*connection.scalars(ENTRIES.delete().where(*theirs).returning(ENTRIES.c.contact_id))}
    left = entries_of(connection, taken)
    changes = [
        (contact, merged(*(record for entry in left[number] for record in entry.records)))
        for number, contact in contacts_of(connection, [*left]).items()
    ]
    update_contacts(connection, changes)
    gone = taken - left.keys()
    connection.execute(CONTACTS.delete().where(CONTACTS.c.id.in_(gone)))
    return gone


def imported_logs(database: ContactsDatabase) -> list[ImportedLog]:
    """Return the logs that have contacts, in the order of their first import."""
    at_s = CONTACTS.c.at_s
    query = sa.select(LOGS, sa.func.count(), sa.func.min(at_s), sa.func.max(at_s))
    query = (
        query.select_from(LOGS.join(ENTRIES).join(CONTACTS)).group_by(*LOGS.c).order_by(LOGS.c.id)
    )
    with database.transaction() as connection:
        return [
            ImportedLog(number, name, path, count, _day_of(first_s), _day_of(last_s))
            for number, name, path, count, first_s, last_s in connection.execute(query)
        ]


def logs_meant(logs: Sequence[ImportedLog], path: Path) -> list[ImportedLog]:
    """Return the log from a file. If there is no such file, return those with its ending."""
    if (exact := [it for it in logs if it.path == _path_text(path)]) or path.exists():
        return exact
    ending = Path(printable(str(path))).parts
    return [it for it in logs if Path(it.path or it.name).parts[-len(ending) :] == ending]


def open_log(connection: sa.Connection, path: Path) -> int:
    """Return the number of the log at a path, adding a log if there is none."""
    number = connection.scalar(sa.select(LOGS.c.id).where(LOGS.c.path == _path_text(path)))
    if number is None:
        insert = LOGS.insert().values(name=printable(path.name), path=_path_text(path))
        number = connection.execute(insert.returning(LOGS.c.id)).scalar_one()
    return int(number)


def release_path(connection: sa.Connection, number: int) -> None:
    """Forget a log's path, because that file now holds another log."""
    connection.execute(LOGS.update().where(LOGS.c.id == number).values(path=None))


def records_of(connection: sa.Connection, number: int) -> list[Contact]:
    return [entry.records[0] for entry in _entries_where(connection, ENTRIES.c.log_id == number)]


def adopt(connection: sa.Connection, path: Path, records: Sequence[Contact]) -> None:
    """Give a file the entries that were imported under its name, from a path that is lost.

    Such a log may hold several files' contacts, so only those that this one has are taken.
    """
    own = open_log(connection, path)
    if connection.scalar(sa.select(sa.exists().where(ENTRIES.c.log_id == own))):
        return
    namesakes = sa.select(LOGS.c.id, LOGS.c.path).where(LOGS.c.name == printable(path.name))
    for number, was_at in connection.execute(namesakes.order_by(LOGS.c.id)).all():
        if was_at is None or not os.access(was_at, os.F_OK):
            theirs = records_of(connection, number)
            if pairs := compare(theirs, records, is_own=False).pairs:
                entries = ENTRIES.update().filter_by(log_id=number).values(log_id=own)
                for batch in batches([old.id for old, _ in pairs]):
                    connection.execute(entries.where(ENTRIES.c.contact_id.in_(batch)))
                return


def remove_log(database: ContactsDatabase, number: int) -> tuple[int, int]:
    """Remove a log and the contacts that only it has. Follow it with ``pair_contacts``.

    Return how many of its contacts went, and how many another log has kept.
    """
    removed = 0
    with database.writing() as connection:
        ids = connection.scalars(sa.select(ENTRIES.c.contact_id).filter_by(log_id=number)).all()
        for batch in batches(ids):
            removed += len(withdraw(connection, number, batch))
        connection.execute(LOGS.delete().where(LOGS.c.id == number))
    return removed, len(ids) - removed


def _entries_where(connection: sa.Connection, which: Condition) -> Iterator[LogEntry]:
    """Yield the matching entries, those of the earliest log first."""
    query = sa.select(ENTRIES, LOGS.c.name).join(LOGS).where(which)
    for row in connection.execute(query.order_by(ENTRIES.c.log_id, ENTRIES.c.contact_id)):
        place = {"id": row.contact_id, "log_name": row.name, "log_line": row.line}
        logged, inherited = (
            replace(_DECODER.decode(text), **place) if text else None
            for text in (row.logged, row.inherited)
        )
        yield LogEntry(row.log_id, logged, inherited)


def _logged(contact: Contact) -> Row:
    """Return the columns that come from logs. Backfill and pairing set the rest."""
    row = msgspec.structs.asdict(contact)
    for name in ("id", "twin_id", "mechanism", "confidence"):
        del row[name]
    return row


def _path_text(path: Path) -> str:
    return os.fsencode(path.resolve()).decode(errors="backslashreplace")


def _day_of(at_s: int) -> date:
    return datetime.fromtimestamp(at_s, UTC).date()
