"""Labelling contacts from what the other sources have found so far."""

from collections.abc import Sequence
from functools import lru_cache

from sondecast.contacts.backfill.answers import Answer, basis_of, findings_of
from sondecast.contacts.backfill.archives import Archives, Lookup
from sondecast.contacts.backfill.rules import explain
from sondecast.contacts.contact import Contact, Finding
from sondecast.wire import Session

_READ_AT_ONCE = 200


def prepare(contacts: Sequence[Contact], archives: Archives, _: Session) -> Lookup:
    ids = [contact.id for contact in contacts]
    pages = {number: place // _READ_AT_ONCE for place, number in enumerate(ids)}

    @lru_cache(1)
    def read(page: int) -> dict[int, list[Finding]]:
        with archives.database.transaction() as connection:
            return findings_of(connection, ids[page * _READ_AT_ONCE : (page + 1) * _READ_AT_ONCE])

    def look_up(contact: Contact) -> Answer:
        findings = read(pages[contact.id])[contact.id]
        why = explain(contact, findings)
        return Answer(contact, "found", why.evidence[0], why, basis_of(findings))

    return look_up
