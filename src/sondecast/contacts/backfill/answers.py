"""Store the sources' answers, each with when it is to be asked again.

A logbook's findings are all real, or all from a rehearsal on made-up weather. Real ones always win.
"""

import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from sondecast.contacts.backfill.backlog import SOURCE_TERMS, WAS_ASKED
from sondecast.contacts.backfill.records import Explanation, FindingData
from sondecast.contacts.contact import (
    Contact,
    FindingRow,
    FindingSource,
    FindingState,
    phrases_text,
)
from sondecast.contacts.database import (
    CONTACTS,
    FINDINGS,
    LOGBOOK,
    ContactsDatabase,
    Row,
    contacts_where,
    findings_of,
    update_rows,
)
from sondecast.contacts.matching import inputs_of_backfill
from sondecast.errors import InputError
from sondecast.language import Phrase

Basis = frozenset[tuple[FindingSource, float]]
"""The findings that an answer rests on, by when each was written."""

_LONGEST_PAUSE_S = 86_400
# An archive may fill a gap for some days.
_SETTLED_AFTER_S = 3 * 86_400
_DECIDING: tuple[FindingSource, ...] = ("terrain", "hrrr", "narr", "world", "weather", "radar")

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    """What a source says about a contact, before it is stored."""

    contact: Contact
    state: FindingState
    detail: Phrase
    record: FindingData | None = None
    basis: Basis | None = None
    more: Sequence[Phrase] = ()
    """The terrain's notes, or the rest of the evidence that a mechanism's detail begins."""


def basis_of(findings: Sequence[FindingRow]) -> Basis:
    """Return the findings that a mechanism rests on, to see later whether they have changed."""
    return frozenset((it.source, it.at_s) for it in findings if it.source != "mechanism")


def store_answers(
    database: ContactsDatabase,
    source: FindingSource,
    answers: Sequence[Answer],
    first_pause_s: float,
    is_made_up: bool | None = None,
) -> None:
    """Store answers in one transaction, and make those contacts' mechanisms due again.

    An answer is dropped, and so stays owed, if what it was made from has changed meanwhile.
    ``is_made_up`` is what is known of the mirror. A mark in the answers overrules it.
    """
    ids = [answer.contact.id for answer in answers]
    with database.writing() as connection:
        if (is_made_up := _are_made_up(source, answers, is_made_up)) is not None:
            _admit(connection, is_made_up)
        held = findings_of(connection, ids, has_data=False)
        stored = contacts_where(connection, CONTACTS.c.id.in_(ids))
        inputs = {contact.id: inputs_of_backfill(contact) for contact in stored}
        rows, labels, postponed = [], dict[int, Row](), dict[int, Row]()
        for answer in answers:
            contact = answer.contact
            has_moved = inputs.get(contact.id) != inputs_of_backfill(contact)
            if has_moved or answer.basis not in (None, basis_of(held[contact.id])):
                continue
            old = next((it for it in held[contact.id] if it.source == source), None)
            row = _row(source, answer, old, first_pause_s)
            if answer.state == "failed" and old and old.state == "found":
                postponed[contact.id] = {"due_at_s": row["due_at_s"], "attempts": old.attempts + 1}
                continue
            rows.append(row)
            if isinstance(why := answer.record, Explanation):
                is_early = _is_too_early(why, held[contact.id])
                label, trust = (None, None) if is_early else (why.mechanism, why.confidence)
                labels[contact.id] = {"mechanism": label, "confidence": trust}
        if rows:
            are_theirs = FINDINGS.c.contact_id.in_([row["contact_id"] for row in rows])
            connection.execute(FINDINGS.delete().where(are_theirs, FINDINGS.c.source == source))
            mechanisms = FINDINGS.update().where(are_theirs, FINDINGS.c.source == "mechanism")
            connection.execute(mechanisms.values(due_at_s=0))
            connection.execute(FINDINGS.insert(), rows)
        update_rows(connection, FINDINGS.c.contact_id, postponed, FINDINGS.c.source == source)
        update_rows(connection, CONTACTS.c.id, labels)


def keep_rehearsals_apart(database: ContactsDatabase, is_made_up: bool) -> None:
    """Refuse a rehearsal on a real logbook, or clear one away, before anything is fetched."""
    with database.transaction() as connection:
        is_rehearsal = _checked_is_rehearsal(connection, is_made_up)
    if is_rehearsal and not is_made_up:
        with database.writing() as connection:
            _admit(connection, is_made_up)


def _are_made_up(
    source: FindingSource, answers: Sequence[Answer], by_mirror: bool | None
) -> bool | None:
    if source == "mechanism":
        return None
    marks = {answer.record.synthetic for answer in answers if answer.record}
    if True in marks or by_mirror:
        return True
    # Open sea has no tile to carry a mark.
    return False if marks and source != "terrain" else by_mirror


def _is_too_early(why: Explanation, findings: Sequence[FindingRow]) -> bool:
    """Return whether a mechanism is unknown only because an answer is still to come."""
    states = {it.source: it.state for it in findings}
    if why.mechanism != "unknown" or states.get("terrain") == "nothing":
        return False
    if states.get("hrrr") == "found":
        states.setdefault("world", "nothing")
    return any(states.get(source, "failed") == "failed" for source in _DECIDING)


def _row(source: FindingSource, answer: Answer, old: FindingRow | None, pause_s: float) -> Row:
    now_s, due_at_s, attempts = time.time(), None, 1
    settled_at_s = answer.contact.at_s + _SETTLED_AFTER_S
    if answer.state == "failed":
        attempts += old.attempts if old and old.state != "nothing" else 0
        due_at_s = now_s + min(pause_s * 2 ** min(attempts - 1, 30), max(pause_s, _LONGEST_PAUSE_S))
    elif answer.state == "nothing" and SOURCE_TERMS[source].lag and now_s < settled_at_s:
        due_at_s = settled_at_s
    return {
        "contact_id": answer.contact.id,
        "source": source,
        "state": answer.state,
        "data": msgspec.to_builtins(answer.record),
        # A server's words may be in it, and PostgreSQL cannot hold a NUL.
        "detail": answer.detail.in_english().replace("\0", ""),
        "phrases": None
        if answer.state == "failed"
        else phrases_text([answer.detail, *answer.more]),
        "at_s": now_s,
        "attempts": attempts,
        "due_at_s": due_at_s,
    }


def _admit(connection: sa.Connection, is_made_up: bool) -> None:
    """Ready the logbook for real or made-up answers, or raise ``InputError``."""
    if _checked_is_rehearsal(connection, is_made_up) == is_made_up:
        return
    if not is_made_up:
        connection.execute(FINDINGS.delete())
        connection.execute(CONTACTS.update().values(mechanism=None, confidence=None))
        log.warning("the contacts' made-up weather is discarded, to be replaced by the real")
    connection.execute(LOGBOOK.update().values(is_rehearsal=is_made_up))


def _checked_is_rehearsal(connection: sa.Connection, is_made_up: bool) -> bool:
    """Return whether the logbook is a rehearsal's. Refuse made-up weather if it has real."""
    is_rehearsal = bool(connection.scalar(sa.select(LOGBOOK.c.is_rehearsal)))
    is_answer = FINDINGS.c.source != "mechanism", FINDINGS.c.state != "failed"
    has_answers = sa.exists().where(*is_answer, WAS_ASKED)
    if is_made_up and not is_rehearsal and connection.scalar(sa.select(has_answers)):
        raise InputError(
            "the mirror's weather is made up, and this logbook has real weather, so nothing was "
            "kept; to rehearse, import the log again with another --state and no `database`"
        )
    return is_rehearsal
